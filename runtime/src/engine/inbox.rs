//! The line of what waits for enactments to be loaded.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::ids::{ReceiptId, RoleId};
use super::task::Task;
use crate::adapter::Instance;
use crate::wire::{ReturnPath, TraceContext};

/// It is bounded by the journal's batch, and by how many tasks the engine lets in.
#[derive(Default)]
pub(super) struct Inbox {
    line: VecDeque<Waiting>,
    /// Whether a message since the last receipt has gone unjudged.
    has_dropped: bool,
}

pub(super) enum Waiting {
    Message(Arrival),
    /// The trace context of the next message.
    Trace(Box<(Instance, TraceContext)>),
    /// One that was stored, delayed or parked, and whose enactment may have left since.
    Task(Box<Task>),
    /// The end of a packet.
    Receipt(ReceiptId),
}

/// A message that awaits the judgement of the roles that it is for.
pub(super) struct Arrival {
    pub(super) source: Source,
    pub(super) instance: Instance,
    pub(super) roles: SmallVec<[RoleId; 2]>,
}

#[derive(Clone)]
pub(super) enum Source {
    Peer(ReturnPath),
    /// Another role of this agent, through this task.
    Own(Box<Task>),
}

impl Waiting {
    /// The instances whose enactments it needs.
    #[inline]
    pub(super) fn needs(&self) -> impl Iterator<Item = (RoleId, &Instance)> {
        let (roles, instance) = match self {
            Self::Message(arrival) => (&arrival.roles[..], Some(&arrival.instance)),
            Self::Task(task) => (std::slice::from_ref(&task.role), task.subject()),
            Self::Trace(_) | Self::Receipt(_) => (&[][..], None),
        };
        roles
            .iter()
            .filter_map(move |&role| Some((role, instance?)))
    }
}

impl Inbox {
    pub(super) fn len(&self) -> usize {
        self.line.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    pub(super) fn push(&mut self, waiting: Waiting) {
        self.line.push_back(waiting);
    }

    pub(super) fn pop_if(&mut self, can_go: impl FnOnce(&Waiting) -> bool) -> Option<Waiting> {
        self.line.pop_front_if(|it| can_go(it))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.line.iter()
    }

    pub(super) fn messages_from_peers(&self) -> usize {
        let is_from_peer = |it: &&Waiting| matches!(it, Waiting::Message(it) if matches!(it.source, Source::Peer(_)));
        self.iter().filter(is_from_peer).count()
    }

    /// Notes that a peer's message has been neither judged nor answered.
    pub(super) fn drop_message(&mut self) {
        self.has_dropped = true;
    }

    /// Whether all of the packet that ends here has been dealt with.
    pub(super) fn end_packet(&mut self) -> bool {
        !std::mem::take(&mut self.has_dropped)
    }
}
