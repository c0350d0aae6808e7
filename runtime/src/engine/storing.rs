//! What the engine asks of a store, and does with its answers: loads, commits and their failure.

use std::task::Poll;
use std::time::Instant;

use foldhash::{HashMap, HashSet};

use super::histories::{Fetch, Fetched, Lookup};
use super::ids::{MessageId, RoleId, SystemId, TaskId, WaiterId};
use super::inbox::{Inbox, Waiting};
use super::journal::{Commit, Effect};
use super::ledgers::Timeline;
use super::output::Output;
use super::probes::Probes;
use super::scheduler::Lane;
use super::task::{Fault, Task, Waiter};
use super::{Engine, NewSystem, Phase, Refill};
use crate::adapter::Instance;
use crate::error::{Error, Result};

/// How many instances one load serves for the inbox, and as many for waiters, unless one needs more.
const INSTANCES_A_LOAD: usize = 256;

/// Loads.
impl Engine {
    /// Is ready once the enactments of these instances are current.
    #[inline]
    pub(crate) fn hold<'a, I>(
        &mut self,
        waiter: Waiter,
        instances: impl Fn() -> I,
    ) -> Poll<Result<()>>
    where
        I: Iterator<Item = (RoleId, &'a Instance)>,
    {
        if !self.storage.is_durable
            || instances().all(|(role, it)| self.histories.is_current(role, it))
        {
            return Poll::Ready(Ok(()));
        }
        let instances = instances().map(|(role, it)| (role, it.clone()));
        (self.waiters.want(waiter.id, instances.collect())).map_err(Error::new)?;
        Poll::Pending
    }

    /// Wakes the waiter after each change to the enactment of this instance has been committed.
    pub(crate) fn watch(&mut self, waiter: Waiter, role: RoleId, instance: &Instance) {
        self.waiters
            .watch(waiter, self.histories.key(role, instance));
    }

    pub(crate) fn has_load(&self) -> bool {
        !self.inbox.is_empty() || self.waiters.has_wanted()
    }

    /// [`handle_loaded`](Self::handle_loaded) or [`reset`](Self::reset) must come before the next.
    pub(crate) fn poll_load(&mut self) -> Option<Vec<Fetch>> {
        if !self.has_load() {
            return None;
        }
        self.histories.retain_loaded(&self.waiters.held());
        let waiting = self.inbox.iter().take(INSTANCES_A_LOAD);
        let mut instances: Vec<_> = waiting.flat_map(Waiting::needs).collect();
        instances.extend(self.waiters.begin_load(INSTANCES_A_LOAD));
        let fetches =
            (instances.into_iter()).filter_map(|(role, it)| self.histories.fetch(role, it));
        let mut seen = HashSet::default();
        Some(fetches.filter(|it| seen.insert(it.scope.clone())).collect())
    }

    /// One enactment that cannot be read holds up no other.
    pub(crate) fn handle_loaded(
        &mut self,
        now: Instant,
        loaded: impl IntoIterator<Item = (Fetch, Result<Fetched, Fault>)>,
    ) {
        let mut failures = HashMap::default();
        for (fetch, outcome) in loaded {
            match outcome {
                Ok(fetched) => self.take_load(now, fetch, fetched),
                Err(why) => drop(failures.insert(fetch.scope, why)),
            }
        }
        let failure = |histories: &super::Histories, role, instance: &Instance| {
            let scope = (!failures.is_empty()).then(|| histories.scope(role, instance))??;
            failures.get(&scope).cloned()
        };
        let served =
            (self.waiters).end_load(|role, it| Some(failure(&self.histories, role, it)?.text));
        self.outputs
            .extend(served.iter().copied().map(Output::Wake));
        loop {
            let (histories, mut why) = (&self.histories, None);
            let next = self.inbox.pop_if(|waiting| {
                why = (waiting.needs()).find_map(|(role, it)| failure(histories, role, it));
                why.is_some()
                    || waiting
                        .needs()
                        .all(|(role, it)| histories.is_current(role, it))
            });
            match (next, why) {
                (Some(waiting), Some(why)) => self.give_up(now, waiting, why),
                (Some(waiting), None) => self.proceed(now, waiting),
                (None, _) => break,
            }
        }
        // What has been loaded can leave memory again only after a commit.
        self.journal.touch();
    }

    pub(super) fn take_load(&mut self, now: Instant, fetch: Fetch, fetched: Fetched) {
        let (role, news) = (fetch.role, self.histories.take_up(fetch, fetched));
        self.spread_news(now, role, &news);
    }

    /// [`handle_refill`](Self::handle_refill) must come before the next.
    pub(crate) fn poll_refill(&mut self) -> Option<Refill> {
        self.delivery.poll_refill()
    }

    /// Takes the tasks that have been read, in order. One that is `None` cannot be used.
    pub(crate) fn handle_refill(
        &mut self,
        now: Instant,
        refill: &Refill,
        tasks: Vec<(TaskId, Option<Task>)>,
    ) {
        for (id, task) in tasks {
            if self.delivery.take_back(refill, id)
                && let Some(message) = task.and_then(|it| self.encode_again(it))
            {
                self.enqueue(message);
            }
        }
        self.delivery.end_refill(refill);
        self.follow_delivery(now);
    }

    /// Whether a job or a waiter has still to use what the last load brought.
    pub(crate) fn has_unused_load(&self) -> bool {
        self.awaits_jobs() || self.waiters.has_unused_load()
    }
}

