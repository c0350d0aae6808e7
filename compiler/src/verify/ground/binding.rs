//! What the messages say about how each parameter is bound, before any value is known.

use enact_core::collections::SharedSort;
use foldhash::HashMap;

use crate::model::{Adornment, Message, Protocol, Visibility};

pub(in crate::verify) struct Binding {
    /// For each parameter, whether it is a key of any message.
    pub(in crate::verify) is_key: Vec<bool>,
    /// For each parameter, whether its values are the members of a role.
    pub(in crate::verify) is_member: Vec<bool>,
    /// Whether any parameter's are.
    pub(super) has_members: bool,
    /// For each parameter, its position in `groups`.
    pub(in crate::verify) group_of: Vec<usize>,
    pub(in crate::verify) groups: Vec<Group>,
    /// For each message, the position of its keys in `key_sets`.
    pub(in crate::verify) key_set_of: Vec<usize>,
    /// Each is in order, and no two are equal.
    pub(in crate::verify) key_sets: Vec<Vec<usize>>,
}

/// Parameters that are bound together: exactly the same messages bind them.
#[derive(Default)]
pub(in crate::verify) struct Group {
    pub(in crate::verify) parameters: Vec<usize>,
    pub(in crate::verify) binders: Vec<usize>,
    /// Those of the binders, each once.
    pub(in crate::verify) key_sets: Vec<usize>,
    /// The keys that every binder has as `in`. It is filled in only if the group has a key.
    pub(super) parents: Vec<usize>,
    /// Whether a run has one value whatever the limit: nothing binds it, or only what opens an enactment.
    pub(in crate::verify) is_single: bool,
}

impl Binding {
    pub(in crate::verify) fn new(protocol: &Protocol) -> Self {
        let count = protocol.parameters.len();
        let (mut binders, mut keyed) = (vec![Vec::new(); count], vec![0; count]);
        let (mut key_sets, mut key_set_of, mut known) = (vec![], vec![], HashMap::default());
        for (index, message) in protocol.messages.iter().enumerate() {
            for out in message.adorned(Adornment::Out) {
                binders[out.parameter].push(index);
            }
            let mut keys: Vec<_> = message.keys().map(|it| it.parameter).collect();
            keys.sort_unstable();
            for &key in &keys {
                keyed[key] += 1;
            }
            key_set_of.push(*known.entry(keys).or_insert_with_key(|keys| {
                key_sets.push(keys.clone());
                key_sets.len() - 1
            }));
        }
        let mut binding = Self {
            is_key: keyed.iter().map(|&it| it > 0).collect(),
            is_member: (protocol.parameters.iter())
                .map(|it| it.member_of().is_some())
                .collect(),
            has_members: (protocol.parameters.iter()).any(|it| it.member_of().is_some()),
            group_of: Vec::new(),
            groups: Vec::new(),
            key_set_of,
            key_sets,
        };
        let mut known = HashMap::default();
        for (parameter, binders) in binders.iter().enumerate() {
            let index = *known.entry(binders).or_insert_with(|| binding.add(binders));
            binding.group_of.push(index);
            binding.groups[index].parameters.push(parameter);
        }
        // A key of every message, if only messages with no `in` bind it, is bound once in a run.
        let has_no_in = |&it: &usize| {
            protocol.messages[it]
                .adorned(Adornment::In)
                .next()
                .is_none()
        };
        let is_everywhere = |&it: &usize| keyed[it] == protocol.messages.len();
        let mut groups = binding.groups.iter();
        let openers = groups
            .find(|it| it.parameters.iter().any(is_everywhere) && it.binders.iter().all(has_no_in));
        let openers = openers.map(|it| it.binders.clone()).unwrap_or_default();
        for group in &mut binding.groups {
            group.is_single = (group.binders.iter()).all(|it| openers.binary_search(it).is_ok());
            if group.parameters.iter().any(|&it| binding.is_key[it]) {
                let binders = group.binders.iter().map(|&it| &protocol.messages[it]);
                group.parents = common_in_keys(binders, &binding.is_key);
            }
        }
        binding
    }

    fn add(&mut self, binders: &[usize]) -> usize {
        let mut key_sets: Vec<_> = binders.iter().map(|&it| self.key_set_of[it]).collect();
        key_sets.sort_unstable();
        key_sets.dedup();
        self.groups.push(Group {
            binders: binders.to_vec(),
            key_sets,
            ..Group::default()
        });
        self.groups.len() - 1
    }

    pub(in crate::verify) fn group(&self, parameter: usize) -> &Group {
        &self.groups[self.group_of[parameter]]
    }

    /// Whether an instance has its value for the parameter from the start, as it has for a key.
    pub(in crate::verify) fn is_ground(&self, parameter: usize) -> bool {
        self.is_key[parameter] || self.is_member[parameter]
    }

    /// Whether it has the same value in every run. Any member may open an enactment.
    pub(in crate::verify) fn is_constant(&self, parameter: usize) -> bool {
        self.group(parameter).is_single && !self.is_member[parameter]
    }

    /// Whether a higher limit on the values of a key, and on members, would make no difference.
    pub(in crate::verify) fn has_only_single_keys(&self) -> bool {
        (self.key_sets.iter().flatten()).all(|&key| self.group(key).is_single) && !self.has_members
    }

    /// The keys of each message that binds the parameter.
    pub(in crate::verify) fn binders_keys(
        &self,
        parameter: usize,
    ) -> impl Iterator<Item = &[usize]> {
        let key_sets = self.group(parameter).key_sets.iter();
        key_sets.map(|&it| self.key_sets[it].as_slice())
    }

    /// The keys that every message that binds the parameter has.
    pub(in crate::verify) fn common_keys(&self, parameter: usize) -> Vec<usize> {
        let mut key_sets = self.binders_keys(parameter);
        let mut common = key_sets.next().unwrap_or_default().to_vec();
        for keys in key_sets {
            common.retain(|key| keys.binary_search(key).is_ok());
        }
        common
    }

    /// The `in` parameters that a message's sender must learn, in sets that are bound together.
    pub(in crate::verify) fn learnt_together(
        &self,
        protocol: &Protocol,
        message: &Message,
    ) -> Vec<Vec<usize>> {
        let ins = message.adorned(Adornment::In).map(|it| it.parameter);
        let is_learnt = |&it: &usize| protocol.parameters[it].visibility != Visibility::In;
        let mut ins: Vec<_> = ins.filter(is_learnt).collect();
        ins.shared_sort_by_key(|&it| (self.group_of[it], it));
        let sets = ins.chunk_by(|&a, &b| self.group_of[a] == self.group_of[b]);
        sets.map(<[usize]>::to_vec).collect()
    }
}

fn common_in_keys<'a>(messages: impl Iterator<Item = &'a Message>, is_key: &[bool]) -> Vec<usize> {
    let in_keys = |message: &Message| {
        let ins = message.adorned(Adornment::In).map(|it| it.parameter);
        let mut keys: Vec<_> = ins.filter(|&it| is_key[it]).collect();
        keys.sort_unstable();
        keys
    };
    let intersect = |mut common: Vec<usize>, keys: Vec<usize>| {
        common.retain(|key| keys.binary_search(key).is_ok());
        common
    };
    messages.map(in_keys).reduce(intersect).unwrap_or_default()
}
