//! The subscribers to a fact base.

use super::{Query, Watcher};
use crate::collections::SortedMap;
use crate::kqml::Expr;
use crate::kqml::index::{Index, Probe, Subject};
use crate::kqml::pattern::Dialect;

#[derive(Debug, Default)]
pub(super) struct Watchers {
    by_number: SortedMap<u64, (Query, Watcher)>,
    index: Index<Probe>,
    added: u64,
}

impl Watchers {
    pub(super) fn insert(&mut self, query: &Query, watcher: Watcher) {
        // Those that have left may never match a change again. A router bounds the rest.
        self.by_number.retain(|&number, (query, watcher)| {
            let is_over = watcher.is_over();
            if is_over {
                self.index.remove(&query.clues(), number);
            }
            !is_over
        });
        self.added += 1;
        self.index.insert(query.clues(), self.added);
        self.by_number.insert(self.added, (query.clone(), watcher));
    }

    pub(super) fn report(&mut self, sentence: &Expr, change: fn(&Watcher, Expr)) {
        let subject = Subject::new(sentence, Dialect::Facts);
        let numbers: Vec<_> = self.index.search(|it| subject.look(it)).collect();
        for number in numbers {
            let Some((query, watcher)) = self.by_number.get(&number) else {
                continue;
            };
            if query.matches(sentence) {
                change(watcher, sentence.clone());
            }
            if watcher.is_over() {
                self.index.remove(&query.clues(), number);
                self.by_number.remove(&number);
            }
        }
    }
}
