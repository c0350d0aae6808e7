//! How what the engine does becomes durable: not at all, in one store, or among replicas.
//!
//! A new way is an implementation of [`Persistence`], and an arm in [`open`].

#[allow(missing_docs, reason = "exported only through `__private`")]
#[cfg_attr(
    not(feature = "gateway"),
    allow(dead_code, unreachable_pub, reason = "any agent must still erase them")
)]
pub(crate) mod answers;
mod commitments;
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
mod loan;
mod marks;
mod memory;
pub(crate) mod operating;
mod overflow;
mod persistence;
mod records;
mod recovery;
mod remembered;
#[cfg(feature = "postgres")]
mod replica;
mod rows;
mod single;
mod stored;
mod traces;
#[cfg(all(feature = "sqlite", any(feature = "history", feature = "postgres")))]
pub(crate) mod transfer;
mod upkeep;
mod writes;

use std::sync::Arc;

pub(crate) use self::commitments::Watches;
pub(crate) use self::cursor::HeldCursor;
pub(crate) use self::feed::Feed;
pub use self::feed::{Event, Kind};
pub(crate) use self::handle::{EngineHandle, LockedEngine};
pub(crate) use self::loan::Loan;
pub(crate) use self::persistence::Persistence;
pub(crate) use self::records::parked;
pub(crate) use self::remembered::route;
pub(crate) use self::stored::Stored;
pub(crate) use self::upkeep::finish;
use crate::config::Config;
use crate::engine::Setup;
use crate::error::SetupError;
use crate::store::{Purpose, Statement, Store, transaction};
use crate::transport::Endpoint;

/// Makes an engine that has the configured peers and systems, and all that its store remembers.
/// Without a `store`, that is the one that the configuration names, if any.
/// The user's `statements` run before anything else can.
pub(crate) async fn open(
    setup: Setup,
    config: &Config,
    store: Option<Arc<dyn Store>>,
    endpoint: &Arc<Endpoint>,
    statements: &[Statement],
) -> Result<Arc<dyn Persistence>, SetupError> {
    let store = match (store, &config.store) {
        (Some(store), _) => store,
        (None, Some((location, _))) => {
            (location.open(Purpose::Own).await).map_err(|it| config.blame_store(it))?
        }
        (None, None) if !statements.is_empty() => {
            return Err(SetupError::new(transaction::unsupported()));
        }
        (None, None) => return Ok(Arc::new(memory::Memory::open(setup, config, endpoint)?)),
    };
    let failed = |it| config.store_failed(&it);
    // The statements are committed only if the store proves to be this agent's.
    #[cfg(feature = "postgres")]
    if let Some(mut session) = replica::enter(&*store).await.map_err(failed)? {
        if !statements.is_empty() {
            (loan::run_all(&mut *session, statements).await).map_err(SetupError::new)?;
        }
        let replica = replica::Replica::open(setup, config, store, session, endpoint).await?;
        return Ok(Arc::new(replica));
    }
    let single = single::SingleStore::open(setup, config, store.clone(), endpoint).await?;
    if !statements.is_empty() {
        let mut transaction = store.begin_users_sql().await.map_err(SetupError::new)?;
        (loan::run_all(&mut *transaction, statements).await).map_err(SetupError::new)?;
        transaction.commit([].into()).await.map_err(failed)?;
    }
    Ok(Arc::new(single))
}
