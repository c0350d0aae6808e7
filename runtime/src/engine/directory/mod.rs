//! The roles, triggers, peers and systems that an agent knows, by name and by id.

mod checks;

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::declared::Declared;
use super::ids::{MessageId, PeerId, RoleId, SystemId, TriggerId};
use super::setup::{Cause, PlayedRole, TriggerRule};
use crate::adapter::{Instance, Reason, Refusal};
use crate::config;
use crate::error::SetupError;
use crate::presence::Presence;
use crate::schema::{Message, Protocol};
use crate::text::excerpt;
use crate::transport::{Address, Carrier, Route};
use crate::wire::{Codec, NumberedSystem, Origin, Recipient};

/// The engine copies it before a change if anyone still reads it, so a reader needs no lock.
#[derive(Clone)]
pub(crate) struct Directory {
    roles: Arc<[PlayedRole]>,
    triggers: Arc<[TriggerRule]>,
    declared: Arc<Declared>,
    facilitator: Option<Route>,
    peers: Vec<PeerEntry>,
    peers_by_name: HashMap<Arc<str>, PeerId>,
    /// It may also list those that have moved away.
    peers_by_address: HashMap<Address, SmallVec<[PeerId; 1]>>,
    systems: Vec<Arc<SystemEntry>>,
    systems_by_name: HashMap<Arc<str>, SystemId>,
    /// Stored systems that could not be taken up. Their names stay theirs.
    left_out: BTreeMap<String, config::System>,
}

#[derive(Clone)]
pub(crate) struct PeerEntry {
    pub(crate) name: Arc<str>,
    pub(crate) route: Route,
    pub(crate) codec: Codec,
    /// Whether it is asked if it reads runs of messages.
    pub(super) is_offered_runs: bool,
    /// It has been removed. It keeps its number, which it has again if it is added again.
    pub(crate) is_forgotten: bool,
    /// Messages by name, each with the name of the parameter that it is sent until.
    resend: BTreeMap<String, String>,
}

impl PeerEntry {
    #[inline]
    pub(super) fn has_resend_policy(&self) -> bool {
        !self.resend.is_empty()
    }

    #[inline(never)]
    pub(super) fn resends_until(&self, protocol: &Protocol, message: MessageId) -> Option<usize> {
        let until = self.resend.get(&protocol.messages[message.index()].name)?;
        protocol.parameters.iter().position(|it| it.name == *until)
    }
}

#[derive(Clone)]
pub(crate) struct SystemEntry {
    pub(crate) id: SystemId,
    pub(crate) name: Arc<str>,
    pub(crate) protocol: Arc<Protocol>,
    /// The roles that this agent plays in it.
    pub(crate) played: SmallVec<[RoleId; 2]>,
    pub(crate) presence: Presence,
    /// By position of the role. A `many` role has none, and one with no messages may have none.
    agents: Vec<Option<(PeerId, Arc<str>)>>,
}

impl SystemEntry {
    /// Whether it has no members to check, and has not been retired.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.presence == Presence::Present && self.protocol.many.is_empty()
    }

    /// Whether a new instance of this message may be sent or accepted here.
    pub(crate) fn allows(&self, message: &Message) -> bool {
        match self.presence {
            Presence::Present => true,
            Presence::Finishing => !message.ins.is_empty(),
            Presence::Gone => false,
        }
    }

    pub(crate) fn has_sole_agent(&self, name: &str) -> bool {
        self.agents.iter().flatten().any(|(_, it)| **it == *name)
    }

    /// Each role that one agent plays, by its position, with that agent.
    pub(crate) fn sole_agents(&self) -> impl Iterator<Item = (usize, PeerId)> {
        (0..self.agents.len()).filter_map(|role| Some((role, self.peer(role)?)))
    }

    pub(crate) fn agent(&self, role: usize) -> &str {
        self.agents[role].as_ref().map_or("", |(_, name)| name)
    }

    fn peer(&self, role: usize) -> Option<PeerId> {
        self.agents[role].as_ref().map(|(peer, _)| *peer)
    }

    /// The sole agents that a message goes to, each once. A role's message to itself goes nowhere.
    #[inline]
    pub(super) fn recipients(&self, message: MessageId) -> SmallVec<[PeerId; 2]> {
        let schema = &self.protocol.messages[message.index()];
        if let [role] = schema.recipients[..]
            && let Some(peer) = self.peer(role).filter(|_| role != schema.sender)
        {
            return SmallVec::from_buf_and_len([peer; 2], 1);
        }
        self.several_recipients(schema)
    }

    #[inline(never)]
    fn several_recipients(&self, schema: &Message) -> SmallVec<[PeerId; 2]> {
        let mut peers = SmallVec::new();
        for &role in schema.recipients.iter().filter(|&&it| it != schema.sender) {
            if let Some(peer) = self.peer(role).filter(|it| !peers.contains(it)) {
                peers.push(peer);
            }
        }
        peers
    }
}

