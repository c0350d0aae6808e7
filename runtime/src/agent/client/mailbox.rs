//! Where runs wait for a client. Each is a job that is running, so the scheduler bounds them.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use tokio::sync::{Mutex, mpsc};

use super::run::Run;
use crate::agent::handle::Agent;
use crate::clock;

/// How many milliseconds a client may be away before that is worth a warning.
const ABSENCE: i64 = 10_000;

pub(in crate::agent) struct Mailbox {
    sender: mpsc::UnboundedSender<Run>,
    receiver: Mutex<mpsc::UnboundedReceiver<Run>>,
    /// When a client was last here, or else when the agent started.
    last_presence: AtomicI64,
    has_warned: AtomicBool,
    /// Held for as long as a declaration takes.
    pub(super) declaring: Mutex<()>,
}

impl Mailbox {
    pub(in crate::agent) fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            sender,
            receiver: Mutex::new(receiver),
            last_presence: AtomicI64::new(clock::now()),
            has_warned: AtomicBool::new(false),
            declaring: Mutex::new(()),
        }
    }

    pub(super) fn last_presence(&self) -> i64 {
        self.last_presence.load(Ordering::Relaxed)
    }

    pub(super) fn post(&self, agent: &str, run: Run) {
        if clock::now() - self.last_presence() > ABSENCE
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            tracing::warn!(
                agent,
                "work waits for the client that has declared handlers; if it is gone for good, put `{{}}` at /v1/handlers"
            );
        }
        // The receiver lives as long as the sender.
        drop(self.sender.send(run));
    }
}

/// Waits for runs, and takes at most `limit`. Cancelling this loses none.
pub async fn next_runs(agent: &Agent, limit: usize) -> Vec<Run> {
    let (mut receiver, mut runs) = (agent.0.mailbox.receiver.lock().await, Vec::new());
    receiver.recv_many(&mut runs, limit).await;
    runs
}

/// A client is here, so a handler that is declared later has not missed what has come so far.
pub fn note_presence(agent: &Agent) {
    let mailbox = &agent.0.mailbox;
    mailbox.last_presence.store(clock::now(), Ordering::Relaxed);
    mailbox.has_warned.store(false, Ordering::Relaxed);
}
