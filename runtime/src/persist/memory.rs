//! An agent with no store: memory has everything, and each commit succeeds at once.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::handle::EngineHandle;
use super::persistence::Persistence;
use super::remembered::Remembered;
use super::stored::Stored;
use crate::adapter::Instance;
use crate::config::{Config, Peer};
use crate::engine::{Engine, Lookup, Setup, Storage};
use crate::kqml::Router;
use crate::transport::Endpoint;
use crate::{Result, SetupError, clock};

const STORAGE: Storage = Storage {
    is_durable: false,
    loads_expire: false,
    // Small, so that peers have work while the agent does.
    batch: 48,
};

pub(super) struct Memory(Arc<EngineHandle>);

impl Memory {
    pub(super) fn open(
        setup: Setup,
        config: &Config,
        endpoint: &Endpoint,
    ) -> Result<Self, SetupError> {
        let mut engine = Engine::new(setup, STORAGE);
        Remembered::default().configure(&mut engine, config, endpoint)?;
        Ok(Self(EngineHandle::new(engine, None)))
    }
}

impl Persistence for Memory {
    fn engine(&self) -> &Arc<EngineHandle> {
        &self.0
    }

    fn serve(self: Arc<Self>, _: Router) -> BoxFuture<'static, ()> {
        let commit = |engine: &mut Engine| {
            for system in engine.poll_new_systems() {
                engine.handle_new_system(clock::instant(), system);
            }
            while engine.has_commit() {
                let now = clock::instant();
                engine.begin_commit(now);
                engine.handle_committed(now);
            }
            None
        };
        Box::pin(async move { self.0.next(commit).await })
    }

    fn stored(&self) -> Option<&Stored> {
        None
    }

    fn remember_peer(&self, _: &str, _: Option<&Peer>) {}

    fn find<'a>(&'a self, lookup: &'a Lookup<'_>) -> BoxFuture<'a, Result<Vec<Instance>>> {
        Box::pin(async { Ok(self.0.lock().find(lookup)) })
    }
}
