//! How enactments leave memory.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::{EnactmentKey, Ending, Histories, Scope};
use crate::adapter::{EnactmentId, Instance};
use crate::engine::ids::RoleId;

impl Histories {
    pub(in crate::engine) fn is_overfull(&self) -> bool {
        (self.roles.iter()).any(|it| it.is_evictable && it.adapter.resident() > self.capacity)
    }

    /// Stops remembering which scopes have been loaded, but for those of these instances.
    pub(in crate::engine) fn retain_loaded(&mut self, held: &[(RoleId, &Instance)]) {
        let scopes = held.iter().filter_map(|&(role, it)| self.scope(role, it));
        let kept = scopes.filter(|it| self.loaded.contains(it)).collect();
        self.loaded = kept;
        self.ended.retain(|key, ending| {
            let scope = Scope::Enactment(key.clone());
            *ending == Ending::Closing
                || !self.roles[key.role.index()].is_evictable
                || self.loaded.contains(&scope)
                || self.forgotten.contains_key(&scope)
        });
    }

    /// Drops the committed enactments that have been idle longest. Those of the `held` instances stay,
    /// and those that are busy. A few at each commit leave their memory warm for the next to begin.
    pub(in crate::engine) fn evict(
        &mut self,
        held: &[(RoleId, &Instance)],
        is_busy: impl Fn(RoleId, EnactmentId) -> bool,
    ) {
        self.retain_loaded(held);
        let id = |&(role, it): &(RoleId, _)| Some((role, self.adapter(role).enactment_of(it)?));
        let held: HashSet<_> = held.iter().filter_map(id).collect();
        for (role, history) in (0..).map(RoleId::new).zip(&mut self.roles) {
            let may_leave = |id| !is_busy(role, id) && !held.contains(&(role, id));
            let mut is_listed = false;
            while history.is_evictable && history.adapter.resident() > self.capacity {
                match history.idlest.pop() {
                    Some(Reverse((touched, id))) => {
                        if history.adapter.last_change(id) == touched && may_leave(id) {
                            history.evict(id, true);
                            history.is_whole = false;
                            self.version += 1;
                        }
                    }
                    None if is_listed => break,
                    None => {
                        let excess = history.adapter.resident() - self.capacity;
                        history.list_idlest(excess + self.capacity / 4, may_leave);
                        is_listed = true;
                    }
                }
            }
        }
    }

    /// Drops an enactment that the next commit removes from the store.
    pub(in crate::engine) fn forget(&mut self, key: EnactmentKey, id: EnactmentId) {
        self.roles[key.role.index()].remove(id);
        self.forgotten.insert(Scope::Enactment(key), false);
        self.version += 1;
    }
}
