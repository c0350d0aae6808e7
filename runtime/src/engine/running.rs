//! A task's way from the change that causes it to its end, or to being parked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use super::directory::SystemEntry;
use super::ids::{MessageId, RoleId, SystemId, TaskId};
use super::inbox::Waiting;
use super::journal::Effect;
use super::output::Output;
use super::scheduler::{Lane, Runnable};
use super::setup::{Cause, Step};
use super::task::{Awaits, Fault, HistoryEvent, Run, Task, TaskKind};
use crate::adapter::{Change, EnactmentId, Instance};
use crate::error::Error;
use crate::store::parked::Parked;

/// How often a handler may go stale before that counts as a failure.
const STALE_RUNS: u32 = 100;
/// How many tasks wait in the inbox for their enactments.
const TASKS_A_LOAD: usize = 192;
/// A longer delay would overflow the clock.
pub(super) const LONGEST_DELAY: Duration = Duration::from_hours(30 * 365 * 24);

/// A handler or decision maker to run. If it succeeds, it ends its task with an emission.
pub(crate) struct Job {
    pub(crate) run: Run,
    /// That of its subject, if it has one.
    pub(crate) system: Option<Arc<SystemEntry>>,
    runnable: Runnable,
}

impl Job {
    pub(crate) fn task(&self) -> &Task {
        &self.runnable.task
    }

    /// Whether the run before this one went stale.
    pub(crate) fn is_rerun(&self) -> bool {
        self.runnable.restarts > 0
    }
}

/// Why a job has not ended its task.
pub(crate) enum Setback {
    /// Something that arrived while it ran has made a send fail.
    Stale,
    Failed(String),
    /// It has failed, and is not to be tried again.
    Permanent(String),
}

/// When a commit waits, so that what jobs send can share it.
#[derive(Clone, Copy)]
pub(crate) enum CommitWait {
    /// While any can start. That suits quick jobs, which the driver runs itself.
    ForJobs,
    /// Slow ones are running on other threads, and their results are being gathered.
    Always,
    /// They have been gathered for long enough.
    Never,
}

impl From<&Error> for Setback {
    fn from(error: &Error) -> Self {
        if error.is_permanent() {
            Self::Permanent(error.to_string())
        } else {
            Self::Failed(error.to_string())
        }
    }
}

impl Engine {
    pub(crate) fn set_commit_wait(&mut self, wait: CommitWait) {
        self.commit_wait = wait;
    }

    /// Whether a commit is to wait for what jobs are about to send.
    pub(super) fn awaits_jobs(&self) -> bool {
        match self.commit_wait {
            CommitWait::ForJobs => self.has_jobs(),
            CommitWait::Always => true,
            CommitWait::Never => false,
        }
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.scheduler.can_start()
            || (self.scheduler.wants_unplaced() && self.inbox.len() < TASKS_A_LOAD)
    }

    /// [`handle_success`](Self::handle_success) or [`handle_setback`](Self::handle_setback) must follow.
    pub(crate) fn poll_job(&mut self) -> Option<Job> {
        let runnable = self.start_task()?;
        let task = &runnable.task;
        Some(Job {
            run: self.run_of(task),
            system: task.subject().map(|_| self.directory[task.system].clone()),
            runnable,
        })
    }

    /// The same in the place of a job that is over, whose system the next mostly shares. Returns
    /// whether there is one.
    #[inline]
    pub(crate) fn poll_next_job(&mut self, job: &mut Job) -> bool {
        let Some(runnable) = self.start_task() else {
            return false;
        };
        job.runnable = runnable;
        let task = &job.runnable.task;
        let system = task.subject().map(|_| &self.directory[task.system]);
        if system.map(Arc::as_ptr) != job.system.as_ref().map(Arc::as_ptr) {
            job.system = system.cloned();
        }
        job.run = self.run_of(task);
        true
    }

    #[inline]
    fn run_of(&self, task: &Task) -> Run {
        Run {
            task: task.id,
            system: task.system,
            generation: self.generation,
        }
    }

    #[inline]
    fn start_task(&mut self) -> Option<Runnable> {
        loop {
            while self.scheduler.wants_unplaced()
                && self.inbox.len() < TASKS_A_LOAD
                && let Some(task) = self.scheduler.pop_unplaced()
            {
                self.load_for(task);
            }
            let runnable = self.scheduler.start()?;
            // Only a commit lets further tasks start, once many have.
            self.journal.touch();
            if let Some(Lane::Enactment(role, enactment)) = runnable.lane {
                self.adapter(role).turn_to(Some(enactment));
            }
            if !self.is_moot(&runnable.task) {
                return Some(runnable);
            }
            self.journal.end_task(runnable.task.id);
            self.scheduler.finish(&runnable);
        }
    }

    /// Whether it is not to run after all, since its form has been disabled or it has been dropped.
    #[inline]
    pub(crate) fn is_moot(&self, task: &Task) -> bool {
        let is_usable =
            |it| self.adapter(task.role).is_enabled(it, None) && self.is_open(task.role, it);
        matches!(&task.kind, TaskKind::Handle(Step::When, form) if !is_usable(form))
            || self.is_discarded(task)
    }

