//! What the engine asks of its driver, besides jobs, loads, commits and packets.

use std::sync::Arc;

use super::delivery::Lag;
use super::ids::{PeerId, ReceiptId, WaiterId};
use super::task::{Fault, HistoryEvent, Task};
use crate::adapter::{Instance, Refusal};
use crate::transport::Address;
use crate::wire::Answer;

pub(crate) enum Output {
    /// Send this acknowledgement or refusal.
    Answer(Answer),
    /// Tell observers of this, which has been committed.
    Event(Arc<HistoryEvent>),
    /// Let this waiter ask again.
    Wake(WaiterId),
    /// Confirm this packet to its transport or, if `false`, have it brought again.
    Receipt(ReceiptId, bool),
    /// End the connection with this address, which answers nothing.
    Disconnect(Box<Address>),
    /// Stop every job and give back every packet, since the engine has forgotten them.
    Reset,
    /// Log that a message was not accepted.
    Rejected(Box<Rejection>),
    /// Let the connection of this peer go idle, since it has been removed.
    Forgotten(PeerId),
    /// Log that this peer does not keep up.
    Lagging(PeerId, Lag),
    /// Log that so many tasks were dropped when the member, system or peer of this name left.
    Discarded(Box<(String, usize)>),
    /// Log that a task has been parked.
    Parked(Box<(Task, Fault)>),
}

pub(crate) struct Rejection {
    /// `None` for another of the agent's roles.
    pub(crate) from: Option<Address>,
    /// Present if it was judged by the protocol's rules, and the engine is observed.
    pub(crate) instance: Option<Instance>,
    pub(crate) refusal: Refusal,
}
