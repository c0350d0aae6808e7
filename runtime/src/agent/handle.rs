//! The public handle to a running agent.

use std::fmt;
use std::sync::{Arc, Weak};

use super::shared::Shared;
use crate::config::{self, Peer};
use crate::engine::{Counts, TaskId};
use crate::error::SetupError;
#[cfg(feature = "history")]
use crate::history::History;
use crate::kqml::{Refusal, Router};
use crate::persist;
use crate::presence::Presence;
use crate::store::parked::Parked;
use crate::transport::Address;

/// A running agent. Clones are handles to the same one, and dropping them does not stop it.
///
#[doc = crate::example::begin!()]
/// let agent = Agent::builder(Config::new("cat")).role(role::Caller, ()).start().await?;
/// agent.add_peer("ben", ben.address())?;
/// agent.add_system("side", &System::new("Ping", [("Caller", "cat"), ("Echo", "ben")]))?;
/// assert_eq!(agent.systems(), ["side"]);
/// agent.shutdown().await;
#[doc = crate::example::end!()]
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<Shared>);

impl Agent {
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
        self.0.engine.lock().counts()
    }

    /// The work that has failed too often, and the messages that cannot be delivered.
    #[must_use]
    pub fn parked(&self) -> Vec<Parked> {
        let engine = self.0.engine.lock();
        let parked = engine
            .parked()
            .map(|it| persist::parked(engine.directory(), it));
        (parked.flatten().chain(engine.stranded().iter().cloned())).collect()
    }

    /// Tries parked work again, and returns whether anything was parked under that number.
    #[allow(clippy::must_use_candidate, reason = "it is called for its effect")]
    pub fn retry(&self, id: u64) -> bool {
        self.0.engine.update().retry(TaskId(id))
    }

    /// What is in its store, as an operator sees it, and the means to abandon or erase enactments.
    ///
    /// Needs the feature `history`.
    #[cfg(feature = "history")]
    #[must_use]
    pub fn history(&self) -> History {
        History::of(self.0.persistence().ok().as_ref().map(Arc::downgrade))
    }

    /// Tells it where a peer is, or that a peer has moved. A store has it from the next commit on,
    /// which [`add_peer_durably`](Self::add_peer_durably) waits for.
    ///
    /// # Errors
    /// If the address is malformed, or no transport serves its scheme.
    pub fn add_peer(&self, name: &str, peer: impl Into<Peer>) -> Result<(), SetupError> {
        let peer = peer.into();
        self.0.set_peer(name, &peer)?;
        self.0.router.add_peer(name, peer.parse_address()?);
        Ok(())
    }

    /// Joins a system whose agents it knows, or can reach through its facilitator. Joining the
    /// same one again only admits the members that it lists, and undoes its removal.
    ///
    /// A store has it from the next commit on, which
    /// [`add_system_durably`](Self::add_system_durably) waits for.
    ///
    /// # Errors
    /// If the system has a mistake, or another has its name.
    pub fn add_system(&self, name: &str, system: &config::System) -> Result<(), SetupError> {
        self.0.engine.update().add_system(name, system).map(drop)
    }

    /// The names of its systems, in order of name. With a store, they include those that it joined
    /// before it last started. Those that it has removed are left out.
    #[must_use]
    pub fn systems(&self) -> Vec<String> {
        let directory = self.0.engine.directory();
        let systems = (directory.systems().iter()).filter(|it| it.presence == Presence::Present);
        let mut names: Vec<String> = systems.map(|it| it.name.to_string()).collect();
        names.sort_unstable();
        names
    }

    /// Waits until no handler or triggered decision maker is due, running or waiting for its
    /// deadline, no consumer is at work, and every message has been answered; or until the agent stops.
    pub async fn idle(&self) {
        let idle = self.0.idle.notified();
        // The driver tells of it after each turn, so it is given cause for one.
        drop(self.0.engine.update());
        tokio::select! {
            biased;
            () = idle => {}
            () = self.stopped() => {}
        }
    }

    /// Stops accepting messages, gives handlers five seconds to finish and peers one to
    /// acknowledge, and frees the address. If this is cancelled, the agent still stops.
    pub async fn shutdown(&self) {
        self.0.engine.begin_stopping();
        self.stopped().await;
    }

    /// Waits until something else shuts it down.
    ///
    /// No panic in your code stops an agent. If a fault of its own does, that is logged as an error,
    /// and is the [`last_failure`](Counts::last_failure) of its counts.
    pub async fn stopped(&self) {
        self.0.engine.stopped().await;
    }

    /// The means to send and ask any KQML from the agent's own address, under its name.
    /// It closes when the agent stops.
    #[must_use]
    pub fn router(&self) -> &Router {
        &self.0.router
    }

    /// The agent behind a KQML handler, which must not keep it alive.
    pub(super) fn upgrade(agent: &Weak<Shared>) -> Result<Self, Refusal> {
        let stopped = || Refusal::sorry(crate::Stopped);
        agent.upgrade().map(Self).ok_or_else(stopped)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Agent({} at {})", self.name(), self.address())
    }
}
