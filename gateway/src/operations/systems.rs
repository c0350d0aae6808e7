//! The agent's systems: who is in them, who joins and leaves, and invitations to new ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use enact::__private::untyped::{self, System};
use enact::__private::{Protocol, excerpt, suggestion};
use enact::{Leaving, Stopped, kqml};
use serde::{Deserialize, Serialize};

use super::{Failure, Operations, STORE_PATIENCE, within};

#[derive(Debug, Serialize)]
pub struct SystemInfo {
    pub name: String,
    pub protocol: String,
    /// The roles that the agent has there.
    pub playing: Vec<String>,
    pub roles: BTreeMap<String, Players>,
}

/// As in a configuration, a `many` role has a list.
#[derive(Debug, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a role needs an agent's name, or a list of names"
)]
pub enum Players {
    One(String),
    Many(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent`")]
pub struct AddMember {
    pub agent: String,
    pub address: Option<String>,
    pub role: Option<String>,
    pub system: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent`")]
pub struct RemoveMember {
    pub agent: String,
    #[serde(default)]
    pub discard: bool,
    pub role: Option<String>,
    pub system: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `system`, `protocol` and `roles`"
)]
pub struct Invite {
    pub system: String,
    pub protocol: String,
    pub roles: BTreeMap<String, Players>,
}

impl Operations {
    /// Those that have not been removed.
    #[must_use]
    pub fn systems(&self) -> Vec<SystemInfo> {
        let systems = untyped::systems(&self.agent).filter(|it| !it.is_removed());
        systems.map(|it| describe(&it)).collect()
    }

    /// The system that `what` is in, which needs no name if there is only one.
    pub fn system(&self, name: Option<&str>, what: &str) -> Result<System, Failure> {
        let mut all = untyped::systems(&self.agent);
        let found = match name {
            Some(name) => System::named(&self.agent, name),
            None if all.len() == 1 => all.next(),
            None => None,
        };
        found.ok_or_else(|| {
            let all: Vec<_> = all.collect();
            let hint = suggestion(name.unwrap_or_default(), all.iter().map(System::name));
            Failure::Unreadable(match name {
                Some(name) => format!("there is no system `{}`: {hint}", excerpt(&name)),
                None => format!("{what} needs a `system`: {hint}"),
            })
        })
    }

    /// The present members of a `many` role. The next two return them too, as they are afterwards.
    pub fn members(
        &self,
        system: Option<&str>,
        role: Option<&str>,
    ) -> Result<Vec<String>, Failure> {
        let (system, role) = self.many_role(system, role)?;
        Ok(system.members(role))
    }

    pub async fn add_member(&self, member: AddMember) -> Result<Vec<String>, Failure> {
        let (system, role) = self.many_role(member.system.as_deref(), member.role.as_deref())?;
        if let Some(address) = member.address {
            (self.agent.add_peer(&member.agent, address)).map_err(Failure::unreadable)?;
        }
        change(system.add_member(role, &member.agent)).await?;
        Ok(system.members(role))
    }

    pub async fn remove_member(&self, member: RemoveMember) -> Result<Vec<String>, Failure> {
        let (system, role) = self.many_role(member.system.as_deref(), member.role.as_deref())?;
        let leaving = if member.discard {
            Leaving::Discard
        } else {
            Leaving::Finish
        };
        change(system.remove_member(role, &member.agent, leaving)).await?;
        Ok(system.members(role))
    }

    /// Proposes a system to its other agents through the facilitator, and returns it once they
    /// have all joined.
    pub async fn invite(&self, invite: Invite) -> Result<SystemInfo, Failure> {
        let pairs = invite.roles.iter().flat_map(|(role, players)| {
            let agents = match players {
                Players::One(agent) => std::slice::from_ref(agent),
                Players::Many(agents) => agents,
            };
            agents.iter().map(move |agent| (role, agent))
        });
        let system = enact::System::new(&invite.protocol, pairs);
        (self.agent.invite(&invite.system, &system).await).map_err(|it| declined(&it))?;
        Ok(describe(&self.system(Some(&invite.system), "")?))
    }

    /// The other agents that have told the facilitator that they can play a role.
    pub async fn advertisers(
        &self,
        protocol: Option<&str>,
        role: &str,
    ) -> Result<Vec<String>, Failure> {
        let mut protocols: Vec<Arc<Protocol>> = Vec::new();
        protocols.extend(untyped::roles(&self.agent).into_iter().map(|it| it.0));
        protocols.dedup_by(|a, b| Arc::ptr_eq(a, b));
        protocols.retain(|it| protocol.is_none_or(|name| it.name == name));
        let mut having = protocols.iter().filter_map(|it| Some((it, it.role(role)?)));
        let reason = match (having.next(), having.next()) {
            (Some((protocol, role)), None) => {
                let found = untyped::discover(&self.agent, protocol, role).await;
                return found.map_err(|it| declined(&it));
            }
            (Some(_), Some(_)) => format!("several protocols have `{role}`: give a `protocol`"),
            (None, _) => {
                let roles = protocols.iter().flat_map(|it| &it.roles);
                let hint = suggestion(role, roles.map(String::as_str));
                format!("there is no role `{}`: {hint}", excerpt(&role))
            }
        };
        Err(Failure::Unreadable(reason))
    }

    /// A system, and the position of one of its `many` roles. Each needs no name if it is the only one.
    fn many_role(
        &self,
        system: Option<&str>,
        role: Option<&str>,
    ) -> Result<(System, usize), Failure> {
        let system = self.system(system, "a member")?;
        let protocol = system.protocol();
        let names = protocol.many.iter().map(|&it| protocol.roles[it].as_str());
        let hint = || suggestion(role.unwrap_or_default(), names);
        let role = match (role, &protocol.many[..]) {
            (_, []) => Err(format!("`{}` has no `many` role", protocol.name)),
            (None, &[only]) => Ok(only),
            (None, _) => Err(format!("a member needs a `role`: {}", hint())),
            (Some(name), _) => (protocol.role(name).filter(|it| protocol.is_many(*it)))
                .ok_or_else(|| format!("there is no `many` role `{}`: {}", excerpt(&name), hint())),
        };
        Ok((system, role.map_err(Failure::Unreadable)?))
    }
}

fn describe(system: &System) -> SystemInfo {
    let protocol = system.protocol();
    let roles = (protocol.roles.iter().enumerate()).filter_map(|(role, name)| {
        let players = match system.agent(role) {
            _ if protocol.is_many(role) => Players::Many(system.members(role)),
            "" => return None,
            agent => Players::One(agent.to_owned()),
        };
        Some((name.clone(), players))
    });
    let playing = system.played().map(|it| protocol.roles[it.0].clone());
    SystemInfo {
        name: system.name().to_owned(),
        protocol: protocol.name.clone(),
        playing: playing.collect(),
        roles: roles.collect(),
    }
}

async fn change(change: impl Future<Output = enact::Result<()>>) -> Result<(), Failure> {
    let failure = |error: enact::Error| match error.downcast_ref::<Stopped>() {
        Some(_) => error.into(),
        None => Failure::rejected(error),
    };
    within(STORE_PATIENCE, async { change.await.map_err(failure) }).await
}

fn declined(error: &kqml::Error) -> Failure {
    match error {
        kqml::Error::Refused(refusal) => Failure::rejected(refusal),
        kqml::Error::NoRoute(_) => {
            Failure::rejected("the agent's configuration has no `facilitator`")
        }
        _ => Failure::Unavailable(error.to_string()),
    }
}
