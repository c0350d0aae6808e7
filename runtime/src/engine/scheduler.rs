//! Decides when each handler and decision maker runs. Tasks go one at a time within a lane, and
//! systems take turns. What fails is tried again, and in the end parked.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::ids::{RoleId, SystemId, TaskId, TriggerId, WaiterId};
use super::task::{Fault, Task};
use crate::adapter::EnactmentId;
use crate::backoff::Backoff;
use crate::store::parked::Parked;

const RETRIES: Backoff = Backoff {
    first: Duration::from_millis(100),
    longest: Duration::from_mins(1),
    factor: 5,
};
/// How many tasks start between one commit and the next.
const TASKS_A_COMMIT: usize = 2048;

/// Tasks that must not run at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    Enactment(RoleId, EnactmentId),
    /// The forms that begin enactments belong to none.
    Openings(RoleId, SystemId),
    Trigger(TriggerId),
}

impl Lane {
    /// Where its flag is. A hash table would cost more than the rest of the scheduler.
    #[inline]
    fn position(self) -> (usize, usize) {
        match self {
            Self::Trigger(trigger) => (0, trigger.index()),
            Self::Openings(role, system) => (2 * role.index() + 1, system.index()),
            Self::Enactment(role, enactment) => (2 * role.index() + 2, enactment.position()),
        }
    }
}

/// A task that may start.
#[derive(Debug)]
pub(super) struct Runnable {
    pub(super) task: Task,
    pub(super) lane: Option<Lane>,
    /// How often in a row it has had to start again.
    pub(super) restarts: u32,
}

#[derive(Default)]
pub(super) struct Scheduler {
    /// How many tasks may run at once, and how often one may fail.
    places: usize,
    attempts: u32,
    /// By system.
    shares: Vec<Share>,
    /// The systems that have a task ready, and how many such tasks there are.
    turns: VecDeque<SystemId>,
    ready: usize,
    running: usize,
    /// The running tasks that wait for a peer, and so take up no place.
    suspended: HashMap<TaskId, HashSet<WaiterId>>,
    /// By kind of lane, and then by lane: whether it has a task ready or running.
    busy: Vec<Vec<bool>>,
    /// The tasks that wait behind that one.
    behind: HashMap<Lane, VecDeque<Task>>,
    /// Tasks whose enactments, and so lanes, are still to be found.
    unplaced: VecDeque<Task>,
    /// The sum of the shares' loads, and how many shares have any.
    load: usize,
    loaded_systems: usize,
    /// How many tasks have come, and how many have started, since the last commit began.
    added: usize,
    started: usize,
    timers: BTreeMap<(Instant, TaskId), Task>,
    /// Since the agent started, or an operator asked for more attempts.
    failures: HashMap<TaskId, u32>,
    parked: BTreeMap<TaskId, (Task, Fault)>,
    /// Stored tasks that the agent cannot so much as read, and that only an operator needs to see.
    stranded: Vec<Parked>,
}

#[derive(Default)]
struct Share {
    ready: VecDeque<Runnable>,
    /// How many of the system's tasks are running, or would be if they could.
    load: usize,
}

impl Scheduler {
    pub(super) fn new(places: usize, attempts: u32) -> Self {
        Self {
            places: places.max(1),
            attempts,
            ..Self::default()
        }
    }

    /// Drops every task, and takes none to be running.
    pub(super) fn clear(&mut self) {
        *self = Self::new(self.places, self.attempts);
    }

    #[inline]
    pub(super) fn push(&mut self, task: Task, lane: Option<Lane>) {
        self.add_load(task.system);
        match lane {
            Some(lane) if self.set_busy(lane, true) => self.push_behind(task, lane),
            _ => self.make_ready(task, lane, 0),
        }
    }

    pub(super) fn push_unplaced(&mut self, task: Task) {
        self.add_load(task.system);
        self.unplaced.push_back(task);
    }

