//! The log of what has been committed, which consumers and the gateway read from a cursor.
//!
//! It is the store's table of messages, and a cursor is a position in that. An *outcome*, which is
//! a completion or a refusal, takes its place in the same order as a row of its enactment's twin.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::description::StoredProtocol;
use super::handle::EngineHandle;
use super::{records, rows};
use crate::adapter::Instance;
use crate::engine::{Commit, Directory, MessageId, RoleId, TaskChange, TaskKind};
use crate::schema::Protocol;
use crate::store::notes::Note;
use crate::store::{Entry, Row, Search, Store, Write, walk};
use crate::{Error, Json, Result, Stopped, Timestamp, clock, json};

/// Nothing tells a replica what the others commit, so a reader that waits looks this often.
const RECHECK: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    pub cursor: u64,
    pub kind: Kind,
    pub protocol: String,
    pub role: String,
    pub system: String,
    pub message: String,
    pub bindings: Json,
    pub keys: Json,
    pub time: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Received,
    Sent,
    Refused,
    Complete,
}

/// What an outcome's row has in place of bindings.
#[derive(Serialize, Deserialize)]
struct Outcome {
    bindings: Json,
    /// Why the message was refused. Without one, it has completed its enactment.
    reason: Option<String>,
}

/// Under the name of a consumer: the position of the last message that it has dealt with.
#[derive(Serialize, Deserialize)]
pub(super) struct Cursor {
    pub(super) after: u64,
}

impl Note for Cursor {
    const PREFIX: &str = "consumer/";
}

/// The position that every consumer has reached.
pub(super) async fn oldest_cursor(store: &dyn Store) -> Result<u64> {
    let cursors = Cursor::all(store).await?.into_values();
    Ok(cursors.map(|it| it.after).min().unwrap_or(u64::MAX))
}

/// Reads the table of messages in such a way that no row will later appear before the last.
/// Replicas commit out of order, so a gap between positions may yet be filled.
pub(super) async fn settled_rows(store: &dyn Store, search: &Search) -> Result<Vec<Row>> {
    let rows = walk::search(store, search.clone()).await?;
    let last = rows.last().map_or(search.after, |it| it.0);
    if !store.is_shared_by_replicas() || last - search.after == rows.len() as u64 {
        return Ok(rows);
    }
    store.await_writers().await?;
    let mut rows = walk::search(store, search.clone()).await?;
    rows.retain(|(position, _)| *position <= last);
    Ok(rows)
}

pub(crate) struct Feed {
    pub(super) store: Arc<dyn Store>,
    engine: Arc<EngineHandle>,
    commits: watch::Sender<()>,
    records_outcomes: AtomicBool,
}

impl Feed {
    pub(super) fn new(store: Arc<dyn Store>, engine: Arc<EngineHandle>) -> Self {
        Self {
            store,
            engine,
            commits: watch::Sender::new(()),
            records_outcomes: AtomicBool::new(false),
        }
    }

    pub(crate) fn record_outcomes(&self) {
        self.records_outcomes.store(true, Ordering::Relaxed);
    }

    /// Adds a commit's outcomes to its writes, if they are recorded.
    pub(super) fn write_outcomes(&self, commit: &Commit, out: &mut Vec<Write>) {
        if !self.records_outcomes.load(Ordering::Relaxed) {
            return;
        }
        let directory = self.engine.directory();
        let completing = commit.history.messages().filter(|it| it.2.completes);
        out.extend(completing.map(|(role, it, _)| outcome(&directory, role, it, None)));
        for (_, change) in commit.tasks.iter() {
            if let TaskChange::Put(task, Some(fault)) = change
                && let TaskKind::Send(_, instance) = &task.kind
            {
                out.push(outcome(&directory, task.role, instance, Some(&fault.text)));
            }
        }
    }

    /// Wakes the readers that wait.
    pub(super) fn handle_committed(&self) {
        if self.commits.receiver_count() > 0 {
            self.commits.send_replace(());
        }
    }

    /// At most `limit` of the events after a cursor. If there is none, it waits so long for one.
    pub(crate) async fn events(
        &self,
        mut after: u64,
        limit: usize,
        wait: Duration,
    ) -> Result<Vec<Event>> {
        let deadline = Instant::now() + wait;
        loop {
            match self.page(after, limit, deadline).await? {
                Some((events, last)) if events.is_empty() => after = last,
                page => return Ok(page.unwrap_or_default().0),
            }
        }
    }

