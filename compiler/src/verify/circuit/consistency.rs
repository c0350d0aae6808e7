//! Which instances must agree on a parameter, and the gates for their not doing so.

use std::collections::BTreeMap;

use enact_core::collections::SortedMap;
use foldhash::HashMap;

use super::network::Network;
use crate::verify::effort::{KEPT_ITEM, Undecided};
use crate::verify::ground::{Carrier, Party};

/// Values, each with a node that holds once a party has seen it.
type Seen = Vec<(usize, usize)>;

#[derive(Default)]
pub(super) struct Consistency {
    /// Only those that could have several values.
    pub(super) classes: Vec<Class>,
    /// By instance and parameter, positions in `classes`.
    classes_of: HashMap<(usize, usize), Vec<usize>>,
    /// By class and party, the answers of [`Self::seen`].
    seen: HashMap<(usize, Option<Party>), Seen>,
}

/// Instances that carry a parameter, and have the same values for some keys that decide it.
pub(super) struct Class {
    pub(super) parameter: usize,
    /// The position of those keys among the protocol's key sets.
    pub(super) key_set: usize,
    /// For each value, the instances that could have it.
    members: SortedMap<usize, Vec<usize>>,
}

impl Consistency {
    pub(super) fn new(network: &Network<'_>) -> Result<Self, Undecided> {
        let binding = &network.ground.binding;
        let mut consistency = Self::default();
        for parameter in 0..binding.is_key.len() {
            let is_plural_key = binding.is_ground(parameter) && !binding.is_constant(parameter);
            if is_plural_key || network.choices.varies(parameter) {
                consistency.add(network, parameter)?;
            }
        }
        Ok(consistency)
    }

    fn add(&mut self, network: &Network<'_>, parameter: usize) -> Result<(), Undecided> {
        let (ground, binding) = (network.ground, &network.ground.binding);
        let mut deciding = binding.group(parameter).key_sets.clone();
        deciding.retain(|&it| binding.key_sets[it].binary_search(&parameter).is_err());
        let mut classes: BTreeMap<_, SortedMap<_, Vec<_>>> = BTreeMap::new();
        for &Carrier {
            instance, is_key, ..
        } in &ground.carriers[parameter]
        {
            let own = binding.key_set_of[ground.instances[instance].message];
            let own = Some(own).filter(|it| !is_key && !deciding.contains(it));
            for key_set in deciding.iter().copied().chain(own) {
                let keys = &binding.key_sets[key_set];
                network.effort.spend(keys.len());
                if let Some(keys) = ground.keys(instance).values(keys) {
                    let class = classes.entry((key_set, keys)).or_default();
                    for value in network.choices.values(ground, instance, parameter) {
                        network.effort.spend(KEPT_ITEM);
                        class.or_default(value).push(instance);
                    }
                }
            }
            network.effort.check()?;
        }
        for ((key_set, _), members) in classes.into_iter().filter(|it| it.1.len() > 1) {
            for &instance in members.values().flatten() {
                let classes = self.classes_of.entry((instance, parameter)).or_default();
                if classes.last() != Some(&self.classes.len()) {
                    classes.push(self.classes.len());
                }
            }
            self.classes.push(Class {
                parameter,
                key_set,
                members,
            });
        }
        Ok(())
    }

    /// Each value of a class, with a node that holds once the party has seen a member with it.
    pub(super) fn seen(
        &mut self,
        network: &mut Network<'_>,
        class: usize,
        party: Option<Party>,
    ) -> &[(usize, usize)] {
        let Class {
            parameter, members, ..
        } = &self.classes[class];
        let with_gate = |&(value, ref instances): &(usize, Vec<usize>)| {
            let seen = instances.iter().map(|&it| {
                network.with_value(network.sighting(party, it), it, (*parameter, value))
            });
            let seen = seen.collect();
            (value, network.any(seen))
        };
        (self.seen.entry((class, party))).or_insert_with(|| members.iter().map(with_gate).collect())
    }

