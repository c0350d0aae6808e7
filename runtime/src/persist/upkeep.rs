//! What an agent with a store does in the background: it takes operators' requests, removes old
//! enactments, and keeps the index of the open ones.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use super::operating::{Indexer, Sweep, scrub_if_due, take_orders};
use super::stored::Stored;
use crate::Result;
use crate::engine::TaskId;
use crate::store::Store;
use crate::store::notes::{Note, Retry};
use crate::sync::lock;

const POLL: Duration = Duration::from_secs(1);
const BETWEEN_SWEEPS: Duration = Duration::from_hours(1);
/// Rewriting the file holds up commits, so after a failure it waits this long, and ten times as
/// long as the attempt took.
const AFTER_FAILED_SCRUB: Duration = Duration::from_secs(5);
/// How long stopping waits for the index. Readers make up for what it lacks.
const LAST_UPDATE: Duration = Duration::from_secs(5);

/// Whose the store's requests are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Requests {
    AreAllOurs,
    MayBeOthers,
}

/// Ends when the agent is asked to stop.
pub(super) async fn run(stored: &Stored, requests: Requests) {
    // A task of its own, since replaying enactments would hold up the driver.
    let mut indexing = JoinSet::new();
    if stored.store.builtin().is_some() {
        let indexer = lock(&stored.indexer).take();
        let indexer = indexer.unwrap_or_else(|| Indexer::new(stored.store.clone()));
        indexing.spawn(indexer.run(stored.engine.clone(), stored.recent.clone()));
    }
    tokio::select! {
        biased;
        () = stored.engine.stopping() => {}
        () = take_turns(stored, requests) => {}
    }
}

/// Brings the index of a file up to date, as its agent starts or stops.
pub(super) async fn update_index(store: &Arc<dyn Store>) -> Indexer {
    let mut indexer = Indexer::new(store.clone());
    if !store.is_shared_by_replicas()
        && let Err(error) = indexer.catch_up().await
    {
        tracing::warn!(%error, "the store failed, so its index of open enactments falls behind");
    }
    indexer
}

/// Does what commits have left undone in a file. After a failure, readers still see all of those.
async fn settle(store: &dyn Store) {
    if let Some(builtin) = store.builtin()
        && let Err(error) = builtin.settle().await
    {
        tracing::warn!(%error, "the store failed, so its tables fall behind its commits");
    }
}

/// For when the agent has made its last commit.
pub(crate) async fn finish(stored: &Stored) {
    _ = timeout(LAST_UPDATE, settle(&*stored.store)).await;
    _ = timeout(LAST_UPDATE, update_index(&stored.store)).await;
}

/// Orders, sweeps and rewriting the file all remove things, so they go one step at a time.
async fn take_turns(stored: &Stored, requests: Requests) {
    let report = |outcome: Result<()>, what| outcome.inspect_err(|it| stored.log(it, what)).is_ok();
    let is_swept = stored.keep.or(stored.keep_idle).is_some();
    let (mut sweep, mut next_sweep, mut next_scrub) = (None, Instant::now(), Instant::now());
    loop {
        report(
            take_retries(stored, requests).await,
            "the store cannot be read",
        );
        if requests == Requests::AreAllOurs {
            report(
                take_orders(stored).await,
                "an operator's order cannot be carried out",
            );
        }
        if is_swept && next_sweep <= Instant::now() {
            report(
                step(stored, &mut sweep).await,
                "old enactments cannot be removed",
            );
            if sweep.is_none() {
                next_sweep = Instant::now() + BETWEEN_SWEEPS;
            }
        }
        let start = Instant::now();
        if next_scrub <= start {
            let scrubbed = scrub_if_due(&*stored.store, sweep.is_some()).await;
            if !report(scrubbed, "the store's file cannot be rewritten") {
                next_scrub = Instant::now() + AFTER_FAILED_SCRUB + 10 * start.elapsed();
            }
        }
        if sweep.is_some() {
            tokio::task::yield_now().await;
        } else {
            _ = timeout(POLL, stored.requested.notified()).await;
            settle(&*stored.store).await;
        }
    }
}

/// Leaves no sweep once it has ended, or failed.
async fn step<'a>(stored: &'a Stored, sweep: &mut Option<Sweep<'a>>) -> Result<()> {
    let mut current = match sweep.take() {
        Some(current) => current,
        None => Sweep::new(stored).await?,
    };
    *sweep = current.step().await?.then_some(current);
    Ok(())
}

async fn take_retries(stored: &Stored, requests: Requests) -> Result<()> {
    if stored.engine.lock().parked().next().is_none() {
        return Ok(());
    }
    for name in Retry::all(&*stored.store).await?.into_keys() {
        let was_parked = stored.engine.update().retry(TaskId(name.parse()?));
        if was_parked || requests == Requests::AreAllOurs {
            stored.write([Retry::delete(&name)]);
        }
    }
    Ok(())
}
