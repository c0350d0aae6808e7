//! The state behind every handle on a router. `R` is a request, which holds such a handle.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};

use super::conversations::Conversations;
use super::exchanges::Exchanges;
use super::lanes::Lanes;
use super::link::Link;
use super::topic::Handlers;
use crate::kqml::{Error, Expr, Message};
use crate::sync::lock;
use crate::throttle::Throttle;
use crate::transport::{self, Address, Endpoint};

/// The pause before another try at a queue that was full.
const BUSY_PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Phase {
    Running,
    Stopping,
    Closed,
}

pub(super) struct Shared<R> {
    pub(super) name: Expr,
    /// What it has in common with the processes that share its name at the facilitator, if any may.
    pub(super) replica_of: Option<String>,
    /// Empty unless it is a replica.
    pub(super) label_ending: String,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) facilitator: Option<Address>,
    pub(super) timeout: Duration,
    pub(super) handlers: Handlers<R>,
    /// Those of a client, for what the others do not take.
    pub(super) declared: Mutex<Arc<Handlers<R>>>,
    pub(super) peers: Mutex<HashMap<String, Address>>,
    pub(super) link: Link,
    pub(super) exchanges: Exchanges,
    pub(super) conversations: Conversations<R>,
    pub(super) lanes: Lanes<R>,
    pub(super) warnings: Throttle,
    pub(super) runtime: Handle,
    /// Absent once no more may start.
    pub(super) tasks: Mutex<Option<JoinSet<()>>>,
    pub(super) phase: watch::Sender<Phase>,
}

impl<R> Shared<R> {
    pub(super) fn try_transmit(&self, to: &Address, message: Message) {
        let packet = message.or("sender", Some(&self.name)).to_packet();
        if let Err(error) = self.endpoint.send(to, &packet) {
            tracing::debug!(%error, "dropped a KQML message");
        }
    }

    pub(super) async fn transmit(
        &self,
        to: &Address,
        message: Message,
        patience: Duration,
    ) -> Result<(), Error> {
        // A long stream of answers lets the tasks run that carry it away.
        tokio::task::coop::consume_budget().await;
        let packet = message.or("sender", Some(&self.name)).to_packet();
        let start = Instant::now();
        loop {
            match self.endpoint.send(to, &packet) {
                Err(transport::Error::Busy(_)) if start.elapsed() < patience => {
                    sleep(BUSY_PAUSE).await;
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    pub(super) fn spawn(
        &self,
        task: impl Future<Output = ()> + Send + 'static,
    ) -> Option<AbortHandle> {
        let mut tasks = lock(&self.tasks);
        let tasks = tasks.as_mut()?;
        while tasks.try_join_next().is_some() {}
        Some(tasks.spawn_on(task.boxed(), &self.runtime))
    }

    pub(super) fn stop(&self) {
        self.phase.send_modify(|phase| {
            if *phase == Phase::Running {
                *phase = Phase::Stopping;
            }
        });
    }

    pub(super) async fn reached(&self, phase: Phase) {
        // The sender is ours, so the wait cannot fail.
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }
}
