//! The statements. Users' text is only ever a bound parameter.

use std::fmt::Write as _;

use foldhash::HashMap;
use rusqlite::{
    CachedStatement, Connection, OptionalExtension, Params, Result, TransactionBehavior, params,
    params_from_iter,
};

use crate::store::{EnactmentName, Entry, Row, Search, Write};

pub(super) fn commit(connection: &mut Connection, writes: &[Write]) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    write(&transaction, writes)?;
    transaction.commit()
}

/// A transaction must be open.
pub(super) fn write(connection: &Connection, writes: &[Write]) -> Result<()> {
    let mut batch = Writer {
        connection,
        statements: Vec::new(),
        histories: HashMap::default(),
    };
    writes.iter().try_for_each(|write| batch.apply(write))
}

pub(super) fn last_position(connection: &Connection) -> Result<i64> {
    let mut statement =
        connection.prepare_cached("SELECT coalesce(max(position), 0) FROM messages")?;
    statement.query_row([], |row| row.get(0))
}

struct Writer<'a> {
    connection: &'a Connection,
    /// Kept for the whole commit, since going to the connection's cache costs as much as a small write.
    statements: Vec<(&'static str, CachedStatement<'a>)>,
    histories: HashMap<[&'a str; 3], i64>,
}

impl<'a> Writer<'a> {
    fn apply(&mut self, write: &'a Write) -> Result<()> {
        match write {
            Write::AddMessage(Entry {
                enactment,
                message,
                bindings,
                time,
            }) => {
                let history = self.history(enactment)?;
                let sql = "INSERT INTO messages (history, keys, message, bindings, time) VALUES (?, ?, ?, ?, ?)";
                self.run(
                    sql,
                    params![history, enactment.keys, message, bindings, time],
                )
            }
            Write::AddForm(
                Entry {
                    enactment,
                    message,
                    bindings,
                    time,
                },
                identity,
            ) => {
                let history = self.history(enactment)?;
                let sql = "INSERT OR IGNORE INTO forms (history, keys, message, bindings, time, identity) VALUES (?, ?, ?, ?, ?, ?)";
                self.run(
                    sql,
                    params![history, enactment.keys, message, bindings, time, identity],
                )
            }
            Write::RemoveForm(enactment, identity) => {
                let history = self.history(enactment)?;
                self.run(
                    "DELETE FROM forms WHERE keys = ? AND history = ? AND identity = ?",
                    params![enactment.keys, history, identity],
                )
            }
            Write::RemoveForms(protocol) => self.run(
                "DELETE FROM forms WHERE history IN (SELECT id FROM histories WHERE protocol = ?)",
                [protocol],
            ),
            Write::Forget(enactment) => self.forget(enactment),
            Write::Put(key, note) => {
                self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", [key, note])
            }
            Write::Delete(key) => self.run("DELETE FROM notes WHERE key = ?", [key]),
        }
    }

    fn forget(&mut self, enactment: &'a EnactmentName) -> Result<()> {
        let (history, last) = (self.history(enactment)?, last_position(self.connection)?);
        let name = params![enactment.keys, history];
        self.run("DELETE FROM messages WHERE keys = ? AND history = ?", name)?;
        self.run("DELETE FROM forms WHERE keys = ? AND history = ?", name)?;
        if last_position(self.connection)? == last {
            return Ok(());
        }
        // SQLite would use the last position again, and a cursor may have passed it. So a row that
        // is of no history, and that no search finds, takes its place.
        self.run("DELETE FROM messages WHERE keys = '' AND history = 0", [])?;
        self.run("INSERT INTO messages VALUES (?, 0, '', '', '', 0)", [last])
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

    fn history(&mut self, enactment: &'a EnactmentName) -> Result<i64> {
        let names = [&*enactment.protocol, &*enactment.role, &*enactment.system];
        if let Some(&id) = self.histories.get(&names) {
            return Ok(id);
        }
        let mut find = self.connection.prepare_cached(
            "SELECT id FROM histories WHERE protocol = ? AND role = ? AND system = ?",
        )?;
        let id = if let Some(id) = find.query_row(names, |row| row.get(0)).optional()? {
            id
        } else {
            self.run(
                "INSERT INTO histories (protocol, role, system) VALUES (?, ?, ?)",
                names,
            )?;
            self.connection.last_insert_rowid()
        };
        self.histories.insert(names, id);
        Ok(id)
    }
}

pub(super) fn search(connection: &Connection, search: &Search) -> Result<Vec<Row>> {
    let table = if search.forms { "forms" } else { "messages" };
    // CROSS JOIN fixes the order, since the planner has no statistics to go by.
    let tables = match (&search.keys, &search.message) {
        (Some(_), _) => format!("{table} INDEXED BY {table}_by_keys CROSS JOIN histories"),
        (None, Some(_)) => format!("histories CROSS JOIN {table} INDEXED BY {table}_by_name"),
        (None, None) => format!("{table} NOT INDEXED CROSS JOIN histories"),
    };
    let mut sql = format!(
        "SELECT position, protocol, role, system, keys, message, bindings, time FROM {tables} WHERE history = id AND position > ?"
    );
    let after = i64::try_from(search.after).unwrap_or(i64::MAX);
    let mut values: Vec<&dyn rusqlite::ToSql> = vec![&after];
    let conditions = [
        ("protocol", search.protocol.as_deref()),
        ("role", search.role.as_deref()),
        ("system", search.system.as_deref()),
        ("keys", search.keys.as_deref()),
        ("message", search.message.as_deref()),
    ];
    for (column, value) in &conditions {
        if let Some(value) = value {
            let _ = write!(sql, " AND {column} = ?");
            values.push(value);
        }
    }
    if !search.containing.is_empty() {
        sql.push_str(" AND (0");
        for text in &search.containing {
            sql.push_str(" OR instr(bindings, ?) OR instr(keys, ?)");
            values.extend([text as &dyn rusqlite::ToSql; 2]);
        }
        sql.push(')');
    }
    sql.push_str(" ORDER BY position");
    let mut statement = connection.prepare_cached(&sql)?;
    let rows = statement.query_map(params_from_iter(values), |row| {
        let enactment = EnactmentName {
            protocol: row.get(1)?,
            role: row.get(2)?,
            system: row.get(3)?,
            keys: row.get(4)?,
        };
        Ok((
            row.get::<_, i64>(0)?.cast_unsigned(),
            Entry {
                enactment,
                message: row.get(5)?,
                bindings: row.get(6)?,
                time: row.get(7)?,
            },
        ))
    })?;
    rows.take(search.limit.unwrap_or(usize::MAX)).collect()
}

/// The last in order of all the keys of enactments.
pub(super) fn last_keys(connection: &Connection) -> Result<String> {
    let sql = "SELECT max(coalesce((SELECT max(keys) FROM messages), ''), coalesce((SELECT max(keys) FROM forms), ''))";
    connection.query_row(sql, [], |row| row.get(0))
}

pub(super) fn notes(connection: &Connection, prefix: &str) -> Result<Vec<(String, String)>> {
    let mut statement =
        connection.prepare_cached("SELECT key, note FROM notes WHERE key >= ? ORDER BY key")?;
    let notes = statement.query_map([prefix], |row| <(String, String)>::try_from(row))?;
    notes
        .take_while(|note| {
            note.as_ref()
                .map_or(true, |(key, _)| key.starts_with(prefix))
        })
        .collect()
}
