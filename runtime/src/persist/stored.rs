//! What every agent with a store has and does, whether or not it shares the store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;

use super::feed::Feed;
use super::forms::FormFinder;
use super::handle::EngineHandle;
use super::loan::{Borrowers, Loan};
use super::operating::Indexer;
use super::{records, rows};
use crate::adapter::Instance;
use crate::config::{Config, Peer};
use crate::engine::{Awaits, Directory, Fault, Lookup, MessageId, SystemId, Touched};
use crate::store::notes::{Note, PeerNote};
use crate::store::{Search, Store, Write, walk};
use crate::sync::lock;
use crate::{Error, Result, clock};

/// How long a store that has failed is left before it is tried again.
pub(super) const PAUSE: Duration = Duration::from_secs(1);
/// A longer one might overflow the clock.
const LONGEST_LOAN: Duration = Duration::from_hours(24);
/// A search for a few matches reads the first of these numbers of rows, then more and more.
const PAGES: (usize, usize) = (16, 4096);

pub(crate) struct Stored {
    pub(super) store: Arc<dyn Store>,
    pub(super) engine: Arc<EngineHandle>,
    pub(crate) feed: Arc<Feed>,
    pub(super) borrowers: Borrowers,
    /// How long a complete enactment is kept.
    pub(super) keep: Option<Duration>,
    /// How long one that is not complete is.
    pub(super) keep_idle: Option<Duration>,
    /// Tells the agent that an operator's request is in the store.
    pub(super) requested: Notify,
    /// For an agent that has the store to itself: what the index has still to look at, and whether
    /// any enactment has been erased.
    pub(super) recent: Arc<Mutex<Touched>>,
    pub(super) has_erased: AtomicBool,
    /// The one that brought the index up to date as the agent started, until upkeep takes it.
    pub(super) indexer: Mutex<Option<Indexer>>,
    /// Whether replicas of another version may have left forms that are enabled no longer.
    pub(super) has_doubtful_forms: AtomicBool,
    /// What goes into the next commit besides the engine's changes.
    notes: Mutex<Vec<Write>>,
}

impl Stored {
    pub(super) fn new(store: Arc<dyn Store>, engine: Arc<EngineHandle>, config: &Config) -> Self {
        let notes = Mutex::default();
        Self {
            feed: Arc::new(Feed::new(store.clone(), engine.clone())),
            store,
            engine,
            borrowers: Borrowers::new(config.limits.transaction.min(LONGEST_LOAN)),
            keep: config.keep,
            keep_idle: config.keep_idle,
            requested: Notify::new(),
            recent: Arc::default(),
            has_erased: AtomicBool::new(false),
            indexer: Mutex::default(),
            has_doubtful_forms: AtomicBool::new(false),
            notes,
        }
    }

    /// Joins the line for the store's transaction.
    pub(crate) fn borrow_transaction(&self) -> Loan {
        let loan = self.borrowers.join();
        self.engine.update().request_commit();
        loan
    }

    /// Has these written by the next commit.
    pub(super) fn write(&self, notes: impl IntoIterator<Item = Write>) {
        lock(&self.notes).extend(notes);
        self.engine.update().request_commit();
    }

    /// The same for writes that end or remove enactments, which the index must then look for.
    pub(super) fn write_for_index(&self, writes: Vec<Write>) {
        {
            // Both at once, or the indexer could pass them by before it is told, or look too soon.
            let mut recent = lock(&self.recent);
            lock(&self.notes).extend(writes);
            recent.lose_count();
        }
        self.engine.update().request_commit();
    }

    /// Puts back the notes of a commit that has failed, ahead of any later ones.
    pub(super) fn write_again(&self, notes: Vec<Write>) {
        lock(&self.notes).splice(..0, notes);
    }

    pub(super) fn take_notes(&self) -> Vec<Write> {
        std::mem::take(&mut lock(&self.notes))
    }

    pub(super) fn remember_peer(&self, name: &str, peer: Option<&Peer>) {
        self.write([peer.map_or_else(|| PeerNote::delete(name), |it| it.note().put(name))]);
    }

    /// Waits until the jobs and callers that the last load was for have used it, or for this long.
    pub(super) async fn let_load_be_used(&self, patience: Duration) {
        let used = (self.engine).next(|engine| (!engine.has_unused_load()).then_some(()));
        _ = tokio::time::timeout(patience, used).await;
    }

    /// Releases what has waited for the commit.
    pub(super) fn report_commit(&self) {
        self.engine.update().handle_committed(clock::instant());
        self.feed.handle_committed();
    }

