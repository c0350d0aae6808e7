//! A commitment's way from a message, or from a deadline, to the triggers on its states.
//!
//! An enactment is *reviewed* after each message, and when its one timer fires. A review makes a
//! task for each state that has been reached since the last, and sets the timer for the next. The
//! enactment's latest row says how far its reviews have come, so a timer that fires twice, or on
//! two replicas, does no harm. A review that makes tasks without a message adds a row of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enact_core::commitment::{Ledger, Reached, Status};
use smallvec::SmallVec;

use super::Engine;
use super::deadlines::Timer;
use super::directory::Directory;
use super::histories::{EnactmentKey, Ending};
use super::ids::{RoleId, SystemId, TriggerId};
use super::setup::Cause;
use super::task::{Task, TaskKind};
use crate::adapter::{Change, EnactmentId, Instance};
use crate::clock::millis;
use crate::collections::{SharedSort, SortedMap};
use crate::schema::CommitmentState;
use crate::value::Value;

/// A time of day has whole milliseconds, so one deadline's instant varies by as much.
const JITTER: Duration = Duration::from_millis(1);
/// How many milliseconds a review waits for an enactment that an operator may be about to end.
const WHILE_CLOSING: i64 = 1000;

impl Directory {
    /// The triggers on a role's commitments, each with its commitment and state.
    pub(crate) fn watches(
        &self,
        role: RoleId,
    ) -> impl Iterator<Item = (TriggerId, (usize, CommitmentState))> {
        self.triggers().filter_map(move |(id, it)| match &it.cause {
            &Cause::Reached(ref protocol, commitment, state)
                if self[role].is_of(protocol) && self[role].judges(commitment) =>
            {
                Some((id, (commitment, state)))
            }
            _ => None,
        })
    }

    /// Whether this role's history is the one that counts for an instance with these members as
    /// its parties. Of an agent's roles, that is the debtor's, else the creditor's, else the first.
    pub(crate) fn is_judge(
        &self,
        (role, system): (RoleId, SystemId),
        commitment: usize,
        members: [Option<&Value>; 2],
    ) -> bool {
        let declared = &self[role].protocol.commitments[commitment];
        let rank = |id: &RoleId| {
            let parties = [declared.debtor, declared.creditor]
                .into_iter()
                .zip(members);
            let is_me = |it: &Value| it.with_text(|name| name == self.own_name()) == Some(true);
            let mut is_party = parties.map(|(party, member)| {
                party.role == self[*id].position && member.is_none_or(is_me)
            });
            (is_party.position(|it| it).unwrap_or(2), *id)
        };
        let played = self[system].played.iter().copied();
        (played.filter(|it| self[*it].judges(commitment))).min_by_key(rank) == Some(role)
    }
}

impl Engine {
    /// Whether it needs [`handle_time_of_day`](Self::handle_time_of_day) before anything else.
    #[inline]
    pub(crate) fn has_commitments(&self) -> bool {
        self.has_commitments
    }

    /// The time is in milliseconds since 1970. Messages are recorded at the last one given.
    pub(crate) fn handle_time_of_day(&mut self, now: Instant, time: i64) {
        self.deadlines.set_time(now, time);
    }

    pub(crate) fn time_of_day(&self) -> i64 {
        self.deadlines.time()
    }

    /// Has each named trigger pass over the states that were reached before its time.
    pub(crate) fn set_watched_since(&mut self, since: SortedMap<String, i64>) {
        self.deadlines.set_since(since);
    }

    /// Gives a change's messages their time, if the role has commitments, and returns that.
    #[inline(never)]
    pub(super) fn record_times(&mut self, role: RoleId, change: &Change) -> Option<i64> {
        let rules = self.directory[role].commitments.clone()?;
        let ledgers = self.histories.ledgers_mut(role);
        // No clock, here or on another replica, takes an enactment back in time.
        let times = change.instances.iter().map(|it| ledgers.get(it.0).time());
        let time = times.fold(self.deadlines.time(), i64::max);
        for (id, instance) in &change.instances {
            ledgers.get(*id).record(&rules, instance, time);
        }
        let mut homes: SmallVec<[_; 2]> = change.instances.iter().collect();
        homes.shared_sort_by_key(|it| it.0);
        homes.dedup_by_key(|it| it.0);
        for (id, instance) in homes {
            self.review(role, *id, instance);
        }
        Some(time)
    }

    /// Does the task of a timer that has fired. Its enactment must be current.
    pub(super) fn meet_deadline(&mut self, task: &Task, instance: &Instance) {
        let (role, key) = (task.role, self.histories.key(task.role, instance));
        self.journal.end_task(task.id);
        self.scheduler.forget_failures(task.id);
        if self.deadlines.timer(&key).is_some_and(|it| it.1 == task.id) {
            self.deadlines.take_timer(&key);
        }
        let home = self.adapter(role).enactment_of(instance);
        match (self.histories.ending(role, instance), home) {
            _ if self.is_discarded(task) => {}
            (Some(Ending::Closing), _) => {
                self.expect_deadline(role, instance, self.time_of_day() + WHILE_CLOSING);
            }
            (None, Some(id)) if self.review(role, id, instance) => {
                let time = self.histories.ledgers_mut(role).get(id).time();
                self.journal.add_review(key, time);
            }
            _ => {}
        }
    }

