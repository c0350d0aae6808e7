//! What a store records of each protocol's versions.

use std::sync::Arc;

use enact_core::commitment::StoredCommitments;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::collections::SortedMap;
use crate::engine::Directory;
use crate::schema::Protocol;
use crate::store::notes::Note;
use crate::store::{Store, Write};
use crate::version::Description;

/// Under a protocol's name: the version for which the stored forms were last worked out.
impl Note for Description {
    const PREFIX: &str = "protocol/";
}

/// Under a protocol's name: those of the agent that started last.
impl Note for StoredCommitments {
    const PREFIX: &str = "commitments/";
}

/// Makes the agent's commitments the store's, for old enactments as for new ones.
pub(super) async fn record_commitments(directory: &Directory, store: &dyn Store) -> Result<()> {
    let (stored, mut writes) = (StoredCommitments::all(store).await?, Vec::new());
    for (_, role) in directory.roles() {
        let (name, own) = (&role.protocol.name, StoredCommitments::of(&role.protocol));
        if own.as_ref() != stored.get(name) {
            writes.push(own.map_or_else(|| StoredCommitments::delete(name), |it| it.put(name)));
        }
    }
    if writes.is_empty() {
        return Ok(());
    }
    store.commit(writes.into()).await
}

/// Under a protocol's name, while more than that one version matters.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct OtherVersions {
    /// Those that may have written something which that one cannot read.
    pub(super) descriptions: Vec<Description>,
    /// Present while the forms are still to be worked out: several versions are running, or a start
    /// was cut short. Each replica that adds to the mixture changes it.
    pub(super) unsettled: Option<u64>,
    /// How many enactments that one version cannot read.
    pub(super) set_aside: u64,
}

impl Note for OtherVersions {
    const PREFIX: &str = "versions/";
}

impl OtherVersions {
    /// The writes that make `new` the store's version in place of `old`, once its forms are right.
    pub(super) fn settle(
        mut self,
        name: &str,
        old: Option<Description>,
        new: &Description,
        set_aside: u64,
    ) -> [Write; 2] {
        self.descriptions.extend(old);
        (self.descriptions)
            .retain(|it| it != new && (set_aside > 0 || !it.roles().is_subset(new.roles())));
        (self.unsettled, self.set_aside) = (None, set_aside);
        let others = if self == Self::default() {
            Self::delete(name)
        } else {
            self.put(name)
        };
        [new.put(name), others]
    }
}

/// Under the number of a replica: its version of each protocol. The first release writes none.
#[derive(Serialize, Deserialize)]
pub(super) struct RunningVersions(pub(super) SortedMap<String, Description>);

impl Note for RunningVersions {
    const PREFIX: &str = "running/";
}

impl RunningVersions {
    pub(super) fn of(directory: &Directory) -> Self {
        let protocols = directory.roles().map(|(_, role)| &role.protocol);
        Self(
            protocols
                .map(|it| (it.name.clone(), Description::of(it)))
                .collect(),
        )
    }
}

/// A protocol, for those who read a store without its agent.
pub(super) struct StoredProtocol {
    /// The store's own version comes first.
    pub(super) versions: Vec<Arc<Protocol>>,
    /// Whether no other version is in use.
    pub(super) is_settled: bool,
}

impl StoredProtocol {
    pub(super) async fn all(store: &dyn Store) -> Result<SortedMap<String, Self>> {
        let mut others = OtherVersions::all(store).await?;
        let commitments = StoredCommitments::all(store).await?;
        let all = Description::all(store)
            .await?
            .into_iter()
            .map(|(name, own)| {
                let others = others.remove(&name).unwrap_or_default();
                let versions = std::iter::once(&own).chain(others.descriptions.iter().rev());
                let protocol = Self {
                    versions: versions
                        .filter_map(|it| it.tables(&name))
                        .map(|mut it| {
                            let own = commitments.get(&name).and_then(|own| own.tables(&it));
                            it.commitments = own.unwrap_or_default();
                            Arc::new(it)
                        })
                        .collect(),
                    is_settled: others.unsettled.is_none(),
                };
                (name, protocol)
            });
        Ok(all.collect())
    }
}
