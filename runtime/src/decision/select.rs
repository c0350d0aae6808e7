//! Typed queries on forms and history.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;

use super::found::{Found, Ticket};
use crate::adapter::{Instance, Query};
use crate::agent::Agent;
use crate::typed::{Message, Param, Tables};
use crate::value::Value;
use crate::{Error, Result};

/// A query for forms or instances of the message `M`. Awaiting it gives a `Result<Vec<T>>`.
///
/// Each condition narrows it through an index, so it costs what it returns and never a scan.
#[must_use = "a query does nothing until it is awaited"]
pub struct Select<'a, M, T> {
    agent: &'a Agent,
    source: Source<'a>,
    system: Option<String>,
    /// Each parameter with the value that it must have.
    values: Vec<(usize, Result<Value, String>)>,
    types: PhantomData<fn() -> (M, T)>,
}

pub(super) enum Source<'a> {
    Forms,
    Sent,
    Received,
    /// Forms that an event has brought along.
    Listed(&'a [Instance]),
}

impl<'a, M: Message, T: Found> Select<'a, M, T> {
    pub(super) fn new(agent: &'a Agent, source: Source<'a>) -> Self {
        Self {
            agent,
            source,
            system: None,
            values: Vec::new(),
            types: PhantomData,
        }
    }

    /// Only those in the named system.
    pub fn in_system(mut self, system: impl Into<String>) -> Self {
        self.system = Some(system.into());
        self
    }

    /// Only those with this value for a parameter, be it a key or not.
    pub fn with<V>(mut self, parameter: Param<M::Protocol, V>, value: impl Into<V>) -> Self {
        let ty = M::Protocol::TABLES.parameters[parameter.index].ty;
        self.values
            .push((parameter.index, (parameter.convert)(value.into(), ty)));
        self
    }

    /// The only result.
    ///
    /// # Errors
    /// If there is none or there are several, or as for awaiting the query.
    pub async fn one(self) -> Result<T> {
        let [only] = <[T; 1]>::try_from(self.run().await?).map_err(|all| {
            let name = M::Protocol::TABLES.messages[M::INDEX].name;
            Error::new(format!("expected one `{name}`, and found {}", all.len()))
        })?;
        Ok(only)
    }

    #[allow(clippy::unused_async)]
    async fn run(self) -> Result<Vec<T>> {
        let protocol = M::Protocol::TABLES;
        let schema = &protocol.messages[M::INDEX];
        let width = if matches!(self.source, Source::Sent | Source::Received) {
            schema.width()
        } else {
            schema.ins.len()
        };
        let mut query = Query {
            message: M::INDEX,
            system: None,
            values: smallvec::SmallVec::new(),
        };
        for (parameter, value) in &self.values {
            let name = protocol.parameters[*parameter].name;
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
        query.values.sort_by_key(|&(slot, _)| slot);

        let mut tickets = Vec::new();
        {
            let state = self.agent.0.lock();
            query.system = self
                .system
                .as_deref()
                .map(|name| state.directory.system(name))
                .transpose()?
                .map(|system| system.id);
            for (position, part) in state
                .parts
                .iter()
                .enumerate()
                .filter(|(_, part)| std::ptr::eq(part.protocol, protocol))
            {
                let (adapter, query) = (&state.adapters[position], query.clone());
                let (sends, receives) = (
                    schema.sender == part.role,
                    schema.recipients.contains(&part.role),
                );
                let instances: Vec<&Instance> = match self.source {
                    Source::Forms if sends => adapter.forms(query),
                    Source::Listed(forms) if sends => {
                        forms.iter().filter(|form| query.matches(form)).collect()
                    }
                    Source::Sent if sends => adapter.instances(query).collect(),
                    Source::Received if receives => adapter.instances(query).collect(),
                    _ => continue,
                };
                tickets.extend(instances.into_iter().map(|instance| {
                    Ticket::new(
                        self.agent,
                        position,
                        state.directory.systems[instance.system()].clone(),
                        instance.clone(),
                    )
                }));
            }
        }
        tickets.into_iter().map(T::new).collect()
    }
}

/// Fails if the agent has no such system, or if the message or form lacks a parameter that the
/// query selects by.
impl<'a, M: Message, T: Found + Send + 'a> IntoFuture for Select<'a, M, T> {
    type Output = Result<Vec<T>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
