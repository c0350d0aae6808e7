//! Work that has been set aside, as operators see it.

use std::fmt;

use crate::Json;
use crate::text::visible;

/// What the error of a message begins with, if its recipient has refused it.
pub(crate) const REFUSED: &str = "the peer refused it: ";

/// Work that has failed too often, or a message that its recipient refused. It waits for
/// [`Agent::retry`](crate::Agent::retry) or `History::discard`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Parked {
    /// The number by which to retry it.
    pub id: u64,
    /// The work, in words.
    pub what: String,
    /// Why its last attempt failed.
    pub error: String,
    /// The name of its protocol.
    pub protocol: String,
    /// The role in which the agent owes it.
    pub role: String,
    /// The name of its system. A decision maker for any change has none, and no message or keys.
    pub system: Option<String>,
    /// The name of the message, or of the form, that it is about.
    pub message: Option<String>,
    /// An object of that message's keys.
    pub keys: Json,
}

impl fmt::Display for Parked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, error) = (visible(&self.what), visible(&self.error));
        write!(f, "{}: {what}: {error}", self.id)
    }
}
