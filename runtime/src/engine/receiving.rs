//! A message's way from its packet into the history, and to its answer.

use std::time::Instant;

use smallvec::SmallVec;

use super::Engine;
use super::ids::{MessageId, PeerId, ReceiptId, RoleId, SystemId};
use super::inbox::{Arrival, Source, Waiting};
use super::journal::Effect;
use super::output::{Output, Rejection};
use super::parties::discreet;
use super::task::{Awaits, Fault, Task};
use crate::adapter::{Instance, Reason, Refusal};
use crate::wire::{Instances, ReturnPath};

/// So many tasks may be held up however few enactments stay in memory.
const FEWEST_HELD_UP: usize = 64;

impl Engine {
    /// If not, packets are left with their transport until the next commit has begun.
    pub(crate) fn wants_packets(&self) -> bool {
        self.journal.has_room()
    }

    /// Whether a queue that it shares with other processes should give its packets to them. A task
    /// that waits for a message may be what keeps the others from running.
    pub(crate) fn shuns_work(&self) -> bool {
        self.phase != super::Phase::Running
            || (self.scheduler.is_saturated() && !self.waiters.has_watchers())
    }

    /// Takes a message from a packet, or those of a run. Returns their author, if that is the sole
    /// agent of its role.
    pub(crate) fn handle_messages(
        &mut self,
        now: Instant,
        path: ReturnPath,
        read: Result<Instances, Refusal>,
    ) -> Option<PeerId> {
        let (origin, mut source, mut author) = (path.origin.clone(), Source::Peer(path), None);
        let instances = match read {
            Ok(instances) => instances,
            Err(refusal) => {
                self.journal.count_message();
                self.refuse(&source, refusal);
                return None;
            }
        };
        // Without an answer, the sender tries again later.
        let is_ignored = self.is_stopping() && origin.takes_answers;
        for instance in instances {
            self.journal.count_message();
            match self.directory.author(&instance, &origin) {
                Ok(sole) => {
                    author = sole.or(author);
                    if !is_ignored {
                        self.admit(now, &source, instance);
                    }
                }
                Err(refusal) => self.refuse(&source, refusal),
            }
            if let Source::Peer(path) = &mut source {
                path.advance();
            }
        }
        author
    }

    /// Asks to be told when all the messages so far have been committed or refused.
    pub(crate) fn handle_receipt(&mut self, now: Instant, id: ReceiptId) {
        if self.is_stopping() {
            self.outputs.push(Output::Receipt(id, false));
        } else {
            self.line_up(now, Waiting::Receipt(id));
        }
    }

    /// Takes a message that another of the agent's roles has committed.
    pub(super) fn receive_own(&mut self, now: Instant, task: Box<Task>) {
        if let Some(instance) = task.subject().cloned() {
            self.admit(now, &Source::Own(task), instance);
        }
    }

    #[inline]
    fn admit(&mut self, now: Instant, source: &Source, instance: Instance) {
        let (system, mut roles) = (&self.directory[SystemId::of(&instance)], SmallVec::new());
        for &role in &system.played {
            let played = &self.directory[role];
            if played.is_recipient(&instance) && !played.is_sender(&instance) {
                roles.push(role);
            }
        }
        if roles.is_empty() {
            self.refuse(source, self.misdirected(&instance));
        } else if matches!(source, Source::Peer(path) if self.is_too_busy(system.id, path)) {
            self.refuse(source, self.busy(&instance));
        } else if self.can_proceed(roles.iter().map(|&role| (role, &instance))) {
            self.judge(now, source, instance, &roles);
        } else {
            self.inbox.push(Waiting::Message(Arrival {
                source: source.clone(),
                instance,
                roles,
            }));
        }
    }

    #[cold]
    fn misdirected(&self, instance: &Instance) -> Refusal {
        let (system, message) = (
            &self.directory[SystemId::of(instance)],
            MessageId::of(instance),
        );
        let (me, name) = (
            self.directory.own_name(),
            &system.protocol.messages[message.index()].name,
        );
        let text = if (system.played.iter()).any(|&it| self.directory[it].receives(message))
            && !system.protocol.many.is_empty()
        {
            format!("`{name}` does not name `{me}` as its recipient")
        } else {
            format!(
                "`{me}` has no role in `{}` that receives `{name}`",
                system.name
            )
        };
        Refusal::new(Reason::WrongParty, name, text).of_this_version()
    }

    #[cold]
    fn busy(&self, instance: &Instance) -> Refusal {
        let (system, me) = (
            &self.directory[SystemId::of(instance)],
            self.directory.own_name(),
        );
        let text = format!("`{me}` has too much to do in `{}` for now", system.name);
        Refusal::new(
            Reason::Busy,
            &system.protocol.messages[instance.message()].name,
            text,
        )
    }

    /// Whether a system has so many tasks held up that it takes no more messages. It always takes
    /// them if those tasks may be waiting for one, since that would be for ever.
    #[inline]
    fn is_too_busy(&self, system: SystemId, path: &ReturnPath) -> bool {
        // A sender that awaits no answer will not try again, so it is refused much later.
        let grace = if path.label.is_some() {
            0
        } else {
            self.limits.backlog
        };
        let limit = self
            .limits
            .resident
            .max(FEWEST_HELD_UP)
            .saturating_add(grace);
        self.scheduler.is_overloaded(system, limit)
            && !self.waiters.is_watched_by_task(system)
            && !self.delivery.is_gridlocked(system)
    }

