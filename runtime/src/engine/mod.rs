//! An agent's logic, as a state machine with no async, locks, clocks, sockets, stores or users' code.
//!
//! The `handle_*` methods take what has happened, and the `poll_*` methods yield what is to be done:
//!
//! | Ask | Then | And report with |
//! |---|---|---|
//! | [`poll_load`](Engine::poll_load) | read these enactments | `handle_loaded` |
//! | [`poll_job`](Engine::poll_job) | run this handler or decision maker | `handle_emission` and `handle_success`, or `handle_setback` |
//! | [`poll_commit`](Engine::poll_commit) | make these changes durable | `handle_committed`, or `reset` |
//! | [`poll_refill`](Engine::poll_refill) | read these stored messages to a member | `handle_refill` |
//! | [`poll_transmit`](Engine::poll_transmit) | send these messages | `handle_reply`, `handle_loss` |
//! | [`poll_outputs`](Engine::poll_outputs) | answer, observe, wake and log | |
//! | [`poll_timeout`](Engine::poll_timeout) | wait until then | `handle_timeout` |
//!
//! A method that takes a [`Waiter`] may return `Poll::Pending`. It is asked again after
//! [`Output::Wake`], and [`release`](Engine::release) ends the wait.
//!
//! The state is in eight components, none of which calls another: [`directory`], [`membership`],
//! [`histories`], [`scheduler`], [`delivery`], [`probes`], [`journal`] and [`waiters`]. [`Engine`] passes results
//! between them, in one file for each way through it: [`receiving`], [`sending`], [`transmitting`],
//! [`repeating`], [`running`],
//! [`storing`], [`joining`] and [`ending`]. [`parties`] has what the first two check of members. An agent that is
//! traced also has [`traces`], and its way is [`following`]. One that has commitments has [`ledgers`]
//! and [`deadlines`], and its way is [`reviewing`].

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod counts;
mod deadlines;
#[cfg_attr(not(feature = "gateway"), allow(dead_code))]
mod declared;
mod delivery;
mod directory;
mod ending;
mod following;
mod histories;
mod history_changes;
mod ids;
mod inbox;
mod joining;
mod journal;
mod key_bound;
mod ledgers;
mod membership;
mod output;
mod parties;
mod probes;
mod receiving;
mod repeating;
mod reviewing;
mod running;
mod scheduler;
mod sending;
mod setup;
mod sql_emission;
mod storing;
mod task;
mod task_changes;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod touched;
mod traces;
mod transmitting;
mod waiters;

use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};

pub use self::counts::Counts;
use self::deadlines::Deadlines;
#[cfg(feature = "gateway")]
pub(crate) use self::declared::{Declared, DeclaredHandler, DeclaredTrigger, Missed};
use self::delivery::{Delivery, Outgoing};
pub(crate) use self::delivery::{Lag, Refill};
pub(crate) use self::directory::{Directory, SystemEntry};
use self::histories::Histories;
pub(crate) use self::histories::{EnactmentKey, Ending, Fetch, Fetched, Lookup, Scope};
pub(crate) use self::history_changes::HistoryChange;
pub(crate) use self::ids::{
    MessageId, PeerId, ReceiptId, RoleId, SystemId, TaskId, TriggerId, WaiterId,
};
use self::inbox::Inbox;
use self::joining::NewSystem;
pub(crate) use self::journal::Commit;
use self::journal::{Effect, Journal};
pub(crate) use self::ledgers::Timeline;
use self::membership::Membership;
pub(crate) use self::membership::Party;
pub(crate) use self::output::{Output, Rejection};
use self::probes::Probes;
pub(crate) use self::running::{CommitWait, Job, Setback};
use self::scheduler::Scheduler;
pub(crate) use self::sending::Emission;
pub use self::setup::Step;
pub(crate) use self::setup::{Cause, PlayedRole, Setup, Storage, TriggerRule};
pub(crate) use self::sql_emission::SqlEmission;
pub(crate) use self::task::{Awaits, Fault, HistoryEvent, Run, Task, TaskKind, Waiter};
pub(crate) use self::task_changes::TaskChange;
pub(crate) use self::touched::Touched;
pub(crate) use self::traces::Lineage;
use self::traces::Traces;
pub(crate) use self::transmitting::Transmit;
use self::waiters::Waiters;
use crate::adapter::{Adapter, Change, Instance};
use crate::config::Limits;
use crate::wire::Formats;

pub(crate) struct Engine {
    directory: Arc<Directory>,
    membership: Membership,
    histories: Histories,
    scheduler: Scheduler,
    delivery: Delivery,
    probes: Probes,
    journal: Journal,
    waiters: Waiters,
    traces: Option<Box<Traces>>,
    deadlines: Deadlines,
    has_commitments: bool,
    inbox: Inbox,
    formats: Formats,
    /// The messages that are sent until a parameter is known, by enactment.
    resend_policies: HashMap<EnactmentKey, Vec<(TaskId, Instance, usize)>>,
    /// The tasks that were dropped while they were ready or running.
    dropped: HashSet<TaskId>,
    new_systems: Vec<NewSystem>,
    /// Present while a client's new handlers catch up.
    kept_events: Option<Vec<Arc<HistoryEvent>>>,
    outputs: Vec<Output>,
    /// These are empty between calls, and kept for their room.
    effects: Vec<Effect>,
    encoded: Vec<Outgoing>,
    change: Option<Box<Change>>,
    /// The time of the last [`handle_timeout`](Self::handle_timeout).
    last_turn: Option<Instant>,
    counts: Counts,
    limits: Limits,
    storage: Storage,
    phase: Phase,
    commit_wait: CommitWait,
    /// Whether committed events are among the outputs.
    is_observed: bool,
    /// Advances with each [`reset`](Self::reset).
    generation: u64,
    /// Advances whenever a member, a system or a peer leaves.
    departures: u64,
    last_task: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    /// It has been reset, and has committed nothing since.
    Recovering,
    /// It finishes its work, and takes no more from peers.
    Stopping,
}

