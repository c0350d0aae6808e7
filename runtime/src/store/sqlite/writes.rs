//! What a commit writes. Users' text is only ever a bound parameter.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::{
    CachedStatement, Connection, OptionalExtension, Params, Result, TransactionBehavior, params,
};

use super::bulk::{self, Cell};
use super::format;
use super::pending::{PackedChanges, is_deferred};
use super::postings::Removal;
use super::settling::{self, Progress};
use crate::store::WriteBuffer;
use crate::store::buffer::{Buffered, BufferedEntry};

pub(super) fn commit(connection: &mut Connection, writes: &WriteBuffer) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    write(&transaction, writes)?;
    transaction.commit()
}

/// Settles the file, in a transaction of its own.
pub(super) fn settle(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    format::upgrade(&transaction)?;
    settling::settle(&transaction)?;
    transaction.commit()
}

/// A transaction must be open.
pub(super) fn write(connection: &Connection, buffer: &WriteBuffer) -> Result<()> {
    let (histories, all) = buffer.parts();
    // An operator's request is a plain note, and leaves a file of format 1 to the agent that has it.
    let is_plain = |it: &Buffered| match *it {
        Buffered::Put(key, _) | Buffered::Delete(key) => !is_deferred(&buffer[key]),
        _ => false,
    };
    if !all.iter().all(is_plain) {
        format::upgrade(connection)?;
    }
    let mut writer = Writer {
        connection,
        buffer,
        histories: history_ids(connection, histories)?,
        statements: Vec::new(),
        messages: Vec::with_capacity(all.len()),
        changes: PackedChanges::default(),
        removal: Removal::default(),
        has_settled: false,
    };
    all.iter().try_for_each(|it| writer.apply(it))?;
    if writer.flush()?.is_some_and(Progress::is_due) {
        settling::settle(connection)?;
    }
    writer.removal.finish(connection)
}

/// Adds those that are new.
fn history_ids(connection: &Connection, histories: &[[Arc<str>; 3]]) -> Result<Vec<i64>> {
    let (mut known, mut ids) = (HashMap::default(), Vec::with_capacity(histories.len()));
    for history in histories {
        ids.push(match known.entry(history) {
            Entry::Occupied(it) => *it.get(),
            Entry::Vacant(it) => *it.insert(history_id(connection, history)?),
        });
    }
    Ok(ids)
}

fn history_id(connection: &Connection, history: &[Arc<str>; 3]) -> Result<i64> {
    let names = history.each_ref().map(|it| &**it);
    let sql = "SELECT id FROM histories WHERE protocol = ? AND role = ? AND system = ?";
    let found = (connection.prepare_cached(sql)?).query_row(names, |row| row.get(0));
    if let Some(id) = found.optional()? {
        return Ok(id);
    }
    let sql = "INSERT INTO histories (protocol, role, system) VALUES (?, ?, ?)";
    connection.prepare_cached(sql)?.execute(names)?;
    Ok(connection.last_insert_rowid())
}

struct Writer<'a> {
    connection: &'a Connection,
    buffer: &'a WriteBuffer,
    /// The id of each of the buffer's.
    histories: Vec<i64>,
    /// Kept for the whole commit, since going to the connection's cache costs as much as a small write.
    statements: Vec<(&'static str, CachedStatement<'a>)>,
    /// What the next flush writes. Each message comes after its position, or null for the next one.
    messages: Vec<(Cell<'a>, &'a BufferedEntry)>,
    changes: PackedChanges<'a>,
    removal: Removal,
    has_settled: bool,
}

impl<'a> Writer<'a> {
    fn apply(&mut self, write: &'a Buffered) -> Result<()> {
        let text = self.buffer;
        match *write {
            Buffered::AddMessage(ref entry) => self.messages.push((Cell::Null, entry)),
            Buffered::AddForm(form, identity) => {
                let history = self.histories[form.enactment.history];
                let texts = [form.enactment.keys, identity, form.message, form.bindings];
                (self.changes).add_form(history, texts.map(|it| &text[it]), form.time);
            }
            Buffered::RemoveForm(name, identity) => {
                let history = self.histories[name.history];
                (self.changes).remove_form(history, &text[name.keys], &text[identity]);
            }
            Buffered::RemoveForms(protocol) => {
                self.settle()?;
                let sql = "DELETE FROM forms WHERE history IN (SELECT id FROM histories WHERE protocol = ?)";
                self.run(sql, [&text[protocol]])?;
            }
            Buffered::Forget(name) => {
                self.settle()?;
                let (keys, history) = (&text[name.keys], self.histories[name.history]);
                (self.removal).remove_enactment(self.connection, keys, history)?;
                let sql = "DELETE FROM forms WHERE keys = ? AND history = ?";
                self.run(sql, params![keys, history])?;
            }
            Buffered::Put(key, note) => match [&text[key], &text[note]] {
                [key, note] if is_deferred(key) => self.changes.put(key, note),
                both => self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", both)?,
            },
            Buffered::Delete(key) => match &text[key] {
                key if is_deferred(key) => self.changes.delete(key),
                key => self.run("DELETE FROM notes WHERE key = ?", [key])?,
            },
        }
        Ok(())
    }

    /// Writes the messages and changes so far, if there are any.
    fn flush(&mut self) -> Result<Option<Progress>> {
        if self.messages.is_empty() && self.changes.bytes().is_empty() {
            return Ok(None);
        }
        let mut progress = Progress::read(self.connection)?;
        if let Some((position, ..)) = self.messages.first_mut() {
            // SQLite would use a forgotten last position again, and a cursor may have passed it.
            *position = Cell::Integer(progress.last.max(progress.indexed) + 1);
            // `OR FAIL` would override what a user's trigger on this table does about a conflict.
            let sql = "INSERT INTO messages (position, history, keys, message, bindings, time)";
            bulk::insert(self.connection, sql, &self.messages, |it| {
                let ((position, entry), text) = (*it, self.buffer);
                [
                    position,
                    Cell::Integer(self.histories[entry.enactment.history]),
                    Cell::Text(&text[entry.enactment.keys]),
                    Cell::Text(&text[entry.message]),
                    Cell::Text(&text[entry.bindings]),
                    Cell::Integer(entry.time),
                ]
            })?;
            progress.last = self.connection.last_insert_rowid();
            self.messages.clear();
        }
        let changes = std::mem::take(&mut self.changes);
        if let bytes @ [_, ..] = changes.bytes() {
            progress.pending += (bytes.len() as u64).cast_signed();
            let values = params![progress.pending, bytes];
            self.run("INSERT INTO enact_pending VALUES (?, ?)", values)?;
        }
        Ok(Some(progress))
    }

    /// Brings the tables and indexes up to date, so that rows can be removed from them.
    fn settle(&mut self) -> Result<()> {
        if self.flush()?.is_some() || !self.has_settled {
            settling::settle(self.connection)?;
            self.has_settled = true;
        }
        Ok(())
    }

    fn run(&mut self, sql: &'static str, values: impl Params) -> Result<()> {
        let known = self
            .statements
            .iter()
            .position(|(other, _)| std::ptr::eq(*other, sql));
        let place = known.unwrap_or(self.statements.len());
        if known.is_none() {
            self.statements
                .push((sql, self.connection.prepare_cached(sql)?));
        }
        self.statements[place].1.execute(values).map(drop)
    }
}
