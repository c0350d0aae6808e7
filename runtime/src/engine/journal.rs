//! What has changed in memory since the last commit, and what must wait until the store has it.
//!
//! One commit syncs at a time. Meanwhile the journal gathers the next.

use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::histories::EnactmentKey;
use super::history_changes::HistoryChanges;
use super::ids::{PeerId, RoleId, TaskId};
use super::membership::Party;
use super::output::Output;
use super::setup::Storage;
use super::task::{Fault, Task};
use super::task_changes::TaskChanges;
use crate::adapter::{Change, Refusal};
use crate::presence::Presence;
use crate::wire::{ReturnPath, TraceContext};

/// How long the end of a delivery waits for another change to share a sync with. Nothing depends
/// on it, and if a crash loses it, the message is only sent again.
const LONGEST_DELAY: Duration = Duration::from_millis(5);
/// A slow store has a larger batch: a message for each such part of the last commit.
const TIME_A_MESSAGE: Duration = Duration::from_micros(40);
const LARGEST_BATCH: usize = 4096;

/// The changes that the store must take, all or none.
#[derive(Default)]
pub(crate) struct Commit {
    /// These go first, since a message may begin one of them anew.
    pub(crate) forgotten: Vec<EnactmentKey>,
    pub(crate) history: HistoryChanges,
    /// The enactments in which a deadline has fired triggers, each with the time.
    pub(crate) reviews: Vec<(EnactmentKey, i64)>,
    pub(crate) tasks: TaskChanges,
    pub(crate) parties: Vec<(Party, Presence)>,
    /// Each after its key.
    pub(crate) notes: Vec<(String, String)>,
    /// The enactments that have gained a trace.
    pub(crate) traces: Vec<(EnactmentKey, TraceContext)>,
    /// By role: how many enactments are incomplete afterwards.
    pub(crate) open: SmallVec<[u64; 4]>,
}

/// What follows from a commit.
pub(super) enum Effect {
    Output(Output),
    /// A message may go to its peer.
    Send(PeerId, TaskId),
    /// A message may go to another of the agent's roles.
    Receive(Box<Task>),
}

pub(super) struct Journal {
    /// If not, it keeps only the effects.
    is_durable: bool,
    next: Commit,
    effects: Vec<Effect>,
    /// The effects of the commit that syncs. The list is kept for its room.
    syncing: Vec<Effect>,
    syncing_since: Option<Instant>,
    is_due: bool,
    /// When it will be due, if it has only changes that can wait.
    deadline: Option<Instant>,
    /// How many messages from peers wait for the next commit, and how many may.
    intake: usize,
    batch: usize,
    least_batch: usize,
}

impl Journal {
    pub(super) fn new(storage: Storage) -> Self {
        Self {
            is_durable: storage.is_durable,
            next: Commit::default(),
            effects: Vec::new(),
            syncing: Vec::new(),
            syncing_since: None,
            is_due: false,
            deadline: None,
            intake: 0,
            batch: storage.batch,
            least_batch: storage.batch,
        }
    }

    /// Makes a commit due, even if it has nothing to write.
    pub(super) fn touch(&mut self) {
        self.is_due = true;
    }

    #[inline]
    pub(super) fn defer(&mut self, effect: Effect) {
        self.effects.push(effect);
        self.touch();
    }

    /// The acknowledgements of a run's messages become one.
    #[inline]
    pub(super) fn defer_answer(&mut self, path: &ReturnPath, refusal: Option<Refusal>) {
        if let (None, Some(Effect::Output(Output::Answer(last)))) =
            (&refusal, self.effects.last_mut())
            && last.absorb(path)
        {
            return;
        }
        if let Some(answer) = path.answer(refusal) {
            self.defer(Effect::Output(Output::Answer(answer)));
        }
    }

    pub(super) fn count_message(&mut self) {
        self.intake += 1;
        self.touch();
    }

    /// Whether more messages may be taken in before the next commit begins.
    pub(super) fn has_room(&self) -> bool {
        self.intake < self.batch
    }

    /// For a store. It takes the instances and forms out of the change.
    pub(super) fn add_step(&mut self, role: RoleId, change: &mut Change, time: Option<i64>) {
        self.next.history.add(role, change, time);
        self.touch();
    }

    pub(super) fn add_review(&mut self, key: EnactmentKey, time: i64) {
        if self.is_durable {
            self.next.reviews.push((key, time));
            self.touch();
        }
    }

