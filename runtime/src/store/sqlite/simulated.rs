//! A user's tables in memory, for the simulator. It uses no thread, so a run repeats itself.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rusqlite::Connection;
use rusqlite::hooks::{AuthContext, Authorization};
use tokio::sync::OwnedMutexGuard;

use super::sql;
use crate::Result;
use crate::store::{Answer, MemoryStore, Statement, Store, Transaction, Write};
use crate::sync::lock;

/// The outer lock is the turn to begin a transaction. The inner one only makes it `Sync`.
#[derive(Clone)]
pub(crate) struct MemoryTables(Arc<tokio::sync::Mutex<Mutex<Connection>>>);

/// Dropping it rolls back, which is what a crash does.
pub(crate) struct MemoryTransaction {
    connection: OwnedMutexGuard<Mutex<Connection>>,
    store: MemoryStore,
}

impl MemoryTables {
    pub(crate) fn new() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        // The agent has no table here, but a name that a file would refuse must fail the test.
        connection.authorizer(Some(|context: AuthContext<'_>| {
            if sql::touches_own_table(&context.action) {
                Authorization::Deny
            } else {
                Authorization::Allow
            }
        }))?;
        Ok(Self(Arc::new(Mutex::new(connection).into())))
    }

    /// Begins a transaction that commits the agent's writes to `store`.
    pub(crate) async fn begin(&self, store: MemoryStore) -> Result<MemoryTransaction> {
        let connection = self.0.clone().lock_owned().await;
        lock(&connection).execute_batch("BEGIN")?;
        Ok(MemoryTransaction { connection, store })
    }
}

impl Transaction for MemoryTransaction {
    fn run(&mut self, statement: Statement, time: Duration) -> BoxFuture<'_, Result<Answer>> {
        Box::pin(async move { sql::answer_within(&mut lock(&self.connection), &statement, time) })
    }

    fn end_statements(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { sql::check_deferred_keys(&lock(&self.connection)) })
    }

    fn roll_back(&mut self) -> BoxFuture<'_, Result<()>> {
        sql::roll_back(&lock(&self.connection));
        Box::pin(async { Ok(()) })
    }

    /// Neither step waits, so no crash comes between them.
    fn commit(&mut self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            lock(&self.connection).execute_batch("COMMIT")?;
            self.store.commit(writes).await
        })
    }
}

impl Drop for MemoryTransaction {
    fn drop(&mut self) {
        sql::roll_back(&lock(&self.connection));
    }
}
