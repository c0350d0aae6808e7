//! Refuses a file that has lost some of what was written to it.
//!
//! SQLite reads what is missing as zeros, and an index with zeros in it finds nothing. An agent
//! would take that for an empty history, and bind its parameters again.

use std::path::Path;

use rusqlite::Connection;

use super::connection::{Access, connect};
use super::{checksum, format};
use crate::{Error, Result};

/// A file up to this size is always checked whole, which takes a moment. A larger one is checked
/// only if its length is wrong.
const ALWAYS_CHECKED: u64 = 8 << 20;

/// `had_log` says whether the file had a write-ahead log before it was opened.
pub(super) fn check(connection: &Connection, path: &Path, had_log: bool) -> Result<()> {
    let page: u32 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let length = path.metadata()?.len();
    // A crash can leave the file short while its log has the rest.
    let is_short = length % u64::from(page) != 0 || (had_log && is_short_without_log(path));
    if is_short && !had_log {
        return Err(damaged("its end has been cut off"));
    }
    if is_short || length <= ALWAYS_CHECKED {
        let first = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0));
        let first: String = first.unwrap_or_else(|error| error.to_string());
        if first != "ok" {
            return Err(damaged(first.lines().last().unwrap_or_default()));
        }
        if format::has_tables(connection)? && !checksum::are_all_right(connection)? {
            return Err(damaged("a packed row has the wrong checksum"));
        }
    }
    Ok(())
}

/// SQLite itself compares the length with the header's, where it finds no log.
fn is_short_without_log(path: &Path) -> bool {
    connect(path, Access::Frozen).is_err()
}

pub(super) fn damaged(how: &str) -> Error {
    Error::new(format!(
        "it is damaged ({how}). Put back a whole copy, with its `-wal` file if it has one, or delete it to start with no history"
    ))
}
