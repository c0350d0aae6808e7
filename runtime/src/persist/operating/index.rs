//! The index in a store's notes: lists of the open enactments, of whom they wait on, and of
//! commitments by state.
//!
//! No commit of messages writes to it. It is true up to a position in the table of messages, and a
//! reader works out for itself what has changed since. So it is right after a crash, and beside
//! agents that do not keep it. It knows an enactment by the position of its first message, and has
//! none of its keys.

use std::collections::BTreeMap;

use enact_core::commitment::StoredCommitments;
use serde::{Deserialize, Serialize};

use super::block::{self, Block};
use super::entries::{self, Entry, List, Subject};
use super::reader::Reader;
use crate::Result;
use crate::collections::SharedSort;
use crate::persist::description::OtherVersions;
use crate::persist::marks::{Erased, Mark, digest};
use crate::store::notes::{Note, numbered};
use crate::store::walk::Walk;
use crate::store::{Builtin, Row, Store, Write};
use crate::version::Description;

/// An index that was laid out otherwise is built again.
const LAYOUT: &str = "blocks";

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
        let mut texts = LAYOUT.to_owned();
        for prefix in [
            Description::PREFIX,
            OtherVersions::PREFIX,
            StoredCommitments::PREFIX,
        ] {
            let notes = store.notes(prefix.to_owned()).await?;
            texts.extend(notes.into_iter().flat_map(<[_; 2]>::from));
        }
        let protocols = u64::try_from(digest(&texts) >> 64)?;
        // A user's store may wrap one of ours, whose index it cannot read.
        let stored = (Self::get(store, "").await?).filter(|_| store.builtin().is_some());
        let position = (stored.filter(|it| it.protocols == protocols)).map_or(0, |it| it.position);
        Ok(Self {
            position,
            protocols,
        })
    }
}

/// Under the number of the first: enactments that have been removed and have left no mark, until
/// the index has dropped them. Enactments share its blocks, so only the indexer may write those.
#[derive(Serialize, Deserialize)]
pub(super) struct Gone(Vec<u64>);

impl Note for Gone {
    const PREFIX: &str = "index/gone/";
}

impl Gone {
    /// Each is the position of an enactment's first message.
    pub(super) fn write(firsts: Vec<u64>) -> Option<Write> {
        let name = numbered(*firsts.first()?);
        Some(Self(firsts).put(&name))
    }
}

/// By the position of their first messages: all the entries that some enactments now have.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<u64, Vec<Entry>>);

impl Changes {
    /// For all that has happened after the head.
    pub(super) async fn since(store: &dyn Store, reader: &mut Reader, head: Head) -> Result<Self> {
        let (mut changes, mut walk) = (Self::default(), Walk::since(store, head.position));
        Gone::all(store)
            .await?
            .values()
            .for_each(|it| changes.add_gone(it));
        while let Some(page) = walk.next().await? {
            changes.add(store, reader, &page).await?;
        }
        Ok(changes)
    }

    pub(super) fn add_gone(&mut self, Gone(firsts): &Gone) {
        self.0.extend(firsts.iter().map(|it| (*it, Vec::new())));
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
                self.0.insert(erased?.0.first, Vec::new());
            } else if let Some(&(first, _)) = rows.first() {
                self.0.insert(first, entries::of(reader, rows)?);
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, first: u64) -> bool {
        self.0.contains_key(&first)
    }

    /// The entries of the enactments that began after one position, and by another.
    pub(super) fn between(&self, after: u64, through: u64) -> impl Iterator<Item = &Entry> {
        let later = self.0.range(after..).skip_while(move |it| *it.0 == after);
        (later.take_while(move |it| *it.0 <= through)).flat_map(|it| it.1)
    }

    /// Takes out those that lie in the first so many blocks, if there are more blocks than that.
    pub(super) fn take_some(&mut self, blocks: usize) -> Option<Self> {
        let mut previous = None;
        let starts = self.0.keys().map(|it| block::start_of(*it));
        let end = (starts.filter(|it| previous.replace(*it) != Some(*it))).nth(blocks)?;
        let rest = self.0.split_off(&end);
        Some(Self(std::mem::replace(&mut self.0, rest)))
    }

    /// The writes that bring the index into line with them.
    pub(super) async fn writes(&self, store: &dyn Builtin) -> Result<Vec<Write>> {
        let mut starts: Vec<_> = self.0.keys().map(|it| block::start_of(*it)).collect();
        starts.dedup();
        let (mut edit, mut on_agents) = (Edit::default(), Vec::new());
        let places = starts
            .iter()
            .flat_map(|it| List::fixed().map(|list| (list, *it)));
        // The list of all that are open says in which agents' lists an enactment has been.
        for (start, subject) in edit.open(store, places.collect(), self).await? {
            let moves = serde_json::from_str::<Subject>(&subject)?.moves;
            on_agents.extend(moves.iter().map(|it| (List::waiting_on(&it.0), start)));
        }
        let entries = || self.0.values().flatten();
        let waiting = entries().filter(|it| matches!(it.list, List::WaitingOn(_)));
        on_agents.extend(waiting.map(|it| (it.list, block::start_of(it.span.0))));
        edit.open(store, on_agents, self).await?;
        entries().for_each(|it| edit.add(it));
        edit.writes()
    }
}

/// Blocks by their list and their first position, each with the text that the store has.
#[derive(Default)]
struct Edit(BTreeMap<(List, u64), (Block, Option<String>)>);

impl Edit {
    /// Reads blocks, without the enactments that have changed. Returns the subjects that those had
    /// in the list of open ones, each after the start of its block.
    async fn open(
        &mut self,
        store: &dyn Builtin,
        mut places: Vec<(List, u64)>,
        changes: &Changes,
    ) -> Result<Vec<(u64, String)>> {
        places.shared_sort();
        places.dedup();
        let key = |(list, start): &(List, u64)| block::key(&list.prefix(), *start);
        let keys: Vec<_> = places.iter().map(key).collect();
        let mut stored = BTreeMap::new();
        if !keys.is_empty() {
            stored.extend(store.notes_at(keys.clone()).await?);
        }
        let mut subjects = Vec::new();
        for (place @ (list, start), key) in places.into_iter().zip(keys) {
            if let Some(text) = stored.remove(&key) {
                let mut block = Block::read(&text)?;
                let affected = block.remove(|first| changes.has(first)).into_iter();
                subjects.extend(
                    affected
                        .filter(|_| list == List::Open)
                        .map(|it| (start, it)),
                );
                self.0.insert(place, (block, Some(text)));
            }
        }
        Ok(subjects)
    }

    fn add(&mut self, entry: &Entry) {
        let place = (entry.list, block::start_of(entry.span.0));
        (self.0.entry(place).or_default().0).add(&entry.subject, entry.span);
    }

    fn writes(self) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for ((list, start), (block, stored)) in self.0 {
            let key = block::key(&list.prefix(), start);
            match block.text()? {
                text if text == stored => {}
                Some(text) => writes.push(Write::Put(key, text)),
                None => writes.push(Write::Delete(key)),
            }
        }
        Ok(writes)
    }
}
