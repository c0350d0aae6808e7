//! A transaction that begins with a user's statements, and ends with the agent's writes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::Write;
use crate::{Error, Json, Result};

const MOST_ROWS: usize = 100_000;

/// It changes without notice.
#[doc(hidden)]
pub trait Transaction: Send + Sync + 'static {
    /// Runs a statement for at most so long. After an error, it must be rolled back.
    fn run(&mut self, statement: Statement, time: Duration) -> BoxFuture<'_, Result<Answer>>;

    /// Checks now the constraints that the commit would, since that must not fail on their account.
    fn end_statements(&mut self) -> BoxFuture<'_, Result<()>>;

    fn roll_back(&mut self) -> BoxFuture<'_, Result<()>>;

    /// Commits the statements, with the writes as [`Store::commit`](super::Store::commit) does.
    fn commit(&mut self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>>;
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Statement {
    pub(crate) text: &'static str,
    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), expect(dead_code))]
    pub(crate) parameters: Vec<Json>,
}

#[doc(hidden)]
#[derive(Debug, Default, Hash)]
pub struct Answer {
    /// How many rows were inserted, updated or deleted, or else selected.
    pub(crate) count: u64,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Json>>,
}

#[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), expect(dead_code))]
impl Answer {
    pub(super) fn add_row(&mut self, row: Vec<Json>) -> Result<()> {
        if self.rows.len() == MOST_ROWS {
            return Err(Error::new(format!("it gives more than {MOST_ROWS} rows")));
        }
        self.rows.push(row);
        Ok(())
    }
}

pub(crate) fn unsupported() -> Error {
    Error::permanent(
        "SQL needs a store in SQLite or PostgreSQL: give the agent's configuration a `store`, \
         or in the simulator start the agent with `supervise`",
    )
}
