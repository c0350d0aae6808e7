//! What an incomplete enactment waits for, and whose move it is, as far as one role can tell.
//!
//! Each combination of keys that lacks a public `out` is looked at alone. `context` finds the
//! instances that speak of it, which leaves a *situation* without values. `knowledge` works out from
//! that what every party must know by now, and `ways` which of the messages that could be sent next
//! lie on a way to completion. Enactments repeat a few situations, so the answers are remembered.
//! `forms` then drops the moves that the values rule out.

mod context;
mod forms;
mod knowledge;
mod ways;

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::context::Instances;
use self::forms::{Forms, Peers};
use self::knowledge::{Knowledge, Situation};
use self::ways::Outlook;
use crate::adapter::{Adapter, Change, Instance};
use crate::collections::SharedSort;
use crate::schema::Protocol;
use crate::value::Value;

const REMEMBERED: usize = 4096;

/// Values for some keys, each after its parameter.
pub type Keys = Vec<(usize, Value)>;

#[derive(Debug, Default)]
pub struct Forecast {
    pub waits: Vec<Wait>,
    pub moves: Vec<Move>,
}

/// A public `out` that is unbound for some keys.
#[derive(Debug)]
pub struct Wait {
    pub parameter: usize,
    pub keys: Keys,
    /// The messages that can still bind it for the role, or else pass it on.
    pub from: Vec<usize>,
}

/// A message that its sender can send now, and that some way to completion needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub message: usize,
    /// If its sender is a `many` role, the member, unless any may send it.
    pub member: Option<Value>,
    pub keys: Keys,
}

pub struct Forecaster {
    protocol: Arc<Protocol>,
    role: usize,
    agent: Value,
    outlooks: HashMap<Situation, Outlook>,
    peers: Peers,
}

/// One combination of keys, with the public `out`s that it lacks.
struct Strand {
    keys: Keys,
    missing: Vec<usize>,
    /// Whether no other strand has these keys and more.
    is_innermost: bool,
}

impl Forecaster {
    pub fn new(protocol: Arc<Protocol>, role: usize, agent: &str) -> Self {
        Self {
            protocol,
            role,
            agent: Value::text(agent),
            outlooks: HashMap::default(),
            peers: Peers::default(),
        }
    }

    /// For the enactment that the adapter has just `loaded` whole.
    pub fn forecast(&mut self, adapter: &Adapter, loaded: &Change) -> Forecast {
        let protocol = &*self.protocol.clone();
        let Some(&(id, _)) = loaded.instances.first() else {
            return Forecast::default();
        };
        let (mut strands, places) = strands(protocol, adapter.unbound(id));
        let mut instances = Instances::new(protocol, loaded.instances.iter().map(|it| &it.1));
        let shapes: HashSet<Vec<_>> = strands.iter().map(|it| names(&it.keys)).collect();
        let (mut gathered, mut proposed) = (Gathered::default(), Vec::new());

        // A new line or round is proposed only for what those that have begun cannot bring.
        let mut order: Vec<_> = (0..strands.len()).collect();
        order.shared_sort_by_key(|&it| Reverse(strands[it].keys.len()));
        for place in order {
            let keys = strands[place].keys.clone();
            let mut brought = Vec::new();
            if !strands[place].missing.is_empty() {
                let context = instances.context(&keys, strands[place].is_innermost);
                let missing = strands[place].missing.clone();
                let situation = context.situation(protocol, self.role, &self.agent, missing);
                let (role, agent) = (self.role, self.agent.clone());
                let outlook = self.outlook(&situation);
                for (parameter, from) in &outlook.sources {
                    let keys = awaited_keys(protocol, adapter, *parameter, &keys);
                    gathered.add_wait(*parameter, keys, from);
                    brought.extend((!from.is_empty()).then_some(*parameter));
                }
                for &message in &outlook.moves {
                    let schema = &protocol.messages[message];
                    let sender = situation.sender(schema);
                    let member = match schema.from {
                        Some(_) if sender == role => Some(agent.clone()),
                        Some(_) => context.value(sender - protocol.roles.len()).cloned(),
                        None => None,
                    };
                    let known = schema.keys.iter().filter(|it| schema.ins.contains(it));
                    let keys = known.filter_map(|&it| Some((it, context.value(it)?.clone())));
                    let next = Move {
                        message,
                        member,
                        keys: keys.collect(),
                    };
                    let is_checked = if sender == role {
                        !schema.ins.is_empty()
                    } else {
                        // Otherwise the peer knows more than the role does yet.
                        !outlook.is_behind
                            && forms::can_check(protocol, role, adapter.common_keys(), schema)
                    };
                    proposed.push((next, is_checked));
                }
            }
            for shape in shapes.iter().filter(|it| it.len() < keys.len()) {
                let outer = keys.iter().filter(|it| shape.contains(&it.0));
                if let Some(&outer) = places.get(&sorted(outer.cloned().collect())) {
                    strands[outer].is_innermost = false;
                    strands[outer].missing.retain(|it| !brought.contains(it));
                }
            }
        }
        let mut forms = HashMap::default();
        forms.insert(self.role, Forms::new(protocol, &loaded.added));
        for (next, is_checked) in proposed {
            let sender = protocol.messages[next.message].sender;
            let of_peer = || self.peers.forms(&self.protocol, sender, loaded);
            if !is_checked
                || (forms.entry(sender).or_insert_with(of_peer)).has(next.message, &next.keys)
            {
                gathered.add_move(next);
            }
        }
        gathered.forecast
    }

