//! A role's commitments, with each of their states as an expression over tables of events.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::schema::{self, CommitmentState, Condition, Connective, Event, Moment, Protocol};

type Parameters = BTreeSet<usize>;

/// The commitments of a protocol as one role judges them.
#[derive(Debug)]
pub struct Rules {
    /// By commitment. It lacks those that are none of the role's business.
    pub(super) commitments: Vec<Option<Rule>>,
    pub(super) facts: Vec<Fact>,
    /// By message: the facts that its instances add to.
    pub(super) feeds: Vec<Vec<Feed>>,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) keys: Vec<usize>,
    /// What an instance keeps of the match that creates it: its keys, parties and deadlines.
    pub(super) columns: Parameters,
    /// The parameters that name the debtor and the creditor, if those are members.
    pub(super) members: [Option<usize>; 2],
    /// The keys of the events that it names, on which those must agree.
    pub(super) joined: Parameters,
    /// By state. One that cannot be reached has none.
    pub(super) states: [Option<Expression>; 5],
    /// By state: what its expression reads.
    pub(super) sources: [HashSet<Source>; 5],
}

/// A table of the instances of a message, or of the values of a `timestamp` parameter.
#[derive(Debug)]
pub(super) struct Fact {
    subject: Subject,
    columns: Parameters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Subject {
    Message(usize),
    Parameter(usize),
}

#[derive(Debug)]
pub(super) struct Feed {
    pub(super) fact: usize,
    /// Each column with its slot in the message.
    pub(super) slots: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Fact(usize),
    State(usize, CommitmentState),
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Event(Box<Timed>),
    And(Vec<Expression>),
    Or(Vec<Expression>),
    Except(Box<[Expression; 2]>),
}

/// An event with its interval.
#[derive(Clone, Debug)]
pub(super) struct Timed {
    pub(super) source: Source,
    /// Its keys, but for those that `from` supplies. With these known, it can happen only once.
    pub(super) keys: Vec<usize>,
    pub(super) from: Option<Bound>,
    pub(super) until: Option<Bound>,
}

#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub(super) sources: Vec<Source>,
    /// Present if it is the value of this parameter, and not the time of an event.
    pub(super) parameter: Option<usize>,
    pub(super) millis: i64,
}

impl Rules {
    /// A role has the commitments to which it is a party, and any whose messages it all sees.
    pub fn new(protocol: &Protocol, role: usize) -> Self {
        let mut rules = Self {
            commitments: Vec::new(),
            facts: Vec::new(),
            feeds: Vec::new(),
        };
        if protocol.commitments.is_empty() {
            return rules;
        }
        rules.feeds.resize_with(protocol.messages.len(), Vec::new);
        let mut planner = Planner {
            protocol,
            role,
            kept: kept_parameters(protocol),
            joined: Parameters::new(),
            rules,
        };
        for commitment in &protocol.commitments {
            let judged = (planner.concerns(commitment)).then(|| planner.rule(commitment));
            planner.rules.commitments.push(judged);
        }
        planner.rules
    }

    pub fn is_empty(&self) -> bool {
        self.commitments.iter().all(Option::is_none)
    }

    /// Whether the role judges the commitment at this position.
    pub fn has(&self, commitment: usize) -> bool {
        self.rule(commitment).is_some()
    }

    pub(super) fn rule(&self, commitment: usize) -> Option<&Rule> {
        self.commitments.get(commitment)?.as_ref()
    }
}

/// The events and parameters that a commitment names, as bounds too.
fn moments(commitment: &schema::Commitment) -> impl Iterator<Item = Moment> {
    let leaves = commitment.clauses().flat_map(|(_, it)| it.leaves());
    leaves.flat_map(|(event, bounds)| {
        let bounds = bounds.into_iter().flatten().map(|it| it.moment.clone());
        bounds.chain([Moment::Event(event.clone())])
    })
}

/// The parameters whose values can matter: keys, parties and deadlines.
fn kept_parameters(protocol: &Protocol) -> Parameters {
    let keys = protocol.messages.iter().flat_map(|it| &it.keys);
    let mut kept: Parameters = keys.copied().collect();
    for it in &protocol.commitments {
        kept.extend([it.debtor.member, it.creditor.member].into_iter().flatten());
        kept.extend(moments(it).filter_map(|moment| match moment {
            Moment::Parameter(parameter) => Some(parameter),
            Moment::Event(_) => None,
        }));
    }
    kept
}