/// Commits.
impl Engine {
    /// Wakes the waiter once all that has happened so far is committed, or has been lost.
    pub(crate) fn await_commit(&mut self, waiter: WaiterId) {
        self.journal.defer(Effect::Output(Output::Wake(waiter)));
    }

    /// What happened in an earlier generation may or may not be in the store.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    pub(crate) fn request_commit(&mut self) {
        self.journal.touch();
    }

    pub(crate) fn is_syncing(&self) -> bool {
        self.journal.is_syncing()
    }

    /// A commit waits for the jobs that can start, so that what they send shares it.
    pub(crate) fn has_commit(&self) -> bool {
        self.journal.is_due() && !self.awaits_jobs()
    }

    /// [`handle_committed`](Self::handle_committed) or [`reset`](Self::reset) must follow.
    pub(crate) fn poll_commit(&mut self, now: Instant) -> Option<Commit> {
        self.has_commit().then(|| self.begin_commit(now))
    }

    /// The same, whether or not one is due.
    pub(crate) fn begin_commit(&mut self, now: Instant) -> Commit {
        self.histories.begin_commit();
        self.scheduler.end_turn();
        let is_stored = |system| self.new_systems.iter().all(|it| it.entry.id != system);
        Commit {
            parties: self.membership.begin_commit(is_stored),
            open: self.histories.open().collect(),
            traces: self.unsaved_traces(),
            ..(self.journal).begin_commit(now, self.inbox.messages_from_peers())
        }
    }

    pub(crate) fn handle_committed(&mut self, now: Instant) {
        if self.phase == Phase::Recovering {
            self.phase = Phase::Running;
        }
        self.histories.end_commit();
        self.membership.end_commit();
        let mut effects = std::mem::take(&mut self.effects);
        self.journal.end_commit(now, &mut effects);
        for effect in effects.drain(..) {
            match effect {
                Effect::Output(output) => self.outputs.push(output),
                Effect::Send(peer, id) => self.delivery.release(peer, id),
                Effect::Receive(task) => self.receive_own(now, task),
            }
        }
        self.effects = effects;
        if !(self.dropped.is_empty() || self.scheduler.is_working()) && self.inbox.is_empty() {
            self.dropped.clear();
        }
        if self.histories.is_overfull() {
            let is_busy = |role, id| self.scheduler.is_busy(Lane::Enactment(role, id));
            self.histories.evict(&self.waiters.held(), is_busy);
        }
    }

    /// Counts a failure of the store. A commit that has begun may be tried again.
    pub(crate) fn handle_store_failure(&mut self) {
        self.counts.store_failures += 1;
    }

    /// Forgets all but its peers and systems, as a crash would, because it cannot know what the
    /// store has. Its tasks must then be restored.
    pub(crate) fn reset(&mut self) {
        self.generation += 1;
        if self.phase == Phase::Running {
            self.phase = Phase::Recovering;
        }
        self.outputs.push(Output::Reset);
        for effect in self.journal.abandon() {
            if let Effect::Output(wake @ Output::Wake(_)) = effect {
                self.outputs.push(wake);
            }
        }
        self.membership.abandon_commit();
        self.histories.clear();
        self.scheduler.clear();
        self.forget_lost_timers();
        self.waiters.abandon_load();
        self.inbox = Inbox::default();
        self.resend_policies.clear();
        self.delivery.clear();
        self.probes = Probes::default();
        let directory = self.directory.clone();
        for (id, peer) in directory.peers() {
            self.delivery.set_carrier(id, peer.route.carrier);
        }
        let systems = directory.systems().iter().cloned();
        self.new_systems = systems.map(|it| self.enter(it)).collect();
    }

    pub(crate) fn has_new_systems(&self) -> bool {
        !self.new_systems.is_empty()
    }

    /// Each that the store lacks goes into the next commit, and to `handle_new_system`.
    pub(crate) fn poll_new_systems(&mut self) -> Vec<NewSystem> {
        std::mem::take(&mut self.new_systems)
    }

    /// Runs the handlers of the forms that begin enactments there, which happens once for all time.
    pub(crate) fn handle_new_system(&mut self, now: Instant, system: NewSystem) {
        for (role, mut change) in system.forms {
            self.follow_change(now, role, &mut change);
        }
        self.journal.touch();
    }
}

