//! What a client's handlers and decision makers can ask of the history, and what it can wait for.

use std::time::Duration;

use enact::__private::client::{self, CommitmentQuery, Finding, Found, Source};
use enact::__private::untyped::System;
use enact::__private::{Instance, Protocol, Value, excerpt};
use enact::{CommitmentState, Json, Reason, json};
use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::answers::{Draft, of_handler};
use super::dispatcher::{Dispatcher, stopped};
use crate::operations::{Failure, Operations, STORE_PATIENCE, Written, read_value, within};

pub(super) const MOST_FOUND: usize = 100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Query {
    source: Sought,
    message: Option<String>,
    /// In place of a message, for the members of a role.
    role: Option<String>,
    /// In place of a message, with the four conditions that follow.
    commitment: Option<String>,
    state: Option<CommitmentState>,
    reached: Option<CommitmentState>,
    debtor: Option<String>,
    creditor: Option<String>,
    protocol: Option<String>,
    system: Option<String>,
    #[serde(default)]
    with: Map<String, Json>,
    limit: Option<usize>,
    run: Option<u64>,
    /// What the run's handler has sent so far, and which of those its handle has come from.
    #[serde(default)]
    messages: Vec<Draft>,
    after: Option<usize>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sought {
    Forms,
    Sent,
    Received,
    Seen,
    Added,
    Removed,
    Members,
    Commitments,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wait {
    until: Until,
    ticket: Option<Ticket>,
    message: Option<String>,
    #[serde(rename = "wait")]
    pub(super) seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Until {
    Seen,
    Complete,
    Idle,
}

/// It may be all that a query has said of a message.
#[derive(Deserialize)]
struct Ticket {
    system: String,
    message: String,
    bindings: Map<String, Json>,
}

impl Ticket {
    fn read(&self, operations: &Operations) -> Result<Instance, Failure> {
        let read = || {
            let written = Written {
                message: self.message.clone(),
                bindings: self.bindings.clone().into_iter().collect(),
                system: Some(self.system.clone()),
            };
            operations.read(written, None).map(|it| it.instance())
        };
        // A key that is left out is made fresh each time, and nothing would ever follow from that.
        let again = read()?;
        let whole = read()?.filter(|it| Some(it) == again.as_ref());
        whole.ok_or_else(|| needs("every value of its ticket's message"))
    }
}

fn needs(what: &str) -> Failure {
    Failure::Unreadable(format!("this wait needs {what}"))
}

#[derive(Serialize)]
pub(super) struct FoundJson<'a> {
    protocol: &'a str,
    role: &'a str,
    system: &'a str,
    message: &'a str,
    bindings: Bindings<'a>,
    /// A form's values as text, which comes back from any language as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<String>,
}

struct Bindings<'a>(&'a Found);

impl Serialize for Bindings<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0.instance.bindings(&self.0.protocol)).serialize(serializer)
    }
}

impl<'a> FoundJson<'a> {
    pub(super) fn new(found: &'a Found) -> Self {
        let schema = &found.protocol.messages[found.instance.message()];
        let is_form = found.instance.values.len() == schema.ins.len();
        Self {
            protocol: &found.protocol.name,
            role: &found.role,
            system: &found.system,
            message: &schema.name,
            bindings: Bindings(found),
            form: is_form.then(|| serde_json::to_string(&Bindings(found)).unwrap_or_default()),
        }
    }
}

fn failure(error: enact::Error) -> Failure {
    match error.refusal() {
        Some(refusal) if refusal.reason() == Reason::Malformed => Failure::unreadable(refusal),
        _ => error.into(),
    }
}

pub(super) async fn query(dispatcher: &Dispatcher, query: Query) -> Result<Json, Failure> {
    let (operations, agent) = (&dispatcher.operations, dispatcher.operations.agent());
    let run = query.run.map(|it| dispatcher.context(it)).transpose()?;
    let handler = run.as_ref().and_then(|it| Some((it, it.handler_system()?)));
    let own_system = handler.map(|it| System::at(agent, it.1));
    let system = (own_system.as_ref().map(System::name)).or(query.system.as_deref());
    let limit = query.limit.unwrap_or(usize::MAX).min(MOST_FOUND + 1);
    let name = match (query.source, &query.message) {
        (Sought::Commitments, None) => return commitments(operations, query, limit).await,
        (Sought::Members, None) => {
            return Ok(json!({"members": operations.members(system, query.role.as_deref())?}));
        }
        (_, name) => name
            .as_deref()
            .ok_or_else(|| Failure::unreadable("the query needs a `message`"))?,
    };
    let named = client::message_named(agent, query.protocol.as_deref(), system, name);
    let (protocol, message) = named.map_err(Failure::Unreadable)?;
    let source = match query.source {
        Sought::Forms => Source::Forms,
        Sought::Sent => Source::Sent,
        Sought::Received => Source::Received,
        Sought::Seen => Source::Seen,
        Sought::Added => Source::Added,
        Sought::Removed => Source::Removed,
        Sought::Members => return members(operations, system, &protocol, message),
        Sought::Commitments => return Err(lacks_commitment()),
    };
    let mut found = if let Some((run, system)) = handler {
        let sent = (of_handler(operations, system, query.messages)?, query.after);
        (run.look(agent, sent, source, message)).map_err(Failure::unreadable)?
    } else {
        let values = read_values(&protocol, query.with)?;
        let (protocol, run) = (&*protocol, run.as_ref());
        let finding = Finding {
            source,
            protocol,
            message,
            system,
            values,
            run,
            limit,
        };
        within(STORE_PATIENCE, async {
            client::find(agent, finding).await.map_err(failure)
        })
        .await?
    };
    found.truncate(limit);
    bounded(&found.iter().map(FoundJson::new).collect::<Vec<_>>())
}

