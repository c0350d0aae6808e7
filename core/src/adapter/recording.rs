//! How systems and instances enter the history, and what follows from them.

use super::forms::Update;
use super::history::EnactmentId;
use super::instance::{Instance, narrow, to_form};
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
                let form = self.catalogue.stamp(to_form(id, system, &[]));
                self.catalogue.open(id);
                self.catalogue.enter(&form);
                change.added.push(form);
            }
        }
        change
    }

    /// # Errors
    /// If the role must not accept the instance.
    pub fn receive(&mut self, instance: Instance) -> Result<Change, Refusal> {
        let Some(receiving) = &self.plan.message(instance.message()).receiving else {
            return Err(self.wrong_party(instance.message(), "receive"));
        };
        if let Some(member) = &self.plan.member {
            self.check_recipient(member, &instance)?;
        }
        let home = self.history.home_of_other(&self.plan, &instance);
        if !self.known(home).is_some_and(|it| it.accepts(&instance)) {
            let (view, mut probe) = (self.view(instance.system(), home, None), instance.probe());
            if view.holds(instance.message(), &probe) {
                return Ok(Change::default());
            }
            view.check_reception(instance.message(), receiving, &mut probe)
                .map_err(|fault| fault.refusal(&self.plan, &instance, "accepted"))?;
        }
        let mut change = Change::default();
        self.record(instance, home, &mut change);
        self.conclude(&mut change);
        Ok(change)
    }

    #[inline]
    pub(super) fn record(
        &mut self,
        mut instance: Instance,
        home: Option<EnactmentId>,
        change: &mut Change,
    ) {
        instance.sequence = self.history.clock();
        change
            .instances
            .push((self.history.insert(&self.plan, &instance, home), instance));
    }

    /// Works out what follows from the instances that a change has recorded.
    #[inline]
    pub(super) fn conclude(&mut self, change: &mut Change) {
        if self.plan.flat.is_none() {
            return self.conclude_generally(change);
        }
        for position in 0..change.instances.len() {
            self.conclude_flat(position, change);
        }
    }

    #[inline(never)]
    fn conclude_generally(&mut self, change: &mut Change) {
        for position in 0..change.instances.len() {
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
        let (mut passed, mut awaited) = (0, None);
        // What is declared last tends to be bound last.
        for instance in enactment.instances.since(enactment.settled as usize) {
            awaited = (0..plan.required.len()).rfind(|&it| !view.is_bound(instance, it));
            if awaited.is_some() {
                break;
            }
            passed += 1;
        }
        let enactment = self.history.enactment_mut(id);
        enactment.settled += narrow(passed);
        enactment.awaited = awaited
            .and_then(|it| it.try_into().ok())
            .unwrap_or(u16::MAX);
    }
}
