//! The errors of handlers, decision makers and start-up.

mod setup;

use std::fmt;

pub(crate) use self::setup::File;
pub use self::setup::SetupError;
use crate::adapter::Refusal;

type Boxed = Box<dyn std::error::Error + Send + Sync>;

/// What handlers and decision makers return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error. `?` and `into` convert every [`std::error::Error`] and every text into it, which is
/// why it is not a `std::error::Error` itself.
///
#[doc = crate::example::begin!()]
/// let error = ann.begin(role::Caller, "mian", out::Ping { id: 1 }).await.unwrap_err();
/// assert_eq!(error.refusal().map(Refusal::reason), Some(Reason::UnknownSystem));
#[doc = crate::example::end!()]
pub struct Error {
    cause: Boxed,
    is_permanent: bool,
}

impl Error {
    /// An error from a text, or from anything else that converts to a boxed error.
    pub fn new(error: impl Into<Boxed>) -> Self {
        Self {
            cause: error.into(),
            is_permanent: false,
        }
    }

    /// An error that trying again will not mend. A handler or triggered decision maker that
    /// returns one is parked at once, and a consumer goes on to its next message.
    pub fn permanent(error: impl Into<Boxed>) -> Self {
        Self {
            cause: error.into(),
            is_permanent: true,
        }
    }

    /// One that keeps an agent from starting, with what to do about it.
    pub(crate) fn with_help(text: impl fmt::Display, help: &str) -> Self {
        Self::new(SetupError::new(text).with_help(help))
    }

    pub(crate) fn is_permanent(&self) -> bool {
        self.is_permanent
    }

    /// Why a message was not sent, if that is what went wrong.
    #[must_use]
    pub fn refusal(&self) -> Option<&Refusal> {
        self.downcast_ref()
    }

    /// The original error, if it is an `E`.
    #[must_use]
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.refusal().is_some_and(Refusal::is_stale)
    }

    pub(crate) fn from_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        Self::new(format!("panicked: {}", text.unwrap_or("(no message)")))
    }
}

// The standard library boxes errors and texts for any lifetime. `Error` is boxed only for
// `'static`, so this bound leaves it out, and does not overlap with `From<T> for T`.
impl<E> From<E> for Error
where
    for<'a> Box<dyn std::error::Error + Send + Sync + 'a>: From<E>,
{
    fn from(error: E) -> Self {
        Self::new(Boxed::from(error))
    }
}

impl From<Error> for Boxed {
    fn from(error: Error) -> Self {
        error.cause
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        error.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cause)?;
        let mut causes = std::iter::successors(self.cause.source(), |cause| cause.source());
        causes.try_for_each(|cause| write!(f, ": {cause}"))
    }
}

/// As a failing `main` prints it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.downcast_ref::<SetupError>() {
            Some(report) => report.fmt(f),
            None => write!(f, "{self}"),
        }
    }
}

/// The agent has been shut down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the agent has been shut down")]
#[non_exhaustive]
pub struct Stopped;
