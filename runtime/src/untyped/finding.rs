//! Finds an agent's forms, and what it has sent, in memory or in its store.

use super::sender;
use super::systems::System;
use crate::Result;
use crate::adapter::{Instance, Query};
use crate::engine::Lookup;
use crate::value::Value;

/// Values by slot, with gaps where any will do.
type Pattern = [Option<Value>];

/// Each of these is refused if the agent does not send the message in this system.
#[allow(clippy::missing_errors_doc, reason = "it is said once, above")]
impl System {
    /// Some of the enabled forms that have these values. A crash may yet undo them.
    pub async fn forms(
        &self,
        message: usize,
        values: &Pattern,
        limit: usize,
    ) -> Result<Vec<Instance>> {
        let lookup = self.lookup(message, values, true, limit)?;
        self.agent.0.find(&lookup).await
    }

    /// The first instance that has these values.
    pub async fn sent(&self, message: usize, values: &Pattern) -> Result<Option<Instance>> {
        let lookup = self.lookup(message, values, false, 1)?;
        Ok(self.agent.0.find(&lookup).await?.pop())
    }

    /// The committed forms that have these values, oldest first from after a position, each with
    /// its own position. It brings no enactment into memory.
    pub async fn forms_after(
        &self,
        message: usize,
        values: &Pattern,
        after: u64,
        limit: usize,
    ) -> Result<Vec<(u64, Instance)>> {
        let (shared, lookup) = (&self.agent.0, self.lookup(message, values, true, limit)?);
        let has_none = {
            let (engine, one) = (shared.engine.lock(), self.lookup(message, values, true, 1)?);
            engine.has_all(&one) && engine.find(&one).is_empty()
        };
        if has_none {
            return Ok(Vec::new());
        }
        // Memory's order changes as enactments leave it and come back, and the store's does not.
        if let Some(stored) = shared.persistence()?.stored()
            && self.directory[lookup.role].is_evictable
            && !self.protocol().messages[message].ins.is_empty()
        {
            shared.engine.committed().await?;
            return stored.find_after(&lookup, after).await;
        }
        let all = self.lookup(message, values, true, usize::MAX)?;
        let forms = shared.engine.durably(|| shared.find(&all)).await?;
        let placed = (forms.into_iter()).map(|it| (it.identity().2.saturating_add(1), it));
        Ok(placed.filter(|it| it.0 > after).take(limit).collect())
    }

    fn lookup<'a>(
        &self,
        message: usize,
        values: &'a Pattern,
        forms: bool,
        limit: usize,
    ) -> Result<Lookup<'a>> {
        let given = (values.iter().enumerate()).filter_map(|(slot, it)| Some((slot, it.as_ref()?)));
        Ok(Lookup {
            role: sender(&self.directory, self.id, message)?,
            query: Query {
                message,
                system: Some(self.index()),
                values: given.collect(),
            },
            forms,
            limit,
        })
    }
}
