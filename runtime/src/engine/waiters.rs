//! The callers that wait for enactments to be loaded, or to change.

use std::collections::VecDeque;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::histories::EnactmentKey;
use super::ids::{RoleId, SystemId, WaiterId};
use super::task::Waiter;
use crate::adapter::Instance;
use crate::collections::SharedSort;

#[derive(Default)]
pub(super) struct Waiters {
    holds: HashMap<WaiterId, Hold>,
    /// Those that wait for a load to begin, and those that the last load was for.
    wanted: VecDeque<WaiterId>,
    served: Vec<WaiterId>,
    watches: HashMap<WaiterId, EnactmentKey>,
    watchers: HashMap<EnactmentKey, SmallVec<[WaiterId; 1]>>,
    /// How many tasks watch an enactment in each system.
    watching_tasks: HashMap<SystemId, usize>,
}

/// Keeps the enactments of some instances in memory until its waiter has used them.
struct Hold {
    instances: Vec<(RoleId, Instance)>,
    stage: Stage,
}

#[derive(PartialEq, Eq)]
enum Stage {
    Wanted,
    Loaded,
    Failed(String),
}

impl Waiters {
    /// Asks for a load. It fails if the last one for this waiter did.
    pub(super) fn want(
        &mut self,
        id: WaiterId,
        instances: Vec<(RoleId, Instance)>,
    ) -> Result<(), String> {
        let stage = Stage::Wanted;
        match (self.holds.insert(id, Hold { instances, stage })).map(|it| it.stage) {
            Some(Stage::Failed(why)) => return Err(why),
            Some(Stage::Wanted) => {}
            Some(Stage::Loaded) | None => self.wanted.push_back(id),
        }
        Ok(())
    }

    pub(super) fn has_wanted(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Takes the oldest requests, until they amount to `enough` instances.
    pub(super) fn begin_load(&mut self, enough: usize) -> Vec<(RoleId, &Instance)> {
        let mut instances = Vec::new();
        self.served.clear();
        while instances.len() < enough
            && let Some(id) = self.wanted.pop_front()
        {
            if let Some(hold) = self.holds.get(&id) {
                instances.extend(hold.instances.iter().map(|(role, it)| (*role, it)));
                self.served.push(id);
            }
        }
        instances
    }

    /// Returns those to wake.
    pub(super) fn end_load(
        &mut self,
        failure: impl Fn(RoleId, &Instance) -> Option<String>,
    ) -> &[WaiterId] {
        for id in &self.served {
            if let Some(Hold { instances, stage }) = self.holds.get_mut(id) {
                let why = instances.iter().find_map(|(role, it)| failure(*role, it));
                *stage = why.map_or(Stage::Loaded, Stage::Failed);
            }
        }
        &self.served
    }

    /// Whether any of those that the last load was for has still to use it.
    pub(super) fn has_unused_load(&self) -> bool {
        let mut holds = self.served.iter().filter_map(|id| self.holds.get(id));
        holds.any(|hold| hold.stage == Stage::Loaded)
    }

    /// Puts the requests of a load that will never end back in line.
    pub(super) fn abandon_load(&mut self) {
        self.wanted.extend(self.served.drain(..));
    }

    pub(super) fn held(&self) -> Vec<(RoleId, &Instance)> {
        let instances = self.holds.values().flat_map(|hold| &hold.instances);
        instances.map(|(role, it)| (*role, it)).collect()
    }

    /// Ends all that it waits for or holds.
    pub(super) fn remove(&mut self, waiter: Waiter) {
        self.holds.remove(&waiter.id);
        let Some(key) = self.watches.remove(&waiter.id) else {
            return;
        };
        if waiter.run.is_some() {
            *self.watching_tasks.entry(key.system).or_insert(1) -= 1;
        }
        let mut others = self.watchers.remove(&key).unwrap_or_default();
        others.retain(|it| *it != waiter.id);
        if !others.is_empty() {
            self.watchers.insert(key, others);
        }
    }

    /// From now on it waits for a change to this enactment, and holds nothing.
    pub(super) fn watch(&mut self, waiter: Waiter, key: EnactmentKey) {
        self.remove(waiter);
        if waiter.run.is_some() {
            *self.watching_tasks.entry(key.system).or_default() += 1;
        }
        self.watches.insert(waiter.id, key.clone());
        self.watchers.entry(key).or_default().push(waiter.id);
    }

    pub(super) fn has_watchers(&self) -> bool {
        !self.watches.is_empty()
    }

    pub(super) fn watchers(&self, key: &EnactmentKey) -> &[WaiterId] {
        self.watchers.get(key).map_or(&[], |it| it)
    }

    /// Oldest first.
    pub(super) fn watchers_in(&self, system: SystemId) -> Vec<WaiterId> {
        let watches = self.watches.iter().filter(|it| it.1.system == system);
        let mut ids: Vec<_> = watches.map(|it| *it.0).collect();
        ids.shared_sort();
        ids
    }

    pub(super) fn is_watched_by_task(&self, system: SystemId) -> bool {
        self.watching_tasks.get(&system).is_some_and(|&it| it > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{ROLE, caller, rfq};
    use super::*;

    #[test]
    fn a_load_serves_the_oldest_and_fails_only_those_that_need_what_failed() {
        let mut waiters = Waiters::default();
        let want = |it: &mut Waiters, id| it.want(WaiterId(id), vec![(ROLE, rfq(0, id))]);
        for id in [1, 2, 2, 3, 4] {
            want(&mut waiters, id).unwrap();
        }
        waiters.remove(caller(1));
        assert_eq!(waiters.begin_load(2).len(), 2);
        let failure = |_, it: &Instance| (it.values == rfq(0, 3).values).then(|| "torn".into());
        assert_eq!(waiters.end_load(failure), [WaiterId(2), WaiterId(3)]);
        assert_eq!(want(&mut waiters, 3), Err("torn".into()));

        assert!(waiters.has_unused_load() && waiters.has_wanted());
        waiters.remove(caller(2));
        assert!(!waiters.has_unused_load());
    }
}
