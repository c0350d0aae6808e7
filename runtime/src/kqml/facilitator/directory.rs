//! Who is connected, under which names, and what each has declared, anywhere in the tree.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::hash::BuildHasher;

use super::change::{DirectoryChange, Registration};
use super::clients::{Agent, ClientId};
use super::declarations::{Declaration, Declarations};
use super::replicas::{self, ReplicaClaim};
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::{Expr, Message, Refusal};
use crate::transport::{Hold, Packet};

/// The memory that one connection's names, advertisements and subscriptions may take.
const MAX_WEIGHT: usize = 4 << 20;
const MAX_NAME: usize = 1024;
/// What a name is charged, with room for its spelling and for an address that can change freely.
const NAME_WEIGHT: usize = 3 * MAX_NAME;
/// How many of a connection's broadcasts are remembered, to recognise one that comes round again.
const RECENT_BROADCASTS: usize = 256;

#[derive(Default)]
pub(super) struct Directory {
    clients: BTreeMap<ClientId, Client>,
    /// By key, nearest first. Only replicas share a name.
    names: BTreeMap<String, Vec<Holder>>,
    /// By a group's key, each member's connection and key.
    groups: BTreeMap<String, BTreeSet<(ClientId, String)>>,
    declarations: Declarations,
}

#[derive(Default)]
struct Client {
    /// The keys of its registered names, oldest first.
    names: Vec<String>,
    /// The key of the name that it was lent, if it spoke before it registered.
    guest: Option<String>,
    broadcasts: VecDeque<u64>,
    /// A client with a name may be quiet for any time.
    connection: Hold,
    weight: usize,
}

struct Holder {
    agent: Agent,
    groups: Vec<String>,
    replica: Option<ReplicaClaim>,
    address: Option<Expr>,
    weight: usize,
}

impl Directory {
    pub(super) fn apply(
        &mut self,
        client: ClientId,
        change: &DirectoryChange,
    ) -> Result<(), Refusal> {
        match change {
            DirectoryChange::Register(registration) => self.register(client, registration)?,
            DirectoryChange::Unregister(name) => self.unregister(&self.own(client, name)?),
            DirectoryChange::Locate(name, address) => {
                if address.as_ref().is_some_and(|it| it.weight() > MAX_NAME) {
                    return Err(Refusal::error("the address is too long"));
                }
                self.holder_mut(client, name)?.address.clone_from(address);
            }
            DirectoryChange::Declare(name, message) => {
                let declaration = Declaration::new(self.own(client, name)?, message.clone())?;
                self.charge(client, declaration.weight())?;
                self.declarations.insert(declaration);
            }
            DirectoryChange::Withdraw(name, message) => {
                let agent = self.own(client, name)?;
                self.withdraw(client, |it| it.message == *message && it.agent == agent);
            }
            DirectoryChange::Leave => self.remove_client(client),
        }
        Ok(())
    }

    /// The changes that would make an empty directory the same as this one.
    pub(super) fn changes(&self) -> Vec<(ClientId, DirectoryChange)> {
        let mut changes = Vec::new();
        for (&id, client) in &self.clients {
            let names = client.names.iter().map(|key| (key, false));
            for (key, is_lent) in names.chain(client.guest.iter().map(|key| (key, true))) {
                let Some(holder) = self.holder(id, key) else {
                    continue;
                };
                let name = &holder.agent.name;
                let registration = Registration {
                    name: name.clone(),
                    groups: holder.groups.clone(),
                    replica: holder.replica.clone(),
                    is_lent,
                };
                changes.push((id, DirectoryChange::Register(registration)));
                if holder.address.is_some() {
                    changes.push((
                        id,
                        DirectoryChange::Locate(name.clone(), holder.address.clone()),
                    ));
                }
            }
        }
        changes.extend(self.declarations.all().map(|it| {
            let change = DirectoryChange::Declare(it.agent.name.clone(), it.message.clone());
            (it.agent.client, change)
        }));
        changes
    }

    /// The other clients that have the name, and cannot share it with this one.
    pub(super) fn rivals(&self, client: ClientId, registration: &Registration) -> Vec<ClientId> {
        let is_rival = |holder: &&Holder| {
            let both = holder.replica.as_ref().zip(registration.replica.as_ref());
            holder.agent.client != client && both.is_none_or(|(one, other)| one.of != other.of)
        };
        let rivals = self
            .holders(&registration.name.key())
            .iter()
            .filter(is_rival);
        rivals.map(|it| it.agent.client).collect()
    }

