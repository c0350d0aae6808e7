//! Round trips to the root.
//!
//! A link keeps its order. So when a round is over, the root has every change that was made here
//! before the round began, and this facilitator has every change that the root had by then.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// How long a round is waited for.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Rounds {
    begun: u64,
    /// One for each round that is not over, oldest first.
    deadlines: VecDeque<Instant>,
    is_wanted: bool,
    is_linked: bool,
    /// Nobody waits again until the parent has caught up.
    is_late: bool,
}

impl Rounds {
    /// The first round that begins after now.
    pub(super) fn next(&self) -> u64 {
        self.begun + 1
    }

    /// Without a parent that answers, there is nothing to wait for.
    pub(super) fn is_over(&self, round: u64) -> bool {
        !self.is_linked || self.is_late || round <= self.ended()
    }

    pub(super) fn want(&mut self, round: u64) {
        self.is_wanted |= round > self.begun;
    }

    /// The round to tell the parent of, if one is wanted.
    pub(super) fn begin(&mut self, now: Instant) -> Option<u64> {
        if !std::mem::take(&mut self.is_wanted) || self.is_over(self.next()) {
            return None;
        }
        self.begun += 1;
        self.deadlines.push_back(now + PATIENCE);
        Some(self.begun)
    }

    pub(super) fn end(&mut self, round: u64) {
        while self.ended() < round && self.deadlines.pop_front().is_some() {}
        self.is_late &= !self.deadlines.is_empty();
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadlines.front().copied().filter(|_| !self.is_late)
    }

    pub(super) fn expire(&mut self, now: Instant) {
        if self.deadline().is_some_and(|at| at <= now) {
            tracing::warn!("the parent is slow to answer, so nothing waits for it for now");
            self.is_late = true;
        }
    }

    pub(super) fn link(&mut self) {
        self.is_linked = true;
    }

    pub(super) fn unlink(&mut self) {
        self.end(self.begun);
        self.is_linked = false;
    }

    fn ended(&self) -> u64 {
        self.begun - self.deadlines.len() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_parent_is_waited_for_once() {
        let (mut rounds, now) = (Rounds::default(), Instant::now());
        assert!(rounds.is_over(rounds.next()));
        rounds.link();
        assert_eq!(rounds.begin(now), None);
        for round in [1, 2] {
            rounds.want(round);
            assert_eq!(rounds.begin(now), Some(round));
        }
        rounds.end(1);
        assert!(rounds.is_over(1) && !rounds.is_over(2));

        rounds.expire(now + PATIENCE);
        rounds.want(3);
        assert!(rounds.is_over(3) && rounds.begin(now).is_none() && rounds.deadline().is_none());
        rounds.end(u64::MAX);
        assert!(rounds.is_over(2) && !rounds.is_over(3));
    }
}
