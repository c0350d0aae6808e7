//! What one commit does to the stored tasks.

use foldhash::HashMap;

use super::ids::TaskId;
use super::task::{Fault, Task};
use crate::collections::SharedSort;

#[derive(Clone, Copy)]
pub(crate) enum TaskChange<'a> {
    /// With its fault if it is parked.
    Put(&'a Task, Option<&'a Fault>),
    Remove,
}

/// Nearly every task is added in order of its number, and then only removed. Those take no map.
#[derive(Default)]
pub(crate) struct TaskChanges {
    /// In order. `None` for one that has ended or changed since.
    added: Vec<(TaskId, Option<Task>)>,
    removed: Vec<TaskId>,
    /// These come last.
    others: HashMap<TaskId, (Task, Option<Fault>)>,
}

impl TaskChanges {
    /// An empty one, with room for as many.
    pub(super) fn successor(&self) -> Self {
        Self {
            added: Vec::with_capacity(self.added.len()),
            removed: Vec::with_capacity(self.removed.len()),
            others: HashMap::default(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, task: &Task) {
        if self.added.last().is_none_or(|it| it.0 < task.id) {
            self.added.push((task.id, Some(task.clone())));
        } else {
            self.update(task, None);
        }
    }

    pub(super) fn update(&mut self, task: &Task, fault: Option<&Fault>) {
        self.take_added(task.id);
        self.others.insert(task.id, (task.clone(), fault.cloned()));
    }

    /// Most tasks end within the commit that began them, and never reach the store.
    #[inline]
    pub(super) fn remove(&mut self, id: TaskId) {
        let was_changed = !self.others.is_empty() && self.others.remove(&id).is_some();
        if self.take_added(id).is_none() || was_changed {
            self.removed.push(id);
        }
    }

    #[inline]
    fn take_added(&mut self, id: TaskId) -> Option<Task> {
        self.added.first().filter(|it| it.0 <= id)?;
        let place = self.added.binary_search_by_key(&id, |it| it.0).ok()?;
        self.added[place].1.take()
    }

    /// In the order in which the store must make them.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (TaskId, TaskChange<'_>)> {
        let removed = self.removed.iter().map(|id| (*id, TaskChange::Remove));
        let added = self.added.iter().filter_map(|it| it.1.as_ref());
        let mut others: Vec<_> = self.others.values().collect();
        others.shared_sort_by_key(|it| it.0.id);
        let others = others
            .into_iter()
            .map(|(task, fault)| (task, fault.as_ref()));
        let put = added.map(|task| (task, None)).chain(others);
        removed.chain(put.map(|(task, fault)| (task.id, TaskChange::Put(task, fault))))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::testing::task;
    use super::*;

    #[test]
    fn the_store_is_left_with_the_last_change_to_each_task() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            // By number: whether it is parked. The first two are in the store already.
            let mut stored = BTreeMap::from([(0, false), (1, false)]);
            let (mut expected, mut changes) = (stored.clone(), TaskChanges::default());
            let mut fresh = vec![2, 3, 4, 5];
            rng.shuffle(&mut fresh);
            for _ in 0..10 {
                let id = rng.u64(..6);
                if let Some(id) = fresh.pop_if(|_| rng.bool()) {
                    changes.add(&task(0, id));
                    expected.insert(id, false);
                } else if rng.bool() {
                    changes.remove(TaskId(id));
                    expected.remove(&id);
                } else if !fresh.contains(&id) {
                    changes.update(&task(0, id), Some(&String::new().into()));
                    expected.insert(id, true);
                }
            }
            for (id, change) in changes.iter() {
                match change {
                    TaskChange::Put(_, fault) => stored.insert(id.0, fault.is_some()),
                    TaskChange::Remove => stored.remove(&id.0),
                };
            }
            assert_eq!(stored, expected);
        }
    }
}
