//! The file: its format, and who may have it open.

use std::fs::{File, TryLockError};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::{Error, Result};

/// "enac", in the header's field for the application.
const APPLICATION: i32 = 0x656E_6163;
const VERSION: i32 = 1;

const TABLES: &str = "
    CREATE TABLE histories (
        id INTEGER PRIMARY KEY, protocol TEXT NOT NULL, role TEXT NOT NULL, system TEXT NOT NULL,
        UNIQUE (protocol, role, system)
    ) STRICT;
    CREATE TABLE messages (
        position INTEGER PRIMARY KEY, history INTEGER NOT NULL, keys TEXT NOT NULL,
        message TEXT NOT NULL, bindings TEXT NOT NULL, time INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX messages_by_keys ON messages (keys, history);
    CREATE INDEX messages_by_name ON messages (history, message);
    CREATE TABLE forms (
        position INTEGER PRIMARY KEY, history INTEGER NOT NULL, keys TEXT NOT NULL,
        message TEXT NOT NULL, bindings TEXT NOT NULL, time INTEGER NOT NULL, identity TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX forms_by_keys ON forms (keys, history, identity);
    CREATE INDEX forms_by_name ON forms (history, message);
    CREATE TABLE notes (key TEXT PRIMARY KEY, note TEXT NOT NULL) STRICT, WITHOUT ROWID;
";

pub(super) fn connect(path: &Path, may_create: bool) -> Result<Connection> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
    // An absolute path is always a file: SQLite gives `:memory:` and `file:…` other meanings.
    let connection =
        Connection::open_with_flags(std::path::absolute(path)?, flags).map_err(plain)?;
    connection
        .pragma_update(None, "synchronous", "FULL")
        .map_err(plain)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// Changes nothing, and returns whether the file is empty.
pub(super) fn check_format(connection: &Connection, may_be_empty: bool) -> Result<bool> {
    let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    match connection
        .query_row(header, [], |row| row.try_into())
        .map_err(plain)?
    {
        (0, 0, 0) if may_be_empty => Ok(true),
        (APPLICATION, VERSION, _) => Ok(false),
        (APPLICATION, version, _) if version > VERSION => Err(Error::new(format!(
            "its format is version {version}, and this release of enact reads up to {VERSION}"
        ))),
        _ => Err(Error::new("it is not the store of an agent")),
    }
}

pub(super) fn create(connection: &mut Connection) -> Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction()?;
    transaction.execute_batch(TABLES)?;
    transaction.pragma_update(None, "application_id", APPLICATION)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

/// The lock on a file beside the store, which ends with the process at the latest. Opening the
/// store itself a second time would cancel SQLite's own locks.
#[derive(Debug)]
pub(super) struct Claim(File);

/// Closing is not enough while a child process that is being started shares the descriptor.
impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

pub(super) fn claim(path: &Path) -> Result<Claim> {
    let file = File::create(path.canonicalize()?.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(Claim(file)),
        Err(TryLockError::WouldBlock) => Err(Error::new("another agent is using it")),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Its cause would only say the same again.
fn plain(error: impl std::fmt::Display) -> Error {
    Error::new(format!("{error}"))
}
