//! The changes to forms and tasks that are committed, and are not yet in their tables.
//!
//! Most forms and tasks last for a few milliseconds. So a commit packs its changes to them into one
//! row of `enact_pending`, and those that have gone again when the file is settled never get a row.

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Result, params};

use super::bulk::{self, Cell};
use super::changes::{self, Change, FormRef};
use super::checksum::verified;
use super::packing::{corrupt, plausible};
use crate::collections::SharedSort;

/// The notes that change with nearly every commit.
const TASKS: &str = "task/";
const TALLIES: &str = "tally/";

/// Whether changes to this note are pending at first. Any other goes straight to its table.
pub(super) fn is_deferred(key: &str) -> bool {
    key.starts_with(TASKS) || key.starts_with(TALLIES)
}

/// Whether that is so for any note whose key begins like this.
pub(super) fn may_be_deferred(prefix: &str) -> bool {
    is_deferred(prefix) || TASKS.starts_with(prefix) || TALLIES.starts_with(prefix)
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FormName {
    pub(super) keys: String,
    pub(super) history: i64,
    pub(super) identity: String,
}

#[derive(Debug)]
pub(super) struct Form {
    pub(super) position: i64,
    pub(super) message: String,
    pub(super) bindings: String,
    pub(super) time: i64,
}

#[derive(Debug, Default)]
struct FormChange {
    /// Whether the table's row, if it has one, has gone. If not, that row stands in place of `added`.
    is_removed: bool,
    added: Option<Form>,
}

#[derive(Debug)]
struct Note {
    text: String,
    /// The place in the text at which a message's bindings are still to be put, and its position.
    quote: Option<(usize, i64)>,
}

/// Strings that have been used, and are kept for their room.
#[derive(Debug, Default)]
struct Spares(Vec<String>);

impl Spares {
    fn copy(&mut self, text: &str) -> String {
        let mut copy = self.0.pop().unwrap_or_default();
        text.clone_into(&mut copy);
        copy
    }

    fn name(&mut self, form: FormRef<'_>) -> FormName {
        FormName {
            keys: self.copy(form.keys),
            history: form.history,
            identity: self.copy(form.identity),
        }
    }
}

/// What the rows so far come to. It is good until the file is next settled.
#[derive(Debug)]
pub(super) struct Pending {
    /// The key of the last row that has been read.
    through: i64,
    /// `None` for one that is deleted.
    notes: HashMap<String, Option<Note>>,
    has_quotes: bool,
    forms: HashMap<FormName, FormChange>,
    /// Each added form takes the next, so that it has one position before settling and after.
    last_position: i64,
    /// The tables have nothing that sorts after these, so there is nothing there to remove.
    last_task: String,
    last_keys: String,
    spares: Spares,
}

impl Pending {
    pub(super) fn new(connection: &Connection) -> Result<Self> {
        let sql = "SELECT (SELECT coalesce(max(position), 0) FROM forms),
            (SELECT coalesce(max(key), '') FROM notes WHERE key < 'task0'),
            (SELECT coalesce(max(keys), '') FROM forms)";
        let (last_position, last_task, last_keys) =
            (connection.prepare_cached(sql)?).query_row([], |row| row.try_into())?;
        Ok(Self {
            through: 0,
            notes: HashMap::default(),
            has_quotes: false,
            forms: HashMap::default(),
            last_position: plausible(last_position)?,
            last_task,
            last_keys,
            spares: Spares::default(),
        })
    }

    pub(super) fn through(&self) -> i64 {
        self.through
    }

    /// Reads the rows that have been added since. After an error it is of no use.
    pub(super) fn catch_up(&mut self, connection: &Connection) -> Result<()> {
        let sql =
            "SELECT '', 0, through, changes FROM enact_pending WHERE through > ? ORDER BY through";
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows = statement.query([self.through])?;
        while let Some(row) = rows.next()? {
            changes::unpack(verified(row)?, |it| self.make(it))?;
            self.through = row.get(2)?;
        }
        Ok(())
    }

    /// Takes the next row from its writer, which spares reading it.
    pub(super) fn add_row(&mut self, through: i64, changes: &[Change<'_>]) {
        for &change in changes {
            self.make(change);
        }
        self.through = through;
    }

    fn make(&mut self, change: Change<'_>) {
        let spares = &mut self.spares;
        match change {
            Change::Put(key, note) => {
                let (text, quote) = (spares.copy(note), None);
                self.notes
                    .insert(spares.copy(key), Some(Note { text, quote }));
            }
            Change::PutQuoting(key, position, [before, after]) => {
                let (text, quote) = (spares.copy(before) + after, Some((before.len(), position)));
                self.notes
                    .insert(spares.copy(key), Some(Note { text, quote }));
                self.has_quotes = true;
            }
            Change::Delete(key) if *key > *self.last_task => {
                if let Some((key, Some(note))) = self.notes.remove_entry(key) {
                    spares.0.extend([key, note.text]);
                }
            }
            Change::Delete(key) => drop(self.notes.insert(spares.copy(key), None)),
            Change::AddForm(form, [message, bindings], time) => {
                self.last_position += 1;
                let change = self.forms.entry(spares.name(form)).or_default();
                change.added.get_or_insert_with(|| Form {
                    position: self.last_position,
                    message: spares.copy(message),
                    bindings: spares.copy(bindings),
                    time,
                });
            }
            Change::RemoveForm(form) if *form.keys > *self.last_keys => {
                let name = spares.name(form);
                if let Some((name, change)) = self.forms.remove_entry(&name) {
                    let texts = change.added.map(|it| [it.bindings, it.message]);
                    spares.0.extend(texts.into_iter().flatten());
                    spares.0.extend([name.identity, name.keys]);
                }
                spares.0.extend([name.identity, name.keys]);
            }
            Change::RemoveForm(form) => {
                let (is_removed, added) = (true, None);
                (self.forms).insert(spares.name(form), FormChange { is_removed, added });
            }
        }
    }

    /// Completes the notes that quote a message. It must come before they are read.
    pub(super) fn fill_in(&mut self, connection: &Connection) -> Result<()> {
        if !self.has_quotes {
            return Ok(());
        }
        let sql = "SELECT bindings FROM messages WHERE position = ?";
        let mut find = connection.prepare_cached(sql)?;
        for note in self.notes.values_mut().flatten() {
            if let Some((place, position)) = note.quote {
                let bindings: Option<String> =
                    find.query_row([position], |row| row.get(0)).optional()?;
                let lost = || corrupt("a message that is still to be sent has been deleted");
                note.text.insert_str(place, &bindings.ok_or_else(lost)?);
                note.quote = None;
            }
        }
        self.has_quotes = false;
        Ok(())
    }

    /// Each note that has changed, with `None` if it is deleted.
    pub(super) fn notes(&self) -> impl ExactSizeIterator<Item = (&str, Option<&str>)> {
        (self.notes.iter()).map(|(key, note)| (&**key, note.as_ref().map(|it| &*it.text)))
    }

    /// The same for one note, if it has changed.
    pub(super) fn note(&self, key: &str) -> Option<(&str, Option<&str>)> {
        let (key, note) = self.notes.get_key_value(key)?;
        Some((key, note.as_ref().map(|it| &*it.text)))
    }

    /// Whether the table's row for a form has been removed.
    pub(super) fn removes(&self, name: &FormName) -> bool {
        self.forms.get(name).is_some_and(|it| it.is_removed)
    }

    /// In no order. One does not count if the table has a row for it that has not been removed.
    pub(super) fn added_forms(&self) -> impl Iterator<Item = (&FormName, &Form)> {
        (self.forms.iter()).filter_map(|(name, change)| Some((name, change.added.as_ref()?)))
    }

    /// Makes the changes in the tables, each kind in its table's order, and removes their rows.
    pub(super) fn apply(&mut self, connection: &Connection) -> Result<()> {
        self.fill_in(connection)?;
        let mut notes: Vec<_> = self.notes().collect();
        notes.shared_sort();
        let (mut delete, mut put) = (
            connection.prepare_cached("DELETE FROM notes WHERE key = ?")?,
            Vec::new(),
        );
        for (key, note) in notes {
            match note {
                Some(note) => put.push([key, note]),
                None => _ = delete.execute([key])?,
            }
        }
        let sql = "INSERT OR REPLACE INTO notes";
        bulk::insert(connection, sql, &put, |it| it.map(Cell::Text))?;

        let mut removed: Vec<_> = (self.forms.iter().filter(|it| it.1.is_removed)).collect();
        removed.shared_sort_by_key(|it| it.0);
        let sql = "DELETE FROM forms WHERE keys = ? AND history = ? AND identity = ?";
        let mut remove = connection.prepare_cached(sql)?;
        for (name, _) in removed {
            remove.execute(params![name.keys, name.history, name.identity])?;
        }
        let mut added: Vec<_> = self.added_forms().collect();
        added.shared_sort_by_key(|it| it.1.position);
        let sql = "INSERT OR IGNORE INTO forms (position, history, keys, message, bindings, time, identity)";
        bulk::insert(connection, sql, &added, |(name, form)| {
            [
                Cell::Integer(form.position),
                Cell::Integer(name.history),
                Cell::Text(&name.keys),
                Cell::Text(&form.message),
                Cell::Text(&form.bindings),
                Cell::Integer(form.time),
                Cell::Text(&name.identity),
            ]
        })?;
        let mut clear = connection.prepare_cached("DELETE FROM enact_pending")?;
        clear.execute([]).map(drop)
    }
}
