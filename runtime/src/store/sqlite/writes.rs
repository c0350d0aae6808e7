//! What a commit writes. Users' text is only ever a bound parameter.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::{CachedStatement, Connection, Params, Result, TransactionBehavior, params};

use super::bulk::{self, Cell};
use super::changes::{self, Change, FormRef};
use super::checksum::seal;
use super::packing::corrupt;
use super::pending::is_deferred;
use super::postings::Removal;
use super::settling::{Progress, Unsettled};
use super::{format, found};
use crate::store::WriteBuffer;
use crate::store::buffer::{Buffered, BufferedEntry, BufferedName, Span};

pub(super) fn commit(
    connection: &mut Connection,
    writes: &WriteBuffer,
    unsettled: &mut Unsettled,
) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    write(&transaction, writes, unsettled)?;
    transaction.commit()
}

/// Settles the file, in a transaction of its own.
pub(super) fn settle(connection: &mut Connection, unsettled: &mut Unsettled) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    format::upgrade(&transaction)?;
    unsettled.settle(&transaction)?;
    transaction.commit()
}

/// A transaction must be open. Unless that is committed, `unsettled` is of no further use.
pub(super) fn write(
    connection: &Connection,
    buffer: &WriteBuffer,
    unsettled: &mut Unsettled,
) -> Result<()> {
    let (histories, all) = buffer.parts();
    // An operator's request is a plain note, and leaves a file of format 1 to the agent that has it.
    let is_plain = |it: &Buffered| match *it {
        Buffered::Put(key, _) | Buffered::Delete(key) => !is_deferred(&buffer[key]),
        _ => false,
    };
    let mut progress = Progress::default();
    if !all.iter().all(is_plain) {
        format::upgrade(connection)?;
        progress = Progress::read(connection)?;
    }
    let mut writer = Writer {
        connection,
        buffer,
        unsettled,
        progress,
        first_position: progress.last.max(progress.indexed) + 1,
        histories: history_ids(connection, histories)?,
        statements: Vec::new(),
        messages: Vec::with_capacity(all.len()),
        changes: Vec::with_capacity(all.len()),
        quoted: 0,
        removal: Removal::default(),
        has_settled: false,
    };
    all.iter().try_for_each(|it| writer.apply(it))?;
    if writer.flush()? && writer.progress.is_due() {
        writer.unsettled.settle(connection)?;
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
    if let Some(id) = found::history_id(connection, names)? {
        return Ok(id);
    }
    let sql = "INSERT INTO histories (protocol, role, system) VALUES (?, ?, ?)";
    connection.prepare_cached(sql)?.execute(names)?;
    Ok(connection.last_insert_rowid())
}

struct Writer<'a> {
    connection: &'a Connection,
    buffer: &'a WriteBuffer,
    unsettled: &'a mut Unsettled,
    progress: Progress,
    /// That of the buffer's first message.
    first_position: i64,
    /// The id of each of the buffer's.
    histories: Vec<i64>,
    /// Kept for the whole commit, since going to the connection's cache costs as much as a small write.
    statements: Vec<(&'static str, CachedStatement<'a>)>,
    /// What the next flush writes, and how many bytes of messages its changes quote.
    messages: Vec<&'a BufferedEntry>,
    changes: Vec<Change<'a>>,
    quoted: usize,
    removal: Removal,
    has_settled: bool,
}