    /// Gives one only if a place would otherwise stay empty, so that the others stay in the store.
    pub(super) fn pop_unplaced(&mut self) -> Option<Task> {
        let task = self.wants_unplaced().then(|| self.unplaced.pop_front())??;
        self.remove_load(task.system);
        Some(task)
    }

    #[inline]
    pub(super) fn wants_unplaced(&self) -> bool {
        !self.unplaced.is_empty() && self.ready == 0 && self.has_place()
    }

    #[inline]
    pub(super) fn can_start(&self) -> bool {
        self.ready > 0 && self.has_place()
    }

    /// `finish` or `restart` must follow.
    #[inline]
    pub(super) fn start(&mut self) -> Option<Runnable> {
        let system = self.can_start().then(|| self.turns.pop_front())??;
        let ready = &mut self.shares[system.index()].ready;
        if ready.len() > 1 {
            self.turns.push_back(system);
        }
        self.ready -= 1;
        self.running += 1;
        self.started += 1;
        ready.pop_front()
    }

    /// Has it run again, before any other of its lane.
    pub(super) fn restart(&mut self, ran: &Runnable) {
        self.running -= 1;
        self.make_ready(ran.task.clone(), ran.lane, ran.restarts + 1);
    }

    /// Frees its place and its lane.
    #[inline]
    pub(super) fn finish(&mut self, ran: &Runnable) {
        self.running -= 1;
        self.remove_load(ran.task.system);
        if let Some(lane) = ran.lane
            && (self.behind.is_empty() || !self.pass_on(lane))
        {
            self.set_busy(lane, false);
        }
    }

    #[inline]
    pub(super) fn forget_failures(&mut self, task: TaskId) {
        if !self.failures.is_empty() {
            self.failures.remove(&task);
        }
    }

    /// Makes a task's next failure its last.
    pub(super) fn exhaust_attempts(&mut self, task: TaskId) {
        self.failures.insert(task, self.attempts.saturating_sub(1));
    }

    /// Has a task tried again later, or returns it if it has failed too often.
    pub(super) fn fail(&mut self, now: Instant, task: Task) -> Option<Task> {
        let failures = self.failures.remove(&task.id).unwrap_or(0) + 1;
        if failures >= self.attempts {
            return Some(task);
        }
        self.failures.insert(task.id, failures);
        self.delay(now + RETRIES.after(failures - 1), task);
        None
    }

    pub(super) fn delay(&mut self, due: Instant, task: Task) {
        self.timers.insert((due, task.id), task);
    }

    pub(super) fn has_timer(&self, timer: (Instant, TaskId)) -> bool {
        self.timers.contains_key(&timer)
    }

    /// Drops a delayed task. Returns `false` if it is delayed no longer.
    pub(super) fn cancel(&mut self, timer: (Instant, TaskId)) -> bool {
        self.timers.remove(&timer).is_some()
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.timers.first_key_value().map(|((due, _), _)| *due)
    }

    pub(super) fn pop_due(&mut self, now: Instant) -> Option<Task> {
        let timer = self.timers.first_entry().filter(|it| it.key().0 <= now)?;
        Some(timer.remove())
    }

    pub(super) fn park(&mut self, task: Task, fault: Fault) {
        self.parked.insert(task.id, (task, fault));
    }

    #[inline]
    pub(super) fn unpark(&mut self, id: TaskId) -> Option<Task> {
        (!self.parked.is_empty()).then(|| Some(self.parked.remove(&id)?.0))?
    }

    pub(super) fn parked_task(&self, id: TaskId) -> Option<&Task> {
        self.parked.get(&id).map(|(task, _)| task)
    }

    pub(super) fn set_stranded(&mut self, tasks: Vec<Parked>) {
        self.stranded = tasks;
    }

    pub(super) fn stranded(&self) -> &[Parked] {
        &self.stranded
    }

    pub(super) fn parked(&self) -> impl ExactSizeIterator<Item = &(Task, Fault)> {
        self.parked.values()
    }

