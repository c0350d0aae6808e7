//! What the command line needs to know of how an agent is set up.

use std::sync::Arc;

use crate::agent::{Agent, Builder};
use crate::config::Config;
use crate::schema::Protocol;
use crate::store::MemoryStore;

pub struct Settings {
    pub name: String,
    pub has_store: bool,
    pub has_facilitator: bool,
    pub is_insecure: bool,
    #[cfg(feature = "tls")]
    pub certificate: Option<Arc<dyn rustls::server::ResolvesServerCert>>,
}

impl Settings {
    #[must_use]
    pub fn of(config: &Config) -> Self {
        Self {
            name: config.name.clone(),
            has_store: config.store.is_some(),
            has_facilitator: config.facilitator.is_some(),
            is_insecure: config.security.is_insecure,
            #[cfg(feature = "tls")]
            certificate: config.security.certificate(),
        }
    }
}

/// A store in memory whose cursors count from the time in microseconds. They are then above those of
/// an earlier run, so a client that has kept one misses no event of this run.
#[must_use]
pub fn memory_store() -> MemoryStore {
    MemoryStore::after(crate::clock::now().cast_unsigned() * 1000)
}

/// As [`Builder::advertise`].
pub fn advertise(builder: Builder, protocol: &Arc<Protocol>, role: usize) -> Builder {
    builder.advertise_role(protocol.clone(), role)
}

/// # Errors
/// If the agent has stopped.
pub fn has_store(agent: &Agent) -> crate::Result<bool> {
    Ok(agent.0.persistence()?.stored().is_some())
}

#[must_use]
pub fn has_facilitator(agent: &Agent) -> bool {
    agent.0.engine.directory().facilitator().is_some()
}

/// Whether it was made by [`Error::permanent`](crate::Error::permanent).
#[must_use]
pub fn is_permanent(error: &crate::Error) -> bool {
    error.is_permanent()
}
