//! One replica's membership of its store, from joining to failing and joining again.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout_at};

use super::roster;
use crate::collections::SortedMap;
use crate::config::Config;
use crate::engine::Engine;
use crate::kqml::Router;
use crate::persist::evolution::{self, Company};
use crate::persist::stored::{PAUSE, Stored};
use crate::store::{ROSTER, Session, Store, Write};
use crate::transport::Endpoint;
use crate::{Error, Result};

/// How often a replica looks for the work of those that have gone, and for new systems.
const SURVEY: Duration = Duration::from_secs(1);

pub(super) struct Member {
    pub(super) stored: Arc<Stored>,
    pub(super) endpoint: Arc<Endpoint>,
    /// `None` after a failure, until it has joined again.
    session: Option<Box<dyn Session>>,
    /// What this transaction writes besides the engine's changes.
    pub(super) writes: Vec<Write>,
    /// By role: how many enactments this session has begun, less those that it has completed.
    pub(super) opened: SortedMap<String, i64>,
    /// The peers that the configuration names, whose addresses the store does not change.
    pub(super) configured: BTreeSet<String>,
    /// The other peers that the store had when it was last read.
    pub(super) learned: BTreeSet<String>,
    /// What the store's peers and systems were marked with when they were last read.
    pub(super) directory_mark: Option<u64>,
    /// Replicas that have gone, and whose remaining tasks this one cannot do.
    pub(super) examined: BTreeSet<u64>,
    next_survey: Instant,
}

/// Begins a session that holds the roster's lock, if the store is one that replicas share.
pub(in crate::persist) async fn enter(store: &dyn Store) -> Result<Option<Box<dyn Session>>> {
    let mut session = store.join().await?;
    if let Some(session) = &mut session {
        session.lock(vec![ROSTER.to_owned()], Vec::new()).await?;
    }
    Ok(session)
}

impl Member {
    pub(super) fn new(
        stored: Arc<Stored>,
        session: Box<dyn Session>,
        config: &Config,
        endpoint: Arc<Endpoint>,
    ) -> Self {
        let mut member = Self {
            stored,
            endpoint,
            session: None,
            writes: Vec::new(),
            opened: SortedMap::new(),
            configured: config
                .agents
                .keys()
                .chain([&config.name])
                .cloned()
                .collect(),
            learned: BTreeSet::new(),
            directory_mark: None,
            examined: BTreeSet::new(),
            next_survey: Instant::now(),
        };
        member.begin(session);
        member
    }

    /// With the session's number comes a range of numbers for tasks that no other replica has. The
    /// lowest ranges are left to the tasks of a store that was moved from a file.
    fn begin(&mut self, session: Box<dyn Session>) {
        (self.stored.engine.lock()).skip_task_ids((session.replica() + 64) << 40);
        self.session = Some(session);
    }

    pub(super) fn session(&mut self) -> Result<&mut dyn Session> {
        let session = self.session.as_deref_mut();
        session.ok_or_else(|| Error::new("the replica has left its store"))
    }

    pub(super) async fn serve(mut self, router: Router) {
        let mut joined = Instant::now();
        let mut outcome = self.work(&router).await;
        while let Err(error) = outcome {
            self.stored.report_failure(&error);
            // This lets go of its locks, and so of its work.
            self.session = None;
            self.writes.clear();
            self.opened.clear();
            self.stored.engine.update().reset();
            // Also if it is each next transaction that fails.
            sleep_until(joined + PAUSE).await;
            joined = Instant::now();
            outcome = self.rejoin(&router).await;
        }
    }

    async fn rejoin(&mut self, router: &Router) -> Result<()> {
        let stored = self.stored.clone();
        let session = enter(&*stored.store).await?;
        self.begin(session.ok_or_else(|| Error::new("the store is shared no longer"))?);
        let company = Company {
            is_rejoining: true,
            ..roster::company(&*stored.store, self.session()?).await?
        };
        let directory = stored.engine.directory();
        let roles: Vec<_> = directory.roles().map(|(id, _)| id).collect();
        evolution::admit(&directory, &*stored.store, &roles, Some(&company)).await?;
        drop(directory);
        self.learn_directory(router).await?;
        self.take_over().await?;
        self.commit().await?;
        self.work(router).await
    }

    /// Ends only by failing.
    async fn work(&mut self, router: &Router) -> Result<()> {
        self.next_survey = Instant::now() + SURVEY;
        loop {
            if self.take_turn(router, self.next_survey).await?
                && self.stored.has_doubtful_forms.load(Ordering::Relaxed)
            {
                self.end_rollouts(router).await?;
            }
        }
    }

    /// Serves the engine if it has work by the deadline. Returns whether it has also surveyed.
    pub(super) async fn take_turn(&mut self, router: &Router, deadline: Instant) -> Result<bool> {
        let (engine, borrowers) = (&self.stored.engine, &self.stored.borrowers);
        let has_work = |it: &mut Engine| {
            (it.has_load() || it.has_new_systems() || it.has_commit() || !borrowers.is_empty())
                .then_some(())
        };
        if timeout_at(deadline, engine.next(has_work)).await.is_ok() {
            self.transact().await?;
        }
        let is_due = self.next_survey <= Instant::now();
        if is_due {
            self.next_survey = Instant::now() + SURVEY;
            self.survey(router).await?;
        }
        Ok(is_due)
    }
}
