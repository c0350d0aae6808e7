//! What can be asked of an agent, with no knowledge of HTTP or MCP.

mod catalogue;
mod commitments;
mod failure;
mod forms;
mod history;
mod idempotency;
mod protocols;
mod reading;
mod sending;
mod summaries;
mod systems;

use std::sync::Arc;
use std::time::Duration;

use enact::__private::untyped::{self, Event, System};
use enact::__private::{Instance, Protocol};
use enact::{Agent, Json, json};
use serde::{Deserialize, Serialize};

pub use self::catalogue::MessageInfo;
pub use self::failure::Failure;
pub use self::forms::{FormsPage, FormsQuery, Key};
pub use self::history::{Operator, ParkedPage};
use self::idempotency::KeyLocks;
pub(crate) use self::idempotency::MAX_KEY;
pub(crate) use self::reading::read_value;
pub use self::reading::{Unfilled, Written, fresh_key, read_json};
pub use self::sending::{SendResult, Sent};
pub use self::summaries::{Lines, Sieve};
pub use self::systems::{AddMember, Invite, Players, RemoveMember, SystemInfo};

/// How many items a page has unless it is told, and at most.
pub const DEFAULT_PAGE: usize = 100;
pub const MAX_PAGE: usize = 1000;
/// The most messages in one set.
pub const MAX_SET: usize = 10_000;
pub const MAX_WAIT: Duration = Duration::from_mins(5);
/// How long an operation waits for the store.
pub(crate) const STORE_PATIENCE: Duration = Duration::from_secs(30);

/// The operations on one agent. Clones share their state.
#[derive(Clone)]
pub struct Operations {
    agent: Agent,
    /// The roles that an invitation may yet give the agent.
    expected: Arc<[(Arc<Protocol>, usize)]>,
    keys: Arc<KeyLocks>,
}

/// A form, or a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub system: String,
    pub message: String,
    pub bindings: Json,
}

impl Operations {
    #[must_use]
    pub fn new(agent: &Agent) -> Self {
        untyped::record_outcomes(agent);
        Self {
            agent: agent.clone(),
            expected: Arc::default(),
            keys: Arc::default(),
        }
    }

    /// Counts these roles among the agent's own, before any system has given it them.
    #[must_use]
    pub fn expecting(self, roles: Vec<(Arc<Protocol>, usize)>) -> Self {
        let expected = roles.into();
        Self { expected, ..self }
    }

    #[must_use]
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    #[must_use]
    pub fn show(&self, instance: &Instance) -> Shown {
        let system = System::at(&self.agent, instance.system());
        let protocol = system.protocol();
        Shown {
            system: system.name().to_owned(),
            message: protocol.messages[instance.message()].name.clone(),
            bindings: json!(instance.bindings(protocol)),
        }
    }

    /// The committed events after a cursor. If there is none, it waits so long for one.
    pub async fn events(
        &self,
        after: u64,
        limit: Option<usize>,
        wait: Duration,
    ) -> Result<Vec<Event>, Failure> {
        check_wait(wait)?;
        self.need_store("events")?;
        let events = untyped::events(&self.agent, after, page_size(limit)?, wait);
        within(wait + STORE_PATIENCE, async { Ok(events.await?) }).await
    }

    /// That of the last event so far.
    pub async fn last_cursor(&self) -> Result<u64, Failure> {
        self.need_store("events")?;
        let last = untyped::last_cursor(&self.agent);
        within(STORE_PATIENCE, async { Ok(last.await?) }).await
    }

    pub(crate) fn need_store(&self, what: &str) -> Result<(), Failure> {
        if untyped::has_store(&self.agent)? {
            return Ok(());
        }
        let name = self.agent.name();
        let reason = format!(
            "{what} are kept in a store, and `{name}` has none; give it a `store` in its configuration"
        );
        Err(Failure::NotFound(reason))
    }
}

fn check_wait(wait: Duration) -> Result<Duration, Failure> {
    if wait > MAX_WAIT {
        let most = MAX_WAIT.as_secs();
        let reason = format!("`wait` must be from 0 to {most} seconds");
        return Err(Failure::Unreadable(reason));
    }
    Ok(wait)
}

pub(crate) fn wait_of(seconds: f64) -> Result<Duration, Failure> {
    check_wait(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn page_size(limit: Option<usize>) -> Result<usize, Failure> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        size @ 1..=MAX_PAGE => Ok(size),
        _ => Err(Failure::Unreadable(format!(
            "`limit` must be from 1 to {MAX_PAGE}"
        ))),
    }
}

/// Gives up on an operation that waits for the store.
pub(crate) async fn within<T>(
    patience: Duration,
    operation: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let outcome = tokio::time::timeout(patience, operation).await;
    outcome.unwrap_or_else(|_| {
        let reason = "the agent's store has not answered in time; its log may say why";
        Err(Failure::Unavailable(reason.to_owned()))
    })
}
