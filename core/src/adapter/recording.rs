//! How systems and instances enter the history, and what follows from them.

use super::automaton::NodeId;
use super::forms::Update;
use super::history::{EnactmentId, Home};
use super::instance::{Instance, to_form};
use super::refusal::Refusal;
use super::state::{Adapter, Change};
use super::view::View;

impl Adapter {
    /// Starts an empty history for a system that it does not have yet. The messages that need no
    /// `in` value are enabled there.
    pub fn add_system(&mut self, system: usize) -> Change {
        let mut change = Change::default();
        for (id, message) in self.plan.protocol.messages.iter().enumerate() {
            if message.sender == self.plan.role && message.ins.is_empty() {
                let form = self.catalogue.stamp(to_form(id, system, &[]), 0);
                self.catalogue.open(id);
                self.catalogue.enter(&form);
                change.added.push(form);
            }
        }
        change
    }

    /// # Errors
    /// If the role must not accept the instance.
    #[inline]
    pub fn receive(&mut self, instance: Instance) -> Result<Change, Refusal> {
        // A change is large, and this way it is made where the caller wants it.
        let mut change = Change::default();
        self.receive_into(instance, &mut change)?;
        Ok(change)
    }

    /// The same, into a change that is empty.
    ///
    /// # Errors
    /// If the role must not accept the instance.
    pub fn receive_into(&mut self, instance: Instance, change: &mut Change) -> Result<(), Refusal> {
        if self.plan.message(instance.message()).receiving.is_none() {
            return Err(self.wrong_party(instance.message(), "receive"));
        }
        if let Some(member) = &self.plan.member {
            self.check_recipient(member, &instance)?;
        }
        let home = self.history.home_for_other(&self.plan, &instance);
        let next = self.known_reception(home.ok(), &instance);
        if next.is_some() || self.check_reception(home.ok(), &instance)? {
            self.record(instance, (home, next), self.history.clock(), change);
            self.conclude(change);
        }
        Ok(())
    }

    /// Returns whether it is new.
    #[inline(never)]
    pub(super) fn check_reception(
        &self,
        home: Option<EnactmentId>,
        instance: &Instance,
    ) -> Result<bool, Refusal> {
        let Some(receiving) = &self.plan.message(instance.message()).receiving else {
            return Err(self.wrong_party(instance.message(), "receive"));
        };
        let (view, mut probe) = (self.view(instance.system(), home, None), instance.probe());
        if view.holds(instance.message(), &probe) {
            return Ok(false);
        }
        view.check_reception(instance.message(), receiving, &mut probe)
            .map_err(|fault| fault.refusal(&self.plan, instance, "accepted"))?;
        Ok(true)
    }

    /// `next` is where it leads in the automaton, if the caller has found that.
    #[inline(always)]
    #[allow(clippy::inline_always, reason = "a call would copy the instance twice")]
    pub(super) fn record(
        &mut self,
        mut instance: Instance,
        (home, next): (Home, Option<NodeId>),
        sequence: u64,
        change: &mut Change,
    ) {
        instance.sequence = sequence;
        let home = self.history.insert(&self.plan, &instance, home);
        match next {
            Some(next) => self.history.enactment_mut(home).node = next,
            None => self.advance(home, &instance),
        }
        change.instances.push((home, instance));
    }

    /// Works out what follows from the instances that a change has recorded.
    #[inline]
    pub(super) fn conclude(&mut self, change: &mut Change) {
        for position in 0..change.instances.len() {
            if !self.conclude_known(position, change) {
                self.conclude_by_rules(position, change);
            }
        }
    }

    #[inline(never)]
    fn conclude_by_rules(&mut self, position: usize, change: &mut Change) {
        let (home, ref instance) = change.instances[position];
        let mut local = self.history.enactment_mut(home).forms.take();
        let mut update = Update {
            view: View::new(&self.plan, &self.history, instance.system(), Some(home)),
            instance,
            local: &mut local,
            catalogue: &mut self.catalogue,
            added: &mut change.added,
            removed: &mut change.removed,
        };
        update.run();
        self.history.enactment_mut(home).forms = local;
        self.settle(home, instance);
        (self.history.enactment_mut(home)).note_completion(change, position);
    }

    /// Notes how far an enactment is complete, after a new instance. An instance that has what it
    /// needs always will, so each is passed once.
    #[inline]
    fn settle(&mut self, id: EnactmentId, new: &Instance) {
        let (plan, enactment) = (&self.plan, self.history.enactment(id));
        // Only a chain of enclosing instances lets one help that does not carry the parameter.
        if enactment.is_open
            && let Some(&awaited) = plan.required.get(usize::from(enactment.awaited))
            && !plan.has_local_keys
            && !plan.layouts[new.message()].carries(awaited)
        {
            return;
        }
        let view = View::new(plan, &self.history, new.system(), Some(id));
        let (passed, awaited) = view.settle(enactment.instances.since(enactment.settled as usize));
        let enactment = self.history.enactment_mut(id);
        enactment.settled += passed;
        enactment.awaited = awaited
            .and_then(|it| it.try_into().ok())
            .unwrap_or(u16::MAX);
    }
}
