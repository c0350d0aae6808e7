//! The enabled forms, updated from each new instance alone.
//!
//! What is known only grows, and so does what is bound. So a form is enabled at most once: when
//! its last `in` value becomes known, unless something has stopped it by then.

use smallvec::SmallVec;

use super::catalogue::{Catalogue, Forms};
use super::instance::{Instance, open_probe, same, to_form};
use super::plan::{Effect, Sending, Slots, Trigger};
use super::view::View;
use crate::value::Value;

pub(super) type FormList = SmallVec<[Instance; 2]>;

/// Brings the forms up to date with an instance that the history already holds.
pub(super) struct Update<'a, 'h> {
    pub(super) view: View<'h>,
    pub(super) instance: &'h Instance,
    /// The local forms of its enactment.
    pub(super) local: &'a mut Option<Box<Forms>>,
    pub(super) catalogue: &'a mut Catalogue,
    pub(super) added: &'a mut FormList,
    pub(super) removed: &'a mut FormList,
}

impl<'h> Update<'_, 'h> {
    pub(super) fn run(&mut self) {
        let (view, values) = (self.view, self.instance.probe());
        for effect in view.effects(self.instance.message()) {
            if let Some(sending) = &view.plan.message(effect.message).sending {
                self.take_effect(&effect, sending, &values);
            }
        }
        self.local.take_if(|forms| forms.is_empty());
    }

    fn take_effect(&mut self, effect: &Effect, sending: &'h Sending, values: &[Option<&'h Value>]) {
        let (view, instance, message) = (self.view, self.instance, effect.message);
        let mut anchors = if effect.chained {
            view.anchors(sending, instance)
        } else {
            Vec::new()
        };
        let is_first = |trigger: &&Trigger| {
            let earliest = (trigger.alike.as_ref()).and_then(|alike| view.first(alike, values));
            earliest.is_none_or(|earliest| same(earliest, instance))
        };
        let seed = |trigger: &Trigger| {
            let mut seed = open_probe(sending.ins.len());
            for &(slot, there) in &trigger.columns {
                seed[slot] = values[there];
            }
            seed
        };

        if self.keeper(message, sending).is_some() {
            for trigger in effect.disables.iter().filter(is_first) {
                self.disable(message, sending, &seed(trigger), trigger.blocks);
            }
            for anchor in &anchors {
                self.disable(message, sending, anchor, false);
            }
        }
        let mut enable = |seed: &mut [Option<&'h Value>], known| {
            view.each_enabled(sending, seed, known, &mut |form| {
                self.enable(message, sending, form);
            });
        };
        for trigger in effect.enables.iter().filter(is_first) {
            enable(&mut seed(trigger), trigger.known);
        }
        for anchor in &mut anchors {
            enable(anchor, Slots::default());
        }
    }

    /// The set that has the forms of `message` that this instance can affect.
    fn keeper(&mut self, message: usize, sending: &'h Sending) -> Option<&mut Forms> {
        if sending.is_local {
            self.local.as_deref_mut()
        } else {
            self.catalogue.open(message);
            self.catalogue.forms_of(message)
        }
    }

    /// The system that the keeper must be asked for, unless it is of one enactment.
    fn system(&self, sending: &'h Sending) -> Option<usize> {
        (!sending.is_local).then_some(self.view.system)
    }

    /// Removes the forms that agree with `seed` and have been stopped, as all have if `is_sure`.
    fn disable(
        &mut self,
        message: usize,
        sending: &'h Sending,
        seed: &[Option<&Value>],
        is_sure: bool,
    ) {
        let (view, start, system) = (self.view, self.removed.len(), self.system(sending));
        let Some(forms) = self.keeper(message, sending) else {
            return;
        };
        let mut stopped: SmallVec<[usize; 4]> = SmallVec::new();
        let query = || view.plan.agreeing(message, system, seed);
        forms.each_agreeing((message, view.system, seed), query, |row, form| {
            if is_sure {
                return stopped.push(row);
            }
            let view = if sending.is_local {
                view
            } else {
                view.moved_to(form)
            };
            if view.check_form(sending, &form.probe()).is_err() {
                stopped.push(row);
            }
        });
        for &row in &stopped {
            if let Some(form) = self.keeper(message, sending).and_then(|it| it.remove(row)) {
                self.removed.push(form);
            }
        }
        for form in self.removed[start..].iter().filter(|_| sending.is_local) {
            self.catalogue.strike(view.plan, form);
        }
    }

    /// Adds an enabled form, unless it is there.
    fn enable(&mut self, message: usize, sending: &'h Sending, values: &[Option<&Value>]) {
        let (view, system) = (self.view, self.system(sending));
        if let Some(forms) = self.keeper(message, sending) {
            let (query, mut is_there) = (|| view.plan.identifying(message, system, values), false);
            forms.each_agreeing((message, view.system, values), query, |_, _| {
                is_there = true;
            });
            if is_there {
                return;
            }
        }
        let form = to_form(message, view.system, values);
        let form = self.catalogue.stamp(form, self.instance.sequence);
        if sending.is_local {
            self.local.get_or_insert_default().add(form.clone());
        }
        self.catalogue.enter(&form);
        self.added.push(form);
    }
}
