//! What an operator is told of an enactment. As JSON, it is a line of `enact history`.

use serde::Serialize;

use crate::schema::CommitmentState;
use crate::{Json, Timestamp};

/// One enactment, as one of the agent's roles has seen it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name of its protocol.
    pub protocol: String,
    /// The role that the agent has in it.
    pub role: String,
    /// The name of its system.
    pub system: String,
    /// An object of the keys that all of its messages have.
    pub keys: Json,
    /// Whether each public `out` that the role can see is bound.
    pub complete: bool,
    /// Why it was abandoned, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abandoned: Option<String>,
    /// Why the agent's version of the protocol cannot read it, if it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_aside: Option<String>,
    /// The agents whose move it is, in order of name. The agent itself may be among them.
    pub waiting_on: Vec<String>,
    /// Their moves.
    pub next: Vec<Move>,
    /// What has been sent and received, oldest first.
    pub messages: Vec<Step>,
    /// Its commitments as of now, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commitments: Vec<CommitmentReport>,
    #[doc(hidden)]
    pub waits_for: Vec<Wait>,
    #[doc(hidden)]
    pub enabled: Vec<Enabled>,
}

/// A message that can be sent now, and that some way to completion needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// Its name.
    pub message: String,
    /// The role that sends it.
    pub role: String,
    /// The agent that has that role, unless any member of it may send the message.
    pub agent: Option<String>,
    /// An object of the keys that it would take.
    pub keys: Json,
    #[doc(hidden)]
    #[serde(skip)]
    pub keys_text: String,
}

/// A message in an enactment's history.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Whether it is the agent's own. Otherwise it was received.
    pub sent: bool,
    /// Its name.
    pub message: String,
    /// An object of its values.
    pub bindings: Json,
    /// When it was committed.
    pub time: Timestamp,
    /// The recipients that have not accepted it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delivery: Vec<Delivery>,
    /// Its place in the whole store.
    #[doc(hidden)]
    #[serde(skip)]
    pub position: u64,
    #[doc(hidden)]
    #[serde(skip)]
    pub text: String,
}

/// A message's way to a recipient that has not accepted it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Delivery {
    /// The recipient's name.
    pub to: String,
    /// How far it has got.
    pub state: DeliveryState,
    /// Why the agent has stopped sending it, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What has become of a message that has not been accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeliveryState {
    /// The recipient has not answered.
    Undelivered,
    /// The recipient has answered with an error.
    Refused,
}

/// One instance of a commitment, as one of the agent's roles has seen it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommitmentReport {
    /// Its name in the protocol.
    pub commitment: String,
    /// An object of the keys that tell it from the other instances.
    pub keys: Json,
    /// The agent that owes.
    pub debtor: String,
    /// The agent that is owed.
    pub creditor: String,
    /// The one that it has most lately reached.
    pub state: CommitmentState,
    /// Its next deadline, if it has one.
    pub due: Option<Timestamp>,
    /// When it reached its state.
    pub since: Timestamp,
    /// The condition that would detach or discharge it next, as the protocol spells that.
    pub awaits: Option<String>,
    /// The name of its protocol.
    pub protocol: String,
    /// The role that the agent has in its enactment.
    pub role: String,
    /// The name of its system.
    pub system: String,
    /// The [`keys`](Report::keys) of its enactment.
    pub enactment: Json,
}

/// How many open enactments wait for one message from one agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// Whose move it is.
    pub agent: String,
    /// The name of the protocol.
    pub protocol: String,
    /// The name of the message.
    pub message: String,
    /// An enactment that waits for several messages counts for each.
    pub count: u64,
    /// When the one that has been idle longest had its last message.
    pub since: Timestamp,
}

/// A form that the agent could fill in.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize)]
pub struct Enabled {
    pub message: String,
    pub bindings: Json,
    #[serde(skip)]
    pub text: String,
}

/// A public `out` that is unbound for some keys.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize)]
pub struct Wait {
    pub parameter: String,
    pub keys: Json,
    #[serde(skip)]
    pub keys_text: String,
    /// The role's messages that can still bind it, or else those that can pass it on.
    pub from: Vec<Source>,
}

#[doc(hidden)]
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub message: String,
    pub sender: String,
}
