//! Sends each message until its recipient answers.
//!
//! A committed message joins its peer's queue, and goes from there into the peer's window. If the
//! peer turns a system away for now, that system's messages wait in a side queue, where they take
//! up neither the window nor the backlog that the peer's other systems need. What a member's
//! backlog has no room for overflows into the store.

mod backlog;
mod lag;
mod overflow;
mod pressure;
mod runs;
mod side_queues;
mod slab;
#[cfg(test)]
mod tests;
mod window;

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use foldhash::{HashMap, HashSet};

pub(super) use self::backlog::Author;
use self::backlog::Backlog;
pub(crate) use self::lag::Lag;
use self::lag::Silence;
use self::overflow::Overflow;
pub(crate) use self::overflow::Refill;
use self::runs::Agreement;
use self::slab::Slab;
use self::window::{Expiry, Window};
use super::ids::{PeerId, SystemId, TaskId, WaiterId};
use super::task::{Awaits, Fault, Task};
use crate::store::parked::REFUSED;
use crate::transport::{Carrier, Response, Status};
use crate::wire::{Codec, Verdict};

/// How many peers are sent new messages before answers are read. The answers of thousands at once
/// would overflow our socket.
const PEERS_A_TURN: usize = 32;

/// A message for one peer. Its label is the number of its task.
pub(super) struct Outgoing {
    pub(super) task: Task,
    pub(super) peer: PeerId,
    pub(super) codec: Codec,
    /// One that can go in a run has none, since its form is chosen each time that it is sent.
    pub(super) text: Option<String>,
    /// That of a packet that holds nothing else.
    pub(super) size: usize,
    /// Whether its peer receives it as a member of a `many` role.
    pub(super) is_for_member: bool,
    pub(super) sending: Sending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sending {
    UntilAnswered,
    Once,
    /// Nothing answers it, and it is repeated until `stop_repeating`.
    Repeatedly,
}

/// One sending of a message.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    /// Its number in a run, if the peer is sent those and it has company.
    pub(super) number: Option<u64>,
    /// It has been sent before, and a queue may still hold it.
    pub(super) may_be_held: bool,
}

/// What the engine must act on.
pub(super) enum DeliveryEvent {
    Delivered(TaskId),
    Failed(Box<(Task, Fault)>),
    /// A backlog has room for this waiter.
    Room(WaiterId),
    /// The connection with this peer must be replaced.
    Stalled(PeerId),
    Lagging(PeerId, Lag),
}

/// A peer's own backlog or, with a system, that of a side queue.
pub(super) type BacklogId = (PeerId, Option<SystemId>);

pub(super) struct Delivery {
    limit: usize,
    /// Every message that is not settled. The queues may name some that are.
    messages: Slab<Pending>,
    /// By peer.
    paths: Vec<Path>,
    side_queues: HashMap<(PeerId, SystemId), SideQueue>,
    overflow: Overflow,
    /// The peers whose windows may have something to let through, each once and longest first.
    stirred: VecDeque<PeerId>,
    /// Each with whether it is sure to have been lost.
    resends: Vec<(TaskId, bool)>,
    timers: BTreeSet<(Instant, Timer)>,
    blocked: HashMap<WaiterId, BacklogId>,
    events: VecDeque<DeliveryEvent>,
    random: fastrand::Rng,
}

struct Pending {
    message: Outgoing,
    place: Place,
    sendings: u32,
    /// Whether it counts in a side queue's backlog, instead of its peer's.
    is_diverted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// It waits for its next repetition.
    Nowhere,
    /// It is in its peer's queue, or will be after its commit.
    Queue,
    Window,
    SideQueue,
}

#[derive(Default)]
struct Path {
    queue: VecDeque<TaskId>,
    window: Window,
    runs: Agreement,
    backlog: Backlog,
    /// No message in the window falls due before this.
    alarm: Option<Instant>,
    is_stirred: bool,
    silence: Silence,
    is_overflowing: bool,
}

/// It lets one message go after each wait, and two for each that is settled, until it is empty.
#[derive(Default)]
struct SideQueue {
    queue: VecDeque<TaskId>,
    backlog: Backlog,
    /// How many waits have begun since the peer last accepted a message, or changed its reason.
    waits: u32,
    is_waiting: bool,
    is_unknown: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Window(PeerId),
    SideQueue(PeerId, SystemId),
    Repetition(TaskId),
}

