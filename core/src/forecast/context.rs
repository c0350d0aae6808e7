//! Finds the instances of an enactment that speak of one combination of keys.

use foldhash::HashMap;

use super::knowledge::Situation;
use crate::adapter::Instance;
use crate::collections::SortedMap;
use crate::schema::Protocol;
use crate::value::Value;

/// So many instances of a message are compared directly.
const FEW: usize = 8;

type Index<'a> = HashMap<Vec<Value>, &'a Instance>;

pub(super) struct Instances<'a> {
    protocol: &'a Protocol,
    by_message: SortedMap<usize, Vec<&'a Instance>>,
    /// By message, and the parameters that are asked about.
    indexes: HashMap<(usize, Vec<usize>), Index<'a>>,
}

pub(super) struct Context {
    /// Its own keys, and then the values of the instances that enclose them.
    values: Vec<(usize, Value)>,
    keys: usize,
    /// Each message that has an instance here, with the keys for which that has other values.
    seen: SortedMap<usize, Vec<usize>>,
    /// The enactment's other messages.
    elsewhere: Vec<usize>,
}

impl<'a> Instances<'a> {
    pub(super) fn new(protocol: &'a Protocol, all: impl Iterator<Item = &'a Instance>) -> Self {
        let mut by_message = SortedMap::<_, Vec<_>>::new();
        for instance in all {
            let others = by_message.or_default(instance.message());
            others.push(instance);
        }
        Self {
            protocol,
            by_message,
            indexes: HashMap::default(),
        }
    }

    /// The instances that enclose the keys and, `with_related`, those that have further keys too.
    pub(super) fn context(&mut self, keys: &[(usize, Value)], with_related: bool) -> Context {
        let protocol = self.protocol;
        let mut context = Context {
            values: keys.to_vec(),
            keys: keys.len(),
            seen: SortedMap::new(),
            elsewhere: Vec::new(),
        };
        let mut others: Vec<_> = self.by_message.keys().copied().collect();
        while let Some(place) = (others.iter()).position(|&it| {
            let mut keys = protocol.messages[it].keys.iter();
            keys.all(|&key| context.value(key).is_some())
        }) {
            let message = others.remove(place);
            if let Some(instance) = self.find(message, &protocol.messages[message].keys, &context) {
                context.enclose(protocol, instance);
            }
        }
        for message in others.into_iter().filter(|_| with_related) {
            let schema = &protocol.messages[message];
            let is_key = |it| schema.keys.contains(&it) || keys.iter().any(|key| key.0 == it);
            let shared = schema.carried().filter(|&it| is_key(it));
            let shared: Vec<_> = shared.filter(|&it| context.value(it).is_some()).collect();
            if !shared.is_empty() && self.find(message, &shared, &context).is_some() {
                context.seen.insert(message, Vec::new());
            }
        }
        let all = self.by_message.keys().copied();
        context.elsewhere = all.filter(|it| !context.seen.contains_key(it)).collect();
        context
    }

    /// An instance of the message that has the context's values for these parameters.
    fn find(&mut self, message: usize, on: &[usize], context: &Context) -> Option<&'a Instance> {
        let (schema, all) = (
            &self.protocol.messages[message],
            self.by_message.get(&message)?,
        );
        let values = |instance: &'a Instance| {
            (on.iter()).filter_map(move |&it| instance.values.get(schema.slot(it)?))
        };
        let wanted = on.iter().filter_map(|&it| context.value(it));
        if all.len() <= FEW {
            return (all.iter().copied()).find(|it| values(it).eq(wanted.clone()));
        }
        let entry = |&it| (values(it).cloned().collect(), it);
        let index = (self.indexes.entry((message, on.to_vec())))
            .or_insert_with(|| all.iter().map(entry).collect());
        index.get(&wanted.cloned().collect::<Vec<_>>()).copied()
    }
}

impl Context {
    pub(super) fn value(&self, parameter: usize) -> Option<&Value> {
        Some(&self.values.iter().find(|it| it.0 == parameter)?.1)
    }

    fn enclose(&mut self, protocol: &Protocol, instance: &Instance) {
        let mut strays = Vec::new();
        for (parameter, value) in instance.pairs(protocol) {
            match self.values.iter().position(|it| it.0 == parameter) {
                None => self.values.push((parameter, value.clone())),
                Some(at) if at < self.keys && self.values[at].1 != *value => strays.push(parameter),
                Some(_) => {}
            }
        }
        self.seen.insert(instance.message(), strays);
    }

    /// What is left of it without the values, for the `agent` that has this role.
    pub(super) fn situation(
        &self,
        protocol: &Protocol,
        role: usize,
        agent: &Value,
        missing: Vec<usize>,
    ) -> Situation {
        let parameters = protocol.parameters.iter().enumerate();
        let members: Vec<_> = parameters
            .filter_map(|(id, it)| Some((id, it.member_of()?, self.value(id))))
            .collect();
        // A member that is still to be named may turn out to be one that takes part already.
        let party = |&(id, of, value): &(usize, usize, Option<&Value>)| {
            if of == role && value.is_none_or(|it| it == agent) {
                return (id, role);
            }
            let mut peers = members.iter().filter(|it| it.1 == of);
            let named =
                (peers.clone()).find(|it| it.2.is_some() && value.is_none_or(|_| it.2 == value));
            let first = named.or(peers.next()).map_or(id, |it| it.0);
            (id, protocol.roles.len() + first)
        };
        Situation {
            keys: self.values[..self.keys].iter().map(|it| it.0).collect(),
            members: members.iter().map(party).collect(),
            seen: self.seen.clone().into_iter().collect(),
            elsewhere: self.elsewhere.clone(),
            missing,
        }
    }
}
