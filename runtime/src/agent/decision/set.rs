//! The set of messages that a decision maker fills in, and its commit.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::found::{Form, Seen, Ticket};
use super::select::{Select, Source};
use crate::adapter::Instance;
use crate::agent::commitments::Commitments;
use crate::agent::handle::Agent;
use crate::agent::sql::{self, RunSql, Sql};
use crate::engine::{Emission, Engine, HistoryEvent, RoleId, Run, SqlEmission};
use crate::sync::lock;
use crate::typed::values::fill;
use crate::typed::{ChoosesMember, Commitment, Message, Out, Tables};
use crate::{Error, Result};

/// How often a decision maker runs before staleness counts as its failure.
const ATTEMPTS: usize = 16;

/// A set of messages in the making, over every enactment, system and protocol of an agent.
///
/// The set is checked when it is committed, and sent whole or not at all. Its members cannot
/// depend on one another. Clones share the set.
///
#[doc = crate::example::begin!()]
/// let decision = ann.decision();
/// let form = decision.forms::<msg::Ping>().one().await?;
/// for id in 1..=3 {
///     decision.send(&form, out::Ping { id })?;
/// }
/// decision.commit().await?;
/// assert_eq!(ann.counts().sent, 3);
#[doc = crate::example::end!()]
#[derive(Clone)]
pub struct Decision(Arc<Inner>);

struct Inner {
    agent: Agent,
    cause: Option<Arc<HistoryEvent>>,
    set: Mutex<Set>,
    sql: RunSql,
    /// Whether the run before this one went stale.
    is_rerun: bool,
}

struct Set {
    /// By role. The members stay until they are in the store, so each commit has them to judge.
    emissions: Vec<Emission>,
    /// Whether a commit has begun, and whether one has told its caller that it failed.
    is_closed: bool,
    has_failed: bool,
}

impl AsMut<[Emission]> for Set {
    fn as_mut(&mut self) -> &mut [Emission] {
        &mut self.emissions
    }
}

impl Agent {
    /// Begins a decision, which does nothing until it is [committed](Decision::commit).
    #[must_use]
    pub fn decision(&self) -> Decision {
        Decision::new(self, None, false)
    }

    /// The instances of `M` that the agent has sent or received, oldest first for each of its roles.
    ///
    /// The answer comes once it is in the store, so no crash takes it back, and it can be told to
    /// others. A [`Decision`]'s queries do not wait for that.
    pub fn seen<M: Message>(&self) -> Select<'_, M, Seen<M>> {
        Select::new(self, Source::Committed)
    }

    /// Runs a decision maker and commits what it sends. If a message has arrived meanwhile that
    /// conflicts with the set, it runs again, up to 16 times in all.
    ///
    /// If this is cancelled, the set is sent whole or not at all.
    ///
    /// # Errors
    /// The decision maker's own error, or that of [`Decision::commit`].
    pub async fn decide<T, F: Future<Output = Result<T>>>(
        &self,
        decide: impl FnMut(Decision) -> F,
    ) -> Result<T> {
        self.decide_for(None, None, decide).await
    }

    /// A triggered decision has a `cause`, and its commit `ends` its task.
    pub(in crate::agent) async fn decide_for<T, F: Future<Output = Result<T>>>(
        &self,
        cause: Option<&Arc<HistoryEvent>>,
        ends: Option<Run>,
        mut decide: impl FnMut(Decision) -> F,
    ) -> Result<T> {
        let mut attempts = 1;
        loop {
            let decision = Decision::new(self, cause.cloned(), attempts > 1);
            let value = decide(decision.clone()).await?;
            // A decision maker that has seen its own commit fail, and gone on, has dealt with that.
            let has_failed = lock(&decision.0.set).has_failed;
            let decision = if has_failed {
                self.decision()
            } else {
                decision
            };
            match decision.send_set(ends).await {
                Err(error) if error.is_stale() && attempts < ATTEMPTS => attempts += 1,
                outcome => return outcome.map(|_| value),
            }
        }
    }
}

impl Decision {
    fn new(agent: &Agent, cause: Option<Arc<HistoryEvent>>, is_rerun: bool) -> Self {
        let engine = agent.0.engine.lock();
        let roles = engine.directory().roles();
        let set = Set {
            emissions: roles.map(|(id, _)| engine.emission(id)).collect(),
            is_closed: false,
            has_failed: false,
        };
        Self(Arc::new(Inner {
            agent: agent.clone(),
            cause,
            set: Mutex::new(set),
            sql: RunSql::of_decision(),
            is_rerun,
        }))
    }

    /// The agent that is deciding.
    #[must_use]
    pub fn agent(&self) -> &Agent {
        &self.0.agent
    }

