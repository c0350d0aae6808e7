//! The public handle to an agent's history.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fmt;
use std::ops::ControlFlow::{self, Continue};
use std::path::Path;
use std::sync::Weak;

use serde::Serialize;

use super::ending::Action;
use super::filter::Filter;
use super::index::Head;
use super::listing::Listing;
use super::ordering::Access;
use super::pages::{CommitmentPage, Cursor, Page};
use super::reader::Reader;
use super::report::{CommitmentReport, Report, Waiting};
use super::scan::{Count, Scan};
use super::scrub;
use crate::persist::description::OtherVersions;
use crate::persist::persistence::Persistence;
use crate::persist::records;
use crate::presence::Presence;
use crate::store::notes::{self, Note, TaskNote};
use crate::store::{Location, Purpose};
use crate::{Error, Parked, Result, SetupError, Timestamp};

/// What is in an agent's store, and the means to end what is stuck there.
///
/// [`Agent::history`](crate::Agent::history) gives one for a running agent, and
/// [`open`](Self::open) one for a store whether or not its agent runs. Every method fails if the
/// store cannot be read or written, or if the agent has none or has stopped.
#[derive(Clone)]
pub struct History(pub(super) Access);

/// An agent that is or has been a member of a `many` role.
#[doc(hidden)]
#[derive(Serialize)]
pub struct Member {
    pub system: String,
    pub role: String,
    pub agent: String,
    pub state: &'static str,
    /// How many messages to it in that system have not been acknowledged.
    pub unanswered: u64,
}

#[allow(clippy::missing_errors_doc, reason = "the type says when they fail")]
impl History {
    pub(crate) fn of(agent: Option<Weak<dyn Persistence>>) -> Self {
        Self(Access::Agent(agent))
    }

    /// Opens a SQLite file, or a `postgres://` URL.
    ///
    /// # Errors
    /// If the store is missing, is no agent's, or is of a newer format.
    pub async fn open(path_or_url: impl AsRef<OsStr>) -> Result<Self, SetupError> {
        let location = Location::new(path_or_url.as_ref(), Path::new(""));
        let store = location.open(Purpose::Visit).await?;
        Ok(Self(Access::Visit(store, location)))
    }

    /// At most `limit` of the enactments that match, and at least one if there is any. For the
    /// first page `after` is the default, and for each other it is the [`next`](Page::next) of the last.
    pub async fn enactments(&self, filter: &Filter, after: Cursor, limit: usize) -> Result<Page> {
        let store = self.0.store()?;
        Page::fill(Listing::new(&*store, filter, after.start()).await?, limit).await
    }

    /// How many open enactments wait on each agent, for each message. They are in order of agent.
    pub async fn waiting(&self) -> Result<Vec<Waiting>> {
        let mut all = BTreeMap::new();
        for it in self.counts(&Filter::default()).await? {
            for (agent, message) in it.subject.moves {
                let key = (agent, it.subject.protocol.clone(), message);
                let (count, since) = all.entry(key).or_insert((0, it.since));
                (*count, *since) = (*count + it.entries, it.since.min(*since));
            }
        }
        let waiting = all
            .into_iter()
            .map(|((agent, protocol, message), (count, since))| {
                Ok(Waiting {
                    agent,
                    protocol,
                    message,
                    count,
                    since: Timestamp::from_millisecond(since)?,
                })
            });
        waiting.collect()
    }

    /// How many enactments are open. One may wait on several agents, or on none.
    pub async fn count_open(&self) -> Result<u64> {
        let counts = self.counts(&Filter::default()).await?;
        Ok(counts.iter().map(|it| it.entries).sum())
    }

    /// At most `limit` of the commitments that match, as of now, in the order in which their
    /// enactments began. For the first page `after` is the default, and for each other it is the
    /// [`next`](CommitmentPage::next) of the last.
    pub async fn commitments(
        &self,
        filter: &Filter,
        after: Cursor,
        limit: usize,
    ) -> Result<CommitmentPage> {
        let (store, filter) = (self.0.store()?, of_commitments(filter));
        let listing = Listing::new(&*store, &filter, after.start()).await?;
        CommitmentPage::fill(listing.without_deliveries(), &filter, after, limit).await
    }

