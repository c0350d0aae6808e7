//! Typed queries on forms and history.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use smallvec::SmallVec;

use super::found::{Found, Ticket};
use crate::adapter::{Instance, Query};
use crate::agent::handle::Agent;
use crate::agent::sql::RunSql;
use crate::collections::SharedSort;
use crate::engine::{Lookup, MessageId, SystemId};
use crate::schema::Protocol;
use crate::typed::{Message, Param, Tables};
use crate::value::Value;
use crate::{Error, Result};

/// A query for forms or instances of the message `M`. Awaiting it gives a `Result<Vec<T>>`.
///
/// In memory, each condition narrows it through an index. For enactments that have left for the
/// store, the system and the keys that name an enactment do.
///
#[doc = crate::example::begin!()]
/// ann.begin(role::Caller, "main", out::Ping { id: 7 }).await?;
/// assert_eq!(ann.seen::<msg::Ping>().in_system("main").await?.len(), 1);
/// assert!(ann.seen::<msg::Ping>().with(param::ID, 8).first().await?.is_none());
#[doc = crate::example::end!()]
#[must_use = "a query does nothing until it is awaited"]
pub struct Select<'a, M, T> {
    selection: Selection<'a>,
    types: PhantomData<fn() -> (M, T)>,
}

/// A query without its types.
pub(in crate::agent) struct Selection<'a> {
    pub(in crate::agent) agent: &'a Agent,
    pub(in crate::agent) protocol: &'a Protocol,
    pub(in crate::agent) message: usize,
    pub(in crate::agent) source: Source<'a>,
    /// That of the decision that asks, if one does.
    pub(in crate::agent) sql: Option<&'a RunSql>,
    pub(in crate::agent) system: Option<String>,
    /// Each parameter with the value that it must have.
    pub(in crate::agent) values: Vec<(usize, Result<Value, String>)>,
}

pub(in crate::agent) enum Source<'a> {
    Forms,
    Sent,
    Received,
    /// Sent or received, and in the store.
    Committed,
    /// Forms that an event has brought along.
    Listed(&'a [Instance]),
}

impl<'a, M: Message, T: Found> Select<'a, M, T> {
    pub(super) fn new(agent: &'a Agent, source: Source<'a>) -> Self {
        let selection = Selection {
            agent,
            protocol: M::Protocol::TABLES,
            message: M::INDEX,
            source,
            sql: None,
            system: None,
            values: Vec::new(),
        };
        Self {
            selection,
            types: PhantomData,
        }
    }

    pub(super) fn beside(mut self, sql: &'a RunSql) -> Self {
        self.selection.sql = Some(sql);
        self
    }

    /// Only those in the named system.
    pub fn in_system(mut self, system: impl Into<String>) -> Self {
        self.selection.system = Some(system.into());
        self
    }

    /// Only those with this value for a parameter, be it a key or not.
    pub fn with<V>(mut self, parameter: Param<M::Protocol, V>, value: impl Into<V>) -> Self {
        let declared = &M::Protocol::TABLES.parameters[parameter.index];
        let value = (parameter.convert)(value.into(), declared.ty);
        self.selection
            .values
            .push((parameter.index, value.and_then(|it| declared.check(it))));
        self
    }

    /// The only result.
    ///
    /// # Errors
    /// If there is none or there are several, or as for awaiting the query.
    pub async fn one(self) -> Result<T> {
        let [only] = <[T; 1]>::try_from(self.run(usize::MAX).await?).map_err(|all| {
            let name = &M::Protocol::TABLES.messages[M::INDEX].name;
            Error::new(format!("expected one `{name}`, and found {}", all.len()))
        })?;
        Ok(only)
    }

    /// The first result, if there is any. It reads no further than it must.
    ///
    /// # Errors
    /// As for awaiting the query.
    pub async fn first(self) -> Result<Option<T>> {
        Ok(self.run(1).await?.pop())
    }

    async fn run(self, limit: usize) -> Result<Vec<T>> {
        let tickets = self.selection.run(limit).await?;
        tickets.into_iter().map(T::new).collect()
    }
}

