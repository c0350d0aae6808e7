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
use crate::wire::ReturnPath;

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

    /// Takes a message from a packet. Returns its author, if that is the sole agent of its role.
    pub(crate) fn handle_message(
        &mut self,
        now: Instant,
        path: ReturnPath,
        instance: Result<Instance, Refusal>,
    ) -> Option<PeerId> {
        self.journal.count_message();
        let authored = instance.and_then(|it| Ok((self.directory.author(&it, &path.origin)?, it)));
        let (author, instance) = match authored {
            Ok(authored) => authored,
            Err(refusal) => {
                self.conclude(Source::Peer(path), None, Some(refusal));
                return None;
            }
        };
        // Without an answer, the sender tries again later.
        if !(self.is_stopping() && path.origin.takes_answers) {
            self.admit(now, Source::Peer(path), instance);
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
            self.admit(now, Source::Own(task), instance);
        }
    }

    fn admit(&mut self, now: Instant, source: Source, instance: Instance) {
        let (directory, message) = (&*self.directory, MessageId::of(&instance));
        let system = &directory[SystemId::of(&instance)];
        let mut roles = SmallVec::new();
        for &role in &system.played {
            if directory[role].is_recipient(&instance) && !directory[role].is_sender(&instance) {
                roles.push(role);
            }
        }
        let (me, name) = (
            directory.own_name(),
            &system.protocol.messages[message.index()].name,
        );
        let refusal = if roles.is_empty() {
            let text = if (system.played.iter()).any(|&it| directory[it].receives(message))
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
        } else if matches!(&source, Source::Peer(path) if self.is_too_busy(system.id, path)) {
            let text = format!("`{me}` has too much to do in `{}` for now", system.name);
            Refusal::new(Reason::Busy, name, text)
        } else {
            let arrival = Arrival {
                source,
                instance,
                roles,
            };
            return self.line_up(now, Waiting::Message(arrival));
        };
        self.conclude(source, None, Some(refusal));
    }

    /// Whether a system has so many tasks held up that it takes no more messages. It always takes
    /// them if those tasks may be waiting for one, since that would be for ever.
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

    /// Goes on with it now if nothing is ahead of it and its enactments are at hand.
    #[inline]
    pub(super) fn line_up(&mut self, now: Instant, waiting: Waiting) {
        let is_current = |(role, it): (RoleId, _)| self.histories.is_current(role, it);
        if self.inbox.is_empty() && (!self.storage.is_durable || waiting.needs().all(is_current)) {
            self.proceed(now, waiting);
        } else {
            self.inbox.push(waiting);
        }
    }

    /// Its enactments must be current.
    #[inline]
    pub(super) fn proceed(&mut self, now: Instant, waiting: Waiting) {
        match waiting {
            Waiting::Message(arrival) => self.judge(now, arrival),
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
                self.conclude(arrival.source, None, Some(refusal));
            }
            Waiting::Message(_) | Waiting::Receipt(_) => self.inbox.drop_message(),
            Waiting::Trace(_) => {}
        }
    }

    fn judge(&mut self, now: Instant, arrival: Arrival) {
        let (mut refusal, logged) = (None, self.is_observed.then(|| arrival.instance.clone()));
        let system = &self.directory[SystemId::of(&arrival.instance)];
        let is_checked = !system.is_plain() && matches!(arrival.source, Source::Peer(_));
        let is_from_member =
            is_checked && (system.protocol.messages[arrival.instance.message()].from).is_some();
        let copies = std::iter::repeat_n(arrival.instance, arrival.roles.len());
        for (&role, instance) in arrival.roles.iter().zip(copies) {
            if let Err(why) = self.check_ending(role, &instance, "accepted") {
                refusal = Some(why);
                continue;
            }
            if is_checked && let Err(why) = self.check_arrival(role, &instance) {
                refusal = Some(why);
                continue;
            }
            match self.histories.receive(role, instance) {
                Ok(ref change) if change.instances.is_empty() => self.counts.duplicates += 1,
                Ok(ref mut change) => {
                    self.counts.received += 1;
                    self.follow_change(now, role, change);
                }
                Err(why) => refusal = Some(why),
            }
        }
        if is_from_member {
            self.count_rejection(&arrival.source, logged, refusal.as_ref());
            self.answer(arrival.source, refusal.map(discreet));
        } else {
            self.conclude(arrival.source, logged, refusal);
        }
    }

    #[inline]
    fn conclude(&mut self, source: Source, instance: Option<Instance>, refusal: Option<Refusal>) {
        self.count_rejection(&source, instance, refusal.as_ref());
        self.answer(source, refusal);
    }

    #[inline]
    fn count_rejection(
        &mut self,
        source: &Source,
        instance: Option<Instance>,
        refusal: Option<&Refusal>,
    ) {
        if let Some(refusal) = refusal.cloned() {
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
    }

    #[inline]
    fn answer(&mut self, source: Source, refusal: Option<Refusal>) {
        match (source, refusal) {
            (Source::Peer(path), refusal) => {
                if let Some(answer) = path.answer(refusal) {
                    self.journal.defer_answer(answer);
                }
            }
            (Source::Own(task), None) => self.journal.end_task(task.id),
            (Source::Own(task), Some(refusal)) => self.park(*task, refusal.to_string().into()),
        }
    }
}
