//! A short cut for a role whose messages all have the same keys.
//!
//! Its enactment has one instance of a message at most, and one value for a parameter, so a rule
//! is a test of bits and a form need not be kept. An instance that fails a test here goes to the
//! general rules, which have the last word and give the reason.

use super::history::EnactmentId;
use super::instance::{Instance, narrow};
use super::plan::{Bits, Flat};
use super::state::{Adapter, Change};
use super::table::Table;
use super::view::View;
use crate::value::Value;

/// What one enactment knows.
pub(super) struct Known<'h> {
    flat: &'h Flat,
    rows: &'h [Option<Instance>],
    messages: Bits,
    parameters: Bits,
}

impl<'h> Known<'h> {
    #[inline]
    pub(super) fn new(flat: &'h Flat, home: Option<&'h Table>) -> Self {
        let rows = home.map_or(&[][..], Table::rows);
        let (mut messages, mut parameters) = (0, 0);
        for row in rows.iter().flatten() {
            messages |= 1 << row.message();
            parameters |= flat.outlines[row.message()].carried;
        }
        Self {
            flat,
            rows,
            messages,
            parameters,
        }
    }

    /// Whether the instance is new, and may be received.
    #[inline]
    pub(super) fn accepts(&self, instance: &Instance) -> bool {
        let outline = &self.flat.outlines[instance.message()];
        self.messages & outline.rivals == 0
            && outline.vouchers.iter().all(|it| self.messages & it != 0)
            && self.agrees_with(instance)
    }

    /// Whether the instance is new and may be sent, or the form is enabled.
    #[inline]
    pub(super) fn allows(&self, instance: &Instance) -> bool {
        self.enables(instance.message()) && self.agrees_with(instance)
    }

    fn enables(&self, message: usize) -> bool {
        let outline = &self.flat.outlines[message];
        self.parameters & (outline.ins | outline.unbound) == outline.ins
            && self.messages & 1 << message == 0
    }

    fn agrees_with(&self, instance: &Instance) -> bool {
        let compared = &self.flat.outlines[instance.message()].compared;
        compared.iter().all(|&(slot, parameter)| {
            self.parameters & 1 << parameter == 0
                || instance.values.get(slot) == self.value(parameter, self.rows.len())
        })
    }

    /// A parameter's value, as it is spelled in the latest of the first `count` rows that has it.
    #[inline]
    fn value(&self, parameter: usize, count: usize) -> Option<&'h Value> {
        let mut rows = self.rows[..count].iter().rev().flatten();
        rows.find_map(|row| {
            let slots = &self.flat.outlines[row.message()].slots;
            row.values.get(slots[parameter])
        })
    }

    /// The form of `message`, once its `in` values are known. It is the same whenever it is made.
    #[inline]
    pub(super) fn form(&self, message: usize, ins: &[usize]) -> Option<Instance> {
        let outline = &self.flat.outlines[message];
        let mut lacking = outline.ins;
        let position = self.rows.iter().flatten().position(|row| {
            lacking &= !self.flat.outlines[row.message()].carried;
            lacking == 0
        })?;
        let cause = self.rows[position].as_ref()?;
        let values = if outline.like_its_form & 1 << cause.message() == 0 {
            let values = ins.iter().map(|&it| self.value(it, position + 1));
            values.map(Value::or_null).collect()
        } else {
            cause.values.clone()
        };
        let mut form = Instance::new(message, cause.system(), values);
        form.sequence = cause.sequence;
        Some(form)
    }
}

impl Adapter {
    #[inline]
    pub(super) fn known(&self, home: Option<EnactmentId>) -> Option<Known<'_>> {
        let home = home.map(|home| &self.history.enactment(home).instances);
        Some(Known::new(self.plan.flat.as_ref()?, home))
    }

    /// Lets changes leave out the forms of the messages that are not `wanted`.
    pub fn list_forms_of(&mut self, wanted: impl Fn(usize) -> bool) {
        let sent = self.plan.flat.iter().flat_map(|_| &self.plan.sent);
        self.unlisted = (sent.filter(|&&it| !wanted(it))).fold(0, |bits, it| bits | 1 << it);
    }

    /// Adds a set to a draft if each member may be sent, and is alone there in its enactment.
    /// Otherwise it returns `false`, and may have added a part.
    pub(super) fn stage_flat(&self, draft: &mut Table, set: &[Instance]) -> bool {
        let Some(flat) = &self.plan.flat else {
            return false;
        };
        set.iter().all(|member| {
            let passes = self.plan.schema(member).sender == self.plan.role
                && (self.known(self.enactment_of(member))).is_some_and(|it| it.allows(member))
                && self.is_alone(flat, draft, member);
            if passes {
                draft.push(member.clone());
            }
            passes
        })
    }

    fn is_alone(&self, flat: &Flat, draft: &Table, member: &Instance) -> bool {
        let keys = |instance| self.plan.common_values(instance);
        if draft.is_small() {
            let mut others = draft.rows().iter().flatten();
            return !others.any(|it| it.system() == member.system() && keys(it).eq(keys(member)));
        }
        let view = self.view(member.system(), None, Some(draft));
        let mut others = view.members(flat, keys(member).map(Some).collect());
        others.next().is_none()
    }

    /// Brings an enactment's forms and completion up to date with its instances.
    pub(super) fn conclude_flat(&mut self, position: usize, change: &mut Change) {
        let Some(flat) = &self.plan.flat else { return };
        let enactment = self.history.enactment_mut(change.instances[position].0);
        let known = Known::new(flat, Some(&enactment.instances));
        for &message in &self.plan.sent {
            let is_enabled = known.enables(message);
            if is_enabled == (enactment.enabled & 1 << message != 0) {
                continue;
            }
            enactment.enabled ^= 1 << message;
            if self.unlisted & 1 << message != 0 && self.catalogue.forms_of(message).is_none() {
                continue;
            }
            let Some(form) = known.form(message, &self.plan.protocol.messages[message].ins) else {
                continue;
            };
            if is_enabled {
                self.catalogue.enter(&form);
                change.added.push(form);
            } else {
                self.catalogue.strike(&self.plan, &form);
                change.removed.push(form);
            }
        }
        if known.parameters & flat.required == flat.required {
            enactment.settled = narrow(known.rows.len());
        }
        enactment.note_completion(change, position);
    }
}

impl<'h> View<'h> {
    /// The instances that have these values for the common keys.
    pub(super) fn members(
        self,
        flat: &'h Flat,
        keys: super::instance::Probe<'h>,
    ) -> impl Iterator<Item = &'h Instance> {
        (flat.members.iter()).filter_map(move |link| self.first(link, &keys))
    }
}
