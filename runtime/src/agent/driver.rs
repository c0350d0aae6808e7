//! The agent's one loop: take packets in, run handlers, commit, send.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::packets::Packets;
use super::state::{Happening, Journal, Phase};
use super::{Agent, Observation, Shared, call};
use crate::store::Store;
use crate::transport::Event;

/// How many packets, and handlers, one turn takes before it commits.
const PACKETS_A_TURN: usize = 64;
const JOBS_A_TURN: usize = 2048;
/// How long shutting down waits for handlers, and then for acknowledgements.
const WORK_GRACE: Duration = Duration::from_secs(5);
const ANSWER_GRACE: Duration = Duration::from_secs(1);
const STORE_RETRY: Duration = Duration::from_secs(1);

pub(crate) type Task = BoxFuture<'static, ()>;
pub(super) type Observer = Box<dyn FnMut(&Observation) + Send>;
/// Hears of each happening once it is committed, and may start tasks.
pub(crate) type Listener = Box<dyn FnMut(&Agent, &Arc<Happening>, &mut Vec<Task>) + Send>;

pub(super) struct Driver {
    pub(super) agent: Agent,
    pub(super) store: Box<dyn Store>,
    pub(super) observers: Vec<Observer>,
    pub(super) listeners: Vec<Listener>,
    pub(super) tasks: JoinSet<()>,
}

impl Driver {
    pub(super) async fn run(mut self) {
        let shared = self.agent.0.clone();
        let stopping = async {
            shared.stopping().await;
            sleep(WORK_GRACE).await;
        };
        tokio::select! {
            biased;
            () = stopping => tracing::warn!(agent = &*shared.name, "shut down with work unfinished"),
            () = self.turn_while(|shared| {
                let state = shared.lock();
                state.phase == Phase::Running || state.is_working()
            }) => {}
        }
        self.tasks.shutdown().await;
        if timeout(
            ANSWER_GRACE,
            self.turn_while(|shared| !shared.lock().outbox.is_empty()),
        )
        .await
        .is_err()
        {
            tracing::warn!(
                agent = &*shared.name,
                "shut down with messages unacknowledged"
            );
        }
        shared.endpoint.close().await;
    }

    async fn turn_while(&mut self, go_on: impl Fn(&Shared) -> bool) {
        let shared = self.agent.0.clone();
        while go_on(&shared) {
            self.await_work().await;
            self.take_packets();
            self.run_handlers();
            self.commit().await;
            if shared.lock().is_idle() {
                shared.idle.notify_waiters();
            }
        }
    }

    async fn await_work(&mut self) {
        let shared = &self.agent.0;
        let (busy, due) = {
            let state = shared.lock();
            (
                state.lanes.has_ready() || !state.journal.is_empty(),
                state.outbox.next_due(),
            )
        };
        if busy {
            return tokio::task::yield_now().await;
        }
        tokio::select! {
            biased;
            Some(_) = self.tasks.join_next() => while self.tasks.try_join_next().is_some() {},
            () = shared.wake.notified() => {}
            event = shared.endpoint.receive() => take(shared, &event),
            () = async { sleep_until(due.unwrap_or_else(Instant::now)).await }, if due.is_some() => {}
        }
    }

    fn take_packets(&self) {
        let shared = &self.agent.0;
        for _ in 0..PACKETS_A_TURN {
            let Poll::Ready(event) = shared
                .endpoint
                .poll_receive(&mut Context::from_waker(Waker::noop()))
            else {
                return;
            };
            take(shared, &event);
        }
    }

    /// Most handlers never wait, so only those that do get a task.
    fn run_handlers(&mut self) {
        let shared = &self.agent.0;
        for job in std::iter::from_fn(|| shared.lock().lanes.pop()).take(JOBS_A_TURN) {
            let mut handler = Box::pin(call::run(shared.clone(), job));
            if handler.as_mut().now_or_never().is_none() {
                self.tasks.spawn(handler);
            }
        }
    }

    async fn commit(&mut self) {
        let shared = self.agent.0.clone();
        let (journal, observations) = {
            let mut state = shared.lock();
            state.committing = true;
            let journal = std::mem::take(&mut state.journal);
            let observations = journal
                .happenings
                .iter()
                .flat_map(|happening| state.observations(happening));
            let observations: Vec<Observation> = observations.collect();
            (journal, observations)
        };
        while !observations.is_empty()
            && let Err(error) = self.store.append(&observations).await
        {
            tracing::error!(agent = &*shared.name, %error, "the store failed; nothing is sent until it works again");
            sleep(STORE_RETRY).await;
        }
        for observation in &observations {
            tracing::debug!(
                agent = &*shared.name,
                system = observation.system(),
                "{observation}"
            );
            for observer in &mut self.observers {
                if std::panic::catch_unwind(AssertUnwindSafe(|| observer(observation))).is_err() {
                    tracing::error!(agent = &*shared.name, "an observer panicked");
                }
            }
        }
        self.release(journal);
    }

    /// Does what had to wait for the store.
    fn release(&mut self, journal: Journal) {
        let shared = &self.agent.0;
        let mut packets = Packets::new(&shared.endpoint);
        packets.add_answers(&shared.name, &journal.answers);
        {
            let state = &mut *shared.lock();
            journal
                .outgoing
                .into_iter()
                .for_each(|message| state.outbox.push(message));
            state
                .outbox
                .pack(&state.directory, &mut packets, &mut state.counts);
            journal
                .to_myself
                .iter()
                .for_each(|instance| state.take_own(instance));
            for Happening { part, change } in &journal.happenings {
                for (_, instance) in &change.instances {
                    state.waiters.wake(*part, &state.adapters[*part], instance);
                }
            }
        }
        packets.send(&shared.name);

        if !self.listeners.is_empty() {
            let mut tasks = Vec::new();
            for happening in journal.happenings.into_iter().map(Arc::new) {
                self.listeners
                    .iter_mut()
                    .for_each(|listener| listener(&self.agent, &happening, &mut tasks));
            }
            for task in tasks {
                self.tasks.spawn(task);
            }
        }
        journal
            .committers
            .into_iter()
            .for_each(|committer| _ = committer.send(()));
        shared.lock().committing = false;
    }
}

/// However the loop ends, those who wait on the agent are let go.
impl Drop for Driver {
    fn drop(&mut self) {
        let shared = &self.agent.0;
        let journal = {
            let mut state = shared.lock();
            state.phase = Phase::Stopped;
            std::mem::take(&mut state.journal)
        };
        drop(journal);
        shared.phase.send_replace(Phase::Stopped);
    }
}

fn take(shared: &Shared, event: &Event) {
    if let Event::Packet(packet) = event {
        shared.lock().take_in(packet);
    }
}
