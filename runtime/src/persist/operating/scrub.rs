//! Rewrites a SQLite file once enactments have been removed, so that their bytes are gone too.
//!
//! The commit that removes them notes that this is owed, so a crash only puts it off.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::store::notes::Note;
use crate::store::{Store, Write};
use crate::{Error, Result, clock};

/// Commits wait while the file is rewritten. If that takes longer than this, retention waits a
/// thousand times as long before it asks again, though for no more than a day.
const QUICK: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_hours(24);

#[derive(Clone, Copy)]
pub(super) enum Cause {
    Erased,
    Swept,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Self::Erased => "erased",
            Self::Swept => "swept",
        }
    }
}

/// Under the name of its cause.
#[derive(Serialize, Deserialize)]
struct Owed {
    /// Why the last attempt failed.
    failure: Option<String>,
}

impl Note for Owed {
    const PREFIX: &str = "scrub/";
}

/// Under no name: until when retention is to wait.
#[derive(Serialize, Deserialize)]
struct Rest {
    until: i64,
}

impl Note for Rest {
    const PREFIX: &str = "scrubbed/";
}

fn is_file(store: &dyn Store) -> bool {
    store.builtin().is_some() && !store.is_shared_by_replicas()
}

/// The note for the commit that removes something, if the store needs one.
pub(super) fn owe(store: &dyn Store, cause: Cause) -> Option<Write> {
    is_file(store).then(|| Owed { failure: None }.put(cause.name()))
}

/// Has another attempt made, if an erasure has left one owed.
pub(super) async fn renew(store: &dyn Store) -> Result<()> {
    if is_file(store) && Owed::get(store, Cause::Erased.name()).await?.is_some() {
        store
            .commit(owe(store, Cause::Erased).into_iter().collect())
            .await?;
    }
    Ok(())
}

/// Whether it is still owed for an erasure. That is an error if an attempt has failed.
pub(super) async fn is_pending(store: &dyn Store) -> Result<bool> {
    match Owed::get(store, Cause::Erased.name()).await? {
        Some(Owed { failure: Some(why) }) => Err(Error::new(why)),
        owed => Ok(owed.is_some() && is_file(store)),
    }
}

/// Nothing else may be removed meanwhile. A sweep that is under way has its turn when it ends.
pub(in crate::persist) async fn scrub_if_due(store: &dyn Store, is_sweeping: bool) -> Result<()> {
    let Some(file) = store.builtin().filter(|_| is_file(store)) else {
        return Ok(());
    };
    let owed = Owed::all(store).await?;
    let is_due = owed.contains_key(Cause::Erased.name())
        || (!owed.is_empty()
            && !is_sweeping
            && (Rest::get(store, "").await?).is_none_or(|it| it.until <= clock::now()));
    if !is_due {
        return Ok(());
    }
    let start = Instant::now();
    if let Err(error) = file.scrub().await {
        let failure =
            format!("enactments have been removed, but the file still has their bytes: {error}");
        let note = Owed {
            failure: Some(failure.clone()),
        };
        store
            .commit(owed.keys().map(|it| note.put(it)).collect())
            .await?;
        return Err(Error::new(failure));
    }
    let mut writes: Vec<_> = owed.keys().map(|it| Owed::delete(it)).collect();
    writes.push(match start.elapsed() {
        time if time <= QUICK => Rest::delete(""),
        time => {
            let until = clock::now() + clock::millis(LONGEST_REST.min(time * 1000));
            Rest { until }.put("")
        }
    });
    store.commit(writes.into()).await
}
