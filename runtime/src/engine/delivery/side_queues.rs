//! The messages of a system that a peer has turned away for now.

use std::time::{Duration, Instant};

use super::{Delivery, DeliveryEvent, Place, Timer};
use crate::backoff::Backoff;
use crate::engine::ids::{PeerId, SystemId, TaskId};

/// The waits before a peer is tried again that is busy in a system, or does not have it.
pub(super) const BUSY_WAITS: Backoff =
    Backoff::doubling(Duration::from_millis(20), Duration::from_secs(2));
const UNKNOWN_WAITS: Backoff =
    Backoff::doubling(Duration::from_millis(200), Duration::from_secs(10));
/// After so many such waits in a row, a peer is not about to add the system, and a busy one may
/// itself be waiting for us.
const PATIENCE: u32 = 7;

impl Delivery {
    /// Sets a message aside that its peer cannot take yet. Returns `false` if the peer has lacked
    /// the system for so long that this is a refusal.
    pub(super) fn turn_away(&mut self, now: Instant, id: TaskId, is_unknown: bool) -> bool {
        let Some(pending) = self.messages.get(id).filter(|it| it.place == Place::Window) else {
            return true;
        };
        let (peer, system) = (pending.message.peer, pending.message.task.system);
        let jitter = self.jitter();
        let side = self.side_queues.entry((peer, system)).or_default();
        if std::mem::replace(&mut side.is_unknown, is_unknown) != is_unknown {
            side.waits = 0;
        }
        if !side.is_waiting {
            if is_unknown && side.waits >= PATIENCE {
                return false;
            }
            let waits = if is_unknown {
                UNKNOWN_WAITS
            } else {
                BUSY_WAITS
            };
            let waits = self.paths[peer.index()].window.carrier().waits(waits);
            let due = now + waits.after(side.waits).mul_f64(jitter);
            (side.waits, side.is_waiting) = (side.waits.saturating_add(1), true);
            self.timers.insert((due, Timer::SideQueue(peer, system)));
        }
        self.paths[peer.index()].window.remove(id, Some(now));
        self.stir(peer);
        self.divert(id);
        true
    }

    pub(super) fn divert(&mut self, id: TaskId) {
        let Some(pending) = self.messages.get_mut(id) else {
            return;
        };
        let (peer, system) = (pending.message.peer, pending.message.task.system);
        let side = self.side_queues.entry((peer, system)).or_default();
        side.queue.push_back(id);
        pending.place = Place::SideQueue;
        if !std::mem::replace(&mut pending.is_diverted, true) {
            side.backlog.add();
            self.subtract((peer, None));
        }
    }

    /// One of its messages has been settled.
    pub(super) fn advance_side_queue(&mut self, peer: PeerId, system: SystemId, is_accepted: bool) {
        let Some(mut side) = self.side_queues.remove(&(peer, system)) else {
            return;
        };
        if side.backlog.is_empty() {
            return (self.events).extend(side.backlog.into_waiters().map(DeliveryEvent::Room));
        }
        if is_accepted {
            side.waits = 0;
        }
        self.side_queues.insert((peer, system), side);
        self.let_through(peer, system, 2);
    }

    pub(super) fn let_through(&mut self, peer: PeerId, system: SystemId, mut count: usize) {
        while count > 0
            && let Some(side) = self.side_queues.get_mut(&(peer, system))
            && let Some(id) = side.queue.pop_front()
        {
            count -= usize::from(self.requeue(id, Place::SideQueue));
        }
    }

    /// Whether a task of this system waits for a peer that has long been busy. That peer may be
    /// busy because its own tasks wait for us.
    pub(in crate::engine) fn is_gridlocked(&self, system: SystemId) -> bool {
        (self.side_queues.values()).any(|it| it.waits >= PATIENCE && it.backlog.holds_up(system))
    }
}