macro_rules! index_by {
    ($($id:ty => $list:ident: $entry:ty,)*) => {$(
        impl Index<$id> for Directory {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$list[id.index()]
            }
        }
    )*};
}

index_by! {
    RoleId => roles: PlayedRole,
    TriggerId => triggers: TriggerRule,
    PeerId => peers: PeerEntry,
    SystemId => systems: Arc<SystemEntry>,
}

impl Recipient for Directory {
    fn name(&self) -> &str {
        self.own_name()
    }

    fn find_system(&self, name: &str) -> Result<NumberedSystem<'_>, Refusal> {
        self.system(name).map(|it| (it.id.index(), &*it.protocol))
    }
}

impl Directory {
    /// Its first peer must be the agent itself.
    pub(super) fn new(
        roles: Vec<PlayedRole>,
        triggers: Vec<TriggerRule>,
        facilitator: Option<Route>,
    ) -> Self {
        Self {
            roles: roles.into(),
            triggers: triggers.into(),
            declared: Arc::default(),
            facilitator,
            peers: Vec::new(),
            peers_by_name: HashMap::default(),
            peers_by_address: HashMap::default(),
            systems: Vec::new(),
            systems_by_name: HashMap::default(),
            left_out: BTreeMap::new(),
        }
    }

    pub(crate) fn own_name(&self) -> &str {
        &self[PeerId::MYSELF].name
    }

    pub(crate) fn roles(&self) -> impl Iterator<Item = (RoleId, &PlayedRole)> + Clone {
        (0..).map(RoleId::new).zip(self.roles.iter())
    }

    pub(crate) fn triggers(&self) -> impl Iterator<Item = (TriggerId, &TriggerRule)> {
        (0..).map(TriggerId::new).zip(self.triggers.iter())
    }

    pub(crate) fn declared(&self) -> &Declared {
        &self.declared
    }

    /// A trigger that is left out keeps its number, for the tasks that it still has.
    pub(super) fn declare(&mut self, declared: Declared) {
        let mut triggers = self.triggers.to_vec();
        for former in (triggers.iter_mut()).filter(|it| self.declared.trigger(&it.name).is_some()) {
            former.cause = Cause::Never;
        }
        for rule in declared.triggers.iter().map(|it| it.rule.clone()) {
            match triggers.iter_mut().find(|it| it.name == rule.name) {
                Some(former) => *former = rule,
                None => triggers.push(rule),
            }
        }
        (self.triggers, self.declared) = (triggers.into(), Arc::new(declared));
    }

    pub(crate) fn peers(&self) -> impl Iterator<Item = (PeerId, &PeerEntry)> {
        ((0..).map(PeerId::new).zip(&self.peers)).filter(|(_, it)| !it.is_forgotten)
    }

    pub(crate) fn systems(&self) -> &[Arc<SystemEntry>] {
        &self.systems
    }

    pub(crate) fn facilitator(&self) -> Option<&Address> {
        self.facilitator.as_ref().map(|it| &it.address)
    }

    pub(crate) fn peer(&self, name: &str) -> Option<PeerId> {
        self.former_peer(name).filter(|it| !self[*it].is_forgotten)
    }

    /// It may have been forgotten.
    pub(crate) fn former_peer(&self, name: &str) -> Option<PeerId> {
        self.peers_by_name.get(name).copied()
    }

    pub(super) fn peers_at(&self, address: &Address) -> SmallVec<[PeerId; 1]> {
        let mut peers = (self.peers_by_address.get(address).cloned()).unwrap_or_default();
        peers.retain(|peer| self[*peer].route.address == *address);
        peers
    }

    pub(crate) fn system(&self, name: &str) -> Result<&Arc<SystemEntry>, Refusal> {
        let system = self.systems_by_name.get(name).map(|&id| &self[id]);
        system.ok_or_else(|| {
            let text = format!("`{}` has no system `{}`", self.own_name(), excerpt(&name));
            Refusal::new(Reason::UnknownSystem, "", text)
        })
    }