    fn outlook(&mut self, situation: &Situation) -> &Outlook {
        if !self.outlooks.contains_key(situation) {
            if self.outlooks.len() >= REMEMBERED {
                self.outlooks.clear();
            }
            let knowledge = Knowledge::new(&self.protocol, self.role, situation);
            (self.outlooks).insert(situation.clone(), ways::outlook(&knowledge));
        }
        &self.outlooks[situation]
    }
}

/// Each strand once, and their places by their sorted keys.
fn strands<'a>(
    protocol: &Protocol,
    unbound: impl Iterator<Item = (usize, &'a Instance)>,
) -> (Vec<Strand>, HashMap<Keys, usize>) {
    let (mut strands, mut places) = (Vec::new(), HashMap::default());
    for (parameter, instance) in unbound {
        let keys = keys_of(protocol, instance);
        let place = *places.entry(sorted(keys.clone())).or_insert_with(|| {
            strands.push(Strand {
                keys,
                missing: Vec::new(),
                is_innermost: true,
            });
            strands.len() - 1
        });
        if !strands[place].missing.contains(&parameter) {
            strands[place].missing.push(parameter);
        }
    }
    (strands, places)
}

fn keys_of(protocol: &Protocol, instance: &Instance) -> Keys {
    let schema = &protocol.messages[instance.message()];
    let keys = (instance.pairs(protocol)).filter(|it| schema.keys.contains(&it.0));
    keys.map(|(key, value)| (key, value.clone())).collect()
}

fn sorted(mut keys: Keys) -> Keys {
    keys.shared_sort_by_key(|it| it.0);
    keys
}

fn names(keys: &Keys) -> Vec<usize> {
    keys.iter().map(|it| it.0).collect()
}

/// What is bound once for a load is not awaited for each of its bids.
fn awaited_keys(protocol: &Protocol, adapter: &Adapter, parameter: usize, keys: &Keys) -> Keys {
    let is_awaited = |key: &usize| {
        adapter.common_keys().contains(key)
            || (protocol.binders(parameter)).all(|(_, it)| it.keys.contains(key))
    };
    let awaited = keys.iter().filter(|it| is_awaited(&it.0));
    awaited.cloned().collect()
}

/// Several strands may lead to one wait, or to one move.
#[derive(Default)]
struct Gathered {
    forecast: Forecast,
    waits: HashMap<(usize, Keys), usize>,
    moves: HashSet<Move>,
}

impl Gathered {
    fn add_wait(&mut self, parameter: usize, keys: Keys, from: &[usize]) {
        let (waits, name) = (&mut self.forecast.waits, (parameter, sorted(keys.clone())));
        let place = *self.waits.entry(name).or_insert_with(|| {
            waits.push(Wait {
                parameter,
                keys,
                from: Vec::new(),
            });
            waits.len() - 1
        });
        let all = &mut waits[place].from;
        all.extend(from);
        all.shared_sort();
        all.dedup();
    }

    fn add_move(&mut self, next: Move) {
        if self.moves.insert(next.clone()) {
            self.forecast.moves.push(next);
        }
    }
}
