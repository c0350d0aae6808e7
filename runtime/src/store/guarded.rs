//! Makes a panic in a user's store a failure like any other.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Builtin, Row, Search, Session, Store, Transaction, Write, WriteBuffer};
use crate::Result;
use crate::panics::catch_async;

pub(crate) struct GuardedStore<S>(pub(crate) S);

impl<S: Store> Store for GuardedStore<S> {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        Box::pin(catch_async(async { self.0.commit(writes).await }))
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        Box::pin(catch_async(async { self.0.search(searches).await }))
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        Box::pin(catch_async(async { self.0.notes(prefix).await }))
    }

    fn commit_buffer(&self, writes: Arc<WriteBuffer>) -> BoxFuture<'_, Result<()>> {
        Box::pin(catch_async(async { self.0.commit_buffer(writes).await }))
    }

    fn join(&self) -> BoxFuture<'_, Result<Option<Box<dyn Session>>>> {
        Box::pin(catch_async(async { self.0.join().await }))
    }

    fn begin_users_sql(&self) -> BoxFuture<'_, Result<Box<dyn Transaction>>> {
        self.0.begin_users_sql()
    }

    fn builtin(&self) -> Option<&dyn Builtin> {
        self.0.builtin()
    }

    fn is_shared_by_replicas(&self) -> bool {
        self.0.is_shared_by_replicas()
    }

    fn await_writers(&self) -> BoxFuture<'_, Result<()>> {
        self.0.await_writers()
    }
}
