//! An agent that has a store to itself. What is in memory stays true, so loads and commits go on
//! side by side, and the engine judges further messages while a commit syncs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Poll, ready};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::sleep;

use super::commitments::timeline;
use super::handle::EngineHandle;
use super::loan::{Borrower, Closing};
use super::marks::{self, ErasedSearches, HasErased};
use super::persistence::Persistence;
use super::stored::{PAUSE, Stored};
use super::{overflow, records, recovery, upkeep};
use crate::adapter::Instance;
use crate::config::{Config, Peer};
use crate::engine::{Engine, Fetch, Fetched, Lookup, Setup, Storage};
use crate::kqml::Router;
use crate::store::notes::{self, Note};
use crate::store::{Row, Store, Transaction, Write, WriteBuffer};
use crate::sync::lock;
use crate::transport::Endpoint;
use crate::{Error, Result, SetupError, Uuid, clock};

const STORAGE: Storage = Storage {
    is_durable: true,
    loads_expire: false,
    // Half of a peer's window, so that the peer has the other half to work on.
    batch: 128,
};

/// How long a commit waits for a caller that is slow to use what has been loaded for it.
const PATIENCE: Duration = Duration::from_millis(1);

pub(super) struct SingleStore(Stored);

impl SingleStore {
    pub(super) async fn open(
        setup: Setup,
        config: &Config,
        store: Arc<dyn Store>,
        endpoint: &Endpoint,
    ) -> Result<Self, SetupError> {
        let mut engine = Engine::new(setup, STORAGE);
        let failed = |it| config.store_failed(&it);
        let notes = recovery::recover(&mut engine, &*store, config, endpoint, None).await?;
        let parked = (recovery::resume_tasks(&mut engine, &*store).await).map_err(failed)?;
        let has_erased = (HasErased::get(&*store, "").await).map_err(failed)?;
        if let Some(builtin) = store.builtin() {
            // This also upgrades a file of an older format, which could take no commit.
            builtin.settle().await.map_err(failed)?;
            let erased = has_erased
                .as_ref()
                .map_or(Uuid::nil(), HasErased::highest_key);
            (recovery::bound_keys(&mut engine, builtin, erased).await).map_err(failed)?;
            // The index needs to know the agent of any role that a system has gained.
            let is_system = |it: &&Write| matches!(it, Write::Put(key, _) if key.starts_with(notes::SystemNote::PREFIX));
            (store
                .commit(notes.iter().filter(is_system).cloned().collect())
                .await)
                .map_err(failed)?;
        }
        let indexer = upkeep::update_index(&store).await;
        let stored = Stored::new(store, EngineHandle::new(engine, None), config);
        *lock(&stored.indexer) = Some(indexer);
        stored
            .has_erased
            .store(has_erased.is_some(), Ordering::Relaxed);
        stored.write(notes.into_iter().chain(parked));
        Ok(Self(stored))
    }

    async fn serve_loads(&self) {
        loop {
            let fetches = self.0.engine.next(Engine::poll_load).await;
            let mut outcomes = Vec::new();
            match self.search(&fetches).await {
                Ok(found) => outcomes.extend(found.into_iter().map(Ok)),
                // One enactment that cannot be read must not hold up the others.
                Err(_) => {
                    for fetch in fetches.chunks(1) {
                        let found = self.search(fetch).await;
                        outcomes.push(found.map(|mut it| it.pop().unwrap_or_default()));
                    }
                }
            }
            let directory = self.0.engine.directory();
            let loaded = fetches.into_iter().zip(outcomes).map(|(fetch, rows)| {
                let read = rows.and_then(|rows| match marks::ending(&rows) {
                    Some(ending) => Ok(Fetched::Ended(ending)),
                    None => timeline(&directory, fetch.role, &rows).map(Fetched::Evicted),
                });
                (fetch, read.map_err(|it| self.0.load_fault(&it)))
            });
            self.0.report_loaded(loaded.collect()).await;
        }
    }

    async fn search(&self, fetches: &[Fetch]) -> Result<Vec<Vec<Row>>> {
        let directory = self.0.engine.directory();
        let searches = fetches
            .iter()
            .map(|it| records::search(&directory, &it.scope));
        let mut searches = searches.collect();
        let has_erased = self.0.has_erased.load(Ordering::Relaxed);
        let erased = has_erased.then(|| ErasedSearches::add_to(&mut searches));
        let (count, found) = (Vec::len(&searches), self.0.store.search(searches).await?);
        if found.len() != count {
            return Err(Error::new("the store did not answer each search once"));
        }
        Ok(erased.unwrap_or_default().merge(found))
    }

