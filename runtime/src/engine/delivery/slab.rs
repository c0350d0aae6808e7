//! Values by task, kept close together.
//!
//! A hash table of large values scatters them over several times their size, and most look-ups
//! then miss the processor's cache. Here a place that has just been freed is the next to be used. The
//! places whose tasks hash alike form a chain, which costs a fraction of a table of their positions.

use crate::engine::ids::TaskId;

/// Ends a chain. No place has this position.
const END: usize = usize::MAX;

pub(super) struct Slab<T> {
    /// The first place of each chain. Their number is a power of two, and at least that of the places.
    chains: Vec<usize>,
    places: Vec<Place<T>>,
    /// The first of the chain of empty places.
    free: usize,
    len: usize,
}

struct Place<T> {
    id: TaskId,
    next: usize,
    value: Option<T>,
}

impl<T> Slab<T> {
    pub(super) fn new() -> Self {
        Self {
            chains: vec![END; 16],
            places: Vec::new(),
            free: END,
            len: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The agent numbers its own tasks, one after another, and this spreads such numbers evenly.
    #[inline]
    #[allow(
        clippy::cast_possible_truncation,
        reason = "it is below the number of chains"
    )]
    fn chain(&self, id: TaskId) -> usize {
        (id.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - self.chains.len().trailing_zeros()))
            as usize
    }

    /// The position of a task's place, and of the one before it in its chain.
    #[inline]
    fn find(&self, id: TaskId) -> Option<(usize, usize)> {
        let (mut position, mut before) = (self.chains[self.chain(id)], END);
        loop {
            let place = self.places.get(position)?;
            if place.id == id {
                return Some((position, before));
            }
            (position, before) = (place.next, position);
        }
    }

    #[inline]
    pub(super) fn get(&self, id: TaskId) -> Option<&T> {
        self.places[self.find(id)?.0].value.as_ref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: TaskId) -> Option<&mut T> {
        let (position, _) = self.find(id)?;
        self.places[position].value.as_mut()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.places.iter().filter_map(|it| it.value.as_ref())
    }

    #[inline]
    pub(super) fn insert_with(&mut self, id: TaskId, make: impl FnOnce() -> T) {
        let position = self.find(id).map_or_else(|| self.occupy(id), |it| it.0);
        let place = &mut self.places[position].value;
        *place = None;
        // Unlike an assignment, this makes the value in its place.
        place.get_or_insert_with(make);
    }

    #[inline]
    fn occupy(&mut self, id: TaskId) -> usize {
        if self.free == END {
            self.grow();
        }
        let position = self.free;
        self.free = self.places[position].next;
        self.link(position, id);
        self.len += 1;
        position
    }

    #[inline]
    fn link(&mut self, position: usize, id: TaskId) {
        let (chain, place) = (self.chain(id), &mut self.places[position]);
        (place.id, place.next) = (id, std::mem::replace(&mut self.chains[chain], position));
    }

    /// Adds an empty place, where there is none.
    #[cold]
    fn grow(&mut self) {
        if self.places.len() == self.chains.len() {
            self.chains = vec![END; 2 * self.chains.len()];
            for position in 0..self.places.len() {
                self.link(position, self.places[position].id);
            }
        }
        self.free = self.places.len();
        self.places.push(Place {
            id: TaskId(0),
            next: END,
            value: None,
        });
    }

    /// Drops a task's value, unless `look` returns `None` for it.
    #[inline]
    pub(super) fn remove_if<R>(
        &mut self,
        id: TaskId,
        look: impl FnOnce(&T) -> Option<R>,
    ) -> Option<R> {
        let ((position, before), chain) = (self.find(id)?, self.chain(id));
        let place = &mut self.places[position];
        let seen = look(place.value.as_ref()?)?;
        place.value = None;
        let after = std::mem::replace(&mut place.next, self.free);
        match self.places.get_mut(before) {
            Some(before) => before.next = after,
            None => self.chains[chain] = after,
        }
        (self.free, self.len) = (position, self.len - 1);
        Some(seen)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_a_map_would_in_no_more_places_than_it_has_needed_at_once() {
        let (mut slab, mut map) = (Slab::new(), BTreeMap::new());
        let (mut rng, mut most) = (fastrand::Rng::with_seed(1), 0);
        let ids: Vec<_> = (0..200)
            .map(|_| TaskId(rng.u64(..)))
            .chain([TaskId(0)])
            .collect();
        for value in 0..5000 {
            let id = *rng.choice(&ids).unwrap();
            match rng.u8(..5) {
                0 => assert_eq!(slab.remove_if(id, |_| None::<()>), None),
                1 | 2 => assert_eq!(slab.remove_if(id, |it| Some(*it)), map.remove(&id)),
                _ => {
                    slab.insert_with(id, || value);
                    map.insert(id, value);
                }
            }
            assert_eq!((slab.get(id), slab.len()), (map.get(&id), map.len()));
            most = most.max(map.len());
        }
        assert!(ids.iter().all(|id| slab.get(*id) == map.get(id)));
        assert_eq!(
            (slab.values().count(), slab.places.len()),
            (map.len(), most)
        );
    }
}
