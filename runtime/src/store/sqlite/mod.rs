//! A store in one SQLite file.
//!
//! A commit only appends: a row for each message, and one for all its changes to forms and tasks.
//! Now and then the file is *settled*, which indexes those messages and makes those changes in bulk.
//! A reader works out for itself what has happened since, so it sees every commit.

mod blocking;
mod builtin;
mod bulk;
mod by_keys;
mod changes;
mod checksum;
mod claim;
mod connection;
mod damage;
mod file;
mod format;
mod found;
mod notes;
mod packing;
mod pending;
mod postings;
mod reads;
mod settling;
#[cfg(feature = "sim")]
pub(super) mod simulated;
mod sql;
#[cfg(test)]
mod tests;
mod writes;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use rusqlite::Connection;

use self::reads::Snapshot;
use self::settling::Unsettled;
use super::buffer::Buffered;
use super::{Builtin, Row, Search, Store, Transaction, Write, WriteBuffer};
use crate::sync::lock;
use crate::{Error, Result, SetupError};

/// A store in one SQLite file, synced at each commit.
///
/// Needs the feature `sqlite`.
#[derive(Debug)]
pub struct SqliteStore(Arc<Files>);

#[derive(Debug)]
struct Files {
    path: PathBuf,
    /// Apart from the writer, so that no read waits for the disk to sync.
    reader: Mutex<Connection>,
    /// It is locked after the reader.
    unsettled: Mutex<Unsettled>,
    writer: Mutex<Connection>,
    /// What the writer has left unsettled, which it then need not read back. It is locked after that.
    written: Mutex<Unsettled>,
    /// Held for each transaction of the writer, since a user's lasts for several calls.
    turn: Arc<tokio::sync::Mutex<sql::Turn>>,
    /// For the file's owner: no enactment's keys come later in order. Fresh keys mostly do, and so
    /// are known to be new without a search.
    last_keys: Option<Mutex<String>>,
    /// Last, so that it is released after the connections have closed.
    _claim: Option<(claim::Claim, claim::FileLock)>,
}

impl Files {
    fn read<T>(
        &self,
        read: impl FnOnce(&mut Snapshot<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let (mut reader, mut unsettled) = (lock(&self.reader), lock(&self.unsettled));
        read(&mut Snapshot::new(&mut reader, &mut unsettled)?)
    }

    /// Runs the rest of a transaction of the writer, which must be locked.
    fn write<E>(&self, commit: impl FnOnce(&mut Unsettled) -> Result<(), E>) -> Result<(), E> {
        // After a failure or a panic it would have what the file does not.
        let mut written = std::mem::take(&mut *lock(&self.written));
        commit(&mut written)?;
        *lock(&self.written) = written;
        Ok(())
    }

    fn note_keys(&self, writes: &WriteBuffer) {
        if let Some(last) = &self.last_keys {
            let keys = writes.parts().1.iter().filter_map(|write| match write {
                Buffered::AddMessage(it) | Buffered::AddForm(it, _) => {
                    Some(&writes[it.enactment.keys])
                }
                _ => None,
            });
            let mut last = lock(last);
            if let Some(keys) = keys.max().filter(|keys| *keys > last.as_str()) {
                keys.clone_into(&mut last);
            }
        }
    }

    fn finds_nothing(&self, search: &Search) -> bool {
        let both = search.keys.as_deref().zip(self.last_keys.as_ref());
        both.is_some_and(|(keys, last)| keys > lock(last).as_str())
    }
}

impl SqliteStore {
    /// Opens the file for one agent, and creates it if there is none. A file of an older format is
    /// upgraded when an agent starts on it, or a message is committed.
    ///
    /// # Errors
    /// If another agent has it open, if it is damaged, read-only or not an agent's store, or if
    /// its format is newer.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SetupError> {
        Self::connect(path.as_ref(), true)
    }

    /// Unless it is to `own` the file, that must exist, and an agent may be using it.
    pub(super) fn connect(path: &Path, own: bool) -> Result<Self, SetupError> {
        let connect = || {
            let opened = if own {
                file::own(path)
            } else {
                file::visit(path)
            };
            let file::Opened {
                reader,
                writer,
                claim,
            } = opened?;
            let mut files = Files {
                path: path.to_owned(),
                reader: Mutex::new(reader),
                unsettled: Mutex::default(),
                last_keys: None,
                writer: Mutex::new(writer),
                written: Mutex::default(),
                turn: Arc::default(),
                _claim: claim,
            };
            if own {
                // No byte of UTF-8 is 0xFF.
                files.last_keys = Some(Mutex::new(files.read(|it| it.last_keys(&[0xff]))?));
            }
            Ok(files)
        };
        let files = connect().map_err(|error: Error| {
            SetupError::new(format!("cannot open the store {}: {error}", path.display()))
                .with_help_of(&error)
        });
        Ok(Self(Arc::new(files?)))
    }

    /// Copies the store at `path`, which an agent may be using, to a new file.
    pub(crate) fn back_up(path: &Path, copy: &Path) -> Result<(), SetupError> {
        file::back_up(path, copy).map_err(|error| {
            let (path, copy) = (path.display(), copy.display());
            SetupError::new(format!("cannot copy {path} to {copy}: {error}"))
        })
    }

    /// Runs `act` where it may block.
    fn run<T: Send + 'static>(
        &self,
        act: impl FnOnce(&Files) -> rusqlite::Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        let files = self.0.clone();
        Box::pin(async move {
            let outcome = blocking::run(move || act(&files)).await?;
            outcome.map_err(|error| Error::new(format!("{}: {error}", self.0.path.display())))
        })
    }

    /// Waits for the turn to write, and then runs `act` where it may block.
    async fn write<T: Send + 'static>(
        &self,
        act: impl FnOnce(&Files, &mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.0.turn.clone().lock_owned().await;
        let write = move |files: &Files| {
            let _turn = turn;
            act(files, &mut lock(&files.writer))
        };
        self.run(write).await
    }
}

impl Store for SqliteStore {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        self.commit_buffer(Arc::new(WriteBuffer::from(&*writes)))
    }

    fn commit_buffer(&self, writes: Arc<WriteBuffer>) -> BoxFuture<'_, Result<()>> {
        self.0.note_keys(&writes);
        Box::pin(self.write(move |files, writer| {
            files.write(|written| writes::commit(writer, &writes, written))
        }))
    }

    fn builtin(&self) -> Option<&dyn Builtin> {
        Some(self)
    }

    fn begin_users_sql(&self) -> BoxFuture<'_, Result<Box<dyn Transaction>>> {
        Box::pin(async { Ok(Box::new(sql::SqliteTransaction::begin(self.0.clone()).await?) as _) })
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        if searches.iter().all(|search| self.0.finds_nothing(search)) {
            return Box::pin(std::future::ready(Ok(vec![Vec::new(); searches.len()])));
        }
        self.run(move |files| {
            files.read(|snapshot| {
                let search = |search| {
                    if files.finds_nothing(search) {
                        Ok(Vec::new())
                    } else {
                        snapshot.search(search)
                    }
                };
                searches.iter().map(search).collect()
            })
        })
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.run(move |files| files.read(|it| notes::beginning(it, &prefix)))
    }
}
