//! The index of the messages by their enactments' keys.
//!
//! A row for each enactment would cost nearly as much as its messages do. So a row is a *block* of
//! postings that are neighbours in order, and its key is the last of them. Keys that rise with
//! time only add blocks at the end.

use std::ops::Range;

use rusqlite::{Connection, OptionalExtension, Result};

use super::bulk::{self, Cell};
use super::checksum::{seal, verified};
use super::packing::{malformed, put_count, put_number, put_text, take_number, take_text};

/// A message's keys, history and position.
pub(super) type Posting<'a> = (&'a str, i64, i64);

/// A block ends once it has so many bytes. SQLite keeps a row of up to 1,002 within its page.
const FULL: usize = 850;
/// How many positions may follow one mention of their enactment.
const LONGEST_RUN: usize = 32;

/// The blocks that may have a posting or later ones.
const FROM: &str = "SELECT keys, history, through, postings FROM enact_by_keys
    WHERE (keys, history, through) >= (?, ?, ?) ORDER BY keys, history, through";

/// One that has been read.
#[derive(Default)]
struct Block {
    texts: String,
    postings: Vec<(Range<usize>, i64, i64)>,
}

impl Block {
    /// The one that has this posting, or else the next.
    fn at(connection: &Connection, posting: Posting<'_>) -> Result<Option<Self>> {
        let read = |row: &rusqlite::Row<'_>| Self::unpack(verified(row)?);
        (connection.prepare_cached(FROM)?.query_row(posting, read)).optional()
    }

    fn unpack(bytes: &[u8]) -> Result<Self> {
        let mut block = Self::default();
        unpack(bytes, &mut |keys, history, positions| {
            let start = block.texts.len();
            block.texts.push_str(keys);
            let posting = |position: &i64| (start..start + keys.len(), history, *position);
            block.postings.extend(positions.iter().map(posting));
        })?;
        Ok(block)
    }

    /// In order. There is at least one.
    fn postings(&self) -> Vec<Posting<'_>> {
        let all = self.postings.iter();
        (all.map(|(keys, history, position)| (&self.texts[keys.clone()], *history, *position)))
            .collect()
    }
}

/// Gives `visit` each run: an enactment's keys, its history and some of its positions.
fn unpack(mut bytes: &[u8], visit: &mut dyn FnMut(&str, i64, &[i64])) -> Result<()> {
    let (bytes, mut before, mut room) = (&mut bytes, Vec::new(), [0; LONGEST_RUN]);
    loop {
        let (keys, history) = (take_text(bytes, &mut before)?, take_number(bytes)?);
        let count = usize::try_from(take_number(bytes)?)
            .ok()
            .filter(|it| *it > 0);
        let positions = (count.and_then(|it| room.get_mut(..it))).ok_or_else(malformed)?;
        let mut last = 0_i64;
        for position in &mut *positions {
            last = last
                .checked_add(take_number(bytes)?)
                .ok_or_else(malformed)?;
            *position = last;
        }
        visit(keys, history, positions);
        if bytes.is_empty() {
            return Ok(());
        }
    }
}

/// Blocks that are to be written, each as its last posting and its part of the bytes.
struct Packed<'a> {
    bytes: Vec<u8>,
    blocks: Vec<(Posting<'a>, Range<usize>)>,
}

