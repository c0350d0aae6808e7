//! How what the engine does becomes durable: not at all, in one store, or among replicas.
//!
//! A new way is an implementation of [`Persistence`], and an arm in [`open`].

#[cfg(feature = "sqlite")]
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod archive;
mod cursor;
#[cfg(feature = "gateway")]
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod declaration;
mod description;
mod evolution;
#[allow(missing_docs, reason = "exported only through `__private`")]
mod feed;
mod forms;
mod handle;
mod memory;
mod overflow;
mod persistence;
mod records;
mod recovery;
mod remembered;
mod replica;
mod rows;
mod single;
mod stored;
#[cfg(feature = "sqlite")]
pub(crate) mod transfer;
mod upkeep;

use std::sync::Arc;

pub(crate) use self::cursor::HeldCursor;
pub(crate) use self::feed::Feed;
pub use self::feed::{Event, Kind};
pub(crate) use self::handle::EngineHandle;
pub(crate) use self::persistence::Persistence;
pub(crate) use self::records::parked;
pub(crate) use self::remembered::route;
use crate::config::Config;
use crate::engine::Setup;
use crate::error::SetupError;
use crate::store::{Purpose, Store};
use crate::transport::Endpoint;

/// Makes an engine that has the configured peers and systems, and all that its store remembers.
/// Without a `store`, that is the one that the configuration names, if any.
pub(crate) async fn open(
    setup: Setup,
    config: &Config,
    store: Option<Arc<dyn Store>>,
    endpoint: &Arc<Endpoint>,
) -> Result<Arc<dyn Persistence>, SetupError> {
    let store = match (store, &config.store) {
        (Some(store), _) => store,
        (None, Some((location, _))) => {
            (location.open(Purpose::Own).await).map_err(|it| config.blame_store(it))?
        }
        (None, None) => return Ok(Arc::new(memory::Memory::open(setup, config, endpoint)?)),
    };
    let session = replica::enter(&*store).await;
    Ok(match session.map_err(|it| config.store_failed(&it))? {
        Some(session) => {
            Arc::new(replica::Replica::open(setup, config, store, session, endpoint).await?)
        }
        None => Arc::new(single::SingleStore::open(setup, config, store, endpoint).await?),
    })
}
