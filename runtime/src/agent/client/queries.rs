//! A decision maker's queries and a caller's waits, with no generated types.

use std::sync::Arc;

use super::run::Context;
use crate::adapter::{Instance, Reason, Refusal};
use crate::agent::decision::{self, Selection, Ticket};
use crate::agent::handle::Agent;
use crate::engine::{Directory, RoleId, SystemId, TaskKind};
use crate::persist::declaration::find_message;
use crate::schema::Protocol;
use crate::untyped::sender_of;
use crate::value::Value;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Forms,
    Sent,
    Received,
    /// Sent or received, and in the store.
    Seen,
    /// The forms that a run's cause has enabled or disabled.
    Added,
    Removed,
}

/// A message or a form.
pub struct Found {
    pub protocol: Arc<Protocol>,
    pub role: Arc<str>,
    pub system: Arc<str>,
    pub instance: Instance,
}

impl Found {
    pub(super) fn new(directory: &Directory, role: RoleId, instance: Instance) -> Self {
        Self {
            protocol: directory[role].protocol.clone(),
            role: directory[role].name.clone(),
            system: directory[SystemId::of(&instance)].name.clone(),
            instance,
        }
    }

    fn of(directory: &Directory, ticket: Ticket) -> Self {
        Self::new(directory, ticket.role, ticket.instance)
    }
}

pub struct Finding<'a> {
    pub source: Source,
    pub protocol: &'a Protocol,
    pub message: usize,
    pub system: Option<&'a str>,
    /// Each parameter with the value that it must have.
    pub values: Vec<(usize, Result<Value, String>)>,
    pub run: Option<&'a Context>,
    pub limit: usize,
}

/// The protocol is that of the `system` or the one named, or else whichever has such a message.
///
/// # Errors
/// If there is no such message, or there are several.
pub fn message_named(
    agent: &Agent,
    protocol: Option<&str>,
    system: Option<&str>,
    name: &str,
) -> Result<(Arc<Protocol>, usize), String> {
    let directory = agent.0.engine.directory();
    let protocol = protocol_named(&directory, protocol, system)?;
    find_message(&directory, protocol, name).map(|(protocol, message)| (protocol, message.index()))
}

/// The one that is named, or else that of the system.
pub(super) fn protocol_named<'a>(
    directory: &'a Directory,
    protocol: Option<&'a str>,
    system: Option<&str>,
) -> Result<Option<&'a str>, String> {
    let system =
        (system.map(|it| directory.system(it)).transpose()).map_err(|it| it.to_string())?;
    Ok(protocol.or(system.map(|it| &*it.protocol.name)))
}

/// # Errors
/// A [`Refusal`] if the query has a mistake. Or the store cannot be read.
pub async fn find(agent: &Agent, finding: Finding<'_>) -> Result<Vec<Found>> {
    let directory = agent.0.engine.directory();
    let change = finding.run.and_then(|run| match &run.0.kind {
        TaskKind::Decide(.., Some(cause)) if directory[cause.role].is_of(finding.protocol) => {
            Some(&cause.change)
        }
        _ => None,
    });
    let selection = Selection {
        sql: None,
        agent,
        protocol: finding.protocol,
        message: finding.message,
        source: match finding.source {
            Source::Forms => decision::Source::Forms,
            Source::Sent => decision::Source::Sent,
            Source::Received => decision::Source::Received,
            Source::Seen => decision::Source::Committed,
            Source::Added => decision::Source::Listed(change.map_or(&[], |it| &it.added)),
            Source::Removed => decision::Source::Listed(change.map_or(&[], |it| &it.removed)),
        },
        system: finding.system.map(str::to_owned),
        values: finding.values,
    };
    (selection.query()).map_err(|it| mistake(&it))?;
    let tickets = selection.run(finding.limit).await?;
    let directory = agent.0.engine.directory();
    Ok(tickets
        .into_iter()
        .map(|it| Found::of(&directory, it))
        .collect())
}

fn mistake(error: &Error) -> Refusal {
    Refusal::new(Reason::Malformed, "", error.to_string())
}

/// As [`Agent::wait_for`], for a message that the agent has sent or received.
///
/// # Errors
/// A [`Refusal`] if the agent could never see the one or the other. Or it has stopped.
pub async fn wait_for(agent: &Agent, ticket: Instance, message: usize) -> Result<Found> {
    let ticket = ticket_for(agent, ticket)?;
    let protocol = ticket.system.protocol.clone();
    (agent.check_seen(&ticket, &protocol, message)).map_err(|it| mistake(&it))?;
    let found = agent.watch_for(&ticket, message).await?;
    Ok(Found::of(&agent.0.engine.directory(), found))
}

/// # Errors
/// As for [`wait_for`].
pub async fn wait_until_complete(agent: &Agent, ticket: Instance) -> Result<()> {
    agent.wait_until_complete(&ticket_for(agent, ticket)?).await
}

fn ticket_for(agent: &Agent, instance: Instance) -> Result<Ticket, Refusal> {
    let directory = agent.0.engine.directory();
    let system = &directory[SystemId::of(&instance)];
    let recipient = (system.played.iter()).find(|&&it| directory[it].is_recipient(&instance));
    let role = sender_of(agent, &instance).or_else(|refusal| recipient.copied().ok_or(refusal))?;
    Ok(Ticket::new(agent, role, system.clone(), instance))
}
