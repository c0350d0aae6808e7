//! The rules of reception, emission and completion, each as a search for what breaks it.

use super::fault::Fault;
use super::instance::{Instance, Probe, open_probe, to_form};
use super::plan::{Receiving, Sending, Slots, Voucher};
use super::view::View;
use crate::value::Value;

impl<'h> View<'h> {
    /// Whether there is an instance of `message` with the probe's values.
    pub(super) fn holds(&self, message: usize, probe: &[Option<&Value>]) -> bool {
        let twin = self.first(&self.plan.message(message).itself, probe);
        twin.is_some_and(|twin| {
            twin.values
                .iter()
                .zip(probe)
                .all(|(a, b)| b.is_none_or(|b| a == b))
        })
    }

    pub(super) fn check_reception(
        &self,
        message: usize,
        receiving: &'h Receiving,
        probe: &mut [Option<&'h Value>],
    ) -> Result<(), Fault<'h>> {
        for voucher in &receiving.vouchers {
            if (voucher.addressee).is_none_or(|slot| probe[slot] == self.plan.member.as_ref())
                && !(self.vouching(message, voucher)).any(|link| self.first(&link, probe).is_some())
            {
                return Err(self.unvouched(message, voucher, probe));
            }
        }
        self.check_consistent(message, probe)?;
        for rival in self.rivals(message, receiving) {
            if let Some(other) = self.first(&rival.link, probe) {
                return Err(Fault::Bound(rival.parameter, other));
            }
        }
        Ok(())
    }

