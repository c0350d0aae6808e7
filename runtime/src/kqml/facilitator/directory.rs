//! Who is connected, under which names, and what each has declared.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;

use super::interest::Interest;
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::{Expr, Message, Refusal};
use crate::transport::{Address, Hold, Packet};

/// The memory that one connection's names, advertisements and subscriptions may take.
const MAX_WEIGHT: usize = 4 << 20;
const MAX_NAME: usize = 1024;
/// How many of a connection's broadcasts are remembered, to recognise one that comes round again.
const RECENT_BROADCASTS: usize = 256;

/// A name, and the connection that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Agent {
    pub(super) name: Expr,
    pub(super) client: Address,
}

#[derive(Default)]
pub(super) struct Directory {
    clients: BTreeMap<Address, Client>,
    /// By key.
    names: BTreeMap<String, Entry>,
    /// Oldest first.
    pub(super) declarations: Vec<Declaration>,
    guests: u64,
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

struct Entry {
    agent: Agent,
    groups: Vec<String>,
    address: Option<Expr>,
    weight: usize,
}

/// An advertisement or a subscription.
pub(super) struct Declaration {
    pub(super) agent: Agent,
    pub(super) message: Message,
    pub(super) interest: Interest,
    pub(super) is_advertisement: bool,
}

impl Declaration {
    fn weight(&self) -> usize {
        size_of::<Self>() + 2 * self.message.weight()
    }
}

impl Directory {
    pub(super) fn register(
        &mut self,
        client: &Address,
        name: &Expr,
        groups: &[Expr],
    ) -> Result<(), Refusal> {
        if name
            .as_text()
            .is_none_or(|text| text.is_empty() || text.len() > MAX_NAME)
            || name.is("nil")
        {
            return Err(Refusal::error(format!(
                "a name is a word of 1 to {MAX_NAME} bytes"
            )));
        }
        let key = name.key();
        let holder = self.names.get(&key).map(|entry| &entry.agent.client);
        if key == FACILITATOR || holder.is_some_and(|holder| holder != client) {
            return Err(Refusal::error(format!("the name {name} is taken")));
        }
        let is_new = holder.is_none();
        // Room for an address is paid for here, so that it can change freely.
        let fixed = if is_new { 3 * MAX_NAME } else { 0 };
        let weight = fixed + groups.iter().map(Expr::weight).sum::<usize>();
        let held = self.charge(client, weight)?;
        let was_guest = held.names.is_empty() && held.guest.is_some();
        if !held.names.contains(&key) {
            held.names.push(key.clone());
        }
        let entry = self.enter(client, name);
        entry.groups.extend(groups.iter().map(Expr::key));
        entry.weight += weight;
        // From now on it speaks under this name, and could not take back what the guest declared.
        if was_guest {
            let agent = entry.agent.clone();
            for it in &mut self.declarations {
                if it.agent.client == *client {
                    it.agent = agent.clone();
                }
            }
        }
        Ok(())
    }

    pub(super) fn unregister(&mut self, agent: &Agent) {
        let key = agent.name.key();
        self.withdraw(|it| it.agent == *agent);
        if let Some(entry) = self.names.remove(&key)
            && let Some(client) = self.clients.get_mut(&agent.client)
        {
            client.names.retain(|name| *name != key);
            client.guest.take_if(|name| *name == key);
            client.weight -= entry.weight;
        }
    }

    pub(super) fn remove_client(&mut self, address: &Address) {
        if let Some(client) = self.clients.remove(address) {
            self.declarations.retain(|it| it.agent.client != *address);
            for name in client.names.iter().chain(&client.guest) {
                self.names.remove(name);
            }
        }
    }

    /// The agent of this name, if the connection may speak for it.
    pub(super) fn own(&self, client: &Address, name: &Expr) -> Result<Agent, Refusal> {
        match self.names.get(&name.key()) {
            Some(entry) if entry.agent.client == *client => Ok(entry.agent.clone()),
            _ => Err(Refusal::error(format!(
                "this connection has not registered the name {name}"
            ))),
        }
    }