impl<'a> Packed<'a> {
    fn new(postings: &[Posting<'a>], size: usize) -> Self {
        let (mut bytes, mut blocks) = (Vec::new(), Vec::new());
        let (mut start, mut before) = (0, "");
        // The postings of an enactment mostly share their text.
        let is_same =
            |a: &Posting<'_>, b: &Posting<'_>| a.1 == b.1 && (std::ptr::eq(a.0, b.0) || a.0 == b.0);
        let enactments = postings.chunk_by(is_same);
        let mut runs = enactments.flat_map(|it| it.chunks(LONGEST_RUN)).peekable();
        while let Some(run @ &[.., end @ (keys, history, _)]) = runs.next() {
            put_text(&mut bytes, std::mem::replace(&mut before, keys), keys);
            put_number(&mut bytes, history);
            put_count(&mut bytes, run.len());
            let mut last = 0;
            for &(.., position) in run {
                let step = position.wrapping_sub(std::mem::replace(&mut last, position));
                put_number(&mut bytes, step);
            }
            if bytes.len() - start >= size || runs.peek().is_none() {
                seal(&mut bytes, start, end);
                blocks.push((end, start..bytes.len()));
                (start, before) = (bytes.len(), "");
            }
        }
        Self { bytes, blocks }
    }

    /// In blocks of about one size, so that each has room for more.
    fn evenly(postings: &[Posting<'a>]) -> Self {
        let full = Self::new(postings, FULL);
        match full.blocks.len() {
            ..2 => full,
            count => Self::new(postings, full.bytes.len().div_ceil(count)),
        }
    }

    fn write(&self, connection: &Connection) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO enact_by_keys";
        bulk::insert(connection, sql, &self.blocks, |(last, range)| {
            [
                Cell::Text(last.0),
                Cell::Integer(last.1),
                Cell::Integer(last.2),
                Cell::Blob(&self.bytes[range.clone()]),
            ]
        })
    }
}

/// They must be in order.
pub(super) fn add(connection: &Connection, mut postings: &[Posting<'_>]) -> Result<()> {
    while let Some(&first) = postings.first() {
        let Some(block) = Block::at(connection, first)? else {
            return Packed::new(postings, FULL).write(connection);
        };
        let (mut merged, mut new) = (Vec::new(), postings.iter().copied().peekable());
        for old in block.postings() {
            merged.extend(std::iter::from_fn(|| new.next_if(|it| *it < old)));
            merged.push(old);
        }
        if new.len() == postings.len() {
            return Err(malformed());
        }
        postings = &postings[postings.len() - new.len()..];
        Packed::evenly(&merged).write(connection)?;
    }
    Ok(())
}

/// The positions after one of the messages that have these keys, in one history or in any. Those of
/// each history are in order.
pub(super) fn find(
    connection: &Connection,
    keys: &str,
    history: Option<i64>,
    after: i64,
) -> Result<Vec<i64>> {
    let mut statement = connection.prepare_cached(FROM)?;
    let mut blocks = statement.query((keys, history.unwrap_or(i64::MIN), after))?;
    let (mut found, mut is_past) = (Vec::new(), false);
    while !is_past && let Some(block) = blocks.next()? {
        unpack(verified(block)?, &mut |text, id, positions| {
            let order = (text, id).cmp(&(keys, history.unwrap_or(id)));
            is_past = order.is_gt();
            if order.is_eq() {
                found.extend(positions.iter().filter(|it| **it > after));
            }
        })?;
    }
    Ok(found)
}

/// Takes out the postings of an enactment, and returns their positions.
pub(super) fn remove(connection: &Connection, keys: &str, history: i64) -> Result<Vec<i64>> {
    let (mut gone, is_its) = (Vec::new(), |it: &Posting<'_>| {
        (it.0, it.1) == (keys, history)
    });
    while let Some(block) = Block::at(connection, (keys, history, 0))? {
        let (mut postings, before) = (block.postings(), gone.len());
        gone.extend(postings.iter().filter(|it| is_its(it)).map(|it| it.2));
        let Some(&last) = postings.last().filter(|_| gone.len() > before) else {
            break;
        };
        // The row's own key may be one of those that must go.
        let sql = "DELETE FROM enact_by_keys WHERE keys = ? AND history = ? AND through = ?";
        if connection.prepare_cached(sql)?.execute(last)? == 0 {
            return Err(malformed());
        }
        postings.retain(|it| !is_its(it));
        Packed::new(&postings, usize::MAX).write(connection)?;
        if !is_its(&last) {
            break;
        }
    }
    Ok(gone)
}

/// The last in order of the keys that sort before a text, or an empty one.
pub(super) fn last(connection: &Connection, before: &[u8]) -> Result<String> {
    let sql = "SELECT coalesce(max(keys), '') FROM enact_by_keys WHERE keys < CAST(? AS TEXT)";
    let mut last: String = connection.query_row(sql, [before], |row| row.get(0))?;
    let mut statement = connection.prepare_cached(FROM)?;
    // The block that ends with those keys is read too, so that they are known to be whole.
    let mut blocks = statement.query((last.clone(), i64::MIN, 0))?;
    let mut is_past = false;
    while !is_past && let Some(block) = blocks.next()? {
        unpack(verified(block)?, &mut |keys, _, _| {
            is_past = keys.as_bytes() >= before;
            if !is_past {
                keys.clone_into(&mut last);
            }
        })?;
    }
    Ok(last)
}

#[cfg(test)]
mod tests {
    use super::super::format;
    use super::*;

