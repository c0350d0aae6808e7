//! Enactments and tasks that are ended from outside: by an operator, or by retention.
//!
//! Whoever ends one works out what the store must lose. Here, memory follows.

use foldhash::HashSet;

use super::Engine;
use super::histories::{EnactmentKey, Ending};
use super::ids::{MessageId, RoleId, SystemId, TaskId};
use super::journal::Effect;
use super::output::Output;
use super::task::Task;
use crate::adapter::{Instance, Reason, Refusal};
use crate::presence::Presence;

impl Engine {
    /// Lets nothing be added to these enactments until they have [ended](Self::end), or until
    /// [`stop_closing`](Self::stop_closing).
    pub(crate) fn begin_closing(&mut self, keys: impl Iterator<Item = EnactmentKey>) {
        keys.for_each(|key| self.histories.begin_closing(key));
    }

    pub(crate) fn stop_closing(&mut self) {
        self.histories.stop_closing();
    }

    /// Ends the enactment of an instance, which must be current. The next commit must record that.
    pub(crate) fn end(
        &mut self,
        role: RoleId,
        instance: &Instance,
        ending: Ending,
        was_open: bool,
    ) {
        for &id in self.waiters.watchers(&self.histories.key(role, instance)) {
            self.journal.defer(Effect::Output(Output::Wake(id)));
        }
        self.histories.end(role, instance, ending, was_open);
    }

    /// Notes that an enactment of a role that stays in memory has been abandoned.
    pub(crate) fn restore_abandoned(&mut self, key: EnactmentKey, was_open: bool) {
        self.histories.abandon(key, was_open);
    }

    /// Takes some enactments off a role's count of open ones, and returns what is left.
    pub(crate) fn close(&mut self, role: RoleId, count: u64) -> u64 {
        let open = self.histories.open().nth(role.index()).unwrap_or(0);
        self.histories.set_open(role, open.saturating_sub(count));
        open.saturating_sub(count)
    }

    /// Drops tasks wherever they are. One that is running goes on, but is not tried again.
    pub(crate) fn drop_tasks(&mut self, ids: impl Iterator<Item = TaskId>) {
        let ids: Vec<_> = ids.collect();
        let mut left: HashSet<_> = ids.iter().copied().collect();
        if left.is_empty() {
            return;
        }
        self.resend_policies.retain(|_, policies| {
            policies.retain(|(id, ..)| !left.contains(id));
            !policies.is_empty()
        });
        let is_over = |task: &Task| left.contains(&task.id);
        let mut dropped = self
            .delivery
            .discard(is_over, |_, _, id| left.contains(&id));
        dropped.extend(self.scheduler.discard(is_over));
        self.forget_lost_timers();
        dropped.extend(self.scheduler.discard_stranded(|id| left.contains(&id)));
        for id in dropped {
            left.remove(&id);
        }
        self.dropped.extend(left);
        for id in ids {
            self.journal.end_task(id);
        }
    }

    /// Refuses an instance whose enactment has ended, or is about to. That must be current.
    #[inline]
    pub(super) fn check_ending(
        &self,
        role: RoleId,
        it: &Instance,
        verb: &str,
    ) -> Result<(), Refusal> {
        match self.histories.ending(role, it) {
            Some(ending) => Err(self.ended(role, it, ending, verb)),
            None => Ok(()),
        }
    }

    #[cold]
    fn ended(&self, role: RoleId, it: &Instance, ending: Ending, verb: &str) -> Refusal {
        let name = &self.directory[role].schema(MessageId::of(it)).name;
        let (reason, why) = match ending {
            Ending::Closing => (Reason::Busy, "is being ended"),
            Ending::Abandoned => (Reason::Ended, "has been abandoned"),
            Ending::Erased => (Reason::Ended, "has been erased"),
        };
        let text = format!("`{name}` cannot be {verb}: its enactment {why}");
        Refusal::new(reason, name, text)
    }

    /// Fails if nothing more can happen in the enactment of an instance. That must be current.
    pub(crate) fn check_awaitable(&self, role: RoleId, it: &Instance) -> Result<(), Refusal> {
        let (system, verb) = (&self.directory[SystemId::of(it)], "followed by anything");
        if system.presence == Presence::Gone {
            let name = &self.directory[role].schema(MessageId::of(it)).name;
            let why = format!("the system `{}` has been removed", system.name);
            let text = format!("`{name}` cannot be {verb}: {why}");
            return Err(Refusal::new(Reason::Absent, name, text));
        }
        let refusal = self.check_ending(role, it, verb).err();
        (refusal.filter(|it| it.reason() == Reason::Ended)).map_or(Ok(()), Err)
    }
}
