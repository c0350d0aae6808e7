//! The enabled forms, updated from each new instance alone.
//!
//! What is known only grows, and so does what is bound. So a form is enabled at most once: when
//! its last `in` value becomes known, unless something has stopped it by then.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::instance::{Instance, Probe};
use super::plan::{Sending, Trigger};
use super::table::{Query, Table};
use super::view::{View, same};
use crate::value::Value;

pub(super) type FormList = SmallVec<[Instance; 2]>;

/// The enabled forms of one message, in every system.
#[derive(Debug, Default)]
pub(super) struct Forms {
    table: Table,
    free_rows: Vec<usize>,
    added: u64,
}

impl Forms {
    pub(super) fn find<'t>(
        &'t self,
        query: Query<'_>,
    ) -> impl Iterator<Item = (usize, &'t Instance)> {
        self.table.find(query)
    }

    pub(super) fn add(&mut self, mut form: Instance) {
        form.sequence = self.added;
        self.added += 1;
        match self.free_rows.pop() {
            Some(row) => self.table.put(row, form),
            None => self.table.push(form),
        }
    }

    /// Returns whether there were any.
    pub(super) fn remove_all(&mut self, query: Query<'_>) -> bool {
        let rows: Vec<usize> = self.find(query).map(|(row, _)| row).collect();
        rows.iter().filter_map(|&row| self.remove(row)).count() > 0
    }

    fn remove(&mut self, row: usize) -> Option<Instance> {
        self.free_rows.push(row);
        self.table.take(row)
    }
}

/// Brings `forms` up to date with `instance`, which the history already holds.
pub(super) fn update<'h>(
    forms: &mut [Forms],
    view: &View<'h>,
    instance: &'h Instance,
    added: &mut FormList,
    removed: &mut FormList,
) {
    let values = instance.probe();
    for effect in &view.plan.messages[instance.message()].effects {
        let message = effect.message;
        let Some(sending) = &view.plan.messages[message].sending else {
            continue;
        };
        let forms = &mut forms[message];
        let anchors = if effect.chained {
            view.anchors(&sending.known, instance)
        } else {
            Vec::new()
        };
        let seed = |trigger: &Trigger| {
            let earliest = trigger
                .alike
                .as_ref()
                .and_then(|alike| view.first(alike, &values));
            earliest
                .is_none_or(|earliest| same(earliest, instance))
                .then(|| {
                    let mut seed: Probe<'h> = smallvec::smallvec![None; sending.sources.len()];
                    for &(slot, there) in &trigger.columns {
                        seed[slot] = values[there];
                    }
                    seed
                })
        };

        for seed in effect
            .disables
            .iter()
            .filter_map(seed)
            .chain(anchors.iter().cloned())
        {
            let stopped = |(_, form): &(usize, &Instance)| {
                view.check_form(message, sending, &form.probe()).is_err()
            };
            let rows: SmallVec<[usize; 4]> = forms
                .find(agreeing(view, message, &seed))
                .filter(stopped)
                .map(|(row, _)| row)
                .collect();
            removed.extend(rows.into_iter().filter_map(|row| forms.remove(row)));
        }
        for mut seed in effect.enables.iter().filter_map(seed).chain(anchors) {
            view.each_enabled(message, sending, &mut seed, &mut |form| {
                if forms
                    .find(identifying(view, message, sending, form))
                    .all(|(_, other)| other.probe()[..] != *form)
                {
                    let form = to_form(message, view.system, form);
                    forms.add(form.clone());
                    added.push(form);
                }
            });
        }
    }
}

pub(super) fn to_form(message: usize, system: usize, values: &[Option<&Value>]) -> Instance {
    Instance::new(
        message,
        system,
        values
            .iter()
            .map(|value| value.map_or(Value::Null, Value::clone))
            .collect(),
    )
}