    /// Whether nothing waits in line, and the enactments of these instances are at hand.
    #[inline]
    fn can_proceed<'a>(&self, mut needs: impl Iterator<Item = (RoleId, &'a Instance)>) -> bool {
        self.inbox.is_empty()
            && (!self.storage.is_durable
                || needs.all(|(role, it)| self.histories.is_current(role, it)))
    }

    /// Goes on with it now, if it can.
    pub(super) fn line_up(&mut self, now: Instant, waiting: Waiting) {
        if self.can_proceed(waiting.needs()) {
            self.proceed(now, waiting);
        } else {
            self.inbox.push(waiting);
        }
    }

    /// Its enactments must be current.
    pub(super) fn proceed(&mut self, now: Instant, waiting: Waiting) {
        match waiting {
            Waiting::Message(it) => self.judge(now, &it.source, it.instance, &it.roles),
            Waiting::Trace(trace) => self.expect_trace(*trace),
            Waiting::Task(task) => self.take_up(*task),
            Waiting::Receipt(id) => {
                let receipt = Output::Receipt(id, self.inbox.end_packet());
                self.journal.defer(Effect::Output(receipt));
            }
        }
    }

    /// Its enactments cannot be read. A peer will send its message again.
    pub(super) fn give_up(&mut self, now: Instant, waiting: Waiting, fault: Fault) {
        let is_set_aside = fault.awaits == Awaits::Version;
        match waiting {
            Waiting::Task(task)
            | Waiting::Message(Arrival {
                source: Source::Own(task),
                ..
            }) => {
                if is_set_aside {
                    self.park(*task, fault);
                } else {
                    self.fail(now, *task, fault.text);
                }
            }
            // Without an answer it would keep a place in its sender's window.
            Waiting::Message(arrival) if is_set_aside => {
                let schema =
                    self.directory[arrival.roles[0]].schema(MessageId::of(&arrival.instance));
                let text = format!(
                    "the enactment of this `{}` is set aside until another version of the protocol returns",
                    schema.name
                );
                let refusal = Refusal::new(Reason::Busy, &schema.name, text).of_this_version();
                self.refuse(&arrival.source, refusal);
            }
            Waiting::Message(_) | Waiting::Receipt(_) => self.inbox.drop_message(),
            Waiting::Trace(_) => {}
        }
    }

    #[inline]
    fn judge(&mut self, now: Instant, source: &Source, instance: Instance, roles: &[RoleId]) {
        let Some((&last, others)) = roles.split_last() else {
            return;
        };
        let (mut refusal, logged) = (None, self.is_observed.then(|| instance.clone()));
        let system = &self.directory[SystemId::of(&instance)];
        let is_checked = !system.is_plain() && matches!(source, Source::Peer(_));
        let is_from_member =
            is_checked && system.protocol.messages[instance.message()].from.is_some();
        for &role in others {
            refusal = (self.receive(now, role, instance.clone(), is_checked).err()).or(refusal);
        }
        match (
            self.receive(now, last, instance, is_checked)
                .err()
                .or(refusal),
            source,
        ) {
            (None, Source::Peer(path)) => self.journal.defer_answer(path, None),
            (None, Source::Own(task)) => self.journal.end_task(task.id),
            (Some(refusal), _) => {
                self.count_rejection(source, logged, refusal.clone());
                self.tell_refusal(
                    source,
                    if is_from_member {
                        discreet(refusal)
                    } else {
                        refusal
                    },
                );
            }
        }
    }

    /// If it `is_checked`, its sender or its system may have left.
    fn receive(
        &mut self,
        now: Instant,
        role: RoleId,
        instance: Instance,
        is_checked: bool,
    ) -> Result<(), Refusal> {
        self.check_ending(role, &instance, "accepted")?;
        if is_checked {
            self.check_arrival(role, &instance)?;
        }
        let mut change = self.change.take().unwrap_or_default();
        self.histories.receive(role, instance, &mut change)?;
        if change.instances.is_empty() {
            self.counts.duplicates += 1;
        } else {
            self.counts.received += 1;
            self.follow_change(now, role, &mut change);
            change.clear();
        }
        self.change = Some(change);
        Ok(())
    }

    #[cold]
    fn refuse(&mut self, source: &Source, refusal: Refusal) {
        self.count_rejection(source, None, refusal.clone());
        self.tell_refusal(source, refusal);
    }

    #[cold]
    fn count_rejection(&mut self, source: &Source, instance: Option<Instance>, refusal: Refusal) {
        let from = match source {
            Source::Peer(path) => Some(path.origin.packet.from.clone()),
            Source::Own(_) => None,
        };
        self.counts.rejected += 1;
        self.outputs.push(Output::Rejected(Box::new(Rejection {
            from,
            instance,
            refusal,
        })));
    }

    #[cold]
    fn tell_refusal(&mut self, source: &Source, refusal: Refusal) {
        match source {
            Source::Peer(path) => self.journal.defer_answer(path, Some(refusal)),
            Source::Own(task) => self.park(Task::clone(task), refusal.to_string().into()),
        }
    }
}