    /// How many commitments match, as of now. The index answers this, unless the filter has `keys`,
    /// `abandoned` or `set_aside`, in which case each enactment that matches is read.
    pub async fn count_commitments(&self, filter: &Filter) -> Result<u64> {
        let filter = &of_commitments(filter);
        if filter.keys.is_empty() && !filter.abandoned && !filter.set_aside {
            return Ok(self.counts(filter).await?.iter().map(|it| it.entries).sum());
        }
        let mut count = 0;
        let add = |_| {
            count += 1;
            Ok(())
        };
        self.each_commitment(filter, || Continue(()), add).await?;
        Ok(count)
    }

    async fn counts(&self, filter: &Filter) -> Result<Vec<Count>> {
        let store = &*self.0.store()?;
        let (head, mut reader) = (Head::read(store).await?, Reader::new(store).await?);
        let scan = Scan::new(store, &mut reader, head, filter, 0).await?;
        scan.counts().await
    }

    /// The work that has failed too often, and the messages that peers have refused.
    pub async fn parked(&self) -> Result<Vec<Parked>> {
        let store = &*self.0.store()?;
        let tasks = TaskNote::containing(store, TaskNote::IS_PARKED).await?;
        let reader = Reader::new(store).await?;
        let parked = tasks.into_iter().filter_map(|(id, task)| {
            let versions = reader.versions(&task.protocol, &task.role);
            records::parked_note(task, id.parse().ok()?, versions.iter().map(|it| &*it.0))
        });
        Ok(parked.collect())
    }

    /// Has the agent try parked work again: within seconds if it is running, or else when it starts.
    ///
    /// # Errors
    /// Also if nothing is parked under one of the numbers. None is then tried again.
    pub async fn retry(&self, ids: &[u64]) -> Result<()> {
        self.parked_tasks(ids).await?;
        let requests = ids
            .iter()
            .map(|&id| notes::Retry {}.put(&notes::numbered(id)));
        self.0.store()?.commit(requests.collect()).await?;
        self.0.prompt()
    }

    /// Drops parked work for good. A message among it is still shown as refused or undelivered.
    ///
    /// # Errors
    /// Also if nothing is parked under one of the numbers. None is then dropped.
    pub async fn discard(&self, ids: &[u64]) -> Result<()> {
        let tasks = self.parked_tasks(ids).await?;
        let mut reader = Reader::new(&*self.0.store()?).await?;
        let mut homes = BTreeMap::<_, Vec<_>>::new();
        for (id, task) in ids.iter().zip(&tasks) {
            homes.entry(reader.home_of(task)).or_default().push(*id);
        }
        let homes: Vec<_> = homes.into_iter().collect();
        // A task goes in the order that has its enactment, so that its message is marked there.
        for batch in homes.chunks(Access::BATCH) {
            let ids: BTreeSet<_> = batch.iter().flat_map(|it| it.1.clone()).collect();
            let names: Vec<_> = batch.iter().filter_map(|it| it.0.clone()).collect();
            self.0.order(&Action::Discard(ids), &names).await?;
        }
        Ok(())
    }

    /// Gives up the enactments that match, and returns how many that is. Their handlers, deadlines
    /// and resends stop, and nothing more is sent or accepted in them. Their peers are not told.
    ///
    /// If this is cancelled, they may still be abandoned.
    ///
    /// # Errors
    /// Also if the filter has no condition.
    pub async fn abandon(&self, filter: &Filter, reason: &str) -> Result<usize> {
        self.end(filter, Action::Abandon(reason.to_owned())).await
    }

    /// Removes the enactments that match, with their work, and returns how many that is. A digest of
    /// their keys stays, so that nothing more is sent or accepted under those. A SQLite file is
    /// rewritten before this returns, which holds up its agent's commits.
    ///
    /// If this is cancelled, they may still be erased.
    ///
    /// # Errors
    /// Also if the filter has no condition, or if the rules of one's role look across enactments,
    /// since they need every one. None is then erased.
    pub async fn erase(&self, filter: &Filter) -> Result<usize> {
        scrub::renew(&*self.0.store()?).await?;
        let count = self.end(filter, Action::Erase).await?;
        self.0.await_scrub().await?;
        Ok(count)
    }

