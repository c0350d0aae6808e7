//! What a client has declared, by name. The store keeps it, so that the agent makes the client's
//! tasks from its start, whether or not the client is there.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::feed::Feed;
use super::records;
use crate::engine::{
    Cause, Declared, DeclaredHandler, DeclaredTrigger, Directory, Engine, MessageId, Missed,
    RoleId, Step, TriggerRule,
};
use crate::schema::{CommitmentState, Protocol};
use crate::store::notes::Note;
use crate::store::{Search, Store, Write, walk};
use crate::text::{excerpt, suggestion};
use crate::{Result, clock};

const LONGEST_DELAY: Duration = Duration::from_hours(30 * 365 * 24);
const PAGE: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub handlers: Vec<HandlerEntry>,
    pub triggers: Vec<TriggerEntry>,
    /// The topics themselves are not stored.
    #[serde(default)]
    pub has_topics: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HandlerEntry {
    kind: HandlerKind,
    protocol: Option<String>,
    /// Without one, it is for each role that can have it.
    role: Option<String>,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum HandlerKind {
    On,
    When,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TriggerEntry {
    kind: TriggerKind,
    protocol: Option<String>,
    message: Option<String>,
    commitment: Option<String>,
    state: Option<CommitmentState>,
    name: Option<String>,
    /// In seconds.
    #[serde(default)]
    delay: f64,
    #[serde(default)]
    after_commit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TriggerKind {
    Received,
    Sent,
    Reached,
    Change,
}

impl Note for Declaration {
    const PREFIX: &str = "client/";
}

impl Declaration {
    /// The part of it that the agent can have, and what is wrong with the rest. It fills in the
    /// names that are left out, so that it means the same once the agent has other protocols.
    pub(crate) fn resolve(&mut self, directory: &Directory) -> (Declared, Vec<String>) {
        let (mut declared, mut faults, mut unnamed) = (Declared::default(), Vec::new(), Vec::new());
        for (index, handler) in self.handlers.iter_mut().enumerate() {
            faults.extend(handler.add_to(&mut declared, directory, index).err());
        }
        for (index, trigger) in self.triggers.iter_mut().enumerate() {
            match trigger.rule(directory, &mut unnamed) {
                Ok(rule) if declared.trigger(&rule.name).is_some() => {
                    faults.push(format!("two triggers are called `{}`", excerpt(&rule.name)));
                }
                Ok(rule) => declared.triggers.push(DeclaredTrigger {
                    rule,
                    awaits_commit: trigger.after_commit,
                    index,
                }),
                Err(fault) => faults.push(fault),
            }
        }
        declared.has_client = *self != Self::default();
        (declared, faults)
    }

    pub(crate) fn save(&self, engine: &mut Engine) {
        if let Write::Put(key, text) = self.put("") {
            engine.add_note(key, text);
        }
    }

    /// Gives an engine that is starting what its store has, ahead of the stored tasks.
    pub(super) async fn restore(engine: &mut Engine, store: &dyn Store) -> Result<()> {
        if let Some(mut stored) = Self::get(store, "").await? {
            let (declared, faults) = stored.resolve(engine.directory());
            for fault in faults {
                let agent = engine.directory().own_name();
                tracing::warn!(
                    agent,
                    "a part of what its client has declared is left out: {fault}"
                );
            }
            engine.declare(declared);
        }
        Ok(())
    }
}

impl HandlerEntry {
    fn add_to(
        &mut self,
        declared: &mut Declared,
        directory: &Directory,
        index: usize,
    ) -> Result<(), String> {
        let (protocol, message) = find_message(directory, self.protocol.as_deref(), &self.message)?;
        self.protocol = Some(protocol.name.clone());
        let (step, verb, name) = match self.kind {
            HandlerKind::On => (Step::On, "receives", &self.message),
            HandlerKind::When => (Step::When, "sends", &self.message),
        };
        let roles = directory.roles().filter(|(_, role)| {
            role.is_of(&protocol)
                && self.role.as_deref().is_none_or(|it| *it == *role.name)
                && match step {
                    Step::On => role.receives(message),
                    Step::When => role.sends(message),
                }
        });
        if roles.clone().next().is_none() {
            return Err(match &self.role {
                Some(role) => format!(
                    "the agent has no role `{}` that {verb} `{name}`",
                    excerpt(role)
                ),
                None => format!("the agent has no role that {verb} `{name}`"),
            });
        }
        for (role, played) in roles {
            if played.has_handler(step, message) || declared.handler(role, step, message).is_some()
            {
                let role = &played.name;
                return Err(format!(
                    "the `{role}` has two handlers for the `{name}` that it {verb}"
                ));
            }
            declared.handlers.push(DeclaredHandler {
                role,
                step,
                message,
                index,
            });
        }
        Ok(())
    }
}

impl TriggerEntry {
    /// `unnamed` has the causes of the earlier triggers that were given no name.
    fn rule(
        &mut self,
        directory: &Directory,
        unnamed: &mut Vec<String>,
    ) -> Result<TriggerRule, String> {
        let wanted = self.protocol.as_deref();
        let cause = match (self.kind, &self.message, &self.commitment, self.state) {
            (TriggerKind::Change, None, None, None) => Cause::Change,
            (TriggerKind::Sent | TriggerKind::Received, Some(name), None, None) => {
                let (protocol, message) = find_message(directory, wanted, name)?;
                self.protocol = Some(protocol.name.clone());
                match self.kind {
                    TriggerKind::Sent => Cause::Sent(protocol, message),
                    _ => Cause::Received(protocol, message),
                }
            }
            (TriggerKind::Reached, None, Some(name), Some(state)) => {
                let (protocol, commitment) = find_commitment(directory, wanted, name)?;
                self.protocol = Some(protocol.name.clone());
                Cause::Reached(protocol, commitment, state)
            }
            _ => {
                let rule = "a trigger has a `message` if it is `received` or `sent`, a `commitment` and \
                    a `state` if it is `reached`, and neither if it is for any `change`";
                return Err(rule.to_owned());
            }
        };
        let delay = Duration::try_from_secs_f64(self.delay).ok();
        let delay = (delay.filter(|it| *it <= LONGEST_DELAY))
            .ok_or("a trigger's delay must be from 0 seconds to 30 years")?;
        let name = format!("client {}", cause.trigger_name(self.name.clone(), unnamed));
        Ok(TriggerRule { name, cause, delay })
    }
}

pub(crate) fn find_message(
    directory: &Directory,
    protocol: Option<&str>,
    name: &str,
) -> Result<(Arc<Protocol>, MessageId), String> {
    let found = find_named(directory, protocol, ("message", name), |it| {
        it.messages.iter().map(|it| &*it.name).collect()
    });
    found.map(|(protocol, message)| (protocol, MessageId::new(message)))
}

pub(crate) fn find_commitment(
    directory: &Directory,
    protocol: Option<&str>,
    name: &str,
) -> Result<(Arc<Protocol>, usize), String> {
    let (protocol, commitment) = find_named(directory, protocol, ("commitment", name), |it| {
        it.commitments.iter().map(|it| &*it.name).collect()
    })?;
    if !(directory.roles()).any(|(_, it)| it.is_of(&protocol) && it.judges(commitment)) {
        return Err(format!(
            "the agent has no role that is a party to `{name}`, or sees all of its events"
        ));
    }
    Ok((protocol, commitment))
}

/// Without a protocol's name, one that the agent has a system of goes before the others.
fn find_named(
    directory: &Directory,
    protocol: Option<&str>,
    (sort, name): (&str, &str),
    names: fn(&Protocol) -> Vec<&str>,
) -> Result<(Arc<Protocol>, usize), String> {
    let mut protocols: Vec<&Arc<Protocol>> = Vec::new();
    for (_, role) in directory.roles() {
        if protocols.iter().all(|it| !role.is_of(it)) {
            protocols.push(&role.protocol);
        }
    }
    if let Some(wanted) = protocol {
        let found = protocols
            .iter()
            .find(|it| it.name == wanted)
            .ok_or_else(|| {
                let hint = suggestion(wanted, protocols.iter().map(|it| &*it.name));
                format!("the agent has no protocol `{}`: {hint}", excerpt(&wanted))
            })?;
        protocols = vec![*found];
    }
    let having = protocols
        .iter()
        .filter_map(|&it| Some((it, names(it).iter().position(|it| *it == name)?)));
    let mut having: Vec<_> = having.collect();
    let is_played =
        |it| (directory.systems().iter()).any(|system| Arc::ptr_eq(&system.protocol, it));
    if having.len() > 1 && having.iter().any(|it| is_played(it.0)) {
        having.retain(|it| is_played(it.0));
    }
    match having[..] {
        [(protocol, position)] => Ok((protocol.clone(), position)),
        [] => Err(format!(
            "there is no {sort} `{}`: {}",
            excerpt(&name),
            suggestion(name, protocols.iter().flat_map(|it| names(it)))
        )),
        _ => Err(format!(
            "several protocols have a {sort} `{name}`, so its `protocol` must be given"
        )),
    }
}

impl Feed {
    /// What a client has last declared, to this agent or to another replica.
    pub(crate) async fn declaration(&self) -> Result<Option<Declaration>> {
        Declaration::get(&*self.store, "").await
    }

    /// Adds a role's stored messages from a time on that `new` awaits, until there are over `most`.
    pub(crate) async fn find_missed(
        &self,
        directory: &Directory,
        (role, new): (RoleId, &Declared),
        (since, most): (i64, usize),
        missed: &mut Vec<Missed>,
    ) -> Result<()> {
        let search = |after, limit| {
            let search = Search {
                after,
                limit: Some(limit),
                ..records::role_search(&directory[role])
            };
            walk::search(&*self.store, search)
        };
        let (mut after, mut abandoned) = (0, HashSet::default());
        // One row shows that a whole page is too old.
        while let Some((position, entry)) = search(after + PAGE as u64, 1).await?.first()
            && entry.time < since
        {
            after = *position;
        }
        while missed.len() <= most
            && let rows = search(after, PAGE).await?
            && let Some((last, _)) = rows.last()
        {
            after = *last;
            abandoned.extend(
                records::abandoned(directory, role, &rows)?
                    .into_iter()
                    .map(|it| it.0),
            );
            for row in rows.chunks(1).filter(|it| it[0].1.time >= since) {
                let age = u64::try_from(clock::now() - row[0].1.time).unwrap_or(0);
                let read = records::readable(directory, role, row, false)?.into_iter();
                missed.extend(
                    read.filter(|it| new.awaits(directory, role, it))
                        .map(|instance| Missed {
                            role,
                            step: Step::On,
                            instance,
                            age: Duration::from_millis(age),
                        }),
                );
            }
        }
        missed.retain(|it| {
            it.role != role || !abandoned.contains(&records::key_of(directory, role, &it.instance))
        });
        Ok(())
    }
}
