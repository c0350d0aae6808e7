//! Work that an agent owes. With a store, a task is there from the commit that causes it until the
//! commit that ends it.

use std::sync::Arc;
use std::time::Instant;

use super::ids::{PeerId, RoleId, SystemId, TaskId, TriggerId, WaiterId};
use super::setup::Step;
use crate::adapter::{Change, Instance};
use crate::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub(crate) id: TaskId,
    pub(crate) role: RoleId,
    /// The system whose share of the scheduler it uses.
    pub(crate) system: SystemId,
    pub(crate) kind: TaskKind,
    /// When it is to run, unless that is at once.
    pub(crate) due: Option<Instant>,
}

#[derive(Clone, Debug)]
pub(crate) enum TaskKind {
    /// Runs the handler for a message or a form.
    Handle(Step, Instance),
    /// Runs a trigger's decision maker. The event does not outlive a restart.
    Decide(TriggerId, Option<Instance>, Option<Arc<HistoryEvent>>),
    /// Runs a trigger's decision maker for the instance of its commitment that has these keys, in
    /// the enactment of this message.
    Reached(TriggerId, Instance, Arc<Vec<(usize, Value)>>),
    /// Looks for the commitments that a deadline has moved on, in the enactment of this message.
    Review(Instance),
    /// Delivers a message.
    Send(PeerId, Instance),
}

impl Task {
    /// The event that has triggered it, if it has kept one.
    pub(crate) fn cause(&self) -> Option<&Arc<HistoryEvent>> {
        match &self.kind {
            TaskKind::Decide(.., cause) => cause.as_ref(),
            _ => None,
        }
    }

    /// The message or form that it is about. A decision maker for any change has none.
    pub(crate) fn subject(&self) -> Option<&Instance> {
        match &self.kind {
            TaskKind::Handle(_, instance)
            | TaskKind::Reached(_, instance, _)
            | TaskKind::Review(instance)
            | TaskKind::Send(_, instance) => Some(instance),
            TaskKind::Decide(_, instance, _) => instance.as_ref(),
        }
    }
}

/// One step in the history of one role: a reception, an emission, or a new system's forms.
#[derive(Debug)]
pub(crate) struct HistoryEvent {
    pub(crate) role: RoleId,
    pub(crate) change: Change,
}

/// Why a task is parked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) text: String,
    pub(crate) awaits: Awaits,
}

/// What may mend a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Awaits {
    Operator,
    /// A peer's joining the message's system.
    System,
    /// Another version: the peer's for a message that it refused, or else this agent's own.
    Version,
}

impl From<String> for Fault {
    fn from(text: String) -> Self {
        Self {
            text,
            awaits: Awaits::Operator,
        }
    }
}

/// One run of a task.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(super) task: TaskId,
    pub(super) system: SystemId,
    /// A run that began before the engine was reset counts for nothing.
    pub(crate) generation: u64,
}

/// One who asks the engine for something, and may have to wait for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waiter {
    pub(crate) id: WaiterId,
    /// Present if it is a handler or a decision maker that the engine has started.
    pub(crate) run: Option<Run>,
}