    async fn end(&self, filter: &Filter, action: Action) -> Result<usize> {
        if filter.is_empty() {
            return Err(Error::permanent(
                "the filter has no condition, so this would end every enactment; set `keys`, or \
                 `protocol` if you mean all of one protocol's",
            ));
        }
        let store = self.0.store()?;
        let (mut listing, mut names) = (Listing::new(&*store, filter, 0).await?, Vec::new());
        while let Some(found) = listing.next(|| Continue(())).await? {
            let is_erasing = matches!(action, Action::Erase);
            if is_erasing && !listing.reader.is_confined(&found.name) {
                return Err(Error::permanent(format!(
                    "the rules of `{}` in `{}` look across enactments, so erasing one could let the \
                     agent bind a parameter twice; it can be abandoned",
                    found.name.role, found.name.protocol
                )));
            }
            names.extend((is_erasing || found.report.abandoned.is_none()).then_some(found.name));
        }
        if !names.is_empty() {
            self.0.order(&action, &names).await?;
        }
        Ok(names.len())
    }

    async fn parked_tasks(&self, ids: &[u64]) -> Result<Vec<TaskNote>> {
        let tasks = TaskNote::containing(&*self.0.store()?, TaskNote::IS_PARKED).await?;
        let task = |id: &u64| {
            let task = tasks
                .get(&notes::numbered(*id))
                .filter(|it| it.error.is_some());
            (task.cloned())
                .ok_or_else(|| Error::permanent(format!("nothing is parked under the number {id}")))
        };
        ids.iter().map(task).collect()
    }
}

/// For the command line. These change without notice.
#[doc(hidden)]
#[allow(clippy::missing_errors_doc, reason = "the type says when they fail")]
impl History {
    /// Calls `each` for all that match, and `looked` for all that are looked at, until that breaks.
    pub async fn each(
        &self,
        filter: &Filter,
        mut looked: impl FnMut() -> ControlFlow<()>,
        mut each: impl FnMut(Report) -> Result<()>,
    ) -> Result<()> {
        let store = self.0.store()?;
        let mut listing = Listing::new(&*store, filter, 0).await?;
        while let Some(found) = listing.next(&mut looked).await? {
            each(found.report)?;
        }
        Ok(())
    }

    /// The same, for commitments.
    pub async fn each_commitment(
        &self,
        filter: &Filter,
        mut looked: impl FnMut() -> ControlFlow<()>,
        mut each: impl FnMut(CommitmentReport) -> Result<()>,
    ) -> Result<()> {
        let (store, filter) = (self.0.store()?, of_commitments(filter));
        let mut listing = Listing::new(&*store, &filter, 0)
            .await?
            .without_deliveries();
        while let Some(found) = listing.next(&mut looked).await? {
            let all = found.report.commitments.into_iter();
            (all.filter(|it| filter.admits_commitment(it))).try_for_each(&mut each)?;
        }
        Ok(())
    }

    /// How many enactments the agent's versions of its protocols could not read when they took over.
    pub async fn count_set_aside(&self) -> Result<u64> {
        let versions = OtherVersions::all(&*self.0.store()?).await?;
        Ok(versions.values().map(|it| it.set_aside).sum())
    }

    /// In order of system, role and name.
    pub async fn members(&self) -> Result<Vec<Member>> {
        let (store, mut unanswered) = (&*self.0.store()?, BTreeMap::<_, u64>::new());
        for task in TaskNote::containing(store, TaskNote::SENDS)
            .await?
            .into_values()
        {
            if let (notes::StoredKind::Send(peer), Some(subject)) = (task.kind, task.subject) {
                *unanswered.entry((subject.system, peer)).or_default() += 1;
            }
        }
        let all = notes::MemberNote::all(store).await?.into_values();
        let members = all.map(|note| Member {
            unanswered: *(unanswered.get(&(note.system.clone(), note.agent.clone()))).unwrap_or(&0),
            state: match note.presence {
                Presence::Present => "present",
                Presence::Finishing => "finishing",
                Presence::Gone => "gone",
            },
            system: note.system,
            role: note.role,
            agent: note.agent,
        });
        Ok(members.collect())
    }
}

fn of_commitments(filter: &Filter) -> Filter {
    Filter {
        has_commitment: true,
        ..filter.clone()
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").finish_non_exhaustive()
    }
}
