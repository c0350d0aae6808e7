//! A user's own SQL, in the transaction that commits a run's messages.

mod rows;
mod statement;

use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use self::statement::statement;
use super::shared::Shared;
use super::spans::Sends;
use crate::adapter::Reason;
use crate::engine::{Emission, Run, SqlEmission};
use crate::persist::Loan;
use crate::store::Answer;
use crate::{Error, Result};

/// Runs your own SQL in the store's transaction. The statements are committed with what the
/// handler or decision maker sends, or not at all, and once however often it runs.
///
/// The first statement waits its turn for the transaction. From then until the run ends the agent
/// commits nothing else, so wait for nothing but SQL and the decision's own queries. A run that
/// takes longer than [`Limits::transaction`](crate::Limits::transaction) fails. So does one in
/// which a statement has failed, even if it ignores the error.
///
/// Parameters are a tuple, and stand in the text as `$1`, `$2` and so on. A row is read as a
/// tuple, or as a struct whose fields are named after its columns.
///
#[doc = crate::example::begin!()]
/// struct Counting;
///
/// impl ping::Echo for Counting {
///     async fn on_ping(&self, ping: &msg::Ping, e: Enactment<'_, role::Echo, After<msg::Ping>>) -> Result<()> {
///         e.sql().execute("INSERT INTO pings VALUES ($1)", (ping.id,)).await?;
///         let rows: Vec<(i64,)> = e.sql().query("SELECT count(*) FROM pings", ()).await?;
///         e.send(out::Pong { answer: format!("you are number {}", rows[0].0) })?;
///         Ok(())
///     }
/// }
#[doc = crate::example::end!()]
#[derive(Clone, Copy)]
pub struct Sql<'a> {
    shared: &'a Shared,
    run: &'a RunSql,
}

impl Sql<'_> {
    /// Runs one statement, and returns how many rows it has inserted, updated or deleted.
    ///
    /// # Errors
    /// If the statement fails, if the run has had its time, or if the store is neither SQLite
    /// nor PostgreSQL.
    pub async fn execute(
        &self,
        statement: &'static str,
        parameters: impl Serialize,
    ) -> Result<u64> {
        Ok(self.answer(statement, parameters).await?.count)
    }

    /// Runs one statement, and returns its rows, of which there may be 100,000.
    ///
    /// # Errors
    /// As for [`execute`](Self::execute), or if a row is not a `T`.
    pub async fn query<T: DeserializeOwned>(
        &self,
        statement: &'static str,
        parameters: impl Serialize,
    ) -> Result<Vec<T>> {
        rows::read(self.answer(statement, parameters).await?)
    }

    async fn answer(&self, text: &'static str, parameters: impl Serialize) -> Result<Answer> {
        let (statement, run) = (statement(text, parameters)?, self.run);
        if run.is_decision && run.loan.get().is_none() {
            // Its queries may read the store, and cannot wait for a commit from now on.
            self.shared.engine.committed().await?;
        }
        let loan = if let Some(loan) = run.loan.get() {
            loan
        } else {
            let loan = self.shared.borrow_transaction()?;
            run.loan.get_or_init(|| loan)
        };
        loan.run(statement).await
    }
}

impl std::fmt::Debug for Sql<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sql").finish_non_exhaustive()
    }
}

/// The SQL of one run of a handler or decision maker. Dropping it rolls back.
#[derive(Default)]
pub(super) struct RunSql {
    loan: OnceLock<Loan>,
    is_decision: bool,
}

impl RunSql {
    pub(super) fn of_decision() -> Self {
        Self {
            loan: OnceLock::new(),
            is_decision: true,
        }
    }

    pub(super) fn handle<'a>(&'a self, shared: &'a Shared) -> Sql<'a> {
        Sql { shared, run: self }
    }

    /// Whether the run's messages must go through [`commit`](Self::commit).
    #[inline]
    pub(super) fn is_uncommitted(&self) -> bool {
        self.loan.get().is_some_and(|it| !it.is_committed())
    }

    /// Whether the agent's next commit waits for this run.
    pub(super) fn holds_transaction(&self) -> bool {
        self.loan.get().is_some_and(|it| !it.is_over())
    }

    /// Commits the statements with the set. Returns how many messages there were,
    /// or `None` if another call has committed the statements meanwhile.
    pub(super) async fn commit(&self, shared: &Shared, set: SqlEmission) -> Result<Option<usize>> {
        let Some(loan) = self.loan.get() else {
            return Ok(None);
        };
        let sends = if shared.is_traced {
            let messages = set
                .instances()
                .map(|(role, it)| (role, it.clone()))
                .collect();
            Some(Sends::of_sql(shared, messages).await?)
        } else {
            None
        };
        let (outcome, set) = match loan.commit(set).await {
            Err(_) if loan.is_committed() => return Ok(None),
            answer => answer?,
        };
        if let (Some(sends), Err(error)) = (sends, &outcome) {
            sends.fail(error);
        }
        match outcome.as_ref().err().and_then(Error::refusal) {
            Some(refusal) if refusal.reason() == Reason::Busy => {
                (shared
                    .engine
                    .until(move |engine, it| engine.await_room(it, &set).map(Ok)))
                .await?;
            }
            Some(refusal)
                if refusal.reason() == Reason::TooLarge && shared.has_new_packet_sizes() =>
            {
                return Err(refusal.clone().stale_if(true).into());
            }
            _ => {}
        }
        outcome.map(Some)
    }
}

/// Moves a run's emissions into a set, and leaves empty ones.
pub(super) fn take_set(
    shared: &Shared,
    emissions: &std::sync::Mutex<impl AsMut<[Emission]>>,
    ends: Option<Run>,
) -> SqlEmission {
    let engine = shared.engine.lock();
    let mut emissions = crate::sync::lock(emissions);
    let take = |it: &mut Emission| std::mem::replace(it, engine.emission(it.role));
    let emissions: Vec<_> = emissions.as_mut().iter_mut().map(take).collect();
    SqlEmission {
        size: emissions.iter().map(|it| it.members.len()).sum(),
        emissions,
        ends,
        is_rerun: false,
    }
}
