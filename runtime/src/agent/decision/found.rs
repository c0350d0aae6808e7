//! What a decision maker's queries return.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use crate::adapter::Instance;
use crate::agent::handle::Agent;
use crate::agent::shared::Shared;
use crate::engine::{RoleId, SystemEntry};
use crate::typed::Message;
use crate::typed::values::read;
use crate::{Error, Result};

/// An enabled form of the message `M`. It dereferences to its `in` values.
pub struct Form<M: Message> {
    values: M::Form,
    pub(super) ticket: Ticket,
}

/// An instance of `M` that the agent sent or received. It dereferences to the message.
#[derive(Clone)]
pub struct Seen<M> {
    message: M,
    ticket: Ticket,
}

/// Stands for one message of an agent's, so that a caller can await what follows from it.
#[derive(Clone)]
pub struct Ticket {
    agent: Weak<Shared>,
    pub(in crate::agent) role: RoleId,
    pub(in crate::agent) system: Arc<SystemEntry>,
    pub(in crate::agent) instance: Instance,
}

/// Gives an instance its type.
pub trait Found: Sized {
    fn new(ticket: Ticket) -> Result<Self>;
}

impl<M: Message> Form<M> {
    /// The name of its system.
    pub fn system(&self) -> &str {
        self.ticket.system()
    }
}

impl<M> Seen<M> {
    /// The name of its system.
    pub fn system(&self) -> &str {
        self.ticket.system()
    }

    /// A ticket with which to await what follows from it.
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    /// The message alone.
    pub fn into_inner(self) -> M {
        self.message
    }
}

impl Ticket {
    pub(in crate::agent) fn new(
        agent: &Agent,
        role: RoleId,
        system: Arc<SystemEntry>,
        instance: Instance,
    ) -> Self {
        Self {
            agent: Arc::downgrade(&agent.0),
            role,
            system,
            instance,
        }
    }

    /// The name of the message's system.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system.name
    }

    pub(super) fn with(&self, instance: Instance) -> Self {
        Self {
            agent: self.agent.clone(),
            role: self.role,
            system: self.system.clone(),
            instance,
        }
    }

    /// Its positions mean nothing to any other agent.
    pub(super) fn instance_for(&self, agent: &Agent) -> Result<&Instance> {
        let own = std::ptr::eq(self.agent.as_ptr(), Arc::as_ptr(&agent.0));
        own.then_some(&self.instance).ok_or_else(|| {
            Error::new(format!(
                "{self:?} belongs to another agent than `{}`",
                agent.name()
            ))
        })
    }
}

impl<M: Message> Found for Form<M> {
    fn new(ticket: Ticket) -> Result<Self> {
        Ok(Self {
            values: read(&ticket.instance)?,
            ticket,
        })
    }
}

impl<M: Message> Found for Seen<M> {
    fn new(ticket: Ticket) -> Result<Self> {
        Ok(Self {
            message: read(&ticket.instance)?,
            ticket,
        })
    }
}

impl<M: Message> Clone for Form<M> {
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            ticket: self.ticket.clone(),
        }
    }
}

impl<M: Message> Deref for Form<M> {
    type Target = M::Form;

    fn deref(&self) -> &M::Form {
        &self.values
    }
}

impl<M> Deref for Seen<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.message
    }
}

impl<M: Message> fmt::Debug for Form<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ticket.fmt(f)
    }
}

impl<M> fmt::Debug for Seen<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ticket.fmt(f)
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "[{}] {}",
            self.system(),
            self.instance.bindings(&self.system.protocol)
        )
    }
}
