//! Reads a store a search, or a page of enactments, at a time.

use foldhash::{HashMap, HashSet};

use super::{EnactmentName, Row, Search, Store};
use crate::Result;

pub(crate) async fn search(store: &dyn Store, search: Search) -> Result<Vec<Row>> {
    Ok(store.search(vec![search]).await?.pop().unwrap_or_default())
}

/// Goes through the enactments that a search meets, in the order in which they began, a page at a
/// time so that memory stays bounded.
pub(crate) struct Walk<'a> {
    store: &'a dyn Store,
    search: Search,
    /// An enactment is met at its first row after this position.
    start: u64,
    /// The long enactments that go on into later pages, each with its last position. They would
    /// otherwise be read whole again for each page.
    passed: HashMap<EnactmentName, u64>,
}

impl<'a> Walk<'a> {
    const PAGE: usize = 1000;
    /// A shorter enactment is read again at little cost, and there may be millions.
    const LONG: usize = 16;

    pub(crate) fn new(store: &'a dyn Store, search: Search) -> Self {
        Self {
            store,
            search: Search {
                limit: Some(Self::PAGE),
                ..search
            },
            start: 0,
            passed: HashMap::default(),
        }
    }

    /// Goes through the enactments that have any row after a position.
    pub(crate) fn since(store: &'a dyn Store, after: u64) -> Self {
        let search = Search {
            after,
            ..Search::default()
        };
        Self {
            start: after,
            ..Self::new(store, search)
        }
    }

    /// That of the last row that it has passed.
    pub(crate) fn position(&self) -> u64 {
        self.search.after
    }

    /// Passes over whole pages, for as long as the row after each is one to skip.
    pub(crate) async fn skip_while(&mut self, is_skipped: impl Fn(&Row) -> bool) -> Result<()> {
        loop {
            let next = Search {
                after: self.search.after + Self::PAGE as u64,
                limit: Some(1),
                ..self.search.clone()
            };
            match search(self.store, next).await?.first() {
                Some(row) if is_skipped(row) => self.search.after = row.0,
                _ => return Ok(()),
            }
        }
    }

    /// Some more enactments, each as all of its rows.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Vec<Row>>>> {
        let page = search(self.store, self.search.clone()).await?;
        let Some(&(last, _)) = page.last() else {
            return Ok(None);
        };
        let after = std::mem::replace(&mut self.search.after, last);
        let mut seen = HashSet::default();
        let names = page
            .iter()
            .map(|(_, entry)| &entry.enactment)
            .filter(|name| !name.is_outcomes())
            .filter(|name| seen.insert(*name) && !self.passed.contains_key(*name));
        let searches = names.map(Search::enactment).collect();
        let mut enactments = self.store.search(searches).await?;
        let met_at = |rows: &[Row]| rows.iter().map(|it| it.0).find(|it| *it > self.start);
        enactments.retain(|rows| met_at(rows).is_some_and(|it| it > after));
        let long = enactments.iter().filter(|rows| rows.len() > Self::LONG);
        let ends = long.filter_map(|rows| rows.last());
        (self.passed).extend(ends.map(|(end, entry)| (entry.enactment.clone(), *end)));
        self.passed.retain(|_, end| *end > last);
        Ok(Some(enactments))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use futures_util::future::BoxFuture;

    use super::*;
    use crate::store::{Entry, MemoryStore, Write};

    /// Counts the rows that are read.
    #[derive(Default)]
    struct Counting(MemoryStore, AtomicUsize);

    impl Store for Counting {
        fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
            self.0.commit(writes)
        }

        fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
            Box::pin(async {
                let found = self.0.search(searches).await?;
                (self.1).fetch_add(found.iter().map(Vec::len).sum(), Ordering::Relaxed);
                Ok(found)
            })
        }

        fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
            self.0.notes(prefix)
        }
    }

    #[tokio::test]
    async fn a_walk_reads_an_enactment_of_many_pages_once() -> Result<()> {
        let (store, mut sizes) = (Counting::default(), Vec::new());
        let write = |number: usize| {
            Write::AddMessage(Entry {
                enactment: EnactmentName {
                    protocol: "P".into(),
                    role: "A".into(),
                    system: "s".into(),
                    keys: (number % 2).to_string().into(),
                },
                message: "Line".to_owned(),
                bindings: "{}".to_owned(),
                time: 0,
            })
        };
        store.commit((0..5000).map(write).collect()).await?;
        let mut walk = Walk::new(&store, Search::default());
        while let Some(page) = walk.next().await? {
            sizes.extend(page.iter().map(Vec::len));
        }
        assert_eq!(sizes, [2500, 2500]);
        assert_eq!(store.1.into_inner(), 2 * 5000);
        Ok(())
    }
}
