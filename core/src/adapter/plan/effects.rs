//! The look-ups that keep a message's forms up to date.

use foldhash::HashSet;

use super::link::Link;
use super::memo::Weigh;
use super::projection::{Projection, is_subset};
use super::sending::{Sending, Source};
use crate::collections::SharedSort;

const MOST_TRIGGERS: usize = 4;

/// Some of a form's slots. It never has one past the 64th, which only forgoes a short cut.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::adapter) struct Slots(u64);

impl Slots {
    #[inline]
    pub(in crate::adapter) fn with(self, slot: usize) -> Self {
        Self(self.0 | Self::bit(slot))
    }

    #[inline]
    pub(in crate::adapter) fn has(self, slot: usize) -> bool {
        self.0 & Self::bit(slot) != 0
    }

    #[inline]
    fn bit(slot: usize) -> u64 {
        if slot < 64 { 1 << slot } else { 0 }
    }
}

/// What a new instance may do to the forms of `message`.
#[derive(Debug)]
pub(in crate::adapter) struct Effect {
    pub(in crate::adapter) message: usize,
    pub(in crate::adapter) enables: Vec<Trigger>,
    pub(in crate::adapter) disables: Vec<Trigger>,
    /// Whether it can be part of a chain of enclosing instances, which may do either.
    pub(in crate::adapter) chained: bool,
}

/// The forms that agree with a new instance on some parameters.
#[derive(Debug, Default)]
pub(in crate::adapter) struct Trigger {
    /// Each parameter's slot in the form, and its slot in the instance.
    pub(in crate::adapter) columns: Vec<(usize, usize)>,
    /// Finds the instances that have the same effect, if there can be several. Only the first
    /// counts, so that a thousandth reminder costs no more than a second.
    pub(in crate::adapter) alike: Option<Link>,
    /// The slots whose values are told in every such form, since the instance tells them.
    pub(in crate::adapter) known: Slots,
    /// Whether the instance itself stops every such form.
    pub(in crate::adapter) blocks: bool,
}

impl Projection {
    /// What an instance of `cause` may do to the forms of a message, if anything.
    pub(in crate::adapter) fn effect(&self, cause: usize, sending: &Sending) -> Option<Effect> {
        let (message, layout) = (sending.message, &self.layouts[sending.message]);
        // A fresh key agrees with nothing.
        let own = self.own_name(message);
        let is_fresh = |&on: &usize| layout.binds(on) && layout.is_key(on) && Some(on) != own;
        let meets_forms = |link: &&Link| !link.on.iter().any(is_fresh);
        let blockers = self.blockers(sending, cause);
        let blocks = || blockers.iter().map(|it| &it.link).filter(meets_forms);

        let agreements = self.agreements(message, cause);
        let itself = (message == cause).then(|| self.link(layout, cause, layout.keys.clone()));
        let others = agreements.iter().map(|it| &it.link).chain(&itself);
        let disables = blocks().chain(others.filter(meets_forms)).collect();
        let mut disables = self.triggers(sending, disables);
        for trigger in &mut disables {
            let covers = |link: &Link| link.columns.iter().all(|it| trigger.columns.contains(it));
            trigger.blocks = blocks().any(covers);
        }
        // A chain that starts from the member's own name has no `in` value to go by.
        if own.is_some_and(|it| layout.binds(it) && layout.is_key(it))
            && (sending.keyed.chain.as_ref()).is_some_and(|chain| chain.members[cause])
        {
            disables.push(Trigger::default());
        }
        // What these remove need not be examined for the others.
        disables.shared_sort_by_key(|trigger| !trigger.blocks);

        let sources = sending.checked.iter().flat_map(|&slot| {
            let sources = self.sources(&sending.known, sending.ins[slot].parameter, cause);
            sources.into_iter().map(move |source| (slot, source))
        });
        let sources: Vec<(usize, Source)> = sources.collect();
        let ties: Vec<Link> = (sending.ties.iter())
            .filter_map(|tie| self.tie_carrier(&sending.known, tie, cause))
            .collect();
        // Whatever tells another value tells the common keys too, so they are never the last.
        let is_common = |slot: usize| self.is_common[sending.ins[slot].parameter];
        let has_others = !sending.checked.iter().copied().all(is_common);
        let last = (sources.iter()).filter(|(slot, _)| !(has_others && is_common(*slot)));
        let enables = (last
            .map(|(_, it)| it.deciding.as_ref().unwrap_or(&it.link))
            .chain(&ties))
        .filter(|link| !blocks().any(|blocker| is_subset(&blocker.on, &link.on)));
        let mut enables = self.triggers(sending, enables.collect());
        for trigger in &mut enables {
            trigger.take_values(&sources);
        }

        let chained = (sending.known.chain.as_ref()).is_some_and(|chain| chain.members[cause]);
        (chained || !enables.is_empty() || !disables.is_empty()).then_some(Effect {
            message,
            enables,
            disables,
            chained,
        })
    }

    /// One trigger for each link, but for those that a wider one always covers.
    fn triggers(&self, sending: &Sending, mut links: Vec<&Link>) -> Vec<Trigger> {
        let mut seen = HashSet::default();
        links.retain(|link| seen.insert(&link.on));
        // One wide search is cheaper than one for each of a message's thousands of values.
        if links.len() > MOST_TRIGGERS {
            let mut columns = links[0].columns.clone();
            columns.retain(|it| {
                it.0 < sending.ins.len() && links.iter().all(|link| link.columns.contains(it))
            });
            return vec![Trigger {
                columns,
                ..Trigger::default()
            }];
        }
        links.shared_sort_by_key(|link| link.on.len());
        let mut unique = Vec::<&Link>::new();
        links.retain(|link| {
            let is_kept = !unique.iter().any(|wider| is_subset(&wider.on, &link.on));
            unique.extend((is_kept && link.is_unique).then_some(link));
            is_kept
        });
        let trigger = |link: &Link| Trigger {
            columns: (link.columns.iter().copied())
                .filter(|&(slot, _)| slot < sending.ins.len())
                .collect(),
            alike: (!link.is_unique)
                .then(|| self.link(&self.layouts[link.message], link.message, link.on.clone())),
            ..Trigger::default()
        };
        links.into_iter().map(trigger).collect()
    }
}

impl Trigger {
    /// Adds the values that the instance decides, and notes those that it tells. Each of its
    /// `sources` comes with the slot that it is for.
    fn take_values(&mut self, sources: &[(usize, Source)]) {
        let mut columns: HashSet<(usize, usize)> = self.columns.iter().copied().collect();
        for (slot, source) in sources {
            let link = source.deciding.as_ref().unwrap_or(&source.link);
            if link.columns.iter().all(|it| columns.contains(it)) {
                self.known = self.known.with(*slot);
                if columns.insert((*slot, source.slot)) {
                    self.columns.push((*slot, source.slot));
                }
            }
        }
    }
}

impl Weigh for Effect {
    fn heap_bytes(&self) -> usize {
        let weigh = |it: &Trigger| {
            size_of::<Trigger>()
                + size_of_val(&*it.columns)
                + it.alike.as_ref().map_or(0, Link::heap_bytes)
        };
        self.enables.iter().chain(&self.disables).map(weigh).sum()
    }
}
