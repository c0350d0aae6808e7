//! Inserts many rows with few statements.

use rusqlite::{Connection, Result};

/// How many rows a statement has. Starting one costs about as much as two rows do.
const SIZES: [usize; 3] = [32, 4, 1];

/// The two versions of rusqlite that enact accepts have no such type in common.
#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Integer(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// `insert` is the statement up to its values. With `OR FAIL`, SQLite keeps no copies by which to
/// undo the statement alone, and after an error the transaction is rolled back anyway.
pub(super) fn insert<'a, T, const N: usize>(
    connection: &Connection,
    insert: &str,
    mut rows: &'a [T],
    values: impl Fn(&'a T) -> [Cell<'a>; N],
) -> Result<()> {
    for size in SIZES {
        if rows.len() < size {
            continue;
        }
        let row = format!(",({})", &",?".repeat(N)[1..]);
        let sql = [insert, " VALUES ", &row.repeat(size)[1..]].concat();
        let (mut statement, chunks) = (connection.prepare_cached(&sql)?, rows.chunks_exact(size));
        rows = chunks.remainder();
        for chunk in chunks {
            let mut place = 0_usize;
            for row in chunk {
                for value in values(row) {
                    place += 1;
                    match value {
                        Cell::Integer(it) => statement.raw_bind_parameter(place, it),
                        Cell::Text(it) => statement.raw_bind_parameter(place, it),
                        Cell::Blob(it) => statement.raw_bind_parameter(place, it),
                    }?;
                }
            }
            statement.raw_execute()?;
        }
    }
    Ok(())
}