    pub(crate) fn is_left_out(&self, system: &str) -> bool {
        self.left_out.contains_key(system)
    }

    /// Checks that the origin of an instance bears out who must have written it. Returns that peer,
    /// if it is the sole agent of its role.
    #[inline]
    pub(super) fn author(
        &self,
        instance: &Instance,
        origin: &Origin,
    ) -> Result<Option<PeerId>, Refusal> {
        let system = &self[SystemId::of(instance)];
        let schema = &system.protocol.messages[instance.message()];
        match (&system.agents[schema.sender], &origin.sender) {
            (Some((peer, name)), Some(sender)) if *peer != PeerId::MYSELF && **sender == **name => {
                Ok(Some(*peer))
            }
            _ => self.other_author(system, instance, origin),
        }
    }

    /// The same for a member, for a format that names no sender, and for a wrong one.
    fn other_author(
        &self,
        system: &SystemEntry,
        instance: &Instance,
        origin: &Origin,
    ) -> Result<Option<PeerId>, Refusal> {
        let (schema, codec) = (&system.protocol.messages[instance.message()], origin.codec);
        let (sole, member) = (
            system.peer(schema.sender),
            schema
                .from
                .and_then(|_| instance.sending_member(&system.protocol)),
        );
        let agent = member.as_deref().unwrap_or(system.agent(schema.sender));
        // Nothing from outside speaks for the agent's own roles.
        let is_other = match &member {
            Some(member) => member != self.own_name(),
            None => sole.is_some_and(|it| it != PeerId::MYSELF),
        };
        let has_codec = || self.peer(agent).is_some_and(|it| self[it].codec == codec);
        let text = match &origin.sender {
            Some(sender) if is_other && sender == agent => return Ok(sole),
            None if is_other && has_codec() => {
                return origin.packet.check_sender(agent).map(|()| sole);
            }
            Some(sender) if member.is_some() => format!(
                "`{}` names `{}` as its sender, and does not come from that agent but from a peer called `{}`",
                schema.name,
                excerpt(&agent),
                excerpt(sender)
            ),
            Some(sender) => format!(
                "`{}` comes from the `{}` of `{}`, not from a peer called `{}`",
                schema.name,
                system.protocol.roles[schema.sender],
                system.name,
                excerpt(sender)
            ),
            None => {
                let codec = format!("{codec:?}").to_lowercase();
                let (format, agent) = (codec.to_uppercase(), excerpt(&agent));
                format!(
                    "{format} names no sender, and `{agent}` is not a peer with `codec = \"{codec}\"`"
                )
            }
        };
        Err(Refusal::new(Reason::WrongParty, &schema.name, text))
    }

    /// Adds a peer, or moves one that it has.
    pub(super) fn set_peer(&mut self, name: &str, peer: &config::Peer, mut route: Route) -> PeerId {
        // A facilitator drops what is for an absent agent, while its connection stays sound.
        let is_relayed = self.facilitator() == Some(&route.address);
        if is_relayed {
            route.carrier = Carrier::Datagram;
        }
        // A facilitator shares a name's messages out among its replicas, and HTTP's statuses speak
        // of single messages. A queue or a mailbox may keep a run until its peer reads none.
        let is_offered_runs = peer.codec == Codec::Kqml
            && matches!(route.carrier, Carrier::Datagram | Carrier::Connection)
            && !(is_relayed || route.has_responses());
        let known = self.former_peer(name);
        let id = known.unwrap_or(PeerId::new(self.peers.len()));
        let neighbours = self.peers_by_address.entry(route.address.clone());
        let neighbours = neighbours.or_default();
        if known.is_none() || !neighbours.contains(&id) {
            neighbours.push(id);
        }
        let entry = PeerEntry {
            name: name.into(),
            route,
            codec: peer.codec,
            is_offered_runs,
            is_forgotten: false,
            resend: peer.note().resend,
        };
        self.peers_by_name.insert(entry.name.clone(), id);
        match self.peers.get_mut(id.index()) {
            Some(known) => *known = entry,
            None => self.peers.push(entry),
        }
        id
    }

    /// The peer of this name. One that has no address is reached through the facilitator, if any.
    pub(super) fn reach(&mut self, name: &str) -> Option<PeerId> {
        self.peer(name).or_else(|| {
            let route = self.facilitator.clone()?;
            Some(self.set_peer(name, &config::Peer::new(&route.address), route))
        })
    }

