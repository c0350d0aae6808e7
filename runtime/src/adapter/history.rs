//! What one role has sent and received, kept by enactment.

use std::cell::OnceCell;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::index::{digest, spread};
use super::instance::{Instance, narrow};
use super::plan::Plan;
use super::table::Table;
use crate::value::Value;

/// An enactment's position among those of one adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnactmentId(u32);

#[derive(Debug)]
pub(super) struct History {
    /// None is empty: the first instance of each has its keys.
    enactments: Vec<Table>,
    by_keys: HashTable<(u32, EnactmentId)>,
    hasher: RandomState,
    /// Each message's instances from every enactment, gathered once something looks across them.
    everywhere: Box<[OnceCell<Table>]>,
    len: u64,
}

impl History {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            enactments: Vec::new(),
            by_keys: HashTable::new(),
            hasher: RandomState::default(),
            everywhere: plan
                .protocol
                .messages
                .iter()
                .map(|_| OnceCell::new())
                .collect(),
            len: 0,
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn enactment(&self, id: EnactmentId) -> &Table {
        &self.enactments[id.0 as usize]
    }

    /// The enactment that has these values for the plan's common keys.
    pub(super) fn locate<'a>(
        &self,
        plan: &Plan,
        system: usize,
        keys: &(impl Iterator<Item = &'a Value> + Clone),
    ) -> Option<EnactmentId> {
        let hash = digest(&self.hasher, Some(system), keys.clone());
        let found = self.by_keys.find(spread(hash), |&(other, id)| {
            other == hash
                && self.enactment(id).since(0).next().is_some_and(|first| {
                    first.system() == system
                        && plan
                            .common_values(first)
                            .zip(keys.clone())
                            .all(|(a, b)| a == b)
                })
        });
        found.map(|&(_, id)| id)
    }

    /// The enactment of an instance, or of a form that has all the common keys.
    pub(super) fn home_of(&self, plan: &Plan, instance: &Instance) -> Option<EnactmentId> {
        let keys = plan.common_values(instance);
        let complete = keys.clone().count() == plan.common_keys.len();
        complete.then(|| self.locate(plan, instance.system(), &keys))?
    }

    pub(super) fn everywhere(&self, message: usize) -> &Table {
        self.everywhere[message].get_or_init(|| {
            let all = self
                .enactments
                .iter()
                .flat_map(|enactment| enactment.since(0));
            let mut instances: Vec<_> = all
                .filter(|instance| instance.message() == message)
                .collect();
            instances.sort_by_key(|instance| instance.sequence);
            let mut table = Table::default();
            for instance in instances {
                table.push(instance.clone());
            }
            table
        })
    }

    /// Records an instance, and gives it its sequence. `home` is what `home_of` returns for it.
    pub(super) fn insert(
        &mut self,
        plan: &Plan,
        instance: &mut Instance,
        home: Option<EnactmentId>,
    ) -> EnactmentId {
        instance.sequence = self.len;
        self.len += 1;
        let home = home.unwrap_or_else(|| {
            let id = EnactmentId(narrow(self.enactments.len()));
            let hash = digest(
                &self.hasher,
                Some(instance.system()),
                plan.common_values(instance),
            );
            self.by_keys
                .insert_unique(spread(hash), (hash, id), |entry| spread(entry.0));
            self.enactments.push(Table::default());
            id
        });
        self.enactments[home.0 as usize].push(instance.clone());
        if let Some(table) = self.everywhere[instance.message()].get_mut() {
            table.push(instance.clone());
        }
        home
    }
}