fn agreeing<'a>(view: &View<'_>, message: usize, probe: &[Option<&'a Value>]) -> Query<'a> {
    let values = probe
        .iter()
        .enumerate()
        .filter_map(|(slot, value)| Some((slot, (*value)?)));
    Query {
        message,
        system: Some(view.system),
        values: values.collect(),
    }
}

/// Looks a form up by as few values as tell it from the rest, so that it shares an index with
/// the look-ups that remove forms.
fn identifying<'a>(
    view: &View<'_>,
    message: usize,
    sending: &Sending,
    form: &[Option<&'a Value>],
) -> Query<'a> {
    let mut query = agreeing(view, message, form);
    query.values.retain(|(slot, _)| {
        !sending.sources[*slot]
            .iter()
            .all(|source| source.determined)
    });
    query
}

impl<'h> View<'h> {
    /// Calls `found` once for each enabled form that has the values in `probe`.
    pub(super) fn each_enabled<'p>(
        &self,
        message: usize,
        sending: &Sending,
        probe: &mut Probe<'p>,
        found: &mut impl FnMut(&[Option<&'p Value>]),
    ) where
        'h: 'p,
    {
        let Some(&slot) = sending.order.iter().find(|&&slot| probe[slot].is_none()) else {
            if self.check_known(sending, probe).is_ok()
                && self.check_form(message, sending, probe).is_ok()
            {
                found(probe);
            }
            return;
        };
        for value in self.candidates(sending, slot, probe) {
            probe[slot] = Some(value);
            self.each_enabled(message, sending, probe, found);
        }
        probe[slot] = None;
    }

    /// Every value that an open slot can have in a form that agrees with `probe`, and maybe more.
    fn candidates(
        &self,
        sending: &Sending,
        slot: usize,
        probe: &[Option<&Value>],
    ) -> SmallVec<[&'h Value; 4]> {
        let only_open = |columns: &[(usize, usize)]| {
            columns
                .iter()
                .all(|&(other, _)| other == slot || probe[other].is_some())
        };
        let mut values: SmallVec<[&Value; 4]> = SmallVec::new();
        for source in &sending.sources[slot] {
            let most = if source.determined && only_open(&source.link.columns) {
                1
            } else {
                usize::MAX
            };
            values.extend(
                self.find(&source.link, probe)
                    .take(most)
                    .map(|instance| &instance.values[source.slot]),
            );
        }

        let (reach, parameter) = (&sending.known, sending.known.domain[slot]);
        let value_in = |instance: &'h Instance| {
            instance
                .values
                .get(self.plan.schema(instance).slot(parameter)?)
        };
        if reach.chain.iter().all(|hop| only_open(&hop.link.columns)) {
            let enclosing = self.enclosing(reach, probe);
            values.extend(enclosing.iter().copied().filter_map(value_in));
            // The next link of a chain may have the open slot among its own keys.
            for hop in reach.chain.iter().filter(|hop| !hop.link.is_bound(probe)) {
                let Some(&(key, there)) = hop.derived.first() else {
                    continue;
                };
                let pairs = enclosing
                    .iter()
                    .flat_map(|instance| instance.pairs(self.plan.protocol));
                for (_, value) in pairs.filter(|pair| pair.0 == key) {
                    values.extend(
                        self.find_with(&hop.link, probe, Some((there, value)))
                            .filter_map(value_in),
                    );
                }
            }
        } else {
            // A chain may start from a key that is still open, so its end is all there is to go by.
            let ends = reach.chain.iter().filter(|hop| !hop.derived.is_empty());
            let ends =
                ends.filter(|hop| self.plan.protocol.messages[hop.link.message].carries(parameter));
            values.extend(
                ends.flat_map(|hop| self.find(&hop.link, probe))
                    .filter_map(value_in),
            );
        }

        values.dedup();
        if values.len() > 2 {
            let mut seen = HashSet::default();
            values.retain(|value| seen.insert(*value));
        }
        values
    }
}
