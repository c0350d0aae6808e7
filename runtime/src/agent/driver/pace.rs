//! Whether an agent's jobs take long enough to be worth a thread.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::sync::time_waited;

/// What it costs, in nanoseconds, to give a job to another thread and hear back.
const ALLOWANCE: u64 = 50_000;
/// Less excess than this may be only a cold cache.
const SLOW: u64 = 10 * ALLOWANCE;
/// Jobs count as slow until some have been timed, so that a first long one holds nothing up.
const AT_FIRST: u64 = 4 * SLOW;
/// However long a job was, 5,000 quick ones make up for it.
const MOST: u64 = 5_000 * ALLOWANCE;
/// How many jobs may share a reading of the clock, which costs a fiftieth of a quick one.
const LONGEST_LAP: u64 = 16;

/// A leaky bucket of the time by which jobs have exceeded their allowance. It stays full while their
/// mean does, even if most of them are quick.
pub(super) struct Pace(AtomicU64);

impl Pace {
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(AT_FIRST))
    }

    pub(super) fn is_slow(&self) -> bool {
        self.0.load(Ordering::Relaxed) > SLOW
    }

    fn add(&self, jobs: u64, time: Duration) {
        let time = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        _ = (self.0).fetch_update(Ordering::Relaxed, Ordering::Relaxed, |old| {
            let new = old
                .saturating_add(time)
                .saturating_sub(jobs * ALLOWANCE)
                .min(MOST);
            (new != old).then_some(new)
        });
    }
}

/// Times one thread. It leaves out waits for locks, or quick jobs that contend for the engine on
/// many threads would seem slow, and stay there.
pub(super) struct Stopwatch<'a> {
    pace: &'a Pace,
    began: Instant,
    waited: Duration,
    /// How many jobs this lap has had, and is to have.
    jobs: u64,
    lap: u64,
}

impl<'a> Stopwatch<'a> {
    pub(super) fn start(pace: &'a Pace) -> Self {
        Self {
            pace,
            began: Instant::now(),
            waited: time_waited(),
            jobs: 0,
            lap: 1,
        }
    }

    #[inline]
    pub(super) fn count_job(&mut self) {
        self.jobs += 1;
        if self.jobs == self.lap {
            self.end_lap();
        }
    }

    fn end_lap(&mut self) {
        let (now, waited) = (Instant::now(), time_waited());
        let time = (now - self.began).saturating_sub(waited.saturating_sub(self.waited));
        self.pace.add(self.jobs, time);
        (self.began, self.waited, self.jobs) = (now, waited, 0);
        self.lap = LONGEST_LAP.min(2 * self.lap);
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        if self.jobs > 0 {
            self.end_lap();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(pace: &Pace, count: usize, micros: u64) -> bool {
        (0..count).for_each(|_| pace.add(1, Duration::from_micros(micros)));
        pace.is_slow()
    }

    #[test]
    fn jobs_are_slow_until_they_prove_quick_and_again_once_they_take_long() {
        let pace = Pace::new();
        assert!(after(&pace, 2, 1));
        assert!(!after(&pace, 100, 1));
        assert!(!after(&pace, 1, 200));
        assert!(after(&pace, 4, 200));
    }

    #[test]
    fn a_few_long_jobs_among_many_count_by_their_mean_and_are_forgotten() {
        let pace = Pace::new();
        for _ in 0..3 {
            assert!(after(&pace, 1, 100_000) && after(&pace, 1000, 1));
        }
        assert!(after(&pace, 1, u64::MAX));
        assert!(!after(&pace, 6000, 1));
    }
}
