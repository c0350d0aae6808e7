//! Does in bulk what commits leave undone: indexes their messages, and makes their pending changes.

use rusqlite::{Connection, Result};

use super::pending::Pending;
use super::postings::Unindexed;

/// A commit that leaves so many messages unindexed, or so many bytes pending, settles the file.
/// That bounds what a reader must work out for itself, and keep in memory.
const MOST_MESSAGES: u16 = 16_384;
const MOST_BYTES: i64 = 2 << 20;

/// How far a file of format 2 is from being settled.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// How often it has been settled.
    pub(super) round: i64,
    /// The indexes have the messages up to this position. No position up to it is used again.
    pub(super) indexed: i64,
    /// The position of the last message that is there.
    pub(super) last: i64,
    /// The bytes of pending changes. The sum so far is also the key of each of their rows.
    pub(super) pending: i64,
}

impl Progress {
    pub(super) fn read(connection: &Connection) -> Result<Self> {
        let sql = "SELECT round, position, (SELECT coalesce(max(position), 0) FROM messages),
            (SELECT coalesce(max(through), 0) FROM enact_pending) FROM enact_settled";
        let (round, indexed, last, pending) =
            (connection.prepare_cached(sql)?).query_row([], |row| row.try_into())?;
        Ok(Self {
            round,
            indexed,
            last,
            pending,
        })
    }

    pub(super) fn is_settled(self) -> bool {
        self.last <= self.indexed && self.pending == 0
    }

    pub(super) fn is_due(self) -> bool {
        self.last - self.indexed >= MOST_MESSAGES.into() || self.pending >= MOST_BYTES
    }
}

/// A transaction must be open. It always begins a new round, so the caller may then change the
/// tables under what readers have in memory.
pub(super) fn settle(connection: &Connection) -> Result<()> {
    let mut progress = Progress::read(connection)?;
    if progress.pending > 0 {
        let mut pending = Pending::new(connection)?;
        pending.catch_up(connection)?;
        pending.apply(connection)?;
    }
    while progress.indexed < progress.last {
        let mut messages = Unindexed::after(progress.indexed);
        messages.catch_up(connection, 2 * usize::from(MOST_MESSAGES))?;
        progress.indexed = messages.index(connection)?;
    }
    let sql = "UPDATE enact_settled SET round = round + 1, position = ?";
    (connection.prepare_cached(sql)?.execute([progress.indexed])).map(drop)
}
