//! Goes through the enactments that a filter admits, by the quickest way that it allows.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::HashSet;

use super::filter::Filter;
use super::index::Head;
use super::narrowing;
use super::outbox::Outbox;
use super::reader::Reader;
use super::report::Report;
use super::scan::Scan;
use crate::Result;
use crate::persist::marks::{Abandoned, Mark};
use crate::store::walk::{self, Walk};
use crate::store::{EnactmentName, Row, Search, Store};

/// If a search meets more enactments than this, a walk soon meets a page of them too.
const FEW: usize = 2000;
/// How many enactments are read at once.
const BATCH: usize = 128;

pub(super) struct Listing<'a> {
    store: &'a dyn Store,
    filter: &'a Filter,
    pub(super) reader: Reader,
    way: Way<'a>,
    /// The first positions of the enactments to look at next, last first.
    found: Vec<u64>,
    /// The rows of those that have been read, last first.
    ready: Vec<Vec<Row>>,
    /// It is read for the first report.
    outbox: Option<Outbox>,
}

enum Way<'a> {
    Walk(Walk<'a>),
    Index(Box<Scan<'a>>),
    Done,
}

/// An enactment that the filter admits.
pub(super) struct Match {
    pub(super) name: EnactmentName,
    /// The position of its first message.
    pub(super) first: u64,
    pub(super) report: Report,
}

impl<'a> Listing<'a> {
    /// Of the enactments that began after a position.
    pub(super) async fn new(store: &'a dyn Store, filter: &'a Filter, after: u64) -> Result<Self> {
        let mut reader = Reader::new(store).await?;
        let (mut way, mut found) = (Way::Done, Vec::new());
        if let Some(names) = few_names(store, &mut reader, filter).await? {
            let first = |name| Search {
                limit: Some(1),
                ..Search::enactment(name)
            };
            let rows = store.search(names.iter().map(first).collect()).await?;
            let firsts: BTreeSet<_> = rows.iter().flatten().map(|it| it.0).collect();
            found.extend(firsts.into_iter().rev().take_while(|it| *it > after));
        } else if let Some(scan) = scan(store, &mut reader, filter, after).await? {
            way = Way::Index(Box::new(scan));
        } else {
            let search = filter.search();
            way = Way::Walk(Walk::new(store, Search { after, ..search }));
        }
        Ok(Self {
            store,
            filter,
            reader,
            way,
            found,
            ready: Vec::new(),
            outbox: None,
        })
    }

    /// Spares the look through the agent's work, for one who has no use for a step's `delivery`.
    pub(super) fn without_deliveries(self) -> Self {
        let outbox = Some(Outbox::default());
        Self { outbox, ..self }
    }

    /// `looked` is called for each enactment that is looked at, and may end the listing.
    pub(super) async fn next(
        &mut self,
        mut looked: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Option<Match>> {
        while let Some(rows) = self.next_rows().await? {
            // An erased enactment has only a mark.
            let Some((first, entry)) = rows.first().filter(|it| !it.1.is_mark()) else {
                continue;
            };
            if looked().is_break() {
                break;
            }
            let mut report = self.reader.report(&entry.enactment, &rows)?;
            if self.filter.admits(&report) {
                let outbox = match &mut self.outbox {
                    Some(outbox) => outbox,
                    none => none.insert(Outbox::read(self.store).await?),
                };
                outbox.annotate(&mut report.messages, &rows)?;
                return Ok(Some(Match {
                    name: entry.enactment.clone(),
                    first: *first,
                    report,
                }));
            }
        }
        Ok(None)
    }

    async fn next_rows(&mut self) -> Result<Option<Vec<Row>>> {
        while self.ready.is_empty() {
            let page = match &mut self.way {
                _ if !self.found.is_empty() => {
                    let firsts = self.found.split_off(self.found.len().saturating_sub(BATCH));
                    beginning_at(self.store, &firsts).await?
                }
                Way::Index(scan) => {
                    if scan.next(&mut self.found).await?.is_break() {
                        self.way = Way::Done;
                    }
                    self.found.sort_unstable_by(|a, b| b.cmp(a));
                    self.found.dedup();
                    continue;
                }
                Way::Walk(walk) => match walk.next().await? {
                    Some(page) => page.into_iter().rev().collect(),
                    None => return Ok(None),
                },
                Way::Done => return Ok(None),
            };
            self.reader.meet(self.store, &page).await?;
            self.ready = page;
        }
        Ok(self.ready.pop())
    }
}

/// The enactments whose first messages are at these positions, if they still are.
async fn beginning_at(store: &dyn Store, firsts: &[u64]) -> Result<Vec<Vec<Row>>> {
    let at = |first: &u64| Search {
        after: first.saturating_sub(1),
        limit: Some(1),
        ..Search::default()
    };
    let rows = store.search(firsts.iter().map(at).collect()).await?;
    let rows = (rows.iter().zip(firsts))
        .filter_map(|(rows, first)| rows.first().filter(|it| it.0 == *first));
    let searches = rows.map(|it| Search::enactment(&it.1.enactment));
    store.search(searches.collect()).await
}

/// All the enactments that could match, if a search shows that they are few.
async fn few_names(
    store: &dyn Store,
    reader: &mut Reader,
    filter: &Filter,
) -> Result<Option<HashSet<EnactmentName>>> {
    let name = |(_, entry): Row| Some(entry.enactment).filter(|it| !it.is_outcomes());
    if !filter.keys.is_empty()
        && let Some(searches) = narrowing::by_name(store, reader, filter).await?
    {
        let rows = store.search(searches).await?.into_iter().flatten();
        return Ok(Some(rows.filter_map(name).collect()));
    }
    let marks = filter.abandoned.then(|| Search {
        message: Some(Abandoned::NAME.to_owned()),
        ..filter.search()
    });
    let Some(mut search) = marks.or_else(|| narrowing::by_text(reader, filter)) else {
        return Ok(None);
    };
    let mut names = HashSet::default();
    search.limit = Some(FEW);
    while names.len() < FEW {
        let rows = walk::search(store, search.clone()).await?;
        let next = rows.get(FEW - 1).map(|it| it.0);
        names.extend(rows.into_iter().filter_map(name));
        match next {
            Some(after) => search.after = after,
            None => return Ok(Some(names)),
        }
    }
    Ok(None)
}

/// A way through the index, if the filter can use one and the store has most of it.
async fn scan<'a>(
    store: &'a dyn Store,
    reader: &mut Reader,
    filter: &'a Filter,
    after: u64,
) -> Result<Option<Scan<'a>>> {
    let Some(builtin) = store.builtin().filter(|_| filter.uses_index()) else {
        return Ok(None);
    };
    let head = Head::read(store).await?;
    if head.position <= builtin.last_position().await? / 2 {
        return Ok(None);
    }
    Ok(Some(Scan::new(store, reader, head, filter, after).await?))
}
