//! What has become of the letters in the folder. It outlasts any one connection.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

/// How many letters are known again if they come twice.
const REMEMBERED: usize = 100_000;

/// A mail in the folder. Its number means another mail once the folder has another `validity`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) validity: u32,
    pub(super) uid: u32,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// The letters that the reader has, each with all its copies.
    held: HashMap<Uuid, BTreeSet<Place>>,
    confirmed: HashSet<Uuid>,
    /// The same, oldest first.
    order: VecDeque<Uuid>,
    to_remove: BTreeSet<Place>,
    /// The first mail that must be looked at again.
    rewind: Option<u32>,
}

impl Ledger {
    /// Whether to give the letter to the reader. A copy shares the fate of the first.
    pub(super) fn admit(&mut self, id: Uuid, place: Place) -> bool {
        if self.confirmed.contains(&id) {
            self.to_remove.insert(place);
            return false;
        }
        let entry = self.held.entry(id);
        let is_new = matches!(entry, Entry::Vacant(_));
        entry.or_default().insert(place);
        is_new
    }

    pub(super) fn settle(&mut self, id: Uuid, is_confirmed: bool) {
        let places = self.held.remove(&id).unwrap_or_default();
        if !is_confirmed {
            for place in places {
                self.look_again(place.uid);
            }
            return;
        }
        self.to_remove.extend(places);
        self.confirmed.insert(id);
        self.order.push_back(id);
        if self.order.len() > REMEMBERED
            && let Some(oldest) = self.order.pop_front()
        {
            self.confirmed.remove(&oldest);
        }
    }

    pub(super) fn look_again(&mut self, uid: u32) {
        self.rewind = Some(self.rewind.map_or(uid, |it| it.min(uid)));
    }

    pub(super) fn take_rewind(&mut self) -> Option<u32> {
        self.rewind.take()
    }

    /// If their removal fails, the next connection finds them again.
    pub(super) fn take_removals(&mut self, validity: u32) -> Vec<u32> {
        let places = std::mem::take(&mut self.to_remove).into_iter();
        let current = places.filter(|it| it.validity == validity);
        current.map(|it| it.uid).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: Uuid = Uuid::from_u128(7);

    fn at(uid: u32) -> Place {
        Place { validity: 1, uid }
    }

    #[test]
    fn a_letter_is_read_until_it_is_confirmed_and_then_every_copy_goes() {
        let mut ledger = Ledger::default();
        assert!(ledger.admit(ID, at(4)) && !ledger.admit(ID, at(5)));
        ledger.settle(ID, false);
        assert_eq!(
            (ledger.take_rewind(), ledger.take_removals(1)),
            (Some(4), vec![])
        );
        assert!(ledger.admit(ID, at(4)) && !ledger.admit(ID, at(5)));
        ledger.settle(ID, true);
        assert!(!ledger.admit(ID, at(9)));
        assert_eq!(
            (ledger.take_rewind(), ledger.take_removals(1)),
            (None, vec![4, 5, 9])
        );
    }

    #[test]
    fn a_number_from_before_the_folder_was_made_anew_removes_nothing() {
        let mut ledger = Ledger::default();
        ledger.admit(ID, at(4));
        ledger.settle(ID, true);
        assert!(ledger.take_removals(2).is_empty());
    }
}