    pub(super) fn report_failure(&self, error: &Error) {
        self.log(
            error,
            "the store failed; nothing is sent until it works again",
        );
        self.engine.update().handle_store_failure();
    }

    /// Why an enactment could not be loaded, as the engine takes it.
    pub(super) fn load_fault(&self, error: &Error) -> Fault {
        let mut fault = Fault::from(error.to_string());
        if rows::OtherVersion::is_cause_of(error) {
            fault.awaits = Awaits::Version;
        } else {
            self.log(error, "an enactment cannot be read");
        }
        fault
    }

    pub(super) fn log(&self, error: &Error, what: &str) {
        let directory = self.engine.directory();
        tracing::error!(agent = directory.own_name(), %error, "{what}");
    }

    /// Answers a lookup from the store, once that has all that has happened so far.
    pub(super) async fn find(&self, lookup: &Lookup<'_>) -> Result<Vec<Instance>> {
        self.engine.committed().await?;
        self.find_committed(lookup).await
    }

    /// Answers a lookup from what the store has now.
    pub(crate) async fn find_committed(&self, lookup: &Lookup<'_>) -> Result<Vec<Instance>> {
        if !self.engine.directory()[lookup.role].is_evictable {
            return Err(Error::permanent(
                "on a replica, a role whose rules span enactments cannot be queried after the first \
                 SQL statement; make the query before it",
            ));
        }
        let found = self.find_after(lookup, 0).await?;
        Ok(found.into_iter().map(|(_, it)| it).collect())
    }

    /// The same from after a position, with the position of each. The role must be evictable.
    pub(crate) async fn find_after(
        &self,
        lookup: &Lookup<'_>,
        after: u64,
    ) -> Result<Vec<(u64, Instance)>> {
        let version = self.engine.lock().cache_version();
        let (mut search, has_one_system) = {
            let directory = self.engine.directory();
            (
                search_for(&directory, lookup),
                directory.systems().len() == 1,
            )
        };
        search.after = after;
        let is_narrow = search.keys.is_some() || (search.system.is_some() && !has_one_system);
        let mut found = Vec::new();
        loop {
            let mut rows = walk::search(&*self.store, search.clone()).await?;
            let directory = self.engine.directory();
            let next = search.limit.filter(|limit| rows.len() == *limit);
            let last = rows.last().map(|(position, _)| *position);
            if lookup.forms && self.has_doubtful_forms.load(Ordering::Relaxed) {
                let finder = FormFinder::new(&directory, lookup.role);
                finder.retain_enabled(&*self.store, &mut rows).await?;
            }
            let mut page = Vec::with_capacity(rows.len());
            for row in rows.chunks(1) {
                let read = records::readable(&directory, lookup.role, row, lookup.forms)?;
                page.extend(read.into_iter().map(|it| (row[0].0, it)));
            }
            if lookup.forms && !is_narrow && search.after == 0 && next.is_none() {
                let all: Vec<_> = page.iter().map(|(_, it)| it.clone()).collect();
                let (mut engine, message) = (self.engine.lock(), lookup.query.message);
                if engine.cache_version() == version {
                    engine.handle_stored_forms(lookup.role, MessageId::new(message), &all);
                }
            }
            page.retain(|(_, it)| lookup.query.matches(it));
            if lookup.forms {
                let engine = self.engine.lock();
                page.retain(|(_, it)| engine.is_open(lookup.role, it));
            }
            found.extend(page.into_iter().take(lookup.limit - found.len()));
            match next.zip(last) {
                Some((limit, last)) if found.len() < lookup.limit => {
                    (search.after, search.limit) = (last, Some(PAGES.1.min(limit * 4)));
                }
                _ => return Ok(found),
            }
        }
    }
}

/// Narrows by all that a store knows of: the system, and the keys that name an enactment.
fn search_for(directory: &Directory, lookup: &Lookup<'_>) -> Search {
    let (role, query) = (&directory[lookup.role], &lookup.query);
    let schema = role.schema(MessageId::new(query.message));
    let given = |&key: &usize| {
        let mut values = query.values.iter();
        let (_, value) = values.find(|(slot, _)| schema.slot(key) == Some(*slot))?;
        Some((key, *value))
    };
    let keys: Option<Vec<_>> = role.common_keys.iter().map(given).collect();
    Search {
        forms: lookup.forms,
        system: (query.system).map(|it| directory[SystemId::new(it)].name.clone()),
        keys: keys.map(|keys| rows::canonical(&role.protocol, keys.into_iter()).into()),
        message: Some(schema.name.clone()),
        limit: (lookup.limit < usize::MAX).then(|| lookup.limit.clamp(PAGES.0, PAGES.1)),
        ..records::role_search(role)
    }
}
