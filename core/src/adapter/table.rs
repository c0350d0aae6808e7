//! Instances, found by any of their values. An index is built the first time that it is needed,
//! and a table of a few rows needs none.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::index::Index;
use super::instance::{Instance, narrow, same};
use super::plan::Link;
use crate::collections::SharedSort;

use crate::value::Value;

/// Up to this many rows, comparing them all is quicker than hashing.
const FEW: usize = 12;

/// The instances of one message that have the given values in the given slots.
#[derive(Clone, Debug)]
pub struct Query<'a> {
    pub message: usize,
    /// `None` looks in every system.
    pub system: Option<usize>,
    pub values: SmallVec<[(usize, &'a Value); 4]>,
}

impl Query<'_> {
    #[inline]
    pub fn matches(&self, instance: &Instance) -> bool {
        instance.message() == self.message
            && self.system.is_none_or(|system| system == instance.system())
            && self
                .values
                .iter()
                .all(|&(slot, value)| instance.values.get(slot) == Some(value))
    }
}

impl Link {
    /// Leaves out the first `skip` columns, and those that are open in the probe.
    #[inline]
    pub(super) fn query<'a>(
        &self,
        system: Option<usize>,
        probe: &[Option<&'a Value>],
        skip: usize,
    ) -> Query<'a> {
        let values = self.columns[skip..]
            .iter()
            .filter_map(|&(from, to)| Some((to, (*probe.get(from)?)?)));
        Query {
            message: self.message,
            system,
            values: values.collect(),
        }
    }
}

/// Asks for the first instance that agrees with a probe on all of a link's columns.
#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub(super) link: &'a Link,
    pub(super) probe: &'a [Option<&'a Value>],
    pub(super) system: Option<usize>,
    /// How many of the first columns every row agrees on.
    pub(super) skip: usize,
    pub(super) without: Option<&'a Instance>,
}

impl Lookup<'_> {
    #[inline]
    fn matches(&self, row: &Instance) -> bool {
        row.message() == self.link.message
            && self.system.is_none_or(|system| system == row.system())
            && (self.link.columns[self.skip..].iter())
                .all(|&(here, there)| self.probe[here] == row.values.get(there))
            && self.without.is_none_or(|member| !same(member, row))
    }
}

#[derive(Debug, Default)]
pub(super) struct Table {
    /// A short enactment or draft needs no allocation.
    rows: SmallVec<[Option<Instance>; 3]>,
    /// A bit for each message that it has ever had. Messages that are 64 apart share one.
    messages: u64,
    indexes: Indexes,
}

/// A list that can grow behind a shared reference, so that one look-up can run inside another.
#[derive(Debug, Default)]
struct Indexes(OnceCell<Box<(Index, Indexes)>>);

impl Table {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub(super) fn rows(&self) -> &[Option<Instance>] {
        &self.rows
    }

    #[inline]
    pub(super) fn may_have(&self, message: usize) -> bool {
        self.messages & 1 << (message % 64) != 0
    }

    /// The rows from `start` on.
    #[inline]
    pub(super) fn since(&self, start: usize) -> impl Iterator<Item = &Instance> {
        self.rows.get(start..).unwrap_or_default().iter().flatten()
    }

    pub(super) fn into_rows(self) -> impl Iterator<Item = Instance> {
        self.rows.into_iter().flatten()
    }

    /// Empties every row, of a table that will not be searched again.
    #[inline]
    pub(super) fn take_rows(&mut self) -> impl Iterator<Item = Instance> {
        self.rows.iter_mut().filter_map(Option::take)
    }

    #[inline]
    pub(super) fn push(&mut self, instance: Instance) {
        self.messages |= 1 << (instance.message() % 64);
        if self.rows.len() == self.rows.capacity() || self.indexes.0.get().is_some() {
            return self.push_to_many(instance);
        }
        self.rows.push(Some(instance));
    }

    #[inline(never)]
    fn push_to_many(&mut self, instance: Instance) {
        self.register(self.rows.len(), &instance);
        if self.rows.len() == self.rows.capacity() {
            // Left to itself, it would go from three rows to four, and then to eight.
            self.rows.grow(2 * self.rows.len());
        }
        self.rows.push(Some(instance));
    }

    /// Fills a row that `take` emptied.
    pub(super) fn put(&mut self, row: usize, instance: Instance) {
        self.register(row, &instance);
        self.rows[row] = Some(instance);
    }

    #[inline]
    fn register(&mut self, row: usize, instance: &Instance) {
        self.messages |= 1 << (instance.message() % 64);
        self.indexes
            .each(|index| index.insert(narrow(row), instance));
    }

    pub(super) fn take(&mut self, row: usize) -> Option<Instance> {
        let instance = self.rows[row].take()?;
        self.indexes
            .each(|index| index.remove(narrow(row), &instance));
        Some(instance)
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.messages = 0;
        self.indexes.0.take();
    }

