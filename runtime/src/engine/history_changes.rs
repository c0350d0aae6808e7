//! What one commit does to the stored messages and forms.

use super::ids::RoleId;
use crate::adapter::{Change, EnactmentId, Instance};

/// The steps of all roles in one list, which spares an allocation for each.
#[derive(Default)]
pub(crate) struct HistoryChanges(Vec<(RoleId, Instance, HistoryChange)>);

/// What has become of an instance or a form.
#[derive(Clone, Copy)]
pub(crate) enum HistoryChange {
    Recorded(Recorded),
    Enabled,
    Disabled,
}

#[derive(Clone, Copy)]
pub(crate) struct Recorded {
    /// Another may have taken its place since.
    pub(super) enactment: EnactmentId,
    /// When, if commitments depend on that. Otherwise the commit says.
    pub(crate) time: Option<i64>,
    pub(crate) completes: bool,
    /// For the first message of a step: how many enactments that left open, less those it completed.
    pub(crate) opened: i64,
}

impl HistoryChanges {
    /// An empty list, with room for as many.
    pub(super) fn successor(&self) -> Self {
        Self(Vec::with_capacity(self.0.len()))
    }

    /// It takes the instances and forms out of the change.
    pub(super) fn add(&mut self, role: RoleId, change: &mut Change, time: Option<i64>) {
        let start = self.0.len();
        for (enactment, instance) in change.instances.drain(..) {
            let recorded = Recorded {
                enactment,
                time,
                completes: false,
                opened: std::mem::take(&mut change.opened),
            };
            (self.0).push((role, instance, HistoryChange::Recorded(recorded)));
        }
        for place in &change.completing {
            if let (.., HistoryChange::Recorded(it)) = &mut self.0[start + place] {
                it.completes = true;
            }
        }
        for form in change.added.drain(..) {
            self.0.push((role, form, HistoryChange::Enabled));
        }
        for form in change.removed.drain(..) {
            self.0.push((role, form, HistoryChange::Disabled));
        }
    }

    /// In order. A form that one step both enables and disables is enabled first.
    pub(crate) fn all(&self) -> &[(RoleId, Instance, HistoryChange)] {
        &self.0
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = (RoleId, &Instance, &Recorded)> {
        self.0.iter().filter_map(|(role, it, change)| match change {
            HistoryChange::Recorded(recorded) => Some((*role, it, recorded)),
            _ => None,
        })
    }
}
