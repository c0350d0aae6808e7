//! The messages that are on their way to one peer, and when each counts as lost.
//!
//! As in TCP, the wait follows the measured round trip and starts again with each answer, so a
//! message that only queues behind others is not sent twice.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use crate::backoff::Backoff;
use crate::engine::ids::TaskId;
use crate::transport::Carrier;

/// How many messages, and bytes, may await one peer's answer. More would overflow its socket.
const MESSAGES: usize = 256;
const BYTES: usize = 128 << 10;
/// How many times as much may be in the mail, whose round trip is long.
const MAIL_FACTOR: usize = 16;
/// How long a message that nothing will answer stays in the window, which paces such messages.
const PACE: Duration = Duration::from_millis(25);
/// The waits for an answer, and the same where a queue keeps the message.
const WAITS: Backoff = Backoff::doubling(Duration::from_millis(200), Duration::from_secs(10));
const QUEUED_WAITS: Backoff = Backoff::doubling(Duration::from_secs(5), Duration::from_mins(1));
/// How long a connection may answer nothing before it is replaced, and how much longer for each
/// byte that it has still to carry: from 32 KB a second down to 1.
const SILENCE: Backoff = Backoff::doubling(Duration::from_secs(5), Duration::from_secs(30));
const BYTE_TIME: Backoff = Backoff::doubling(Duration::from_micros(32), Duration::from_millis(1));

#[derive(Default)]
pub(super) struct Window {
    carrier: Carrier,
    /// In the order in which they were last sent.
    flights: VecDeque<Flight>,
    bytes: usize,
    /// The number of the last sending, and of the last that should have been answered by now.
    sendings: u64,
    missed: u64,
    /// When the peer last answered.
    heard: Option<Instant>,
    /// The smoothed round trip and its variation (RFC 6298).
    round_trip: Option<(Duration, Duration)>,
    /// The least first wait, while answers come only after resends and so measure nothing.
    floor: Duration,
    /// How many connections have been given up since the last answer.
    stalls: u32,
}

struct Flight {
    id: TaskId,
    size: usize,
    number: u64,
    sent: Instant,
    resends: u32,
    /// `None` if nothing will answer it.
    waits: Option<Backoff>,
    /// The one of those that runs now, with its jitter.
    wait: Duration,
}

/// What is to be done when a wait is over.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Expiry {
    /// It has had its time in the window, and has left it.
    Paced(TaskId),
    /// It has been lost or, if not `is_sure`, the peer is silent.
    Resend { id: TaskId, is_sure: bool },
    /// The connection must be replaced.
    Stalled,
}

impl Window {
    pub(super) fn set_carrier(&mut self, carrier: Carrier) {
        self.carrier = carrier;
    }

    pub(super) fn carrier(&self) -> Carrier {
        self.carrier
    }

    /// Frees the memory of an empty window.
    pub(super) fn shrink(&mut self) {
        self.flights.shrink_to_fit();
    }

    #[inline]
    pub(super) fn has_room(&self) -> bool {
        let factor = match self.carrier {
            Carrier::Mail(_) => MAIL_FACTOR,
            _ => 1,
        };
        self.flights.len() < MESSAGES * factor && self.bytes < BYTES * factor
    }

    /// The waits for a message that is sent now.
    pub(super) fn waits(&self) -> Backoff {
        let least = match self.carrier {
            Carrier::Queue => QUEUED_WAITS,
            other => other.waits(WAITS),
        };
        // Half as much again, so that the jitter never takes it below the round trip.
        let measured = (self.round_trip).map(|(usual, spread)| usual + usual / 2 + spread * 4);
        let first = least
            .first
            .max(self.floor)
            .max(measured.unwrap_or_default());
        Backoff { first, ..least }
    }

    /// Takes a message that is sent now. One that gets an answer comes with [`waits`](Self::waits),
    /// and the first of them. Returns the least time after which it can fall due.
    #[inline]
    pub(super) fn push(
        &mut self,
        now: Instant,
        id: TaskId,
        size: usize,
        waits: Option<(Backoff, Duration)>,
    ) -> Duration {
        let wait = waits.map_or(PACE, |it| it.1);
        self.sendings += 1;
        self.bytes += size;
        self.flights.push_back(Flight {
            id,
            size,
            number: self.sendings,
            sent: now,
            resends: 0,
            waits: waits.map(|it| it.0),
            wait,
        });
        wait
    }