fn common(sets: impl Iterator<Item = Parameters>) -> Parameters {
    sets.reduce(|a, b| &a & &b).unwrap_or_default()
}

struct Planner<'a> {
    protocol: &'a Protocol,
    role: usize,
    kept: Parameters,
    /// Those of the commitment in hand.
    joined: Parameters,
    rules: Rules,
}

impl Planner<'_> {
    /// A bystander that missed the discharge would take each instance to be violated.
    fn concerns(&self, commitment: &schema::Commitment) -> bool {
        let sees = |message: &usize| self.protocol.messages[*message].involves(self.role);
        [commitment.debtor.role, commitment.creditor.role].contains(&self.role)
            || moments(commitment).all(|moment| match moment {
                Moment::Event(Event::Message(messages)) => messages.iter().all(sees),
                Moment::Event(Event::State(_, earlier)) => self.rules.has(earlier),
                Moment::Parameter(parameter) => self.carriers(parameter).next().is_some(),
            })
    }

    fn carriers(&self, parameter: usize) -> impl Iterator<Item = usize> {
        (0..self.protocol.messages.len()).filter(move |&it| {
            let message = &self.protocol.messages[it];
            message.involves(self.role) && message.carries(parameter)
        })
    }

    fn rule(&mut self, commitment: &schema::Commitment) -> Rule {
        let create = self.expression(&commitment.create);
        let detach = commitment.detach.as_ref().map(|it| self.expression(it));
        let discharge = self.expression(&commitment.discharge);
        let own = self.rules.commitments.len();
        let reached = |state| {
            Expression::Event(Box::new(Timed {
                source: Source::State(own, state),
                keys: Vec::new(),
                from: None,
                until: None,
            }))
        };
        let created = || reached(CommitmentState::Created);
        let detached = Expression::And([created()].into_iter().chain(detach.clone()).collect());
        let mut columns = self.columns(&create);
        // Of `Line or Order`, an instance is an order's, whichever line has come first.
        let (finer, members) = (
            self.match_keys(&commitment.create),
            [commitment.debtor.member, commitment.creditor.member],
        );
        columns.retain(|it| !finer.contains(it) || members.contains(&Some(*it)));
        columns.extend(&commitment.keys);
        let states = [
            Some(create),
            Some(detached.clone()),
            Some(Expression::And(vec![created(), discharge.clone()])),
            detach.map(|it| Expression::Except(Box::new([created(), it]))),
            Some(Expression::Except(Box::new([detached, discharge]))),
        ];
        Rule {
            keys: commitment.keys.clone(),
            columns,
            members,
            joined: std::mem::take(&mut self.joined),
            sources: (states.each_ref())
                .map(|it| it.iter().flat_map(Expression::sources).collect()),
            states,
        }
    }

    /// The keys that some match of it has.
    fn match_keys(&mut self, condition: &Condition) -> Vec<usize> {
        match condition {
            Condition::Event { event, .. } => {
                self.event(event).into_iter().flat_map(|it| it.1).collect()
            }
            Condition::Joined(connective, parts) => {
                let count = if *connective == Connective::Except {
                    1
                } else {
                    parts.len()
                };
                parts
                    .iter()
                    .take(count)
                    .flat_map(|it| self.match_keys(it))
                    .collect()
            }
        }
    }

    fn expression(&mut self, condition: &Condition) -> Expression {
        match condition {
            Condition::Event { event, from, until } => {
                let [from, until] = [from, until].map(|it| it.as_ref().map(|it| self.bound(it)));
                let sources = from.iter().flat_map(|it| &it.sources);
                let supplied = common(sources.map(|it| self.source_columns(*it)));
                let alternatives = self.event(event).into_iter().map(|(source, mut keys)| {
                    keys.retain(|it| !supplied.contains(it));
                    Expression::Event(Box::new(Timed {
                        source,
                        keys,
                        from: from.clone(),
                        until: until.clone(),
                    }))
                });
                Expression::Or(alternatives.collect())
            }
            Condition::Joined(connective, parts) => {
                let parts = parts.iter().map(|it| self.expression(it));
                match connective {
                    Connective::And => Expression::And(parts.collect()),
                    Connective::Or => Expression::Or(parts.collect()),
                    Connective::Except => parts
                        .reduce(|a, b| Expression::Except(Box::new([a, b])))
                        .unwrap_or(Expression::Or(Vec::new())),
                }
            }
        }
    }

    /// What it stands for, each with its keys.
    fn event(&mut self, event: &Event) -> Vec<(Source, Vec<usize>)> {
        let protocol = self.protocol;
        let sources = match *event {
            Event::State(state, earlier) => {
                let keys = protocol.commitments[earlier].keys.clone();
                vec![(Source::State(earlier, state), keys)]
            }
            Event::Message(ref messages) => messages
                .iter()
                .map(|&id| {
                    let message = &protocol.messages[id];
                    let columns = message.carried().filter(|it| self.kept.contains(it));
                    let source = self.fact(Subject::Message(id), columns.collect(), &[id]);
                    (source, message.keys.clone())
                })
                .collect::<Vec<_>>(),
        };
        self.joined.extend(sources.iter().flat_map(|it| &it.1));
        sources
    }

    fn bound(&mut self, bound: &schema::Bound) -> Bound {
        let (sources, parameter) = match bound.moment {
            Moment::Event(ref it) => (self.event(it).into_iter().map(|it| it.0).collect(), None),
            Moment::Parameter(parameter) => (vec![self.values_of(parameter)], Some(parameter)),
        };
        Bound {
            sources,
            parameter,
            millis: bound.seconds.saturating_mul(1000),
        }
    }

    /// A parameter has a value for each combination of the keys that it is bound under. A message
    /// that repeats one line's value without naming the line is heard only if no other is.
    fn values_of(&mut self, parameter: usize) -> Source {
        let protocol = self.protocol;
        let binders = protocol.binders(parameter);
        let mut columns = common(binders.map(|(_, it)| it.keys.iter().copied().collect()));
        let mut carriers: Vec<_> = self.carriers(parameter).collect();
        let has_all = |id: &usize| columns.iter().all(|&it| protocol.messages[*id].carries(it));
        if carriers.iter().any(has_all) {
            carriers.retain(has_all);
        }
        columns.retain(|&key| {
            carriers
                .iter()
                .all(|&it| protocol.messages[it].carries(key))
        });
        self.joined.extend(&columns);
        columns.insert(parameter);
        self.fact(Subject::Parameter(parameter), columns, &carriers)
    }

    fn fact(&mut self, subject: Subject, columns: Parameters, messages: &[usize]) -> Source {
        let facts = &mut self.rules.facts;
        if let Some(known) = facts.iter().position(|it| it.subject == subject) {
            return Source::Fact(known);
        }
        for &id in messages {
            let slot = |&column: &usize| Some((column, self.protocol.messages[id].slot(column)?));
            self.rules.feeds[id].push(Feed {
                fact: facts.len(),
                slots: columns.iter().filter_map(slot).collect(),
            });
        }
        facts.push(Fact { subject, columns });
        Source::Fact(facts.len() - 1)
    }

    fn source_columns(&self, source: Source) -> Parameters {
        match source {
            Source::Fact(fact) => self.rules.facts[fact].columns.clone(),
            Source::State(earlier, _) => {
                (self.rules.rule(earlier).map(|it| it.columns.clone())).unwrap_or_default()
            }
        }
    }

    /// The parameters that each of its matches has.
    fn columns(&self, expression: &Expression) -> Parameters {
        match expression {
            Expression::Event(it) => self.source_columns(it.source),
            Expression::And(parts) => parts.iter().flat_map(|it| self.columns(it)).collect(),
            Expression::Or(parts) => common(parts.iter().map(|it| self.columns(it))),
            Expression::Except(parts) => self.columns(&parts[0]),
        }
    }
}

impl Expression {
    fn sources(&self) -> Vec<Source> {
        match self {
            Self::Event(it) => {
                let bounds = it.from.iter().chain(&it.until).flat_map(|it| &it.sources);
                bounds.copied().chain([it.source]).collect()
            }
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::sources).collect(),
            Self::Except(parts) => parts.iter().flat_map(Self::sources).collect(),
        }
    }
}
