//! Awaiting what follows from a message.

use std::sync::Arc;

use super::found::{Found, Seen, Ticket};
use crate::adapter::{Adapter, Focus};
use crate::agent::handle::Agent;
use crate::schema::Protocol;
use crate::typed::{Message, Tables};
use crate::{Error, Result};

impl Agent {
    /// Waits until the agent has sent or received an `M` in the context of the ticket's message.
    /// It may have done so already. Cancelling this loses nothing.
    ///
    /// # Errors
    /// If the ticket's role never sees an `M`, or the agent stops first.
    pub async fn wait_for<M: Message>(&self, ticket: &Ticket) -> Result<Seen<M>> {
        self.check_seen(ticket, M::Protocol::TABLES, M::INDEX)?;
        Seen::new(self.watch_for(ticket, M::INDEX).await?)
    }

    /// Checks that the ticket's role can see this message.
    pub(in crate::agent) fn check_seen(
        &self,
        ticket: &Ticket,
        of: &Arc<Protocol>,
        message: usize,
    ) -> Result<()> {
        ticket.instance_for(self)?;
        let (protocol, schema) = (&ticket.system.protocol, &of.messages[message]);
        let role = self.0.engine.lock().directory()[ticket.role].position;
        if !Arc::ptr_eq(protocol, of) || !schema.involves(role) {
            return Err(Error::new(format!(
                "the `{}` of `{}` never sees `{}`",
                protocol.roles[role], protocol.name, schema.name
            )));
        }
        Ok(())
    }

    pub(in crate::agent) async fn watch_for(
        &self,
        ticket: &Ticket,
        message: usize,
    ) -> Result<Ticket> {
        let focus = Focus::on(&ticket.instance);
        let found = self
            .0
            .engine
            .watch(ticket.role, &ticket.instance, |adapter| {
                let mut context = adapter.context(&focus, None, |it| it == message);
                context.next().cloned()
            });
        Ok(ticket.with(found.await?))
    }

    /// Waits until the enactment of the ticket's message is complete: each public `out` that the
    /// role can see is bound, for every combination of keys that it knows. Cancelling this loses
    /// nothing.
    ///
    /// # Errors
    /// If the agent stops first.
    pub async fn wait_until_complete(&self, ticket: &Ticket) -> Result<()> {
        let instance = ticket.instance_for(self)?;
        let complete = |adapter: &Adapter| {
            adapter
                .is_complete(adapter.enactment_of(instance)?)
                .then_some(())
        };
        self.0.engine.watch(ticket.role, instance, complete).await
    }
}
