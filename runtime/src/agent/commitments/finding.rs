//! Finds instances of commitments, in memory or in the store, without their types.

use std::sync::Arc;

use enact_core::commitment::{Status, evaluate};

use crate::Result;
use crate::adapter::Instance;
use crate::agent::handle::Agent;
use crate::collections::SharedSort;
use crate::engine::{Cause, RoleId, SystemEntry, SystemId, Task, TaskKind};
use crate::schema::{CommitmentState, Party, Protocol};
use crate::value::Value;

/// An instance of a commitment, at the time when it was found.
#[derive(Clone)]
pub(crate) struct Standing {
    pub(crate) system: Arc<SystemEntry>,
    /// The names of agents.
    pub(crate) debtor: String,
    pub(crate) creditor: String,
    pub(crate) status: Status,
}

/// A condition that is `None` holds for all.
#[derive(Clone, Default)]
#[allow(
    missing_docs,
    unreachable_pub,
    reason = "exported only through `__private`"
)]
pub struct CommitmentQuery {
    /// Its position among the protocol's.
    pub commitment: usize,
    pub system: Option<String>,
    /// Some of the commitment's keys, each with the value that it must have.
    pub keys: Vec<(usize, Value)>,
    /// The state most lately reached.
    pub state: Option<CommitmentState>,
    /// States that must all have been reached.
    pub reached: Vec<CommitmentState>,
    pub debtor: Option<String>,
    pub creditor: Option<String>,
}

impl Standing {
    fn new(system: Arc<SystemEntry>, status: Status) -> Self {
        let declared = &system.protocol.commitments[status.commitment];
        let name = |party: Party, member: Option<&Value>| {
            let member = member.and_then(Value::as_text);
            member.map_or_else(|| system.agent(party.role).to_owned(), Into::into)
        };
        Self {
            debtor: name(declared.debtor, status.debtor.as_ref()),
            creditor: name(declared.creditor, status.creditor.as_ref()),
            system,
            status,
        }
    }
}

impl CommitmentQuery {
    fn admits(&self, it: &Standing) -> bool {
        let is = |wanted: Option<&String>, name: &str| wanted.is_none_or(|it| it == name);
        is(self.system.as_ref(), &it.system.name)
            && is(self.debtor.as_ref(), &it.debtor)
            && is(self.creditor.as_ref(), &it.creditor)
            && self.keys.iter().all(|key| it.status.keys.contains(key))
            && self.state.is_none_or(|state| state == it.status.state())
            && (self.reached.iter()).all(|&state| it.status.reached(state).is_some())
    }
}

impl Agent {
    /// The matching instances, oldest first. A run that `holds_transaction` cannot wait for a commit.
    pub(crate) async fn find_commitments(
        &self,
        protocol: &Protocol,
        query: &CommitmentQuery,
        holds_transaction: bool,
    ) -> Result<Vec<Standing>> {
        let directory = self.0.engine.directory();
        let system = query.system.as_deref().map(|it| directory.system(it));
        let (system, mut found) = (system.transpose()?.map(|it| it.id), Vec::new());
        for (role, played) in directory.roles() {
            if played.is_of(protocol) && played.judges(query.commitment) {
                found.extend(
                    self.find_as((role, system), query, holds_transaction)
                        .await?,
                );
            }
        }
        found.shared_sort_by_key(|it| it.status.reached(CommitmentState::Created));
        Ok(found)
    }

    async fn find_as(
        &self,
        (role, system): (RoleId, Option<SystemId>),
        query: &CommitmentQuery,
        holds_transaction: bool,
    ) -> Result<Vec<Standing>> {
        let (engine, mut found) = (&self.0.engine, Vec::new());
        let given = |key: &usize| Some(query.keys.iter().find(|it| it.0 == *key)?.1.clone());
        // No later message is recorded before this time, so none undoes what is found.
        let (directory, keys, in_memory, now) = {
            let engine = engine.update();
            let directory = engine.directory().clone();
            let keys: Option<Vec<_>> = directory[role].common_keys.iter().map(given).collect();
            let in_memory = engine.timed_messages(role, (system, keys.as_deref()));
            (directory, keys, in_memory, engine.time_of_day())
        };
        let Some(rules) = &directory[role].commitments else {
            return Ok(found);
        };
        let mut visit = |messages: &[(Instance, i64)], last: i64| {
            let system = messages.first().map(|it| it.0.system());
            let Some(system) = system.and_then(|it| directory.systems().get(it)) else {
                return;
            };
            let timed = messages.iter().map(|(instance, time)| (instance, *time));
            for status in evaluate(rules, timed, now.max(last)) {
                let members = [status.debtor.as_ref(), status.creditor.as_ref()];
                if status.commitment == query.commitment
                    && directory.is_judge((role, system.id), status.commitment, members)
                {
                    let standing = Standing::new(system.clone(), status);
                    found.extend(query.admits(&standing).then_some(standing));
                }
            }
        };
        if let Some(enactments) = in_memory {
            for messages in enactments {
                visit(&messages, now);
                tokio::task::coop::consume_budget().await;
            }
        } else if let Some(stored) = self.0.persistence()?.stored() {
            if !holds_transaction {
                engine.committed().await?;
            }
            (stored.each_timeline(role, (system, keys.as_deref()), visit)).await?;
        }
        Ok(found)
    }

    /// The instance that a trigger's task is for, as it stands now. There is none if its enactment
    /// has ended, or if its commitment has been changed so that it has not reached the state.
    pub(crate) async fn owed_for(&self, task: &Task) -> Result<Option<Standing>> {
        let directory = self.0.engine.directory();
        let TaskKind::Reached(trigger, message, keys) = &task.kind else {
            return Ok(None);
        };
        let Cause::Reached(_, commitment, state) = directory[*trigger].cause else {
            let name = &directory[*trigger].name;
            let text = format!("the agent no longer has the trigger `{name}`");
            return Err(crate::Error::permanent(text));
        };
        let status = self.0.engine.with_loaded(
            || std::iter::once((task.role, message)),
            |engine| engine.commitment(task.role, message, (commitment, keys.as_slice())),
        );
        let status = status.await?.filter(|it| it.reached(state).is_some());
        Ok(status.map(|it| Standing::new(directory[task.system].clone(), it)))
    }
}
