//! How enactments come into memory from the store.

use foldhash::HashSet;
use uuid::Uuid;

use super::{Fetch, Fetched, Histories};
use crate::adapter::{Adapter, Change, Instance};
use crate::engine::ids::{MessageId, RoleId};
use crate::engine::key_bound::KeyBound;
use crate::engine::ledgers::Timeline;

/// Stands for a number of enactments that have not been counted.
const MANY: u64 = u64::MAX / 2;

impl Histories {
    /// What to ask the store for, so that the instance's scope is current.
    pub(in crate::engine) fn fetch(&self, role: RoleId, instance: &Instance) -> Option<Fetch> {
        let history = &self.roles[role.index()];
        let scope = (!self.is_current(role, instance)).then(|| self.scope(role, instance))??;
        Some(Fetch {
            role,
            scope,
            cursor: *history.cursors.get(&history.cached(instance)).unwrap_or(&0),
            sample: instance.clone(),
        })
    }

    /// Returns what is news.
    pub(in crate::engine) fn take_up(&mut self, fetch: Fetch, fetched: Fetched) -> Change {
        let history = &mut self.roles[fetch.role.index()];
        self.loaded.insert(fetch.scope);
        match fetched {
            Fetched::Evicted(timeline) => {
                self.restore(fetch.role, timeline);
                Change::default()
            }
            Fetched::Ended(ending) => {
                if let Some(id) = history.cached(&fetch.sample) {
                    history.remove(id);
                }
                (self.ended).insert(self.key(fetch.role, &fetch.sample), ending);
                Change::default()
            }
            Fetched::News {
                timeline,
                cursor,
                is_forgotten,
                abandoned,
            } => {
                if let Some(id) = history.cached(&fetch.sample).filter(|_| is_forgotten) {
                    history.remove(id);
                }
                let change =
                    (history.ledgers).take_up(&mut history.adapter, timeline, Adapter::catch_up);
                let id = history.cached(&fetch.sample);
                history.cursors.extend(cursor.map(|it| (id, it)));
                if !history.is_evictable {
                    history.count(&change);
                }
                for (key, was_open) in abandoned {
                    self.abandon(key, was_open);
                }
                change
            }
        }
    }

    /// Notes that the store may have enactments of the role, and forms too, that memory does not.
    pub(in crate::engine) fn expect_stored(&mut self, role: RoleId, has_forms: bool) {
        let history = &mut self.roles[role.index()];
        (history.is_whole, history.bound) = (false, KeyBound::new(Uuid::max()));
        history.forms_away.fill(if has_forms { MANY } else { 0 });
    }

    /// Notes that none of the role's enactments so far has a higher first key, even an erased one.
    pub(in crate::engine) fn bound_keys(&mut self, role: RoleId, highest: Uuid) {
        self.roles[role.index()].bound = KeyBound::new(highest);
    }

    /// Takes up one stored enactment, or all of a role whose enactments are not evictable.
    pub(in crate::engine) fn restore(&mut self, role: RoleId, timeline: Timeline) {
        let history = &mut self.roles[role.index()];
        self.version += u64::from(!timeline.instances.is_empty());
        let change = (history.ledgers).take_up(&mut history.adapter, timeline, Adapter::load);
        if !history.is_evictable {
            return history.count(&change);
        }
        // A form that came and went as the instances were replayed was not counted.
        let lasting = (change.added.iter()).filter(|it| history.adapter.is_enabled(it, None));
        for message in lasting.map(Instance::message).collect::<HashSet<_>>() {
            history.forms_away[message] = history.forms_away[message].saturating_sub(1);
        }
    }

    /// Counts the enactments that are away afresh, from all of a message's stored forms.
    pub(in crate::engine) fn recount_forms(
        &mut self,
        role: RoleId,
        message: MessageId,
        forms: &[Instance],
    ) {
        let away = (forms.iter()).filter(|it| self.adapter(role).enactment_of(it).is_none());
        let keys: HashSet<_> = away.map(|it| self.key(role, it)).collect();
        self.roles[role.index()].forms_away[message.index()] = keys.len() as u64;
    }
}
