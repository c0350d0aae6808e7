//! The enactments to which nothing can be added.

use super::{EnactmentKey, Ending, Histories, Scope};
use crate::adapter::Instance;
use crate::engine::ids::RoleId;

impl Histories {
    /// The instance's scope must be current.
    #[inline]
    pub(in crate::engine) fn ending(&self, role: RoleId, instance: &Instance) -> Option<Ending> {
        (!self.ended.is_empty()).then(|| self.find_ending(role, instance))?
    }

    #[inline(never)]
    fn find_ending(&self, role: RoleId, instance: &Instance) -> Option<Ending> {
        self.ended.get(&self.key(role, instance)).copied()
    }

    pub(in crate::engine) fn begin_closing(&mut self, key: EnactmentKey) {
        self.ended.entry(key).or_insert(Ending::Closing);
    }

    pub(in crate::engine) fn stop_closing(&mut self) {
        self.ended.retain(|_, it| *it != Ending::Closing);
    }

    /// Ends a current enactment, as the next commit does in the store.
    pub(in crate::engine) fn end(
        &mut self,
        role: RoleId,
        instance: &Instance,
        ending: Ending,
        was_open: bool,
    ) {
        let (key, history) = (self.key(role, instance), &mut self.roles[role.index()]);
        if !history.is_evictable {
            return self.abandon(key, was_open);
        }
        if let Some(id) = history.cached(instance) {
            history.remove(id);
        }
        history.is_whole = false;
        history.bound.raise(key.values.first());
        self.forgotten.insert(Scope::Enactment(key.clone()), false);
        self.ended.insert(key, ending);
        self.version += 1;
    }

    /// For a role that stays in memory. Its rules go on using the enactment's messages.
    pub(in crate::engine) fn abandon(&mut self, key: EnactmentKey, was_open: bool) {
        let open = &mut self.roles[key.role.index()].open;
        if self.ended.insert(key, Ending::Abandoned) != Some(Ending::Abandoned) {
            *open = open.saturating_sub(was_open.into());
        }
    }
}
