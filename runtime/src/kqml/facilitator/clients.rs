//! The agents' connections, to this facilitator and to the others of its tree.

use std::collections::BTreeMap;
use std::fmt;

use crate::kqml::Expr;
use crate::transport::Address;

/// One connection of an agent. Each facilitator numbers them in its own way, and the nearest sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClientId {
    /// How many links lie between this facilitator and the one that it is connected to.
    pub(super) hops: u8,
    number: u64,
}

/// A name, and the connection that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Agent {
    pub(super) name: Expr,
    pub(super) client: ClientId,
}

/// A connection of this facilitator's. If that is a link, also the client's id at its other end.
pub(super) type Way = (Address, Option<ClientId>);

#[derive(Default)]
pub(super) struct Clients {
    ways: BTreeMap<ClientId, Way>,
    /// By the two parts of a way.
    ids: BTreeMap<Address, BTreeMap<Option<ClientId>, ClientId>>,
    entered: u64,
}

impl ClientId {
    pub(super) fn is_here(self) -> bool {
        self.hops == 0
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (hops, number) = text.split_once('.')?;
        Some(Self {
            hops: hops.parse().ok()?,
            number: number.parse().ok()?,
        })
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.hops, self.number)
    }
}

impl Clients {
    pub(super) fn find(&self, connection: &Address, theirs: Option<ClientId>) -> Option<ClientId> {
        self.ids.get(connection)?.get(&theirs).copied()
    }

    pub(super) fn enter(&mut self, connection: &Address, theirs: Option<ClientId>) -> ClientId {
        self.find(connection, theirs).unwrap_or_else(|| {
            self.entered += 1;
            let client = ClientId {
                hops: theirs.map_or(0, |it| it.hops.saturating_add(1)),
                number: self.entered,
            };
            self.ways.insert(client, (connection.clone(), theirs));
            let ids = self.ids.entry(connection.clone()).or_default();
            ids.insert(theirs, client);
            client
        })
    }

    pub(super) fn way(&self, client: ClientId) -> Option<&Way> {
        self.ways.get(&client)
    }

    /// The one client of an agent's connection, or all those beyond a link.
    pub(super) fn through(&self, connection: &Address) -> Vec<ClientId> {
        let ids = self.ids.get(connection).into_iter();
        ids.flat_map(BTreeMap::values).copied().collect()
    }

    pub(super) fn count_through(&self, connection: &Address) -> usize {
        self.ids.get(connection).map_or(0, BTreeMap::len)
    }

    pub(super) fn remove(&mut self, client: ClientId) {
        if let Some((connection, theirs)) = self.ways.remove(&client)
            && let Some(ids) = self.ids.get_mut(&connection)
            && ids.remove(&theirs).is_some()
            && ids.is_empty()
        {
            self.ids.remove(&connection);
        }
    }
}