    /// Returns whether it has made a task.
    fn review(&mut self, role: RoleId, id: EnactmentId, instance: &Instance) -> bool {
        let (triggers, watched): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            self.directory.watches(role).unzip();
        let Some(rules) = &self.directory[role].commitments else {
            return false;
        };
        let ledger = self.histories.ledgers_mut(role).get(id);
        let review = ledger.review(rules, &watched, self.deadlines.time());
        let mut has_fired = false;
        for reached in review.reached {
            let trigger = triggers[reached.watch];
            if reached.time >= self.deadlines.since(&self.directory[trigger].name) {
                has_fired |= self.fire(role, trigger, instance, reached);
            }
        }
        if !triggers.is_empty() {
            self.move_timer(role, instance, review.next);
        }
        has_fired
    }

    /// Makes the task of a trigger for a state that has been reached in the enactment of an
    /// instance. Returns `false` if that is left to another of the agent's roles.
    pub(crate) fn fire(
        &mut self,
        role: RoleId,
        trigger: TriggerId,
        instance: &Instance,
        reached: Reached,
    ) -> bool {
        let (system, watch) = (SystemId::of(instance), &self.directory[trigger]);
        let members = reached.members.each_ref().map(Option::as_ref);
        if !matches!(watch.cause, Cause::Reached(_, it, _) if self.directory.is_judge((role, system), it, members))
        {
            return false;
        }
        let due = reached.time.saturating_add(millis(watch.delay));
        let is_delayed = !watch.delay.is_zero() && due > self.time_of_day();
        let kind = TaskKind::Reached(trigger, instance.clone(), Arc::new(reached.keys));
        let task = Task {
            due: self.deadlines.instant_of(due).filter(|_| is_delayed),
            ..self.task(role, system, kind)
        };
        self.journal.add_task(&task);
        self.resume(task);
        true
    }

    fn move_timer(&mut self, role: RoleId, instance: &Instance, time: Option<i64>) {
        let key = self.histories.key(role, instance);
        let due = time.and_then(|it| self.deadlines.instant_of(it));
        let is_right =
            |old: Instant| due.is_some_and(|it| it <= old + JITTER && old <= it + JITTER);
        if self.timer(&key).is_some_and(|it| is_right(it.0)) {
            return;
        }
        self.cancel_timer(&key);
        if let Some(time) = time {
            self.expect_deadline(role, instance, time);
        }
    }

    /// Has the enactment of an instance reviewed by this time. It need not be in memory.
    pub(crate) fn expect_deadline(&mut self, role: RoleId, instance: &Instance, time: i64) {
        let task = Task {
            due: self.deadlines.instant_of(time),
            ..self.task(
                role,
                SystemId::of(instance),
                TaskKind::Review(instance.clone()),
            )
        };
        self.journal.add_task(&task);
        self.resume(task);
    }

    /// Of two timers for one enactment, the earlier is enough, since its review sets the next.
    pub(super) fn set_timer(&mut self, key: EnactmentKey, due: Instant, task: Task) {
        if self.timer(&key).is_some_and(|it| it.0 <= due) {
            return self.journal.end_task(task.id);
        }
        self.cancel_timer(&key);
        self.deadlines.set_timer(key, (due, task.id));
        self.scheduler.delay(due, task);
    }

    fn timer(&self, key: &EnactmentKey) -> Option<Timer> {
        (self.deadlines.timer(key)).filter(|it| self.scheduler.has_timer(*it))
    }

    fn cancel_timer(&mut self, key: &EnactmentKey) {
        if let Some(timer) = self.deadlines.take_timer(key)
            && self.scheduler.cancel(timer)
        {
            self.journal.end_task(timer.1);
        }
    }

    /// For when the scheduler has dropped tasks.
    pub(super) fn forget_lost_timers(&mut self) {
        (self.deadlines).retain_timers(|it| self.scheduler.has_timer(it));
    }

    /// How an instance stands in the enactment of a message, unless that has ended. It must be current.
    pub(crate) fn commitment(
        &mut self,
        role: RoleId,
        message: &Instance,
        instance: (usize, &[(usize, Value)]),
    ) -> Option<Status> {
        let id = self.adapter(role).enactment_of(message);
        let id = id.filter(|_| !self.has_ended(role, message))?;
        let rules = self.directory[role].commitments.as_ref()?;
        (self.histories.ledgers_mut(role).get(id)).status(rules, instance, self.deadlines.time())
    }

    /// What the commitments of a role follow from, by enactment, if memory has all of it. With
    /// `keys`, only that of the enactments that those name, in one system or in all.
    pub(crate) fn timed_messages(
        &self,
        role: RoleId,
        (system, keys): (Option<SystemId>, Option<&[Value]>),
    ) -> Option<Vec<Vec<(Instance, i64)>>> {
        let ledgers = self.histories.whole_ledgers(role)?;
        let named = |keys: &[Value]| {
            let all = self.directory.systems();
            let systems = system.map_or(all, |it| &all[it.index()..=it.index()]);
            let samples = systems
                .iter()
                .filter_map(|it| self.directory[role].stand_in(it.id, keys));
            let homes = samples.filter_map(|it| self.adapter(role).enactment_of(&it));
            homes.filter_map(|it| ledgers.find(it)).collect::<Vec<_>>()
        };
        let wanted = keys.map_or_else(|| ledgers.iter().collect(), named);
        let all = wanted.into_iter().map(Ledger::messages);
        let open = all.filter(|it| it.first().is_some_and(|it| !self.has_ended(role, &it.0)));
        Some(open.map(<[_]>::to_vec).collect())
    }

    fn has_ended(&self, role: RoleId, instance: &Instance) -> bool {
        (self.histories.ending(role, instance)).is_some_and(|it| it != Ending::Closing)
    }
}