    /// The means to run your own SQL in the transaction that commits this set.
    #[must_use]
    pub fn sql(&self) -> Sql<'_> {
        self.0.sql.handle(&self.agent().0)
    }

    /// The enabled forms of `M`, in the order in which they became enabled.
    pub fn forms<M: Message>(&self) -> Select<'_, M, Form<M>> {
        Select::new(self.agent(), Source::Forms).beside(&self.0.sql)
    }

    /// The instances of `M` that the agent has sent, oldest first.
    pub fn sent<M: Message>(&self) -> Select<'_, M, Seen<M>> {
        Select::new(self.agent(), Source::Sent).beside(&self.0.sql)
    }

    /// The instances of `M` that the agent has received, oldest first for each of its roles.
    pub fn received<M: Message>(&self) -> Select<'_, M, Seen<M>> {
        Select::new(self.agent(), Source::Received).beside(&self.0.sql)
    }

    /// The instances of the commitment `C`, oldest first.
    pub fn commitments<C: Commitment>(&self) -> Commitments<'_, C> {
        Commitments::new(self.agent(), Some(&self.0.sql))
    }

    /// The forms of `M` that the triggering reception or emission enabled.
    pub fn added<M: Message>(&self) -> Select<'_, M, Form<M>> {
        Select::new(
            self.agent(),
            Source::Listed(self.caused::<M>(|event| &event.change.added)),
        )
    }

    /// The forms of `M` that the triggering reception or emission disabled.
    pub fn removed<M: Message>(&self) -> Select<'_, M, Form<M>> {
        Select::new(
            self.agent(),
            Source::Listed(self.caused::<M>(|event| &event.change.removed)),
        )
    }

    fn caused<M: Message>(&self, forms: impl Fn(&HistoryEvent) -> &[Instance]) -> &[Instance] {
        let directory = self.agent().0.engine.directory();
        let cause = self.0.cause.as_deref();
        (cause.filter(|it| directory[it.role].is_of(M::Protocol::TABLES))).map_or(&[], forms)
    }

    /// Fills in a form, and adds the message to the set. A form whose message binds a key can be
    /// filled in many times.
    ///
    /// # Errors
    /// If a value is not of its parameter's type, the form is another agent's, or the decision
    /// has been committed.
    pub fn send<O: Out>(&self, form: &Form<O::Message>, out: O) -> Result<Ticket> {
        let (agent, ticket) = (self.agent(), &form.ticket);
        let ticket = ticket.with(fill(ticket.instance_for(agent)?, out, agent.name())?);
        self.add(ticket.role, [ticket.instance.clone()])?;
        Ok(ticket)
    }

    /// Fills in a form once for each present member of a role, with what `out` makes of its name.
    /// The message must bind its recipient as a key. The tickets are in order of name.
    ///
    /// # Errors
    /// As for [`send`](Self::send). None of the messages is then added.
    pub fn send_to_all<O: Out>(
        &self,
        form: &Form<O::Message>,
        mut out: impl FnMut(String) -> O,
    ) -> Result<Vec<Ticket>>
    where
        O::Message: ChoosesMember,
    {
        let (agent, form) = (self.agent(), &form.ticket);
        let instance = form.instance_for(agent)?;
        let members = (agent.0.engine.lock()).members(form.system.id, O::Message::ROLE);
        let filled = members
            .into_iter()
            .map(|it| fill(instance, out(it), agent.name()));
        let filled: Vec<_> = filled.collect::<Result<_, _>>()?;
        self.add(form.role, filled.iter().cloned())?;
        Ok(filled.into_iter().map(|it| form.with(it)).collect())
    }

    pub(crate) fn add(
        &self,
        role: RoleId,
        members: impl IntoIterator<Item = Instance>,
    ) -> Result<()> {
        let mut set = lock(&self.0.set);
        if set.is_closed {
            return Err(Error::new("the decision has been committed"));
        }
        set.emissions[role.index()].members.extend(members);
        Ok(())
    }

    /// Checks the set and sends it, and returns once it is in the store. It waits while a
    /// recipient has too many messages unanswered.
    ///
    /// A decision maker that the agent runs need not call this, and if it does, a later run of it
    /// after a failure or a crash sends again.
    ///
    /// If this is cancelled, the set is sent whole or not at all. A clone's commit succeeds only if
    /// the set has been sent, by it or by an earlier one.
    ///
    /// # Errors
    /// A [`Refusal`](crate::Refusal) that names the messages and the parameter in conflict, and says whether the
    /// set [went stale](crate::Refusal::is_stale); or [`Stopped`](crate::Stopped).
    pub async fn commit(self) -> Result<()> {
        let outcome = self.send_set(None).await;
        lock(&self.0.set).has_failed = outcome.is_err();
        outcome.map(drop)
    }

    /// Returns how many of the members were new.
    pub(crate) async fn send_set(&self, ends: Option<Run>) -> Result<usize> {
        let (shared, set) = (&self.agent().0, &self.0.set);
        let is_empty = {
            let mut set = lock(set);
            set.is_closed = true;
            set.emissions.iter().all(Emission::is_empty)
        };
        if self.0.sql.is_uncommitted() {
            let set = SqlEmission {
                is_rerun: self.0.is_rerun,
                ..sql::take_set(shared, set, ends)
            };
            if let Some(sent) = Box::pin(self.0.sql.commit(shared, set)).await? {
                return Ok(sent);
            }
        }
        if ends.is_some() || is_empty {
            return shared.emit(set, ends).await;
        }
        self.send_durably(|_, _| {}).await
    }

    /// Calls `then` with how many of the members were new, so that what it does shares their commit.
    pub(crate) async fn send_durably(&self, then: impl Fn(&mut Engine, usize)) -> Result<usize> {
        let (shared, set) = (&self.agent().0, &self.0.set);
        // If a commit that failed took effect after all, the next attempt has only duplicates.
        let most = AtomicUsize::new(0);
        let count = |engine: &mut Engine, new: usize| {
            then(engine, new.max(most.fetch_max(new, Ordering::Relaxed)));
        };
        let attempt = || shared.emit_then(set, None, count);
        shared.engine.durably(attempt).await?;
        (lock(set).emissions.iter_mut()).for_each(|it| it.members.clear());
        Ok(most.into_inner())
    }
}

impl std::fmt::Debug for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decision")
            .field("agent", self.agent())
            .finish_non_exhaustive()
    }
}
