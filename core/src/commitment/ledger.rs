//! One enactment's messages with their times, and what they make of its commitments.

use super::evaluation::Evaluation;
use super::rules::{Rule, Rules};
use super::status::Status;
use super::table::{Row, Time};
use crate::adapter::Instance;
use crate::collections::SharedSort;
use crate::schema::CommitmentState;
use crate::value::Value;

/// Up to this many messages are evaluated afresh at each use, so a small enactment stays small.
const REPLAYED: usize = 12;

/// Times are in milliseconds since 1970. Every call must be given the same rules.
#[derive(Debug)]
pub struct Ledger {
    /// Those that some commitment names, in order.
    messages: Vec<(Instance, i64)>,
    /// The latest that it has been told of. A clock that goes back does not take it along.
    time: i64,
    /// How far its reviews have come.
    reviewed: Time,
    evaluation: Option<Box<Evaluation>>,
}

/// What has happened since the last review, of the states that were asked for.
#[derive(Debug, Default)]
pub struct Review {
    /// In order of time.
    pub reached: Vec<Reached>,
    /// When the next will be reached, unless a message comes first.
    pub next: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub struct Reached {
    /// The position of its commitment and state among those that were asked for.
    pub watch: usize,
    /// As in a [`Status`].
    pub keys: Vec<(usize, Value)>,
    /// The debtor and the creditor, where those are members.
    pub members: [Option<Value>; 2],
    pub time: i64,
}

/// The instances that one enactment has `now`, given its messages in the order of their recording.
pub fn evaluate<'a>(
    rules: &Rules,
    messages: impl IntoIterator<Item = (&'a Instance, i64)>,
    now: i64,
) -> Vec<Status> {
    let mut ledger = Ledger::default();
    for (instance, time) in messages {
        ledger.record(rules, instance, time);
    }
    ledger.statuses(rules, now)
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            messages: Vec::new(),
            time: i64::MIN,
            reviewed: Time::ALWAYS,
            evaluation: None,
        }
    }
}

impl Ledger {
    /// No message is recorded as earlier than this.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Those that some commitment names, each with its time.
    pub fn messages(&self) -> &[(Instance, i64)] {
        &self.messages
    }

    pub fn record(&mut self, rules: &Rules, instance: &Instance, time: i64) {
        self.time = self.time.max(time);
        if (rules.feeds.get(instance.message())).is_none_or(Vec::is_empty) {
            return;
        }
        if self.messages.len() < REPLAYED {
            self.messages.reserve_exact(1);
        }
        self.messages.push((instance.clone(), self.time));
        let time = self.present(time);
        if let Some(evaluation) = &mut self.evaluation {
            evaluation.add(rules, instance, time);
        }
    }

    /// Has no review report what has been reached by this time.
    pub fn skip_to(&mut self, time: i64) {
        self.reviewed = self.present(time);
        self.time = self.reviewed.millis;
    }

    /// Each state of an instance is reported by one review only.
    pub fn review(
        &mut self,
        rules: &Rules,
        watched: &[(usize, CommitmentState)],
        now: i64,
    ) -> Review {
        let last = self.reviewed;
        self.skip_to(now);
        let (present, mut review) = (self.reviewed, Review::default());
        if watched.is_empty() || self.messages.is_empty() {
            return review;
        }
        self.evaluated(rules, |evaluation| {
            for (watch, &(commitment, state)) in watched.iter().enumerate() {
                let Some(rule) = rules.rule(commitment) else {
                    continue;
                };
                for (time, instance) in evaluation.after((commitment, state), last) {
                    if time > present {
                        review.next = review.next.into_iter().chain([time.millis]).min();
                        break;
                    }
                    let row = evaluation.instances(commitment).row(instance);
                    review.reached.push(Reached {
                        watch,
                        keys: keys(rule, row).collect(),
                        members: members(rule, row),
                        time: time.millis,
                    });
                }
            }
        });
        review.reached.shared_sort_by_key(|it| it.time);
        review
    }

    /// By commitment, and then in order of creation.
    pub fn statuses(&mut self, rules: &Rules, now: i64) -> Vec<Status> {
        let present = self.present(now);
        self.evaluated(rules, |evaluation| {
            let commitments = (0..rules.commitments.len()).flat_map(|commitment| {
                let all = evaluation.after((commitment, CommitmentState::Created), Time::ALWAYS);
                all.filter_map(move |(_, it)| status(rules, evaluation, commitment, it, present))
            });
            commitments.collect()
        })
    }

    /// That of the instance whose keys have these values, if it has been created.
    pub fn status(
        &mut self,
        rules: &Rules,
        (commitment, keys): (usize, &[(usize, Value)]),
        now: i64,
    ) -> Option<Status> {
        let present = self.present(now);
        self.evaluated(rules, |evaluation| {
            let keys = keys.iter().map(|(key, value)| (*key, value));
            let instance = evaluation.instances(commitment).agreeing(keys).next()?;
            status(rules, evaluation, commitment, instance, present)
        })
    }

    fn present(&self, now: i64) -> Time {
        Time {
            millis: self.time.max(now),
            order: self.messages.len(),
        }
    }

    fn evaluated<T>(&mut self, rules: &Rules, look: impl FnOnce(&Evaluation) -> T) -> T {
        let messages = self.messages.iter().zip(1..);
        let messages = messages.map(|(&(ref it, millis), order)| (it, Time { millis, order }));
        if self.messages.len() <= REPLAYED {
            return look(&Evaluation::new(rules, messages));
        }
        look((self.evaluation).get_or_insert_with(|| Box::new(Evaluation::new(rules, messages))))
    }
}

fn keys(rule: &Rule, row: &Row) -> impl Iterator<Item = (usize, Value)> {
    (rule.keys.iter()).filter_map(|&key| Some((key, row.get(key)?.clone())))
}

fn members(rule: &Rule, row: &Row) -> [Option<Value>; 2] {
    rule.members.map(|it| row.get(it?).cloned())
}

fn status(
    rules: &Rules,
    evaluation: &Evaluation,
    commitment: usize,
    instance: usize,
    present: Time,
) -> Option<Status> {
    let (rule, row) = (
        rules.rule(commitment)?,
        evaluation.instances(commitment).row(instance),
    );
    let mut times = CommitmentState::ALL.map(|it| (evaluation.time(commitment, it, instance), it));
    times.sort_unstable();
    let reached = times.partition_point(|it| it.0 <= present);
    let course = times.iter().filter(|it| it.0 != Time::NEVER);
    let [debtor, creditor] = members(rule, row);
    (reached > 0).then(|| Status {
        commitment,
        keys: keys(rule, row).collect(),
        debtor,
        creditor,
        course: course.map(|(time, state)| (*state, time.millis)).collect(),
        reached,
    })
}
