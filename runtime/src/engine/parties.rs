//! Who a message may come from and go to, where a role has members or something has left.
//!
//! None of this runs for a [plain](SystemEntry::is_plain) system.

use smallvec::SmallVec;

use super::Engine;
use super::directory::{Directory, SystemEntry};
use super::histories::Ending;
use super::ids::{MessageId, PeerId, RoleId, SystemId};
use super::membership::Membership;
use super::sending::Emission;
use super::task::{Task, TaskKind};
use crate::adapter::{Focus, Instance, Reason, Refusal};
use crate::presence::Presence;
use crate::text::excerpt;

impl Engine {
    /// Whether a form of the role's is worth filling in, as far as what has ended or left goes.
    pub(crate) fn is_open(&self, role: RoleId, form: &Instance) -> bool {
        let (system, played) = (&self.directory[SystemId::of(form)], &self.directory[role]);
        if self.histories.ending(role, form) == Some(Ending::Abandoned) {
            return false;
        }
        if system.is_plain() {
            return true;
        }
        let schema = played.schema(MessageId::of(form));
        let names_itself = schema.from.is_some_and(|it| schema.outs.contains(&it));
        let own = || self.presence(system.id, played.position, self.directory.own_name());
        system.allows(schema) && (!names_itself || own() == Some(Presence::Present))
    }

    /// Checks that the instance binds only present members, in a system and an enactment that still
    /// allow it.
    #[inline]
    pub(crate) fn check_departure(
        &self,
        emission: &Emission,
        instance: &Instance,
    ) -> Result<(), Refusal> {
        self.check_ending(emission.role, instance, "sent")?;
        let system = &self.directory[SystemId::of(instance)];
        if system.is_plain() {
            return Ok(());
        }
        self.check_members(system, emission, instance)
    }

    fn check_members(
        &self,
        system: &SystemEntry,
        emission: &Emission,
        instance: &Instance,
    ) -> Result<(), Refusal> {
        let absent = || {
            let mut bound = instance.bound_members(&system.protocol);
            bound.find_map(|(role, name)| match self.presence(system.id, role, &name) {
                Some(Presence::Present) => None,
                presence => Some(absence(system, role, &name, presence)),
            })
        };
        match retirement(system, instance).or_else(absent) {
            Some(why) if !self.holds(emission.role, instance) => {
                let refusal = refusal(Reason::Absent, system, instance, "sent", &why);
                Err(refusal.stale_if(emission.departures != self.departures))
            }
            _ => Ok(()),
        }
    }

    /// Checks that its sender may still, or already, send it. One that the role has is a duplicate
    /// whoever has left since.
    pub(super) fn check_arrival(&self, role: RoleId, instance: &Instance) -> Result<(), Refusal> {
        let system = &self.directory[SystemId::of(instance)];
        let retired = retirement(system, instance).map(|why| (Reason::Absent, why));
        match retired.or_else(|| self.sender_fault(system, instance)) {
            Some((reason, why)) if !self.holds(role, instance) => {
                Err(refusal(reason, system, instance, "accepted", &why))
            }
            _ => Ok(()),
        }
    }

    fn sender_fault(&self, system: &SystemEntry, instance: &Instance) -> Option<(Reason, String)> {
        let schema = &system.protocol.messages[instance.message()];
        let name = instance.sending_member(&system.protocol)?;
        let names_itself = schema.from.is_some_and(|it| schema.outs.contains(&it));
        let presence = self.presence(system.id, schema.sender, &name);
        let reason = match presence {
            Some(Presence::Present) => return None,
            Some(Presence::Finishing) if !names_itself => return None,
            // A member need not know the others.
            None if !names_itself && !system.has_sole_agent(self.directory.own_name()) => {
                return None;
            }
            // It may be about to join, and with this reason it tries again for a while.
            None => Reason::UnknownSystem,
            Some(Presence::Finishing | Presence::Gone) => Reason::Absent,
        };
        Some((reason, absence(system, schema.sender, &name, presence)))
    }

    pub(crate) fn holds(&self, role: RoleId, instance: &Instance) -> bool {
        let focus = Focus::on(instance);
        let mut same = (self.adapter(role)).context(&focus, None, |it| it == instance.message());
        same.any(|it| it.values == instance.values)
    }

    /// The agents that an instance goes to as members, and not as the `sole` agents of roles.
    pub(super) fn member_recipients(
        &mut self,
        instance: &Instance,
        sole: &[PeerId],
    ) -> Result<SmallVec<[PeerId; 2]>, Refusal> {
        let (system, mut peers) = (
            self.directory[SystemId::of(instance)].clone(),
            SmallVec::new(),
        );
        let sender = system.protocol.messages[instance.message()].sender;
        for (role, name) in instance.receiving_members(&system.protocol) {
            let is_own_history = role == sender && name == self.directory.own_name();
            if is_own_history || self.presence(system.id, role, &name) == Some(Presence::Gone) {
                continue;
            }
            let Some(peer) = self.reach(&name) else {
                let why = format!("no address is given for `{}`", excerpt(&name));
                return Err(refusal(Reason::Absent, &system, instance, "sent", &why));
            };
            if !sole.contains(&peer) && !peers.contains(&peer) {
                peers.push(peer);
            }
        }
        Ok(peers)
    }

    #[inline]
    pub(super) fn is_discarded(&self, task: &Task) -> bool {
        (self.departures > 0 && is_discarded(&self.directory, &self.membership, task))
            || (!self.dropped.is_empty() && self.dropped.contains(&task.id))
    }
}

/// Whether a task is for a system, a peer or a member that has gone.
pub(super) fn is_discarded(directory: &Directory, membership: &Membership, task: &Task) -> bool {
    let Some(instance) = task.subject() else {
        return false;
    };
    let system = &directory[task.system];
    let is_gone = |peer: PeerId| {
        let named = instance.receiving_members(&system.protocol);
        let mut roles = named.filter(|(_, name)| **name == *directory[peer].name);
        let is_sole = system.recipients(MessageId::of(instance)).contains(&peer);
        !is_sole
            && roles.all(|(role, name)| {
                membership.presence(system.id, role, &name) == Some(Presence::Gone)
            })
    };
    system.presence == Presence::Gone
        || matches!(task.kind, TaskKind::Send(it, _) if directory[it].is_forgotten || is_gone(it))
}

/// A refusal as a member may hear it. The adapter's words can quote what another member has sent.
pub(super) fn discreet(refusal: Refusal) -> Refusal {
    let (Reason::Inconsistent, Some(parameter)) = (refusal.reason(), refusal.parameter()) else {
        return refusal;
    };
    let message = refusal.message();
    let text = format!("`{message}` cannot be accepted: `{parameter}` has another value here");
    Refusal::new(Reason::Inconsistent, message, text)
}

fn retirement(system: &SystemEntry, instance: &Instance) -> Option<String> {
    let is_allowed = system.allows(&system.protocol.messages[instance.message()]);
    (!is_allowed).then(|| format!("the system `{}` has been removed", system.name))
}

fn absence(system: &SystemEntry, role: usize, name: &str, presence: Option<Presence>) -> String {
    let verb = presence.map_or("is not", |_| "is no longer");
    let (name, role) = (excerpt(&name), &system.protocol.roles[role]);
    format!("`{name}` {verb} a member of `{role}` in `{}`", system.name)
}

fn refusal(reason: Reason, system: &SystemEntry, it: &Instance, verb: &str, why: &str) -> Refusal {
    let name = &system.protocol.messages[it.message()].name;
    Refusal::new(reason, name, format!("`{name}` cannot be {verb}: {why}"))
}
