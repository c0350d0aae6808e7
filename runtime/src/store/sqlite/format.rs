//! The tables, and the upgrade from format 1.

use rusqlite::{Connection, Result};

use super::settling::Unsettled;

pub(super) const VERSION: i32 = 2;

/// Format 1 has these too, and two indexes on `messages`.
const TABLES: &str = "
    CREATE TABLE histories (
        id INTEGER PRIMARY KEY, protocol TEXT NOT NULL, role TEXT NOT NULL, system TEXT NOT NULL,
        UNIQUE (protocol, role, system)
    ) STRICT;
    CREATE TABLE messages (
        position INTEGER PRIMARY KEY, history INTEGER NOT NULL, keys TEXT NOT NULL,
        message TEXT NOT NULL, bindings TEXT NOT NULL, time INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE forms (
        position INTEGER PRIMARY KEY, history INTEGER NOT NULL, keys TEXT NOT NULL,
        message TEXT NOT NULL, bindings TEXT NOT NULL, time INTEGER NOT NULL, identity TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX forms_by_keys ON forms (keys, history, identity);
    CREATE INDEX forms_by_name ON forms (history, message);
    CREATE TABLE notes (key TEXT PRIMARY KEY, note TEXT NOT NULL) STRICT, WITHOUT ROWID;
";

const TABLES_SINCE_2: &str = "
    CREATE TABLE enact_by_keys (
        keys TEXT, history INTEGER, through INTEGER, postings BLOB NOT NULL,
        PRIMARY KEY (keys, history, through)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE enact_by_message (
        message TEXT, history INTEGER, through INTEGER, positions BLOB NOT NULL,
        PRIMARY KEY (message, history, through)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX enact_by_message_in_order ON enact_by_message (message, through);
    CREATE TABLE enact_pending (through INTEGER PRIMARY KEY, changes BLOB NOT NULL) STRICT;
    CREATE TABLE enact_settled (round INTEGER NOT NULL, position INTEGER NOT NULL) STRICT;
    INSERT INTO enact_settled VALUES (0, 0);
    PRAGMA user_version = 2;
";

pub(super) fn create(connection: &Connection) -> Result<()> {
    connection.execute_batch(TABLES)?;
    connection.execute_batch(TABLES_SINCE_2)
}

/// Each transaction asks, since an agent may upgrade the file while another process has it open.
pub(super) fn is_first(connection: &Connection) -> Result<bool> {
    let mut version = connection.prepare_cached("PRAGMA user_version")?;
    Ok(version.query_row([], |row| row.get::<_, i32>(0))? == 1)
}

/// Whether it has the tables that format 2 adds.
pub(super) fn has_tables(connection: &Connection) -> Result<bool> {
    connection.table_exists(None::<&str>, "enact_settled")
}

/// It is part of the open transaction, so a crash leaves the file in format 1.
pub(super) fn upgrade(connection: &Connection) -> Result<()> {
    if is_first(connection)? {
        tracing::info!(store = connection.path(), "upgrading to format {VERSION}");
        connection.execute_batch("DROP INDEX messages_by_keys; DROP INDEX messages_by_name")?;
        connection.execute_batch(TABLES_SINCE_2)?;
        Unsettled::default().settle(connection)?;
    }
    Ok(())
}
