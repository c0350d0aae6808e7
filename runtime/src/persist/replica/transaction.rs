//! One transaction: lock and load, let the engine work, commit.

use std::time::Duration;

use super::member::Member;
use crate::engine::{Directory, Fetch, Fetched, Scope, SqlEmission};
use crate::persist::commitments::timeline;
use crate::persist::loan::Borrower;
use crate::persist::marks::{self, ErasedSearches};
use crate::persist::records;
use crate::store::notes::{self, DirectoryNote, Note, ReplicaNote, Retry, SystemNote};
use crate::store::{ROSTER, Row, Search, Write, WriteBuffer};
use crate::{Error, Result, clock};

/// How long a transaction keeps its locks for a caller that is slow to wake. That one asks again.
const PATIENCE: Duration = Duration::from_millis(100);

impl Member {
    pub(super) async fn transact(&mut self) -> Result<()> {
        let engine = self.stored.engine.clone();
        let (fetches, has_new_systems) = {
            let mut engine = engine.lock();
            (engine.poll_load(), engine.has_new_systems())
        };
        if fetches.is_some() || has_new_systems {
            self.load(fetches, has_new_systems).await?;
            self.stored.let_load_be_used(PATIENCE).await;
        }
        self.commit().await?;
        match self.stored.borrowers.next() {
            Some(borrower) => self.lend(borrower).await,
            None => Ok(()),
        }
    }

    /// The user's statements come first, and the locks of the enactments last. So no replica
    /// waits for one of the user's rows while it has an enactment that another may need.
    async fn lend(&mut self, borrower: Borrower) -> Result<()> {
        let Some(mut closing) = borrower.serve(self.session()?).await else {
            return self.session()?.roll_back().await;
        };
        let sent = match self.emit(&mut closing.set).await {
            Ok(sent) => sent,
            Err(error) => {
                closing.conclude(Err(error));
                return self.session()?.roll_back().await;
            }
        };
        let committed = self.commit().await;
        closing.conclude(committed.as_ref().map(|()| sent).map_err(|error| {
            Error::new(format!(
                "the store failed during the commit, and has both the SQL and the messages, or neither: {error}"
            ))
        }));
        committed
    }

    async fn emit(&mut self, set: &mut SqlEmission) -> Result<usize> {
        let (engine, directory) = (self.stored.engine.clone(), self.stored.engine.directory());
        let fetches = engine.lock().fetches_for(set);
        let found = self.lock(&directory, &fetches, None).await?;
        let mut loaded = Vec::new();
        for (fetch, rows) in fetches.into_iter().zip(found) {
            let news = news(&directory, &fetch, &rows)?;
            loaded.push((fetch, news));
        }
        (engine.update()).handle_loaded_sql_emission(clock::instant(), loaded, set)
    }

    /// All the locks are taken at once, so that no two transactions wait for each other.
    async fn load(&mut self, fetches: Option<Vec<Fetch>>, has_new_systems: bool) -> Result<()> {
        let directory = self.stored.engine.directory();
        let (wanted, roster) = (fetches.as_deref(), has_new_systems.then_some(ROSTER));
        let found = self
            .lock(&directory, wanted.unwrap_or_default(), roster)
            .await?;
        if has_new_systems {
            self.record_systems().await?;
        }
        if let Some(fetches) = fetches {
            let loaded = fetches.into_iter().zip(found).map(|(fetch, rows)| {
                let news = news(&directory, &fetch, &rows);
                (fetch, news.map_err(|it| self.stored.load_fault(&it)))
            });
            self.stored.report_loaded(loaded.collect()).await;
        }
        Ok(())
    }

    /// Locks the scopes, and one more name, and returns the rows of each.
    async fn lock(
        &mut self,
        directory: &Directory,
        fetches: &[Fetch],
        also: Option<&str>,
    ) -> Result<Vec<Vec<Row>>> {
        let (mut names, mut searches): (Vec<_>, _) =
            fetches.iter().map(|it| request(directory, it)).unzip();
        names.extend(also.map(str::to_owned));
        let erased = ErasedSearches::add_to(&mut searches);
        Ok(erased.merge(self.session()?.lock(names, searches).await?))
    }