    /// Blames the first value that the role never sent, or else their being together.
    #[cold]
    fn unvouched(
        &self,
        message: usize,
        voucher: &'h Voucher,
        probe: &[Option<&Value>],
    ) -> Fault<'h> {
        /// Each value that is tried may cost an index.
        const TRIED: usize = 12;
        let (
            plan,
            Voucher {
                parameters, fixed, ..
            },
        ) = (self.plan, voucher);
        let is_invented = |alone: &&[usize]| {
            let binders = plan.census.binders(alone[0]).all.iter();
            !binders.filter(|&&it| self.has_met(it)).any(|&binder| {
                let link = plan.link(&plan.layouts[message], binder, [*alone, fixed].concat());
                self.first(&link, probe).is_some()
            })
        };
        let invented = parameters.chunks(1).take(TRIED).find(is_invented);
        Fault::Unvouched(invented.unwrap_or(parameters), fixed)
    }

    /// Each `in` value must be told in the context of them all, and those that are tied must be in
    /// one instance there.
    pub(super) fn check_known(
        &self,
        sending: &'h Sending,
        probe: &[Option<&Value>],
    ) -> Result<(), Fault<'h>> {
        self.check_known_but(Slots::default(), sending, probe)
    }

    /// Passes over the slots that are `known` to be told.
    #[inline]
    pub(super) fn check_known_but(
        &self,
        known: Slots,
        sending: &'h Sending,
        probe: &[Option<&Value>],
    ) -> Result<(), Fault<'h>> {
        let mut enclosing = None;
        let mut is_enclosed_by = |test: &dyn Fn(&Instance) -> bool| {
            let found = enclosing.get_or_insert_with(|| self.enclosing(&sending.known, probe));
            found.iter().any(|instance| test(instance))
        };
        let has = |it: &Instance, slot: usize| {
            self.plan.value(it, sending.ins[slot].parameter) == probe[slot]
        };
        for &slot in sending.checked.iter().filter(|&&slot| !known.has(slot)) {
            let parameter = sending.ins[slot].parameter;
            let is_told = (self.sources(sending, slot))
                .any(|it| self.first(&it.link, probe).is_some())
                || is_enclosed_by(&|it| {
                    has(it, slot) && self.plan.tells(&sending.known, probe, it, parameter)
                });
            if !is_told {
                return Err(Fault::Untold(parameter));
            }
        }
        for tie in &sending.ties {
            let is_carried = (self.tie_carriers(sending, tie))
                .any(|link| self.first(&link, probe).is_some())
                || is_enclosed_by(&|it| tie.slots.iter().all(|&slot| has(it, slot)));
            if !is_carried {
                return Err(Fault::Apart(&tie.parameters));
            }
        }
        Ok(())
    }

    /// No `out` or `nil` parameter may be told in the context of the `in` values and keys.
    /// A key that is open in the probe stands for a fresh one.
    pub(super) fn check_unbound(
        &self,
        sending: &'h Sending,
        probe: &[Option<&Value>],
    ) -> Result<(), Fault<'h>> {
        for blocker in self.blockers(sending) {
            if let Some(other) = self.first(&blocker.link, probe) {
                return Err(Fault::Bound(blocker.parameter, other));
            }
        }
        for other in self.enclosing(&sending.keyed, probe) {
            let mut unbound = self.plan.protocol.messages[sending.message].unbound();
            if let Some(told) =
                unbound.find(|&it| self.plan.tells(&sending.keyed, probe, other, it))
            {
                return Err(Fault::Bound(told, other));
            }
        }
        Ok(())
    }

    /// An open key stands for a fresh one. Any other open slot takes the value that the history
    /// forces on it, if it does.
    pub(super) fn check_consistent<'p>(
        &self,
        message: usize,
        probe: &mut [Option<&'p Value>],
    ) -> Result<(), Fault<'h>>
    where
        'h: 'p,
    {
        let keys = &self.plan.protocol.messages[message].keys;
        let mut forced = true;
        while std::mem::take(&mut forced) {
            for agreement in self.agreements(message) {
                let Some(other) = self.first(&agreement.link, probe) else {
                    continue;
                };
                for &(parameter, here, there) in &agreement.compared {
                    let theirs = &other.values[there];
                    if probe[here].is_none() && !keys.contains(&parameter) {
                        (probe[here], forced) = (Some(theirs), true);
                    } else if probe[here] != Some(theirs) {
                        return Err(Fault::Inconsistent(parameter, other));
                    }
                }
            }
        }
        Ok(())
    }

    /// What stops a form whose `in` values are known. Once stopped, it stays so.
    pub(super) fn check_form(
        &self,
        sending: &'h Sending,
        form: &[Option<&Value>],
    ) -> Result<(), Option<Fault<'h>>> {
        let message = sending.message;
        let schema = &self.plan.protocol.messages[message];
        if let Some(slot) = sending.own_slot {
            if slot >= schema.ins.len() {
                return self.check_form_that_binds_name(sending, form, slot);
            }
            if form[slot] != self.plan.member.as_ref() {
                return Err(None);
            }
        }
        self.check_unbound(sending, form)?;
        let mut probe = widened(form, schema.width());
        self.check_consistent(message, &mut probe)?;
        if schema.outs.is_empty() && self.holds(message, form) {
            Err(None)
        } else {
            Ok(())
        }
    }

    /// The name is not fresh, as other `out` keys are, and it may decide the enactment.
    #[inline(never)]
    fn check_form_that_binds_name(
        &self,
        sending: &'h Sending,
        form: &[Option<&Value>],
        slot: usize,
    ) -> Result<(), Option<Fault<'h>>> {
        let message = sending.message;
        let mut probe = widened(form, self.plan.protocol.messages[message].width());
        probe[slot] = self.plan.member.as_ref();
        let named = to_form(message, self.system, &probe);
        let home = self.history.home_of(self.plan, &named);
        let is_named = (self.plan.common_slots[message].iter()).all(|&it| probe[it].is_some());
        let view = Self {
            draft: self.draft,
            ..Self::new(
                self.plan,
                self.history,
                self.system,
                home.filter(|_| is_named),
            )
        };
        view.check_unbound(sending, &probe)?;
        Ok(view.check_consistent(message, &mut probe)?)
    }

    /// How many of the first of these have all that completion asks of them, and the place among the
    /// required parameters of one that the next lacks.
    pub(super) fn settle(
        &self,
        instances: impl Iterator<Item = &'h Instance>,
    ) -> (u32, Option<usize>) {
        let mut passed = 0;
        for instance in instances {
            // What is declared last tends to be bound last.
            let lacking = (0..self.plan.required.len()).rfind(|&it| !self.is_bound(instance, it));
            if lacking.is_some() {
                return (passed, lacking);
            }
            passed += 1;
        }
        (passed, None)
    }

    /// Whether a public `out` is bound in the context of an instance's keys. `position` is its place
    /// among those that the plan requires.
    pub(super) fn is_bound(&self, instance: &'h Instance, position: usize) -> bool {
        let (plan, parameter) = (self.plan, self.plan.required[position]);
        let completion = &plan.message(instance.message()).completion;
        let reach = &completion.reach;
        if reach.layout.carries(parameter) {
            return true;
        }
        let probe = instance.probe();
        let shows = |other: &&Instance| {
            plan.tells(reach, &probe, other, parameter)
                || (plan.value(other, parameter).is_some() && plan.is_never_told(reach, parameter))
        };
        (self.proofs(completion, position)).any(|it| self.first(&it, &probe).is_some())
            || self.enclosing(reach, &probe).iter().any(shows)
    }
}

/// A form's values, with its `out` slots open.
#[inline]
fn widened<'a>(form: &[Option<&'a Value>], width: usize) -> Probe<'a> {
    let mut probe = open_probe(width);
    (probe.iter_mut().zip(form)).for_each(|(slot, value)| *slot = *value);
    probe
}
