//! Agents with no generated code, for `enact play`.

use std::sync::Arc;

use tokio::sync::mpsc;

use crate::adapter::{Change, Instance, Reason, Refusal};
pub use crate::agent::in_trace;
use crate::agent::{Agent, Builder};
use crate::config::Config;
use crate::engine::{HistoryEvent, MessageId, RoleId, SystemId};
use crate::error::SetupError;
use crate::presence::Leaving;
use crate::schema::Protocol;

/// An agent that plays whichever roles of these protocols its configuration gives it.
pub fn builder(config: Config, protocols: &[Arc<Protocol>]) -> Builder {
    let roles = protocols
        .iter()
        .flat_map(|protocol| (0..protocol.roles.len()).map(move |role| (protocol, role)));
    let mut builder = Agent::builder(config);
    builder.relays_traces = true;
    roles.fold(builder, |builder, (protocol, role)| {
        builder.untyped_role(protocol.clone(), role)
    })
}

/// Every enabled form.
#[must_use]
pub fn forms(agent: &Agent) -> Vec<Instance> {
    let engine = agent.0.engine.lock();
    let (engine, mut forms) = (&*engine, Vec::new());
    for (role, _) in engine.directory().roles() {
        let all = engine.adapter(role).all_forms();
        forms.extend(all.filter(|it| engine.is_open(role, it)).cloned());
    }
    forms
}

/// Sends a set, and says how many of its members were new. By the time that it returns, a
/// [`Player`] has every step up to this one waiting.
///
/// # Errors
/// If the set is refused, or the agent has stopped.
pub async fn emit(agent: &Agent, members: Vec<Instance>) -> crate::Result<usize> {
    let decision = agent.decision();
    for instance in members {
        decision.add(sender_of(agent, &instance)?, [instance])?;
    }
    decision.send_set(None).await
}

pub(crate) fn sender_of(agent: &Agent, instance: &Instance) -> Result<RoleId, Refusal> {
    let directory = agent.0.engine.directory();
    let system = &directory[SystemId::of(instance)];
    let schema = &system.protocol.messages[instance.message()];
    (system.played.iter().copied())
        .find(|&role| directory[role].sends(MessageId::of(instance)))
        .ok_or_else(|| {
            let (role, name) = (&system.protocol.roles[schema.sender], &schema.name);
            let text = if system.protocol.is_many(schema.sender) {
                let me = directory.own_name();
                format!("only a `{role}` sends `{name}`, and `{me}` is not one")
            } else {
                let agent = system.agent(schema.sender);
                format!("only the `{role}` sends `{name}`, and that is `{agent}`")
            };
            Refusal::new(Reason::WrongParty, &schema.name, text)
        })
}

/// The present members of a `many` role. Here and in the next two, a system is given by its
/// position among [`Player::systems`], and a role by its position in the protocol.
#[must_use]
pub fn members(agent: &Agent, system: usize, role: usize) -> Vec<String> {
    agent.0.engine.lock().members(SystemId::new(system), role)
}

/// # Errors
/// As for [`Agent::add_member`].
pub async fn add_member(
    agent: &Agent,
    system: usize,
    role: usize,
    name: &str,
) -> crate::Result<()> {
    agent.admit(SystemId::new(system), role, name).await
}

/// # Errors
/// As for [`Agent::remove_member`].
pub async fn remove_member(
    agent: &Agent,
    system: usize,
    role: usize,
    name: &str,
    leaving: Leaving,
) -> crate::Result<()> {
    agent
        .expel(SystemId::new(system), role, name, leaving)
        .await
}

/// An agent, and its steps as they are committed.
pub struct Player {
    pub agent: Agent,
    steps: mpsc::UnboundedReceiver<Played>,
}

/// One committed step of one role.
pub struct Played {
    event: Arc<HistoryEvent>,
    is_reception: bool,
}

impl Played {
    #[must_use]
    pub fn change(&self) -> &Change {
        &self.event.change
    }

    #[must_use]
    pub fn is_reception(&self) -> bool {
        self.is_reception
    }
}

impl Player {
    /// Returns it with the forms that are enabled before its first step.
    ///
    /// # Errors
    /// As for [`Builder::start`].
    pub async fn start(
        config: Config,
        protocols: &[Arc<Protocol>],
    ) -> Result<(Self, Vec<Instance>), SetupError> {
        let (sender, steps) = mpsc::unbounded_channel();
        let mut builder = builder(config, protocols);
        // A player is shown every form.
        builder.config.limits.resident = usize::MAX;
        builder
            .audience
            .listeners
            .push(Box::new(move |directory, event| {
                if let Some((_, instance)) = event.change.instances.first() {
                    let _ = sender.send(Played {
                        event: event.clone(),
                        is_reception: !directory[event.role].is_sender(instance),
                    });
                }
            }));
        let endpoint = builder.bind().await?;
        let prepared = builder.prepare(endpoint).await?;
        let forms = forms(prepared.agent());
        let agent = prepared.start().await?;
        Ok((Self { agent, steps }, forms))
    }

    /// The name and protocol of each system, by the number that instances give it.
    #[must_use]
    pub fn systems(&self) -> Vec<(String, Arc<Protocol>)> {
        (self.agent.0.engine.directory().systems().iter())
            .map(|system| (system.name.to_string(), system.protocol.clone()))
            .collect()
    }

    pub async fn next(&mut self) -> Option<Played> {
        self.steps.recv().await
    }

    pub fn try_next(&mut self) -> Option<Played> {
        self.steps.try_recv().ok()
    }
}
