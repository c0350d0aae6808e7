//! Finds enactments by the hash of their keys.
//!
//! One hash table of a million enactments would miss the processor's caches at each step. Keys mostly
//! rise with time, as fresh UUIDs and counters do, so there is a table for each range of keys, and the
//! enactments that are under way share a small one. Keys that have no order stay in one table, and so
//! do those that come after a key which is far above them.

use hashbrown::HashTable;

use super::index::spread;
use crate::value::Value;

/// The last range ends once it has this many. Its table has room for some that come late.
const FULL: usize = 1600;

/// Where a name is listed.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    pub(super) rank: u128,
    pub(super) hash: u32,
}

/// The place of a first key among the ranges. Equal values have equal ranks.
#[inline]
pub(super) fn rank(key: Option<&Value>) -> u128 {
    match key {
        Some(Value::Int(number)) => number.abs_diff(i64::MIN).into(),
        key => key.and_then(Value::as_uuid).map_or(0, uuid::Uuid::as_u128),
    }
}

#[derive(Debug)]
pub(super) struct Roster<T> {
    /// Each after its lowest rank, which for the first is zero. Only the first may be empty.
    ranges: Vec<(u128, HashTable<(u32, T)>)>,
    highest: u128,
    len: usize,
}

impl<T: Copy + PartialEq> Roster<T> {
    pub(super) fn new() -> Self {
        Self {
            ranges: vec![(0, HashTable::new())],
            highest: 0,
            len: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn range(&self, rank: u128) -> usize {
        match self.ranges.last() {
            Some(last) if last.0 <= rank => self.ranges.len() - 1,
            _ => self.ranges.partition_point(|it| it.0 <= rank) - 1,
        }
    }

    #[inline]
    pub(super) fn find(&self, at: Listing, is_it: impl Fn(T) -> bool) -> Option<T> {
        if at.rank > self.highest {
            return None;
        }
        let table = &self.ranges[self.range(at.rank)].1;
        let found = table.find(spread(at.hash), |it| it.0 == at.hash && is_it(it.1));
        found.map(|it| it.1)
    }

    #[inline]
    pub(super) fn insert(&mut self, at: Listing, item: T) {
        if at.rank > self.highest {
            self.highest = at.rank;
            if self.ranges.last().is_some_and(|it| it.1.len() >= FULL) {
                self.ranges.push((at.rank, HashTable::with_capacity(FULL)));
            }
        }
        let range = self.range(at.rank);
        (self.ranges[range].1).insert_unique(spread(at.hash), (at.hash, item), |it| spread(it.0));
        self.len += 1;
    }

    pub(super) fn remove(&mut self, at: Listing, item: T) {
        let range = self.range(at.rank);
        let table = &mut self.ranges[range].1;
        let Ok(entry) = table.find_entry(spread(at.hash), |it| it.1 == item) else {
            return;
        };
        entry.remove();
        self.len -= 1;
        if table.is_empty() && range > 0 {
            self.ranges.remove(range);
        } else if table.len() < table.capacity() / 8 {
            table.shrink_to_fit(|it| spread(it.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three hashes in four are shared.
    fn listing(key: u32) -> Listing {
        Listing {
            rank: key.into(),
            hash: key / 4,
        }
    }

    #[test]
    fn keys_that_rise_roughly_are_found_until_they_leave_and_take_their_room_with_them() {
        let (mut roster, keys) = (Roster::new(), (0..10_000).map(|it| it ^ 0b10_0101));
        keys.clone().for_each(|it| roster.insert(listing(it), it));
        assert!(roster.ranges.len() > 4);

        let stays = |key: u32| key % 3000 == 2999;
        for key in keys.clone().filter(|it| !stays(*it)) {
            assert_eq!(roster.find(listing(key), |it| it == key), Some(key));
            roster.remove(listing(key), key);
        }
        roster.insert(listing(5000), 5000);
        for key in keys {
            let is_there = roster.find(listing(key), |it| it == key).is_some();
            assert_eq!(is_there, stays(key) || key == 5000, "{key}");
        }
        let room: usize = roster.ranges.iter().map(|it| it.1.capacity()).sum();
        assert!(roster.len() == 4 && room < 100, "{room}");
    }

    #[test]
    fn a_rank_follows_what_a_key_denotes() {
        let read = |text| Value::from_text(text, crate::value::Type::Uuid).unwrap();
        let [lower, upper] = [
            "0193abcd-0000-7000-8000-000000000001",
            "0193ABCD-0000-7000-8000-000000000001",
        ];
        assert_eq!(rank(Some(&read(lower))), rank(Some(&read(upper))));
        assert!([-5, 0, 7].map(|it| rank(Some(&Value::Int(it)))).is_sorted());
    }
}
