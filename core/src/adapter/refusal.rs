//! Why a message was not sent or not accepted.

use std::fmt;
use std::ops::Range;

/// A message that the protocol does not allow here, or that cannot be put on the wire.
#[derive(Clone)]
pub struct Refusal(Box<Details>);

impl miette::Diagnostic for Refusal {}

#[derive(Clone)]
struct Details {
    reason: Reason,
    message: String,
    parameter: Option<String>,
    /// The other message in a conflict, and its sequence in the history.
    other: Option<(String, u64)>,
    stale: bool,
    needs_upgrade: bool,
    text: String,
}

/// The rule that a [`Refusal`] follows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// It cannot be read, or its parameters or their types are not its schema's.
    Malformed,
    /// The agent has no such system.
    UnknownSystem,
    /// The role or agent is not the one that sends or receives it.
    WrongParty,
    /// An `in` parameter does not have that value here.
    Unknown,
    /// Several values are known for an `in` parameter, and the handle does not single one out.
    Ambiguous,
    /// An `out` or `nil` parameter is already bound.
    Bound,
    /// A parameter already has another value for the same keys.
    Inconsistent,
    /// It is too large for the transport that reaches a recipient.
    TooLarge,
    /// The agent has too much waiting for a peer that is away. The sender tries again later.
    Busy,
    /// It needs a member that has left or never joined, or a system that has been removed.
    Absent,
    /// Its enactment has been abandoned or erased.
    Ended,
}

impl Refusal {
    #[doc(hidden)]
    pub fn new(reason: Reason, message: &str, text: String) -> Self {
        let message = message.to_owned();
        Self(Box::new(Details {
            reason,
            message,
            parameter: None,
            other: None,
            stale: false,
            needs_upgrade: false,
            text,
        }))
    }

    #[doc(hidden)]
    pub fn about(mut self, parameter: &str) -> Self {
        self.0.parameter = Some(parameter.to_owned());
        self
    }

    #[doc(hidden)]
    pub fn adding(mut self, remark: &str) -> Self {
        self.0.text.push_str(remark);
        self
    }

    #[doc(hidden)]
    pub fn stale_if(mut self, is_stale: bool) -> Self {
        self.0.stale = is_stale;
        self
    }

    /// Marks it as one that another version of the protocol may not give.
    #[doc(hidden)]
    pub fn of_this_version(mut self) -> Self {
        self.0.needs_upgrade = true;
        self
    }

    #[doc(hidden)]
    pub fn needs_upgrade(&self) -> bool {
        self.0.needs_upgrade
    }

    pub(super) fn against(mut self, message: &str, sequence: u64) -> Self {
        self.0.other = Some((message.to_owned(), sequence));
        self
    }

    /// Marks it stale if its cause has one of these sequences.
    pub(super) fn stale_within(mut self, news: Range<u64>) -> Self {
        self.0.stale = (self.0.other.as_ref()).is_some_and(|it| news.contains(&it.1));
        self
    }

    /// The rule that was broken.
    #[must_use]
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// The name of the refused message, or `""` if it could not be read.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The parameter at fault, if one is.
    #[must_use]
    pub fn parameter(&self) -> Option<&str> {
        self.0.parameter.as_deref()
    }

    /// The name of the message that it conflicts with, if it does.
    #[must_use]
    pub fn conflicts_with(&self) -> Option<&str> {
        self.0.other.as_ref().map(|it| it.0.as_str())
    }

    /// Whether the cause arrived while the handler or decision maker was running, so that
    /// running it again makes sense.
    #[must_use]
    pub fn is_stale(&self) -> bool {
        self.0.stale
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.reason)
    }
}

impl std::error::Error for Refusal {}