    #[test]
    fn blocks_answer_as_one_list_would_while_they_split_and_empty() -> Result<()> {
        let (connection, mut rng) = (Connection::open_in_memory()?, fastrand::Rng::with_seed(1));
        format::create(&connection)?;
        let texts: Vec<_> = (0..300).map(|it| format!("{it:03}é{it:030}")).collect();
        let (mut all, mut positions) = (Vec::<Posting<'_>>::new(), 1..);
        for round in 1..=30 {
            // One enactment fills several blocks, and the others begin in no order but mostly late.
            let mut posting = |position| match rng.usize(..20 * round) {
                place if place % 2 == 0 => (&*texts[7], 1, position),
                place => (&*texts[place / 2], rng.i64(1..3), position),
            };
            let mut new: Vec<_> = positions.by_ref().take(200).map(&mut posting).collect();
            new.sort_unstable();
            add(&connection, &new)?;
            all.extend(new);
            all.sort_unstable();

            for keys in [&texts[7], &texts[rng.usize(..300)], &texts[rng.usize(..20)]] {
                let (history, after) = (rng.bool().then_some(1), rng.i64(..2000).max(0));
                let is_wanted = |it: &&Posting<'_>| {
                    it.0 == keys && history.is_none_or(|id| id == it.1) && it.2 > after
                };
                let expected: Vec<_> = all.iter().filter(is_wanted).map(|it| it.2).collect();
                assert_eq!(find(&connection, keys, history, after)?, expected);
                let earlier = all.iter().rfind(|it| it.0 < keys.as_str());
                let found = last(&connection, keys.as_bytes())?;
                assert_eq!(found, earlier.map_or("", |it| it.0));
            }
            let (keys, history, _) = all[rng.usize(..all.len())];
            if keys != texts[7] || round > 20 {
                let gone = all.extract_if(.., |it| (it.0, it.1) == (keys, history));
                let gone: Vec<_> = gone.map(|it| it.2).collect();
                assert_eq!(remove(&connection, keys, history)?, gone);
            }
        }
        let sql = "SELECT count(*), max(length(postings)) FROM enact_by_keys";
        let (count, longest): (i64, i64) = connection.query_row(sql, [], |row| row.try_into())?;
        assert!((10..100).contains(&count) && longest < 1000);
        for (keys, history, _) in all {
            remove(&connection, keys, history)?;
        }
        assert_eq!(last(&connection, &[0xff])?, "");
        Ok(())
    }

    #[test]
    fn a_block_that_is_damaged_is_an_error() {
        let mut packed = Packed::new(&[("a", 1, 300), ("a", 1, 301)], FULL).bytes;
        // Even one whose checksum is right.
        packed.truncate(packed.len() - 8);
        assert!(Block::unpack(&packed).is_ok());
        assert!((0..packed.len()).all(|end| Block::unpack(&packed[..end]).is_err()));
        assert!(Block::unpack(&[0; 9]).is_err());
    }
}
