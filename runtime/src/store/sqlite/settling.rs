//! Does in bulk what commits leave undone: indexes their messages, and makes their pending changes.

use rusqlite::{Connection, Result};

use super::packing::plausible;
use super::pending::Pending;
use super::postings::Unindexed;

/// A commit that leaves so many messages unindexed, or so many bytes pending, settles the file.
/// That bounds what a reader must work out for itself, and keep in memory.
const MOST_MESSAGES: u16 = 32_768;
const MOST_BYTES: i64 = 4 << 20;

/// How far a file of format 2 is from being settled.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// How often it has been settled.
    pub(super) round: i64,
    /// The indexes have the messages up to this position. No position up to it is used again.
    pub(super) indexed: i64,
    /// The position of the last message that is there.
    pub(super) last: i64,
    /// The bytes of pending changes, with those that they quote. The sum so far is also the key of
    /// each of their rows.
    pub(super) pending: i64,
}

impl Progress {
    pub(super) fn read(connection: &Connection) -> Result<Self> {
        let sql = "SELECT round, position, (SELECT coalesce(max(position), 0) FROM messages),
            (SELECT coalesce(max(through), 0) FROM enact_pending) FROM enact_settled";
        let (round, indexed, last, pending) =
            (connection.prepare_cached(sql)?).query_row([], |row| row.try_into())?;
        Ok(Self {
            round: plausible(round)?,
            indexed: plausible(indexed)?,
            last: plausible(last)?,
            pending: plausible(pending)?,
        })
    }

    pub(super) fn is_settled(self) -> bool {
        self.last <= self.indexed && self.pending == 0
    }

    pub(super) fn is_due(self) -> bool {
        self.last - self.indexed >= MOST_MESSAGES.into() || self.pending >= MOST_BYTES
    }
}

/// What a connection knows of the commits since the file was last settled. It reads from the file
/// whatever it lacks, so it may always be forgotten.
#[derive(Debug, Default)]
pub(super) struct Unsettled {
    round: i64,
    messages: Option<Unindexed>,
    changes: Option<Pending>,
}

impl Unsettled {
    fn enter(&mut self, round: i64) {
        if self.round != round {
            *self = Self::default();
            self.round = round;
        }
    }

    pub(super) fn messages(
        &mut self,
        connection: &Connection,
        progress: Progress,
    ) -> Result<&mut Unindexed> {
        self.enter(progress.round);
        let messages = (self.messages).get_or_insert_with(|| Unindexed::after(progress.indexed));
        if messages.through() < progress.last {
            messages.catch_up(connection, usize::MAX)?;
        }
        Ok(messages)
    }

    pub(super) fn changes(
        &mut self,
        connection: &Connection,
        progress: Progress,
    ) -> Result<&mut Pending> {
        self.enter(progress.round);
        let mut changes = (self.changes.take()).map_or_else(|| Pending::new(connection), Ok)?;
        if changes.through() < progress.pending {
            changes.catch_up(connection)?;
        }
        Ok(self.changes.insert(changes))
    }

    /// A transaction must be open. It always begins a new round, so the caller may then change the
    /// tables under what readers have in memory.
    pub(super) fn settle(&mut self, connection: &Connection) -> Result<()> {
        let mut progress = Progress::read(connection)?;
        self.enter(progress.round);
        if progress.pending > 0 {
            self.changes(connection, progress)?.apply(connection)?;
        }
        let mut known = std::mem::take(self).messages;
        while progress.indexed < progress.last {
            let mut messages = (known.take()).unwrap_or_else(|| Unindexed::after(progress.indexed));
            messages.catch_up(connection, MOST_MESSAGES.into())?;
            progress.indexed = messages.index(connection)?;
        }
        let sql = "UPDATE enact_settled SET round = round + 1, position = ?";
        (connection.prepare_cached(sql)?.execute([progress.indexed])).map(drop)
    }
}
