//! Copies an agent's whole SQLite file, or moves it to a database.

use std::ffi::OsStr;
use std::path::Path;

use super::description::StoredProtocol;
use super::rows;
use crate::store::notes::{self, Note};
use crate::store::walk;
use crate::store::{Entry, Row, Search, SqliteStore, Store, Write};
use crate::store::{Location, Purpose};
use crate::{Error, Result, SetupError};

/// How many rows, or notes, go in one commit.
const PAGE: usize = 2000;

/// Copies a SQLite file as it is at one moment, even while its agent writes.
///
/// # Errors
/// If the store cannot be read, or if `copy` exists or cannot be written.
pub fn back_up(store: &OsStr, copy: &OsStr) -> Result<(), SetupError> {
    let [store, copy] = [store, copy].map(|it| Location::new(it, Path::new("")));
    match (store.checked()?, copy.checked()?) {
        (Location::File(store), Location::File(copy)) => SqliteStore::back_up(store, copy),
        _ => Err(
            SetupError::new("a backup is made from a SQLite file, to another file")
                .with_help("back up a PostgreSQL store with `pg_dump --schema=NAME`"),
        ),
    }
}

/// Copies everything, and then marks the file so that no agent starts on it again. Until the copy
/// is whole no agent starts on the database, and a move that was cut short can be run again.
///
/// `progress` and the result count messages.
///
/// # Errors
/// If an agent is using the file, the database has a store already, or either fails.
pub async fn move_store(
    from: &OsStr,
    to: &OsStr,
    progress: impl FnMut(u64),
) -> Result<u64, SetupError> {
    let (from, to) = (
        Location::new(from, Path::new("")),
        Location::new(to, Path::new("")),
    );
    let (Location::File(_), Location::Url(_)) = (from.checked()?, to.checked()?) else {
        return Err(SetupError::new(
            "a store moves from a SQLite file to a `postgres://` URL",
        ));
    };
    // Owning a file would make it, if it were missing.
    drop(from.open(Purpose::Visit).await?);
    let (from, to) = (from.open(Purpose::Own).await?, to.open(Purpose::Own).await?);
    transfer(&*from, &*to, progress)
        .await
        .map_err(SetupError::new)
}

async fn transfer(from: &dyn Store, to: &dyn Store, progress: impl FnMut(u64)) -> Result<u64> {
    // Replicas that start meanwhile, and other moves, wait for this lock.
    let mut session = to.join().await?;
    if let Some(session) = &mut session {
        session
            .lock(vec![crate::store::ROSTER.to_owned()], Vec::new())
            .await?;
    }
    let owners = notes::Owner::all(from).await?;
    let there = to.notes(String::new()).await?;
    let is_resumed = notes::Arriving::all(to)
        .await?
        .keys()
        .any(|owner| owners.contains_key(owner));
    if !is_resumed && !there.is_empty() {
        return Err(Error::new("the database has an agent's store already"));
    }
    if !is_resumed && !notes::Moved::all(from).await?.is_empty() {
        return Err(Error::new("the file has been moved to a database already"));
    }
    to.commit(
        owners
            .keys()
            .map(|owner| notes::Arriving {}.put(owner))
            .collect(),
    )
    .await?;
    clear(to, there).await?;

    let moved = copy_messages(from, to, progress).await?;
    let protocols = StoredProtocol::all(from).await?;
    copy_forms(from, to, |form| {
        let unknown = || {
            Error::new(format!(
                "the store does not describe `{}`",
                form.enactment.protocol
            ))
        };
        let stored = protocols.get(&*form.enactment.protocol);
        let protocol = stored
            .and_then(|it| it.versions.first())
            .ok_or_else(unknown)?;
        let identity = rows::identity(
            protocol,
            &rows::instance(protocol, 0, &form.message, &form.bindings, true)?,
        );
        Ok(Write::AddForm(form, identity))
    })
    .await?;
    let mut all = from.notes(String::new()).await?;
    all.retain(|(key, _)| !key.starts_with(notes::Moved::PREFIX));
    for page in all.chunks(PAGE) {
        to.commit(
            page.iter()
                .cloned()
                .map(|(key, note)| Write::Put(key, note))
                .collect(),
        )
        .await?;
    }

    from.commit([notes::Moved {}.put("")].into()).await?;
    to.commit(
        owners
            .keys()
            .map(|owner| notes::Arriving::delete(owner))
            .collect(),
    )
    .await?;
    Ok(moved)
}

/// Removes what an earlier attempt left, since the agent may have gone on with the file.
async fn clear(store: &dyn Store, notes: Vec<(String, String)>) -> Result<()> {
    let page = Search {
        limit: Some(PAGE),
        ..Search::default()
    };
    while let rows @ [_, ..] = &walk::search(store, page.clone()).await?[..] {
        let forget = |(_, entry): &Row| Write::Forget(entry.enactment.clone());
        store.commit(rows.iter().map(forget).collect()).await?;
    }
    let keys = notes
        .into_iter()
        .map(|(key, _)| key)
        .filter(|key| !key.starts_with(notes::Arriving::PREFIX));
    store.commit(keys.map(Write::Delete).collect()).await
}

/// They keep their positions, since cursors and the index refer to those.
async fn copy_messages(
    from: &dyn Store,
    to: &dyn Store,
    mut progress: impl FnMut(u64),
) -> Result<u64> {
    let both = from.builtin().zip(to.builtin());
    let (file, database) =
        both.ok_or_else(|| Error::new("only enact's own stores can be moved"))?;
    let (last, mut moved) = (file.last_position().await?, 0);
    let mut search = Search {
        limit: Some(PAGE),
        ..Search::default()
    };
    loop {
        let page = walk::search(from, search.clone()).await?;
        let next = page.last().map(|it| it.0);
        let is_message = |it: &&Row| !it.1.is_mark() && !it.1.enactment.is_outcomes();
        moved += page.iter().filter(is_message).count() as u64;
        database.import(page, last).await?;
        progress(moved);
        match next {
            Some(after) => search.after = after,
            None => return Ok(moved),
        }
    }
}

async fn copy_forms(
    from: &dyn Store,
    to: &dyn Store,
    mut write: impl FnMut(Entry) -> Result<Write>,
) -> Result<()> {
    let mut search = Search {
        forms: true,
        limit: Some(PAGE),
        ..Search::default()
    };
    loop {
        let page = walk::search(from, search.clone()).await?;
        let Some(&(last, _)) = page.last() else {
            return Ok(());
        };
        search.after = last;
        to.commit(
            page.into_iter()
                .map(|(_, entry)| write(entry))
                .collect::<Result<_>>()?,
        )
        .await?;
    }
}
