//! Numbers and texts in a blob.

use rusqlite::{Error, Result, ffi};

pub(super) fn corrupt(how: &str) -> Error {
    let text = format!("it is damaged ({how})");
    Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(text))
}

pub(super) fn malformed() -> Error {
    corrupt("a packed row cannot be read")
}

/// Passes on a position or a count if a file can have reached it, so that no sum of such overflows.
pub(super) fn plausible(number: i64) -> Result<i64> {
    if (0..1 << 62).contains(&number) {
        return Ok(number);
    }
    Err(corrupt(&format!("it has the position {number}")))
}

/// Seven bits a byte, lowest first. The top bit says that more follow.
#[inline]
pub(super) fn put_number(out: &mut Vec<u8>, number: i64) {
    let mut rest = number.cast_unsigned();
    while rest >= 0x80 {
        out.push(rest.to_le_bytes()[0] | 0x80);
        rest >>= 7;
    }
    out.push(rest.to_le_bytes()[0]);
}

#[inline]
pub(super) fn put_count(out: &mut Vec<u8>, count: usize) {
    put_number(out, (count as u64).cast_signed());
}

pub(super) fn take_number(bytes: &mut &[u8]) -> Result<i64> {
    let mut number = 0_u64;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = bytes.split_off_first().ok_or_else(malformed)?;
        number |= u64::from(byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Ok(number.cast_signed());
        }
    }
    Err(malformed())
}

/// Rising positions, each as its distance from the one before.
pub(super) fn put_positions(out: &mut Vec<u8>, positions: impl Iterator<Item = i64>) {
    let mut last = 0;
    for position in positions {
        put_number(out, position - std::mem::replace(&mut last, position));
    }
}

pub(super) fn take_positions(mut bytes: &[u8], out: &mut Vec<i64>) -> Result<()> {
    let mut last = 0_i64;
    while !bytes.is_empty() {
        let step = take_number(&mut bytes)?;
        last = (last.checked_add(step).filter(|_| step > 0)).ok_or_else(malformed)?;
        out.push(last);
    }
    Ok(())
}

/// How many bytes it shares with the start of the text before, how many others follow, and those.
pub(super) fn put_text(out: &mut Vec<u8>, before: &str, text: &str) {
    let (before, text) = (before.as_bytes(), text.as_bytes());
    let words = before
        .as_chunks::<8>()
        .0
        .iter()
        .zip(text.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    let bytes = before[whole..].iter().zip(&text[whole..]);
    let shared = whole + bytes.take_while(|(a, b)| a == b).count();
    put_count(out, shared);
    put_count(out, text.len() - shared);
    out.extend_from_slice(&text[shared..]);
}

/// It leaves the text in `before`, for the next.
pub(super) fn take_text<'a>(bytes: &mut &[u8], before: &'a mut Vec<u8>) -> Result<&'a str> {
    let mut length = || usize::try_from(take_number(bytes)?).map_err(|_| malformed());
    let (shared, others) = (length()?, length()?);
    let others = bytes.split_off(..others).filter(|_| shared <= before.len());
    before.truncate(shared);
    before.extend_from_slice(others.ok_or_else(malformed)?);
    str::from_utf8(before).map_err(|_| malformed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_packed_comes_back_and_what_is_cut_short_is_refused() -> Result<()> {
        // The last two differ within a character.
        let texts = ["", "task/00000001", "task/00000002", "t", "é\0", "è"];
        let (numbers, mut packed) = ([0, 127, 128, -5, i64::MAX, i64::MIN], Vec::new());
        for (place, number) in numbers.into_iter().enumerate() {
            put_number(&mut packed, number);
            put_text(&mut packed, texts[place.saturating_sub(1)], texts[place]);
        }
        let unpack = |mut bytes: &[u8]| {
            let mut before = Vec::new();
            let pair = |_| {
                Ok((
                    take_number(&mut bytes)?,
                    take_text(&mut bytes, &mut before)?.to_owned(),
                ))
            };
            (0..texts.len()).map(pair).collect::<Result<Vec<_>>>()
        };
        let pairs = numbers.into_iter().zip(texts.map(String::from));
        assert!(unpack(&packed)?.into_iter().eq(pairs));
        assert!((0..packed.len()).all(|end| unpack(&packed[..end]).is_err()));
        Ok(())
    }

    #[test]
    fn zeros_are_no_positions() -> Result<()> {
        let (mut packed, mut positions) = (Vec::new(), Vec::new());
        put_positions(&mut packed, [300, 301, 1 << 40].into_iter());
        take_positions(&packed, &mut positions)?;
        assert_eq!(positions, [300, 301, 1 << 40]);
        assert!(take_positions(&[5, 0], &mut positions).is_err());
        Ok(())
    }
}
