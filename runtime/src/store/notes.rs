//! What an agent keeps in a store's notes, each as JSON under a prefix.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::parked::Parked;
use super::{NoteRange, Store, Write};
use crate::collections::SortedMap;
use crate::presence::Presence;
use crate::wire::Codec;
use crate::{Error, Json, Result};

pub(crate) trait Note: Serialize + DeserializeOwned {
    const PREFIX: &str;

    fn put(&self, name: &str) -> Write {
        Write::Put(
            [Self::PREFIX, name].concat(),
            serde_json::to_string(self).unwrap_or_default(),
        )
    }

    fn delete(name: &str) -> Write {
        Write::Delete([Self::PREFIX, name].concat())
    }

    /// All of this kind, by name.
    async fn all(store: &dyn Store) -> Result<SortedMap<String, Self>> {
        Self::beginning(store, "").await
    }

    async fn get(store: &dyn Store, name: &str) -> Result<Option<Self>> {
        let key = [Self::PREFIX, name].concat();
        let notes = store.notes(key.clone()).await?;
        let found = notes.iter().find(|(it, _)| *it == key);
        found.map(|(_, text)| Self::read(&key, text)).transpose()
    }

    /// Those whose names begin so.
    async fn beginning(store: &dyn Store, start: &str) -> Result<SortedMap<String, Self>> {
        Self::parse(store.notes([Self::PREFIX, start].concat()).await?)
    }

    /// Those whose JSON has this text in it, and perhaps others.
    async fn containing(store: &dyn Store, text: &'static str) -> Result<SortedMap<String, Self>> {
        let Some(builtin) = store.builtin() else {
            return Self::all(store).await;
        };
        let range = NoteRange {
            prefix: Self::PREFIX.to_owned(),
            after: String::new(),
            containing: text,
            limit: u32::MAX,
        };
        Self::parse(builtin.note_page(range).await?)
    }

    fn parse(notes: Vec<(String, String)>) -> Result<SortedMap<String, Self>> {
        let mut by_name = Vec::with_capacity(notes.len());
        for (key, text) in notes {
            let name = key.strip_prefix(Self::PREFIX).unwrap_or_default();
            by_name.push((name.to_owned(), Self::read(&key, &text)?));
        }
        Ok(by_name.into())
    }

    fn read(key: &str, text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|error| Error::new(format!("the stored note `{key}` cannot be read: {error}")))
    }
}

/// Under the name of the agent that the store belongs to.
#[derive(Serialize, Deserialize)]
pub(crate) struct Owner {}

#[derive(Serialize, Deserialize)]
pub(crate) struct PeerNote {
    pub(crate) address: String,
    pub(crate) codec: Codec,
    pub(crate) resend: BTreeMap<String, String>,
}

/// It has no `many` roles, so that a member's joining rewrites nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SystemNote {
    pub(crate) protocol: String,
    pub(crate) roles: BTreeMap<String, String>,
}

impl SystemNote {
    /// Whether they could be one system, under versions of its protocol that have different roles.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let agrees = |(role, agent)| other.roles.get(role).is_none_or(|it| it == agent);
        self.protocol == other.protocol && self.roles.iter().all(agrees)
    }
}

/// Under the name of a system that has been removed.
#[derive(Serialize, Deserialize)]
pub(crate) struct RetiredNote {
    pub(crate) presence: Presence,
}

/// One that is or has been a member of a `many` role.
#[derive(Serialize, Deserialize)]
pub(crate) struct MemberNote {
    pub(crate) system: String,
    pub(crate) role: String,
    pub(crate) agent: String,
    pub(crate) presence: Presence,
}

impl MemberNote {
    /// Any character may be in a name, so its parts are quoted.
    pub(crate) fn name(&self) -> String {
        serde_json::to_string(&[&self.system, &self.role, &self.agent]).unwrap_or_default()
    }
}

/// Under the name of a system: the members that the configuration listed at the last start.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ListedNote {
    /// Each after its role.
    pub(crate) members: BTreeSet<(String, String)>,
}

/// Under `protocol/role`, once that role has a history. Replicas that are on the roster add theirs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) open: i64,
}

impl Tally {
    /// It is also that of the lock on a role that stays in memory.
    pub(crate) fn name(protocol: &str, role: &str) -> String {
        format!("{protocol}/{role}")
    }
}

