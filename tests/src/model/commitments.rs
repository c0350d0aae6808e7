//! The rules of commitments, read plainly: at each instant, scan what has been recorded so far, and
//! note each state that holds for the first time. It never looks ahead.

use std::collections::{BTreeMap, BTreeSet};

use enact::__private::Protocol;
use enact::__private::schema::{
    Bound, Commitment, CommitmentState, Condition, Connective, Event, Moment,
};

/// By parameter. A timestamp is a number of seconds.
pub type Values = BTreeMap<usize, i64>;

/// A second, and how many messages have come by then, or 0 for the second's start.
pub type Instant = (i64, usize);

#[derive(Clone, Debug)]
pub struct Recorded {
    pub message: usize,
    pub values: Values,
    pub second: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub commitment: usize,
    pub keys: Values,
    pub at: Instant,
    pub state: CommitmentState,
    /// What the instance was created with.
    values: Values,
}

/// Every state that is reached by the last second, in order of time.
pub fn steps(protocol: &Protocol, history: &[Recorded], last: i64) -> Vec<Step> {
    let messages = history.iter().zip(1..).map(|(it, nth)| (it.second, nth));
    let instants: BTreeSet<Instant> = (0..=last).map(|it| (it, 0)).chain(messages).collect();
    let mut steps: Vec<Step> = Vec::new();
    for now in instants {
        for (commitment, declared) in protocol.commitments.iter().enumerate() {
            for state in CommitmentState::ALL {
                let scan = Scan {
                    protocol,
                    history,
                    steps: &steps,
                    joined: joined(protocol, declared),
                    now,
                };
                for values in scan.holds(commitment, state) {
                    let mut keys = values.clone();
                    keys.retain(|it, _| declared.keys.contains(it));
                    let is_same = |it: &Step| {
                        (it.commitment, it.state, &it.keys) == (commitment, state, &keys)
                    };
                    if !steps.iter().any(is_same) {
                        steps.push(Step {
                            commitment,
                            keys,
                            at: now,
                            state,
                            values,
                        });
                    }
                }
            }
        }
    }
    steps
}

/// Those that every match has, or else those that some match has.
pub fn keys(protocol: &Protocol, condition: &Condition, of_every: bool) -> BTreeSet<usize> {
    match condition {
        Condition::Event { event, .. } => keys_of(protocol, event),
        Condition::Joined(connective, parts) => {
            let each = parts.iter().map(|it| keys(protocol, it, of_every));
            let all = each.reduce(|a, b| match connective {
                Connective::Or if of_every => &a & &b,
                Connective::And | Connective::Or => &a | &b,
                Connective::Except => a,
            });
            all.unwrap()
        }
    }
}

fn keys_of(protocol: &Protocol, event: &Event) -> BTreeSet<usize> {
    let keys = match event {
        Event::Message(messages) => &protocol.messages[messages[0]].keys,
        Event::State(_, commitment) => &protocol.commitments[*commitment].keys,
    };
    keys.iter().copied().collect()
}

/// What sets a bound: the event, or the message that binds the parameter.
fn setter(protocol: &Protocol, bound: &Bound) -> Event {
    match &bound.moment {
        Moment::Event(event) => event.clone(),
        Moment::Parameter(it) => Event::Message(vec![protocol.binders(*it).next().unwrap().0]),
    }
}

fn joined(protocol: &Protocol, commitment: &Commitment) -> BTreeSet<usize> {
    let mut joined = BTreeSet::new();
    for (event, bounds) in commitment.clauses().flat_map(|it| it.1.leaves()) {
        joined.extend(keys_of(protocol, event));
        for bound in bounds.into_iter().flatten() {
            joined.extend(keys_of(protocol, &setter(protocol, bound)));
        }
    }
    joined
}

/// The parameters that every match carries.
fn carried(protocol: &Protocol, condition: &Condition) -> BTreeSet<usize> {
    match condition {
        Condition::Event { event, .. } => carried_by(protocol, event),
        Condition::Joined(connective, parts) => {
            let each = parts.iter().map(|it| carried(protocol, it));
            let all = each.reduce(|a, b| match connective {
                Connective::And => &a | &b,
                Connective::Or => &a & &b,
                Connective::Except => a,
            });
            all.unwrap()
        }
    }
}

fn carried_by(protocol: &Protocol, event: &Event) -> BTreeSet<usize> {
    match event {
        Event::Message(messages) => protocol.messages[messages[0]].carried().collect(),
        Event::State(_, commitment) => {
            let create = &protocol.commitments[*commitment].create;
            let lost = &keys(protocol, create, false) - &keys(protocol, create, true);
            &carried(protocol, create) - &lost
        }
    }
}

struct Scan<'a> {
    protocol: &'a Protocol,
    history: &'a [Recorded],
    steps: &'a [Step],
    joined: BTreeSet<usize>,
    now: Instant,
}

