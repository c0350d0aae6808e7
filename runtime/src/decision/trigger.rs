//! The occasions on which a decision maker runs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, FuturesUnordered};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::Decision;
use super::found::{Found, Seen, Ticket};
use crate::agent::{Agent, Builder, Deciding, Happening, Task};
use crate::schema::Message as Schema;
use crate::typed::{Message, Tables};
use crate::{Error, Result};

type DecisionMaker<E> = Arc<dyn Fn(Decision, E) -> BoxFuture<'static, Result<()>> + Send + Sync>;
type Picker<E> = Box<dyn Fn(&Agent, &Happening) -> Vec<Result<E>> + Send>;

/// When a decision maker runs, and the event `E` that it is given: see [`Builder::decide_on`].
///
/// Runs that messages trigger are concurrent. Those of one timer or stream follow one another.
#[must_use]
pub struct Trigger<E> {
    source: Source<E>,
    delay: Duration,
}

enum Source<E> {
    Once(E),
    Happenings(Picker<E>),
    Stream(BoxStream<'static, E>),
}

impl Trigger<()> {
    /// Once, when the agent has started.
    pub fn start() -> Self {
        Self::from(Source::Once(()))
    }

    /// After each reception, each committed set, and each new system that has forms.
    pub fn change() -> Self {
        Self::from(Source::Happenings(Box::new(|_, _| vec![Ok(())])))
    }

    /// A `period` after the agent starts, and then a `period` after each run ends.
    pub fn every(period: Duration) -> Self {
        Self::stream(stream::repeat(()).then(move |()| sleep(period)))
    }
}

impl<M: Message> Trigger<Seen<M>> {
    /// After each `M` that the agent receives.
    pub fn received() -> Self {
        Self::seen(|schema, role| schema.recipients.contains(&role))
    }

    /// After each `M` that the agent sends.
    pub fn sent() -> Self {
        Self::seen(|schema, role| schema.sender == role)
    }

    fn seen(applies: fn(&Schema, usize) -> bool) -> Self {
        Self::from(Source::Happenings(Box::new(move |agent, happening| {
            let (part, protocol) = (&agent.0.parts[happening.part], M::Protocol::TABLES);
            if !std::ptr::eq(part.protocol, protocol)
                || !applies(&protocol.messages[M::INDEX], part.role)
            {
                return Vec::new();
            }
            let instances = happening
                .change
                .instances
                .iter()
                .filter(|(_, instance)| instance.message() == M::INDEX);
            let seen = instances.map(|(_, instance)| {
                let system = agent.0.lock().directory.systems[instance.system()].clone();
                Seen::new(Ticket::new(agent, happening.part, system, instance.clone()))
            });
            seen.collect()
        })))
    }
}

impl<E: Clone + Send + Sync + 'static> Trigger<E> {
    fn from(source: Source<E>) -> Self {
        Self {
            source,
            delay: Duration::ZERO,
        }
    }

    /// For each item of a stream of your own.
    pub fn stream(events: impl Stream<Item = E> + Send + 'static) -> Self {
        Self::from(Source::Stream(events.boxed()))
    }

    /// For each event that is sent into a channel of your own.
    pub fn channel(mut events: mpsc::Receiver<E>) -> Self {
        Self::stream(stream::poll_fn(move |cx| events.poll_recv(cx)))
    }

    /// A deadline: each run comes this long after its event, unless the agent has stopped.
    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub(crate) fn install(self, builder: &mut Builder, decide: DecisionMaker<E>) {
        let delay = self.delay;
        let run = move |agent: &Agent, cause, event| -> Task {
            Box::pin(run(
                Deciding::new(agent),
                delay,
                cause,
                event,
                decide.clone(),
            ))
        };
        match self.source {
            Source::Once(event) => builder.starters.push(Box::new(move |agent| run(agent, None, Ok(event)))),
            Source::Happenings(pick) => builder.listeners.push(Box::new(move |agent, happening, tasks| {
                tasks.extend(pick(agent, happening).into_iter().map(|event| run(agent, Some(happening.clone()), event)));
            })),
            Source::Stream(mut events) => builder.starters.push(Box::new(move |agent| {
                let agent = agent.clone();
                Box::pin(async move {
                    let mut running = FuturesUnordered::new();
                    loop {
                        tokio::select! {
                            biased;
                            Some(()) = running.next() => {}
                            () = agent.0.stopping() => break,
                            event = events.next(), if running.is_empty() || !delay.is_zero() => match event {
                                Some(event) => running.push(run(&agent, None, Ok(event))),
                                None => break,
                            }
                        }
                    }
                    running.collect::<()>().await;
                })
            })),
        }
    }
}

async fn run<E: Clone>(
    deciding: Deciding,
    delay: Duration,
    cause: Option<Arc<Happening>>,
    event: Result<E>,
    decide: DecisionMaker<E>,
) {
    let agent = &deciding.0;
    if !delay.is_zero()
        && tokio::time::timeout(delay, agent.0.stopping())
            .await
            .is_ok()
    {
        return;
    }
    let decided = async {
        let event = event?;
        agent
            .decide_after(cause.as_ref(), |decision| decide(decision, event.clone()))
            .await
    };
    match AssertUnwindSafe(decided).catch_unwind().await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => deciding.fail(&error),
        Err(panic) => deciding.fail(&Error::from_panic(&*panic)),
    }
}
