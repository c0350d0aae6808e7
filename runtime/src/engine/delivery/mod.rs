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
mod settling;
mod side_queues;
mod slab;
#[cfg(test)]
mod tests;
mod timeouts;
mod window;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use foldhash::HashMap;

pub(super) use self::backlog::Author;
use self::backlog::Backlog;
pub(crate) use self::lag::Lag;
use self::lag::Silence;
use self::overflow::Overflow;
pub(crate) use self::overflow::Refill;
use self::runs::Agreement;
use self::slab::Slab;
use self::window::Window;
use super::ids::{PeerId, SystemId, TaskId, WaiterId};
use super::task::{Fault, Task};
use crate::collections::SharedSort;
use crate::transport::Carrier;
use crate::wire::Codec;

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

    #[inline]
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
        self.messages.insert_with(message.task.id, || Pending {
            message,
            place: Place::Queue,
            sendings: 0,
            is_diverted: false,
        });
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
            let mut shortest = None::<Duration>;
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
                let wait = window.push(now, id, message.size, is_answered.then_some(waits));
                resent += u64::from(pending.sendings > 0);
                pending.sendings = pending.sendings.saturating_add(1);
                pending.place = Place::Window;
                shortest = Some(shortest.map_or(wait, |it| it.min(wait)));
            }
            self.set_alarm(peer, shortest.map(|it| now + it));
        }
        resent
    }

    /// Whether the last `transmit` has left peers for the next.
    pub(super) fn has_transmits(&self) -> bool {
        !self.stirred.is_empty()
    }

    #[inline]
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

    /// Drops every message, and makes room for all who wait.
    pub(super) fn clear(&mut self) {
        let fresh = Self::new(self.limit, self.random.fork());
        let mut blocked: Vec<_> = std::mem::replace(self, fresh).blocked.into_keys().collect();
        blocked.shared_sort();
        (self.events).extend(blocked.into_iter().map(DeliveryEvent::Room));
    }
}
