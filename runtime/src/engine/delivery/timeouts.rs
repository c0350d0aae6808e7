//! What happens when a wait runs out, and when the next one does.

use std::time::Instant;

use super::window::Expiry;
use super::{Delivery, DeliveryEvent, Place, Sending, Timer};
use crate::engine::ids::PeerId;

impl Delivery {
    pub(in crate::engine) fn handle_timeout(&mut self, now: Instant) {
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
                        self.settle(id, None);
                    }
                    None => {}
                },
            }
        }
        self.stir(peer);
        self.set_alarm(peer, self.paths[peer.index()].window.next_due());
    }

    /// Messages that are sent together share it, so that they fall due together.
    pub(super) fn jitter(&mut self) -> f64 {
        0.75 + self.random.f64() / 2.0
    }

    pub(super) fn watch_for_missed(&mut self, peer: PeerId) {
        let window = &self.paths[peer.index()].window;
        if window.has_missed() {
            self.set_alarm(peer, window.next_due());
        }
    }

    /// An alarm only ever moves earlier, so that an answer need not touch it.
    pub(super) fn set_alarm(&mut self, peer: PeerId, due: Option<Instant>) {
        let alarm = &mut self.paths[peer.index()].alarm;
        if let Some(due) = due.filter(|due| alarm.is_none_or(|it| *due < it)) {
            if let Some(later) = alarm.replace(due) {
                self.timers.remove(&(later, Timer::Window(peer)));
            }
            self.timers.insert((due, Timer::Window(peer)));
        }
    }
}