impl<'a> Writer<'a> {
    fn apply(&mut self, write: &'a Buffered) -> Result<()> {
        let text = self.buffer;
        match *write {
            Buffered::AddMessage(ref entry) => self.messages.push(entry),
            Buffered::AddForm(form, identity) => {
                let name = self.form(form.enactment, identity);
                let texts = [&text[form.message], &text[form.bindings]];
                self.changes.push(Change::AddForm(name, texts, form.time));
            }
            Buffered::RemoveForm(name, identity) => {
                let name = self.form(name, identity);
                self.changes.push(Change::RemoveForm(name));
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
                // The last message may have gone.
                self.progress.last = Progress::read(self.connection)?.last;
            }
            Buffered::Put(key, note) => match [&text[key], &text[note]] {
                [key, note] if is_deferred(key) => self.changes.push(Change::Put(key, note)),
                both => self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", both)?,
            },
            Buffered::PutTask(key, message, [before, after]) => {
                let position = self.first_position + (message.place as u64).cast_signed();
                let around = [&text[before], &text[after]];
                (self.changes).push(Change::PutQuoting(&text[key], position, around));
                self.quoted += text[message.bindings].len();
            }
            Buffered::Delete(key) => match &text[key] {
                key if is_deferred(key) => self.changes.push(Change::Delete(key)),
                key => self.run("DELETE FROM notes WHERE key = ?", [key])?,
            },
        }
        Ok(())
    }

    fn form(&self, name: BufferedName, identity: Span) -> FormRef<'a> {
        FormRef {
            history: self.histories[name.history],
            keys: &self.buffer[name.keys],
            identity: &self.buffer[identity],
        }
    }

    /// Writes the messages and changes so far, and returns whether there were any.
    fn flush(&mut self) -> Result<bool> {
        let has_any = !(self.messages.is_empty() && self.changes.is_empty());
        if !self.messages.is_empty() {
            self.flush_messages()?;
        }
        if !self.changes.is_empty() {
            let mut bytes = changes::pack(&self.changes);
            let size = bytes.len() + std::mem::take(&mut self.quoted);
            let through = self.progress.pending + (size as u64).cast_signed();
            seal(&mut bytes, 0, ("", 0, through));
            let pending = self.unsettled.changes(self.connection, self.progress)?;
            pending.add_row(through, &self.changes);
            self.progress.pending = through;
            self.changes.clear();
            self.run("INSERT INTO enact_pending VALUES (?, ?)", (through, bytes))?;
        }
        Ok(has_any)
    }

    fn flush_messages(&mut self) -> Result<()> {
        let (connection, text, histories) = (self.connection, self.buffer, &self.histories);
        let Progress { last, indexed, .. } = self.progress;
        let texts = |it: &BufferedEntry| {
            [
                &text[it.enactment.keys],
                &text[it.message],
                &text[it.bindings],
            ]
        };
        let unindexed = self.unsettled.messages(connection, self.progress)?;
        for (position, entry) in (last.max(indexed) + 1..).zip(&self.messages) {
            let [keys, message, _] = texts(entry);
            unindexed.add(
                (keys, histories[entry.enactment.history], position),
                message,
            );
        }
        self.progress.last = unindexed.through();

        let mut entries = &self.messages[..];
        // SQLite would use a forgotten last position again, and a cursor may have passed it.
        if last < indexed
            && let Some(entry) = entries.split_off_first()
        {
            let sql = "INSERT INTO messages (position, history, keys, message, bindings, time)
                VALUES (?, ?, ?, ?, ?, ?)";
            let ([keys, message, bindings], history) =
                (texts(entry), histories[entry.enactment.history]);
            let values = (indexed + 1, history, keys, message, bindings, entry.time);
            connection.prepare_cached(sql)?.execute(values)?;
        }
        // `OR FAIL` would override what a user's trigger on this table does about a conflict.
        let sql = "INSERT INTO messages (history, keys, message, bindings, time)";
        bulk::insert(connection, sql, entries, |entry| {
            let [keys, message, bindings] = texts(entry);
            [
                Cell::Integer(histories[entry.enactment.history]),
                Cell::Text(keys),
                Cell::Text(message),
                Cell::Text(bindings),
                Cell::Integer(entry.time),
            ]
        })?;
        self.messages.clear();
        if connection.last_insert_rowid() != self.progress.last {
            return Err(corrupt(
                "a trigger on `messages` adds rows to it, or leaves some out",
            ));
        }
        Ok(())
    }

    /// Brings the tables and indexes up to date, so that rows can be removed from them.
    fn settle(&mut self) -> Result<()> {
        if self.flush()? || !self.has_settled {
            self.unsettled.settle(self.connection)?;
            self.progress = Progress::read(self.connection)?;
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
