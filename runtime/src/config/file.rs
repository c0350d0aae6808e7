//! Reads a configuration from TOML.

use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use miette::NamedSource;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use super::mail::{MailKeys, MailTable};
use super::nats::NatsTable;
use super::secret::{Secret, masked};
use super::security::{SecurityKeys, TlsTable};
use super::{Config, Peer, Setting, System, advice};
use crate::collections::SortedMap;
use crate::error::SetupError;
use crate::store::Location;
use crate::text::{plain_complaint, suggestion};
use crate::wire::Codec;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigTable {
    name: Spanned<String>,
    facilitator: Option<Spanned<String>>,
    store: Option<Spanned<Secret>>,
    keep_days: Option<NonZeroU32>,
    keep_idle_days: Option<NonZeroU32>,
    insecure: Option<Spanned<bool>>,
    tls: Option<TlsTable>,
    nats: Option<NatsTable>,
    mail: Option<MailTable>,
    #[serde(default)]
    limits: LimitsTable,
    #[serde(default)]
    agents: SortedMap<String, Spanned<AgentEntry>>,
    #[serde(default)]
    systems: SortedMap<String, SystemTable>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitsTable {
    resident: Option<usize>,
    backlog: Option<NonZeroUsize>,
    attempts: Option<NonZeroU32>,
    handlers: Option<NonZeroUsize>,
    idle_seconds: Option<NonZeroU32>,
    transaction_seconds: Option<NonZeroU32>,
}

enum AgentEntry {
    Address(String),
    Table(AgentTable),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentTable {
    address: Spanned<String>,
    #[serde(default)]
    codec: Codec,
    #[serde(default)]
    resend: SortedMap<Spanned<String>, Spanned<String>>,
    secret: Option<Spanned<Secret>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `protocol` and `roles`, such as `[systems.main]`"
)]
struct SystemTable {
    protocol: Spanned<String>,
    roles: SortedMap<Spanned<String>, Spanned<Players>>,
}

enum Players {
    One(String),
    Many(Vec<Spanned<String>>),
}

impl Config {
    /// Reads a TOML file.
    ///
    /// # Errors
    /// If the file cannot be read, or has a mistake that shows without knowing the protocols.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SetupError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| {
            let mistake = SetupError::new(format!("cannot read {}: {error}", path.display()));
            match error.kind() {
                std::io::ErrorKind::InvalidData => mistake.with_help("save the file as UTF-8"),
                _ => mistake,
            }
        })?;
        Self::from_toml(&text, path)
    }

    /// Reads TOML text, as if from the file at `path`. Paths in it are relative to that file.
    ///
    /// # Errors
    /// If it has a mistake that shows without knowing the protocols.
    pub fn from_toml(text: &str, path: impl AsRef<Path>) -> Result<Self, SetupError> {
        Self::read(text, path.as_ref()).map_err(|error| advice::add(error, text))
    }

    fn read(text: &str, path: &Path) -> Result<Self, SetupError> {
        let file = Arc::new(NamedSource::new(path.to_string_lossy(), masked(text)));
        let table: ConfigTable = toml::from_str(text).map_err(|error| {
            SetupError::new(plain_complaint(error.message(), "a table"))
                .at(Some(&file), error.span())
        })?;
        let setting = |text: Spanned<String>| Setting {
            place: Some((file.clone(), text.span())),
            text: text.into_inner(),
        };

        let name = setting(table.name);
        if table.facilitator.is_none() && !table.agents.contains_key(&name.text) {
            let mistake = name.mistake(format!(
                "`[agents]` gives no address for `{}` itself",
                name.text
            ));
            let help = format!(
                "add `{} = \"udp://127.0.0.1:7001\"` under `[agents]`",
                name.text
            );
            let others = table.agents.keys().map(String::as_str);
            return Err(mistake.with_help(if others.len() == 0 {
                help
            } else {
                format!("{help}, or mend `name`: {}", suggestion(&name.text, others))
            }));
        }
        let mut config = Self::new(name.text);
        config.facilitator = table.facilitator.map(|address| Peer {
            address: setting(address),
            ..Peer::new("")
        });
        let folder = path.parent().unwrap_or(Path::new(""));
        if let Some(store) = table.store {
            let place = setting(Spanned::new(store.span(), String::new()));
            let text = store
                .into_inner()
                .reveal(folder)
                .map_err(|fault| place.mistake(fault))?;
            let location = Location::new(text.as_ref(), folder);
            location.checked()?;
            config.store = Some((location, place));
        }
        let days = |days: NonZeroU32| Duration::from_hours(24) * days.get();
        (config.keep, config.keep_idle) =
            (table.keep_days.map(days), table.keep_idle_days.map(days));
        let (limits, given) = (&mut config.limits, table.limits);
        limits.resident = given.resident.unwrap_or(limits.resident);
        limits.backlog = given.backlog.map_or(limits.backlog, NonZeroUsize::get);
        limits.attempts = given.attempts.map_or(limits.attempts, NonZeroU32::get);
        limits.handlers = given.handlers.map_or(limits.handlers, NonZeroUsize::get);
        limits.transaction = (given.transaction_seconds).map_or(limits.transaction, |it| {
            Duration::from_secs(it.get().into())
        });
        let mut secrets = Vec::new();
        for (name, entry) in table.agents {
            let (peer, secret) = AgentEntry::read(entry, setting);
            secrets.extend(secret.map(|it| (name.clone(), it)));
            peer.parse_address()?;
            config.agents.insert(name, peer);
        }
        for (name, system) in table.systems {
            config.systems.insert(name, system.read(setting));
        }
        let keys = SecurityKeys {
            tls: table.tls,
            nats: table.nats,
            mail: MailKeys {
                table: table.mail,
                secrets,
            },
            insecure: table.insecure,
            idle_seconds: given.idle_seconds,
        };
        let security = keys.read(&config, folder, setting)?;
        Ok(config.security(security))
    }
}

