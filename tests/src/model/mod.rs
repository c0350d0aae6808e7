//! The rules of enactment, written as plain scans, to judge the adapter by.

pub mod random;
pub mod runs;

use std::collections::BTreeSet;

use enact::__private::{Instance, Message, Protocol, Value};

pub const PARAMETERS: usize = 7;

/// A value, or none, for each parameter.
pub type Values = [Option<i64>; PARAMETERS];

/// An instance or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub message: usize,
    pub values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    Duplicate,
    Rejected,
}

#[derive(Clone)]
pub struct Model {
    pub protocol: &'static Protocol,
    pub role: usize,
    pub history: Vec<Fact>,
}

impl Fact {
    pub fn of(protocol: &Protocol, instance: &Instance) -> Self {
        let mut values = Values::default();
        for (parameter, value) in protocol.messages[instance.message()]
            .carried()
            .zip(instance.values.iter())
        {
            values[parameter] = value.to_json().as_i64();
        }
        Self {
            message: instance.message(),
            values,
        }
    }

    pub fn instance(&self, protocol: &Protocol, system: usize) -> Instance {
        let values = protocol.messages[self.message]
            .carried()
            .filter_map(|parameter| self.values[parameter]);
        Instance::new(self.message, system, values.map(Value::Int).collect())
    }
}

impl Model {
    pub fn new(protocol: &'static Protocol, role: usize) -> Self {
        Self {
            protocol,
            role,
            history: Vec::new(),
        }
    }

