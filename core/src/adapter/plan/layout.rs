//! Where some values have each parameter.

use crate::collections::SharedSort;
use crate::schema::Message;

#[derive(Debug)]
pub(in crate::adapter) struct Layout {
    /// In order of parameter, since a message may have thousands.
    places: Vec<Place>,
    pub(super) keys: Vec<usize>,
    /// How many of the first slots hold `in` values.
    pub(super) ins: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) parameter: usize,
    pub(super) slot: usize,
    pub(super) is_key: bool,
}

impl Layout {
    /// `carried` has the parameter of each slot.
    pub(in crate::adapter) fn new(
        carried: impl Iterator<Item = usize>,
        ins: usize,
        keys: Vec<usize>,
    ) -> Self {
        let places = carried.enumerate().map(|(slot, parameter)| Place {
            parameter,
            slot,
            is_key: false,
        });
        let mut places: Vec<Place> = places.collect();
        places.shared_sort_by_key(|place| place.parameter);
        for key in &keys {
            if let Ok(position) = places.binary_search_by_key(key, |place| place.parameter) {
                places[position].is_key = true;
            }
        }
        Self { places, keys, ins }
    }

    pub(super) fn of(message: &Message) -> Self {
        Self::new(message.carried(), message.ins.len(), message.keys.clone())
    }

    pub(super) fn places(&self) -> &[Place] {
        &self.places
    }

    pub(super) fn place(&self, parameter: usize) -> Option<Place> {
        let position = (self.places).binary_search_by_key(&parameter, |place| place.parameter);
        position.ok().map(|position| self.places[position])
    }

    pub(in crate::adapter) fn slot(&self, parameter: usize) -> Option<usize> {
        self.place(parameter).map(|place| place.slot)
    }

    pub(in crate::adapter) fn carries(&self, parameter: usize) -> bool {
        self.place(parameter).is_some()
    }

    pub(in crate::adapter) fn is_key(&self, parameter: usize) -> bool {
        self.place(parameter).is_some_and(|place| place.is_key)
    }

    pub(super) fn takes(&self, parameter: usize) -> bool {
        self.slot(parameter).is_some_and(|slot| slot < self.ins)
    }

    pub(super) fn binds(&self, parameter: usize) -> bool {
        self.slot(parameter).is_some_and(|slot| slot >= self.ins)
    }
}