impl AgentEntry {
    /// The peer, and its secret for mail.
    fn read(
        entry: Spanned<Self>,
        setting: impl Fn(Spanned<String>) -> Setting,
    ) -> (Peer, Option<Spanned<Secret>>) {
        let span = entry.span();
        let table = match entry.into_inner() {
            Self::Table(table) => table,
            Self::Address(address) => AgentTable {
                address: Spanned::new(span, address),
                codec: Codec::default(),
                resend: SortedMap::new(),
                secret: None,
            },
        };
        let resend = table.resend.into_iter();
        let peer = Peer {
            address: setting(table.address),
            codec: table.codec,
            resend: resend
                .map(|(message, until)| (setting(message), setting(until)))
                .collect(),
        };
        (peer, table.secret)
    }
}

impl SystemTable {
    fn read(self, setting: impl Fn(Spanned<String>) -> Setting) -> System {
        let (mut roles, mut lists) = (Vec::new(), Vec::new());
        for (role, players) in self.roles {
            let (role, span) = (setting(role), players.span());
            match players.into_inner() {
                Players::One(agent) => roles.push((role, setting(Spanned::new(span, agent)))),
                Players::Many(agents) => {
                    roles.extend(agents.into_iter().map(|it| (role.clone(), setting(it))));
                    lists.push(role);
                }
            }
        }
        System {
            protocol: setting(self.protocol),
            roles,
            lists,
        }
    }
}

impl<'de> Deserialize<'de> for Players {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Players;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of an agent or, for a `many` role, a list of names")
            }

            fn visit_str<E: de::Error>(self, agent: &str) -> Result<Players, E> {
                Ok(Players::One(agent.to_owned()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, agents: A) -> Result<Players, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(agents)).map(Players::Many)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

/// By hand, because an untagged enum would lose the spans and the reason for a mistake.
impl<'de> Deserialize<'de> for AgentEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = AgentEntry;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(
                    "an address such as \"udp://127.0.0.1:7001\", or a table with an `address`",
                )
            }

            fn visit_str<E: de::Error>(self, address: &str) -> Result<AgentEntry, E> {
                Ok(AgentEntry::Address(address.to_owned()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<AgentEntry, A::Error> {
                AgentTable::deserialize(MapAccessDeserializer::new(map)).map(AgentEntry::Table)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