impl Delivery {
    /// `limit` is the size of a full backlog.
    pub(super) fn new(limit: usize, random: fastrand::Rng) -> Self {
        Self {
            limit: limit.max(1),
            messages: Slab::new(),
            paths: Vec::new(),
            side_queues: HashMap::default(),
            overflow: Overflow::default(),
            stirred: VecDeque::new(),
            resends: Vec::new(),
            timers: BTreeSet::new(),
            blocked: HashMap::default(),
            events: VecDeque::new(),
            random,
        }
    }

    /// How many messages are not settled.
    pub(super) fn len(&self) -> usize {
        self.messages.len() + self.overflow.len()
    }

    pub(super) fn has(&self, id: TaskId) -> bool {
        self.messages.get(id).is_some()
    }

    pub(super) fn poll_event(&mut self) -> Option<DeliveryEvent> {
        self.events.pop_front()
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| *due)
    }

    pub(super) fn set_carrier(&mut self, peer: PeerId, carrier: Carrier) {
        let path = self.path(peer);
        path.window.set_carrier(carrier);
        path.runs.suspend();
    }

    /// Counts a message in its peer's backlog. It is sent only after `release`.
    #[inline]
    pub(super) fn add(&mut self, message: Outgoing) {
        self.path(message.peer).backlog.add();
        let pending = Pending {
            message,
            place: Place::Queue,
            sendings: 0,
            is_diverted: false,
        };
        self.messages.insert(pending.message.task.id, pending);
    }

    #[inline]
    pub(super) fn release(&mut self, peer: PeerId, id: TaskId) {
        self.paths[peer.index()].queue.push_back(id);
        self.stir(peer);
    }

    /// Puts a message back in its peer's queue, if it is still in that place. Returns whether it was.
    fn requeue(&mut self, id: TaskId, from: Place) -> bool {
        let Some(pending) = self.messages.get_mut(id).filter(|it| it.place == from) else {
            return false;
        };
        pending.place = Place::Queue;
        let peer = pending.message.peer;
        self.release(peer, id);
        true
    }

    /// Gives `send` each message that is to go now. Returns how many of them had been sent before.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        mut send: impl FnMut(&Outgoing, Attempt),
    ) -> u64 {
        let mut resent = 0;
        for (id, is_sure) in self.resends.drain(..) {
            if let Some(pending) = self.messages.get(id) {
                let (number, may_be_held) = (None, !is_sure);
                send(
                    &pending.message,
                    Attempt {
                        number,
                        may_be_held,
                    },
                );
                resent += 1;
            }
        }
        for _ in 0..PEERS_A_TURN {
            let Some(peer) = self.stirred.pop_front() else {
                break;
            };
            self.paths[peer.index()].is_stirred = false;
            let has_several = self.paths[peer.index()].queue.len() > 1;
            let waits = self.paths[peer.index()].window.waits();
            let waits = (waits, waits.after(0).mul_f64(self.jitter()));
            while let Path {
                queue,
                window,
                runs,
                ..
            } = &mut self.paths[peer.index()]
                && window.has_room()
                && let Some(id) = queue.pop_front()
            {
                let pending = self.messages.get_mut(id);
                let Some(pending) = pending.filter(|it| it.place == Place::Queue) else {
                    continue;
                };
                let message = &pending.message;
                if !pending.is_diverted
                    && self.side_queues.contains_key(&(peer, message.task.system))
                {
                    self.divert(id);
                    continue;
                }
                let number = runs.number(window.next_sending());
                let (number, may_be_held) = (number.filter(|_| has_several), false);
                send(
                    message,
                    Attempt {
                        number,
                        may_be_held,
                    },
                );
                let is_answered = message.sending == Sending::UntilAnswered;
                let due = window.push(now, id, message.size, is_answered.then_some(waits));
                resent += u64::from(pending.sendings > 0);
                pending.sendings = pending.sendings.saturating_add(1);
                pending.place = Place::Window;
                self.set_alarm(peer, Some(due));
            }
        }
        resent
    }

    /// Whether the last `transmit` has left peers for the next.
    pub(super) fn has_transmits(&self) -> bool {
        !self.stirred.is_empty()
    }

    /// The peer of a message that has been sent, and is not settled.
    #[inline]
    pub(super) fn recipient(&self, id: TaskId) -> Option<PeerId> {
        let pending = self.messages.get(id).filter(|it| it.sendings > 0)?;
        Some(pending.message.peer)
    }

    /// Takes a peer's verdict on some of the messages that it has been sent. Returns how many it
    /// has refused for good.
    pub(super) fn handle_verdict(
        &mut self,
        now: Instant,
        peer: PeerId,
        ids: impl Iterator<Item = TaskId>,
        verdict: &Verdict,
    ) -> u64 {
        let mut refused = 0;
        for id in ids {
            let (why, awaits) = match verdict {
                Verdict::Accepted => {
                    self.settle(id, Some((now, peer)), None);
                    continue;
                }
                _ if self.recipient(id) != Some(peer) => continue,
                Verdict::Busy => {
                    self.turn_away(now, id, false);
                    continue;
                }
                Verdict::UnknownSystem(_) if self.turn_away(now, id, true) => continue,
                Verdict::UnknownSystem(why) => (why, Awaits::System),
                Verdict::OtherVersion(why) => (why, Awaits::Version),
                Verdict::Refused(why) => (why, Awaits::Operator),
            };
            let fault = Fault {
                text: format!("{REFUSED}{why}"),
                awaits,
            };
            self.settle(id, Some((now, peer)), Some(fault));
            refused += 1;
        }
        self.paths[peer.index()].silence = Silence::None;
        self.watch_for_missed(peer);
        refused
    }

    /// The same for a server's response, which knows messages by their text. `write` gives that of
    /// one which has none, since it was posted before its peer moved to that server.
    pub(super) fn handle_response(
        &mut self,
        now: Instant,
        peer: PeerId,
        response: &Response,
        mut write: impl FnMut(&Outgoing) -> String,
    ) -> u64 {
        let verdict = match &response.status {
            Status::Accepted => Verdict::Accepted,
            Status::Refused(cause) => Verdict::Refused(cause.clone()),
            Status::Unavailable(_) => return 0,
        };
        let texts: HashSet<_> = response.messages.iter().map(Vec::as_slice).collect();
        let mut ids: Vec<_> = self.path(peer).window.at_least(0);
        ids.retain(|&id| {
            self.messages
                .get(id)
                .is_some_and(|Pending { message, .. }| {
                    let is_cited = |text: &str| texts.contains(text.trim_end().as_bytes());
                    (verdict != Verdict::Accepted || message.sending == Sending::UntilAnswered)
                        && match &message.text {
                            Some(text) => is_cited(text),
                            None => is_cited(&write(message)),
                        }
                })
        });
        self.handle_verdict(now, peer, ids.into_iter(), &verdict)
    }

    /// What is on its way to a peer will not arrive.
    pub(super) fn handle_loss(&mut self, peer: PeerId) {
        let path = self.path(peer);
        path.window.lose_all();
        path.runs.suspend();
        self.watch_for_missed(peer);
    }

    /// No packet of this size can reach the peer, so no message of it can.
    pub(super) fn handle_too_large(&mut self, peer: PeerId, size: usize, cause: &str) {
        let large = self.path(peer).window.at_least(size);
        if large.is_empty() {
            // The packet held several.
            self.handle_loss(peer);
        }
        for id in large {
            let fault = format!("it is too large to be delivered: {cause}");
            self.settle(id, None, Some(fault.into()));
        }
    }

    /// A message that was to be repeated is sent no more, or once if it has not been yet.
    pub(super) fn stop_repeating(&mut self, id: TaskId) {
        match self.messages.get_mut(id) {
            Some(pending) if pending.sendings == 0 => pending.message.sending = Sending::Once,
            _ => self.settle(id, None, None),
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        while self.next_due().is_some_and(|due| due <= now)
            && let Some((_, timer)) = self.timers.pop_first()
        {
            match timer {
                Timer::Window(peer) => self.expire(now, peer),
                Timer::SideQueue(peer, system) => {
                    if let Some(side) = self.side_queues.get_mut(&(peer, system)) {
                        side.is_waiting = false;
                    }
                    self.let_through(peer, system, 1);
                }
                Timer::Repetition(id) => _ = self.requeue(id, Place::Nowhere),
            }
        }
    }

    fn expire(&mut self, now: Instant, peer: PeerId) {
        let jitter = self.jitter();
        let path = &mut self.paths[peer.index()];
        let (expiries, waits) = (path.window.expire(now, jitter), path.window.waits());
        path.alarm = None;
        for expiry in expiries {
            match expiry {
                Expiry::Resend { id, is_sure } => {
                    self.resends.push((id, is_sure));
                    self.paths[peer.index()].runs.suspend();
                    if let Some(it) = self.messages.get(id) {
                        self.note_silence(now, peer, it.message.is_for_member);
                    }
                }
                Expiry::Stalled => self.events.push_back(DeliveryEvent::Stalled(peer)),
                Expiry::Paced(id) => match self.messages.get_mut(id) {
                    Some(it) if it.message.sending == Sending::Repeatedly => {
                        it.place = Place::Nowhere;
                        let due = now + waits.after(it.sendings - 1).mul_f64(jitter);
                        self.timers.insert((due, Timer::Repetition(id)));
                    }
                    Some(it) => {
                        it.place = Place::Nowhere;
                        self.settle(id, None, None);
                    }
                    None => {}
                },
            }
        }
        self.stir(peer);
        self.set_alarm(peer, self.paths[peer.index()].window.next_due());
    }

    /// Drops the messages that are over, and those in the store that are cut off. Returns their
    /// numbers.
    pub(super) fn discard(
        &mut self,
        is_over: impl Fn(&Task) -> bool,
        is_cut_off: impl Fn(PeerId, SystemId, TaskId) -> bool,
    ) -> Vec<TaskId> {
        let tasks = self.messages.values().map(|it| &it.message.task);
        let mut ids: Vec<_> = tasks.filter(|it| is_over(it)).map(|it| it.id).collect();
        ids.sort_unstable();
        for &id in &ids {
            self.remove(id, None, false);
        }
        ids.extend(self.overflow.discard(is_cut_off));
        ids
    }

    /// Ends a message's delivery. An `answer` counts only from the peer that it has been sent to.
    #[inline]
    fn settle(&mut self, id: TaskId, answer: Option<(Instant, PeerId)>, fault: Option<Fault>) {
        if let Some(task) = self.remove(id, answer, fault.is_none()) {
            self.events.push_back(match fault {
                Some(fault) => DeliveryEvent::Failed(Box::new((task, fault))),
                None => DeliveryEvent::Delivered(id),
            });
        }
    }

    #[inline]
    fn remove(
        &mut self,
        id: TaskId,
        answer: Option<(Instant, PeerId)>,
        is_accepted: bool,
    ) -> Option<Task> {
        let pending = self.messages.remove_if(id, |it| {
            answer.is_none_or(|(_, from)| from == it.message.peer && it.sendings > 0)
        })?;
        let peer = pending.message.peer;
        let (task, path) = (pending.message.task, &mut self.paths[peer.index()]);
        if pending.place == Place::Window {
            path.window.remove(id, answer.map(|(now, _)| now));
        }
        if !path.queue.is_empty() {
            self.stir(peer);
        }
        self.subtract((peer, pending.is_diverted.then_some(task.system)));
        if pending.is_diverted {
            self.advance_side_queue(peer, task.system, is_accepted);
        }
        if pending.message.is_for_member {
            self.rest(peer);
        }
        Some(task)
    }

    fn path(&mut self, peer: PeerId) -> &mut Path {
        if self.paths.len() <= peer.index() {
            self.paths.resize_with(peer.index() + 1, Path::default);
        }
        &mut self.paths[peer.index()]
    }

    #[inline]
    fn stir(&mut self, peer: PeerId) {
        if !std::mem::replace(&mut self.paths[peer.index()].is_stirred, true) {
            self.stirred.push_back(peer);
        }
    }

    /// Messages that are sent together share it, so that they fall due together.
    fn jitter(&mut self) -> f64 {
        0.75 + self.random.f64() / 2.0
    }

    fn watch_for_missed(&mut self, peer: PeerId) {
        let window = &self.paths[peer.index()].window;
        if window.has_missed() {
            self.set_alarm(peer, window.next_due());
        }
    }

    /// An alarm only ever moves earlier, so that an answer need not touch it.
    fn set_alarm(&mut self, peer: PeerId, due: Option<Instant>) {
        let alarm = &mut self.paths[peer.index()].alarm;
        if let Some(due) = due.filter(|due| alarm.is_none_or(|it| *due < it)) {
            if let Some(later) = alarm.replace(due) {
                self.timers.remove(&(later, Timer::Window(peer)));
            }
            self.timers.insert((due, Timer::Window(peer)));
        }
    }

    /// Drops every message, and makes room for all who wait.
    pub(super) fn clear(&mut self) {
        let fresh = Self::new(self.limit, self.random.fork());
        let blocked: BTreeSet<_> = std::mem::replace(self, fresh).blocked.into_keys().collect();
        (self.events).extend(blocked.into_iter().map(DeliveryEvent::Room));
    }
}