    /// The values that an instance's sender may have seen, and to which they would hold its form.
    fn binding_on(&mut self, network: &mut Network<'_>, instance: usize, parameter: usize) -> Seen {
        let ground = network.ground;
        let open = ground.open_members(instance, network.effort);
        let mut seen = Vec::new();
        if open.is_empty() {
            self.note_binding(network, instance, parameter, &open, &mut seen);
            return seen;
        }
        // The history may decide those members, and so which classes the form falls into.
        for filled in ground.fillings(instance, network.effort) {
            self.note_binding(network, filled, parameter, &open, &mut seen);
        }
        seen
    }

    /// Adds the values that are seen in the instance's classes. A class counts if the form has its
    /// keys already, or if they are `open` and the history leaves it no others.
    fn note_binding(
        &mut self,
        network: &mut Network<'_>,
        instance: usize,
        parameter: usize,
        open: &[usize],
        seen: &mut Seen,
    ) {
        let (ground, start) = (network.ground, seen.len());
        let (ins, sender) = (
            ground.instances[instance].ins,
            ground.instances[instance].sender,
        );
        // Nothing that has been sent has the value that a form gives a key, but for its own name.
        let is_lacking = |&&key: &&usize| {
            ground.table[ins].get(key).is_none() && ground.message(instance).from != Some(key)
        };
        let classes = self.classes_of.get(&(instance, parameter)).cloned();
        for class in classes.into_iter().flatten() {
            let keys = &ground.binding.key_sets[self.classes[class].key_set];
            let mut lacking = keys.iter().filter(is_lacking).peekable();
            if lacking.peek().is_none() {
                seen.extend(self.seen(network, class, Some(sender)));
            } else if lacking.clone().all(|key| open.contains(key))
                && network.effort.check().is_ok()
            {
                let decided = lacking
                    .map(|&key| self.is_decided(network, instance, key, open))
                    .collect();
                let decided = network.all(decided);
                for (value, node) in self.seen(network, class, Some(sender)).to_vec() {
                    seen.push((value, network.all(vec![node, decided])));
                }
            }
        }
        network.effort.spend(seen.len() - start);
    }

    /// Holds once the sender has seen what holds an open member to the instance's value.
    fn is_decided(
        &mut self,
        network: &mut Network<'_>,
        instance: usize,
        member: usize,
        open: &[usize],
    ) -> usize {
        let others: Vec<_> = open.iter().copied().filter(|&it| it != member).collect();
        let (mut seen, value) = (Vec::new(), network.ground.value(instance, member));
        network.effort.spend(KEPT_ITEM);
        self.note_binding(network, instance, member, &others, &mut seen);
        network.any(
            seen.iter()
                .filter(|it| it.0 == value)
                .map(|it| it.1)
                .collect(),
        )
    }

    /// Holds once the sender has seen what contradicts this value of a parameter.
    pub(super) fn contradiction(
        &mut self,
        network: &mut Network<'_>,
        instance: usize,
        (parameter, value): (usize, usize),
    ) -> usize {
        let seen = self.binding_on(network, instance, parameter).into_iter();
        network.any(seen.filter(|it| it.0 != value).map(|it| it.1).collect())
    }

    /// Holds once the sender has seen what contradicts every value of an `out` parameter.
    pub(super) fn dilemma(
        &mut self,
        network: &mut Network<'_>,
        instance: usize,
        parameter: usize,
    ) -> usize {
        // Within one class, two values are seen only in a run that is unsafe already.
        if (self.classes_of.get(&(instance, parameter))).is_none_or(|it| it.len() < 2)
            && network
                .ground
                .open_members(instance, network.effort)
                .is_empty()
        {
            return network.never;
        }
        let mut seen = self.binding_on(network, instance, parameter);
        seen.sort_unstable();
        let (mut earlier, mut pairs) = (network.never, Vec::new());
        for same in seen.chunk_by(|a, b| a.0 == b.0) {
            let this = network.any(same.iter().map(|it| it.1).collect());
            pairs.push(network.all(vec![earlier, this]));
            earlier = network.any(vec![earlier, this]);
        }
        network.any(pairs)
    }
}
