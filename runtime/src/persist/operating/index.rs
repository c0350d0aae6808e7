//! The index of the open enactments, and of whom they wait on, in a store's notes.
//!
//! No commit of messages writes to it. It is true up to a position in the table of messages, and a
//! reader works out for itself what has changed since. So it is right after a crash, and beside
//! agents that do not keep it. It knows an enactment by the position of its first message, and has
//! none of its keys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::reader::Reader;
use crate::Result;
use crate::persist::description::OtherVersions;
use crate::persist::marks::{self, Erased, Mark, digest};
use crate::store::notes::{Note, numbered};
use crate::store::walk::Walk;
use crate::store::{Builtin, NoteRange, Row, Store, Write};
use crate::version::Description;

/// A list is read in pages of the first of these sizes, and then in larger ones.
const PAGES: (u32, u32) = (128, 8192);

/// Under no name: how far the index has got.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) position: u64,
    /// A digest of the protocols. With other ones, the index starts again.
    protocols: u64,
}

impl Note for Head {
    const PREFIX: &str = "index/head/";
}

impl Head {
    pub(super) async fn read(store: &dyn Store) -> Result<Self> {
        let mut all = store.notes(Description::PREFIX.to_owned()).await?;
        all.extend(store.notes(OtherVersions::PREFIX.to_owned()).await?);
        let texts = all.into_iter().flat_map(<[_; 2]>::from);
        let protocols = u64::try_from(digest(&texts.collect::<String>()) >> 64)?;
        // A user's store may wrap one of ours, whose index it cannot read.
        let stored = (Self::get(store, "").await?).filter(|_| store.builtin().is_some());
        let position = (stored.filter(|it| it.protocols == protocols)).map_or(0, |it| it.position);
        Ok(Self {
            position,
            protocols,
        })
    }
}

/// An open enactment. It is in the list of all, and in that of each agent that it waits on.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Open {
    /// That of its last message.
    pub(super) time: i64,
    pub(super) protocol: String,
    pub(super) role: String,
    pub(super) system: String,
    /// Each as an agent and a message.
    pub(super) moves: BTreeSet<(String, String)>,
}

impl Open {
    fn keys(&self, first: u64) -> BTreeSet<String> {
        let agents = self.moves.iter().map(|it| Some(&*it.0)).chain([None]);
        agents.map(|it| list(it) + &numbered(first)).collect()
    }
}

/// What the keys of a list begin with.
fn list(agent: Option<&str>) -> String {
    agent.map_or_else(
        || "index/open/".to_owned(),
        |it| format!("index/on/{:016x}/", digest(it) >> 64),
    )
}

/// By the position of their first messages: what some enactments are now, if they are open.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<u64, Option<Open>>);

impl Changes {
    /// For enactments that are removed, and leave no mark.
    pub(super) fn gone(firsts: impl Iterator<Item = u64>) -> Self {
        Self(firsts.map(|it| (it, None)).collect())
    }

    /// For all that has happened after the head.
    pub(super) async fn since(store: &dyn Store, reader: &mut Reader, head: Head) -> Result<Self> {
        let (mut changes, mut walk) = (Self::default(), Walk::since(store, head.position));
        while let Some(page) = walk.next().await? {
            changes.add(store, reader, &page).await?;
        }
        Ok(changes)
    }

    pub(super) async fn add(
        &mut self,
        store: &dyn Store,
        reader: &mut Reader,
        enactments: &[Vec<Row>],
    ) -> Result<()> {
        reader.meet(store, enactments).await?;
        for rows in enactments {
            if let Some(erased) = Erased::among(rows).next() {
                self.0.insert(erased?.0.first, None);
            } else if let Some(&(first, _)) = rows.first() {
                self.0.insert(first, open(reader, rows));
            }
        }
        Ok(())
    }

