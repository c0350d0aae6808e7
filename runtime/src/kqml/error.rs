use std::time::Duration;

use super::verb::Verb;
use super::{Expr, Message, SyntaxError};
use crate::text::{one_line, visible};
use crate::transport::{self, Address, Packet};

/// Why a router or a facilitator could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The peer answered with `sorry` or `error`.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// No answer came in time.
    #[error("no answer came within {0:?}")]
    Timeout(Duration),
    /// The connection ended, or could not be made, before the answer came.
    #[error("there is no connection with {0}")]
    Disconnected(Address),
    /// The message needs a facilitator, and the router has none.
    #[error("there is no address for {0}")]
    NoRoute(String),
    /// Answers came faster than they were read, and the rest were given up.
    #[error("answers came faster than they were read")]
    Overrun,
    /// A facilitator was asked to listen where there are no lasting connections.
    #[error("a facilitator cannot listen on {0}")]
    Connectionless(Address),
    /// The transport failed, or has been closed.
    #[error(transparent)]
    Transport(#[from] transport::Error),
}

impl miette::Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn std::fmt::Display + '_>> {
        Some(Box::new(match self {
            Self::Disconnected(_) => "check that something is listening there",
            Self::NoRoute(_) => "give the router a facilitator, or name a peer as the `:receiver`",
            Self::Overrun => "ask with `generator`, which sends each answer only when it is wanted",
            Self::Connectionless(_) => {
                "names belong to connections, so use a `tcp://` or `local://` address"
            }
            Self::Transport(error) => return error.help(),
            Self::Refused(_) | Self::Timeout(_) => return None,
        }))
    }
}

/// A `sorry` or an `error`, with its `:comment`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The message was understood, but there is no answer.
    #[error("sorry: {}", visible(.0))]
    Sorry(String),
    /// The message was not understood, or is not allowed.
    #[error("error: {}", visible(.0))]
    Error(String),
}

impl miette::Diagnostic for Refusal {}

impl Refusal {
    /// A `sorry` with this comment.
    pub fn sorry(comment: impl std::fmt::Display) -> Self {
        Self::Sorry(comment.to_string())
    }

    /// An `error` with this comment.
    pub fn error(comment: impl std::fmt::Display) -> Self {
        Self::Error(comment.to_string())
    }

    pub(super) fn unless_proved(packet: &Packet, name: &Expr) -> Result<(), Self> {
        let name = name.to_text();
        if packet.speaks_for(&name) {
            return Ok(());
        }
        let name = one_line(&name);
        Err(Self::error(format!(
            "this connection has not proved the name `{name}`"
        )))
    }

    pub(super) fn of(message: &Message) -> Option<Self> {
        let kind = match message.verb() {
            Verb::Sorry => Self::Sorry,
            Verb::Error => Self::Error,
            _ => return None,
        };
        let comment = message.get("comment").or(message.content());
        Some(kind(comment.map(Expr::to_text).unwrap_or_default()))
    }

    pub(super) fn to_message(&self) -> Message {
        let (performative, comment) = match self {
            Self::Sorry(comment) => ("sorry", comment),
            Self::Error(comment) => ("error", comment),
        };
        Message::new(performative).with("comment", Expr::string(comment))
    }

    /// The answer to `asked`. A refusal gets none, so that two agents never trade them for ever.
    pub(super) fn answering(&self, asked: &Message) -> Option<Message> {
        (!asked.verb().is_refusal()).then(|| self.to_message().answering(asked))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal,
            other => Self::sorry(other),
        }
    }
}

impl From<SyntaxError> for Refusal {
    fn from(error: SyntaxError) -> Self {
        Self::error(error)
    }
}

impl SyntaxError {
    /// The `error` that tells the sender where the fault is.
    pub(super) fn answer(&self) -> Option<Message> {
        let refusal = Refusal::error(self);
        match self.beginning() {
            Some(beginning) => refusal.answering(beginning),
            None => Some(refusal.to_message()),
        }
    }
}
