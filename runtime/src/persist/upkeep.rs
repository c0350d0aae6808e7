//! What an agent with a store does in the background: it takes operators' requests to retry, and
//! forgets old enactments.

use std::time::Duration;

use foldhash::HashSet;
use tokio::time::sleep;

use super::rows::unless_set_aside;
use super::stored::Stored;
use super::{feed, records};
use crate::engine::TaskId;
use crate::store::notes::{Note, Retry, TaskNote};
use crate::store::walk::Walk;
use crate::store::{Row, Search};
use crate::{Result, clock};

const RETRY_POLL: Duration = Duration::from_secs(1);
const RETENTION_SWEEP: Duration = Duration::from_hours(1);

/// Whose the store's requests to retry are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Requests {
    AreAllOurs,
    MayBeOthers,
}

/// Ends when the agent is asked to stop.
pub(super) async fn run(stored: &Stored, requests: Requests) {
    let report = |outcome: Result<()>| {
        _ = outcome.inspect_err(|error| stored.log(error, "the store cannot be read"));
    };
    let retries = async {
        loop {
            report(take_retries(stored, requests).await);
            sleep(RETRY_POLL).await;
        }
    };
    let retention = async {
        while let Some(keep) = stored.keep {
            report(forget_before(stored, clock::now().saturating_sub(clock::millis(keep))).await);
            sleep(RETENTION_SWEEP).await;
        }
    };
    tokio::select! {
        biased;
        () = stored.engine.stopping() => {}
        _ = futures_util::future::join(retries, retention) => {}
    }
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

/// Forgets the complete enactments whose last message is older than `cutoff`.
async fn forget_before(stored: &Stored, cutoff: i64) -> Result<()> {
    // From the store, since memory has only this replica's tasks.
    let (tasks, directory) = (
        TaskNote::all(&*stored.store).await?,
        stored.engine.directory(),
    );
    let needed = tasks.values().filter_map(|note| {
        let (role, subject) = records::subject(&directory, note).ok()?;
        let key = records::key_of(&directory, role, &subject?);
        Some(records::enactment_name(&directory, &key))
    });
    let needed: HashSet<_> = needed.collect();
    let consumed = feed::oldest_cursor(&*stored.store).await?;
    let is_old = |(position, entry): &Row| entry.time < cutoff && *position <= consumed;
    let mut walk = Walk::new(&*stored.store, Search::default());
    while let Some(page) = walk.next().await? {
        let mut old = Vec::new();
        for rows in page.iter().filter(|rows| rows.iter().all(is_old)) {
            if let Some(name) =
                (rows.first().map(|it| &it.1.enactment)).filter(|it| !needed.contains(it))
                && let Some(role) = records::role_named(&directory, &name.protocol, &name.role)
            {
                let all = unless_set_aside(records::instances(&directory, role, rows))?;
                old.extend(
                    all.into_iter()
                        .flatten()
                        .next()
                        .map(|first| (role, first, rows.len())),
                );
            }
        }
        let firsts = || old.iter().map(|(role, first, _)| (*role, first));
        (stored
            .engine
            .with_loaded(firsts, |engine| engine.forget(&old)))
        .await?;
        stored.engine.committed().await?;
        // Times mostly rise with position, but a clock may have been wrong.
        if page.last().is_some_and(|rows| !rows.iter().any(is_old)) {
            walk.skip_while(|row| !is_old(row)).await?;
        }
    }
    Ok(())
}
