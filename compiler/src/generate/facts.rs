//! What the states of a handle keep track of.
//!
//! Each parameter is a fact, with its own number, and holds after any message that carries it. But
//! a message that repeats a value without its keys does not tell it to one that takes those keys:
//! a deposit on one line's price does not stop a quote for another line. Such a message asks for a
//! further fact, which holds only after those that do tell.

use std::collections::BTreeSet;

use enact_core::collections::InsertAll;
use foldhash::HashMap;

use crate::model::{Adornment, Mention, Message, Protocol};

pub(super) struct Facts {
    /// By message and `out` or `nil` parameter, the further fact that stops the message.
    stoppers: HashMap<(usize, usize), usize>,
    /// By message: the further facts that it makes hold.
    told: Vec<Vec<(Stage, usize)>>,
    /// By parameter.
    further: Vec<Vec<usize>>,
}

/// How far a message must have come for a fact to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Form,
    Instance,
}

impl Facts {
    pub(super) fn of(protocol: &Protocol) -> Self {
        let (messages, count) = (&protocol.messages, protocol.parameters.len());
        let mut facts = Self {
            stoppers: HashMap::default(),
            told: vec![Vec::new(); messages.len()],
            further: vec![Vec::new(); count],
        };
        let mut carriers = vec![Vec::new(); count];
        let mut binders_keys = vec![BTreeSet::<Vec<usize>>::new(); count];
        for (id, message) in messages.iter().enumerate() {
            let keys: Vec<usize> = message.keys().map(|key| key.parameter).collect();
            for mention in message.carried() {
                carriers[mention.parameter].push((id, *mention));
                if mention.adornment == Adornment::Out {
                    binders_keys[mention.parameter].insert(keys.clone());
                }
            }
        }

        let (mut known, mut next) = (HashMap::default(), count);
        for (id, message) in messages.iter().enumerate() {
            let unbound = message.parameters.iter();
            for mention in unbound.filter(|it| it.adornment != Adornment::In) {
                let parameter = mention.parameter;
                let asked = binders_keys[parameter].iter().map(|keys| {
                    keys.iter()
                        .copied()
                        .filter(|&key| takes(message, key))
                        .collect::<Vec<_>>()
                });
                let entry = known.entry((parameter, asked.insert_all::<BTreeSet<_>>()));
                let stopper = *entry.or_insert_with_key(|(_, asked)| {
                    let (carriers, stage) =
                        (&carriers[parameter], |(carrier, mention): &(usize, _)| {
                            telling(&messages[*carrier], mention, asked)
                        });
                    if carriers.iter().all(|it| stage(it) == Some(carrying(&it.1))) {
                        return None;
                    }
                    for carrier in carriers {
                        facts.told[carrier.0].extend(stage(carrier).map(|stage| (stage, next)));
                    }
                    facts.further[parameter].push(next);
                    next += 1;
                    Some(next - 1)
                });
                facts
                    .stoppers
                    .extend(stopper.map(|it| ((id, parameter), it)));
            }
        }
        facts
    }

    /// The fact that a message asks about, for one of its parameters.
    pub(super) fn asked(&self, message: usize, parameter: usize) -> usize {
        *self
            .stoppers
            .get(&(message, parameter))
            .unwrap_or(&parameter)
    }

    pub(super) fn told_by(&self, message: usize, stage: Stage) -> impl Iterator<Item = usize> {
        let told = self.told[message].iter();
        told.filter(move |it| it.0 == stage).map(|it| it.1)
    }

    pub(super) fn further(&self, parameter: usize) -> &[usize] {
        &self.further[parameter]
    }
}

fn carrying(mention: &Mention) -> Stage {
    match mention.adornment {
        Adornment::Out => Stage::Instance,
        Adornment::In | Adornment::Nil => Stage::Form,
    }
}

/// When a carrier tells a parameter, to a message that asks for any one of these sets of keys.
fn telling(carrier: &Message, mention: &Mention, asked: &BTreeSet<Vec<usize>>) -> Option<Stage> {
    let has_keys = |has: fn(&Message, usize) -> bool| {
        (asked.iter()).any(|keys| keys.iter().all(|&key| has(carrier, key)))
    };
    if mention.adornment == Adornment::Out || mention.key || asked.is_empty() || has_keys(takes) {
        return Some(carrying(mention));
    }
    has_keys(carries).then_some(Stage::Instance)
}

fn takes(message: &Message, parameter: usize) -> bool {
    (message.adorned(Adornment::In)).any(|mention| mention.parameter == parameter)
}

fn carries(message: &Message, parameter: usize) -> bool {
    (message.carried()).any(|mention| mention.parameter == parameter)
}
