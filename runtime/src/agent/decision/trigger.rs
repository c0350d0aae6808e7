//! The occasions on which a decision maker runs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, FuturesUnordered};
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::found::{Found, Seen, Ticket};
use super::set::Decision;
use crate::agent::commitments::{Owed, Standing};
use crate::agent::handle::Agent;
use crate::agent::shared::Deciding;
use crate::engine::{Cause, HistoryEvent, Job, MessageId, TaskKind, TriggerRule};
use crate::panics::catch_async;
use crate::schema::CommitmentState;
use crate::typed::{Commitment, Message, Tables};
use crate::{Error, Result};

type DecisionMaker<E> = Arc<dyn Fn(Decision, E) -> BoxFuture<'static, Result<()>> + Send + Sync>;

/// Makes a future that runs from the agent's start.
pub(in crate::agent) type Starter = Box<dyn FnOnce(&Agent) -> BoxFuture<'static, ()> + Send>;

/// A trigger with its decision maker.
pub(in crate::agent) enum Installed {
    Starter(Starter),
    Rule(TriggerRule, TriggeredDecision),
}

/// A decision maker that changes to the history trigger.
pub(in crate::agent) struct TriggeredDecision {
    decide: DecisionMaker<Occasion>,
    awaits_commit: bool,
}

/// What a run is about, without its type.
#[derive(Clone)]
enum Occasion {
    Change,
    Message(Ticket),
    Commitment(Standing),
}

/// When a decision maker runs, and the event `E` that it is given: see
/// [`Builder::decide_on`](crate::Builder::decide_on).
///
/// Runs that messages or commitments trigger are concurrent, and are treated as handlers are: they are tried
/// again if they fail, and outlive a restart if the agent has a store. Those of one timer or
/// stream follow one another, and are tried once.
///
#[doc = crate::example::begin!()]
/// async fn answer(d: Decision, ping: Seen<msg::Ping>) -> Result<()> {
///     for form in d.forms::<msg::Pong>().with(param::ID, ping.id).await? {
///         d.send(&form, out::Pong { answer: "sorry to be late".into() })?;
///     }
///     Ok(())
/// }
///
/// let after_a_second = Trigger::received().delayed(std::time::Duration::from_secs(1));
/// let ben = Agent::builder(config("ben")).role(role::Echo, ()).decide_on(after_a_second, answer);
#[doc = crate::example::end!()]
#[must_use]
pub struct Trigger<E> {
    source: Source<E>,
    delay: Duration,
    awaits_commit: bool,
    name: Option<String>,
}

enum Source<E> {
    Once(E),
    /// With the function that makes the event.
    History(Cause, fn(Occasion) -> Result<E>),
    Stream(BoxStream<'static, E>),
}

impl Trigger<()> {
    /// Once, each time that the agent starts.
    pub fn start() -> Self {
        Self::from(Source::Once(()))
    }

    /// After each reception, each set that is sent, and each new system that has forms.
    ///
    /// **The run may begin before that is in the store, and a crash may then undo it.** What the
    /// run sends, and its [SQL](Decision::sql), are undone with it. Before it does anything else
    /// that lasts, ask for [`after_commit`](Self::after_commit).
    pub fn change() -> Self {
        Self::from(Source::History(Cause::Change, |_| Ok(())))
    }

    /// A `period` after the agent starts, and then a `period` after each run ends.
    pub fn every(period: Duration) -> Self {
        Self::stream(stream::repeat(()).then(move |()| sleep(period)))
    }
}

impl<M: Message> Trigger<Seen<M>> {
    /// After each `M` that the agent receives.
    ///
    /// **The run may begin before that is in the store, and a crash may then undo it.** What the
    /// run sends, and its [SQL](Decision::sql), are undone with it. Before it does anything else
    /// that lasts, ask for [`after_commit`](Self::after_commit).
    pub fn received() -> Self {
        Self::seen(Cause::Received(
            Arc::clone(M::Protocol::TABLES),
            MessageId::new(M::INDEX),
        ))
    }

    /// After each `M` that the agent sends.
    ///
    /// **The run may begin before that is in the store, and a crash may then undo it.** What the
    /// run sends, and its [SQL](Decision::sql), are undone with it. Before it does anything else
    /// that lasts, ask for [`after_commit`](Self::after_commit).
    pub fn sent() -> Self {
        Self::seen(Cause::Sent(
            Arc::clone(M::Protocol::TABLES),
            MessageId::new(M::INDEX),
        ))
    }

