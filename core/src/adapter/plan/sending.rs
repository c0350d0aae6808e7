//! The look-ups that decide emission.

use super::link::{Conflict, Link};
use super::memo::{Memo, Weigh};
use super::projection::{Projection, is_subset};
use super::reach::{Given, Reach};
use crate::collections::SharedSort;

#[derive(Debug)]
pub(in crate::adapter) struct Sending {
    pub(in crate::adapter) message: usize,
    /// Whether each form names an enactment, and depends on no other.
    pub(in crate::adapter) is_local: bool,
    /// Whether it has `out`s and none is a key, so that each form is filled in at most once.
    pub(in crate::adapter) uses_up_form: bool,
    /// The slot that must have the member's own name, if many agents play the role.
    pub(in crate::adapter) own_slot: Option<usize>,
    /// The context of the `in` values.
    pub(in crate::adapter) known: Reach,
    /// By slot.
    pub(in crate::adapter) ins: Vec<In>,
    /// The `in` slots with the keys first, since they narrow the search for the rest.
    pub(in crate::adapter) order: Vec<usize>,
    /// The `in` slots that must be shown to be told. Whatever tells one common key tells them
    /// all, so it has only the first of those.
    pub(in crate::adapter) checked: Vec<usize>,
    pub(in crate::adapter) ties: Vec<Tie>,
    /// The context of the `in` values and keys.
    pub(in crate::adapter) keyed: Reach,
    /// The part of that context that tells an `out` or `nil` parameter.
    pub(in crate::adapter) blockers: Memo<Conflict>,
}

#[derive(Debug)]
pub(in crate::adapter) struct In {
    pub(in crate::adapter) parameter: usize,
    /// Where its value can be told, in the context of them all.
    pub(in crate::adapter) sources: Memo<Source>,
    /// Whether the others allow it only one value.
    pub(in crate::adapter) is_determined: bool,
    /// The position of its tie, if it is in one.
    pub(in crate::adapter) tie: Option<usize>,
}

#[derive(Debug)]
pub(in crate::adapter) struct Source {
    /// Includes the parameter that is sought.
    pub(in crate::adapter) link: Link,
    /// Its slot in the source.
    pub(in crate::adapter) slot: usize,
    /// A link on the other columns, if they allow it only one value.
    pub(in crate::adapter) deciding: Option<Link>,
}

/// `in` parameters that are bound together under a key that the message does not take. One
/// instance in the context must carry them all.
#[derive(Debug)]
pub(in crate::adapter) struct Tie {
    pub(in crate::adapter) parameters: Vec<usize>,
    pub(in crate::adapter) slots: Vec<usize>,
    pub(in crate::adapter) carriers: Memo<Link>,
}

impl Projection {
    pub(super) fn sending(&self, id: usize) -> Sending {
        let (message, layout) = (&self.protocol.messages[id], &self.layouts[id]);
        let takes_all = |keys: &[usize]| keys.iter().all(|&key| layout.takes(key));
        let ins = message.ins.iter().map(|&parameter| In {
            parameter,
            sources: Memo::default(),
            is_determined: self.determining(parameter).any(takes_all),
            tie: None,
        });
        let mut ins: Vec<In> = ins.collect();
        let ties = self.ties(id);
        for (position, tie) in ties.iter().enumerate() {
            for &slot in &tie.slots {
                ins[slot].tie = Some(position);
            }
        }
        let mut order: Vec<usize> = (0..ins.len()).collect();
        order.shared_sort_by_key(|&slot| !self.census.is_key(message.ins[slot]));
        let is_common = |&slot: &usize| self.is_common[message.ins[slot]];
        let first_common = (0..ins.len()).find(is_common);
        let checked = (0..ins.len()).filter(|slot| !is_common(slot) || Some(*slot) == first_common);
        Sending {
            message: id,
            checked: checked.collect(),
            is_local: !ins.is_empty() && self.forms_stay(id) && self.agrees_within_enactment(id),
            uses_up_form: !message.outs.is_empty() && takes_all(&message.keys),
            own_slot: self.own_name(id).and_then(|it| layout.slot(it)),
            known: self.reach(id, Given::Ins),
            ins,
            order,
            ties,
            keyed: self.reach(id, Given::InsAndKeys),
            blockers: Memo::default(),
        }
    }

    fn ties(&self, id: usize) -> Vec<Tie> {
        let (messages, layout) = (&self.protocol.messages, &self.layouts[id]);
        let mut sets = self.census.bound_together(&messages[id].ins);
        // A value by itself is carried by whatever tells it.
        sets.retain(|set| {
            let binders = self.census.binders(set[0]);
            let mut keys = binders.distinct.iter().flat_map(|&it| &messages[it].keys);
            set.len() > 1
                && keys.any(|&key| !layout.takes(key))
                && (binders.all.iter()).all(|&it| messages[it].involves(self.role))
        });
        let tie = |parameters: Vec<usize>| Tie {
            slots: parameters
                .iter()
                .filter_map(|&it| layout.slot(it))
                .collect(),
            parameters,
            carriers: Memo::default(),
        };
        sets.into_iter().map(tie).collect()
    }

    /// The ways in which an instance of `other` tells an `in` parameter.
    pub(in crate::adapter) fn sources(
        &self,
        known: &Reach,
        parameter: usize,
        other: usize,
    ) -> Vec<Source> {
        let source = |mut on: Vec<usize>| {
            on.retain(|&it| it != parameter);
            let is_decided = self.determining(parameter).any(|keys| is_subset(keys, &on));
            let deciding = is_decided.then(|| self.link(&known.layout, other, on.clone()));
            on.push(parameter);
            Some(Source {
                link: self.link(&known.layout, other, on),
                slot: self.layouts[other].slot(parameter)?,
                deciding,
            })
        };
        let ways = self.tellings(known, parameter, other).into_iter();
        ways.filter_map(source).collect()
    }

    /// Finds an instance of `other` that carries all of a tie, if one can.
    pub(in crate::adapter) fn tie_carrier(
        &self,
        known: &Reach,
        tie: &Tie,
        other: usize,
    ) -> Option<Link> {
        let layout = &self.layouts[other];
        let carries_all = tie.parameters.iter().all(|&it| layout.carries(it));
        let mut on = carries_all.then(|| self.relation(known, other))??;
        on.extend(&tie.parameters);
        Some(self.link(&known.layout, other, on))
    }

    /// The ways in which an instance of `other` tells an `out` or `nil` parameter.
    pub(in crate::adapter) fn blockers(&self, sending: &Sending, other: usize) -> Vec<Conflict> {
        let mut blockers: Vec<Conflict> = Vec::new();
        for parameter in self.protocol.messages[sending.message].unbound() {
            for on in self.tellings(&sending.keyed, parameter, other) {
                if !blockers.iter().any(|it| is_subset(&it.link.on, &on)) {
                    let link = self.link(&sending.keyed.layout, other, on);
                    blockers.push(Conflict { parameter, link });
                }
            }
            // No other way can find an instance that this one does not.
            if self.layouts[other].carries(parameter) && self.always_tells(other, parameter) {
                break;
            }
        }
        blockers
    }
}

impl Weigh for Source {
    fn heap_bytes(&self) -> usize {
        self.link.heap_bytes() + self.deciding.as_ref().map_or(0, Link::heap_bytes)
    }
}