    fn register(&mut self, client: ClientId, registration: &Registration) -> Result<(), Refusal> {
        let Registration {
            name,
            groups,
            replica,
            is_lent,
        } = registration;
        check_sizes(registration)?;
        let key = name.key();
        if key == FACILITATOR || !self.rivals(client, registration).is_empty() {
            return Err(taken(name));
        }
        // A lent name is free of charge.
        if *is_lent
            && self
                .clients
                .get(&client)
                .is_some_and(|it| it.guest.is_some())
        {
            return Err(Refusal::error("a connection is lent only one name"));
        }
        let is_new = self.holder(client, &key).is_none();
        let fixed = if is_new && !is_lent { NAME_WEIGHT } else { 0 };
        // A group's key is kept twice, and may be twice as long on a link.
        let kept = groups.iter().map(|it| size_of::<String>() + 3 * it.len());
        let weight = fixed + kept.sum::<usize>();
        let held = self.charge(client, weight)?;
        let was_guest = held.names.is_empty() && held.guest.is_some();
        if *is_lent {
            held.guest = Some(key.clone());
        } else if !held.names.contains(&key) {
            held.names.push(key.clone());
        }
        for group in groups {
            let members = self.groups.entry(group.clone()).or_default();
            members.insert((client, key.clone()));
        }
        if is_new {
            let holders = self.names.entry(key).or_default();
            let holder = Holder {
                agent: Agent {
                    name: name.clone(),
                    client,
                },
                groups: Vec::new(),
                replica: replica.clone(),
                address: None,
                weight: 0,
            };
            holders.reserve_exact(1);
            holders.insert(
                holders.partition_point(|it| it.agent.client < client),
                holder,
            );
        }
        let holder = self.holder_mut(client, name)?;
        holder.groups.extend_from_slice(groups);
        holder.weight += weight;
        // From now on it speaks under this name, and could not take back what the guest declared.
        if was_guest {
            let agent = holder.agent.clone();
            self.declarations.pass_to(&agent);
        }
        Ok(())
    }

    fn unregister(&mut self, agent: &Agent) {
        let key = agent.name.key();
        self.withdraw(agent.client, |it| it.agent == *agent);
        if let Some(holder) = self.forget(agent.client, &key)
            && let Some(client) = self.clients.get_mut(&agent.client)
        {
            client.names.retain(|name| *name != key);
            client.guest.take_if(|name| *name == key);
            client.weight -= holder.weight;
        }
    }

    fn remove_client(&mut self, id: ClientId) {
        if let Some(client) = self.clients.remove(&id) {
            self.declarations.remove(id, |_| true);
            for name in client.names.iter().chain(&client.guest) {
                self.forget(id, name);
            }
        }
    }

    fn forget(&mut self, client: ClientId, key: &str) -> Option<Holder> {
        let holders = self.names.get_mut(key)?;
        let holder = holders.remove(holders.iter().position(|it| it.agent.client == client)?);
        if holders.is_empty() {
            self.names.remove(key);
        }
        let member = (client, key.to_owned());
        for group in &holder.groups {
            if let Some(members) = self.groups.get_mut(group)
                && members.remove(&member)
                && members.is_empty()
            {
                self.groups.remove(group);
            }
        }
        Some(holder)
    }

    fn withdraw(&mut self, client: ClientId, is_meant: impl Fn(&Declaration) -> bool) {
        let removed = self.declarations.remove(client, is_meant);
        if let Some(client) = self.clients.get_mut(&client) {
            client.weight -= removed.iter().map(Declaration::weight).sum::<usize>();
        }
    }

    fn charge(&mut self, client: ClientId, weight: usize) -> Result<&mut Client, Refusal> {
        let client = self.clients.entry(client).or_default();
        if client.weight + weight > MAX_WEIGHT {
            return Err(Refusal::error(
                "this connection has too many names, advertisements and subscriptions",
            ));
        }
        client.weight += weight;
        Ok(client)
    }

    /// Whether the client has ever declared anything.
    pub(super) fn has(&self, client: ClientId) -> bool {
        self.clients.contains_key(&client)
    }

    /// The agent of this name, if the connection may speak for it.
    pub(super) fn own(&self, client: ClientId, name: &Expr) -> Result<Agent, Refusal> {
        let holder = self.holder(client, &name.key());
        Ok(holder.ok_or_else(|| not_registered(name))?.agent.clone())
    }

    pub(super) fn holds(&self, client: ClientId, name: &Expr) -> bool {
        self.holder(client, &name.key()).is_some()
    }

    /// Who speaks when no `:sender` is given.
    pub(super) fn speaker(&self, id: ClientId) -> Option<Agent> {
        let client = self.clients.get(&id)?;
        let key = client.names.first().or(client.guest.as_ref())?;
        Some(self.holder(id, key)?.agent.clone())
    }

    pub(super) fn keep_connection(&mut self, client: ClientId, packet: &Packet) {
        if let Some(client) = self.clients.get_mut(&client) {
            let has_name = !client.names.is_empty() || client.guest.is_some();
            client.connection = if has_name {
                packet.hold.lasting()
            } else {
                Hold::default()
            };
        }
    }

    /// The farthest client that has the name.
    pub(super) fn farthest(&self, name: &Expr) -> Option<ClientId> {
        Some(self.holders(&name.key()).last()?.agent.client)
    }

