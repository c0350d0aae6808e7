//! The async shell round the adapters: sockets, tasks, timers and the store.

mod builder;
mod call;
mod directory;
mod driver;
mod group;
mod inbox;
mod lanes;
mod observation;
mod outbox;
mod packets;
mod state;
mod waiters;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::{Notify, oneshot, watch};

pub use self::builder::Builder;
pub use self::call::Call;
pub(crate) use self::directory::System;
pub(crate) use self::driver::Task;
pub use self::group::Group;
pub use self::lanes::Step;
pub use self::observation::Observation;
pub(crate) use self::state::Happening;
use self::state::{Part, Phase, State};
use self::waiters::Watch;
use crate::adapter::{Adapter, Instance};
use crate::config::{self, Config, Peer, SetupError};
use crate::transport::{Address, Endpoint, lock};
use crate::{Error, Stopped};

/// A running agent. Clones are handles to the same one, and dropping them does not stop it.
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) name: Arc<str>,
    pub(crate) parts: Arc<[Part]>,
    pub(crate) endpoint: Endpoint,
    state: Mutex<State>,
    /// Tells the driver that the state has work for it.
    wake: Notify,
    idle: Notify,
    /// A copy of the state's, to wait on.
    phase: watch::Sender<Phase>,
}

/// How much an agent has done since it started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Messages that it committed to send.
    pub sent: u64,
    /// Messages that it accepted.
    pub received: u64,
    /// Messages that it received and already had.
    pub duplicates: u64,
    /// Messages that it received and did not accept.
    pub rejected: u64,
    /// Times that it sent a message again.
    pub resent: u64,
    /// Messages of its own that a peer did not accept.
    pub refused: u64,
    /// Handlers and triggered decision makers that failed or panicked.
    pub failed: u64,
    /// The error of the last of those.
    pub last_failure: Option<String>,
}

impl Counts {
    fn fail(&mut self, error: &Error) {
        self.failed += 1;
        self.last_failure = Some(error.to_string());
    }
}

impl Agent {
    /// Begins to put an agent together.
    pub fn builder(config: Config) -> Builder {
        Builder::new(config)
    }

    /// Its name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Where it listens, with the real port if 0 was asked for.
    #[must_use]
    pub fn address(&self) -> Address {
        self.0.endpoint.address()
    }

    /// How much it has done.
    #[must_use]
    pub fn counts(&self) -> Counts {
        self.0.lock().counts.clone()
    }

    /// Tells it where a peer is, or that a peer has moved.
    ///
    /// # Errors
    /// If the address is malformed, or no transport serves its scheme.
    pub fn add_peer(&self, name: &str, peer: impl Into<Peer>) -> Result<(), SetupError> {
        self.0
            .lock()
            .directory
            .set_peer(name, &peer.into(), &self.0.endpoint)
    }

    /// Joins a system whose agents it knows. Joining the same one again does nothing.
    ///
    /// # Errors
    /// If the system has a mistake, or another has its name.
    pub fn add_system(&self, name: &str, system: &config::System) -> Result<(), SetupError> {
        self.0.lock().add_system(name, system)?;
        self.0.wake.notify_one();
        Ok(())
    }

    /// Waits until no handler or triggered decision maker is due, running or waiting for its
    /// deadline, and every message has been answered; or until the agent stops.
    pub async fn idle(&self) {
        loop {
            let idle = self.0.idle.notified();
            if self.0.lock().is_idle() {
                return;
            }
            tokio::select! {
                biased;
                () = idle => {}
                () = self.stopped() => return,
            }
        }
    }

    /// Stops accepting messages, gives handlers five seconds to finish and peers one to
    /// acknowledge, and frees the address. If this is cancelled, the agent still stops.
    pub async fn shutdown(&self) {
        {
            let mut state = self.0.lock();
            if state.phase == Phase::Running {
                state.phase = Phase::Stopping;
                self.0.phase.send_replace(Phase::Stopping);
            }
        }
        self.0.wake.notify_one();
        self.stopped().await;
    }

    /// Waits until something else shuts it down.
    pub async fn stopped(&self) {
        let _ = self
            .0
            .phase
            .subscribe()
            .wait_for(|phase| *phase == Phase::Stopped)
            .await;
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Agent({} at {})", self.name(), self.address())
    }
}

impl Shared {
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Waits until the agent is asked to stop.
    pub(crate) async fn stopping(&self) {
        let _ = self
            .phase
            .subscribe()
            .wait_for(|phase| *phase != Phase::Running)
            .await;
    }

    /// Waits until the store has everything that has happened so far.
    pub(crate) async fn committed(&self) -> Result<(), Stopped> {
        let (committer, outcome) = oneshot::channel();
        {
            let mut state = self.lock();
            if state.phase == Phase::Stopped {
                return Err(Stopped);
            }
            state.journal.committers.push(committer);
        }
        self.wake.notify_one();
        outcome.await.map_err(|_| Stopped)
    }

    /// Asks `look` after each change to the enactment of `instance`, until it has an answer.
    pub(crate) async fn watch<T>(
        &self,
        part: usize,
        instance: &Instance,
        mut look: impl FnMut(&Adapter) -> Option<T>,
    ) -> Result<T, Stopped> {
        let watch = Watch::new(self, part, instance);
        let mut phase = self.phase.subscribe();
        loop {
            let news = watch.news.notified();
            let answer = look(&self.lock().adapters[part]);
            if let Some(answer) = answer {
                return self.committed().await.map(|()| answer);
            }
            tokio::select! {
                biased;
                () = news => {}
                _ = phase.wait_for(|phase| *phase == Phase::Stopped) => return Err(Stopped),
            }
        }
    }
}

/// Keeps an agent from being idle while a triggered decision maker is due or running.
pub(crate) struct Deciding(pub(crate) Agent);

impl Deciding {
    pub(crate) fn new(agent: &Agent) -> Self {
        agent.0.lock().deciding += 1;
        Self(agent.clone())
    }

    pub(crate) fn fail(&self, error: &Error) {
        tracing::error!(agent = self.0.name(), %error, "a decision maker failed, and sent nothing");
        self.0.0.lock().counts.fail(error);
    }
}

impl Drop for Deciding {
    fn drop(&mut self) {
        self.0.0.lock().deciding -= 1;
        self.0.0.wake.notify_one();
    }
}
