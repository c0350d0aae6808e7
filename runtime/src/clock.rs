//! The time, which in a simulation is virtual.

use std::cell::Cell;
use std::time::{Duration, Instant};

use jiff::Timestamp;

thread_local! {
    /// When the simulation on this thread began, if one is running.
    pub(crate) static SIMULATED_FROM: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub(crate) fn instant() -> Instant {
    tokio::time::Instant::now().into_std()
}

/// Milliseconds since 1970, which is when every simulation begins.
pub(crate) fn now() -> i64 {
    SIMULATED_FROM.get().map_or_else(
        || Timestamp::now().as_millisecond(),
        |start| millis(instant() - start),
    )
}

pub(crate) fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

/// The instant of a time of day: now if it has passed, and at most thirty years away.
pub(crate) fn instant_of(time: i64) -> Instant {
    let wait = Duration::from_millis(time.saturating_sub(now()).try_into().unwrap_or(0));
    instant() + wait.min(Duration::from_hours(30 * 365 * 24))
}

/// The time of day at an instant that has not passed.
pub(crate) fn time_of(then: Instant) -> i64 {
    now().saturating_add(millis(then - instant()))
}

/// The nearest that there is: a hundred years after a peer's timestamp may be past the last.
pub(crate) fn timestamp(time: i64) -> Timestamp {
    let nearest = if time < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    Timestamp::from_millisecond(time).unwrap_or(nearest)
}