    /// The events among the next rows, and the position of the last row, if any come in time.
    pub(crate) async fn page(
        &self,
        after: u64,
        limit: usize,
        deadline: Instant,
    ) -> Result<Option<(Vec<Event>, u64)>> {
        let mut commits = self.commits.subscribe();
        let search = Search {
            after,
            limit: Some(limit),
            ..Search::default()
        };
        loop {
            let rows = settled_rows(&*self.store, &search).await?;
            if let Some(&(last, _)) = rows.last() {
                return Ok(Some((self.read(rows).await?, last)));
            }
            if deadline <= Instant::now() {
                return Ok(None);
            }
            let recheck = (self.store.is_shared_by_replicas()).then(|| Instant::now() + RECHECK);
            tokio::select! {
                biased;
                () = self.engine.stopped() => return Err(Stopped.into()),
                _ = timeout_at(deadline.min(recheck.unwrap_or(deadline)), commits.changed()) => {}
            }
        }
    }

    /// The cursor of the last event so far. A store has only searches from the front, so this
    /// gallops to the end.
    pub(crate) async fn last_cursor(&self) -> Result<u64> {
        let (mut last, mut stride) = (0_u64, 1_u64);
        while stride > 0 {
            let search = Search {
                after: last.saturating_add(stride - 1),
                limit: Some(1),
                ..Search::default()
            };
            match walk::search(&*self.store, search).await?.pop() {
                Some((position, _)) => (last, stride) = (position, stride.saturating_mul(2)),
                None => stride /= 2,
            }
        }
        Ok(last)
    }

    /// A message that this version of its protocol cannot read is read by one that can.
    async fn read(&self, rows: Vec<Row>) -> Result<Vec<Event>> {
        let (directory, mut stored) = (self.engine.directory(), None);
        let mut events = Vec::with_capacity(rows.len());
        for (cursor, entry) in rows.into_iter().filter(|(_, it)| !it.is_mark()) {
            let (name, agent) = (&entry.enactment, directory.own_name());
            let (kind, bindings, reason) = if name.is_outcomes() {
                let Outcome { bindings, reason } = serde_json::from_str(&entry.bindings)?;
                let kind = reason.as_ref().map_or(Kind::Complete, |_| Kind::Refused);
                (kind, bindings, reason)
            } else {
                let role = records::role_named(&directory, &name.protocol, &name.role);
                let mut read = role.and_then(|it| message(&directory[it].protocol, agent, &entry));
                if read.is_none() {
                    if stored.is_none() {
                        stored = Some(StoredProtocol::all(&*self.store).await?);
                    }
                    let protocol = stored.as_ref().and_then(|it| it.get(&*name.protocol));
                    let mut versions = protocol.iter().flat_map(|it| &it.versions);
                    read = versions.find_map(|it| message(it, agent, &entry));
                }
                let (kind, bindings) = read.ok_or_else(|| {
                    Error::new(format!(
                        "no version of `{}` in the store can read its message at position {cursor}",
                        name.protocol
                    ))
                })?;
                (kind, bindings, None)
            };
            events.push(Event {
                cursor,
                kind,
                protocol: name.protocol.to_string(),
                role: name.played_role().to_owned(),
                system: name.system.to_string(),
                keys: name.keys.parse()?,
                time: Timestamp::from_millisecond(entry.time)?,
                message: entry.message,
                bindings,
                reason,
            });
        }
        Ok(events)
    }
}

fn message(protocol: &Protocol, agent: &str, entry: &Entry) -> Option<(Kind, Json)> {
    let role = protocol.role(&entry.enactment.role)?;
    let instance = rows::seen_by(protocol, role, 0, entry, false).ok()?;
    let is_sent = protocol.messages[instance.message()].sender == role
        && (instance.sending_member(protocol)).is_none_or(|it| it == agent);
    let kind = if is_sent { Kind::Sent } else { Kind::Received };
    Some((kind, json!(instance.bindings(protocol))))
}

fn outcome(directory: &Directory, role: RoleId, instance: &Instance, why: Option<&str>) -> Write {
    let key = records::key_of(directory, role, instance);
    let outcome = Outcome {
        bindings: json!(instance.bindings(&directory[role].protocol)),
        reason: why.map(str::to_owned),
    };
    Write::AddMessage(Entry {
        enactment: records::enactment_name(directory, &key).outcomes(),
        message: directory[role].schema(MessageId::of(instance)).name.clone(),
        bindings: json!(outcome).to_string(),
        time: clock::now(),
    })
}