    #[inline]
    pub(crate) fn handle_success(&mut self, job: &Job) {
        if job.run.generation == self.generation {
            self.scheduler.forget_failures(job.run.task);
            self.scheduler.finish(&job.runnable);
        }
    }

    pub(crate) fn handle_setback(&mut self, now: Instant, job: &Job, setback: Setback) {
        let why = match setback {
            _ if job.run.generation != self.generation => return,
            Setback::Stale if job.runnable.restarts + 1 < STALE_RUNS => {
                return self.scheduler.restart(&job.runnable);
            }
            Setback::Stale => format!("the handler went stale {STALE_RUNS} times in a row"),
            Setback::Failed(why) => why,
            Setback::Permanent(why) => {
                self.scheduler.exhaust_attempts(job.run.task);
                why
            }
        };
        self.scheduler.finish(&job.runnable);
        self.fail(now, job.task().clone(), why);
    }

    /// Counts the failure of something that is no task, and so is not tried again.
    pub(crate) fn handle_failure(&mut self, why: String) {
        self.counts.failed += 1;
        self.counts.last_failure = Some(why);
    }

    pub(crate) fn parked(&self) -> impl Iterator<Item = &(Task, Fault)> {
        self.scheduler.parked()
    }

    /// Tries a parked task again. Returns whether there was one.
    pub(crate) fn retry(&mut self, id: TaskId) -> bool {
        let task = self.scheduler.unpark(id);
        task.map(|task| {
            self.journal.update_task(&task, None);
            // It may be on its way already, as a probe.
            if !self.delivery.has(id) {
                self.resume(task);
            }
        })
        .is_some()
    }

    /// Sends again the messages that were parked because a peer did not have this system.
    pub(crate) fn retry_unknown(&mut self, system: SystemId) {
        let parked = self.parked();
        let unknown =
            parked.filter(|(task, fault)| fault.awaits == Awaits::System && task.system == system);
        for id in unknown.map(|(task, _)| task.id).collect::<Vec<_>>() {
            self.retry(id);
        }
    }

    /// Takes up a task that the store has, with its fault if it is parked.
    pub(crate) fn restore_task(&mut self, task: Task, fault: Option<Fault>) {
        match fault {
            _ if self.is_discarded(&task) => self.journal.end_task(task.id),
            Some(fault) if fault.awaits != Awaits::Version => self.scheduler.park(task, fault),
            Some(_) => {
                self.journal.update_task(&task, None);
                self.resume(task);
            }
            None => self.resume(task),
        }
    }

    /// Takes all the stored tasks that could not be restored.
    pub(crate) fn set_stranded(&mut self, tasks: Vec<Parked>) {
        self.scheduler.set_stranded(tasks);
    }

    pub(crate) fn stranded(&self) -> &[Parked] {
        self.scheduler.stranded()
    }

    /// New tasks get numbers above this one.
    pub(crate) fn skip_task_ids(&mut self, last: u64) {
        self.last_task = self.last_task.max(last);
    }

    #[inline]
    pub(super) fn task(&mut self, role: RoleId, system: SystemId, kind: TaskKind) -> Task {
        self.last_task += 1;
        Task {
            id: TaskId(self.last_task),
            role,
            system,
            kind,
            due: None,
        }
    }

    /// Does all that follows from a step of an adapter. It may leave the change empty.
    pub(super) fn follow_change(&mut self, now: Instant, role: RoleId, change: &mut Change) {
        let Some(first) = (change.instances.first().map(|it| &it.1)).or(change.added.first())
        else {
            return;
        };
        let system = SystemId::of(first);
        if self.is_traced() {
            self.record_traces(role, change);
        }
        for (enactment, instance) in &change.instances {
            if self.has_handler(role, Step::On, instance) {
                self.add_handler(role, Step::On, instance, Some(*enactment));
            }
        }
        for form in &change.added {
            if self.has_handler(role, Step::When, form) {
                self.add_handler(role, Step::When, form, None);
            }
        }
        if !self.resend_policies.is_empty() || self.waiters.has_watchers() {
            self.spread_news(now, role, change);
        }
        let time = (self.has_commitments)
            .then(|| self.record_times(role, change))
            .flatten();
        let has_triggers = self.directory.triggers().next().is_some();
        let is_durable = self.storage.is_durable;
        if !(self.is_observed || has_triggers || (is_durable && self.kept_events.is_some())) {
            if is_durable {
                self.journal.add_step(role, change, time);
            }
            return;
        }
        let change = std::mem::take(change);
        if is_durable {
            self.journal.add_step(role, &mut change.clone(), time);
        }
        self.journal.touch();
        let event = Arc::new(HistoryEvent { role, change });
        if has_triggers {
            self.fire_triggers(now, system, &event);
        }
        if let Some(kept) = &mut self.kept_events {
            kept.push(event.clone());
        }
        if self.is_observed {
            self.journal.defer(Effect::Output(Output::Event(event)));
        }
    }

