//! Why an operation was not done.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::Shown;

/// After any but [`Unavailable`](Self::Unavailable), nothing has changed.
#[derive(Debug)]
pub enum Failure {
    /// The request is not one that the agent could ever take.
    Unreadable(String),
    NotFound(String),
    /// The protocol does not allow it now. These are the forms that it does allow there.
    Rejected {
        reason: String,
        enabled: Vec<Shown>,
    },
    /// It may succeed later as it is.
    Busy(String),
    /// The agent has stopped, or its store does not answer.
    Unavailable(String),
}

impl Failure {
    pub fn unreadable(reason: impl fmt::Display) -> Self {
        Self::Unreadable(reason.to_string())
    }

    /// A rejection that concerns no enactment.
    pub fn rejected(reason: impl fmt::Display) -> Self {
        Self::Rejected {
            reason: reason.to_string(),
            enabled: Vec::new(),
        }
    }
}

impl From<enact::Error> for Failure {
    fn from(error: enact::Error) -> Self {
        match error.refusal() {
            Some(refusal) => Self::rejected(refusal),
            None => Self::Unavailable(error.to_string()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Unreadable(reason)
        | Self::NotFound(reason)
        | Self::Rejected { reason, .. }
        | Self::Busy(reason)
        | Self::Unavailable(reason)) = self;
        f.write_str(reason)
    }
}

impl std::error::Error for Failure {}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Unavailable(_) => map.serialize_entry("result", "unknown")?,
            _ => map.serialize_entry("result", "rejected")?,
        }
        map.serialize_entry("reason", &self.to_string())?;
        if let Self::Rejected { enabled, .. } = self {
            map.serialize_entry("enabled", enabled)?;
        }
        map.end()
    }
}
