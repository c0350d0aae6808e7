//! A hash index on some slots of one message, with constant-time insertion and removal.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::instance::Instance;
use super::table::Query;
use crate::value::Value;

/// Rows whose values hash alike form a ring, in order of insertion.
#[derive(Debug)]
pub(super) struct Index {
    message: usize,
    by_system: bool,
    slots: Box<[usize]>,
    hasher: RandomState,
    /// Each ring's hash and first row.
    rings: HashTable<(u32, u32)>,
    /// By row.
    neighbours: Vec<Neighbours>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Neighbours {
    before: u32,
    after: u32,
}

impl Index {
    /// An empty index that serves queries of this shape.
    pub(super) fn like(query: &Query<'_>) -> Self {
        Self {
            message: query.message,
            by_system: query.system.is_some(),
            slots: query.values.iter().map(|&(slot, _)| slot).collect(),
            hasher: RandomState::default(),
            rings: HashTable::new(),
            neighbours: Vec::new(),
        }
    }

    pub(super) fn serves(&self, query: &Query<'_>) -> bool {
        self.message == query.message
            && self.by_system == query.system.is_some()
            && self
                .slots
                .iter()
                .eq(query.values.iter().map(|(slot, _)| slot))
    }

    pub(super) fn first(&self, query: &Query<'_>) -> Option<u32> {
        let hash = digest(
            &self.hasher,
            query.system,
            query.values.iter().map(|&(_, value)| value),
        );
        self.rings
            .find(spread(hash), |ring| ring.0 == hash)
            .map(|ring| ring.1)
    }

    /// The next row in `row`'s ring, which after the last is the first.
    pub(super) fn after(&self, row: u32) -> u32 {
        self.neighbours[row as usize].after
    }

    pub(super) fn insert(&mut self, row: u32, instance: &Instance) {
        let Some(hash) = self.hash(instance) else {
            return;
        };
        if self.neighbours.len() <= row as usize {
            self.neighbours
                .resize(row as usize + 1, Neighbours::default());
        }
        match self
            .rings
            .entry(spread(hash), |ring| ring.0 == hash, |ring| spread(ring.0))
        {
            Entry::Vacant(entry) => {
                entry.insert((hash, row));
                self.join(row, row);
            }
            Entry::Occupied(entry) => {
                let first = entry.get().1;
                self.join(self.neighbours[first as usize].before, row);
                self.join(row, first);
            }
        }
    }

    pub(super) fn remove(&mut self, row: u32, instance: &Instance) {
        let Some(hash) = self.hash(instance) else {
            return;
        };
        let Neighbours { before, after } = self.neighbours[row as usize];
        self.join(before, after);
        if let Ok(mut ring) = self
            .rings
            .find_entry(spread(hash), |ring| *ring == (hash, row))
        {
            if after == row {
                ring.remove();
            } else {
                ring.get_mut().1 = after;
            }
        }
    }

    fn join(&mut self, before: u32, after: u32) {
        self.neighbours[before as usize].after = after;
        self.neighbours[after as usize].before = before;
    }

    fn hash(&self, instance: &Instance) -> Option<u32> {
        (instance.message() == self.message).then(|| {
            let values = self
                .slots
                .iter()
                .filter_map(|&slot| instance.values.get(slot));
            digest(
                &self.hasher,
                self.by_system.then(|| instance.system()),
                values,
            )
        })
    }
}

/// Half a hash keeps the tables small. Rows that collide are told apart by their values.
pub(super) fn digest<'a>(
    hasher: &RandomState,
    system: Option<usize>,
    values: impl Iterator<Item = &'a Value>,
) -> u32 {
    let mut state = hasher.build_hasher();
    state.write_usize(system.unwrap_or_default());
    values.for_each(|value| value.hash(&mut state));
    (state.finish() >> 32) as u32
}

/// The table reads both ends of a hash.
pub(super) fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
