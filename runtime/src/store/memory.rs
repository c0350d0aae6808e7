//! A history that lasts as long as the process.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::Store;
use crate::transport::lock;
use crate::{Observation, Result};

/// A store in memory. Clones share it, so a later agent can take up an earlier one's history.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Vec<Observation>>>);

impl Store for MemoryStore {
    fn load(&self) -> BoxFuture<'_, Result<Vec<Observation>>> {
        Box::pin(async { Ok(lock(&self.0).clone()) })
    }

    fn append<'a>(&'a self, observations: &'a [Observation]) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            lock(&self.0).extend_from_slice(observations);
            Ok(())
        })
    }
}
