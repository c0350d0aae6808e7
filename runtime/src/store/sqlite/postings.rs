//! What the two indexes of the messages lack, and the one by their names.
//!
//! An index of SQLite's would cost an entry for each message, and several pages for each commit.
//! These are written when the file is settled. A row of `enact_by_message` lists the positions of all
//! the messages of that round that have one name and one history, and `through` is the round's last.

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Result, params};
use smallvec::SmallVec;

use super::bulk::{self, Cell};
use super::by_keys::{self, Posting};
use super::checksum::{seal, verified};
use super::packing::{put_positions, take_positions};
use crate::collections::SortedMap;

/// By a text: the history and the position of each message that has it.
#[derive(Debug, Default)]
struct Lists {
    places: HashMap<Box<str>, usize>,
    /// In the order in which their texts came, which for fresh keys leaves little to sort.
    lists: Vec<SmallVec<[(i64, i64); 3]>>,
}

impl Lists {
    fn add(&mut self, text: &str, message: (i64, i64)) {
        let place = self.places.get(text).copied().unwrap_or_else(|| {
            self.places.insert(text.into(), self.lists.len());
            self.lists.push(SmallVec::new());
            self.lists.len() - 1
        });
        self.lists[place].push(message);
    }

    /// In order.
    fn postings(&mut self) -> Vec<Posting<'_>> {
        let mut texts = vec![("", 0); self.lists.len()];
        for (text, &place) in &self.places {
            texts[place] = (text, place);
        }
        // Unlike the unstable one, it makes use of the runs that are in order already.
        #[allow(clippy::stable_sort_primitive, reason = "it is faster here")]
        texts.sort();
        let mut postings = Vec::with_capacity(self.lists.iter().map(SmallVec::len).sum());
        for (text, place) in texts {
            let list = &mut self.lists[place];
            list.sort_unstable();
            postings.extend(list.iter().map(|it| (text, it.0, it.1)));
        }
        postings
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
            let (keys, message) = (row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str()?);
            self.add((keys, row.get(1)?, row.get(0)?), message);
        }
        Ok(())
    }

    /// It must be the next in the table.
    pub(super) fn add(&mut self, (keys, history, position): Posting<'_>, message: &str) {
        self.by_keys.add(keys, (history, position));
        self.by_message.add(message, (history, position));
        self.through = position;
    }

    /// Their positions, in order.
    pub(super) fn with_keys(&self, keys: &str) -> impl Iterator<Item = i64> {
        let place = self.by_keys.places.get(keys).into_iter();
        (place.flat_map(|it| &self.by_keys.lists[*it])).map(|it| it.1)
    }

    /// Adds them to the indexes, and returns the last position.
    pub(super) fn index(mut self, connection: &Connection) -> Result<i64> {
        by_keys::add(connection, &self.by_keys.postings())?;
        let (postings, mut packed) = (self.by_message.postings(), Vec::new());
        let mut rows = Vec::new();
        for run in postings.chunk_by(|a, b| std::ptr::eq(a.0, b.0) && a.1 == b.1) {
            let start = packed.len();
            put_positions(&mut packed, run.iter().map(|it| it.2));
            seal(&mut packed, start, (run[0].0, run[0].1, self.through));
            rows.push((run[0], start..packed.len()));
        }
        let sql = "INSERT OR FAIL INTO enact_by_message";
        bulk::insert(connection, sql, &rows, |((message, history, _), range)| {
            [
                Cell::Text(message),
                Cell::Integer(*history),
                Cell::Integer(self.through),
                Cell::Blob(&packed[range.clone()]),
            ]
        })?;
        Ok(self.through)
    }
}

/// Removes messages, and their entries in the indexes.
#[derive(Default)]
pub(super) struct Removal {
    /// By name and history, the positions to take out. One row there lists thousands, so it is
    /// rewritten once for all of them.
    named: SortedMap<(String, i64), Vec<i64>>,
}

impl Removal {
    /// The indexes must have all of its messages.
    pub(super) fn remove_enactment(
        &mut self,
        connection: &Connection,
        keys: &str,
        history: i64,
    ) -> Result<()> {
        let positions = by_keys::remove(connection, keys, history)?;
        let sql = "DELETE FROM messages WHERE position = ? AND keys = ? AND history = ? RETURNING message";
        let mut delete = connection.prepare_cached(sql)?;
        for position in positions {
            for name in delete.query_map((position, keys, history), |row| row.get(0))? {
                let positions = self.named.or_default((name?, history));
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
                let sql = "SELECT message, history, through, positions FROM enact_by_message
                    WHERE message = ? AND history = ? AND through >= ? ORDER BY through LIMIT 1";
                let (mut positions, mut rest) = (Vec::new(), Vec::new());
                let through: Result<i64> = (connection.prepare_cached(sql)?).query_row(
                    params![message, history, first],
                    |row| {
                        take_positions(verified(row)?, &mut positions)?;
                        row.get(2)
                    },
                );
                let Some(through) = through.optional()? else {
                    break;
                };
                positions.retain(|it| gone.binary_search(it).is_err());
                put_positions(&mut rest, positions.into_iter());
                if rest.is_empty() {
                    let sql = "DELETE FROM enact_by_message WHERE message = ? AND history = ? AND through = ?";
                    (connection.prepare_cached(sql)?)
                        .execute(params![message, history, through])?;
                } else {
                    seal(&mut rest, 0, (message.as_str(), history, through));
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