impl Engine {
    pub(crate) fn new(mut setup: Setup, storage: Storage) -> Self {
        // Forms are work to list, so only those that something needs are.
        let lists_all = setup.reports_forms || storage.is_durable || !setup.triggers.is_empty();
        let limits = setup.limits;
        for role in (setup.roles.iter_mut()).filter(|it| it.protocol.is_many(it.position)) {
            role.member = Some(setup.name.as_str().into());
        }
        let histories = Histories::new(&mut setup.roles, lists_all, limits.resident, storage);
        let has_commitments = setup.roles.iter().any(|it| it.commitments.is_some());
        let mut directory = Directory::new(setup.roles, setup.triggers, setup.facilitator);
        directory.set_peer(&setup.name, &(&setup.route.address).into(), setup.route);
        Self {
            directory: Arc::new(directory),
            membership: Membership::default(),
            histories,
            scheduler: Scheduler::new(limits.handlers, limits.attempts),
            delivery: Delivery::new(limits.backlog, setup.random.fork()),
            probes: Probes::default(),
            journal: Journal::new(storage),
            waiters: Waiters::default(),
            traces: setup.is_traced.then(Box::default),
            deadlines: Deadlines::default(),
            has_commitments,
            inbox: Inbox::default(),
            formats: Formats::default(),
            resend_policies: HashMap::default(),
            dropped: HashSet::default(),
            new_systems: Vec::new(),
            kept_events: None,
            outputs: Vec::new(),
            effects: Vec::new(),
            encoded: Vec::new(),
            change: None,
            last_turn: None,
            counts: Counts::default(),
            limits,
            storage,
            phase: Phase::Running,
            commit_wait: CommitWait::ForJobs,
            is_observed: true,
            generation: 0,
            departures: 0,
            // A late answer to an earlier run of this agent must match no label of this one.
            last_task: setup.random.u64(..1 << 40),
        }
    }

    pub(crate) fn directory(&self) -> &Arc<Directory> {
        &self.directory
    }

    #[inline]
    pub(crate) fn adapter(&self, role: RoleId) -> &Adapter {
        self.histories.adapter(role)
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts {
            outbox: self.delivery.len() as u64,
            open: self.histories.open().sum(),
            resident: self.histories.resident() as u64,
            parked: (self.scheduler.parked().len() + self.scheduler.stranded().len()) as u64,
            ..self.counts.clone()
        }
    }

    /// Whether it has anything to run, judge or commit now.
    pub(crate) fn is_working(&self) -> bool {
        self.scheduler.is_working()
            || !self.journal.is_settled()
            || !self.inbox.is_empty()
            || !self.new_systems.is_empty()
            || self.has_outputs()
    }

    pub(crate) fn has_unanswered(&self) -> bool {
        self.delivery.len() > 0
    }

    /// Whether nothing will happen unless a peer or a caller does something.
    pub(crate) fn is_idle(&self) -> bool {
        !self.is_working() && !self.has_unanswered() && self.scheduler.next_due().is_none()
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.phase == Phase::Stopping
    }

    pub(crate) fn stop(&mut self) {
        self.phase = Phase::Stopping;
    }

    pub(crate) fn set_observed(&mut self, is_observed: bool) {
        self.is_observed = is_observed;
    }

    pub(crate) fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Moves the outputs to the end of a list.
    pub(crate) fn poll_outputs(&mut self, outputs: &mut Vec<Output>) {
        outputs.append(&mut self.outputs);
    }

    pub(crate) fn poll_timeout(&self) -> Option<Instant> {
        let (scheduler, delivery) = (self.scheduler.next_due(), self.delivery.next_due());
        let timers = [
            scheduler,
            delivery,
            self.probes.next_due(),
            self.journal.next_due(),
        ];
        timers.into_iter().flatten().min()
    }

    /// A time that will do for an emission, so that the clock need not be read for each. There is
    /// none if a trigger may count a delay from it.
    #[inline]
    pub(crate) fn recent_time(&self) -> Option<Instant> {
        self.last_turn
            .filter(|_| self.directory.triggers().next().is_none())
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.last_turn = Some(now);
        while let Some(task) = self.scheduler.pop_due(now) {
            self.resume(Task { due: None, ..task });
        }
        self.send_probes(now);
        self.delivery.handle_timeout(now);
        self.follow_delivery(now);
        self.journal.handle_timeout(now);
    }

    /// Ends a wait, whether or not it has had what it waited for.
    pub(crate) fn release(&mut self, waiter: Waiter) {
        self.waiters.remove(waiter);
        self.delivery.stop_waiting(waiter.id);
        if let Some(run) = waiter.run {
            self.scheduler.resume(run.task, waiter.id);
        }
    }
}