/// The cache, as those who start an agent, search its store or sweep it need to know it.
impl Engine {
    /// Changes whenever an enactment enters or leaves memory by way of the store.
    pub(crate) fn cache_version(&self) -> u64 {
        self.histories.version()
    }

    /// Notes that the store may have enactments of the role, and forms too, that memory does not.
    pub(crate) fn expect_stored(&mut self, role: RoleId, has_forms: bool) {
        self.histories.expect_stored(role, has_forms);
    }

    /// Notes that none of the role's enactments so far has a higher first key, even an erased one.
    pub(crate) fn bound_keys(&mut self, role: RoleId, highest: uuid::Uuid) {
        self.histories.bound_keys(role, highest);
    }

    /// Takes up one stored enactment, or all of a role whose enactments are not evictable.
    pub(crate) fn restore(&mut self, role: RoleId, timeline: Timeline) {
        self.histories.restore(role, timeline);
    }

    pub(crate) fn set_aside(&mut self, enactments: u64) {
        self.counts.set_aside = enactments;
    }

    pub(crate) fn set_open(&mut self, role: RoleId, open: u64) {
        self.histories.set_open(role, open);
    }

    /// Whether [`find`](Self::find) misses nothing.
    pub(crate) fn has_all(&self, lookup: &Lookup<'_>) -> bool {
        // The store has no forms that begin enactments.
        let schema = self.directory[lookup.role].schema(MessageId::new(lookup.query.message));
        (lookup.forms && schema.ins.is_empty())
            || self.histories.has_all(lookup)
            || (lookup.forms && self.has_enactments_of(lookup) == Some(true))
    }

    /// Whether memory has the enactments that a lookup names, if it has all of their keys.
    fn has_enactments_of(&self, Lookup { role, query, .. }: &Lookup<'_>) -> Option<bool> {
        let played = &self.directory[*role];
        let schema = played.schema(MessageId::new(query.message));
        let given = |&key: &usize| {
            let mut values = query.values.iter();
            Some(values.find(|it| schema.slot(key) == Some(it.0))?.1.clone())
        };
        let keys: Vec<_> = (played.common_keys.iter().map(given)).collect::<Option<_>>()?;
        let has = |system| {
            let instance = played.stand_in(system, &keys);
            instance.is_some_and(|it| self.histories.has_enactment(*role, &it))
        };
        let mut systems = (self.directory.systems().iter()).filter(|it| it.played.contains(role));
        Some(match query.system {
            Some(system) => has(SystemId::new(system)),
            None => systems.all(|it| has(it.id)),
        })
    }

    pub(crate) fn find(&self, lookup: &Lookup<'_>) -> Vec<Instance> {
        (self.histories).find(lookup, |form| self.is_open(lookup.role, form))
    }

    /// Takes all the stored forms of a message, as they were at the present `cache_version`.
    pub(crate) fn handle_stored_forms(
        &mut self,
        role: RoleId,
        message: MessageId,
        all: &[Instance],
    ) {
        self.histories.recount_forms(role, message, all);
    }

    /// Removes complete enactments from memory and from the store. Each is given by an instance and
    /// by its size when it was found old, and must be current. One that is in use again stays.
    /// Returns whether each has gone.
    pub(crate) fn forget(&mut self, old: &[(RoleId, Instance, usize)]) -> Vec<bool> {
        let home = |role, instance| Some((role, self.adapter(role).enactment_of(instance)?));
        let parked = self.parked().map(|(task, _)| task);
        let parked: HashSet<_> = parked
            .filter_map(|it| home(it.role, it.subject()?))
            .collect();
        let mut gone = vec![false; old.len()];
        for (&(role, ref instance, size), has_gone) in old.iter().zip(&mut gone) {
            let adapter = self.adapter(role);
            if let Some(id) = adapter.enactment_of(instance)
                && adapter.is_complete(id)
                && adapter.size(id) == size
                && self.directory[role].is_evictable
                && !self.scheduler.is_busy(Lane::Enactment(role, id))
                && !parked.contains(&(role, id))
            {
                let key = self.histories.key(role, instance);
                self.histories.forget(key.clone(), id);
                self.journal.forget(key);
                *has_gone = true;
            }
        }
        gone
    }
}
