//! Agents with no generated code, for the gateway and the command line.

#[cfg(feature = "gateway")]
mod finding;
#[cfg(feature = "gateway")]
mod player;
#[cfg(feature = "gateway")]
mod sending;
#[cfg(feature = "gateway")]
mod settings;
#[cfg(feature = "gateway")]
mod systems;

use std::sync::Arc;

#[cfg(feature = "gateway")]
pub use self::{player::*, sending::*, settings::*, systems::*};
use crate::adapter::{Instance, Reason, Refusal};
use crate::agent::decision::Decision;
pub use crate::agent::in_trace;
use crate::agent::{Agent, Builder};
use crate::config::Config;
use crate::engine::{Directory, MessageId, RoleId, SystemId};
#[cfg(feature = "gateway")]
pub use crate::persist::{answers::Answer, operating::Backlog};
use crate::schema::Protocol;

/// An agent that plays whichever roles of these protocols its configuration gives it.
pub fn builder(config: Config, protocols: &[Arc<Protocol>]) -> Builder {
    let roles = protocols
        .iter()
        .flat_map(|protocol| (0..protocol.roles.len()).map(move |role| (protocol, role)));
    let mut builder = Agent::builder(config);
    builder.relays_traces = true;
    roles.fold(builder, |builder, (protocol, role)| {
        builder.untyped_role(protocol.clone(), role)
    })
}

/// Every enabled form.
#[must_use]
pub fn forms(agent: &Agent) -> Vec<Instance> {
    let engine = agent.0.engine.lock();
    let (engine, mut forms) = (&*engine, Vec::new());
    for (role, _) in engine.directory().roles() {
        let all = engine.adapter(role).all_forms();
        forms.extend(all.filter(|it| engine.is_open(role, it)).cloned());
    }
    forms
}

/// Sends a set, and says how many of its members were new once it is in the store. By then every
/// listener has heard of the steps up to this one.
///
/// # Errors
/// If the set is refused, or the agent has stopped.
pub async fn emit(agent: &Agent, members: Vec<Instance>) -> crate::Result<usize> {
    decision_for(agent, members)?.send_set(None).await
}

fn decision_for(agent: &Agent, members: Vec<Instance>) -> crate::Result<Decision> {
    let decision = agent.decision();
    for instance in members {
        decision.add(sender_of(agent, &instance)?, [instance])?;
    }
    Ok(decision)
}

pub(crate) fn sender_of(agent: &Agent, instance: &Instance) -> Result<RoleId, Refusal> {
    let directory = agent.0.engine.directory();
    sender(&directory, SystemId::of(instance), instance.message())
}

/// The role in which the agent sends a message in a system.
fn sender(directory: &Directory, system: SystemId, message: usize) -> Result<RoleId, Refusal> {
    let system = &directory[system];
    let schema = &system.protocol.messages[message];
    (system.played.iter().copied())
        .find(|&role| directory[role].sends(MessageId::new(message)))
        .ok_or_else(|| {
            let (role, name) = (&system.protocol.roles[schema.sender], &schema.name);
            let text = if system.protocol.is_many(schema.sender) {
                let me = directory.own_name();
                format!("only a `{role}` sends `{name}`, and `{me}` is not one")
            } else {
                let agent = system.agent(schema.sender);
                format!("only the `{role}` sends `{name}`, and that is `{agent}`")
            };
            Refusal::new(Reason::WrongParty, &schema.name, text)
        })
}
