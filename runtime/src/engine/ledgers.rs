//! When a role recorded each message of the enactments in memory, if it has commitments to judge.

use std::sync::Arc;

use enact_core::commitment::{Ledger, Rules};

use crate::adapter::{Adapter, Change, EnactmentId, Instance};

/// Stored messages. If their role has no commitments, they come without times.
#[derive(Default)]
pub(crate) struct Timeline {
    pub(crate) instances: Vec<Instance>,
    /// By instance.
    pub(crate) times: Vec<i64>,
    /// When a deadline has fired a trigger, each after any instance of its enactment.
    pub(crate) reviews: Vec<(Instance, i64)>,
}

/// One role's. They enter and leave memory with their enactments.
pub(super) struct Ledgers {
    rules: Option<Arc<Rules>>,
    /// By the position of the enactment.
    all: Vec<Ledger>,
}

impl Ledgers {
    pub(super) fn new(rules: Option<Arc<Rules>>) -> Self {
        let all = Vec::new();
        Self { rules, all }
    }

    pub(super) fn get(&mut self, id: EnactmentId) -> &mut Ledger {
        if self.all.len() <= id.position() {
            self.all.resize_with(id.position() + 1, Ledger::default);
        }
        &mut self.all[id.position()]
    }

    pub(super) fn find(&self, id: EnactmentId) -> Option<&Ledger> {
        self.all.get(id.position())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Ledger> {
        self.all.iter()
    }

    pub(super) fn remove(&mut self, id: EnactmentId) {
        if let Some(ledger) = self.all.get_mut(id.position()) {
            *ledger = Ledger::default();
        }
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
    }

    /// Has `load` give stored messages to the adapter, and takes the times of those that are new to it.
    ///
    /// Whoever stored a row had fired the triggers for all that was reached by its time.
    pub(super) fn take_up(
        &mut self,
        adapter: &mut Adapter,
        timeline: Timeline,
        load: impl FnOnce(&mut Adapter, Vec<Instance>) -> Change,
    ) -> Change {
        let Some(rules) = self.rules.clone() else {
            return load(adapter, timeline.instances);
        };
        let change = load(adapter, timeline.instances.clone());
        let mut stored = timeline.instances.iter().zip(timeline.times);
        for (id, instance) in &change.instances {
            if let Some((_, time)) = stored.find(|it| it.0 == instance) {
                let ledger = self.get(*id);
                ledger.record(&rules, instance, time);
                ledger.skip_to(time);
            }
        }
        for (instance, time) in &timeline.reviews {
            if let Some(id) = adapter.enactment_of(instance) {
                self.get(id).skip_to(*time);
            }
        }
        change
    }
}

impl Timeline {
    pub(crate) fn append(&mut self, later: Self) {
        self.instances.extend(later.instances);
        self.times.extend(later.times);
        self.reviews.extend(later.reviews);
    }
}

impl From<Vec<Instance>> for Timeline {
    fn from(instances: Vec<Instance>) -> Self {
        Self {
            instances,
            ..Self::default()
        }
    }
}
