//! The time of each state of each instance in one enactment, kept up to date message by message.
//!
//! A new row can change only the matches that agree with it, so only those are found again. A
//! message about one line of an order therefore costs the same however many lines there are.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::matching::{Events, Match, Matcher};
use super::rules::{Rule, Rules, Source};
use super::table::{Row, Table, Time};
use crate::adapter::Instance;
use crate::collections::SharedSort;
use crate::schema::CommitmentState;

/// The rows that are new, or have another time.
type News = Vec<(Source, usize)>;

#[derive(Debug)]
pub(super) struct Evaluation {
    facts: Vec<(Table, Vec<Time>)>,
    /// By commitment.
    commitments: Vec<Instances>,
    /// That of the last message. No match up to then can change.
    settled: Time,
}

#[derive(Debug, Default)]
struct Instances {
    table: Table,
    states: [State; 5],
}

/// One state of one commitment.
#[derive(Debug, Default)]
struct State {
    /// By instance: the time of its earliest match.
    times: Vec<Time>,
    /// The instances that have such a time, in its order.
    by_time: BTreeSet<(Time, usize)>,
    /// The matches that a message may yet undo, in a table for each set of parameters, each with
    /// its instance and its time.
    forecasts: Vec<(Table, Vec<(usize, Time)>)>,
    /// The same in order: each one's instance and time, and then its table and row.
    pending: BTreeSet<(usize, Time, usize, usize)>,
    /// See [`Matcher::open_keys`].
    open_keys: Vec<(Source, usize)>,
}

impl Events for Evaluation {
    fn table(&self, source: Source) -> (&Table, &[Time]) {
        match source {
            Source::Fact(fact) => (&self.facts[fact].0, &self.facts[fact].1),
            Source::State(commitment, state) => {
                let instances = &self.commitments[commitment];
                (&instances.table, &instances.states[state as usize].times)
            }
        }
    }
}

impl Evaluation {
    /// The messages must be in order of time.
    pub(super) fn new<'a>(
        rules: &Rules,
        messages: impl Iterator<Item = (&'a Instance, Time)>,
    ) -> Self {
        let mut it = Self {
            facts: rules.facts.iter().map(|_| Default::default()).collect(),
            commitments: (rules.commitments.iter().map(|_| Instances::default())).collect(),
            settled: Time::ALWAYS,
        };
        let mut news = News::new();
        for (instance, time) in messages {
            it.insert(rules, instance, time, &mut news);
        }
        it.propagate(rules, news, true);
        it
    }

    pub(super) fn add(&mut self, rules: &Rules, instance: &Instance, time: Time) {
        let mut news = News::new();
        self.insert(rules, instance, time, &mut news);
        self.propagate(rules, news, false);
    }

    pub(super) fn instances(&self, commitment: usize) -> &Table {
        &self.commitments[commitment].table
    }

    pub(super) fn time(&self, commitment: usize, state: CommitmentState, instance: usize) -> Time {
        self.commitments[commitment].states[state as usize].times[instance]
    }

    /// The instances that reach a state after some time, the earliest first.
    pub(super) fn after(
        &self,
        (commitment, state): (usize, CommitmentState),
        time: Time,
    ) -> impl Iterator<Item = (Time, usize)> {
        let by_time = &self.commitments[commitment].states[state as usize].by_time;
        by_time.range((time, usize::MAX)..).copied()
    }

    fn insert(&mut self, rules: &Rules, instance: &Instance, time: Time, news: &mut News) {
        self.settled = time;
        for feed in &rules.feeds[instance.message()] {
            let values = (feed.slots.iter()).map(|&(it, slot)| (it, instance.values[slot].clone()));
            let (row, (table, times)) = (values.collect::<Row>(), &mut self.facts[feed.fact]);
            if table.agreeing(row.pairs()).next().is_none() {
                news.push((Source::Fact(feed.fact), table.push(row)));
                times.push(time);
            }
        }
    }

    /// Each state reads only those before it, so one pass is enough.
    fn propagate(&mut self, rules: &Rules, mut news: News, is_first: bool) {
        for (commitment, rule) in rules.commitments.iter().enumerate() {
            let Some(rule) = rule else { continue };
            for state in CommitmentState::ALL {
                let sources = &rule.sources[state as usize];
                let mut causes = news.iter().filter(|it| sources.contains(&it.0));
                let areas = if is_first {
                    causes.next().map(|_| Row::default()).into_iter().collect()
                } else {
                    self.areas(rule, (commitment, state), causes)
                };
                for area in areas {
                    self.refresh(rule, (commitment, state), &area, &mut news);
                }
            }
        }
    }

