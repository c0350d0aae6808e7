//! Reads notes, with the changes to them that are pending.

use rusqlite::{Connection, OptionalExtension, Result, params};

use super::pending::{Pending, may_be_deferred};
use super::reads::Snapshot;
use crate::collections::SharedSort;
use crate::store::NoteRange;

type Notes = Vec<(String, String)>;

pub(super) fn beginning(snapshot: &mut Snapshot<'_>, prefix: &str) -> Result<Notes> {
    let (connection, pending) = sources(snapshot, prefix)?;
    let mut statement =
        connection.prepare_cached("SELECT key, note FROM notes WHERE key >= ? ORDER BY key")?;
    let notes = statement.query_map([prefix], |row| <(String, String)>::try_from(row))?;
    let notes = notes.take_while(|it| !matches!(it, Ok((key, _)) if !key.starts_with(prefix)));
    let mut notes = notes.collect::<Result<_>>()?;
    amend(&mut notes, pending, |key, _| key.starts_with(prefix));
    Ok(notes)
}

pub(super) fn page(snapshot: &mut Snapshot<'_>, range: &NoteRange) -> Result<Notes> {
    let (connection, pending) = sources(snapshot, &range.prefix)?;
    // No byte of UTF-8 is 0xFF.
    let sql = "SELECT key, note FROM notes
        WHERE key >= max(?1, ?2) AND key < ?1 || CAST(x'ff' AS TEXT) AND key != ?2
            AND (?3 = '' OR instr(note, ?3)) ORDER BY key LIMIT ?4";
    // Each change may take one of the table's rows away.
    let changes = u32::try_from(pending.map_or(0, |it| it.notes().len())).unwrap_or(u32::MAX);
    let limit = range.limit.saturating_add(changes);
    let values = params![range.prefix, range.after, range.containing, limit];
    let mut statement = connection.prepare_cached(sql)?;
    let notes = statement.query_map(values, |row| row.try_into())?;
    let mut notes = notes.collect::<Result<_>>()?;
    amend(&mut notes, pending, |key, note| {
        key.starts_with(&range.prefix) && *key > *range.after && note.contains(range.containing)
    });
    notes.truncate(range.limit as usize);
    Ok(notes)
}

pub(super) fn at(snapshot: &mut Snapshot<'_>, keys: Vec<String>) -> Result<Notes> {
    let mut notes = Vec::new();
    let (connection, pending) = match keys.iter().find(|it| may_be_deferred(it)) {
        Some(_) => snapshot.with_pending()?,
        None => (snapshot.connection(), None),
    };
    let mut find = connection.prepare_cached("SELECT note FROM notes WHERE key = ?")?;
    for key in keys {
        let note = match pending.and_then(|it| it.note(&key)) {
            Some((_, note)) => note.map(str::to_owned),
            None => find.query_row([&key], |row| row.get(0)).optional()?,
        };
        notes.extend(note.map(|note| (key, note)));
    }
    Ok(notes)
}

fn sources<'a>(
    snapshot: &'a mut Snapshot<'_>,
    prefix: &str,
) -> Result<(&'a Connection, Option<&'a Pending>)> {
    if may_be_deferred(prefix) {
        snapshot.with_pending()
    } else {
        Ok((snapshot.connection(), None))
    }
}

/// Makes the pending changes to some of the table's notes, and leaves them in order.
fn amend(notes: &mut Notes, pending: Option<&Pending>, is_wanted: impl Fn(&str, &str) -> bool) {
    if let Some(pending) = pending {
        notes.retain(|(key, _)| pending.note(key).is_none());
        let put = pending.notes().filter_map(|(key, note)| {
            let note = note.filter(|note| is_wanted(key, note))?;
            Some((key.to_owned(), note.to_owned()))
        });
        notes.extend(put);
        notes.shared_sort();
    }
}
