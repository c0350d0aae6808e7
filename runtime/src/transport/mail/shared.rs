//! What the transport shares with its two tasks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;

use super::ledger::Ledger;
use super::outbox::{Batch, Outbox, Sent};
use super::peers::Peers;
use crate::backoff::Backoff;
use crate::sync::lock;
use crate::text::one_line;
use crate::throttle::Throttle;
use crate::transport::framing::split;
use crate::transport::{Address, Event, Response, Status};

/// How long a packet waits for others to share its mail.
const GATHER: Duration = Duration::from_secs(1);

pub(super) struct Shared {
    pub(super) address: Address,
    pub(super) peers: Peers,
    /// The first wait for an answer. The transport's own waits are fractions of it.
    pub(super) resend: Duration,
    pub(super) outbox: Mutex<Outbox>,
    pub(super) sent: Mutex<Sent>,
    pub(super) ledger: Mutex<Ledger>,
    pub(super) report: mpsc::Sender<Event>,
    pub(super) to_submit: Notify,
    pub(super) to_fetch: Notify,
    retries: Backoff,
    is_read: AtomicBool,
    is_closed: AtomicBool,
    warnings: Throttle,
}

impl Shared {
    pub(super) fn new(
        address: &Address,
        peers: Peers,
        resend: Duration,
        report: mpsc::Sender<Event>,
    ) -> Self {
        let gather = GATHER.min(resend / 10);
        let retries = Backoff::doubling(gather, resend / 5);
        Self {
            address: address.clone(),
            peers,
            resend,
            outbox: Mutex::new(Outbox::new(gather, retries)),
            sent: Mutex::default(),
            ledger: Mutex::default(),
            report,
            to_submit: Notify::new(),
            to_fetch: Notify::new(),
            retries,
            is_read: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            warnings: Throttle::default(),
        }
    }

    pub(super) fn begin_reading(&self) {
        if !self.is_read.swap(true, Ordering::AcqRel) {
            self.to_fetch.notify_one();
        }
    }

    pub(super) fn is_read(&self) -> bool {
        self.is_read.load(Ordering::Acquire)
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.to_submit.notify_one();
        self.to_fetch.notify_one();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// Changes the ledger, and has that acted on.
    pub(super) fn note(&self, change: impl FnOnce(&mut Ledger)) {
        change(&mut lock(&self.ledger));
        self.to_fetch.notify_one();
    }

    /// The rest before a server is tried again, which closing cuts short. The `signal` is the task's own.
    pub(super) async fn rest(&self, failures: u32, signal: &Notify) {
        let closed = async {
            while !self.is_closed() {
                signal.notified().await;
            }
        };
        _ = timeout(self.retries.after(failures), closed).await;
    }

    /// Says that the messages of a mail will never arrive.
    pub(super) async fn report_refusal(&self, batch: &Batch, cause: &str) {
        let (peer, cause) = (batch.peer.address.clone(), one_line(&cause));
        self.warn(&format!("a mail to {peer} cannot be delivered: {cause}"));
        let frames = split(&batch.messages);
        let response = Response {
            peer,
            messages: frames.iter().map(|it| it.message().to_vec()).collect(),
            status: Status::Refused(cause),
        };
        _ = self.report.send(Event::Response(Box::new(response))).await;
    }

    pub(super) fn warn(&self, text: &str) {
        if self.warnings.allows() {
            tracing::warn!(address = %self.address, "{}", one_line(&text));
        }
    }
}
