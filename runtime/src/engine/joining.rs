//! How peers, systems and members join and leave.
//!
//! A change that a caller makes goes into the next commit. The `restore_*` methods take what the
//! store has, which gives way to any change that is not there yet.

use std::sync::Arc;

use super::Engine;
use super::directory::SystemEntry;
use super::ids::{PeerId, RoleId, SystemId};
use super::journal::Effect;
use super::membership::Party;
use super::output::Output;
use super::parties::is_discarded;
use super::task::Task;
use crate::adapter::Change;
use crate::config;
use crate::error::SetupError;
use crate::presence::{Leaving, Presence};
use crate::transport::{Carrier, Route};

/// A system that the store may lack, with the forms that begin enactments there.
pub(crate) struct NewSystem {
    pub(crate) entry: Arc<SystemEntry>,
    /// The store has the system, and the forms are of a `many` role that the agent has just taken.
    pub(crate) is_new_role: bool,
    pub(super) forms: Vec<(RoleId, Change)>,
}

/// Peers.
impl Engine {
    /// Adds a peer, or moves one that it has.
    pub(crate) fn set_peer(
        &mut self,
        name: &str,
        peer: &config::Peer,
        route: Route,
    ) -> Result<(), SetupError> {
        self.directory.check_resend(peer)?;
        let known = self.directory.peer(name);
        let has_moved = known.is_some_and(|it| self.directory[it].route.address != route.address);
        let id = Arc::make_mut(&mut self.directory).set_peer(name, peer, route);
        self.delivery
            .set_carrier(id, self.directory[id].route.carrier);
        if has_moved {
            self.delivery.handle_loss(id);
        }
        Ok(())
    }

    /// The peer of this name. One that has no address is reached through the facilitator, if any.
    pub(crate) fn reach(&mut self, name: &str) -> Option<PeerId> {
        self.directory.peer(name).or_else(|| {
            self.directory.facilitator()?;
            Arc::make_mut(&mut self.directory).reach(name)
        })
    }

    /// Has an agent leave each of its `many` roles, and retires each system in which it is the
    /// sole agent of a role. Returns whether this one knows it at all.
    pub(crate) fn retire_peer(&mut self, name: &str, leaving: Leaving) -> bool {
        let mut is_known = self.directory.former_peer(name).is_some();
        let systems = self.directory.systems().to_vec();
        for system in systems {
            if system.has_sole_agent(name) {
                self.retire_system(system.id, leaving);
            }
            for &role in &system.protocol.many {
                is_known |= self.remove_member(system.id, role, name, leaving);
            }
        }
        is_known
    }

    /// Drops a peer's address, and what it is still owed, unless a system cannot do without it.
    /// Returns whether it has no address now.
    pub(crate) fn forget_peer(&mut self, name: &str) -> bool {
        let needs =
            |it: &Arc<SystemEntry>| it.presence != Presence::Gone && it.has_sole_agent(name);
        if self.directory.systems().iter().any(needs) {
            return false;
        }
        if let Some(peer) = self.directory.peer(name) {
            Arc::make_mut(&mut self.directory).forget_peer(peer);
            self.follow_presence(name, Presence::Gone);
            self.delivery.set_carrier(peer, Carrier::default());
            self.outputs.push(Output::Forgotten(peer));
        }
        true
    }
}

/// Systems.
impl Engine {
    /// Joins a system, or one that it had retired again, and admits the members that it lists.
    pub(crate) fn add_system(
        &mut self,
        name: &str,
        system: &config::System,
    ) -> Result<SystemId, SetupError> {
        let id = self.set_up_system(name, system, false)?;
        if self.set_system_presence(id, Presence::Present) {
            self.save(Party::System(id), Presence::Present);
        }
        for (role, agent) in system.members(&self.directory[id].protocol.clone()) {
            if self.presence(id, role, agent) != Some(Presence::Present) {
                self.save_member(id, role, agent, Presence::Present);
            }
        }
        Ok(id)
    }

    /// Takes up a system without its members. It is one of the [new ones](Self::poll_new_systems)
    /// unless it `is_stored`.
    pub(crate) fn set_up_system(
        &mut self,
        name: &str,
        system: &config::System,
        is_stored: bool,
    ) -> Result<SystemId, SetupError> {
        let (entry, is_new) = Arc::make_mut(&mut self.directory).add_system(name, system)?;
        let id = entry.id;
        if is_new {
            let new = self.enter(entry);
            self.new_systems.extend((!is_stored).then_some(new));
        }
        Ok(id)
    }

    pub(crate) fn restore_system(
        &mut self,
        name: &str,
        system: &config::System,
        presence: Presence,
    ) -> Result<SystemId, SetupError> {
        // The agents of a system that is gone may have been forgotten, and must stay so.
        let mut forgotten = Vec::new();
        for agent in system.agents().filter(|_| presence == Presence::Gone) {
            if self.directory.peer(agent).is_none() {
                forgotten.push(Arc::make_mut(&mut self.directory).add_stand_in(agent));
            }
        }
        let id = self.set_up_system(name, system, true);
        for peer in forgotten {
            Arc::make_mut(&mut self.directory).forget_peer(peer);
        }
        let id = id?;
        if !self.membership.is_unsaved(&Party::System(id)) {
            self.set_system_presence(id, presence);
        }
        Ok(id)
    }

