//! Values by task, kept close together.
//!
//! A hash table of large values scatters them over several times their size, and most look-ups
//! then miss the processor's cache. Here only their positions are hashed, and a place that has just
//! been freed is the next to be used.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::engine::ids::TaskId;

pub(super) struct Slab<T> {
    positions: HashMap<TaskId, usize>,
    places: Vec<Option<T>>,
    free: Vec<usize>,
}

impl<T> Slab<T> {
    pub(super) fn new() -> Self {
        Self {
            positions: HashMap::default(),
            places: Vec::new(),
            free: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    #[inline]
    pub(super) fn get(&self, id: TaskId) -> Option<&T> {
        self.places[*self.positions.get(&id)?].as_ref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: TaskId) -> Option<&mut T> {
        self.places[*self.positions.get(&id)?].as_mut()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.places.iter().flatten()
    }

    #[inline]
    pub(super) fn insert(&mut self, id: TaskId, value: T) {
        let position = *self.positions.entry(id).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.places.push(None);
                self.places.len() - 1
            })
        });
        self.places[position] = Some(value);
    }

    #[inline]
    pub(super) fn remove_if(&mut self, id: TaskId, may_go: impl FnOnce(&T) -> bool) -> Option<T> {
        let Entry::Occupied(entry) = self.positions.entry(id) else {
            return None;
        };
        let value = self.places[*entry.get()].take_if(|it| may_go(it))?;
        self.free.push(entry.remove());
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_a_map_would_in_no_more_places_than_it_has_had_values_at_once() {
        let (mut slab, mut map) = (Slab::new(), HashMap::default());
        let mut rng = fastrand::Rng::with_seed(1);
        for value in 0..2000 {
            let id = TaskId(rng.u64(..20));
            if rng.bool() {
                slab.insert(id, value);
                map.insert(id, value);
            } else {
                let is_even = map.get(&id).is_some_and(|it| it % 2 == 0);
                let removed = is_even.then(|| map.remove(&id)).flatten();
                assert_eq!(slab.remove_if(id, |it| it % 2 == 0), removed);
            }
            assert_eq!((slab.get(id), slab.len()), (map.get(&id), map.len()));
            assert_eq!(slab.values().sum::<u32>(), map.values().sum::<u32>());
        }
        assert!(slab.places.len() <= 20);
    }
}
