//! Who is, or has been, a member of each `many` role, and which comings and goings the store lacks.

use foldhash::HashMap;
use smol_str::SmolStr;

use super::ids::SystemId;
use crate::collections::SharedSort;
use crate::presence::Presence;

/// Something that can join and leave.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Party {
    System(SystemId),
    /// With the position of its role, and its name.
    Member(SystemId, usize, SmolStr),
}

impl Party {
    pub(crate) fn system(&self) -> SystemId {
        let (Self::System(system) | Self::Member(system, ..)) = self;
        *system
    }
}

#[derive(Default)]
pub(super) struct Membership {
    /// By system and position of the role.
    roles: HashMap<(SystemId, usize), HashMap<SmolStr, Presence>>,
    /// The changes that wait for a commit, and those of the commit that syncs. Unlike a message, a
    /// change stays in memory when its commit fails, so it must go into a later one.
    unsaved: HashMap<Party, Presence>,
    saving: HashMap<Party, Presence>,
}

impl Membership {
    /// `None` for an agent that has never been a member.
    pub(super) fn presence(&self, system: SystemId, role: usize, name: &str) -> Option<Presence> {
        self.roles.get(&(system, role))?.get(name).copied()
    }

    /// The present members, in order of name.
    pub(super) fn present(&self, system: SystemId, role: usize) -> Vec<&str> {
        let all = self.roles.get(&(system, role)).into_iter().flatten();
        let present = all.filter(|(_, presence)| **presence == Presence::Present);
        let mut names: Vec<_> = present.map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// Returns what it was before.
    pub(super) fn set(
        &mut self,
        system: SystemId,
        role: usize,
        name: &str,
        presence: Presence,
    ) -> Option<Presence> {
        (self.roles.entry((system, role)).or_default()).insert(name.into(), presence)
    }

    pub(super) fn save(&mut self, party: Party, presence: Presence) {
        self.unsaved.insert(party, presence);
    }

    pub(super) fn is_unsaved(&self, party: &Party) -> bool {
        self.unsaved.contains_key(party) || self.saving.contains_key(party)
    }

    /// Takes the changes in the systems that the store has, or is given by this commit.
    pub(super) fn begin_commit(
        &mut self,
        is_stored: impl Fn(SystemId) -> bool,
    ) -> Vec<(Party, Presence)> {
        if self.unsaved.is_empty() {
            return Vec::new();
        }
        let unsaved = std::mem::take(&mut self.unsaved).into_iter();
        (self.saving, self.unsaved) = unsaved.partition(|(party, _)| is_stored(party.system()));
        let mut changes: Vec<_> = self.saving.clone().into_iter().collect();
        changes.shared_sort_by(|a, b| a.0.cmp(&b.0));
        changes
    }

    pub(super) fn end_commit(&mut self) {
        self.saving.clear();
    }

    pub(super) fn abandon_commit(&mut self) {
        self.saving.extend(self.unsaved.drain());
        self.unsaved = std::mem::take(&mut self.saving);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_waits_for_its_system_and_outlasts_a_failed_commit_unless_it_is_overtaken() {
        let member = |system, name: &str| Party::Member(SystemId::new(system), 1, name.into());
        let mut membership = Membership::default();
        for party in [member(0, "acme"), member(0, "bolt"), member(1, "acme")] {
            membership.save(party, Presence::Present);
        }
        assert_eq!(membership.begin_commit(|it| it.index() == 0).len(), 2);
        membership.save(member(0, "bolt"), Presence::Gone);
        membership.abandon_commit();

        let expected = [
            (member(0, "acme"), Presence::Present),
            (member(0, "bolt"), Presence::Gone),
            (member(1, "acme"), Presence::Present),
        ];
        assert_eq!(membership.begin_commit(|_| true), expected);
        assert!(membership.is_unsaved(&member(0, "acme")));
        membership.end_commit();
        assert!(!membership.is_unsaved(&member(0, "acme")));
    }
}