    /// Drops the delayed and parked tasks that are over, and returns their numbers.
    pub(super) fn discard(&mut self, is_over: impl Fn(&Task) -> bool) -> Vec<TaskId> {
        let delayed = self.timers.extract_if(.., |_, task| is_over(task));
        let parked = self.parked.extract_if(.., |_, (task, _)| is_over(task));
        let ids: Vec<_> = (delayed.map(|it| it.1.id).chain(parked.map(|it| it.0))).collect();
        for id in &ids {
            self.forget_failures(*id);
        }
        ids
    }

    /// The same for the stranded ones.
    pub(super) fn discard_stranded(&mut self, is_over: impl Fn(TaskId) -> bool) -> Vec<TaskId> {
        let over = self.stranded.extract_if(.., |it| is_over(TaskId(it.id)));
        over.map(|it| TaskId(it.id)).collect()
    }

    /// Lends a running task's place to others, until each of its waiters has resumed.
    pub(super) fn suspend(&mut self, task: TaskId, waiter: WaiterId) {
        self.suspended.entry(task).or_default().insert(waiter);
    }

    pub(super) fn resume(&mut self, task: TaskId, waiter: WaiterId) {
        if let Entry::Occupied(mut waiters) = self.suspended.entry(task) {
            waiters.get_mut().remove(&waiter);
            if waiters.get().is_empty() {
                waiters.remove();
            }
        }
    }

    /// A commit begins, so every task that could start has done so.
    pub(super) fn end_turn(&mut self) {
        (self.added, self.started) = (0, 0);
    }

    /// Whether `limit` tasks are held up, and this system has its share of them or more.
    pub(super) fn is_overloaded(&self, system: SystemId, limit: usize) -> bool {
        self.load.saturating_sub(self.added) >= limit
            && (self.shares.get(system.index()))
                .is_some_and(|share| share.load * self.loaded_systems >= limit)
    }

    /// Whether as many tasks wait for a place as there are places.
    pub(super) fn is_saturated(&self) -> bool {
        self.ready + self.unplaced.len() >= self.places
    }

    pub(super) fn is_busy(&self, lane: Lane) -> bool {
        let (kind, position) = lane.position();
        (self.busy.get(kind)).is_some_and(|flags| flags.get(position) == Some(&true))
    }

    /// Whether any task is running, or would be if it could.
    pub(super) fn is_working(&self) -> bool {
        self.load > 0
    }

    /// Returns whether it was busy.
    #[inline]
    fn set_busy(&mut self, lane: Lane, is_busy: bool) -> bool {
        let (kind, position) = lane.position();
        match self.busy.get_mut(kind).and_then(|it| it.get_mut(position)) {
            Some(flag) => std::mem::replace(flag, is_busy),
            None => self.add_flags(kind, position, is_busy),
        }
    }

    #[cold]
    fn add_flags(&mut self, kind: usize, position: usize, is_busy: bool) -> bool {
        (self.busy).resize_with(self.busy.len().max(kind + 1), Vec::new);
        self.busy[kind].resize(position + 64, false);
        std::mem::replace(&mut self.busy[kind][position], is_busy)
    }

    #[inline(never)]
    fn push_behind(&mut self, task: Task, lane: Lane) {
        self.behind.entry(lane).or_default().push_back(task);
    }

    /// Gives a lane to the next task behind it. Returns whether there is one.
    #[inline(never)]
    fn pass_on(&mut self, lane: Lane) -> bool {
        let Some(waiting) = self.behind.get_mut(&lane) else {
            return false;
        };
        let next = waiting.pop_front();
        if waiting.is_empty() {
            self.behind.remove(&lane);
        }
        next.map(|it| self.make_ready(it, Some(lane), 0)).is_some()
    }

    #[inline]
    fn has_place(&self) -> bool {
        self.running.saturating_sub(self.suspended.len()) < self.places
            && self.started < TASKS_A_COMMIT
    }

