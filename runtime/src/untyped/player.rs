//! An agent whose steps are followed one by one, for `enact play`.

use std::sync::Arc;

use tokio::sync::mpsc;

use crate::adapter::{Change, Instance};
use crate::agent::{Agent, Builder};
use crate::engine::HistoryEvent;
use crate::error::SetupError;

/// An agent, and its steps as they are committed.
pub struct Player {
    pub agent: Agent,
    steps: mpsc::UnboundedReceiver<Played>,
}

pub enum Played {
    Step(PlayedStep),
    Refused {
        message: Instance,
        by: String,
        why: String,
    },
}

/// One committed step of one role. That of joining a system has no messages.
pub struct PlayedStep {
    event: Arc<HistoryEvent>,
    pub is_reception: bool,
}

impl PlayedStep {
    #[must_use]
    pub fn change(&self) -> &Change {
        &self.event.change
    }
}

impl Player {
    /// Returns it with the forms that are enabled before its first step.
    ///
    /// # Errors
    /// As for [`Builder::start`].
    pub async fn start(mut builder: Builder) -> Result<(Self, Vec<Instance>), SetupError> {
        let (sender, steps) = mpsc::unbounded_channel();
        // A player is shown every form.
        builder.config.limits.resident = usize::MAX;
        let (audience, refusals) = (&mut builder.audience, sender.clone());
        audience.listeners.push(Box::new(move |directory, event| {
            let first = event.change.instances.first();
            let _ = sender.send(Played::Step(PlayedStep {
                event: event.clone(),
                is_reception: first.is_some_and(|it| !directory[event.role].is_sender(&it.1)),
            }));
        }));
        audience.on_refusal = Some(Box::new(move |message, by, why| {
            let (message, by, why) = (message.clone(), by.to_owned(), why.to_owned());
            let _ = refusals.send(Played::Refused { message, by, why });
        }));
        let endpoint = builder.bind().await?;
        let prepared = builder.prepare(endpoint).await?;
        let forms = super::forms(prepared.agent());
        let agent = prepared.start().await?;
        Ok((Self { agent, steps }, forms))
    }

    pub async fn next(&mut self) -> Option<Played> {
        self.steps.recv().await
    }

    pub fn try_next(&mut self) -> Option<Played> {
        self.steps.try_recv().ok()
    }
}
