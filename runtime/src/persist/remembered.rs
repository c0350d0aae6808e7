//! The peers, systems and members that an agent starts with: those configured, and those stored.

use super::records;
use crate::collections::{InsertAll, SortedMap};
use crate::config::{Config, Peer, System};
use crate::engine::{Directory, Engine, SystemId};
use crate::presence::{Leaving, Presence};
use crate::store::notes::{self, ListedNote, MemberNote, Note, PeerNote, RetiredNote, SystemNote};
use crate::store::{Store, Write};
use crate::transport::{Endpoint, Route};
use crate::{Error, Result, SetupError};

/// The peers, systems and members that a store has.
#[derive(Default)]
pub(super) struct Remembered {
    pub(super) peers: SortedMap<String, PeerNote>,
    pub(super) systems: SortedMap<String, SystemNote>,
    /// By system, as are the next two.
    retired: SortedMap<String, RetiredNote>,
    members: SortedMap<String, Vec<MemberNote>>,
    listed: SortedMap<String, ListedNote>,
}

/// The way to a peer, if any transport serves its address.
pub(crate) fn route(endpoint: &Endpoint, name: &str, peer: &Peer) -> Result<Route, SetupError> {
    let address = endpoint.address_of(name, peer.parse_address()?);
    (endpoint.route(&address)).map_err(|error| peer.address.unusable(error))
}

/// A stored system, without the roles that the agent's version of its protocol lacks.
pub(super) fn known_part(directory: &Directory, stored: &SystemNote) -> System {
    let mut protocols = directory.roles().map(|(_, role)| &role.protocol);
    let protocol = protocols.find(|it| it.name == stored.protocol);
    let is_known = |(role, _): &(&String, _)| protocol.is_none_or(|it| it.role(role).is_some());
    System::new(&stored.protocol, stored.roles.iter().filter(is_known))
}

impl Remembered {
    pub(super) async fn read(store: &dyn Store, agent: &str) -> Result<Self> {
        let mut owners = notes::Owner::all(store).await?.into_keys();
        if let Some(owner) = owners.find(|owner| owner != agent) {
            return Err(Error::with_help(
                format!("the store belongs to the agent `{owner}`, not `{agent}`"),
                "give each agent a store of its own. An agent that has a store cannot change its name",
            ));
        }
        let fault = if !notes::Moved::all(store).await?.is_empty() {
            "the store has been moved to a database; give its URL as the `store`"
        } else if !notes::Arriving::all(store).await?.is_empty() {
            "a move into this store was cut short; run it again"
        } else {
            // In this order, so that each names only what was stored by the time of the next.
            let mut members = SortedMap::<_, Vec<_>>::new();
            for note in MemberNote::all(store).await?.into_values() {
                members.or_default(note.system.clone()).push(note);
            }
            return Ok(Self {
                members,
                listed: ListedNote::all(store).await?,
                systems: SystemNote::all(store).await?,
                retired: RetiredNote::all(store).await?,
                peers: PeerNote::all(store).await?,
            });
        };
        Err(Error::new(fault))
    }

