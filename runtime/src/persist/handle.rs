//! The engine behind its lock, and the ways to wait for it.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker, ready};

use foldhash::HashMap;
use tokio::sync::{oneshot, watch};

use crate::adapter::{Adapter, Instance};
use crate::backoff::Backoff;
use crate::collections::SharedSort;
use crate::engine::{Directory, Engine, RoleId, Run, Waiter, WaiterId};
use crate::sync::lock;
use crate::{Result, Stopped, clock};

thread_local! {
    /// The job that is being polled, and the address of its engine's handle.
    static JOB: Cell<Option<(usize, Run)>> = const { Cell::new(None) };
}

/// Wakes a waiter, and tells it the engine's generation.
pub(crate) type Signal = oneshot::Sender<u64>;

pub(crate) struct EngineHandle {
    state: Mutex<LockedEngine>,
    lifecycle: watch::Sender<Lifecycle>,
    /// How often a watcher looks again unbidden, where histories change without the engine's knowing.
    rechecks: Option<Backoff>,
}

/// It dereferences to the engine.
pub(crate) struct LockedEngine {
    engine: Engine,
    signals: HashMap<WaiterId, Signal>,
    last_waiter: u64,
    /// Present while the driver sleeps.
    driver: Option<Waker>,
    /// Whether the engine may have work that the driver has not seen.
    is_changed: bool,
    is_stopped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifecycle {
    Running,
    Stopping,
    Stopped,
}

impl EngineHandle {
    pub(super) fn new(engine: Engine, rechecks: Option<Backoff>) -> Arc<Self> {
        let state = LockedEngine {
            engine,
            signals: HashMap::default(),
            last_waiter: 0,
            driver: None,
            is_changed: false,
            is_stopped: false,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            lifecycle: watch::Sender::new(Lifecycle::Running),
            rechecks,
        })
    }

    /// For the driver, and for those who only read.
    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, LockedEngine> {
        lock(&self.state)
    }

