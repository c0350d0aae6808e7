//! The store of a supervised agent, which may crash on either side of a commit.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Network;
use crate::Result;
use crate::store::{MemoryStore, Row, Search, Store, Write};
use crate::sync::lock;

/// All that outlives the agent's crashes.
#[derive(Clone)]
pub(super) struct Disk {
    store: MemoryStore,
    #[cfg(feature = "sqlite")]
    tables: crate::store::MemoryTables,
    network: Network,
    agent: String,
}

impl Disk {
    #[cfg_attr(not(feature = "sqlite"), expect(clippy::unnecessary_wraps))]
    pub(super) fn new(network: Network, agent: String) -> Result<Self> {
        Ok(Self {
            store: MemoryStore::default(),
            #[cfg(feature = "sqlite")]
            tables: crate::store::MemoryTables::new()?,
            network,
            agent,
        })
    }

    async fn commit_or_crash(&self, commit: BoxFuture<'_, Result<()>>) -> Result<()> {
        self.boundary().await;
        commit.await?;
        self.boundary().await;
        Ok(())
    }

    async fn boundary(&self) {
        // A real commit takes time, in which handlers and callers go on.
        tokio::task::yield_now().await;
        let crashes = {
            let state = &mut *lock(&self.network.0);
            state.rng.f64() < state.conditions.crashes
        };
        if crashes && self.network.running(&self.agent).is_some() {
            self.network.crash(&self.agent);
            std::future::pending::<()>().await;
        }
    }
}

impl Store for Disk {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.commit_or_crash(self.store.commit(writes)))
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        Box::pin(async {
            let rows = self.store.search(searches).await;
            tokio::task::yield_now().await;
            rows
        })
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.store.notes(prefix)
    }

    #[cfg(feature = "sqlite")]
    fn begin_users_sql(&self) -> BoxFuture<'_, Result<Box<dyn crate::store::Transaction>>> {
        Box::pin(async {
            let open = Box::new(self.tables.begin(self.store.clone()).await?);
            let disk = self.clone();
            Ok(Box::new(sql::DiskTransaction { open, disk }) as _)
        })
    }
}

#[cfg(feature = "sqlite")]
mod sql {
    use std::time::Duration;

    use super::{Arc, BoxFuture, Disk, Result, Write};
    use crate::store::{Answer, Statement, Transaction};

    pub(super) struct DiskTransaction {
        pub(super) open: Box<dyn Transaction>,
        pub(super) disk: Disk,
    }

    impl Transaction for DiskTransaction {
        fn run(&mut self, statement: Statement, time: Duration) -> BoxFuture<'_, Result<Answer>> {
            self.open.run(statement, time)
        }

        fn end_statements(&mut self) -> BoxFuture<'_, Result<()>> {
            self.open.end_statements()
        }

        fn roll_back(&mut self) -> BoxFuture<'_, Result<()>> {
            self.open.roll_back()
        }

        fn commit(&mut self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
            Box::pin(self.disk.commit_or_crash(self.open.commit(writes)))
        }
    }
}