    /// What the matches agree with that some rows can have changed.
    fn areas<'a>(
        &self,
        rule: &Rule,
        (commitment, state): (usize, CommitmentState),
        causes: impl Iterator<Item = &'a (Source, usize)>,
    ) -> SmallVec<[Row; 1]> {
        let open_keys = &self.commitments[commitment].states[state as usize].open_keys;
        let areas = causes.map(|&(source, position)| {
            let row = self.table(source).0.row(position);
            row.only(|it| rule.joined.contains(&it) && !open_keys.contains(&(source, it)))
        });
        let mut seen = HashSet::default();
        areas.filter(|it| seen.insert(it.clone())).collect()
    }

    /// Finds again the matches of a state that do not differ from `area`.
    fn refresh(
        &mut self,
        rule: &Rule,
        (commitment, state): (usize, CommitmentState),
        area: &Row,
        news: &mut News,
    ) {
        let Some(expression) = &rule.states[state as usize] else {
            return;
        };
        let open_keys = &mut self.commitments[commitment].states[state as usize].open_keys;
        let matcher = Matcher {
            open_keys: RefCell::new(std::mem::take(open_keys)),
            events: self,
            joined: &rule.joined,
            within: area,
        };
        let (mut found, open_keys) = (matcher.all(expression), matcher.open_keys.into_inner());
        // An instance takes its parties from its first match.
        found.shared_sort_by_key(|it| it.time);

        let instances = &mut self.commitments[commitment];
        let homes: SmallVec<[_; 2]> = (found.iter())
            .map(|it| instances.find_or_add(rule, &it.row))
            .collect();
        let own = &mut instances.states[state as usize];
        own.open_keys = open_keys;
        let mut touched = own.withdraw(area);
        for (it, instance) in found.into_iter().zip(homes) {
            touched.push((instance, it.time));
            if it.time > self.settled {
                own.forecast(instance, it);
            }
        }
        // The earliest for each instance.
        touched.shared_sort();
        touched.dedup_by_key(|it| it.0);
        for (instance, time) in touched {
            if own.update(instance, time, self.settled) {
                news.push((Source::State(commitment, state), instance));
            }
        }
    }
}

impl Instances {
    fn find_or_add(&mut self, rule: &Rule, row: &Row) -> usize {
        let keys = row.pairs().filter(|it| rule.keys.contains(&it.0));
        let known = self.table.agreeing(keys).next();
        known.unwrap_or_else(|| {
            for state in &mut self.states {
                state.times.push(Time::NEVER);
            }
            self.table.push(row.only(|it| rule.columns.contains(&it)))
        })
    }
}

impl State {
    /// Takes back the forecasts that do not differ from `area`, and returns their instances.
    fn withdraw(&mut self, area: &Row) -> SmallVec<[(usize, Time); 2]> {
        let mut touched = SmallVec::new();
        for (shape, (table, entries)) in self.forecasts.iter().enumerate() {
            for position in table.agreeing(area.pairs()) {
                let (instance, time) = entries[position];
                if self.pending.remove(&(instance, time, shape, position)) {
                    touched.push((instance, Time::NEVER));
                }
            }
        }
        touched
    }

    fn forecast(&mut self, instance: usize, Match { row, time }: Match) {
        let shape = self.forecasts.iter().position(|it| it.0.fits(&row));
        let shape = shape.unwrap_or_else(|| {
            self.forecasts.push(Default::default());
            self.forecasts.len() - 1
        });
        let (table, entries) = &mut self.forecasts[shape];
        let known = table.agreeing(row.pairs()).next();
        let position = known.unwrap_or_else(|| {
            entries.push((instance, time));
            table.push(row)
        });
        entries[position].1 = time;
        self.pending.insert((instance, time, shape, position));
    }

    /// Takes the time of an instance's earliest new match. Returns whether its own has changed.
    fn update(&mut self, instance: usize, time: Time, settled: Time) -> bool {
        let old = self.times[instance];
        if old <= settled {
            return false;
        }
        let forecast = self.pending.range((instance, Time::ALWAYS, 0, 0)..).next();
        let forecast = forecast.filter(|it| it.0 == instance);
        let new = forecast.map_or(time, |it| it.1.min(time));
        self.by_time.remove(&(old, instance));
        if new != Time::NEVER {
            self.by_time.insert((new, instance));
        }
        self.times[instance] = new;
        new != old
    }
}
