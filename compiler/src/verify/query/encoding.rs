//! A query as a literal over the runs.
//!
//! The solver can demand an order, but cannot test for one. So each part of a query has a literal
//! that makes it hold and another that makes it fail, and only those that are needed are made.
//!
//! Times are compared through a moment, which is a node that the solver may put anywhere among the
//! events: `a` is earlier than `b` if at some moment `a` has happened and `b` has not.

use std::collections::BTreeSet;

use batsat::Lit;
use enact_core::collections::SortedMap;
use foldhash::HashMap;

use crate::model::{Operator, Query};
use crate::verify::effort::{KEPT_ITEM, Undecided};
use crate::verify::runs::Runs;

/// A literal that keeps only the runs on which the query holds or, if `holds` is false, fails.
pub(super) fn encode(runs: &mut Runs<'_>, query: &Query, holds: bool) -> Result<Lit, Undecided> {
    let mut encoder = Encoder {
        runs,
        orders: HashMap::default(),
    };
    encoder.at_end(query, holds)
}

struct Encoder<'a, 'b> {
    runs: &'a mut Runs<'b>,
    /// The literals of each `before`, which every `before` round it asks for again.
    orders: HashMap<(*const Query, bool), Lit>,
}

/// A place among the events of a run.
struct Moment<'a> {
    node: usize,
    /// The events that may count as happening at this very moment, each if its literal is true.
    ties: &'a SortedMap<usize, Lit>,
}

impl Encoder<'_, '_> {
    /// Makes the query hold, or fail, on the whole run.
    fn at_end(&mut self, query: &Query, holds: bool) -> Result<Lit, Undecided> {
        match query {
            Query::Seen { .. } => {
                let events = self.events(query)?;
                let events: Vec<_> = events.iter().map(|&it| self.runs.holds[it]).collect();
                let is_seen = self.runs.solver.any(&events);
                Ok(if holds { is_seen } else { !is_seen })
            }
            Query::No(absent) => self.at_end(absent, !holds),
            Query::Joined(Operator::Before, parts) => {
                let key = (std::ptr::from_ref(query), holds);
                if let Some(&known) = self.orders.get(&key) {
                    return Ok(known);
                }
                // Each `before` has the time of its right side, so a chain is its pairs.
                let pairs = parts.array_windows().map(|[first, second]| {
                    if holds {
                        self.in_order(first, second)
                    } else {
                        self.out_of_order(first, second)
                    }
                });
                let pairs: Vec<_> = pairs.collect::<Result<_, _>>()?;
                let literal = self.join(holds, &pairs);
                self.orders.insert(key, literal);
                Ok(literal)
            }
            Query::Joined(operator, parts) => {
                let parts = parts.iter().map(|it| self.at_end(it, holds));
                let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
                Ok(self.join((*operator == Operator::And) == holds, &parts))
            }
        }
    }

    /// Makes the query have happened by a moment, or not have happened before it.
    fn at(&mut self, query: &Query, moment: &Moment<'_>, has: bool) -> Result<Lit, Undecided> {
        let (needs_all, parts) = match query {
            Query::Seen { .. } => {
                let events = self.events(query)?.into_iter();
                (
                    !has,
                    events.map(|it| self.event_at(it, moment, has)).collect(),
                )
            }
            Query::No(_) => return self.at_end(query, has),
            Query::Joined(Operator::Before, parts) => {
                let last = parts
                    .last()
                    .map(|it| self.at(it, moment, has))
                    .transpose()?;
                (
                    has,
                    last.into_iter().chain([self.at_end(query, has)?]).collect(),
                )
            }
            Query::Joined(operator, parts) => {
                let parts = parts.iter().map(|it| self.at(it, moment, has));
                let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
                ((*operator == Operator::And) == has, parts)
            }
        };
        Ok(self.join(needs_all, &parts))
    }

    /// An event that never happens has no edges from it, so it can always be put after a moment.
    fn event_at(&mut self, event: usize, moment: &Moment<'_>, has: bool) -> Lit {
        let solver = &mut self.runs.solver;
        let is_placed = solver.variable();
        if has {
            solver.implies(is_placed, self.runs.holds[event]);
            solver.order(is_placed, event, moment.node);
        } else {
            solver.order(is_placed, moment.node, event);
        }
        match moment.ties.get(&event) {
            Some(&is_tied) => solver.any(&[is_placed, is_tied]),
            None => is_placed,
        }
    }

    fn in_order(&mut self, first: &Query, second: &Query) -> Result<Lit, Undecided> {
        let between = Moment {
            node: self.runs.solver.new_node(),
            ties: &SortedMap::new(),
        };
        let conditions = [
            self.at(first, &between, true)?,
            self.at(second, &between, false)?,
            self.at_end(second, true)?,
        ];
        Ok(self.join(true, &conditions))
    }

    /// `second` never happens, or `first` has not happened before it does. The two may happen with
    /// one event, as a message and a parameter that it binds do. So there are two moments, and at
    /// most one event between them counts as being at both.
    fn out_of_order(&mut self, first: &Query, second: &Query) -> Result<Lit, Undecided> {
        let (firsts, seconds) = (self.events(first)?, self.events(second)?);
        let solver = &mut self.runs.solver;
        let (start, end, is_apart) = (solver.new_node(), solver.new_node(), solver.variable());
        solver.order(is_apart, start, end);
        let (mut ties, mut has_tie) = (SortedMap::new(), self.runs.never);
        for &event in firsts.intersection(&seconds) {
            let is_tied = solver.variable();
            solver.implies(is_tied, self.runs.holds[event]);
            solver.order(is_tied, start, event);
            solver.order(is_tied, event, end);
            solver.implies(is_tied, !has_tie);
            has_tie = solver.any(&[has_tie, is_tied]);
            ties.insert(event, is_tied);
        }
        let [start, end] = [start, end].map(|node| Moment { node, ties: &ties });
        let conditions = [
            is_apart,
            self.at(second, &start, true)?,
            self.at(first, &end, false)?,
        ];
        let cases = [self.join(true, &conditions), self.at_end(second, false)?];
        Ok(self.join(false, &cases))
    }

    /// The events that a query names. Whatever is received was sent earlier, so a name with no role
    /// needs only emissions.
    fn events(&self, query: &Query) -> Result<BTreeSet<usize>, Undecided> {
        let (circuit, effort) = (self.runs.circuit, &self.runs.solver.effort);
        let mut events = BTreeSet::new();
        match query {
            Query::Seen { role, messages } => {
                let instances = messages
                    .iter()
                    .flat_map(|&it| circuit.ground.instances_of(it));
                for instance in instances.filter(|&it| self.runs.holds[it] != self.runs.never) {
                    match *role {
                        Some(role) => events.extend(circuit.sightings(role, instance)),
                        None => events.extend([instance]),
                    }
                }
                effort.spend(messages.len());
            }
            Query::No(absent) => return self.events(absent),
            Query::Joined(_, parts) => {
                for part in parts {
                    events.extend(self.events(part)?);
                }
            }
        }
        effort.spend((1 + events.len()) * KEPT_ITEM);
        effort.check().map(|()| events)
    }

    fn join(&mut self, needs_all: bool, literals: &[Lit]) -> Lit {
        if needs_all {
            self.runs.solver.all(literals)
        } else {
            self.runs.solver.any(literals)
        }
    }
}