    pub(super) fn add_note(&mut self, key: String, text: String) {
        self.next.notes.push((key, text));
        self.touch();
    }

    pub(super) fn forget(&mut self, key: EnactmentKey) {
        self.next.forgotten.push(key);
        self.touch();
    }

    #[inline]
    pub(super) fn add_task(&mut self, task: &Task) {
        if self.is_durable {
            self.next.tasks.add(task);
            self.touch();
        }
    }

    pub(super) fn update_task(&mut self, task: &Task, fault: Option<&Fault>) {
        if self.is_durable {
            self.next.tasks.update(task, fault);
            self.touch();
        }
    }

    #[inline]
    pub(super) fn end_task(&mut self, id: TaskId) {
        if self.is_durable {
            self.next.tasks.remove(id);
            self.touch();
        }
    }

    #[inline]
    pub(super) fn end_delivery(&mut self, now: Instant, id: TaskId) {
        if self.is_durable {
            self.next.tasks.remove(id);
            self.deadline.get_or_insert_with(|| now + LONGEST_DELAY);
        }
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.deadline
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        self.is_due |= self.deadline.take_if(|it| *it <= now).is_some();
    }

    pub(super) fn is_due(&self) -> bool {
        self.is_due && !self.is_syncing()
    }

    pub(super) fn is_syncing(&self) -> bool {
        self.syncing_since.is_some()
    }

    /// Whether the store has everything.
    pub(super) fn is_settled(&self) -> bool {
        !self.is_due && self.deadline.is_none() && !self.is_syncing()
    }

    /// `unjudged` is the number of messages that have been counted, and that this commit lacks.
    pub(super) fn begin_commit(&mut self, now: Instant, unjudged: usize) -> Commit {
        std::mem::swap(&mut self.effects, &mut self.syncing);
        (self.syncing_since, self.intake) = (Some(now), unjudged);
        (self.is_due, self.deadline) = (false, None);
        let next = Commit {
            history: self.next.history.successor(),
            tasks: self.next.tasks.successor(),
            ..Commit::default()
        };
        std::mem::replace(&mut self.next, next)
    }

    /// Moves the commit's effects to an empty list.
    pub(super) fn end_commit(&mut self, now: Instant, effects: &mut Vec<Effect>) {
        let time = (self.syncing_since.take()).map_or(Duration::ZERO, |since| now - since);
        let worth = usize::try_from(time.as_micros() / TIME_A_MESSAGE.as_micros());
        self.batch = (worth.unwrap_or(usize::MAX)).clamp(self.least_batch, LARGEST_BATCH);
        std::mem::swap(&mut self.syncing, effects);
    }

    /// Drops every change, whether or not its commit has begun, and returns their effects.
    pub(super) fn abandon(&mut self) -> impl Iterator<Item = Effect> {
        self.next = Commit::default();
        (self.syncing_since, self.deadline, self.intake) = (None, None, 0);
        self.syncing.drain(..).chain(self.effects.drain(..))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{epoch, storage, task};
    use super::*;

    #[test]
    fn effects_wait_for_their_own_commit_while_the_next_is_gathered() {
        let (mut journal, now) = (Journal::new(storage(false)), epoch());
        journal.defer(Effect::Send(PeerId::MYSELF, TaskId(1)));
        journal.begin_commit(now, 0);
        journal.defer(Effect::Send(PeerId::MYSELF, TaskId(2)));
        while journal.has_room() {
            journal.count_message();
        }
        assert!(!journal.is_due());

        let mut effects = Vec::new();
        journal.end_commit(now, &mut effects);
        assert!(matches!(
            effects[..],
            [Effect::Send(PeerId::MYSELF, TaskId(1))]
        ));
        assert!(journal.is_due() && !journal.has_room());
    }

    #[test]
    fn a_task_that_ends_at_once_is_never_stored_and_the_end_of_a_delivery_can_wait() {
        let (mut journal, now) = (Journal::new(storage(false)), epoch());
        (1..=2).for_each(|id| journal.add_task(&task(0, id)));
        journal.end_task(TaskId(1));
        let commit = journal.begin_commit(now, 0);
        assert!(commit.tasks.iter().map(|it| it.0).eq([TaskId(2)]));
        journal.end_commit(now, &mut Vec::new());

        journal.end_delivery(now, TaskId(2));
        assert!(!journal.is_due() && !journal.is_settled());
        journal.handle_timeout(now + LONGEST_DELAY);
        assert!(journal.is_due());
    }
}