    /// Whether it is the name of an agent or a group.
    pub(super) fn knows(&self, name: &Expr) -> bool {
        let key = name.key();
        self.names.contains_key(&key) || self.groups.contains_key(&key)
    }

    /// Who gets a message for the agent of this name, or else for the group.
    pub(super) fn receivers(&self, name: &Expr, message: &Message) -> Vec<Agent> {
        let key = name.key();
        if let Some(holders) = self.names.get(&key) {
            let chosen = choose(holders, message).iter();
            return chosen.map(|it| it.agent.clone()).collect();
        }
        let members = self.groups.get(&key).into_iter().flatten();
        let mut clients: Vec<_> = members.map(|(client, _)| *client).collect();
        clients.dedup();
        self.one_for_each(clients.into_iter(), |it| it.groups.contains(&key))
    }

    pub(super) fn everyone(&self) -> Vec<Agent> {
        self.one_for_each(self.clients.keys().copied(), |_| true)
    }

    /// Replicas have an address only if it is the same for all.
    pub(super) fn address_of(&self, name: &Expr) -> Option<&Expr> {
        let (first, others) = self.holders(&name.key()).split_first()?;
        let is_shared = others.iter().all(|it| it.address == first.address);
        first.address.as_ref().filter(|_| is_shared)
    }

    pub(super) fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// Notes the label of a broadcast, and tells whether it is new.
    pub(super) fn is_new_broadcast(&mut self, client: ClientId, label: &Expr) -> bool {
        let digest = foldhash::quality::FixedState::default().hash_one(label.key());
        let recent = &mut self.clients.entry(client).or_default().broadcasts;
        let is_new = !recent.contains(&digest);
        if is_new {
            recent.truncate(RECENT_BROADCASTS - 1);
            recent.push_front(digest);
        }
        is_new
    }

    /// One name for each connection, and one connection for each name.
    fn one_for_each(
        &self,
        clients: impl Iterator<Item = ClientId>,
        is_wanted: impl Fn(&Holder) -> bool,
    ) -> Vec<Agent> {
        let mut seen = HashSet::new();
        let firsts = clients.filter_map(|id| {
            let names = self.clients.get(&id)?.names.iter();
            let mut holders = names.filter_map(|key| Some((key, self.holder(id, key)?)));
            holders.find(|(key, holder)| is_wanted(holder) && seen.insert(*key))
        });
        firsts.map(|(_, it)| it.agent.clone()).collect()
    }

    fn holders(&self, key: &str) -> &[Holder] {
        self.names.get(key).map_or(&[], Vec::as_slice)
    }

    fn holder(&self, client: ClientId, key: &str) -> Option<&Holder> {
        self.holders(key)
            .iter()
            .find(|it| it.agent.client == client)
    }

    fn holder_mut(&mut self, client: ClientId, name: &Expr) -> Result<&mut Holder, Refusal> {
        let mut holders = self.names.get_mut(&name.key()).into_iter().flatten();
        let holder = holders.find(|it| it.agent.client == client);
        holder.ok_or_else(|| not_registered(name))
    }
}

/// Those of a name's holders who get a message.
fn choose<'a>(holders: &'a [Holder], message: &Message) -> &'a [Holder] {
    let [nearest, _, ..] = holders else {
        return holders;
    };
    let label = message.given("in-reply-to").map(Expr::key);
    let has_asked = |holder: &Holder| {
        let both = holder.replica.as_ref().zip(label.as_ref());
        both.is_some_and(|(replica, label)| replica.has_made(label))
    };
    let place = match holders.iter().position(has_asked) {
        Some(asker) => asker,
        None if replicas::is_for_all(message) => return holders,
        // At random, so that what is sent again gets past a replica that hangs.
        None => {
            let hops = nearest.agent.client.hops;
            fastrand::usize(..holders.partition_point(|it| it.agent.client.hops == hops))
        }
    };
    &holders[place..=place]
}

fn check_sizes(registration: &Registration) -> Result<(), Refusal> {
    let name = &registration.name;
    let is_short = |text: &str| !text.is_empty() && text.len() <= MAX_NAME;
    if !name.as_text().is_some_and(|it| is_short(&it))
        || name.weight() > NAME_WEIGHT
        || name.is("nil")
    {
        return Err(Refusal::error(format!(
            "a name is a word of 1 to {MAX_NAME} bytes"
        )));
    }
    match &registration.replica {
        Some(it) if !is_short(&it.of) || it.of.len() + it.label_ending.len() > MAX_NAME => Err(
            Refusal::error(format!("a replica says who it is in 1 to {MAX_NAME} bytes")),
        ),
        _ => Ok(()),
    }
}

pub(super) fn taken(name: &Expr) -> Refusal {
    Refusal::error(format!("the name {name} is taken"))
}

fn not_registered(name: &Expr) -> Refusal {
    Refusal::error(format!(
        "this connection has not registered the name {name}"
    ))
}
