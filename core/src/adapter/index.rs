//! A hash index on some slots of a message, with constant-time insertion and removal.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::instance::Instance;
use crate::value::Value;

/// Messages that are this far apart share their indexes, so that a table of thousands of kinds has
/// no more than one of dozens.
const SHARED: usize = 64;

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
    pub(super) fn new(message: usize, by_system: bool, slots: impl Iterator<Item = usize>) -> Self {
        Self {
            message: message % SHARED,
            by_system,
            slots: slots.collect(),
            hasher: RandomState::default(),
            rings: HashTable::new(),
            neighbours: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn serves(
        &self,
        message: usize,
        by_system: bool,
        slots: impl ExactSizeIterator<Item = usize>,
    ) -> bool {
        (self.message, self.by_system, self.slots.len())
            == (message % SHARED, by_system, slots.len())
            && slots.zip(&self.slots).all(|(a, b)| a == *b)
    }

    #[inline]
    pub(super) fn first<'a>(
        &self,
        message: usize,
        system: Option<usize>,
        values: impl Iterator<Item = &'a Value>,
    ) -> Option<u32> {
        let hash = digest(&self.hasher, salt(message, system), values);
        self.rings
            .find(spread(hash), |ring| ring.0 == hash)
            .map(|ring| ring.1)
    }

    /// The next row in `row`'s ring, which after the last is the first.
    pub(super) fn after(&self, row: u32) -> u32 {
        self.neighbours[row as usize].after
    }

    #[inline]
    pub(super) fn insert(&mut self, row: u32, instance: &Instance) {
        if instance.message() % SHARED == self.message {
            self.link(row, self.hash(instance));
        }
    }

    fn link(&mut self, row: u32, hash: u32) {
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
        if instance.message() % SHARED != self.message {
            return;
        }
        let hash = self.hash(instance);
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

    fn hash(&self, instance: &Instance) -> u32 {
        let values = self
            .slots
            .iter()
            .filter_map(|&slot| instance.values.get(slot));
        let system = self.by_system.then(|| instance.system());
        digest(&self.hasher, salt(instance.message(), system), values)
    }
}

#[inline]
fn salt(message: usize, system: Option<usize>) -> u64 {
    (message as u64) << 32 | system.unwrap_or_default() as u64
}

/// Half a hash keeps the tables small. Rows that collide are told apart by their values.
#[inline]
pub(super) fn digest<'a>(
    hasher: &RandomState,
    salt: u64,
    values: impl Iterator<Item = &'a Value>,
) -> u32 {
    let mut state = hasher.build_hasher();
    state.write_u64(salt);
    for value in values {
        value.hash(&mut state);
    }
    (state.finish() >> 32) as u32
}

/// The table reads both ends of a hash.
pub(super) fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