    /// Replicas may add the same system at once, and only the first may begin its enactments. So
    /// this needs the roster's lock.
    pub(super) async fn record_systems(&mut self) -> Result<()> {
        let stored = SystemNote::all(&*self.stored.store).await?;
        let systems = self.stored.engine.lock().poll_new_systems();
        for system in systems {
            let (name, note) = (&system.entry.name, records::system_note(&system.entry));
            match stored.get(&**name) {
                None => {
                    (self.writes).extend([note.put(name), DirectoryNote::changed()]);
                    (self.stored.engine.update()).handle_new_system(clock::instant(), system);
                }
                Some(other) if !other.agrees_with(&note) => tracing::error!(
                    agent = self.stored.engine.directory().own_name(),
                    "another replica has added a different system called `{name}`; restart this one"
                ),
                Some(_) if system.is_new_role => {
                    (self.stored.engine.update()).handle_new_system(clock::instant(), system);
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    pub(super) async fn commit(&mut self) -> Result<()> {
        let (stored, number) = (self.stored.clone(), self.session()?.replica());
        let commit = stored.engine.update().begin_commit(clock::instant());
        let (mut writes, mut notes) = (std::mem::take(&mut self.writes), stored.take_notes());
        writes.extend_from_slice(&notes);
        // A request to retry stands if this fails. A peer stays in memory, and so must be written.
        notes.retain(|it| !matches!(it, Write::Delete(key) if key.starts_with(Retry::PREFIX)));
        let has_changed = !notes.is_empty() || !commit.parties.is_empty();
        writes.extend(has_changed.then(DirectoryNote::changed));

        let directory = stored.engine.directory();
        let mut buffer = WriteBuffer::default();
        crate::persist::writes::write(&directory, &commit, Some(number), &mut buffer);
        writes.extend(buffer.to_writes());
        stored.feed.write_outcomes(&commit, &mut writes);
        // One tally that all replicas wrote would make their commits wait for one another.
        for (id, role) in directory.roles() {
            let messages = commit.history.messages().filter(|it| it.0 == id);
            let opened: i64 = messages.map(|it| it.2.opened).sum();
            if opened != 0 {
                *self.opened.or_default(records::role_name(role)) += opened;
                writes.push(self.roster_entry(number));
            }
        }
        drop(directory);
        let outcome = self.session()?.commit(writes.into()).await;
        outcome.inspect_err(|_| stored.write_again(notes))?;
        stored.report_commit();
        Ok(())
    }

    pub(super) fn roster_entry(&self, number: u64) -> Write {
        let opened = self.opened.clone();
        ReplicaNote { opened }.put(&notes::numbered(number))
    }
}

/// The name of a scope's lock, and the search for what memory lacks.
///
/// Rows are added under the lock, so those of one scope are in order. The last known one is asked
/// for again, since its absence tells that the enactment has been forgotten.
fn request(directory: &Directory, fetch: &Fetch) -> (String, Search) {
    let search = Search {
        after: fetch.cursor.saturating_sub(1),
        ..records::search(directory, &fetch.scope)
    };
    let name = match &fetch.scope {
        Scope::Enactment(key) => records::lock_name(&records::enactment_name(directory, key)),
        Scope::Role(role) => records::role_name(&directory[*role]),
    };
    (name, search)
}

/// What other replicas have added. They have run its handlers.
fn news(directory: &Directory, fetch: &Fetch, rows: &[Row]) -> Result<Fetched> {
    if let (Scope::Enactment(_), Some(ending)) = (&fetch.scope, marks::ending(rows)) {
        return Ok(Fetched::Ended(ending));
    }
    let is_stored = (rows.first()).is_some_and(|(first, _)| [0, *first].contains(&fetch.cursor));
    let new = &rows[rows.partition_point(|(position, _)| *position <= fetch.cursor)..];
    // Such a row is read again, by when this replica may have heard of its system.
    let unknown = (new.iter()).find(|(_, it)| directory.system(&it.enactment.system).is_err());
    Ok(Fetched::News {
        timeline: timeline(directory, fetch.role, new)?,
        cursor: (unknown.map(|(position, _)| position - 1)).or(rows.last().map(|it| it.0)),
        is_forgotten: !is_stored,
        abandoned: records::abandoned(directory, fetch.role, new)?,
    })
}
