//! The rules of enactment, written as plain scans, to judge the adapter by.

pub mod commitments;
pub mod corners;
pub mod random;
pub mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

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
    pub protocol: Arc<Protocol>,
    pub role: usize,
    /// Whose history it is, if many agents play the role. A member's name is a number here.
    pub member: Option<i64>,
    pub history: Vec<Fact>,
}

impl Fact {
    pub fn of(protocol: &Protocol, instance: &Instance) -> Self {
        let mut values = Values::default();
        for (parameter, value) in protocol.messages[instance.message()]
            .carried()
            .zip(instance.values.iter())
        {
            let name = value.as_text().and_then(|it| it.parse().ok());
            values[parameter] = name.or_else(|| value.to_json().as_i64());
        }
        Self {
            message: instance.message(),
            values,
        }
    }

    pub fn instance(&self, protocol: &Protocol, system: usize) -> Instance {
        let values = protocol.messages[self.message]
            .carried()
            .filter_map(|parameter| {
                let number = self.values[parameter]?;
                Some(match protocol.parameters[parameter].member_of() {
                    Some(_) => Value::text(&number.to_string()),
                    None => Value::Int(number),
                })
            });
        Instance::new(self.message, system, values.collect())
    }
}

fn agree(a: &Fact, b: &Fact, parameters: &[usize]) -> bool {
    (parameters.iter()).all(|&p| a.values[p].is_some() && a.values[p] == b.values[p])
}

impl Model {
    pub fn new(protocol: &Arc<Protocol>, role: usize) -> Self {
        Self {
            protocol: protocol.clone(),
            role,
            member: None,
            history: Vec::new(),
        }
    }

    /// One for each role, and for each of so many members in a `many` role.
    pub fn of_everyone(protocol: &Arc<Protocol>, members: i64) -> Vec<Self> {
        let of_role = |role| {
            let is_many = protocol.is_many(role);
            (0..if is_many { members } else { 1 }).map(move |member| Self {
                member: is_many.then_some(member),
                ..Self::new(protocol, role)
            })
        };
        (0..protocol.roles.len()).flat_map(of_role).collect()
    }

    /// Whether a parameter is of this role's type, and names this member.
    fn is_named(&self, fact: &Fact, p: usize) -> bool {
        self.protocol.parameters[p].member_of() == Some(self.role) && fact.values[p] == self.member
    }

    pub fn is_sender(&self, fact: &Fact) -> bool {
        let schema = self.schema(fact);
        schema.sender == self.role && schema.from.is_none_or(|p| self.is_named(fact, p))
    }

    pub fn is_recipient(&self, fact: &Fact) -> bool {
        let schema = self.schema(fact);
        schema.recipients.contains(&self.role)
            && (self.member.is_none() || schema.to.iter().any(|&p| self.is_named(fact, p)))
    }

    fn schema(&self, fact: &Fact) -> &Message {
        &self.protocol.messages[fact.message]
    }

    pub fn related(&self, a: &Fact, b: &Fact) -> bool {
        let keys = self.schema(a).keys.iter().chain(&self.schema(b).keys);
        let mut shared = keys
            .filter(|&&key| a.values[key].is_some() && b.values[key].is_some())
            .peekable();
        shared.peek().is_some() && shared.all(|&key| a.values[key] == b.values[key])
    }

