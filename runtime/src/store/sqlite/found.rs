//! Gathers the rows that a search finds, through an index or by a scan.

use std::fmt::Write as _;

use rusqlite::{Connection, OptionalExtension, Result, ToSql, params_from_iter};

use super::by_keys;
use super::checksum::verified;
use super::packing::{corrupt, take_positions};
use crate::store::{EnactmentName, Entry, Row, Search};

/// The columns that [`row`] reads.
const COLUMNS: &str = "position, protocol, role, system, keys, message, bindings, time";

/// The places that it is given must come in order of position.
pub(super) struct Found<'a> {
    search: &'a Search,
    after: i64,
    rows: Vec<Row>,
}

impl<'a> Found<'a> {
    pub(super) fn new(search: &'a Search) -> Self {
        Self {
            search,
            after: i64::try_from(search.after).unwrap_or(i64::MAX),
            rows: Vec::new(),
        }
    }

    pub(super) fn into_rows(self) -> Vec<Row> {
        self.rows
    }

    pub(super) fn skip_through(&mut self, position: i64) {
        self.after = self.after.max(position);
    }

    pub(super) fn is_full(&self) -> bool {
        self.search.limit.is_some_and(|it| self.rows.len() >= it)
    }

    pub(super) fn offer(&mut self, row: Row) {
        if self.search.matches(&row) {
            self.rows.push(row);
        }
    }

    fn history(&self) -> [(&'static str, Option<&'a str>); 3] {
        [
            ("protocol", self.search.protocol.as_deref()),
            ("role", self.search.role.as_deref()),
            ("system", self.search.system.as_deref()),
        ]
    }

    /// Adds the indexed messages that have these keys.
    pub(super) fn look_up_keys(&mut self, connection: &Connection, keys: &str) -> Result<()> {
        let history = match self.history().map(|it| it.1) {
            [Some(protocol), Some(role), Some(system)] => {
                let Some(id) = history_id(connection, [protocol, role, system])? else {
                    return Ok(());
                };
                Some(id)
            }
            _ => None,
        };
        let mut positions = by_keys::find(connection, keys, history, self.after)?;
        positions.sort_unstable();
        self.fetch(connection, positions.into_iter())
    }

    /// Adds the indexed messages that have this name. It reads the index from the cursor on, and
    /// only as far as it needs to.
    pub(super) fn look_up_name(&mut self, connection: &Connection, name: &str) -> Result<()> {
        let (history, after) = (self.history(), self.after);
        // These fix the plan, since the planner has no statistics to go by.
        let tables = if history.iter().all(|it| it.1.is_some()) {
            "histories CROSS JOIN enact_by_message INDEXED BY sqlite_autoindex_enact_by_message_1"
        } else {
            "enact_by_message INDEXED BY enact_by_message_in_order CROSS JOIN histories"
        };
        let mut sql = format!(
            "SELECT message, history, through, positions FROM {tables} WHERE history = id AND message = ? AND through > ?"
        );
        let mut values: Vec<&dyn ToSql> = vec![&name, &after];
        narrow(&mut sql, &mut values, &history);
        sql.push_str(" ORDER BY through");
        let mut statement = connection.prepare_cached(&sql)?;
        let mut lists = statement.query(params_from_iter(values))?;
        // The histories of one round take turns in the table of messages.
        let (mut round, mut positions) = (None, Vec::new());
        while !self.is_full() {
            let list = lists.next()?;
            let through: Option<i64> = list.map(|it| it.get(2)).transpose()?;
            if through != round {
                positions.sort_unstable();
                self.fetch(connection, positions.drain(..))?;
                round = through;
            }
            let Some(list) = list else { break };
            take_positions(verified(list)?, &mut positions)?;
        }
        Ok(())
    }

    /// Adds those of the messages at some positions that match. They must have the search's keys.
    pub(super) fn fetch(
        &mut self,
        connection: &Connection,
        positions: impl Iterator<Item = i64>,
    ) -> Result<()> {
        let after = self.after;
        let mut positions = positions.filter(|it| *it > after).peekable();
        if positions.peek().is_none() {
            return Ok(());
        }
        let mut statement = connection.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM messages CROSS JOIN histories WHERE position = ? AND history = id"
        ))?;
        while let Some(position) = positions.next_if(|_| !self.is_full()) {
            if let Some(row) = statement.query_row([position], row).optional()? {
                if (self.search.keys.as_ref()).is_some_and(|it| *it != row.1.enactment.keys) {
                    return Err(corrupt("a message has other keys than its index says"));
                }
                self.offer(row);
            }
        }
        Ok(())
    }

    /// Adds the rows that SQLite finds, by its own indexes if the table has them.
    pub(super) fn scan(
        &mut self,
        connection: &Connection,
        has_indexes: bool,
        is_kept: impl Fn(&rusqlite::Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        let (search, after) = (self.search, self.after);
        let (table, more) = if search.forms {
            ("forms", ", history, identity")
        } else {
            ("messages", "")
        };
        let tables = if has_indexes && search.keys.is_some() {
            format!("{table} INDEXED BY {table}_by_keys CROSS JOIN histories")
        } else if has_indexes && search.message.is_some() {
            format!("histories CROSS JOIN {table} INDEXED BY {table}_by_name")
        } else {
            format!("{table} NOT INDEXED CROSS JOIN histories")
        };
        let mut sql =
            format!("SELECT {COLUMNS}{more} FROM {tables} WHERE history = id AND position > ?");
        let history = self.history();
        let own = [
            ("keys", search.keys.as_deref()),
            ("message", search.message.as_deref()),
        ];
        let mut values: Vec<&dyn ToSql> = vec![&after];
        narrow(&mut sql, &mut values, &history);
        narrow(&mut sql, &mut values, &own);
        if !search.containing.is_empty() {
            sql.push_str(" AND (0");
            for text in &search.containing {
                sql.push_str(" OR instr(bindings, ?) OR instr(keys, ?)");
                values.extend([text as &dyn ToSql; 2]);
            }
            sql.push(')');
        }
        sql.push_str(" ORDER BY position");
        let mut statement = connection.prepare_cached(&sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while !self.is_full()
            && let Some(next) = rows.next()?
        {
            if is_kept(next)? {
                self.rows.push(row(next)?);
            }
        }
        Ok(())
    }
}

/// That of a protocol, a role and a system.
pub(super) fn history_id(connection: &Connection, names: [&str; 3]) -> Result<Option<i64>> {
    let sql = "SELECT id FROM histories WHERE protocol = ? AND role = ? AND system = ?";
    ((connection.prepare_cached(sql)?).query_row(names, |row| row.get(0))).optional()
}

/// Adds a condition for each column that has a value.
fn narrow<'a>(
    sql: &mut String,
    values: &mut Vec<&'a dyn ToSql>,
    conditions: &'a [(&str, Option<&str>)],
) {
    for (column, value) in conditions {
        if let Some(value) = value {
            let _ = write!(sql, " AND {column} = ?");
            values.push(value);
        }
    }
}

fn row(row: &rusqlite::Row<'_>) -> Result<Row> {
    let enactment = EnactmentName {
        protocol: row.get(1)?,
        role: row.get(2)?,
        system: row.get(3)?,
        keys: row.get(4)?,
    };
    let entry = Entry {
        enactment,
        message: row.get(5)?,
        bindings: row.get(6)?,
        time: row.get(7)?,
    };
    Ok((row.get::<_, i64>(0)?.cast_unsigned(), entry))
}