    /// Tells the watchers and the resend policies of a change's enactments.
    pub(super) fn spread_news(&mut self, now: Instant, role: RoleId, change: &Change) {
        for (_, instance) in &change.instances {
            let key = self.histories.key(role, instance);
            for &id in self.waiters.watchers(&key) {
                self.journal.defer(Effect::Output(Output::Wake(id)));
            }
            self.review_policies(now, key);
        }
    }

    #[inline]
    fn has_handler(&self, role: RoleId, step: Step, it: &Instance) -> bool {
        let played = &self.directory[role];
        // A member has a handler for what it sends to its own role, which is for when it is named.
        let is_for_others =
            || step == Step::On && played.member.is_some() && !played.is_recipient(it);
        let (message, declared) = (MessageId::of(it), self.directory.declared());
        (played.has_handler(step, message) || declared.handler(role, step, message).is_some())
            && !is_for_others()
    }

    fn add_handler(&mut self, role: RoleId, step: Step, it: &Instance, home: Option<EnactmentId>) {
        let task = self.task(role, SystemId::of(it), TaskKind::Handle(step, it.clone()));
        self.journal.add_task(&task);
        match home {
            Some(home) => self.scheduler.push(task, Some(Lane::Enactment(role, home))),
            None => self.take_up(task),
        }
    }

    fn fire_triggers(&mut self, now: Instant, system: SystemId, event: &Arc<HistoryEvent>) {
        let directory = self.directory.clone();
        for (id, trigger) in directory.triggers() {
            for subject in trigger.cause.runs(&directory[event.role], &event.change) {
                let system = subject.as_ref().map_or(system, SystemId::of);
                let kind = TaskKind::Decide(id, subject, Some(event.clone()));
                let task = Task {
                    due: (!trigger.delay.is_zero()).then(|| now + trigger.delay.min(LONGEST_DELAY)),
                    ..self.task(event.role, system, kind)
                };
                self.journal.add_task(&task);
                self.dispatch(task);
            }
        }
    }

    /// Sets a task going that has waited. Its enactment may have been set aside meanwhile, and a
    /// decision maker would then find no forms and be done, so it is loaded first.
    pub(super) fn resume(&mut self, task: Task) {
        match (&task.kind, task.due) {
            (TaskKind::Decide(_, Some(it), _) | TaskKind::Reached(_, it, _), None)
                if !self.histories.is_current(task.role, it) =>
            {
                self.scheduler.push_unplaced(task);
            }
            _ => self.dispatch(task),
        }
    }

    /// Sets a task going whose enactment need not be in memory.
    fn dispatch(&mut self, task: Task) {
        match (&task.kind, task.due) {
            (TaskKind::Review(it), Some(due)) => {
                self.set_timer(self.histories.key(task.role, it), due, task);
            }
            (_, Some(due)) => self.scheduler.delay(due, task),
            (TaskKind::Handle(..) | TaskKind::Review(_), _) => self.scheduler.push_unplaced(task),
            (TaskKind::Reached(..), _) => self.scheduler.push(task, None),
            (&TaskKind::Decide(trigger, ..), _) => {
                // Every run for any change sees the same forms. Where each look at them waits for
                // the store, runs that went together would keep making one another stale.
                let is_change = matches!(self.directory[trigger].cause, Cause::Change);
                let takes_turns = is_change && self.storage.loads_expire;
                (self.scheduler).push(task, takes_turns.then_some(Lane::Trigger(trigger)));
            }
            (TaskKind::Send(..), _) if self.is_traced() || self.resend_policy(&task).is_some() => {
                self.load_for(task);
            }
            (TaskKind::Send(..), _) => self.post_again(task),
        }
    }

    fn load_for(&mut self, task: Task) {
        if (task.subject()).is_none_or(|it| self.histories.is_current(task.role, it)) {
            self.take_up(task);
        } else {
            self.inbox.push(Waiting::Task(Box::new(task)));
        }
    }

    /// Sets a task going whose enactment is current.
    pub(super) fn take_up(&mut self, task: Task) {
        let instance = match &task.kind {
            TaskKind::Handle(_, instance) => instance,
            TaskKind::Decide(..) | TaskKind::Reached(..) => return self.dispatch(task),
            TaskKind::Review(instance) => return self.meet_deadline(&task, instance),
            TaskKind::Send(..) => return self.post_again(task),
        };
        let lane = match self.adapter(task.role).enactment_of(instance) {
            Some(enactment) => Lane::Enactment(task.role, enactment),
            None => Lane::Openings(task.role, task.system),
        };
        self.scheduler.push(task, Some(lane));
    }

    pub(super) fn fail(&mut self, now: Instant, task: Task, why: String) {
        if self.is_discarded(&task) {
            return self.journal.end_task(task.id);
        }
        self.handle_failure(why.clone());
        if let Some(task) = self.scheduler.fail(now, task) {
            self.park(task, why.into());
        }
    }

    pub(super) fn park(&mut self, task: Task, fault: Fault) {
        if self.dropped.contains(&task.id) {
            return;
        }
        self.journal.update_task(&task, Some(&fault));
        let parked = Box::new((task.clone(), fault.clone()));
        self.outputs.push(Output::Parked(parked));
        self.scheduler.park(task, fault);
    }
}
