//! What a store says of its agent as a whole, for those who have no `.bspl` file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::handle::History;
use crate::Result;
use crate::persist::description::StoredProtocol;
use crate::schema::Protocol;
use crate::store::notes::{Note, Owner, StoredKind, SystemNote, TaskNote};

/// The messages that one peer has not accepted.
#[doc(hidden)]
#[derive(Debug, Serialize)]
pub struct Backlog {
    pub peer: String,
    /// Those that the agent goes on sending.
    pub undelivered: u64,
    pub parked: u64,
}

/// For the gateway and the command line. These change without notice.
#[doc(hidden)]
#[allow(clippy::missing_errors_doc, reason = "the type says when they fail")]
impl History {
    /// The name of the agent that the store belongs to.
    pub async fn owner(&self) -> Result<String> {
        let owners = Owner::all(&*self.0.store()?).await?;
        Ok(owners.into_keys().next().unwrap_or_default())
    }

    /// Every version that the store describes. Of each protocol, the store's own comes first.
    pub async fn protocols(&self) -> Result<Vec<Arc<Protocol>>> {
        let all = StoredProtocol::all(&*self.0.store()?).await?;
        Ok(all.into_values().flat_map(|it| it.versions).collect())
    }

    /// The names of the protocols that have a system.
    pub async fn protocols_in_use(&self) -> Result<BTreeSet<String>> {
        let systems = SystemNote::all(&*self.0.store()?).await?;
        Ok(systems.into_values().map(|it| it.protocol).collect())
    }

    /// The agent in each role of a system, but for the `many` roles.
    pub async fn parties(&self, system: &str) -> Result<BTreeMap<String, String>> {
        let system = SystemNote::get(&*self.0.store()?, system).await?;
        Ok(system.map(|it| it.roles).unwrap_or_default())
    }

    /// In order of peer.
    pub async fn backlogs(&self) -> Result<Vec<Backlog>> {
        let tasks = TaskNote::containing(&*self.0.store()?, TaskNote::SENDS).await?;
        let mut counts = BTreeMap::<_, [u64; 2]>::new();
        for task in tasks.into_values() {
            if let StoredKind::Send(peer) = task.kind {
                counts.entry(peer).or_default()[usize::from(task.error.is_some())] += 1;
            }
        }
        let backlog = |(peer, [undelivered, parked]): (String, [u64; 2])| Backlog {
            peer,
            undelivered,
            parked,
        };
        Ok(counts.into_iter().map(backlog).collect())
    }
}