    /// Who speaks when no `:sender` is given. A connection with no name is lent one, for answers.
    pub(super) fn speaker(&mut self, packet: &Packet) -> Result<Agent, Refusal> {
        let address = &packet.from;
        let client = self.clients.entry(address.clone()).or_default();
        let key = client.names.first().or(client.guest.as_ref());
        if let Some(entry) = key.and_then(|key| self.names.get(key)) {
            return Ok(entry.agent.clone());
        }
        let mark = match (packet.needs_proof(), packet.proved_name()) {
            (false, _) => '-',
            // No certificate can have this name, so a guest passes for nobody.
            (true, Some(_)) => '+',
            (true, None) => return Err(Refusal::error("without TLS, register first")),
        };
        let name = loop {
            self.guests += 1;
            let name = format!("guest{mark}{}", self.guests);
            if !self.names.contains_key(&name) {
                break client.guest.insert(name).clone();
            }
        };
        Ok(self.enter(address, &Expr::word(&name)).agent.clone())
    }

    pub(super) fn keep_connection(&mut self, packet: &Packet) {
        if let Some(client) = self.clients.get_mut(&packet.from) {
            let has_name = !client.names.is_empty() || client.guest.is_some();
            client.connection = if has_name {
                packet.hold.lasting()
            } else {
                Hold::default()
            };
        }
    }

    /// The agent of this name, or else the members of the group, one for each connection.
    pub(super) fn receivers(&self, name: &Expr) -> Vec<Agent> {
        let key = name.key();
        match self.names.get(&key) {
            Some(entry) => vec![entry.agent.clone()],
            None => self.one_for_each_client(|entry| entry.groups.contains(&key)),
        }
    }

    pub(super) fn everyone(&self) -> Vec<Agent> {
        self.one_for_each_client(|_| true)
    }

    pub(super) fn address_of(&self, name: &Expr) -> Option<&Expr> {
        self.names.get(&name.key())?.address.as_ref()
    }

    pub(super) fn set_address(&mut self, agent: &Agent, address: &Expr) -> Result<(), Refusal> {
        if address.weight() > MAX_NAME {
            return Err(Refusal::error("the address is too long"));
        }
        self.enter(&agent.client, &agent.name).address = Some(address.clone());
        Ok(())
    }

    pub(super) fn declare(&mut self, declaration: Declaration) -> Result<(), Refusal> {
        self.charge(&declaration.agent.client, declaration.weight())?;
        self.declarations.push(declaration);
        Ok(())
    }

    /// Tells whether there was any such declaration.
    pub(super) fn withdraw(&mut self, is_meant: impl Fn(&Declaration) -> bool) -> bool {
        let mut is_found = false;
        for declaration in self.declarations.extract_if(.., |it| is_meant(it)) {
            is_found = true;
            if let Some(client) = self.clients.get_mut(&declaration.agent.client) {
                client.weight -= declaration.weight();
            }
        }
        is_found
    }

    /// Notes the label of a broadcast, and tells whether it is new.
    pub(super) fn is_new_broadcast(&mut self, client: &Address, label: &Expr) -> bool {
        let digest = foldhash::quality::FixedState::default().hash_one(label.key());
        let recent = &mut self.clients.entry(client.clone()).or_default().broadcasts;
        let is_new = !recent.contains(&digest);
        if is_new {
            recent.truncate(RECENT_BROADCASTS - 1);
            recent.push_front(digest);
        }
        is_new
    }

    fn one_for_each_client(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<Agent> {
        let firsts = self.clients.values().filter_map(|client| {
            let mut entries = client.names.iter().filter_map(|key| self.names.get(key));
            entries.find(|entry| is_wanted(entry))
        });
        firsts.map(|entry| entry.agent.clone()).collect()
    }

    fn enter(&mut self, client: &Address, name: &Expr) -> &mut Entry {
        self.names.entry(name.key()).or_insert_with(|| Entry {
            agent: Agent {
                name: name.clone(),
                client: client.clone(),
            },
            groups: Vec::new(),
            address: None,
            weight: 0,
        })
    }

    fn charge(&mut self, client: &Address, weight: usize) -> Result<&mut Client, Refusal> {
        let client = self.clients.entry(client.clone()).or_default();
        if client.weight + weight > MAX_WEIGHT {
            return Err(Refusal::error(
                "this connection has too many names, advertisements and subscriptions",
            ));
        }
        client.weight += weight;
        Ok(client)
    }
}
