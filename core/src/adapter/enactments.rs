//! Enactments as wholes: whether they are complete, and how they leave memory and come back.

use super::catalogue::Catalogue;
use super::history::EnactmentId;
use super::instance::Instance;
use super::state::{Adapter, Change};
use super::view::View;
use crate::value::Value;

impl Adapter {
    /// Says which enactment the next steps are probably in, which makes it quick to find.
    #[inline]
    pub fn turn_to(&self, enactment: Option<EnactmentId>) {
        if let Some(id) = enactment {
            self.history.likely.set(id);
        }
    }

    /// The keys that are common to all of the role's messages.
    #[inline]
    pub fn common_keys(&self) -> &[usize] {
        &self.plan.common_keys
    }

    /// The values that name the enactment of an instance. A form may lack some.
    pub fn common_values<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = &'a Value> {
        self.plan.common_values(instance)
    }

    /// Whether it is an instance, or a form that belongs to one enactment.
    #[inline]
    pub fn names_enactment(&self, instance: &Instance) -> bool {
        self.plan.names_enactment(instance)
    }

    /// Whether each public `out` that the role can see is bound, for every combination of keys
    /// that it knows.
    #[inline]
    pub fn is_complete(&self, enactment: EnactmentId) -> bool {
        !self.history.enactment(enactment).is_open
    }

    /// The public `out`s that an enactment lacks, each with the instance for whose keys it does.
    pub fn unbound(&self, id: EnactmentId) -> impl Iterator<Item = (usize, &Instance)> {
        let enactment = self.history.enactment(id);
        enactment
            .instances
            .since(enactment.settled as usize)
            .flat_map(move |instance| {
                let view = View::new(&self.plan, &self.history, instance.system(), Some(id));
                let required = self.plan.required.iter().enumerate();
                let unbound = required.filter(move |it| !view.is_bound(instance, it.0));
                unbound.map(move |(_, &parameter)| (parameter, instance))
            })
    }

    /// Whether every rule looks within one enactment, so that the others need not be in memory.
    pub fn is_confined(&self) -> bool {
        self.plan.is_confined()
    }

    /// Advances with every change to the history.
    #[inline]
    pub fn clock(&self) -> u64 {
        self.history.clock()
    }

    /// How many enactments are in memory.
    #[inline]
    pub fn resident(&self) -> usize {
        self.history.len()
    }

    /// Each enactment with its system, and the clock at its last change.
    pub fn enactments(&self) -> impl Iterator<Item = (u64, EnactmentId, usize)> {
        let all = self.history.enactments();
        all.filter_map(|(id, enactment)| {
            Some((
                enactment.touched,
                id,
                enactment.instances.since(0).next()?.system(),
            ))
        })
    }

    /// The clock at an enactment's last change, or 0 if it has left.
    #[inline]
    pub fn last_change(&self, id: EnactmentId) -> u64 {
        self.history.enactment(id).touched
    }

    /// Whether an enactment is sure to have begun since the clock showed this, and not been loaded.
    #[inline]
    pub fn began_since(&self, id: EnactmentId, clock: u64) -> bool {
        let first = self.history.enactment(id).instances.since(0).next();
        first.is_some_and(|it| it.sequence >= clock && it.sequence > self.history.horizon)
    }

    /// An enactment's value for the first of the common keys.
    pub fn first_key(&self, id: EnactmentId) -> Option<&Value> {
        let first = self.history.enactment(id).instances.since(0).next()?;
        self.common_values(first).next()
    }

    pub fn size(&self, enactment: EnactmentId) -> usize {
        self.history.enactment(enactment).instances.len()
    }

    /// Takes up instances that were accepted before, without checking them.
    pub fn load(&mut self, instances: impl IntoIterator<Item = Instance>) -> Change {
        // They may have arrived, and left, since a decision began, which then is stale.
        self.insert_unchecked(instances, self.history.horizon)
    }

    /// The same, for instances that are news to every draft that has begun.
    pub fn catch_up(&mut self, instances: Vec<Instance>) -> Change {
        self.insert_unchecked(instances, self.clock())
    }

    /// Drops every enactment, form and system. The clock goes on.
    pub fn clear(&mut self) {
        self.history = self.history.successor(&self.plan);
        self.catalogue = Catalogue::new(&self.plan);
    }

    fn insert_unchecked(
        &mut self,
        instances: impl IntoIterator<Item = Instance>,
        sequence: u64,
    ) -> Change {
        let mut change = Change::default();
        for instance in instances {
            let home = self.history.home_for(&self.plan, &instance);
            // A commit that was reported as failed, and so repeated, may have been stored twice.
            if !self
                .view(instance.system(), home.ok(), None)
                .holds(instance.message(), &instance.probe())
            {
                self.record(instance, (home, None), sequence, &mut change);
            }
        }
        self.conclude(&mut change);
        change
    }

    /// Drops an enactment of a confined role, and tells `had_forms` of each message that had forms there.
    pub fn evict(&mut self, id: EnactmentId, mut had_forms: impl FnMut(usize)) {
        for message in 0..self.plan.protocol.messages.len() {
            let forms: Vec<_> = (self.local_forms(self.history.enactment(id), message)).collect();
            for form in &forms {
                self.catalogue.strike(&self.plan, form);
            }
            if !forms.is_empty() {
                had_forms(message);
            }
        }
        self.history.remove(&self.plan, id);
    }
}
