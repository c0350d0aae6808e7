//! An agent that shares its store with other replicas.
//!
//! Any of them may add to an enactment, so a load is good only while it is locked. Each
//! transaction locks and loads what the engine needs, lets the engine work, and commits. If it
//! fails, the replica cannot know whether it took effect. It then does what a crash and a restart
//! would: it resets the engine, and joins again under a new number.

mod identity;
mod member;
mod rollout;
mod roster;
mod transaction;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::sleep;

use self::member::Member;
pub(super) use self::member::enter;
use super::description::OtherVersions;
use super::handle::EngineHandle;
use super::persistence::Persistence;
use super::stored::{PAUSE, Stored};
use super::{overflow, recovery, upkeep};
use crate::adapter::Instance;
use crate::backoff::Backoff;
use crate::config::{Config, Peer};
use crate::engine::{Engine, Lookup, Setup, Storage};
use crate::kqml::Router;
use crate::store::notes::Note;
use crate::store::{Session, Store};
use crate::sync::lock;
use crate::transport::Endpoint;
use crate::{Result, SetupError, Stopped};

const STORAGE: Storage = Storage {
    is_durable: true,
    loads_expire: true,
    // Each may need a lock.
    batch: 192,
};
/// Nothing tells a replica what the others receive, so a caller that waits looks now and then.
const RECHECKS: Backoff = Backoff::doubling(Duration::from_millis(10), Duration::from_secs(1));

pub(super) struct Replica {
    stored: Arc<Stored>,
    /// The same for all the replicas of its store.
    identity: String,
    /// Until it serves.
    member: Mutex<Option<Member>>,
}

impl Replica {
    /// The session holds the roster's lock, so others that start wait until this returns.
    pub(super) async fn open(
        setup: Setup,
        config: &Config,
        store: Arc<dyn Store>,
        session: Box<dyn Session>,
        endpoint: &Arc<Endpoint>,
    ) -> Result<Self, SetupError> {
        let (failed, mut engine) = (|it| config.store_failed(&it), Engine::new(setup, STORAGE));
        let company = roster::company(&*store, &*session).await.map_err(failed)?;
        let notes =
            recovery::recover(&mut engine, &*store, config, endpoint, Some(&company)).await?;
        let versions = OtherVersions::all(&*store).await.map_err(failed)?;
        let (identity, new_identity) = identity::read(&*store).await.map_err(failed)?;
        let engine = EngineHandle::new(engine, Some(RECHECKS));
        let stored = Arc::new(Stored::new(store, engine, config));
        stored.write(notes);
        let mut member = Member::new(stored.clone(), session, config, endpoint.clone());
        member.writes.extend(new_identity);
        member.follow_versions(&versions);
        member.take_over().await.map_err(failed)?;
        member.commit().await.map_err(failed)?;
        let member = Mutex::new(Some(member));
        Ok(Self {
            stored,
            identity,
            member,
        })
    }

    /// A message that is sent until a parameter is known may have been answered at another replica.
    async fn look_for_answers(&self) {
        let engine = &self.stored.engine;
        while tokio::time::timeout(RECHECKS.longest, engine.stopping())
            .await
            .is_err()
        {
            let messages = engine.lock().repeated_messages();
            let instances = || messages.iter().map(|(role, it)| (*role, it));
            if let Err(error) = engine.with_loaded(instances, |_| ()).await {
                self.stored.log(&error, "the store cannot be read");
            }
        }
    }

    /// It waits for a database that is away, as it does to commit.
    async fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Instance>> {
        let engine = &self.stored.engine;
        if !engine.directory()[lookup.role].is_evictable {
            // Any instance stands for all of such a role, whose forms are only in memory.
            let any = Instance::new(lookup.query.message, 0, [].into());
            let whole = || std::iter::once((lookup.role, &any));
            return (engine.durably(|| engine.with_loaded(whole, |it| it.find(lookup)))).await;
        }
        loop {
            match self.stored.find(lookup).await {
                Err(error) if error.downcast_ref::<Stopped>().is_none() => {
                    (self.stored).log(&error, "the store cannot be read, and a query waits");
                }
                outcome => return outcome,
            }
            sleep(PAUSE).await;
        }
    }
}

impl Persistence for Replica {
    fn engine(&self) -> &Arc<EngineHandle> {
        &self.stored.engine
    }

    fn serve(self: Arc<Self>, router: Router) -> BoxFuture<'static, ()> {
        let member = lock(&self.member).take();
        Box::pin(async move {
            let Some(member) = member else { return };
            let upkeep = upkeep::run(&self.stored, upkeep::Requests::MayBeOthers);
            let refills = overflow::serve(&self.stored);
            tokio::join!(biased; refills, member.serve(router), upkeep, self.look_for_answers());
        })
    }

    fn stored(&self) -> Option<&Stored> {
        Some(&self.stored)
    }

    fn replica_of(&self) -> Option<&str> {
        Some(&self.identity)
    }

    fn remember_peer(&self, name: &str, peer: Option<&Peer>) {
        self.stored.remember_peer(name, peer);
    }

    fn find<'a>(&'a self, lookup: &'a Lookup<'_>) -> BoxFuture<'a, Result<Vec<Instance>>> {
        Box::pin(self.search(lookup))
    }
}
