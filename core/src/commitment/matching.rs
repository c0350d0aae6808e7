//! Finds where, and from when, an expression holds.
//!
//! It reads from left to right. Each step takes the match so far, and gives the matches that extend
//! it: with the keys of what it has joined, at the later of the two times.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use jiff::Timestamp;
use smallvec::{SmallVec, smallvec};

use super::rules::{Bound, Expression, Source, Timed};
use super::table::{Row, Table, Time};
use crate::value::Field;

#[derive(Clone, Debug)]
pub(super) struct Match {
    pub(super) row: Row,
    pub(super) time: Time,
}

pub(super) type Matches = SmallVec<[Match; 1]>;

/// The tables of an enactment.
pub(super) trait Events {
    /// With the time of each row. Only those of a fact are in order of time.
    fn table(&self, source: Source) -> (&Table, &[Time]);
}

pub(super) struct Matcher<'a, E> {
    pub(super) events: &'a E,
    pub(super) joined: &'a BTreeSet<usize>,
    /// It finds only the matches that do not differ from this.
    pub(super) within: &'a Row,
    /// Each key that it has left open in asking only whether a source has some row. A new row
    /// there can change a match that has another value for that key.
    pub(super) open_keys: RefCell<Vec<(Source, usize)>>,
}

/// One value of a bound.
struct Limit {
    /// The row that it was asked for, with the keys of what has set it.
    row: Row,
    time: Time,
    known: Time,
}