    fn seen(cause: Cause) -> Self {
        Self::from(Source::History(cause, |occasion| match occasion {
            Occasion::Message(ticket) => Seen::new(ticket),
            _ => Err(Error::new("the trigger's message is missing")),
        }))
    }
}

impl<C: Commitment> Trigger<Owed<C>> {
    /// Once for each instance of the commitment `C` that reaches this state. With a store, that
    /// holds even if its time comes while the agent is down, and one replica has the run.
    ///
    /// The run is given the instance as it stands then, which may be in a later state.
    ///
    /// **The run may begin before its cause is in the store**, and is repeated if a crash undoes
    /// that. Before it does anything that lasts, other than to send or to use its
    /// [SQL](Decision::sql), ask for [`after_commit`](Self::after_commit).
    pub fn reached(state: CommitmentState) -> Self {
        let cause = Cause::Reached(Arc::clone(C::Protocol::TABLES), C::INDEX, state);
        Self::from(Source::History(cause, |occasion| match occasion {
            Occasion::Commitment(standing) => Owed::new(standing),
            _ => Err(Error::new("the trigger's commitment is missing")),
        }))
    }
}

impl<E: Clone + Send + Sync + 'static> Trigger<E> {
    fn from(source: Source<E>) -> Self {
        Self {
            source,
            delay: Duration::ZERO,
            awaits_commit: false,
            name: None,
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

    /// A deadline: each run comes this long after its event.
    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Has each run wait until its message is in the store, so that no crash can undo that. The
    /// run itself is repeated if a crash cuts it short.
    pub fn after_commit(mut self) -> Self {
        self.awaits_commit = true;
        self
    }

    /// The name by which its stored runs find it after a restart, among the triggers for the same
    /// message and direction, or commitment and state. Those without one are called `1`, `2` and so on, in their order.
    pub fn named(self, name: impl Into<String>) -> Self {
        let name = Some(name.into());
        Self { name, ..self }
    }

    /// `unnamed` has the causes of the earlier triggers that were given no name.
    pub(in crate::agent) fn install(
        self,
        decide: DecisionMaker<E>,
        unnamed: &mut Vec<String>,
    ) -> Installed {
        let (delay, awaits_commit) = (self.delay, self.awaits_commit);
        match self.source {
            Source::Once(event) => Installed::Starter(Box::new(move |agent| {
                Box::pin(run(Deciding::new(&agent.0), delay, event, decide))
            })),
            Source::Stream(events) => Installed::Starter(Box::new(move |agent| {
                Box::pin(follow(agent.clone(), events, delay, decide))
            })),
            Source::History(cause, event) => {
                let name = cause.trigger_name(self.name, unnamed);
                let decide = TriggeredDecision {
                    decide: Arc::new(move |decision, occasion| match event(occasion) {
                        Ok(event) => decide(decision, event),
                        Err(error) => Box::pin(async { Err(error) }),
                    }),
                    awaits_commit,
                };
                Installed::Rule(TriggerRule { name, cause, delay }, decide)
            }
        }
    }
}

impl Agent {
    /// Ends the task of a trigger without running its decision maker.
    pub(in crate::agent) async fn pass(&self, job: &Job) -> Result<()> {
        self.decision().send_set(Some(job.run)).await.map(drop)
    }

    /// Waits until what has caused a job is in the store.
    pub(in crate::agent) async fn await_cause(&self, job: &Job) -> Result<()> {
        if self.0.engine.committed().await? != job.run.generation {
            return Err(Error::new("the commit of its message has failed"));
        }
        Ok(())
    }
}

impl TriggeredDecision {
    pub(in crate::agent) async fn run(
        &self,
        agent: &Agent,
        job: &Job,
        cause: Option<&Arc<HistoryEvent>>,
    ) -> Result<()> {
        if self.awaits_commit {
            agent.await_cause(job).await?;
        }
        let (task, system) = (job.task(), job.system.clone());
        let subject = system.zip(task.subject().cloned());
        let occasion = match subject {
            _ if matches!(task.kind, TaskKind::Reached(..)) => match agent.owed_for(task).await? {
                Some(standing) => Occasion::Commitment(standing),
                None => return agent.pass(job).await,
            },
            Some((system, it)) => Occasion::Message(Ticket::new(agent, task.role, system, it)),
            None => Occasion::Change,
        };
        let decide = |decision| (self.decide)(decision, occasion.clone());
        agent.decide_for(cause, Some(job.run), decide).await
    }
}

async fn follow<E: Clone>(
    agent: Agent,
    events: BoxStream<'static, E>,
    delay: Duration,
    decide: DecisionMaker<E>,
) {
    let (mut events, mut running) = (
        AssertUnwindSafe(events).catch_unwind(),
        FuturesUnordered::new(),
    );
    loop {
        let event = tokio::select! {
            biased;
            Some(()) = running.next() => continue,
            () = agent.0.engine.stopping() => break,
            event = events.next(), if running.is_empty() || !delay.is_zero() => event,
        };
        match event {
            Some(Ok(event)) => {
                running.push(run(Deciding::new(&agent.0), delay, event, decide.clone()));
            }
            Some(Err(panic)) => {
                (agent.0).fail(&Error::from_panic(&*panic), "a trigger's stream has ended");
            }
            None => break,
        }
    }
    running.collect::<()>().await;
}

async fn run<E: Clone>(deciding: Deciding, delay: Duration, event: E, decide: DecisionMaker<E>) {
    let agent = Agent(deciding.shared().clone());
    if !delay.is_zero() && (tokio::time::timeout(delay, agent.0.engine.stopping()).await).is_ok() {
        return;
    }
    let decided = agent.decide(move |decision| decide(decision, event.clone()));
    if let Err(error) = catch_async(decided).await {
        (agent.0).fail(&error, "a decision maker failed, and sent nothing");
    }
}

impl<E> std::fmt::Debug for Trigger<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trigger")
            .field("delay", &self.delay)
            .finish_non_exhaustive()
    }
}