    /// Takes a message out, and learns from its answer if it was `answered`.
    #[inline]
    pub(super) fn remove(&mut self, id: TaskId, answered: Option<Instant>) {
        // Answers mostly come in order.
        let position = match self.flights.front() {
            Some(first) if first.id == id => Some(0),
            _ => self.flights.iter().position(|it| it.id == id),
        };
        let Some(position) = position else { return };
        self.learn(position, answered);
        if position == 0 {
            self.flights.pop_front();
        } else {
            self.flights.remove(position);
        }
    }

    #[inline]
    fn learn(&mut self, position: usize, answered: Option<Instant>) {
        let flight = &self.flights[position];
        self.bytes -= flight.size;
        let Some(now) = answered else { return };
        self.stalls = 0;
        let is_first_in_packet = self.heard.replace(now) != Some(now);
        if flight.resends == 0 {
            (self.missed, self.floor) = (self.missed.max(flight.number), Duration::ZERO);
            if is_first_in_packet {
                self.measure(now - flight.sent);
            }
        } else if self.carrier == Carrier::Queue {
            // The peer is back. What it has not answered by the end of its wait is not in the queue.
            self.lose_all();
        } else if let Some(waits) = flight.waits {
            self.floor = self.floor.max(waits.after(1));
        }
    }

    #[inline(never)]
    fn measure(&mut self, sample: Duration) {
        self.round_trip = Some(
            self.round_trip
                .map_or((sample, sample / 2), |(usual, spread)| {
                    (
                        (usual * 7 + sample) / 8,
                        (spread * 3 + usual.abs_diff(sample)) / 4,
                    )
                }),
        );
    }

    /// None of what has been sent will arrive now.
    pub(super) fn lose_all(&mut self) {
        self.missed = self.sendings;
    }

    pub(super) fn has_missed(&self) -> bool {
        (self.flights.front()).is_some_and(|it| it.number <= self.missed)
    }

    /// The messages of this size or more.
    pub(super) fn at_least(&self, size: usize) -> Vec<TaskId> {
        let large = self.flights.iter().filter(|it| it.size >= size);
        large.map(|it| it.id).collect()
    }

    /// The number that the next sending will have.
    pub(super) fn next_sending(&self) -> u64 {
        self.sendings + 1
    }

    /// The messages whose last sendings are among these.
    pub(super) fn among(&self, sendings: RangeInclusive<u64>) -> Vec<TaskId> {
        let most = sendings.size_hint().0.min(self.flights.len());
        let found = (self.flights.iter()).filter(|it| sendings.contains(&it.number));
        let mut ids = Vec::with_capacity(most);
        ids.extend(found.take(most).map(|it| it.id));
        ids
    }

    /// Empties it.
    pub(super) fn take_all(&mut self) -> impl DoubleEndedIterator<Item = TaskId> + use<> {
        self.bytes = 0;
        (std::mem::take(&mut self.flights).into_iter()).map(|it| it.id)
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.flights.iter().map(|it| self.due(it)).min()
    }

    fn due(&self, flight: &Flight) -> Instant {
        if flight.waits.is_none() || flight.number <= self.missed {
            return flight.sent + flight.wait;
        }
        let quiet_since = self.heard.map_or(flight.sent, |it| it.max(flight.sent));
        if self.carrier != Carrier::Connection {
            return quiet_since + flight.wait;
        }
        let carrying = BYTE_TIME.after(self.stalls) * u32::try_from(self.bytes).unwrap_or(u32::MAX);
        quiet_since + SILENCE.after(self.stalls).max(flight.wait) + carrying
    }