    async fn serve_commits(&self) {
        let (engine, borrowers) = (&self.0.engine, &self.0.borrowers);
        // It is kept for its room.
        let mut spare = WriteBuffer::default();
        loop {
            let is_due = |it: &mut Engine| (it.has_commit() || it.has_new_systems()).then_some(());
            engine.next(is_due).await;
            let mut lent = match borrowers.next() {
                Some(borrower) => self.lend(borrower).await,
                None => None,
            };
            let writes = Arc::new(self.next_writes(spare).await);
            while let Err(error) = match &mut lent {
                Some((transaction, ..)) => transaction.commit(writes.to_writes().collect()).await,
                None if writes.is_empty() => Ok(()),
                None => self.0.store.commit_buffer(writes.clone()).await,
            } {
                self.0.report_failure(&error);
                if let Some((_, closing, _)) = lent.take_if(|_| error.is_permanent()) {
                    self.give_up(&error);
                    return closing.conclude(Err(error));
                }
                sleep(PAUSE).await;
            }
            self.0.report_commit();
            spare = Arc::into_inner(writes).unwrap_or_default();
            spare.clear();
            if let Some((_, closing, sent)) = lent {
                closing.conclude(Ok(sent));
            }
            if !borrowers.is_empty() {
                engine.update().request_commit();
            }
            // The driver now sends and reads, so that what has just come shares the next sync.
            tokio::task::yield_now().await;
        }
    }

    /// Returns the open transaction and the number of messages, if the engine has taken those.
    async fn lend(&self, borrower: Borrower) -> Option<(Box<dyn Transaction>, Closing, usize)> {
        let mut transaction = match self.0.store.begin_users_sql().await {
            Ok(transaction) => transaction,
            Err(error) => {
                borrower.refuse(error.to_string());
                return None;
            }
        };
        let mut closing = borrower.serve(&mut *transaction).await?;
        let sent = self.0.engine.until(|engine, waiter| {
            ready!(engine.hold(waiter, || closing.set.instances()))?;
            Poll::Ready(engine.handle_sql_emission(clock::instant(), &mut closing.set))
        });
        match sent.await {
            Ok(sent) => Some((transaction, closing, sent)),
            Err(error) => {
                closing.conclude(Err(error));
                None
            }
        }
    }

    /// Memory has messages whose SQL is lost. None has been sent, and a restart forgets them.
    fn give_up(&self, error: &Error) {
        (self.0).log(error, "the agent stops, and loses nothing; start it again");
        self.0.engine.update().handle_failure(error.to_string());
        self.0.engine.begin_stopping();
    }

    async fn next_writes(&self, mut buffer: WriteBuffer) -> WriteBuffer {
        // Otherwise a handler that begins an enactment would take a sync of its own.
        self.0.let_load_be_used(PATIENCE).await;
        let mut writes = Vec::new();
        let commit = self.0.engine.next(|engine| {
            for system in engine.poll_new_systems() {
                writes.push(records::system_note(&system.entry).put(&system.entry.name));
                engine.handle_new_system(clock::instant(), system);
            }
            let commit = engine.poll_commit(clock::instant())?;
            if self.0.store.builtin().is_some() {
                engine.note_touched(&commit, &mut lock(&self.0.recent));
            }
            Some(commit)
        });
        let (commit, directory) = (commit.await, self.0.engine.directory());
        writes.append(&mut self.0.take_notes());
        buffer.append(&std::mem::take(&mut writes));
        super::writes::write(&directory, &commit, None, &mut buffer);
        self.0.feed.write_outcomes(&commit, &mut writes);
        for (id, role) in directory.roles() {
            if commit.history.messages().any(|it| it.0 == id) {
                let open = commit.open[id.index()].cast_signed();
                writes.push(notes::Tally { open }.put(&records::role_name(role)));
            }
        }
        buffer.append(&writes);
        buffer
    }
}

impl Persistence for SingleStore {
    fn engine(&self) -> &Arc<EngineHandle> {
        &self.0.engine
    }

    fn serve(self: Arc<Self>, _: Router) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let upkeep = upkeep::run(&self.0, upkeep::Requests::AreAllOurs);
            let refills = overflow::serve(&self.0);
            tokio::join!(biased; self.serve_loads(), refills, self.serve_commits(), upkeep);
        })
    }

    fn stored(&self) -> Option<&Stored> {
        Some(&self.0)
    }

    fn remember_peer(&self, name: &str, peer: Option<&Peer>) {
        self.0.remember_peer(name, peer);
    }

    fn find<'a>(&'a self, lookup: &'a Lookup<'_>) -> BoxFuture<'a, Result<Vec<Instance>>> {
        Box::pin(self.0.find(lookup))
    }
}