    /// The writes that bring the index into line with them.
    pub(super) async fn writes(self, store: &dyn Builtin) -> Result<Vec<Write>> {
        let name = |first| list(None) + &numbered(first);
        let stored = store.notes_at(self.0.keys().copied().map(name).collect());
        let (mut stored, mut writes) = (BTreeMap::from_iter(stored.await?), Vec::new());
        for (first, open) in self.0 {
            let old = stored.remove(&name(first));
            let old = old.and_then(|it| serde_json::from_str::<Open>(&it).ok());
            let mut stale = old.map(|it| it.keys(first)).unwrap_or_default();
            if let Some(open) = open {
                let text = serde_json::to_string(&open)?;
                for key in open.keys(first) {
                    stale.remove(&key);
                    writes.push(Write::Put(key, text.clone()));
                }
            }
            writes.extend(stale.into_iter().map(Write::Delete));
        }
        Ok(writes)
    }
}

/// One that cannot be read counts as open, so that whoever asks for those is told of the fault.
fn open(reader: &mut Reader, rows: &[Row]) -> Option<Open> {
    let name = &rows.first()?.1.enactment;
    let moves = match reader.read(name, rows) {
        Ok(reading) if !reading.is_open() => return None,
        Ok(reading) => {
            let (moves, messages) = (
                reader.moves(&name.system, &reading),
                &reading.protocol.messages,
            );
            (moves.filter_map(|(it, agent)| Some((agent?, messages[it.message].name.clone()))))
                .collect()
        }
        Err(_) => BTreeSet::new(),
    };
    Some(Open {
        time: marks::messages(rows).map(|it| it.1.time).max()?,
        protocol: name.protocol.to_string(),
        role: name.role.to_string(),
        system: name.system.to_string(),
        moves,
    })
}

/// Goes through one list in order, with the changes that the index lacks.
pub(super) struct Scan<'a> {
    store: Option<&'a dyn Builtin>,
    head: u64,
    range: NoteRange,
    changes: BTreeMap<u64, Option<Open>>,
}

impl<'a> Scan<'a> {
    /// Of the enactments that began after a position: those that wait on an agent, or else all that
    /// are open. With a store that has no index, the changes are all there is.
    pub(super) fn new(
        store: &'a dyn Store,
        head: Head,
        Changes(mut changes): Changes,
        agent: Option<&str>,
        after: u64,
    ) -> Self {
        changes.retain(|first, _| *first > after);
        for open in changes.values_mut() {
            open.take_if(|it| agent.is_some_and(|agent| it.moves.iter().all(|it| it.0 != agent)));
        }
        let range = NoteRange {
            after: list(agent) + &numbered(after),
            prefix: list(agent),
            containing: "",
            limit: PAGES.0,
        };
        Self {
            store: store.builtin(),
            head: head.position,
            range,
            changes,
        }
    }

    /// Gives `each` some more, with their first positions. It breaks after the last.
    pub(super) async fn next(
        &mut self,
        mut each: impl FnMut(u64, &Open),
    ) -> Result<ControlFlow<()>> {
        let page = match self.store {
            Some(store) => store.note_page(self.range.clone()).await?,
            None => Vec::new(),
        };
        let mut is_last = page.len() < self.range.limit as usize;
        for (key, text) in &page {
            let first: u64 = key[self.range.prefix.len()..].parse()?;
            if first > self.head {
                is_last = true;
                break;
            }
            let is_changed = self.changes.contains_key(&first);
            self.give_changes(first, &mut each);
            if !is_changed {
                each(first, &serde_json::from_str(text)?);
            }
        }
        if let Some((key, _)) = page.into_iter().next_back().filter(|_| !is_last) {
            (self.range.after, self.range.limit) = (key, PAGES.1.min(self.range.limit * 4));
            return Ok(ControlFlow::Continue(()));
        }
        self.give_changes(u64::MAX, &mut each);
        Ok(ControlFlow::Break(()))
    }

    fn give_changes(&mut self, through: u64, mut each: impl FnMut(u64, &Open)) {
        while let Some(change) = self.changes.first_entry().filter(|it| *it.key() <= through) {
            if let (first, Some(open)) = change.remove_entry() {
                each(first, &open);
            }
        }
    }
}