    /// Locks the engine for a change, after which the driver takes a turn.
    #[inline]
    pub(crate) fn update(&self) -> MutexGuard<'_, LockedEngine> {
        let mut state = self.lock();
        state.is_changed = true;
        state.tell_time();
        state.driver.take().into_iter().for_each(Waker::wake);
        state
    }

    pub(crate) fn directory(&self) -> Arc<Directory> {
        self.lock().directory().clone()
    }

    /// Waits until the engine yields something. Only for [`serve`](super::Persistence::serve),
    /// which the driver polls after each change.
    pub(super) async fn next<T>(&self, mut take: impl FnMut(&mut Engine) -> Option<T>) -> T {
        poll_fn(|_| take(&mut self.lock()).map_or(Poll::Pending, Poll::Ready)).await
    }

    /// Polls a job, which must not unwind, so that the engine knows which of its tasks wait.
    #[inline]
    pub(crate) fn as_job<T>(&self, run: Run, poll: impl FnOnce() -> T) -> T {
        let outer = JOB.replace(Some((std::ptr::from_ref(self).addr(), run)));
        let outcome = poll();
        JOB.set(outer);
        outcome
    }

    /// Asks the engine, and again whenever it wakes the waiter, until it has an answer.
    pub(crate) fn until<T>(
        &self,
        ask: impl FnMut(&mut Engine, Waiter) -> Poll<Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        self.ask_until(None, ask)
    }

    async fn ask_until<T>(
        &self,
        rechecks: Option<Backoff>,
        mut ask: impl FnMut(&mut Engine, Waiter) -> Poll<Result<T>>,
    ) -> Result<T> {
        let (mut wait, mut looks) = (None::<Wait<'_>>, 0);
        loop {
            let signal = {
                let mut state = self.update();
                let waiter = match &wait {
                    _ if state.is_stopped => return Err(Stopped.into()),
                    Some(wait) => wait.1,
                    None => self.new_waiter(&mut state),
                };
                if let Poll::Ready(answer) = ask(&mut state, waiter) {
                    return answer;
                }
                wait.get_or_insert_with(|| Wait(self, waiter));
                state.listen(waiter.id)
            };
            match rechecks {
                Some(pauses) => {
                    drop(Box::pin(tokio::time::timeout(pauses.after(looks), signal)).await);
                }
                None => drop(signal.await),
            }
            looks = looks.saturating_add(1);
        }
    }

    fn new_waiter(&self, state: &mut LockedEngine) -> Waiter {
        let own = JOB
            .get()
            .filter(|(handle, _)| *handle == std::ptr::from_ref(self).addr());
        Waiter {
            id: state.new_waiter(),
            run: own.map(|(_, run)| run),
        }
    }

    /// Waits until all that has happened so far is in the store, or has been lost. Returns the
    /// engine's generation, which tells the two apart.
    pub(crate) async fn committed(&self) -> Result<u64, Stopped> {
        let signal = {
            let mut state = self.update();
            if state.is_stopped {
                return Err(Stopped);
            }
            let id = state.new_waiter();
            state.await_commit(id);
            state.listen(id)
        };
        signal.await.map_err(|_| Stopped)
    }

    /// Returns what an attempt gives once all that it did, and saw, is in the store. If a failed
    /// commit leaves that in doubt, it makes another attempt, which must be harmless.
    pub(crate) async fn durably<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        loop {
            let generation = self.lock().generation();
            let value = attempt().await?;
            if self.committed().await? == generation {
                return Ok(value);
            }
        }
    }

    /// Acts on the engine at a moment when the enactments of these instances are current.
    pub(crate) async fn with_loaded<'a, T, I>(
        &self,
        instances: impl Fn() -> I,
        act: impl Fn(&mut Engine) -> T,
    ) -> Result<T>
    where
        I: Iterator<Item = (RoleId, &'a Instance)>,
    {
        self.until(|engine, waiter| engine.hold(waiter, &instances).map_ok(|()| act(engine)))
            .await
    }

    /// Asks `look` after each change to an instance's enactment, until it has a durable answer.
    pub(crate) async fn watch<T>(
        &self,
        role: RoleId,
        instance: &Instance,
        look: impl Fn(&Adapter) -> Option<T>,
    ) -> Result<T> {
        let ask = |engine: &mut Engine, waiter| {
            ready!(engine.hold(waiter, || std::iter::once((role, instance))))?;
            let Some(answer) = look(engine.adapter(role)) else {
                engine.check_awaitable(role, instance)?;
                engine.watch(waiter, role, instance);
                return Poll::Pending;
            };
            Poll::Ready(Ok(answer))
        };
        self.durably(|| self.ask_until(self.rechecks, ask)).await
    }

    /// Has the engine take no more messages, and the driver finish its work.
    pub(crate) fn begin_stopping(&self) {
        self.update().stop();
        (self.lifecycle).send_modify(|it| *it = Lifecycle::Stopping.max(*it));
    }

    /// Lets go of all who wait, now that there is no driver.
    pub(crate) fn finish_stopping(&self) {
        let signals = {
            let mut state = self.lock();
            state.is_stopped = true;
            state.stop();
            std::mem::take(&mut state.signals)
        };
        // In order, so that a simulation repeats itself.
        let mut signals: Vec<_> = signals.into_iter().collect();
        signals.shared_sort_by_key(|(id, _)| *id);
        drop(signals);
        self.lifecycle.send_replace(Lifecycle::Stopped);
    }

    /// Waits until the agent is asked to stop.
    pub(crate) async fn stopping(&self) {
        _ = (self
            .lifecycle
            .subscribe()
            .wait_for(|it| *it != Lifecycle::Running))
        .await;
    }

    pub(crate) async fn stopped(&self) {
        _ = (self
            .lifecycle
            .subscribe()
            .wait_for(|it| *it == Lifecycle::Stopped))
        .await;
    }
}

/// Ends a wait, however its future ends.
struct Wait<'a>(&'a EngineHandle, Waiter);

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let mut state = self.0.update();
        state.signals.remove(&self.1.id);
        state.release(self.1);
    }
}

impl LockedEngine {
    #[inline]
    fn tell_time(&mut self) {
        if self.engine.has_commitments() {
            (self.engine).handle_time_of_day(clock::instant(), clock::now());
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    fn new_waiter(&mut self) -> WaiterId {
        self.last_waiter += 1;
        WaiterId(self.last_waiter)
    }

    fn listen(&mut self, id: WaiterId) -> oneshot::Receiver<u64> {
        let (signal, receiver) = oneshot::channel();
        self.signals.insert(id, signal);
        receiver
    }

    /// There is none if the waiter has gone, or has been woken already.
    pub(crate) fn take_signal(&mut self, id: WaiterId) -> Option<Signal> {
        self.signals.remove(&id)
    }

    /// The driver is awake, and will see every change so far.
    pub(crate) fn mark_seen(&mut self) {
        (self.driver, self.is_changed) = (None, false);
        self.tell_time();
    }

    /// Has the driver woken by the next change. Returns `false` if there has been one already.
    pub(crate) fn sleep(&mut self, driver: &Waker) -> bool {
        self.driver = Some(driver.clone());
        !self.is_changed
    }
}

impl Deref for LockedEngine {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl DerefMut for LockedEngine {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }
}
