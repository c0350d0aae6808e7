//! A store that lasts as long as the process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use futures_util::future::BoxFuture;

use super::{EnactmentName, Row, Search, Store, Write};
use crate::Result;
use crate::sync::lock;

/// A store in memory. Clones share it, so a later agent can take up an earlier one's work.
///
/// An agent that is given no store needs none: its history stays where its adapters use it.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    position: u64,
    messages: Table,
    forms: Table,
    notes: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
struct Table {
    /// By position, each with its identity. Messages have none.
    rows: BTreeMap<u64, (Row, String)>,
    /// The positions, in order, by the keys of their enactments.
    by_keys: HashMap<Arc<str>, Vec<u64>>,
}

#[cfg(feature = "gateway")]
impl MemoryStore {
    /// An empty one, whose rows come after this position.
    pub(crate) fn after(position: u64) -> Self {
        let store = Self::default();
        lock(&store.0).position = position;
        store
    }
}

impl Contents {
    fn apply(&mut self, write: &Write) {
        match write.clone() {
            Write::AddMessage(entry) => {
                self.position += 1;
                self.messages.add((self.position, entry), String::new());
            }
            Write::AddForm(entry, identity) => {
                let is_same = |((_, other), known): &(Row, String)| {
                    other.enactment == entry.enactment && *known == identity
                };
                if !self.forms.with_keys(&entry.enactment.keys).any(is_same) {
                    self.position += 1;
                    self.forms.add((self.position, entry), identity);
                }
            }
            Write::RemoveForm(name, identity) => self.forms.remove(&name, Some(&identity)),
            Write::RemoveForms(protocol) => {
                let names = self.forms.rows.values().map(|((_, it), _)| &it.enactment);
                let names: Vec<_> = names
                    .filter(|it| it.protocol == protocol)
                    .cloned()
                    .collect();
                for name in names {
                    self.forms.remove(&name, None);
                }
            }
            Write::Forget(name) => {
                self.messages.remove(&name, None);
                self.forms.remove(&name, None);
            }
            Write::Put(key, note) => drop(self.notes.insert(key, note)),
            Write::Delete(key) => drop(self.notes.remove(&key)),
        }
    }

    fn search(&self, search: &Search) -> Vec<Row> {
        let table = if search.forms {
            &self.forms
        } else {
            &self.messages
        };
        let candidates: &mut dyn Iterator<Item = _> = match &search.keys {
            Some(keys) => &mut table.with_keys(keys),
            None => &mut table.rows.range(search.after..).map(|(_, it)| it),
        };
        let rows = candidates
            .map(|(row, _)| row)
            .filter(|it| search.matches(it));
        let limit = search.limit.unwrap_or(usize::MAX);
        rows.take(limit).cloned().collect()
    }
}

impl Table {
    fn with_keys(&self, keys: &str) -> impl Iterator<Item = &(Row, String)> {
        let positions = self.by_keys.get(keys).into_iter().flatten();
        positions.map(|it| &self.rows[it])
    }

    fn add(&mut self, row: Row, identity: String) {
        let neighbours = self.by_keys.entry(row.1.enactment.keys.clone());
        neighbours.or_default().push(row.0);
        self.rows.insert(row.0, (row, identity));
    }

    fn remove(&mut self, name: &EnactmentName, identity: Option<&String>) {
        let Some(positions) = self.by_keys.get_mut(&name.keys) else {
            return;
        };
        positions.retain(|position| {
            let ((_, entry), known) = &self.rows[position];
            let stays = entry.enactment != *name || identity.is_some_and(|it| it != known);
            stays || self.rows.remove(position).is_none()
        });
        if positions.is_empty() {
            self.by_keys.remove(&name.keys);
        }
    }
}

impl Store for MemoryStore {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let mut contents = lock(&self.0);
            writes.iter().for_each(|write| contents.apply(write));
            Ok(())
        })
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        Box::pin(async move {
            let contents = lock(&self.0);
            Ok(searches
                .iter()
                .map(|search| contents.search(search))
                .collect())
        })
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        Box::pin(async move {
            let contents = lock(&self.0);
            let notes = contents
                .notes
                .range(prefix.clone()..)
                .take_while(|(key, _)| key.starts_with(&prefix));
            Ok(notes
                .map(|(key, note)| (key.clone(), note.clone()))
                .collect())
        })
    }
}