impl Scan<'_> {
    /// The instances that are in a state now.
    fn holds(&self, commitment: usize, state: CommitmentState) -> Vec<Values> {
        let declared = &self.protocol.commitments[commitment];
        let created = Event::State(CommitmentState::Created, commitment);
        if state == CommitmentState::Created {
            let kept = carried_by(self.protocol, &created);
            let mut all = self.happened(&declared.create, &Values::new());
            for values in &mut all {
                values.retain(|it, _| kept.contains(it));
            }
            return all;
        }
        let all = self.occurrences(&created, &Values::new()).into_iter();
        let (detach, discharge) = (declared.detach.as_ref(), &declared.discharge);
        let holds = |it: &Values| {
            let detached = || detach.map_or(vec![it.clone()], |detach| self.happened(detach, it));
            match state {
                CommitmentState::Created | CommitmentState::Detached => !detached().is_empty(),
                CommitmentState::Discharged => !self.happened(discharge, it).is_empty(),
                CommitmentState::Expired => detach.is_some_and(|d| !self.cannot(d, it).is_empty()),
                CommitmentState::Violated => {
                    (detached().iter()).any(|it| !self.cannot(discharge, it).is_empty())
                }
                _ => unreachable!("the model has no state `{state}`"),
            }
        };
        all.map(|it| it.0).filter(holds).collect()
    }

    fn happened(&self, condition: &Condition, given: &Values) -> Vec<Values> {
        let (connective, a, b) = match condition {
            Condition::Joined(connective, parts) => (connective, &parts[0], &parts[1]),
            Condition::Event { event, from, until } => {
                let all = self.occurrences(event, given).into_iter();
                let all = all.filter(|it| self.counts(it, from.as_ref(), until.as_ref()));
                return all.map(|it| it.0).collect();
            }
        };
        let firsts = self.happened(a, given).into_iter();
        match connective {
            Connective::And => firsts.flat_map(|it| self.happened(b, &it)).collect(),
            Connective::Or => firsts.chain(self.happened(b, given)).collect(),
            Connective::Except => firsts.flat_map(|it| self.cannot(b, &it)).collect(),
        }
    }

    fn cannot(&self, condition: &Condition, given: &Values) -> Vec<Values> {
        match condition {
            Condition::Joined(connective, parts) => {
                let (firsts, b) = (self.cannot(&parts[0], given).into_iter(), &parts[1]);
                match connective {
                    Connective::And => firsts.chain(self.cannot(b, given)).collect(),
                    Connective::Or => firsts.flat_map(|it| self.cannot(b, &it)).collect(),
                    Connective::Except => firsts.chain(self.happened(b, given)).collect(),
                }
            }
            Condition::Event { event, from, until } => {
                let counts =
                    |it: &(Values, Instant)| self.counts(it, from.as_ref(), until.as_ref());
                let mut all = Vec::new();
                for (values, end, _) in until.iter().flat_map(|it| self.times(it, given)) {
                    if end <= self.now && !self.occurrences(event, &values).iter().any(counts) {
                        all.push(values);
                    }
                }
                let Some(from) = from else { return all };
                let mut known = match &from.moment {
                    Moment::Event(event) => carried_by(self.protocol, event),
                    Moment::Parameter(_) => keys_of(self.protocol, &setter(self.protocol, from)),
                };
                known.extend(given.keys());
                for it in self.occurrences(event, given) {
                    let is_early = self.times(from, &it.0).iter().any(|start| it.1 < start.1);
                    if is_early && !counts(&it) && keys_of(self.protocol, event).is_subset(&known) {
                        all.push(it.0);
                    }
                }
                all
            }
        }
    }

    fn counts(&self, it: &(Values, Instant), from: Option<&Bound>, until: Option<&Bound>) -> bool {
        let (values, at) = it;
        let is_in_time = |values: &Values| {
            until.is_none_or(|until| {
                let ends = self.times(until, values);
                let lies_ahead = matches!(until.moment, Moment::Event(_)) && until.seconds >= 0;
                ends.iter().any(|end| *at < end.1)
                    || (lies_ahead && ends.iter().all(|end| *at < end.2))
            })
        };
        match from {
            None => is_in_time(values),
            Some(from) => {
                (self.times(from, values).iter()).any(|it| it.1 <= *at && is_in_time(&it.0))
            }
        }
    }

    /// A bound's values so far, each with its time and with when that became known.
    fn times(&self, bound: &Bound, given: &Values) -> Vec<(Values, Instant, Instant)> {
        let all = self.occurrences(&setter(self.protocol, bound), given);
        let timed = all.into_iter().map(|(values, known)| {
            let time = match bound.moment {
                Moment::Event(_) if bound.seconds == 0 => known,
                Moment::Event(_) => (known.0 + bound.seconds, 0),
                Moment::Parameter(it) => (values[&it] + bound.seconds, 0),
            };
            (values, time, known)
        });
        timed.collect()
    }

    /// Those so far that agree with some values, each with those values and its own.
    fn occurrences(&self, event: &Event, given: &Values) -> Vec<(Values, Instant)> {
        let all: Vec<(&Values, Instant)> = match event {
            Event::Message(messages) => (self.history.iter().zip(1..))
                .filter(|it| messages.contains(&it.0.message))
                .map(|(it, nth)| (&it.values, (it.second, nth)))
                .collect(),
            Event::State(state, commitment) => (self.steps.iter())
                .filter(|it| (it.state, it.commitment) == (*state, *commitment))
                .map(|it| (&it.values, it.at))
                .collect(),
        };
        let agrees = |values: &Values| {
            let mut pairs = self
                .joined
                .iter()
                .map(|it| values.get(it).zip(given.get(it)));
            pairs.all(|it| it.is_none_or(|(a, b)| a == b))
        };
        let found = all
            .into_iter()
            .filter(|it| it.1 <= self.now && agrees(it.0));
        let joined = found.map(|(values, at)| {
            (
                values.clone().into_iter().chain(given.clone()).collect(),
                at,
            )
        });
        joined.collect()
    }
}