    /// Gives the engine these and the configured ones. The configuration has the last word on where
    /// a peer is, but not on who has a role. Returns the notes that bring a store up to date.
    pub(super) fn configure(
        &self,
        engine: &mut Engine,
        config: &Config,
        endpoint: &Endpoint,
    ) -> Result<Vec<Write>, SetupError> {
        let (agent, mut notes) = (&config.name, vec![notes::Owner {}.put(&config.name)]);
        for (name, peer) in config.agents.iter().filter(|(name, _)| *name != agent) {
            engine.set_peer(name, peer, route(endpoint, name, peer)?)?;
            notes.push(peer.note().put(name));
        }
        for (name, peer) in (self.peers.iter()).filter(|it| !config.agents.contains_key(&it.0)) {
            let peer = Peer::from_note(peer);
            let set = route(endpoint, name, &peer).and_then(|it| engine.set_peer(name, &peer, it));
            if let Err(error) = set {
                tracing::warn!(agent, %error, "the stored peer `{name}` is left out");
            }
        }
        for (name, system) in &config.systems {
            let stored = self.systems.get(name);
            let known = stored.map(|it| known_part(engine.directory(), it).note());
            known.map_or(Ok(()), |stored| check_unchanged(name, system, &stored))?;
            // A name that is nobody's may be a misspelling of this agent's, so it is reported.
            let is_nobody =
                |it| config.facilitator.is_none() && engine.directory().peer(it).is_none();
            let id = if let Some(stored) = stored {
                let id = self.restore(engine, name, system)?;
                // It may have gained roles, and keeps those of other versions.
                let mut note = records::system_note(&engine.directory()[id]);
                note.roles.extend(stored.roles.clone());
                notes.push(note.put(name));
                id
            } else if system.agents().any(|it| it == agent || is_nobody(it)) {
                engine.set_up_system(name, system, false)?
            } else {
                continue;
            };
            notes.extend(self.follow_list(engine, id, system));
            if self.retired.contains_key(name) {
                tracing::warn!(
                    agent,
                    "the configured system `{name}` has been removed, and stays so until `add_system`"
                );
            }
        }
        for (name, stored) in (self.systems.iter()).filter(|it| !config.systems.contains_key(&it.0))
        {
            let (protocol, roles) = (&stored.protocol, &stored.roles);
            let system = known_part(engine.directory(), stored);
            if (engine.directory().roles()).all(|(_, role)| *role.protocol_name != **protocol) {
                tracing::warn!(
                    agent,
                    "the stored system `{name}` is left out, as the agent has no role of `{protocol}`"
                );
                engine.leave_out(name, system);
            } else if let Err(error) = self.restore(engine, name, &system) {
                // Going on without it would look like an empty history to whatever added it again.
                let text = format!("the stored system `{name}` cannot be restored: {error}");
                return Err(SetupError::new(text).with_help(format!(
                    "add it to the configuration, with its roles {roles:?} and any new ones"
                )));
            }
        }
        Ok(notes)
    }

    /// Gives the engine a stored system, with its members, as far as each has left.
    pub(super) fn restore(
        &self,
        engine: &mut Engine,
        name: &str,
        system: &System,
    ) -> Result<SystemId, SetupError> {
        let presence = self
            .retired
            .get(name)
            .map_or(Presence::Present, |it| it.presence);
        let id = engine.restore_system(name, system, presence)?;
        let protocol = engine.directory()[id].protocol.clone();
        for member in self.members.get(name).into_iter().flatten() {
            if let Some(role) = protocol
                .role(&member.role)
                .filter(|it| protocol.is_many(*it))
            {
                engine.restore_member(id, role, &member.agent, member.presence);
            }
        }
        Ok(id)
    }

    /// A member joins when the configuration begins to list it, and leaves when that stops. So a
    /// restart undoes nothing that a call has done. Returns the note of the list, if it has changed.
    fn follow_list(&self, engine: &mut Engine, id: SystemId, system: &System) -> Option<Write> {
        let (entry, none) = (engine.directory()[id].clone(), ListedNote::default());
        let (protocol, before) = (
            &entry.protocol,
            self.listed.get(&*entry.name).unwrap_or(&none),
        );
        let named = |(role, agent): (usize, &str)| (protocol.roles[role].clone(), agent.to_owned());
        let members = system.members(protocol).map(named).insert_all();
        for change @ (role, agent) in before.members.symmetric_difference(&members) {
            match protocol.role(role) {
                Some(role) if members.contains(change) => {
                    engine.save_member(id, role, agent, Presence::Present);
                }
                Some(role) => _ = engine.remove_member(id, role, agent, Leaving::Finish),
                None => {}
            }
        }
        (before.members != members).then(|| ListedNote { members }.put(&entry.name))
    }
}

fn check_unchanged(name: &str, system: &System, stored: &SystemNote) -> Result<(), SetupError> {
    let (SystemNote { protocol, roles }, now) = (stored, system.note());
    if *protocol == now.protocol && (roles.iter()).all(|(role, it)| now.roles.get(role) == Some(it))
    {
        return Ok(());
    }
    let text = format!("the store has another system called `{name}`, and a system never changes");
    let help = format!("there it is `{protocol}` with {roles:?}; give this one a new name");
    Err(system.protocol.mistake(text).with_help(help))
}
