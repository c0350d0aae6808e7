//! Where an agent keeps its history.

mod memory;

use futures_util::future::BoxFuture;

pub use self::memory::MemoryStore;
use crate::{Observation, Result};

/// A place for what an agent has sent and received.
pub trait Store: Send + Sync + 'static {
    /// Everything that was appended, in order. An agent calls this once, as it starts.
    fn load(&self) -> BoxFuture<'_, Result<Vec<Observation>>>;

    /// Keeps all of these or none. The agent sends and acknowledges them only after this succeeds.
    fn append<'a>(&'a self, observations: &'a [Observation]) -> BoxFuture<'a, Result<()>>;
}
