//! Typed queries on commitments.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;

use super::finding::CommitmentQuery;
use super::owed::Owed;
use crate::agent::handle::Agent;
use crate::agent::sql::RunSql;
use crate::schema::CommitmentState;
use crate::typed::{Commitment, Param, Tables};
use crate::{Error, Result};

/// A query for instances of the commitment `C`, oldest first. Awaiting it gives a
/// `Result<Vec<Owed<C>>>`, without those of enactments that have been abandoned.
///
/// If it is given the keys that name an enactment, it reads only that one. Otherwise it reads them all.
#[must_use = "a query does nothing until it is awaited"]
pub struct Commitments<'a, C> {
    agent: &'a Agent,
    /// That of the decision that asks, if one does.
    sql: Option<&'a RunSql>,
    query: CommitmentQuery,
    /// What is wrong with the first condition that can never hold.
    mistake: Option<String>,
    commitment: PhantomData<fn() -> C>,
}

impl Agent {
    /// The instances of the commitment `C`.
    ///
    /// The answer comes once it is in the store, so no crash takes it back.
    pub fn commitments<C: Commitment>(&self) -> Commitments<'_, C> {
        Commitments::new(self, None)
    }
}

impl<'a, C: Commitment> Commitments<'a, C> {
    pub(in crate::agent) fn new(agent: &'a Agent, sql: Option<&'a RunSql>) -> Self {
        let query = CommitmentQuery {
            commitment: C::INDEX,
            ..CommitmentQuery::default()
        };
        Self {
            agent,
            sql,
            query,
            mistake: None,
            commitment: PhantomData,
        }
    }

    /// Only those that have most lately reached this state.
    pub fn in_state(mut self, state: CommitmentState) -> Self {
        self.query.state = Some(state);
        self
    }

    /// Only those that have reached this state, whatever they have reached since.
    pub fn having_reached(mut self, state: CommitmentState) -> Self {
        self.query.reached.push(state);
        self
    }

    /// Only those that the named agent owes.
    pub fn debtor(mut self, agent: impl Into<String>) -> Self {
        self.query.debtor = Some(agent.into());
        self
    }

    /// Only those that are owed to the named agent.
    pub fn creditor(mut self, agent: impl Into<String>) -> Self {
        self.query.creditor = Some(agent.into());
        self
    }

    /// Only those in the named system.
    pub fn in_system(mut self, system: impl Into<String>) -> Self {
        self.query.system = Some(system.into());
        self
    }

    /// Only those with this value for one of the commitment's keys.
    pub fn with<V>(mut self, key: Param<C::Protocol, V>, value: impl Into<V>) -> Self {
        let protocol = C::Protocol::TABLES;
        let (commitment, declared) = (
            &protocol.commitments[C::INDEX],
            &protocol.parameters[key.index],
        );
        let value = (key.convert)(value.into(), declared.ty).and_then(|it| declared.check(it));
        let name = &declared.name;
        let mistake = match value {
            _ if !commitment.keys.contains(&key.index) => {
                format!("`{}` has no key `{name}` to select by", commitment.name)
            }
            Err(why) => format!("wrong value for `{name}`: {why}"),
            Ok(value) => {
                self.query.keys.push((key.index, value));
                return self;
            }
        };
        self.mistake.get_or_insert(mistake);
        self
    }

    /// The only result.
    ///
    /// # Errors
    /// If there is none or there are several, or as for awaiting the query.
    pub async fn one(self) -> Result<Owed<C>> {
        let [only] = <[Owed<C>; 1]>::try_from(self.run().await?).map_err(|all| {
            let name = &C::Protocol::TABLES.commitments[C::INDEX].name;
            Error::new(format!("expected one `{name}`, and found {}", all.len()))
        })?;
        Ok(only)
    }

    async fn run(self) -> Result<Vec<Owed<C>>> {
        if let Some(mistake) = self.mistake {
            return Err(Error::new(mistake));
        }
        let (agent, query) = (self.agent, &self.query);
        let holds_transaction = self.sql.is_some_and(RunSql::holds_transaction);
        let find = || agent.find_commitments(C::Protocol::TABLES, query, holds_transaction);
        let found = match self.sql {
            Some(_) => find().await?,
            None => agent.0.engine.durably(find).await?,
        };
        found.into_iter().map(Owed::new).collect()
    }
}

/// Fails if the agent has no such system, or if the commitment lacks a key that the query selects by.
impl<'a, C: Commitment> IntoFuture for Commitments<'a, C> {
    type Output = Result<Vec<Owed<C>>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl<C: Commitment> std::fmt::Debug for Commitments<'_, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commitments")
            .field(
                "commitment",
                &C::Protocol::TABLES.commitments[C::INDEX].name,
            )
            .field("system", &self.query.system)
            .finish_non_exhaustive()
    }
}