    #[inline]
    fn make_ready(&mut self, task: Task, lane: Option<Lane>, restarts: u32) {
        let ready = &mut self.shares[task.system.index()].ready;
        if ready.is_empty() {
            self.turns.push_back(task.system);
        }
        ready.push_back(Runnable {
            task,
            lane,
            restarts,
        });
        self.ready += 1;
    }

    #[inline]
    fn add_load(&mut self, system: SystemId) {
        if self.shares.len() <= system.index() {
            self.shares.resize_with(system.index() + 1, Share::default);
        }
        let load = &mut self.shares[system.index()].load;
        self.loaded_systems += usize::from(*load == 0);
        *load += 1;
        self.load += 1;
        self.added += 1;
    }

    #[inline]
    fn remove_load(&mut self, system: SystemId) {
        let load = &mut self.shares[system.index()].load;
        *load -= 1;
        self.loaded_systems -= usize::from(*load == 0);
        self.load -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{ROLE, epoch, task};
    use super::*;

    fn start_all(scheduler: &mut Scheduler) -> (Vec<u64>, Vec<Runnable>) {
        let started = std::iter::from_fn(|| scheduler.start());
        started.map(|it| (it.task.id.0, it)).unzip()
    }

    #[test]
    fn systems_take_turns_and_a_lane_runs_one_task_at_a_time() {
        let mut scheduler = Scheduler::new(9, 1);
        let lane = Some(Lane::Openings(ROLE, SystemId::new(0)));
        for (system, id, lane) in [(0, 1, lane), (0, 2, lane), (0, 3, None), (1, 4, None)] {
            scheduler.push(task(system, id), lane);
        }
        let (ids, mut running) = start_all(&mut scheduler);
        assert_eq!(ids, [1, 4, 3]);
        scheduler.restart(&running.remove(0));
        let (ids, mut running) = start_all(&mut scheduler);
        assert_eq!(ids, [1]);
        scheduler.finish(&running.remove(0));
        assert_eq!(start_all(&mut scheduler).0, [2]);
    }

    #[test]
    fn a_suspended_task_lends_its_place() {
        let mut scheduler = Scheduler::new(1, 1);
        (1..=3).for_each(|id| scheduler.push(task(0, id), None));
        assert_eq!(start_all(&mut scheduler).0, [1]);
        scheduler.suspend(TaskId(1), WaiterId(1));
        scheduler.suspend(TaskId(1), WaiterId(2));
        let (ids, mut running) = start_all(&mut scheduler);
        assert_eq!(ids, [2]);
        scheduler.finish(&running.remove(0));
        (1..=2).for_each(|it| scheduler.resume(TaskId(1), WaiterId(it)));
        assert!(!scheduler.can_start());
    }

    #[test]
    fn a_system_is_overloaded_by_its_share_of_the_tasks_that_are_held_up() {
        let mut scheduler = Scheduler::new(1, 1);
        let overloaded = |it: &Scheduler| [0, 1].map(|id| it.is_overloaded(SystemId::new(id), 8));
        (0..9).for_each(|id| scheduler.push(task(usize::from(id == 0), id), None));
        assert_eq!(overloaded(&scheduler), [false, false]);
        scheduler.end_turn();
        assert_eq!(overloaded(&scheduler), [true, false]);
    }

    #[test]
    fn a_task_that_fails_waits_longer_each_time_and_is_then_given_up() {
        let (mut scheduler, now) = (Scheduler::new(1, 3), epoch());
        for wait in [100, 500].map(Duration::from_millis) {
            assert!(scheduler.fail(now, task(0, 1)).is_none());
            assert!(scheduler.pop_due(now + wait / 2).is_none());
            assert!(scheduler.pop_due(now + wait).is_some());
        }
        assert!(scheduler.fail(now, task(0, 1)).is_some());
    }
}
