//! An agent's systems, and the members that join and leave them.

use std::sync::Arc;

use crate::agent::Agent;
use crate::engine::{Directory, SystemEntry, SystemId};
use crate::kqml;
use crate::presence::{Leaving, Presence};
use crate::schema::Protocol;

/// One of an agent's systems, as it was when it was asked for. A role is given by its position in
/// the protocol.
#[derive(Clone)]
pub struct System {
    pub(super) agent: Agent,
    pub(super) directory: Arc<Directory>,
    pub(super) id: SystemId,
}

/// All that the agent has had since it started, by the numbers that instances give them.
#[must_use]
pub fn systems(agent: &Agent) -> impl ExactSizeIterator<Item = System> + use<> {
    systems_from(agent, 0)
}

/// Those from this number on.
#[must_use]
pub fn systems_from(agent: &Agent, first: usize) -> impl ExactSizeIterator<Item = System> + use<> {
    let (agent, directory) = (agent.clone(), agent.0.engine.directory());
    (first..directory.systems().len()).map(move |index| System {
        agent: agent.clone(),
        directory: directory.clone(),
        id: SystemId::new(index),
    })
}

/// Each role that the agent could play, whether or not a system gives it that role.
#[must_use]
pub fn roles(agent: &Agent) -> Vec<(Arc<Protocol>, usize)> {
    let directory = agent.0.engine.directory();
    let roles = directory.roles();
    (roles.map(|(_, it)| (it.protocol.clone(), it.position))).collect()
}

/// # Errors
/// As for [`Agent::discover`].
pub async fn discover(
    agent: &Agent,
    protocol: &Protocol,
    role: usize,
) -> Result<Vec<String>, kqml::Error> {
    agent.advertisers(protocol, role).await
}

impl System {
    /// The system with this number, which one of the agent's instances has given.
    #[must_use]
    pub fn at(agent: &Agent, index: usize) -> Self {
        Self {
            agent: agent.clone(),
            directory: agent.0.engine.directory(),
            id: SystemId::new(index),
        }
    }

    #[must_use]
    pub fn named(agent: &Agent, name: &str) -> Option<Self> {
        let id = agent.0.engine.directory().system(name).ok()?.id;
        Some(Self::at(agent, id.index()))
    }

    fn entry(&self) -> &SystemEntry {
        &self.directory[self.id]
    }

    #[must_use]
    pub fn index(&self) -> usize {
        self.id.index()
    }

    #[must_use]
    pub fn name(&self) -> &str {
        &self.entry().name
    }

    #[must_use]
    pub fn protocol(&self) -> &Arc<Protocol> {
        &self.entry().protocol
    }

    #[must_use]
    pub fn is_removed(&self) -> bool {
        self.entry().presence != Presence::Present
    }

    /// Each role that the agent plays here, with the parameters that name that role's enactments.
    pub fn played(&self) -> impl Iterator<Item = (usize, &[usize])> {
        let roles = self.entry().played.iter().map(|&it| &self.directory[it]);
        roles.map(|it| (it.position, &*it.common_keys))
    }

    /// The agent of a role that is not `many`. It is empty if the role has no messages and no agent.
    #[must_use]
    pub fn agent(&self, role: usize) -> &str {
        self.entry().agent(role)
    }

    /// The present members of a `many` role.
    #[must_use]
    pub fn members(&self, role: usize) -> Vec<String> {
        self.agent.0.engine.lock().members(self.id, role)
    }

    /// # Errors
    /// As for [`Agent::add_member`].
    pub async fn add_member(&self, role: usize, name: &str) -> crate::Result<()> {
        self.agent.admit(self.id, role, name).await
    }

    /// # Errors
    /// As for [`Agent::remove_member`].
    pub async fn remove_member(
        &self,
        role: usize,
        name: &str,
        leaving: Leaving,
    ) -> crate::Result<()> {
        self.agent.expel(self.id, role, name, leaving).await
    }
}