    fn schema(&self, fact: &Fact) -> &'static Message {
        &self.protocol.messages[fact.message]
    }

    pub fn related(&self, a: &Fact, b: &Fact) -> bool {
        let keys = self.schema(a).keys.iter().chain(self.schema(b).keys);
        let mut shared = keys
            .filter(|&&key| a.values[key].is_some() && b.values[key].is_some())
            .peekable();
        shared.peek().is_some() && shared.all(|&key| a.values[key] == b.values[key])
    }

    pub fn inconsistent(&self, a: &Fact, b: &Fact) -> bool {
        let agree = |keys: &[usize]| {
            keys.iter()
                .all(|&key| a.values[key].is_some() && a.values[key] == b.values[key])
        };
        let (ours, theirs) = (self.schema(a).keys, self.schema(b).keys);
        let same_keys = ours.len() == theirs.len()
            && ours.iter().all(|key| theirs.contains(key))
            && agree(ours);
        let mut differing = (0..PARAMETERS).filter(|&p| {
            a.values[p].is_some() && b.values[p].is_some() && a.values[p] != b.values[p]
        });
        differing.any(|p| {
            same_keys
                || self.protocol.messages.iter().any(|binder| {
                    binder.outs.contains(&p) && !binder.keys.contains(&p) && agree(binder.keys)
                })
        })
    }

    fn context(&self, given: &Fact, history: &[Fact]) -> Vec<Fact> {
        let mut enclosing: Vec<Fact> = Vec::new();
        loop {
            let has = |key: usize, value| {
                given.values[key].map_or_else(
                    || enclosing.iter().any(|other| other.values[key] == value),
                    |own| Some(own) == value,
                )
            };
            let encloses = |fact: &&Fact| {
                self.schema(fact)
                    .keys
                    .iter()
                    .all(|&key| has(key, fact.values[key]))
            };
            let wider: Vec<Fact> = history.iter().filter(encloses).copied().collect();
            if wider.len() == enclosing.len() {
                return history
                    .iter()
                    .filter(|fact| self.related(given, fact))
                    .copied()
                    .chain(enclosing)
                    .collect();
            }
            enclosing = wider;
        }
    }

    fn only(fact: &Fact, parameters: &[usize]) -> Fact {
        Fact {
            values: std::array::from_fn(|p| fact.values[p].filter(|_| parameters.contains(&p))),
            ..*fact
        }
    }

    fn knows_ins(&self, fact: &Fact) -> bool {
        let ins = self.schema(fact).ins;
        let context = self.context(&Self::only(fact, ins), &self.history);
        ins.iter().all(|&p| {
            context
                .iter()
                .any(|other| other.values[p] == fact.values[p])
        })
    }

    fn lacks_outs(&self, fact: &Fact, history: &[Fact]) -> bool {
        let schema = self.schema(fact);
        let context = self.context(
            &Self::only(fact, &[schema.ins, schema.keys].concat()),
            history,
        );
        schema
            .outs
            .iter()
            .chain(schema.nils)
            .all(|&p| context.iter().all(|other| other.values[p].is_none()))
    }

    fn is_consistent(&self, fact: &Fact, history: &[Fact]) -> bool {
        history.iter().all(|other| !self.inconsistent(fact, other))
    }

    pub fn receive(&mut self, fact: Fact) -> Outcome {
        let schema = self.schema(&fact);
        if !schema.recipients.contains(&self.role) {
            return Outcome::Rejected;
        }
        if self.history.contains(&fact) {
            return Outcome::Duplicate;
        }
        let invented = schema.ins.iter().any(|&p| {
            let binders: Vec<_> = self
                .protocol
                .messages
                .iter()
                .filter(|binder| binder.outs.contains(&p))
                .collect();
            let vouches = |sent: &Fact| {
                let mut carried_keys = self
                    .schema(sent)
                    .keys
                    .iter()
                    .filter(|&&key| fact.values[key].is_some())
                    .peekable();
                self.schema(sent).outs.contains(&p)
                    && sent.values[p] == fact.values[p]
                    && (carried_keys.peek().is_none()
                        || carried_keys.any(|&key| sent.values[key] == fact.values[key]))
            };
            !binders.is_empty()
                && binders.iter().all(|binder| binder.sender == self.role)
                && !self.history.iter().any(vouches)
        });
        let rivalled = self.history.iter().any(|other| {
            self.related(&fact, other)
                && schema
                    .outs
                    .iter()
                    .any(|p| self.schema(other).outs.contains(p))
        });
        if invented || rivalled || !self.is_consistent(&fact, &self.history) {
            return Outcome::Rejected;
        }
        self.history.push(fact);
        Outcome::Accepted
    }

    pub fn emit(&mut self, set: &[Fact]) -> Outcome {
        if set
            .iter()
            .any(|member| self.schema(member).sender != self.role)
        {
            return Outcome::Rejected;
        }
        let members: BTreeSet<Fact> = set
            .iter()
            .filter(|member| !self.history.contains(member))
            .copied()
            .collect();
        if members.is_empty() {
            return Outcome::Duplicate;
        }
        let passes = |member: &Fact| {
            let rest: Vec<Fact> = self
                .history
                .iter()
                .chain(members.iter().filter(|other| *other != member))
                .copied()
                .collect();
            self.knows_ins(member)
                && self.lacks_outs(member, &rest)
                && self.is_consistent(member, &rest)
        };
        if !members.iter().all(passes) {
            return Outcome::Rejected;
        }
        self.history.extend(members);
        Outcome::Accepted
    }

    /// Tries every combination of the values that the history has.
    pub fn forms(&self) -> BTreeSet<Fact> {
        let sent = self
            .protocol
            .messages
            .iter()
            .enumerate()
            .filter(|(_, schema)| schema.sender == self.role);
        let candidates = sent.flat_map(|(message, schema)| {
            self.fill(
                Fact {
                    message,
                    values: Values::default(),
                },
                schema.ins,
                None,
            )
        });
        candidates
            .filter(|form| self.knows_ins(form) && self.can_complete(form))
            .collect()
    }

    fn can_complete(&self, form: &Fact) -> bool {
        const FRESH: i64 = -1;
        let schema = self.schema(form);
        let (keys, others): (Vec<usize>, Vec<usize>) =
            schema.outs.iter().partition(|p| schema.keys.contains(p));
        let mut keyed = *form;
        for key in keys {
            keyed.values[key] = Some(FRESH);
        }
        let is_new =
            |fact: &Fact| !self.history.contains(fact) && self.is_consistent(fact, &self.history);
        self.lacks_outs(&keyed, &self.history)
            && self.fill(keyed, &others, Some(FRESH)).iter().any(is_new)
    }

    fn fill(&self, start: Fact, parameters: &[usize], also: Option<i64>) -> Vec<Fact> {
        parameters.iter().fold(vec![start], |facts, &p| {
            let values: BTreeSet<i64> = self
                .history
                .iter()
                .filter_map(|fact| fact.values[p])
                .chain(also)
                .collect();
            let with = |fact: &Fact, value| Fact {
                values: std::array::from_fn(|q| if q == p { Some(value) } else { fact.values[q] }),
                ..*fact
            };
            facts
                .iter()
                .flat_map(|fact| values.iter().map(move |&value| with(fact, value)))
                .collect()
        })
    }
}