impl<E: Events> Matcher<'_, E> {
    pub(super) fn all(&self, expression: &Expression) -> Matches {
        let start = Match {
            row: Row::default(),
            time: Time::ALWAYS,
        };
        earliest(self.happens(expression, &start).into_iter())
    }

    fn happens(&self, expression: &Expression, so_far: &Match) -> Matches {
        match expression {
            Expression::Event(event) => {
                let rows = self.rows(event.source, &so_far.row, Some(self.within));
                let matches = rows.filter_map(|(row, time)| {
                    let row = so_far.row.join(row);
                    let time = self.counts(event, &row, time)?.max(so_far.time);
                    Some(Match { row, time })
                });
                matches.collect()
            }
            Expression::And(parts) => each_in_turn(parts, so_far, |it, at| self.happens(it, at)),
            Expression::Or(parts) => earliest(parts.iter().flat_map(|it| self.happens(it, so_far))),
            Expression::Except(parts) => {
                let firsts = self.happens(&parts[0], so_far);
                earliest(firsts.iter().flat_map(|it| self.lapses(&parts[1], it)))
            }
        }
    }

    /// The matches from which it can no longer happen.
    fn lapses(&self, expression: &Expression, so_far: &Match) -> Matches {
        match expression {
            Expression::Event(event) => {
                let mut matches = self.too_late(event, so_far);
                matches.extend(self.too_early(event, so_far));
                matches
            }
            Expression::And(parts) => earliest(parts.iter().flat_map(|it| self.lapses(it, so_far))),
            Expression::Or(parts) => each_in_turn(parts, so_far, |it, at| self.lapses(it, at)),
            Expression::Except(parts) => {
                let lapsed = self.lapses(&parts[0], so_far).into_iter();
                earliest(lapsed.chain(self.happens(&parts[1], so_far)))
            }
        }
    }

    /// The intervals that end without the event.
    fn too_late(&self, event: &Timed, so_far: &Match) -> Matches {
        let ends =
            (event.until.iter()).flat_map(|it| self.limits(it, &so_far.row, Some(self.within)));
        let matches = ends.filter_map(|end| {
            let time = end.time.max(end.known).max(so_far.time);
            let is_in_order = matches!(event.source, Source::Fact(_));
            let is_met = (self.rows(event.source, &end.row, None))
                .take_while(|it| it.1 <= time || !is_in_order)
                .filter_map(|(row, at)| self.counts(event, &end.row.join(row), at))
                .any(|it| it <= time);
            (!is_met).then_some(Match { row: end.row, time })
        });
        matches.collect()
    }

    /// The events that come before their intervals, where no other can take their place.
    fn too_early(&self, event: &Timed, so_far: &Match) -> Matches {
        let is_unique = || event.keys.iter().all(|&it| so_far.row.has(it));
        let Some(from) = event.from.as_ref().filter(|_| is_unique()) else {
            return Matches::new();
        };
        let rows = self.rows(event.source, &so_far.row, Some(self.within));
        let matches = rows.filter_map(|(row, at)| {
            let row = so_far.row.join(row);
            let starts = self.limits(from, &row, None).into_iter();
            let known = starts.filter(|it| at < it.time).map(|it| it.known).min()?;
            let time = at.max(known).max(so_far.time);
            let is_met = self.counts(event, &row, at).is_some_and(|it| it <= time);
            (!is_met).then_some(Match { row, time })
        });
        matches.collect()
    }

    /// When an event that came `at` some time is known to lie in its interval, if it does.
    fn counts(&self, event: &Timed, row: &Row, at: Time) -> Option<Time> {
        let Some(from) = &event.from else {
            return self.is_in_time(event, row, at);
        };
        let starts = self.limits(from, row, None).into_iter();
        let starts = starts.filter(|it| it.time <= at);
        let times =
            starts.filter_map(|it| Some(self.is_in_time(event, &it.row, at)?.max(it.known)));
        times.min()
    }

    /// The same for the end of the interval alone.
    fn is_in_time(&self, event: &Timed, row: &Row, at: Time) -> Option<Time> {
        let Some(until) = &event.until else {
            return Some(at);
        };
        let ends = self.limits(until, row, None);
        // What is counted from an event that has yet to come cannot have passed.
        if until.parameter.is_none() && until.millis >= 0 && ends.iter().all(|it| at < it.known) {
            return Some(at);
        }
        let ends = ends.iter().filter(|it| at < it.time);
        ends.map(|it| it.known.max(at)).min()
    }

    fn limits(&self, bound: &Bound, row: &Row, within: Option<&Row>) -> SmallVec<[Limit; 1]> {
        let limit = |row: Row, known: Time| {
            let time = match bound.parameter {
                None if bound.millis == 0 => known,
                None => shifted(known.millis, bound.millis),
                Some(parameter) => {
                    let value = Timestamp::from_value(row.get(parameter)?)?;
                    shifted(value.as_millisecond(), bound.millis)
                }
            };
            Some(Limit { row, time, known })
        };
        // An event of the match says best which of a parameter's values is meant.
        if bound.parameter.is_some_and(|it| row.has(it)) {
            return limit(row.clone(), Time::ALWAYS).into_iter().collect();
        }
        let rows = (bound.sources.iter()).flat_map(|&it| self.rows(it, row, within));
        let limits = rows.filter_map(|(other, known)| limit(row.join(other), known));
        limits.collect()
    }

    /// The rows of a source that join a row. Without `within`, their keys reach no match.
    fn rows<'s>(
        &'s self,
        source: Source,
        row: &'s Row,
        within: Option<&'s Row>,
    ) -> impl Iterator<Item = (&'s Row, Time)> {
        let (table, times) = self.events.table(source);
        if within.is_none() {
            let mut open_keys = self.open_keys.borrow_mut();
            for &key in self.joined.iter().filter(|it| !row.has(**it)) {
                if !open_keys.contains(&(source, key)) {
                    open_keys.push((source, key));
                }
            }
        }
        let keys = row.pairs().filter(|it| self.joined.contains(&it.0));
        let positions = table.agreeing(keys.chain(within.into_iter().flat_map(Row::pairs)));
        let rows = positions.map(|it| (table.row(it), times[it]));
        rows.filter(|it| it.1 != Time::NEVER)
    }
}

/// No deadline is later than a [`Timestamp`] can say.
fn shifted(millis: i64, by: i64) -> Time {
    Time::deadline((millis.saturating_add(by)).min(Timestamp::MAX.as_second() * 1000))
}

fn each_in_turn(
    parts: &[Expression],
    so_far: &Match,
    step: impl Fn(&Expression, &Match) -> Matches,
) -> Matches {
    parts
        .iter()
        .fold(smallvec![so_far.clone()], |matches, part| {
            earliest(matches.iter().flat_map(|it| step(part, it)))
        })
}

/// Keeps one match for each row. Otherwise their number could double with each connective.
fn earliest(matches: impl Iterator<Item = Match>) -> Matches {
    let all: Matches = matches.collect();
    if all.len() < 2 {
        return all;
    }
    let (mut kept, mut places) = (Matches::new(), HashMap::<Row, usize>::default());
    for it in all {
        match places.entry(it.row.clone()) {
            Entry::Occupied(place) => {
                let time = &mut kept[*place.get()].time;
                *time = it.time.min(*time);
            }
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(it);
            }
        }
    }
    kept
}