    pub(super) fn truncate(&mut self, len: usize) {
        for row in len..self.rows.len() {
            self.take(row);
        }
        self.rows.truncate(len);
    }

    /// For a table of one enactment, which agrees on the first `skip` columns.
    pub(super) fn first_in_enactment(
        &self,
        link: &Link,
        skip: usize,
        probe: &[Option<&Value>],
    ) -> Option<&Instance> {
        if !self.is_small() {
            let lookup = Lookup {
                link,
                probe,
                system: None,
                skip,
                without: None,
            };
            return link.is_bound(probe).then(|| self.first_by_index(&lookup))?;
        }
        let (common, rest) = link.columns.split_at(skip);
        let given = |slot: usize| probe.get(slot).copied().flatten();
        'rows: for row in self.rows() {
            let Some(row) = row.as_ref().filter(|row| row.message() == link.message) else {
                continue;
            };
            for &(here, there) in rest {
                if *given(here)? != row.values[there] {
                    continue 'rows;
                }
            }
            return common.iter().all(|it| given(it.0).is_some()).then_some(row);
        }
        None
    }

    #[inline]
    pub(super) fn is_small(&self) -> bool {
        self.rows.len() <= FEW
    }

    #[inline]
    pub(super) fn first(&self, lookup: &Lookup<'_>) -> Option<&Instance> {
        if !self.is_small() {
            return self.first_by_index(lookup);
        }
        self.rows.iter().flatten().find(|row| lookup.matches(row))
    }

    #[inline(never)]
    fn first_by_index(&self, lookup: &Lookup<'_>) -> Option<&Instance> {
        let Lookup {
            link,
            probe,
            system,
            skip,
            ..
        } = *lookup;
        if !self.may_have(link.message) {
            return None;
        }
        let columns = link.columns[skip..link.indexed].iter();
        let index = self.index_for(link.message, system, &columns.clone().map(|it| it.1));
        let start = index.first(link.message, system, columns.filter_map(|it| probe[it.0]))?;
        let mut row = start;
        loop {
            match &self.rows[row as usize] {
                Some(instance) if lookup.matches(instance) => return Some(instance),
                _ => row = Some(index.after(row)).filter(|&next| next != start)?,
            }
        }
    }

    /// The matching instances with their rows: oldest first, unless a small table has reused rows.
    #[inline]
    pub(super) fn find<'t, 'q>(&'t self, query: Query<'q>) -> Matches<'t, 'q> {
        let (slots, values) = (
            query.values.iter().map(|it| it.0),
            query.values.iter().map(|it| it.1),
        );
        let index = (!self.is_small()).then(|| self.index_for(query.message, query.system, &slots));
        let next = index.map_or(Some(0), |index| {
            index.first(query.message, query.system, values)
        });
        Matches {
            rows: &self.rows,
            index,
            next,
            start: next.unwrap_or_default(),
            query,
        }
    }

    fn index_for(
        &self,
        message: usize,
        system: Option<usize>,
        slots: &(impl ExactSizeIterator<Item = usize> + Clone),
    ) -> &Index {
        let mut indexes = &self.indexes;
        loop {
            let (index, rest) = &**indexes.0.get_or_init(|| {
                let mut index = Index::new(message, system.is_some(), slots.clone());
                let rows = (0..)
                    .zip(&self.rows)
                    .filter_map(|(row, it)| Some((row, it.as_ref()?)));
                let mut rows: Vec<(u32, &Instance)> = rows.collect();
                rows.shared_sort_by_key(|(_, instance)| instance.sequence);
                for (row, instance) in rows {
                    index.insert(row, instance);
                }
                Box::new((index, Indexes::default()))
            });
            if index.serves(message, system.is_some(), slots.clone()) {
                return index;
            }
            indexes = rest;
        }
    }
}

impl Indexes {
    fn each(&mut self, mut update: impl FnMut(&mut Index)) {
        let mut indexes = self;
        while let Some(node) = indexes.0.get_mut() {
            update(&mut node.0);
            indexes = &mut node.1;
        }
    }
}

pub(super) struct Matches<'t, 'q> {
    rows: &'t [Option<Instance>],
    index: Option<&'t Index>,
    start: u32,
    next: Option<u32>,
    query: Query<'q>,
}

impl<'t> Iterator for Matches<'t, '_> {
    type Item = (usize, &'t Instance);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let row = self.next?;
            let instance = self.rows.get(row as usize)?;
            self.next = match self.index {
                Some(index) => Some(index.after(row)).filter(|&next| next != self.start),
                None => Some(row + 1),
            };
            if let Some(instance) = instance
                .as_ref()
                .filter(|instance| self.query.matches(instance))
            {
                return Some((row as usize, instance));
            }
        }
    }
}