    /// Ends the waits that are over, and begins the next ones, which are multiplied by `jitter`.
    pub(super) fn expire(&mut self, now: Instant, jitter: f64) -> Vec<Expiry> {
        let (due, waiting): (VecDeque<_>, _) =
            (std::mem::take(&mut self.flights).into_iter()).partition(|it| self.due(it) <= now);
        self.flights = waiting;
        let (missed, mut expiries) = (self.missed, Vec::new());
        let is_held = |it: &Flight| it.waits.is_some() && it.number > missed;
        if self.carrier == Carrier::Connection && due.iter().any(is_held) {
            // Each waits again, so that the connection has gone by the time that it is resent.
            self.flights = due.into_iter().chain(self.flights.drain(..)).collect();
            self.flights.iter_mut().for_each(|it| it.sent = now);
            self.stalls = self.stalls.saturating_add(1);
            self.lose_all();
            return vec![Expiry::Stalled];
        }
        for mut flight in due {
            let (id, is_sure) = (flight.id, !is_held(&flight));
            let Some(waits) = flight.waits else {
                self.bytes -= flight.size;
                expiries.push(Expiry::Paced(id));
                continue;
            };
            self.sendings += 1;
            flight.resends = flight.resends.saturating_add(1);
            flight.wait = waits.after(flight.resends).mul_f64(jitter);
            (flight.number, flight.sent) = (self.sendings, now);
            self.flights.push_back(flight);
            expiries.push(Expiry::Resend { id, is_sure });
        }
        expiries
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::testing::epoch;

    fn window(carrier: Carrier, now: Instant, messages: u64) -> Window {
        let mut window = Window::default();
        window.set_carrier(carrier);
        (0..messages).for_each(|id| send(&mut window, now, id));
        window
    }

    fn send(window: &mut Window, now: Instant, id: u64) {
        let waits = window.waits();
        window.push(now, TaskId(id), 1000, Some((waits, waits.first)));
    }

    fn resend(id: u64, is_sure: bool) -> [Expiry; 1] {
        let id = TaskId(id);
        [Expiry::Resend { id, is_sure }]
    }

    #[test]
    fn while_answers_come_only_what_they_have_passed_over_is_sent_again() {
        let start = epoch();
        let (mut window, mut expiries) = (window(Carrier::Datagram, start, 20), Vec::new());
        for id in (0..20_u8).filter(|&id| id != 17) {
            let now = start + Duration::from_millis(90) * u32::from(id);
            window.remove(TaskId(id.into()), Some(now));
            expiries.extend(window.expire(now, 1.0));
        }
        assert_eq!(expiries, resend(17, true));
    }

    #[test]
    fn the_wait_grows_until_it_covers_the_round_trip() {
        let (mut now, trip) = (epoch(), Duration::from_secs(1));
        let mut window = window(Carrier::Datagram, now, 0);
        let resent = (0..20).filter(|&id| {
            send(&mut window, now, id);
            now += trip;
            let is_resent = !window.expire(now, 1.0).is_empty();
            window.remove(TaskId(id), Some(now));
            is_resent
        });
        assert!(resent.eq(0..3));
    }

    #[test]
    fn a_connection_keeps_what_it_holds_until_it_closes_or_stays_silent() {
        let start = epoch();
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut window = window(Carrier::Connection, start, 1);
        assert_eq!(window.expire(after(4), 1.0), []);
        window.lose_all();
        assert_eq!(window.expire(after(4), 1.0), resend(0, true));
        assert_eq!(window.expire(after(10), 1.0), [Expiry::Stalled]);
        assert_eq!(window.expire(after(11), 1.0), resend(0, true));
        assert_eq!(window.expire(after(20), 1.0), [], "the next has longer");
    }

    #[test]
    fn mail_is_sent_again_after_minutes_and_then_hourly() {
        let start = epoch();
        let mut window = window(Carrier::Mail(Duration::from_mins(5)), start, 1);
        let is_resent = |&minute: &u64| {
            let now = start + Duration::from_mins(minute);
            !window.expire(now, 1.0).is_empty()
        };
        assert!((0..200).filter(is_resent).eq([5, 15, 35, 75, 135, 195]));
    }

    #[test]
    fn a_queue_is_taken_to_hold_a_message_until_its_peer_is_back() {
        let start = epoch();
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut window = window(Carrier::Queue, start, 2);
        assert_eq!(window.expire(after(5), 1.0)[1..], resend(1, false));
        window.remove(TaskId(0), Some(after(6)));
        assert_eq!(window.expire(after(15), 1.0), resend(1, true));
    }
}
