//! Each packed blob ends with a checksum, since SQLite cannot tell whether one is whole.
//!
//! An index that had lost an enactment would let its parameters be bound again.

use rusqlite::{Connection, Result, Row};

use super::packing::corrupt;

/// A row's text, history and `through`, which its checksum covers too.
pub(super) type RowKey<'a> = (&'a str, i64, i64);

/// Each step is one-to-one, so a change within one word always shows. Files keep it, so it must
/// never change.
fn checksum((text, history, through): RowKey<'_>, bytes: &[u8]) -> [u8; 8] {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |sum: u64, word: u64| (sum ^ word).wrapping_mul(ODD).rotate_left(29);
    let mut sum = mix(mix(ODD, history.cast_unsigned()), through.cast_unsigned());
    for part in [text.as_bytes(), bytes] {
        let ((words, rest), mut last) = (part.as_chunks::<8>(), [0; 8]);
        last[..rest.len()].copy_from_slice(rest);
        sum = mix(sum, part.len() as u64);
        for word in words.iter().chain([&last]) {
            sum = mix(sum, u64::from_le_bytes(*word));
        }
    }
    sum.to_le_bytes()
}

/// Ends the blob that begins at `start`.
pub(super) fn seal(out: &mut Vec<u8>, start: usize, key: RowKey<'_>) {
    let sum = checksum(key, &out[start..]);
    out.extend(sum);
}

/// What is in the blob of a row whose columns are its key and then that.
pub(super) fn verified<'a>(row: &'a Row<'_>) -> Result<&'a [u8]> {
    let key = (row.get_ref(0)?.as_str()?, row.get(1)?, row.get(2)?);
    match row.get_ref(3)?.as_blob()?.split_last_chunk::<8>() {
        Some((bytes, sum)) if checksum(key, bytes) == *sum => Ok(bytes),
        _ => Err(corrupt("a packed row has the wrong checksum")),
    }
}

/// Whether every blob of a file of format 2 is whole.
pub(super) fn are_all_right(connection: &Connection) -> Result<bool> {
    let mut statement = connection.prepare(
        "SELECT keys, history, through, postings FROM enact_by_keys
        UNION ALL SELECT message, history, through, positions FROM enact_by_message
        UNION ALL SELECT '', 0, through, changes FROM enact_pending",
    )?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if verified(row).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bit_that_changes_in_a_blob_or_its_key_shows() -> Result<()> {
        let (connection, key) = (Connection::open_in_memory()?, ("é", 2, 300));
        let is_whole = |key: RowKey<'_>, blob: &[u8]| {
            let values = (key.0, key.1, key.2, blob);
            connection.query_row("SELECT ?, ?, ?, ?", values, |it| Ok(verified(it).is_ok()))
        };
        let mut blob = b"eleven more".to_vec();
        seal(&mut blob, 0, key);
        assert!(is_whole(key, &blob)?);
        for bit in 0..8 * blob.len() {
            let mut changed = blob.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert!(!is_whole(key, &changed)? && !is_whole(key, &blob[..bit / 8])?);
        }
        for other in [("è", 2, 300), ("é", 3, 300), ("é", 2, 301)] {
            assert!(!is_whole(other, &blob)?);
        }
        assert!(!is_whole(("", 0, 0), &[0; 16])?);
        Ok(())
    }
}
