//! Pages of notes, and rewriting the file.

use futures_util::future::BoxFuture;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Files, SqliteStore};
use crate::store::{Builtin, NoteRange};
use crate::sync::lock;
use crate::{Error, Result};

impl Builtin for SqliteStore {
    fn last_position(&self) -> BoxFuture<'_, Result<u64>> {
        self.run(|files| {
            super::queries::last_position(&lock(&files.reader)).map(i64::cast_unsigned)
        })
    }

    fn note_page(&self, range: NoteRange) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.run(move |files| note_page(&lock(&files.reader), &range))
    }

    fn notes_at(&self, keys: Vec<String>) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.run(move |files| {
            let mut reader = lock(&files.reader);
            let snapshot = reader.transaction()?;
            let mut find = snapshot.prepare_cached("SELECT key, note FROM notes WHERE key = ?")?;
            let note = |key| find.query_row([key], |row| row.try_into()).optional();
            keys.iter()
                .map(note)
                .filter_map(Result::transpose)
                .collect()
        })
    }

    /// `secure_delete` would not do. When SQLite moves a row to another page it can leave a copy
    /// behind, and a file may have been written without that setting.
    fn scrub(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let turn = self.0.turn.clone().lock_owned().await;
            let scrub = move |files: &Files| {
                let (_turn, writer) = (turn, lock(&files.writer));
                writer.execute_batch("VACUUM")?;
                let _reader = lock(&files.reader);
                writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
            };
            let is_busy: bool = self.run(scrub).await?;
            if is_busy {
                return Err(Error::new(
                    "the log cannot be emptied while another program keeps a transaction open on it",
                ));
            }
            Ok(())
        })
    }
}

fn note_page(reader: &Connection, range: &NoteRange) -> rusqlite::Result<Vec<(String, String)>> {
    // No byte of UTF-8 is 0xFF.
    let sql = "SELECT key, note FROM notes
        WHERE key >= max(?1, ?2) AND key < ?1 || CAST(x'ff' AS TEXT) AND key != ?2
            AND (?3 = '' OR instr(note, ?3)) ORDER BY key LIMIT ?4";
    let values = params![range.prefix, range.after, range.containing, range.limit];
    let mut statement = reader.prepare_cached(sql)?;
    statement.query_map(values, |row| row.try_into())?.collect()
}
