//! The two indexes of the messages: by their enactments' keys, and by their names.
//!
//! An index of SQLite's would cost an entry for each message, and several pages for each commit.
//! These are written when the file is settled. A row lists the positions of all the messages of
//! that round that have one text and one history, and `through` is the round's last position.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Result, params};
use smallvec::{SmallVec, smallvec};

use super::bulk::{self, Cell};
use super::packing::{put_positions, take_positions};

/// By a text: the history and the position of each message that has it.
#[derive(Debug, Default)]
struct Lists(HashMap<Box<str>, SmallVec<[(i64, i64); 3]>>);

impl Lists {
    fn add(&mut self, text: &str, message: (i64, i64)) {
        match self.0.get_mut(text) {
            Some(list) => list.push(message),
            None => drop(self.0.insert(text.into(), smallvec![message])),
        }
    }

    fn write(self, connection: &Connection, insert: &str, through: i64) -> Result<()> {
        let mut lists: Vec<_> = self.0.into_iter().collect();
        lists.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (mut packed, mut rows) = (Vec::new(), Vec::with_capacity(lists.len()));
        for (text, list) in &mut lists {
            list.sort_unstable();
            for run in list.chunk_by(|a, b| a.0 == b.0) {
                let start = packed.len();
                put_positions(&mut packed, run.iter().map(|it| it.1));
                rows.push((&**text, run[0].0, start..packed.len()));
            }
        }
        bulk::insert(connection, insert, &rows, |(text, history, range)| {
            [
                Cell::Text(text),
                Cell::Integer(*history),
                Cell::Integer(through),
                Cell::Blob(&packed[range.clone()]),
            ]
        })
    }
}

/// Messages that the indexes lack.
#[derive(Debug)]
pub(super) struct Unindexed {
    /// The position of the last that has been read.
    through: i64,
    by_keys: Lists,
    by_message: Lists,
}

impl Unindexed {
    pub(super) fn after(position: i64) -> Self {
        Self {
            through: position,
            by_keys: Lists::default(),
            by_message: Lists::default(),
        }
    }

    pub(super) fn through(&self) -> i64 {
        self.through
    }

    /// Reads at most so many more.
    pub(super) fn catch_up(&mut self, connection: &Connection, most: usize) -> Result<()> {
        let sql = "SELECT position, history, keys, message FROM messages WHERE position > ? ORDER BY position";
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows = statement.query([self.through])?;
        for _ in 0..most {
            let Some(row) = rows.next()? else { break };
            let (position, history) = (row.get(0)?, row.get(1)?);
            let (keys, message) = (row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str()?);
            self.by_keys.add(keys, (history, position));
            self.by_message.add(message, (history, position));
            self.through = position;
        }
        Ok(())
    }

    /// Their positions, in order.
    pub(super) fn with_keys(&self, keys: &str) -> impl Iterator<Item = i64> {
        let list = self.by_keys.0.get(keys);
        list.into_iter().flatten().map(|it| it.1)
    }

    /// Adds them to the indexes, and returns the last position.
    pub(super) fn index(self, connection: &Connection) -> Result<i64> {
        let through = self.through;
        (self.by_keys).write(connection, "INSERT OR FAIL INTO enact_by_keys", through)?;
        (self.by_message).write(connection, "INSERT OR FAIL INTO enact_by_message", through)?;
        Ok(through)
    }
}

/// Removes messages, and their entries in the indexes.
#[derive(Default)]
pub(super) struct Removal {
    /// By name and history, the positions to take out. One row there lists thousands, so it is
    /// rewritten once for all of them.
    named: BTreeMap<(String, i64), Vec<i64>>,
}

impl Removal {
    /// The indexes must have all of its messages.
    pub(super) fn remove_enactment(
        &mut self,
        connection: &Connection,
        keys: &str,
        history: i64,
    ) -> Result<()> {
        let mut positions = Vec::new();
        let sql = "SELECT positions FROM enact_by_keys WHERE keys = ? AND history = ?";
        let mut lists = connection.prepare_cached(sql)?;
        let mut rows = lists.query(params![keys, history])?;
        while let Some(row) = rows.next()? {
            take_positions(row.get_ref(0)?.as_blob()?, &mut positions)?;
        }
        if positions.is_empty() {
            return Ok(());
        }
        let sql = "DELETE FROM enact_by_keys WHERE keys = ? AND history = ?";
        (connection.prepare_cached(sql)?).execute(params![keys, history])?;
        let sql = "DELETE FROM messages WHERE position = ? RETURNING message";
        let mut delete = connection.prepare_cached(sql)?;
        for position in positions {
            for name in delete.query_map([position], |row| row.get(0))? {
                let positions = self.named.entry((name?, history)).or_default();
                positions.push(position);
            }
        }
        Ok(())
    }

    pub(super) fn finish(self, connection: &Connection) -> Result<()> {
        for ((message, history), mut gone) in self.named {
            gone.sort_unstable();
            let mut gone = &gone[..];
            while let Some(first) = gone.first() {
                let sql = "SELECT through, positions FROM enact_by_message
                    WHERE message = ? AND history = ? AND through >= ? ORDER BY through LIMIT 1";
                let row = (connection.prepare_cached(sql)?)
                    .query_row(params![message, history, first], |row| row.try_into());
                let Some((through, packed)): Option<(i64, Vec<u8>)> = row.optional()? else {
                    break;
                };
                let (mut positions, mut rest) = (Vec::new(), Vec::new());
                take_positions(&packed, &mut positions)?;
                positions.retain(|it| gone.binary_search(it).is_err());
                put_positions(&mut rest, positions.into_iter());
                if rest.is_empty() {
                    let sql = "DELETE FROM enact_by_message WHERE message = ? AND history = ? AND through = ?";
                    (connection.prepare_cached(sql)?)
                        .execute(params![message, history, through])?;
                } else {
                    let sql = "REPLACE INTO enact_by_message VALUES (?, ?, ?, ?)";
                    let values = params![message, history, through, rest];
                    connection.prepare_cached(sql)?.execute(values)?;
                }
                gone = &gone[gone.partition_point(|it| *it <= through)..];
            }
        }
        Ok(())
    }
}