    /// Keeps the name of a stored system that the agent cannot take up.
    pub(crate) fn leave_out(&mut self, name: &str, system: config::System) {
        Arc::make_mut(&mut self.directory).leave_out(name, system);
    }

    pub(crate) fn retire_system(&mut self, system: SystemId, leaving: Leaving) {
        let presence = self.directory[system].presence.max(leaving.into());
        self.set_system_presence(system, presence);
        self.save(Party::System(system), presence);
    }

    pub(super) fn enter(&mut self, entry: Arc<SystemEntry>) -> NewSystem {
        let roles = entry.played.iter();
        let forms = roles.map(|&role| (role, self.histories.add_system(role, entry.id)));
        NewSystem {
            forms: forms.collect(),
            is_new_role: false,
            entry,
        }
    }

    /// Returns whether that is a change.
    fn set_system_presence(&mut self, system: SystemId, presence: Presence) -> bool {
        if self.directory[system].presence == presence {
            return false;
        }
        Arc::make_mut(&mut self.directory).set_presence(system, presence);
        let name = self.directory[system].name.clone();
        self.follow_presence(&name, presence);
        if presence == Presence::Gone {
            for id in self.waiters.watchers_in(system) {
                self.journal.defer(Effect::Output(Output::Wake(id)));
            }
        }
        true
    }
}

/// Members. A `role` is a position among the protocol's roles.
impl Engine {
    /// `None` for an agent that has never been a member.
    pub(crate) fn presence(&self, system: SystemId, role: usize, name: &str) -> Option<Presence> {
        self.membership.presence(system, role, name)
    }

    /// The present members, in order of name.
    pub(crate) fn members(&self, system: SystemId, role: usize) -> Vec<String> {
        let names = self.membership.present(system, role).into_iter();
        names.map(str::to_owned).collect()
    }

    pub(crate) fn add_member(
        &mut self,
        system: SystemId,
        role: usize,
        name: &str,
    ) -> Result<(), SetupError> {
        self.directory.check_new_member(system, role, name)?;
        self.save_member(system, role, name, Presence::Present);
        Ok(())
    }

    /// Returns whether it has ever been a member.
    pub(crate) fn remove_member(
        &mut self,
        system: SystemId,
        role: usize,
        name: &str,
        leaving: Leaving,
    ) -> bool {
        let before = self.presence(system, role, name);
        if let Some(before) = before {
            self.save_member(system, role, name, before.max(leaving.into()));
        }
        before.is_some()
    }

    pub(crate) fn restore_member(
        &mut self,
        system: SystemId,
        role: usize,
        name: &str,
        presence: Presence,
    ) {
        if !(self.membership).is_unsaved(&Party::Member(system, role, name.into())) {
            self.set_member(system, role, name, presence);
            self.take_role(system, role, name);
        }
    }

    /// The name has been checked.
    pub(crate) fn save_member(
        &mut self,
        system: SystemId,
        role: usize,
        name: &str,
        presence: Presence,
    ) {
        self.set_member(system, role, name, presence);
        self.save(Party::Member(system, role, name.into()), presence);
        let Some(forms) = self.take_role(system, role, name) else {
            return;
        };
        match (self.new_systems.iter_mut()).find(|it| it.entry.id == system) {
            Some(new) => new.forms.push(forms),
            None => self.new_systems.push(NewSystem {
                entry: self.directory[system].clone(),
                is_new_role: true,
                forms: vec![forms],
            }),
        }
    }

    fn set_member(&mut self, system: SystemId, role: usize, name: &str, presence: Presence) {
        if presence != Presence::Gone {
            self.reach(name);
        }
        if self.membership.set(system, role, name, presence) != Some(presence) {
            self.follow_presence(name, presence);
        }
    }

    /// If the member is this agent, and new to the role, returns the forms that begin enactments.
    fn take_role(&mut self, system: SystemId, role: usize, name: &str) -> Option<(RoleId, Change)> {
        (name == self.directory.own_name()).then_some(())?;
        let role = Arc::make_mut(&mut self.directory).play(system, role)?;
        Some((role, self.histories.add_system(role, system)))
    }
}

impl Engine {
    fn save(&mut self, party: Party, presence: Presence) {
        self.membership.save(party, presence);
        self.journal.touch();
    }

    fn follow_presence(&mut self, name: &str, presence: Presence) {
        self.departures += u64::from(presence != Presence::Present);
        if presence == Presence::Gone {
            self.discard(name);
        }
    }

    /// Ends the work that is owed no longer, now that the member, system or peer `name` has gone.
    fn discard(&mut self, name: &str) {
        let (directory, membership) = (&*self.directory, &self.membership);
        let is_over = |task: &Task| is_discarded(directory, membership, task);
        let is_cut_off = |peer: PeerId, system: SystemId, _| {
            let (peer, system) = (&directory[peer], &directory[system]);
            let roles = system.protocol.many.iter();
            let presences = roles.filter_map(|&it| membership.presence(system.id, it, &peer.name));
            peer.is_forgotten
                || system.presence == Presence::Gone
                || presences.min() == Some(Presence::Gone)
        };
        let mut ended = self.delivery.discard(is_over, is_cut_off);
        ended.extend(self.scheduler.discard(is_over));
        self.forget_lost_timers();
        if !ended.is_empty() {
            (self.outputs).push(Output::Discarded(Box::new((name.into(), ended.len()))));
        }
        for id in ended {
            self.journal.end_task(id);
        }
    }
}
