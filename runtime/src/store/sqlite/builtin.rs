//! Pages of notes, settling the file and rewriting it.

use futures_util::future::BoxFuture;
use rusqlite::Connection;

use super::{Files, SqliteStore, notes, writes};
use crate::store::{Builtin, NoteRange};
use crate::sync::lock;
use crate::{Error, Result};

fn settle(files: &Files, writer: &mut Connection) -> rusqlite::Result<()> {
    files.write(|written| writes::settle(writer, written))
}

impl Builtin for SqliteStore {
    fn last_position(&self) -> BoxFuture<'_, Result<u64>> {
        self.run(|files| files.read(|it| it.last_position().map(i64::cast_unsigned)))
    }

    fn last_keys(&self, before: String) -> BoxFuture<'_, Result<Option<String>>> {
        self.run(move |files| files.read(|it| it.last_keys(before.as_bytes()).map(Some)))
    }

    fn note_page(&self, range: NoteRange) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.run(move |files| files.read(|it| notes::page(it, &range)))
    }

    fn notes_at(&self, keys: Vec<String>) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.run(move |files| files.read(|it| notes::at(it, keys)))
    }

    fn settle(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let is_settled = self.run(|files| files.read(|it| Ok(it.is_settled())));
            if !is_settled.await? {
                self.write(settle).await?;
            }
            Ok(())
        })
    }

    /// `secure_delete` would not do. When SQLite moves a row to another page it can leave a copy
    /// behind, and a file may have been written without that setting.
    fn scrub(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let scrub = |files: &Files, writer: &mut Connection| {
                // A deleted task keeps its values in the file for as long as that is pending.
                settle(files, writer)?;
                writer.execute_batch("VACUUM")?;
                let _reader = lock(&files.reader);
                writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
            };
            let is_busy: bool = self.write(scrub).await?;
            if is_busy {
                return Err(Error::new(
                    "the log cannot be emptied while another program keeps a transaction open on it",
                ));
            }
            Ok(())
        })
    }
}
