//! Which peers are sent runs of messages, and what their answers to runs mean.
//!
//! What is believed of a peer is only a guess, since it may have been rolled back, or be several
//! replicas. So a message that is sent again goes by itself, in the form that every peer reads.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::{Delivery, Place};
use crate::engine::ids::PeerId;
use crate::wire::{Numbers, Verdict};

/// How long a peer that has not understood a run is sent none, whatever its other replicas say.
const DISTRUST: Duration = Duration::from_mins(1);
/// Where the numbers for a peer begin. It is random, so that an answer to an earlier run of this
/// agent cites none of them, and a bystander cannot guess them.
const FIRST_NUMBERS: RangeInclusive<u64> = 1 << 50..=1 << 52;

/// With one peer.
#[derive(Default)]
pub(super) struct Agreement {
    is_in_force: bool,
    not_before: Option<Instant>,
    /// A message's number in a run is this, plus the number of that sending in the window. It is
    /// zero until the peer first agrees.
    offset: u64,
}

impl Agreement {
    /// The number in a run of the window's sending, if the peer is sent runs.
    #[inline]
    pub(super) fn number(&self, sending: u64) -> Option<u64> {
        self.is_in_force.then_some(self.offset + sending)
    }

    /// The peer may no longer be the process that agreed. It has to agree again.
    pub(super) fn suspend(&mut self) {
        self.is_in_force = false;
    }
}

impl Delivery {
    /// The peer has shown that it reads runs.
    pub(in crate::engine) fn agree_to_runs(&mut self, now: Instant, peer: PeerId) {
        let agreement = &mut self.paths[peer.index()].runs;
        agreement.is_in_force = agreement.not_before <= Some(now);
        if agreement.offset == 0 {
            agreement.offset = self.random.u64(FIRST_NUMBERS);
        }
    }

    /// The window's sending that has this number, if it has had one.
    fn sending(&self, peer: PeerId, number: u64) -> Option<u64> {
        let path = self.paths.get(peer.index())?;
        let sending = number.checked_sub(path.runs.offset)?;
        (path.runs.offset > 0 && sending < path.window.next_sending()).then_some(sending)
    }

    /// Takes a peer's verdict on messages of runs. Returns how many it has refused for good, unless
    /// it has never been sent such numbers.
    pub(in crate::engine) fn handle_numbered(
        &mut self,
        now: Instant,
        peer: PeerId,
        numbers: Numbers,
        verdict: &Verdict,
    ) -> Option<u64> {
        let sendings = self.sending(peer, numbers.first)?..=self.sending(peer, numbers.last)?;
        let ids = self.paths[peer.index()].window.among(sendings);
        Some(self.handle_verdict(now, peer, ids.into_iter(), verdict))
    }

    /// The peer has answered a run without reading it, so all that awaits its answer goes again
    /// now. Returns whether it was sent such a run.
    pub(in crate::engine) fn handle_unread_run(
        &mut self,
        now: Instant,
        peer: PeerId,
        number: u64,
    ) -> bool {
        if self.sending(peer, number).is_none() {
            return false;
        }
        let path = &mut self.paths[peer.index()];
        // The other runs that were on their way have been taken back already.
        if path.runs.not_before <= Some(now) {
            (path.runs.is_in_force, path.runs.not_before) = (false, Some(now + DISTRUST));
            for id in path.window.take_all().rev() {
                if let Some(pending) = self.messages.get_mut(id) {
                    pending.place = Place::Queue;
                    path.queue.push_front(id);
                }
            }
            self.stir(peer);
        }
        true
    }
}