/// Each after its parameter, or else what is wrong with it.
type Values = Vec<(usize, Result<Value, String>)>;

fn read_values(protocol: &Protocol, values: Map<String, Json>) -> Result<Values, Failure> {
    let read = |(name, json): (String, Json)| {
        let position = (protocol.parameters.iter()).position(|it| it.name == name);
        let position = position.ok_or_else(|| {
            let (protocol, name) = (&protocol.name, excerpt(&name));
            Failure::Unreadable(format!("`{protocol}` has no parameter `{name}`"))
        })?;
        let parameter = &protocol.parameters[position];
        let value = read_value(json, parameter).and_then(|it| parameter.check(it));
        Ok((position, value))
    };
    values.into_iter().map(read).collect()
}

fn bounded(found: &[impl Serialize]) -> Result<Json, Failure> {
    if found.len() > MOST_FOUND {
        let reason =
            format!("the query finds more than {MOST_FOUND}; narrow it, or give it a limit");
        return Err(Failure::Unreadable(reason));
    }
    Ok(json!({"found": found}))
}

fn lacks_commitment() -> Failure {
    Failure::unreadable("a query for commitments has a `commitment`, and no `message`")
}

async fn commitments(operations: &Operations, query: Query, limit: usize) -> Result<Json, Failure> {
    let (agent, name) = (
        operations.agent(),
        query.commitment.ok_or_else(lacks_commitment)?,
    );
    let named = client::commitment_named(
        agent,
        query.protocol.as_deref(),
        query.system.as_deref(),
        &name,
    );
    let (protocol, commitment) = named.map_err(Failure::Unreadable)?;
    let keys = read_values(&protocol, query.with)?
        .into_iter()
        .map(|(key, value)| {
            let parameter = &protocol.parameters[key].name;
            if !protocol.commitments[commitment].keys.contains(&key) {
                return Err(format!("`{name}` has no key `{parameter}` to select by"));
            }
            Ok((
                key,
                value.map_err(|why| format!("wrong value for `{parameter}`: {why}"))?,
            ))
        });
    let query = CommitmentQuery {
        commitment,
        keys: (keys.collect::<Result<_, _>>()).map_err(Failure::Unreadable)?,
        system: query.system,
        state: query.state,
        reached: query.reached.into_iter().collect(),
        debtor: query.debtor,
        creditor: query.creditor,
    };
    let finding = async { Ok(client::find_commitments(agent, &protocol, &query, limit).await?) };
    bounded(&within(STORE_PATIENCE, finding).await?)
}

/// The present members of the role from which a message chooses its recipient.
fn members(
    operations: &Operations,
    system: Option<&str>,
    protocol: &Protocol,
    message: usize,
) -> Result<Json, Failure> {
    let schema = &protocol.messages[message];
    let mut chosen =
        (schema.to.iter()).filter(|it| schema.outs.contains(it) && schema.keys.contains(it));
    let role = chosen
        .find_map(|&it| protocol.parameters[it].member_of())
        .ok_or_else(|| {
            let name = &schema.name;
            Failure::Unreadable(format!(
                "`{name}` cannot go to every member, since it does not bind its recipient as a key"
            ))
        })?;
    Ok(json!({"members": operations.members(system, Some(&protocol.roles[role]))?}))
}

pub(super) async fn wait(
    operations: &Operations,
    wait: Wait,
    patience: Duration,
) -> Result<Json, Failure> {
    let agent = operations.agent();
    let ticket = (wait.ticket.as_ref()).ok_or_else(|| needs("a `ticket`"));
    let waiting = async {
        match wait.until {
            Until::Seen => {
                let (ticket, name) = (ticket?, wait.message.ok_or_else(|| needs("a `message`"))?);
                let named = client::message_named(agent, None, Some(&ticket.system), &name);
                let (_, message) = named.map_err(Failure::Unreadable)?;
                let found = client::wait_for(agent, ticket.read(operations)?, message).await;
                let found = found.map_err(failure)?;
                return Ok(json!({"done": true, "found": FoundJson::new(&found)}));
            }
            Until::Complete => {
                let completion = client::wait_until_complete(agent, ticket?.read(operations)?);
                completion.await.map_err(failure)?;
            }
            Until::Idle => tokio::select! {
                biased;
                () = agent.stopped() => return Err(stopped()),
                () = agent.idle() => {}
            },
        }
        Ok(json!({"done": true}))
    };
    // Even what is so already takes a turn of the agent's, and a commit, to be found out.
    let outcome = tokio::time::timeout(patience.max(Duration::from_millis(250)), waiting).await;
    outcome.unwrap_or_else(|_| Ok(json!({"done": false})))
}
