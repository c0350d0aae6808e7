//! Locking.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

thread_local! {
    static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Locks state that stays sound even if a holder panicked.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    match mutex.try_lock() {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => wait_for(mutex),
    }
}

#[cold]
fn wait_for<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let began = Instant::now();
    let guard = mutex.lock().unwrap_or_else(PoisonError::into_inner);
    WAITED.set(WAITED.get() + began.elapsed());
    guard
}

/// How long this thread has waited in [`lock`], in all.
pub(crate) fn time_waited() -> Duration {
    WAITED.get()
}
