//! Takes up what a store holds, as an agent starts. That takes a time that follows the unfinished
//! work, unless a protocol has changed.

use foldhash::HashSet;

use super::commitments::timeline;
use super::description::{OtherVersions, record_commitments};
use super::evolution::{self, Company};
use super::remembered::Remembered;
use super::{records, rows, traces};
use crate::collections::SortedMap;
use crate::config::Config;
use crate::engine::{Engine, PlayedRole, RoleId, Timeline};
use crate::store::notes::{Note, Tally, TaskNote};
use crate::store::walk::{self, Walk};
use crate::store::{Builtin, Search, Store, Write};
use crate::transport::Endpoint;
use crate::{Result, SetupError, Uuid, json};

/// Takes up all but the tasks, and returns the notes for the first commit.
pub(super) async fn recover(
    engine: &mut Engine,
    store: &dyn Store,
    config: &Config,
    endpoint: &Endpoint,
    company: Option<&Company>,
) -> Result<Vec<Write>, SetupError> {
    let failed = |error| config.store_failed(&error);
    let remembered = Remembered::read(store, &config.name).await;
    let notes = (remembered.map_err(failed)?).configure(engine, config, endpoint)?;
    let capacity = config.limits.resident;
    (recover_histories(engine, store, capacity, company).await).map_err(failed)?;
    #[cfg(feature = "gateway")]
    (super::declaration::Declaration::restore(engine, store).await).map_err(failed)?;
    traces::recover(engine, store).await.map_err(failed)?;
    Ok(notes)
}

async fn recover_histories(
    engine: &mut Engine,
    store: &dyn Store,
    capacity: usize,
    company: Option<&Company>,
) -> Result<()> {
    let (directory, tallies) = (engine.directory().clone(), Tally::all(store).await?);
    // Replicas keep their counts on the roster, so no tally does not mean no history.
    let stored: Vec<RoleId> = (directory.roles())
        .filter(|(_, role)| company.is_some() || tallies.contains_key(&records::role_name(role)))
        .map(|(id, _)| id)
        .collect();
    evolution::admit(&directory, store, &stored, company).await?;
    record_commitments(&directory, store).await?;
    count_set_aside(engine, &OtherVersions::all(store).await?);
    let tallies = Tally::all(store).await?;
    for id in stored {
        let search = records::role_search(&directory[id]);
        if !directory[id].is_evictable {
            let (mut walk, mut all, mut abandoned) =
                (Walk::new(store, search), Timeline::default(), Vec::new());
            while let Some(page) = walk.next().await? {
                let rows = page.concat();
                all.append(timeline(&directory, id, &rows)?);
                abandoned.extend(records::abandoned(&directory, id, &rows)?);
            }
            engine.restore(id, all);
            for (key, was_open) in abandoned {
                engine.restore_abandoned(key, was_open);
            }
            continue;
        }
        let tally = tallies.get(&records::role_name(&directory[id]));
        engine.set_open(id, tally.map_or(0, |it| it.open.max(0).cast_unsigned()));
        // The enactments that have forms are loaded if they all fit.
        let search = Search {
            forms: true,
            limit: Some(capacity.saturating_add(1)),
            ..search
        };
        let forms = walk::search(store, search).await?;
        engine.expect_stored(id, forms.len() > capacity);
        if forms.len() <= capacity {
            let mut seen = HashSet::default();
            let names = forms.iter().map(|(_, form)| &form.enactment);
            let searches = names.filter(|it| seen.insert(*it)).map(Search::enactment);
            for rows in store.search(searches.collect()).await? {
                // Beside replicas of another version, an enactment that is set aside may have forms.
                let read = rows::unless_set_aside(timeline(&directory, id, &rows))?;
                engine.restore(id, read.unwrap_or_default());
            }
        }
    }
    Ok(())
}

/// Tells the engine the highest key of each role, so that it need not ask about a fresh one. Erased
/// enactments have no keys in the store, and none had a higher one than `erased`.
pub(super) async fn bound_keys(
    engine: &mut Engine,
    store: &dyn Builtin,
    erased: Uuid,
) -> Result<()> {
    let roles = engine.directory().roles();
    let starts: Vec<_> = (roles.filter_map(|(id, it)| Some((id, start_of_keys(it)?)))).collect();
    for (id, start) in starts {
        // A UUID begins with a hexadecimal digit.
        let Some(last) = store.last_keys(format!("{start}g")).await? else {
            continue;
        };
        let highest = match last.strip_prefix(&start) {
            Some(rest) => rest.get(..36).and_then(|it| Uuid::try_parse(it).ok()),
            None => Some(Uuid::nil()),
        };
        engine.bound_keys(id, highest.unwrap_or(Uuid::max()).max(erased));
    }
    Ok(())
}

/// What a role's stored keys begin with, if they sort by its first key and that is text.
fn start_of_keys(role: &PlayedRole) -> Option<String> {
    let mut names = (role.common_keys.iter()).map(|&it| &role.protocol.parameters[it].name);
    let first = names.next()?;
    (names.all(|it| it > first)).then(|| format!("{{{}:\"", json!(first)))
}

/// Tells the engine how many enactments are set aside, and warns if that is news.
pub(super) fn count_set_aside(engine: &mut Engine, versions: &SortedMap<String, OtherVersions>) {
    let count = versions.values().map(|it| it.set_aside).sum();
    if count > 0 && count != engine.counts().set_aside {
        tracing::warn!(
            agent = engine.directory().own_name(),
            count,
            "enactments that have messages of another version of their protocol are set aside until it \
             returns; `enact history STORE --set-aside` lists them"
        );
    }
    engine.set_aside(count);
}

/// Returns the notes of the tasks that it has parked.
pub(super) async fn resume_tasks(engine: &mut Engine, store: &dyn Store) -> Result<Vec<Write>> {
    let (mut last, mut stranded, mut notes) = (None, Vec::new(), Vec::new());
    for (name, note) in TaskNote::all(store).await? {
        let id: u64 = name.parse()?;
        last = last.max(Some(id));
        if let Err(parked) = records::restore_task(engine, id, &note) {
            notes.push(parked.put(&name));
            stranded.extend(records::stranded(engine.directory(), *parked, id));
        }
    }
    engine.set_stranded(stranded);
    // Later tasks of the last run may have ended, and yet get a late answer.
    let gap = |last: u64| last.saturating_add(crate::fresh::random().u64(..1 << 32));
    engine.skip_task_ids(last.map_or(0, gap));
    Ok(notes)
}
