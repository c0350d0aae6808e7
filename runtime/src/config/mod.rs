//! Who an agent is, where its peers are, and which systems it is in.

mod advice;
mod file;
mod mail;
mod nats;
mod secret;
mod security;
mod warnings;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use crate::collections::InsertAll;
use crate::error::{File, SetupError};
use crate::schema::Protocol;
use crate::store::{Location, notes};
use crate::transport::{Address, Security};
use crate::wire::Codec;

/// An agent's name, peers and systems, from code or from a TOML file.
///
/// ```
/// use enact::{Config, System};
///
/// let config = Config::new("sally")
///     .agent("sally", "udp://127.0.0.1:7001")
///     .agent("bob", "udp://127.0.0.1:7002")
///     .system("main", System::new("Purchase", [("Buyer", "bob"), ("Seller", "sally")]));
/// ```
///
/// Mistakes are reported when the agent starts.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) name: String,
    pub(crate) agents: BTreeMap<String, Peer>,
    pub(crate) systems: BTreeMap<String, System>,
    pub(crate) facilitator: Option<Peer>,
    /// With where it was named.
    pub(crate) store: Option<(Location, Setting)>,
    pub(crate) keep: Option<Duration>,
    pub(crate) keep_idle: Option<Duration>,
    pub(crate) limits: Limits,
    pub(crate) security: Security,
}

/// How much an agent holds and tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How many enactments of each role stay in memory, if the agent has a store: 10,000. With or
    /// without one, peers are told to wait once this many tasks, or 64, are held up.
    pub resident: usize,
    /// How many messages to one peer may be unanswered before sending more waits: 10,000.
    pub backlog: usize,
    /// How often a handler or triggered decision maker runs and fails before it is parked: 4.
    pub attempts: u32,
    /// How many handlers and message-triggered decision makers run at once: any number. One that
    /// waits for a peer's backlog does not count. A replica that is at this limit leaves its queue
    /// to the others.
    pub handlers: usize,
    /// How long one run may keep the store's transaction for its own [SQL](crate::Sql): 5 seconds.
    /// The agent commits nothing else meanwhile.
    pub transaction: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            resident: 10_000,
            backlog: 10_000,
            attempts: 4,
            handlers: usize::MAX,
            transaction: Duration::from_secs(5),
        }
    }
}

/// How to reach an agent. An address, as text or parsed, converts into one.
#[derive(Clone, Debug)]
pub struct Peer {
    pub(crate) address: Setting,
    pub(crate) codec: Codec,
    /// Each message with the parameter that it is sent until.
    pub(crate) resend: Vec<(Setting, Setting)>,
}

/// One assignment of agents to a protocol's roles.
#[derive(Clone, Debug)]
pub struct System {
    pub(crate) protocol: Setting,
    /// Each role with its agent, and a `many` role with each of its members.
    pub(crate) roles: Vec<(Setting, Setting)>,
    /// The roles that a file gives a list, which may be empty.
    pub(crate) lists: Vec<Setting>,
}

/// A text that remembers where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub(crate) text: String,
    place: Option<(File, Range<usize>)>,
}

impl Config {
    /// The configuration of the agent called `name`. Until [`agent`](Self::agent) gives it an
    /// address, it listens on a free UDP port of the loopback interface, or with TLS a TCP port.
    /// A build without the feature `udp` uses `local://` instead.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            security: Security::default().owned_by(&name),
            name,
            agents: BTreeMap::new(),
            systems: BTreeMap::new(),
            facilitator: None,
            store: None,
            keep: None,
            keep_idle: None,
            limits: Limits::default(),
        }
    }

    /// Says where an agent is: a peer, or this agent itself.
    #[must_use]
    pub fn agent(mut self, name: impl Into<String>, peer: impl Into<Peer>) -> Self {
        let (name, peer) = (name.into(), peer.into());
        self.security.meet(&name, peer.parse_address().ok());
        self.agents.insert(name, peer);
        self
    }

    /// Registers the agent with a facilitator, which then relays for each peer that has no address.
    #[must_use]
    pub fn facilitator(mut self, address: impl Display) -> Self {
        self.facilitator = Some(Peer::new(address));
        self
    }

    /// Adds a system. One in which this agent has no role is ignored, so agents can share a list.
    #[must_use]
    pub fn system(mut self, name: impl Into<String>, system: System) -> Self {
        self.systems.insert(name.into(), system);
        self
    }

    /// Keeps the history and the unfinished work in a SQLite file, which is created if need be, or
    /// in the PostgreSQL database at a `postgres://` URL.
    ///
    /// They need the features `sqlite` and `postgres`.
    #[must_use]
    pub fn store(self, path_or_url: impl AsRef<OsStr>) -> Self {
        let location = Location::new(path_or_url.as_ref(), Path::new(""));
        Self {
            store: Some((location, Setting::new(""))),
            ..self
        }
    }

    /// Removes a complete enactment from the store this long after its last message. A message
    /// for it that comes later still is then taken as new. Without this, all are kept.
    #[must_use]
    pub fn keep(self, duration: Duration) -> Self {
        Self {
            keep: Some(duration),
            ..self
        }
    }

    /// Removes an enactment that is not complete, and has no work left, this long after its last
    /// message. A message for it that comes later still is refused. Without this, all are kept.
    #[must_use]
    pub fn keep_idle(self, duration: Duration) -> Self {
        Self {
            keep_idle: Some(duration),
            ..self
        }
    }

    /// Changes some of the limits.
    #[must_use]
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self
    }

    /// Makes an error point at the line that names the store, unless that may hold a password.
    pub(crate) fn blame_store(&self, error: SetupError) -> SetupError {
        match &self.store {
            Some((location, place)) if !location.may_hold_secret() => place.blame(error),
            _ => error,
        }
    }

    pub(crate) fn store_failed(&self, error: &crate::Error) -> SetupError {
        self.blame_store(SetupError::new(error).with_help_of(error))
    }
}

