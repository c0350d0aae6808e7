//! What the triggers on commitments need besides ledgers: the time of day, and which timer each
//! enactment has. The timers themselves are delayed tasks.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::histories::EnactmentKey;
use super::ids::TaskId;
use super::running::LONGEST_DELAY;
use crate::collections::SortedMap;

/// As the scheduler finds it.
pub(super) type Timer = (Instant, TaskId);

#[derive(Default)]
pub(super) struct Deadlines {
    /// The time of day when the engine was last told it, in milliseconds since 1970.
    time: i64,
    told_at: Option<Instant>,
    timers: HashMap<EnactmentKey, Timer>,
    /// By the name of a trigger that a store knows: the time from which it runs.
    since: SortedMap<String, i64>,
}

impl Deadlines {
    pub(super) fn set_time(&mut self, now: Instant, time: i64) {
        (self.told_at, self.time) = (Some(now), time);
    }

    pub(super) fn time(&self) -> i64 {
        self.time
    }

    /// That of a time of day, or of the present if that has passed.
    pub(super) fn instant_of(&self, time: i64) -> Option<Instant> {
        let wait = u64::try_from(time.saturating_sub(self.time)).unwrap_or(0);
        Some(self.told_at? + Duration::from_millis(wait).min(LONGEST_DELAY))
    }

    pub(super) fn set_since(&mut self, since: SortedMap<String, i64>) {
        self.since = since;
    }

    pub(super) fn since(&self, trigger: &str) -> i64 {
        self.since.get(trigger).copied().unwrap_or(i64::MIN)
    }

    /// It may have fired since it was set.
    pub(super) fn timer(&self, key: &EnactmentKey) -> Option<Timer> {
        self.timers.get(key).copied()
    }

    pub(super) fn set_timer(&mut self, key: EnactmentKey, timer: Timer) {
        self.timers.insert(key, timer);
    }

    pub(super) fn take_timer(&mut self, key: &EnactmentKey) -> Option<Timer> {
        self.timers.remove(key)
    }

    pub(super) fn retain_timers(&mut self, is_set: impl Fn(Timer) -> bool) {
        self.timers.retain(|_, it| is_set(*it));
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::epoch;
    use super::*;

    #[test]
    fn a_time_of_day_is_an_instant_that_is_neither_past_nor_beyond_the_clock() {
        let (mut deadlines, now) = (Deadlines::default(), epoch());
        deadlines.set_time(now, 5000);
        let waits = [i64::MIN, 7000, i64::MAX].map(|it| deadlines.instant_of(it).unwrap() - now);
        assert_eq!(
            waits,
            [Duration::ZERO, Duration::from_secs(2), LONGEST_DELAY]
        );
    }
}
