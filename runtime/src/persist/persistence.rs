//! What an agent needs of whatever keeps its history.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::handle::EngineHandle;
use super::stored::Stored;
use crate::Result;
use crate::adapter::Instance;
use crate::config::Peer;
use crate::engine::Lookup;
use crate::kqml::Router;

pub(crate) trait Persistence: Send + Sync {
    fn engine(&self) -> &Arc<EngineHandle>;

    /// Serves the engine's loads, commits and new systems, for ever.
    ///
    /// The driver polls this in each of its turns, and goes on with other work while it waits. The
    /// router is told of any peer that the store brings to light.
    fn serve(self: Arc<Self>, router: Router) -> BoxFuture<'static, ()>;

    /// Its store, and what goes with that, if it has one.
    fn stored(&self) -> Option<&Stored>;

    /// What this process has in common with the agent's other replicas, if it can have any.
    fn replica_of(&self) -> Option<&str> {
        None
    }

    /// Keeps a peer's address from the next commit on or, with `None`, no longer.
    fn remember_peer(&self, name: &str, peer: Option<&Peer>);

    /// Answers a lookup that the engine cannot answer from memory.
    fn find<'a>(&'a self, lookup: &'a Lookup<'_>) -> BoxFuture<'a, Result<Vec<Instance>>>;
}