/// Under the number of a replica that may have tasks.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ReplicaNote {
    /// By `protocol/role`: how many enactments it has begun, less those that it has completed.
    pub(crate) opened: SortedMap<String, i64>,
}

/// Under no name. A replica changes it whenever a peer, a system or a member joins or leaves.
#[derive(Serialize, Deserialize)]
pub(crate) struct DirectoryNote {
    pub(crate) mark: u64,
}

impl DirectoryNote {
    pub(crate) fn changed() -> Write {
        let mark = crate::fresh::random().u64(..);
        Self { mark }.put("")
    }
}

/// Under no name, in a file whose contents have gone to a database.
#[derive(Serialize, Deserialize)]
pub(crate) struct Moved {}

/// Under the name of an agent whose store is being copied here.
#[derive(Serialize, Deserialize)]
pub(crate) struct Arriving {}

/// Under its number: a handler or decision maker that must run, or a message that must be delivered.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TaskNote {
    pub(crate) protocol: String,
    pub(crate) role: String,
    #[serde(rename = "duty")]
    pub(crate) kind: StoredKind,
    /// What it is about. A decision maker for any change has nothing.
    pub(crate) subject: Option<Subject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) due: Option<i64>,
    /// Why it is parked, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
    /// The replica that is to do it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) replica: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StoredKind {
    On,
    When,
    /// With the name of the trigger.
    Decide(String),
    /// With the name of the trigger, and the keys of an instance of its commitment.
    Reached {
        trigger: String,
        keys: Json,
    },
    Review,
    /// With the name of the peer.
    Send(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub(crate) system: String,
    pub(crate) message: String,
    pub(crate) bindings: Box<RawValue>,
}

/// Under the number of a parked task that an operator wants tried again.
#[derive(Serialize, Deserialize)]
pub(crate) struct Retry {}

/// Under the number of a task that has been deleted from the store, until its replica has dropped it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Dropped {
    pub(crate) replica: u64,
}

macro_rules! prefixes {
    ($($note:ty => $prefix:literal,)*) => {
        $(impl Note for $note {
            const PREFIX: &str = $prefix;
        })*
    };
}

prefixes! {
    Arriving => "arriving/",
    DirectoryNote => "directory/",
    Dropped => "dropped/",
    ListedNote => "listed/",
    MemberNote => "member/",
    Moved => "moved/",
    Owner => "agent/",
    PeerNote => "peer/",
    ReplicaNote => "replica/",
    RetiredNote => "retired/",
    Retry => "retry/",
    SystemNote => "system/",
    Tally => "tally/",
    TaskNote => "task/",
}

/// The name of a task's notes, which sort by it.
pub(crate) fn numbered(id: u64) -> String {
    let mut name = String::with_capacity(20);
    write_numbered(&mut name, id);
    name
}

pub(crate) fn write_numbered(out: &mut String, id: u64) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(id);
    out.push_str(&"00000000000000000000"[digits.len()..]);
    out.push_str(digits);
}

impl TaskNote {
    /// What the JSON of each that sends a message has in it, and that of each that is parked.
    pub(crate) const SENDS: &str = r#""duty":{"send":"#;
    pub(crate) const IS_PARKED: &str = r#","error":"#;

    /// How an operator sees it, if it is parked. The `keys` are those of its subject.
    pub(crate) fn parked(self, id: u64, keys: Json) -> Option<Parked> {
        let subject = self.subject.as_ref().map_or_else(
            || "a change".to_owned(),
            |it| format!("{} {} in `{}`", it.message, it.bindings, it.system),
        );
        let what = match self.kind {
            StoredKind::On => format!("the handler for receiving {subject}"),
            StoredKind::When => format!("the handler for the form {subject}"),
            StoredKind::Decide(_) => format!("the decision maker for {subject}"),
            StoredKind::Reached { trigger, keys } => {
                format!("the decision maker of `{trigger}` for {keys}")
            }
            StoredKind::Review => format!("a deadline in the enactment of {subject}"),
            StoredKind::Send(peer) => format!("sending {subject} to `{peer}`"),
        };
        Some(Parked {
            id,
            what,
            error: self.error?,
            protocol: self.protocol,
            role: self.role,
            system: self.subject.as_ref().map(|it| it.system.clone()),
            message: self.subject.map(|it| it.message),
            keys,
        })
    }
}
