//! Which of the processes that share a name gets a message.

use crate::kqml::envelope::{LABEL_ENDING, REPLICA_OF};
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message};

/// What a process says of itself when it takes a name that others may share.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ReplicaClaim {
    /// The same for all who may share the name.
    pub(super) of: String,
    /// How the key of each label that is this process's alone ends. It may be empty.
    pub(super) label_ending: String,
}

impl ReplicaClaim {
    pub(super) fn read(registration: &Message) -> Option<Self> {
        let ending = registration.given(LABEL_ENDING).map(Expr::key);
        Some(Self {
            of: registration.given(REPLICA_OF)?.to_text(),
            label_ending: ending.unwrap_or_default(),
        })
    }

    pub(super) fn write(&self, registration: Message) -> Message {
        registration
            .with(REPLICA_OF, Expr::string(&self.of))
            .with(LABEL_ENDING, Expr::string(&self.label_ending))
    }

    pub(super) fn has_made(&self, label: &str) -> bool {
        !self.label_ending.is_empty() && label.ends_with(&self.label_ending)
    }
}

/// Whether each replica needs the message, as it ends or steers something that any of them may
/// have begun. One acknowledgement can be for the messages of several.
pub(super) fn is_for_all(message: &Message) -> bool {
    let verb = message.verb();
    let is_verdict = verb == Verb::Reply || verb.is_refusal();
    verb.is_control() || is_verdict && message.given("in-reply-to").is_some()
}
