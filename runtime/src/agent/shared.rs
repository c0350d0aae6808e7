//! What an agent's handles, jobs and driver share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Poll, ready};

use tokio::sync::Notify;

use super::spans::Sends;
use crate::adapter::{Instance, Reason, Refusal};
use crate::config::Peer;
use crate::engine::{Emission, Engine, Lookup, Run};
use crate::kqml::Router;
use crate::persist::{self, EngineHandle, Feed, Loan, Persistence, Stored};
use crate::store::transaction;
use crate::sync::lock;
use crate::transport::Endpoint;
use crate::{Error, Result, SetupError, Stopped, clock};

pub(crate) struct Shared {
    pub(super) name: Arc<str>,
    pub(crate) engine: Arc<EngineHandle>,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) router: Router,
    pub(super) is_traced: bool,
    /// Until the agent stops, so that its handles do not keep its store open.
    persistence: Mutex<Option<Arc<dyn Persistence>>>,
    /// How many decision makers for timers and streams are due or running.
    deciding: AtomicUsize,
    /// Makes the driver end at once, as a simulated crash.
    pub(crate) crash: Notify,
    pub(super) idle: Notify,
    #[cfg(feature = "gateway")]
    pub(super) mailbox: super::client::Mailbox,
}

impl Shared {
    pub(super) fn new(
        name: &str,
        persistence: Arc<dyn Persistence>,
        endpoint: Arc<Endpoint>,
        router: Router,
    ) -> Self {
        let is_traced = persistence.engine().lock().is_traced();
        Self {
            name: name.into(),
            engine: persistence.engine().clone(),
            endpoint,
            router,
            is_traced,
            persistence: Mutex::new(Some(persistence)),
            deciding: AtomicUsize::new(0),
            crash: Notify::new(),
            idle: Notify::new(),
            #[cfg(feature = "gateway")]
            mailbox: super::client::Mailbox::new(),
        }
    }

    pub(crate) fn persistence(&self) -> Result<Arc<dyn Persistence>, Stopped> {
        lock(&self.persistence).clone().ok_or(Stopped)
    }

    pub(crate) fn feed(&self) -> Result<Arc<Feed>> {
        let feed = self.persistence()?.stored().map(|it| it.feed.clone());
        feed.ok_or_else(|| Error::new("the agent has no store"))
    }

    pub(super) fn borrow_transaction(&self) -> Result<Loan> {
        let loan = self.persistence()?.stored().map(Stored::borrow_transaction);
        loan.ok_or_else(transaction::unsupported)
    }

    /// Lets go of the store, and of all who wait on the agent.
    pub(super) fn close(&self) {
        let persistence = lock(&self.persistence).take();
        drop(persistence);
        self.router.stop();
        self.engine.finish_stopping();
    }

    pub(super) fn is_deciding(&self) -> bool {
        self.deciding.load(Ordering::Relaxed) > 0
    }

    /// Reports the failure of something that is not tried again.
    pub(super) fn fail(&self, error: &Error, what: &str) {
        let why = error.to_string();
        tracing::error!(agent = &*self.name, error = %why, "{what}");
        self.engine.update().handle_failure(why);
    }

    pub(super) fn set_peer(&self, name: &str, peer: &Peer) -> Result<(), SetupError> {
        let route = persist::route(&self.endpoint, name, peer)?;
        self.engine.update().set_peer(name, peer, route)?;
        if let Ok(persistence) = self.persistence() {
            persistence.remember_peer(name, Some(peer));
        }
        Ok(())
    }

    /// Does nothing if a system has come to need the peer.
    pub(super) fn forget_peer(&self, name: &str) -> Result<(), Stopped> {
        if self.engine.update().forget_peer(name) {
            self.router.forget_peer(name);
            self.persistence()?.remember_peer(name, None);
        }
        Ok(())
    }

    /// Waits until the store has every peer, system and member that has joined or left so far.
    pub(super) async fn directory_saved(&self) -> Result<()> {
        let systems_recorded = || async {
            while self.engine.lock().has_new_systems() {
                self.engine.committed().await?;
            }
            Ok(())
        };
        self.engine.durably(systems_recorded).await
    }

    /// The matching forms or instances, oldest first, from memory or from the store.
    pub(crate) async fn find(&self, lookup: &Lookup<'_>) -> Result<Vec<Instance>> {
        let here = {
            let engine = self.engine.lock();
            engine.has_all(lookup).then(|| engine.find(lookup))
        };
        match here {
            Some(found) => Ok(found),
            None => self.persistence()?.find(lookup).await,
        }
    }

    /// The same for a run that has the store's transaction, and so cannot wait for a commit.
    pub(super) async fn find_in_transaction(&self, lookup: &Lookup<'_>) -> Result<Vec<Instance>> {
        let persistence = self.persistence()?;
        match persistence.stored() {
            Some(stored) if !self.engine.lock().has_all(lookup) => {
                stored.find_committed(lookup).await
            }
            _ => self.find(lookup).await,
        }
    }

    /// Sends the emissions, all or none, and `ends` a run's task with them. Returns how many
    /// messages were new, without waiting for their commit.
    pub(super) fn emit(
        &self,
        emissions: &Mutex<impl AsMut<[Emission]>>,
        ends: Option<Run>,
    ) -> impl Future<Output = Result<usize>> {
        self.emit_then(emissions, ends, |_, _| {})
    }

    /// The same, and calls `then` with that number before a commit can begin.
    pub(super) async fn emit_then(
        &self,
        emissions: &Mutex<impl AsMut<[Emission]>>,
        ends: Option<Run>,
        then: impl Fn(&mut Engine, usize),
    ) -> Result<usize> {
        let sends = if self.is_traced {
            Some(Box::pin(Sends::of_emissions(self, emissions)).await?)
        } else {
            None
        };
        loop {
            let sent = self.engine.until(|engine, waiter| {
                let now = clock::instant();
                let sent =
                    ready!(engine.handle_emission(now, waiter, lock(emissions).as_mut(), ends));
                Poll::Ready(sent.inspect(|&new| then(engine, new)))
            });
            let is_too_large =
                |it: &Error| it.refusal().map(Refusal::reason) == Some(Reason::TooLarge);
            match sent.await {
                Err(error) if is_too_large(&error) && self.has_new_packet_sizes() => {}
                outcome => return outcome.inspect_err(|it| sends.iter().for_each(|s| s.fail(it))),
            }
        }
    }

    /// A transport's limit may change, as when it reaches its server. This tells the engine.
    pub(super) fn has_new_packet_sizes(&self) -> bool {
        let directory = self.engine.directory();
        directory.peers().fold(false, |has_new, (_, peer)| {
            let (to, size) = (
                &peer.route.address,
                self.endpoint.max_packet(&peer.route.address),
            );
            (size != peer.route.max_packet && self.engine.update().handle_max_packet(to, size))
                || has_new
        })
    }
}

/// Keeps an agent from being idle while a decision maker for a timer or stream is due or running,
/// or a consumer is at work.
pub(super) struct Deciding(Arc<Shared>);

impl Deciding {
    pub(super) fn new(shared: &Arc<Shared>) -> Self {
        shared.deciding.fetch_add(1, Ordering::Relaxed);
        Self(shared.clone())
    }

    pub(super) fn shared(&self) -> &Arc<Shared> {
        &self.0
    }
}

impl Drop for Deciding {
    fn drop(&mut self) {
        let _engine = self.0.engine.update();
        self.0.deciding.fetch_sub(1, Ordering::Relaxed);
    }
}
