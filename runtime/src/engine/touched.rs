//! The enactments that commits have changed, for an index of the open ones.

use foldhash::HashMap;

use super::Engine;
use super::histories::EnactmentKey;
use super::journal::Commit;

/// Beyond this many, it only remembers that it has lost count.
const MOST: usize = 200_000;

/// It leaves out an enactment that has both begun and been completed since it was made, unless
/// its protocol has commitments, which are indexed whether or not it is complete.
#[derive(Default)]
pub(crate) struct Touched {
    /// How many messages each has had.
    counts: HashMap<EnactmentKey, usize>,
    is_used: bool,
    is_partial: bool,
}

impl Touched {
    pub(crate) fn is_unused(&self) -> bool {
        !self.is_used
    }

    /// Notes that there have been changes that it does not list.
    pub(crate) fn lose_count(&mut self) {
        (self.counts, self.is_used, self.is_partial) = (HashMap::default(), true, true);
    }

    /// `None` if it has lost count.
    pub(crate) fn into_keys(self) -> Option<Vec<EnactmentKey>> {
        (!self.is_partial).then(|| self.counts.into_keys().collect())
    }
}

impl Engine {
    /// The commit must have just begun, so that memory has what the store will.
    pub(crate) fn note_touched(&self, commit: &Commit, touched: &mut Touched) {
        for event in &commit.events {
            let adapter = self.adapter(event.role);
            let has_commitments = !self.directory[event.role].protocol.commitments.is_empty();
            for (_, instance) in &event.change.instances {
                let key = self.histories.key(event.role, instance);
                touched.is_used = true;
                if has_commitments || event.change.completing.is_empty() {
                    *touched.counts.entry(key).or_default() += 1;
                    continue;
                }
                let count = touched.counts.remove(&key).unwrap_or(0) + 1;
                let is_over = |id| adapter.is_complete(id) && adapter.size(id) == count;
                if !adapter.enactment_of(instance).is_some_and(is_over) {
                    touched.counts.insert(key, count);
                }
            }
        }
        if touched.counts.len() > MOST {
            touched.lose_count();
        }
    }
}
