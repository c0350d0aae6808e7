//! Instances of commitments, as a client finds them or is given them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::queries::protocol_named;
use crate::agent::commitments::{CommitmentQuery, Standing};
use crate::agent::handle::Agent;
use crate::persist::declaration::find_commitment;
use crate::schema::{CommitmentState, Protocol};
use crate::{Json, Result, Timestamp, clock};

#[derive(Clone, Serialize)]
pub struct FoundOwed {
    protocol: String,
    system: String,
    commitment: String,
    keys: Json,
    debtor: String,
    creditor: String,
    state: CommitmentState,
    due: Option<Timestamp>,
    reached: BTreeMap<CommitmentState, Timestamp>,
}

impl FoundOwed {
    pub(super) fn new(standing: Standing) -> Self {
        let (protocol, status) = (&standing.system.protocol, &standing.status);
        let keys = (status.keys.iter())
            .map(|(key, value)| (protocol.parameters[*key].name.clone(), value.to_json()));
        let time_of = |state| Some((state, clock::timestamp(status.reached(state)?)));
        Self {
            protocol: protocol.name.clone(),
            system: standing.system.name.to_string(),
            commitment: protocol.commitments[status.commitment].name.clone(),
            keys: keys.collect(),
            state: status.state(),
            due: status.due().map(|it| clock::timestamp(it.1)),
            reached: CommitmentState::ALL
                .into_iter()
                .filter_map(time_of)
                .collect(),
            debtor: standing.debtor,
            creditor: standing.creditor,
        }
    }
}

/// As [`message_named`](super::message_named).
///
/// # Errors
/// If there is no such commitment, or there are several.
pub fn commitment_named(
    agent: &Agent,
    protocol: Option<&str>,
    system: Option<&str>,
    name: &str,
) -> Result<(Arc<Protocol>, usize), String> {
    let directory = agent.0.engine.directory();
    find_commitment(
        &directory,
        protocol_named(&directory, protocol, system)?,
        name,
    )
}

/// As [`Agent::commitments`], and at most `limit` of them.
///
/// # Errors
/// If the agent has no such system, or the store cannot be read.
pub async fn find_commitments(
    agent: &Agent,
    protocol: &Protocol,
    query: &CommitmentQuery,
    limit: usize,
) -> Result<Vec<FoundOwed>> {
    let find = || agent.find_commitments(protocol, query, false);
    let found = agent.0.engine.durably(find).await?.into_iter();
    Ok(found.take(limit).map(FoundOwed::new).collect())
}