    pub fn inconsistent(&self, a: &Fact, b: &Fact) -> bool {
        let (ours, theirs) = (&self.schema(a).keys, &self.schema(b).keys);
        let same_keys = ours.len() == theirs.len()
            && ours.iter().all(|key| theirs.contains(key))
            && agree(a, b, ours);
        let mut differing = (0..PARAMETERS).filter(|&p| {
            a.values[p].is_some() && b.values[p].is_some() && a.values[p] != b.values[p]
        });
        differing.any(|p| {
            same_keys
                || self.protocol.messages.iter().any(|binder| {
                    binder.outs.contains(&p)
                        && !binder.keys.contains(&p)
                        && agree(a, b, &binder.keys)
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

    pub fn only(fact: &Fact, parameters: &[usize]) -> Fact {
        Fact {
            values: std::array::from_fn(|p| fact.values[p].filter(|_| parameters.contains(&p))),
            ..*fact
        }
    }

    /// The positions of the messages that bind `p`.
    fn binders(&self, p: usize) -> Vec<usize> {
        let messages = &self.protocol.messages;
        (0..messages.len())
            .filter(|&it| messages[it].outs.contains(&p))
            .collect()
    }

    /// Whether `other`, which is in the context of `fact`, tells `p`.
    fn tells(&self, other: &Fact, p: usize, fact: &Fact) -> bool {
        let (theirs, binders) = (self.schema(other), self.binders(p));
        let repeats = |&binder: &usize| {
            let keys = self.protocol.messages[binder].keys.iter();
            keys.filter(|key| self.schema(fact).ins.contains(key))
                .all(|&key| other.values[key] == fact.values[key])
        };
        other.values[p].is_some()
            && (theirs.outs.contains(&p)
                || theirs.keys.contains(&p)
                || binders.is_empty()
                || binders.iter().any(repeats))
    }

    /// The `in` parameters that something binds, in sets that are bound together, with their binders.
    fn bound_together(&self, fact: &Fact) -> Vec<(Vec<usize>, Vec<&Message>)> {
        let mut sets: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &p in &self.schema(fact).ins {
            sets.entry(self.binders(p)).or_default().push(p);
        }
        sets.remove(&Vec::new());
        let schemas = |binders: Vec<usize>| {
            let binders = binders.into_iter();
            binders.map(|it| &self.protocol.messages[it]).collect()
        };
        sets.into_iter()
            .map(|(binders, set)| (set, schemas(binders)))
            .collect()
    }

    fn is_fixed(&self, key: usize, p: usize) -> bool {
        self.protocol.messages.iter().all(|it| {
            let carries_over = it.ins.contains(&p) && it.outs.contains(&key);
            (it.keys.contains(&key) || !it.outs.contains(&p)) && !carries_over
        })
    }

    fn context_of_ins(&self, fact: &Fact) -> Vec<Fact> {
        self.context(&Self::only(fact, &self.schema(fact).ins), &self.history)
    }

    fn context_of_ins_and_keys(&self, fact: &Fact, history: &[Fact]) -> Vec<Fact> {
        let schema = self.schema(fact);
        let given = Self::only(fact, &[&schema.ins[..], &schema.keys].concat());
        self.context(&given, history)
    }

    /// The first rule of emission.
    fn is_told_ins(&self, fact: &Fact) -> bool {
        let context = self.context_of_ins(fact);
        self.schema(fact).ins.iter().all(|&p| {
            let mut carriers = context.iter().filter(|it| it.values[p] == fact.values[p]);
            carriers.any(|other| self.tells(other, p, fact))
        })
    }

    /// The second.
    fn keeps_ins_together(&self, fact: &Fact) -> bool {
        let (ins, context) = (&self.schema(fact).ins, self.context_of_ins(fact));
        self.bound_together(fact).iter().all(|(set, binders)| {
            let mut keys = binders.iter().flat_map(|binder| &binder.keys);
            let sees = |it: &&Message| it.sender == self.role || it.recipients.contains(&self.role);
            let is_asked = keys.any(|key| !ins.contains(key)) && binders.iter().all(sees);
            !is_asked || context.iter().any(|other| agree(fact, other, set))
        })
    }

    fn knows_ins(&self, fact: &Fact) -> bool {
        self.is_told_ins(fact) && self.keeps_ins_together(fact)
    }

    /// The third.
    pub fn lacks_outs(&self, fact: &Fact, history: &[Fact]) -> bool {
        let (schema, context) = (
            self.schema(fact),
            self.context_of_ins_and_keys(fact, history),
        );
        let mut unbound = schema.outs.iter().chain(&schema.nils);
        unbound.all(|&p| !context.iter().any(|other| self.tells(other, p, fact)))
    }

    /// The sets of `in` parameters that only this role binds. For a member, the parameter that
    /// addresses it stands for the role, and must be a key of the binders.
    fn own_sets(&self, fact: &Fact) -> Vec<Vec<usize>> {
        let sets = self.bound_together(fact).into_iter();
        let is_own = |binders: &[&Message]| match self.member {
            None => binders.iter().all(|it| it.sender == self.role),
            Some(_) => self.schema(fact).to.iter().any(|&p| {
                self.is_named(fact, p)
                    && binders
                        .iter()
                        .all(|it| it.from == Some(p) && it.keys.contains(&p))
            }),
        };
        sets.filter(|(_, binders)| is_own(binders))
            .map(|(set, _)| set)
            .collect()
    }

    /// Whether the role has sent one instance that binds the set so, and agrees on `keys`.
    fn has_bound(&self, fact: &Fact, set: &[usize], keys: &[usize]) -> bool {
        self.history.iter().any(|sent| {
            set.iter().all(|p| self.schema(sent).outs.contains(p))
                && self.is_sender(sent)
                && agree(fact, sent, set)
                && agree(fact, sent, keys)
        })
    }

    fn is_vouched_for(&self, fact: &Fact) -> bool {
        self.own_sets(fact).iter().all(|set| {
            let mut fixed = self.schema(fact).ins.clone();
            fixed.retain(|&key| set.iter().any(|&p| self.is_fixed(key, p)));
            self.has_bound(fact, set, &fixed)
        })
    }

    fn is_consistent(&self, fact: &Fact, history: &[Fact]) -> bool {
        history.iter().all(|other| !self.inconsistent(fact, other))
    }

    /// Whether no two instances in the history are inconsistent, and none has another with an
    /// `out` in common in the context of its `in` values and keys.
    pub fn is_safe(&self) -> bool {
        self.history.iter().all(|fact| {
            let outs = &self.schema(fact).outs;
            let rebinds =
                |it: &Fact| it != fact && outs.iter().any(|p| self.schema(it).outs.contains(p));
            self.is_consistent(fact, &self.history)
                && !self
                    .context_of_ins_and_keys(fact, &self.history)
                    .iter()
                    .any(rebinds)
        })
    }

    pub fn receive(&mut self, fact: Fact) -> Outcome {
        let schema = self.schema(&fact);
        if !self.is_recipient(&fact) {
            return Outcome::Rejected;
        }
        if self.history.contains(&fact) {
            return Outcome::Duplicate;
        }
        let rivalled = self.history.iter().any(|other| {
            self.related(&fact, other)
                && schema
                    .outs
                    .iter()
                    .any(|p| self.schema(other).outs.contains(p))
        });
        if !self.is_vouched_for(&fact) || rivalled || !self.is_consistent(&fact, &self.history) {
            return Outcome::Rejected;
        }
        self.history.push(fact);
        Outcome::Accepted
    }

    pub fn emit(&mut self, set: &[Fact]) -> Outcome {
        if !set.iter().all(|member| self.is_sender(member)) {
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
                &schema.ins,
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
        let outs = schema.outs.iter().filter(|&&p| Some(p) != schema.from);
        let (keys, others): (Vec<usize>, Vec<usize>) = outs.partition(|p| schema.keys.contains(p));
        let mut keyed = *form;
        if let Some(p) = schema.from {
            keyed.values[p] = keyed.values[p].or(self.member);
        }
        for key in keys {
            keyed.values[key] = Some(FRESH);
        }
        let is_new =
            |fact: &Fact| !self.history.contains(fact) && self.is_consistent(fact, &self.history);
        self.is_sender(&keyed)
            && self.lacks_outs(&keyed, &self.history)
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