impl Selection<'_> {
    pub(in crate::agent) async fn run(&self, limit: usize) -> Result<Vec<Ticket>> {
        match self.source {
            Source::Committed => self.agent.0.engine.durably(|| self.find(limit)).await,
            _ => self.find(limit).await,
        }
    }

    async fn find(&self, limit: usize) -> Result<Vec<Ticket>> {
        let (shared, message) = (&self.agent.0, MessageId::new(self.message));
        let (query, mut tickets) = (self.query()?, Vec::new());
        let roles: SmallVec<[_; 2]> = (shared.engine.lock().directory().roles())
            .filter(|(_, role)| role.is_of(self.protocol))
            .filter(|(_, role)| match self.source {
                Source::Forms | Source::Listed(_) | Source::Sent => role.sends(message),
                Source::Received => role.receives(message),
                Source::Committed => role.sends(message) || role.receives(message),
            })
            .map(|(id, role)| {
                // Between two members, only an instance says which way it went.
                let is_mutual =
                    role.member.is_some() && role.sends(message) && role.receives(message);
                (
                    id,
                    is_mutual && matches!(self.source, Source::Sent | Source::Received),
                )
            })
            .collect();
        for (role, is_mutual) in roles {
            let lookup = Lookup {
                role,
                query: query.clone(),
                forms: matches!(self.source, Source::Forms),
                limit: if limit == usize::MAX || is_mutual {
                    usize::MAX
                } else {
                    limit - tickets.len()
                },
            };
            let mut found: Vec<_> = match self.source {
                _ if lookup.limit == 0 => break,
                Source::Listed(forms) => {
                    let engine = shared.engine.lock();
                    let matches = (forms.iter())
                        .filter(|form| query.matches(form) && engine.is_open(role, form));
                    matches.take(limit).cloned().collect()
                }
                _ if self.sql.is_some_and(RunSql::holds_transaction) => {
                    shared.find_in_transaction(&lookup).await?
                }
                _ => shared.find(&lookup).await?,
            };
            let directory = shared.engine.directory();
            if is_mutual {
                found.retain(|it| match self.source {
                    Source::Sent => directory[role].is_sender(it),
                    _ => directory[role].is_recipient(it),
                });
                found.truncate(limit - tickets.len());
            }
            tickets.extend(found.into_iter().map(|instance| {
                let system = directory[SystemId::of(&instance)].clone();
                Ticket::new(self.agent, role, system, instance)
            }));
        }
        Ok(tickets)
    }

    pub(in crate::agent) fn query(&self) -> Result<Query<'_>> {
        let protocol = self.protocol;
        let schema = &protocol.messages[self.message];
        let width = match self.source {
            Source::Sent | Source::Received | Source::Committed => schema.width(),
            Source::Forms | Source::Listed(_) => schema.ins.len(),
        };
        let system = self.system.as_deref().map(|name| {
            let engine = self.agent.0.engine.lock();
            engine.directory().system(name).map(|it| it.id.index())
        });
        let mut query = Query {
            message: self.message,
            system: system.transpose()?,
            values: SmallVec::new(),
        };
        for (parameter, value) in &self.values {
            let name = &protocol.parameters[*parameter].name;
            let slot = schema.slot(*parameter).filter(|&slot| slot < width);
            let slot = slot.ok_or_else(|| {
                Error::new(format!(
                    "`{}` has no value for `{name}` to select by",
                    schema.name
                ))
            })?;
            query.values.push((
                slot,
                value
                    .as_ref()
                    .map_err(|why| Error::new(format!("wrong value for `{name}`: {why}")))?,
            ));
        }
        query.values.shared_sort_by_key(|&(slot, _)| slot);
        Ok(query)
    }
}

/// Fails if the agent has no such system, or if the message or form lacks a parameter that the
/// query selects by.
impl<'a, M: Message, T: Found + Send + 'a> IntoFuture for Select<'a, M, T> {
    type Output = Result<Vec<T>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run(usize::MAX))
    }
}

impl<M: Message, T> std::fmt::Debug for Select<'_, M, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Select")
            .field("message", &M::Protocol::TABLES.messages[M::INDEX].name)
            .field("system", &self.selection.system)
            .finish_non_exhaustive()
    }
}