    /// Gives a number to a name that has no address. It must be forgotten before anything is sent.
    pub(super) fn add_stand_in(&mut self, name: &str) -> PeerId {
        let route = self[PeerId::MYSELF].route.clone();
        self.set_peer(name, &config::Peer::new(&route.address), route)
    }

    pub(super) fn forget_peer(&mut self, peer: PeerId) {
        self.peers[peer.index()].is_forgotten = true;
    }

    pub(super) fn set_max_packet(&mut self, peer: PeerId, size: usize) {
        self.peers[peer.index()].route.max_packet = size;
    }

    pub(super) fn leave_out(&mut self, name: &str, system: config::System) {
        self.left_out.insert(name.to_owned(), system);
    }

    /// Returns it, and whether it is new. The agent plays none of its `many` roles yet.
    pub(super) fn add_system(
        &mut self,
        name: &str,
        system: &config::System,
    ) -> Result<(Arc<SystemEntry>, bool), SetupError> {
        let (protocol, _) = self.check_system(name, system)?;
        let mut agents = Vec::new();
        for agent in self.cast(name, system, &protocol)? {
            let peer = agent.and_then(|it| self.reach(it));
            agents.push(peer.map(|it| (it, self[it].name.clone())));
        }
        if let Ok(known) = self.system(name) {
            return Ok((known.clone(), false));
        }
        let is_played = |(_, role): &(_, &PlayedRole)| {
            role.is_of(&protocol) && matches!(agents[role.position], Some((PeerId::MYSELF, _)))
        };
        let system = Arc::new(SystemEntry {
            id: SystemId::new(self.systems.len()),
            name: name.into(),
            played: self.roles().filter(is_played).map(|(id, _)| id).collect(),
            presence: Presence::Present,
            protocol,
            agents,
        });
        self.systems_by_name.insert(system.name.clone(), system.id);
        self.systems.push(system.clone());
        Ok((system, true))
    }

    pub(super) fn set_presence(&mut self, system: SystemId, presence: Presence) {
        Arc::make_mut(&mut self.systems[system.index()]).presence = presence;
    }

    /// Has the agent play the `many` role at this position. Returns it, unless it does already or
    /// cannot.
    pub(super) fn play(&mut self, system: SystemId, position: usize) -> Option<RoleId> {
        let role = self.role_at(&self[system].protocol, position)?;
        (!self[system].played.contains(&role)).then(|| {
            Arc::make_mut(&mut self.systems[system.index()])
                .played
                .push(role);
            role
        })
    }

    fn role_at(&self, protocol: &Protocol, position: usize) -> Option<RoleId> {
        let mut roles = self.roles();
        let (id, _) = roles.find(|(_, it)| it.is_of(protocol) && it.position == position)?;
        Some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{BUYER, RFQ, route, sale, shop};
    use super::*;

    fn directory(facilitator: Option<Route>) -> Directory {
        let roles = vec![PlayedRole::new(sale(), BUYER, |_, _| false)];
        let mut directory = Directory::new(roles, Vec::new(), facilitator);
        directory.set_peer("bob", &"test://bob".into(), route("bob"));
        directory
    }

    #[test]
    fn a_member_with_no_address_is_a_mistake_or_is_reached_through_the_facilitator() {
        assert!(
            directory(None)
                .add_system("a", &shop("bob", "sue"))
                .is_err()
        );
        let mut directory = directory(Some(route("hub")));
        assert!(directory.add_system("a", &shop("sue", "bob")).is_err());
        assert_eq!(directory.peer("sue"), None, "a mistake changes nothing");

        let system = directory.add_system("a", &shop("bob", "sue"));
        let recipients = system.unwrap().0.recipients(RFQ);
        assert_eq!(
            recipients[..],
            directory.peers_at(&route("hub").address)[..]
        );
        directory.set_peer("sue", &"test://sue".into(), route("sue"));
        assert!(directory.peers_at(&route("hub").address).is_empty());
    }

    #[test]
    fn a_system_never_changes() {
        let mut directory = directory(Some(route("hub")));
        let mut add = |seller| directory.add_system("a", &shop("bob", seller));
        assert!(matches!(
            [add("sue"), add("sue"), add("sam")],
            [Ok((_, true)), Ok((_, false)), Err(_)]
        ));
    }
}
