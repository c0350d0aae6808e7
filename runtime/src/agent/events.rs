//! The log of what an agent has committed, as the gateway reads it.

use std::time::Duration;

use super::handle::Agent;
use crate::Result;
use crate::persist::Event;

/// From now on, completions and peers' refusals are events too, if the agent has a store.
pub fn record_outcomes(agent: &Agent) {
    if let Ok(feed) = agent.0.feed() {
        feed.record_outcomes();
    }
}

/// At most `limit` of the events after a cursor. If there is none, it waits so long for one.
///
/// # Errors
/// If the agent has no store or has stopped, or the store cannot be read.
pub async fn events(agent: &Agent, after: u64, limit: usize, wait: Duration) -> Result<Vec<Event>> {
    agent.0.feed()?.events(after, limit, wait).await
}

/// # Errors
/// As for [`events`].
pub async fn last_cursor(agent: &Agent) -> Result<u64> {
    agent.0.feed()?.last_cursor().await
}
