//! Goes through the index for what a filter admits, with the changes that the index lacks.

use std::ops::ControlFlow::{self, Break, Continue};

use foldhash::HashMap;

use super::block::{self, Span};
use super::entries::{List, Subject};
use super::filter::Filter;
use super::index::{Changes, Head};
use super::reader::Reader;
use crate::store::{Builtin, NoteRange, Store};
use crate::{Result, clock};

/// A list is read in pages of the first of these numbers of blocks, and then in larger ones.
const PAGES: (u32, u32) = (16, 1024);

/// How many entries of one subject have been admitted, and when the earliest began to hold.
pub(super) struct Count {
    pub(super) subject: Subject,
    pub(super) entries: u64,
    pub(super) since: i64,
}

pub(super) struct Scan<'a> {
    store: Option<&'a dyn Builtin>,
    head: u64,
    changes: Changes,
    list: List,
    range: NoteRange,
    /// It has passed the enactments that began at this position or before.
    after: u64,
    sieve: Sieve<'a>,
}

/// Judges entries, and counts those that it admits.
struct Sieve<'a> {
    filter: &'a Filter,
    /// An entry must hold at this time.
    time: i64,
    /// If another list has a say too, the enactments that it admits, in order.
    among: Option<Vec<u64>>,
    /// By the JSON of each subject that has been met: its count, if the filter admits it.
    subjects: HashMap<Box<str>, Option<Count>>,
}

impl<'a> Scan<'a> {
    /// Of the enactments that began after a position. With a store that has no index, the changes
    /// are all there is. If the filter asks nothing that the index knows, they are the open ones.
    pub(super) async fn new(
        store: &'a dyn Store,
        reader: &mut Reader,
        head: Head,
        filter: &'a Filter,
        after: u64,
    ) -> Result<Self> {
        let open = (filter.waiting_on.as_deref()).map_or(List::Open, List::waiting_on);
        let mut scan = Self {
            store: store.builtin(),
            head: head.position,
            changes: Changes::since(store, reader, head).await?,
            list: open,
            range: range(open, after),
            after,
            sieve: Sieve::new(filter, filter.latest(), None),
        };
        let list = match filter {
            _ if filter.wants_commitments() => List::Commitments(filter.state),
            _ if filter.set_aside => List::SetAside,
            _ => return Ok(scan),
        };
        let mut among = filter.wants_open().then(Vec::new);
        if let Some(among) = &mut among {
            while scan.next(among).await?.is_continue() {}
            among.sort_unstable();
        }
        Ok(Self {
            list,
            range: range(list, after),
            after,
            sieve: Sieve::new(filter, clock::now(), among),
            ..scan
        })
    }

    /// Adds the first position of each entry's enactment to `found`, for some more entries. They
    /// come after those of earlier calls, but in no order. It breaks after the last.
    pub(super) async fn next(&mut self, found: &mut Vec<u64>) -> Result<ControlFlow<()>> {
        let page = match self.store {
            Some(store) => store.note_page(self.range.clone()).await?,
            None => Vec::new(),
        };
        let is_current =
            |it: &&Span| self.after < it.0 && it.0 <= self.head && !self.changes.has(it.0);
        for (_, text) in &page {
            for (subject, spans) in block::groups(text)? {
                (self.sieve).sift(subject.get(), spans.iter().filter(is_current), found)?;
            }
        }
        let mut through = u64::MAX;
        if let Some((key, _)) = page.get(self.range.limit as usize - 1) {
            through = block::end_of(key[self.range.prefix.len()..].parse()?);
            self.range.after.clone_from(key);
            self.range.limit = PAGES.1.min(self.range.limit * 4);
        }
        let changed = self.changes.between(self.after, through);
        for entry in changed.filter(|it| it.list == self.list) {
            self.sieve.sift(&entry.subject, [&entry.span], found)?;
        }
        self.after = through;
        Ok(if through == u64::MAX {
            Break(())
        } else {
            Continue(())
        })
    }

    /// Goes through the rest.
    pub(super) async fn counts(mut self) -> Result<Vec<Count>> {
        while self.next(&mut Vec::new()).await?.is_continue() {}
        let counts = self.sieve.subjects.into_values().flatten();
        Ok(counts.filter(|it| it.entries > 0).collect())
    }
}

/// From the block that covers a position.
fn range(list: List, position: u64) -> NoteRange {
    let (prefix, before) = (list.prefix(), block::start_of(position).checked_sub(1));
    NoteRange {
        after: before.map_or_else(String::new, |it| block::key(&prefix, it)),
        prefix,
        containing: "",
        limit: PAGES.0,
    }
}

impl<'a> Sieve<'a> {
    fn new(filter: &'a Filter, time: i64, among: Option<Vec<u64>>) -> Self {
        Self {
            filter,
            time,
            among,
            subjects: HashMap::default(),
        }
    }

    fn sift<'s>(
        &mut self,
        text: &str,
        spans: impl IntoIterator<Item = &'s Span>,
        found: &mut Vec<u64>,
    ) -> Result<()> {
        if !self.subjects.contains_key(text) {
            let subject: Subject = serde_json::from_str(text)?;
            let count = self.filter.admits_subject(&subject).then_some(Count {
                subject,
                entries: 0,
                since: i64::MAX,
            });
            self.subjects.insert(text.into(), count);
        }
        let Some(Some(counted)) = self.subjects.get_mut(text) else {
            return Ok(());
        };
        for span @ &Span(first, from, _) in spans {
            let is_among = |all: &Vec<u64>| all.binary_search(&first).is_ok();
            if span.contains(self.time) && self.among.as_ref().is_none_or(is_among) {
                (counted.entries, counted.since) = (counted.entries + 1, counted.since.min(from));
                found.push(first);
            }
        }
        Ok(())
    }
}