impl Peer {
    /// An agent at this address that speaks KQML.
    pub fn new(address: impl Display) -> Self {
        Self {
            address: Setting::new(address),
            codec: Codec::default(),
            resend: Vec::new(),
        }
    }

    /// Chooses the format of what is sent to it.
    #[must_use]
    pub fn codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// For a peer with the JSON codec, which never acknowledges: sends this message again and
    /// again until that parameter is known in its context.
    #[must_use]
    pub fn resend(mut self, message: impl Display, until: impl Display) -> Self {
        self.resend
            .push((Setting::new(message), Setting::new(until)));
        self
    }

    pub(crate) fn note(&self) -> notes::PeerNote {
        notes::PeerNote {
            address: self.address.text.clone(),
            codec: self.codec,
            resend: texts(&self.resend),
        }
    }

    pub(crate) fn from_note(note: &notes::PeerNote) -> Self {
        note.resend.iter().fold(
            Self::new(&note.address).codec(note.codec),
            |peer, (message, until)| peer.resend(message, until),
        )
    }

    pub(crate) fn parse_address(&self) -> Result<Address, SetupError> {
        (self.address.text.parse::<Address>()).map_err(|error| self.address.mistake(error))
    }
}

impl From<&str> for Peer {
    fn from(address: &str) -> Self {
        Self::new(address)
    }
}

impl From<String> for Peer {
    fn from(address: String) -> Self {
        Self::new(address)
    }
}

impl From<Address> for Peer {
    fn from(address: Address) -> Self {
        Self::new(address)
    }
}

impl From<&Address> for Peer {
    fn from(address: &Address) -> Self {
        Self::new(address)
    }
}

impl System {
    /// A system of the named protocol, from pairs of a role and an agent. Names are spelled as in
    /// the protocol's file. A `many` role has a pair for each of its first members, if it has any.
    pub fn new(
        protocol: impl Display,
        roles: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Self {
        let roles = roles
            .into_iter()
            .map(|(role, agent)| (Setting::new(role), Setting::new(agent)));
        Self {
            protocol: Setting::new(protocol),
            roles: roles.collect(),
            lists: Vec::new(),
        }
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|(_, agent)| &*agent.text)
    }

    /// Each member of a `many` role, after the position of that role.
    pub(crate) fn members(&self, protocol: &Protocol) -> impl Iterator<Item = (usize, &str)> {
        self.roles.iter().filter_map(|(role, agent)| {
            let role = protocol.role(&role.text)?;
            protocol.is_many(role).then_some((role, &*agent.text))
        })
    }

    pub(crate) fn note(&self) -> notes::SystemNote {
        notes::SystemNote {
            protocol: self.protocol.text.clone(),
            roles: texts(&self.roles),
        }
    }
}

fn texts(pairs: &[(Setting, Setting)]) -> BTreeMap<String, String> {
    pairs
        .iter()
        .map(|(name, value)| (name.text.clone(), value.text.clone()))
        .insert_all()
}

impl Setting {
    pub(crate) fn new(text: impl Display) -> Self {
        Self {
            text: text.to_string(),
            place: None,
        }
    }

    /// An error that points here.
    pub(crate) fn mistake(&self, text: impl Display) -> SetupError {
        self.blame(SetupError::new(text))
    }

    /// The same for an address that a transport has refused, with its cause and its help.
    pub(crate) fn unusable(&self, error: crate::transport::Error) -> SetupError {
        let help = miette::Diagnostic::help(&error).map(|it| it.to_string());
        let mistake = self.mistake(crate::Error::from(error));
        match help {
            Some(help) => mistake.with_help(help),
            None => mistake,
        }
    }

    /// Makes an error point here.
    pub(crate) fn blame(&self, error: SetupError) -> SetupError {
        let (file, span) = self.place.clone().unzip();
        error.at(file.as_ref(), span)
    }
}
