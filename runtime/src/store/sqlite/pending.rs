//! The changes to forms and tasks that are committed, and are not yet in their tables.
//!
//! Most forms and tasks last for a few milliseconds. So a commit packs its changes to them into one
//! row of `enact_pending`, and those that have gone again when the file is settled never get a row.

use foldhash::HashMap;
use rusqlite::{Connection, Result, params};

use super::bulk::{self, Cell};
use super::packing::{malformed, put_number, put_text, take_number, take_text};

/// The notes that change with nearly every commit.
const TASKS: &str = "task/";
const TALLIES: &str = "tally/";

/// The kinds of change. None is 0, so that a page of zeros is not taken for changes.
const PUT: i64 = 1;
const DELETE: i64 = 2;
const ADD_FORM: i64 = 3;
const REMOVE_FORM: i64 = 4;

/// A text is packed by how it differs from the last in the same field.
#[derive(Clone, Copy)]
enum Field {
    Key,
    Note,
    Keys,
    Identity,
    Message,
    Bindings,
}

const FIELDS: usize = Field::Bindings as usize + 1;

/// Whether changes to this note are pending at first. Any other goes straight to its table.
pub(super) fn is_deferred(key: &str) -> bool {
    key.starts_with(TASKS) || key.starts_with(TALLIES)
}

/// Whether that is so for any note whose key begins like this.
pub(super) fn may_be_deferred(prefix: &str) -> bool {
    is_deferred(prefix) || TASKS.starts_with(prefix) || TALLIES.starts_with(prefix)
}

/// One row, as it is made.
#[derive(Default)]
pub(super) struct PackedChanges<'a> {
    bytes: Vec<u8>,
    before: [&'a str; FIELDS],
}

impl<'a> PackedChanges<'a> {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn put(&mut self, key: &'a str, note: &'a str) {
        put_number(&mut self.bytes, PUT);
        self.text(Field::Key, key);
        self.text(Field::Note, note);
    }

    pub(super) fn delete(&mut self, key: &'a str) {
        put_number(&mut self.bytes, DELETE);
        self.text(Field::Key, key);
    }

    pub(super) fn add_form(&mut self, history: i64, texts: [&'a str; 4], time: i64) {
        let [keys, identity, message, bindings] = texts;
        self.form(ADD_FORM, history, keys, identity);
        self.text(Field::Message, message);
        self.text(Field::Bindings, bindings);
        put_number(&mut self.bytes, time);
    }

    pub(super) fn remove_form(&mut self, history: i64, keys: &'a str, identity: &'a str) {
        self.form(REMOVE_FORM, history, keys, identity);
    }

    fn form(&mut self, kind: i64, history: i64, keys: &'a str, identity: &'a str) {
        put_number(&mut self.bytes, kind);
        put_number(&mut self.bytes, history);
        self.text(Field::Keys, keys);
        self.text(Field::Identity, identity);
    }

    fn text(&mut self, field: Field, text: &'a str) {
        let before = std::mem::replace(&mut self.before[field as usize], text);
        put_text(&mut self.bytes, before, text);
    }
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

/// What the rows so far come to. It is good until the file is next settled.
#[derive(Debug)]
pub(super) struct Pending {
    /// The key of the last row that has been read.
    through: i64,
    /// `None` for one that is deleted.
    notes: HashMap<String, Option<String>>,
    forms: HashMap<FormName, FormChange>,
    /// Each added form takes the next, so that it has one position before settling and after.
    last_position: i64,
    /// The tables have nothing that sorts after these, so there is nothing there to remove.
    last_task: String,
    last_keys: String,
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
            forms: HashMap::default(),
            last_position,
            last_task,
            last_keys,
        })
    }

    /// Reads the rows that have been added since. After an error it is of no use.
    pub(super) fn catch_up(&mut self, connection: &Connection) -> Result<()> {
        let sql = "SELECT through, changes FROM enact_pending WHERE through > ? ORDER BY through";
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows = statement.query([self.through])?;
        while let Some(row) = rows.next()? {
            self.unpack(row.get_ref(1)?.as_blob()?)?;
            self.through = row.get(0)?;
        }
        Ok(())
    }

    fn unpack(&mut self, mut bytes: &[u8]) -> Result<()> {
        let (bytes, mut before) = (&mut bytes, <[Vec<u8>; FIELDS]>::default());
        let mut text = |bytes: &mut &[u8], it: Field| take_text(bytes, &mut before[it as usize]);
        while !bytes.is_empty() {
            match take_number(bytes)? {
                PUT => {
                    let key = text(bytes, Field::Key)?;
                    self.notes.insert(key, Some(text(bytes, Field::Note)?));
                }
                DELETE => self.delete(text(bytes, Field::Key)?),
                kind @ (ADD_FORM | REMOVE_FORM) => {
                    let name = FormName {
                        history: take_number(bytes)?,
                        keys: text(bytes, Field::Keys)?,
                        identity: text(bytes, Field::Identity)?,
                    };
                    if kind == REMOVE_FORM {
                        self.remove_form(name);
                        continue;
                    }
                    self.last_position += 1;
                    let form = Form {
                        position: self.last_position,
                        message: text(bytes, Field::Message)?,
                        bindings: text(bytes, Field::Bindings)?,
                        time: take_number(bytes)?,
                    };
                    let change = self.forms.entry(name).or_default();
                    change.added.get_or_insert(form);
                }
                _ => return Err(malformed()),
            }
        }
        Ok(())
    }

    fn delete(&mut self, key: String) {
        if key > self.last_task {
            self.notes.remove(&key);
        } else {
            self.notes.insert(key, None);
        }
    }

    fn remove_form(&mut self, name: FormName) {
        if name.keys > self.last_keys {
            self.forms.remove(&name);
        } else {
            let (is_removed, added) = (true, None);
            self.forms.insert(name, FormChange { is_removed, added });
        }
    }

    /// Each note that has changed, with `None` if it is deleted.
    pub(super) fn notes(&self) -> &HashMap<String, Option<String>> {
        &self.notes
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
    pub(super) fn apply(self, connection: &Connection) -> Result<()> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_unstable();
        let (mut delete, mut put) = (
            connection.prepare_cached("DELETE FROM notes WHERE key = ?")?,
            Vec::new(),
        );
        for (key, note) in notes {
            match note {
                Some(note) => put.push([key.as_str(), note.as_str()]),
                None => _ = delete.execute([key])?,
            }
        }
        let sql = "INSERT OR REPLACE INTO notes";
        bulk::insert(connection, sql, &put, |it| it.map(Cell::Text))?;

        let mut removed: Vec<_> = (self.forms.iter().filter(|it| it.1.is_removed)).collect();
        removed.sort_unstable_by_key(|it| it.0);
        let sql = "DELETE FROM forms WHERE keys = ? AND history = ? AND identity = ?";
        let mut remove = connection.prepare_cached(sql)?;
        for (name, _) in removed {
            remove.execute(params![name.keys, name.history, name.identity])?;
        }
        let mut added: Vec<_> = self.added_forms().collect();
        added.sort_unstable_by_key(|it| it.1.position);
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
