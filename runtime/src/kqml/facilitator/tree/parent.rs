//! When a branch calls its parent, and what it says when that fails.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::backoff::Backoff;
use crate::kqml::Refusal;
use crate::text::one_line;
use crate::transport::{Address, Endpoint};

const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const PAUSES: Backoff = Backoff::doubling(Duration::from_millis(50), LONGEST_PAUSE);

pub(in crate::kqml::facilitator) struct Parent<'a> {
    /// It is not the listener's, so that a parent is never taken for a client.
    pub(super) endpoint: &'a Endpoint,
    pub(super) address: Address,
    /// Nothing while there is a link.
    next_try: Option<Instant>,
    last_try: Instant,
    pauses: u32,
    /// Hears how the first try went, with the reason if the parent refused.
    start: Option<oneshot::Sender<Option<Refusal>>>,
    /// The fault that the log last told of, until the link works again.
    told: Option<String>,
}

impl<'a> Parent<'a> {
    pub(in crate::kqml::facilitator) fn new(
        endpoint: &'a Endpoint,
        address: Address,
        start: oneshot::Sender<Option<Refusal>>,
    ) -> Self {
        Self {
            endpoint,
            address,
            next_try: Some(Instant::now()),
            last_try: Instant::now(),
            pauses: 0,
            start: Some(start),
            told: None,
        }
    }

    pub(super) fn next_try(&self) -> Option<Instant> {
        self.next_try
    }

    /// Tells whether it is time to try.
    pub(super) fn begin_try(&mut self, now: Instant) -> bool {
        let is_due = self.next_try.take_if(|at| *at <= now).is_some();
        if is_due {
            self.last_try = now;
        }
        is_due
    }

    pub(super) fn joined(&mut self) {
        self.told = None;
        _ = self.start.take().map(|it| it.send(None));
        tracing::info!(parent = %self.address, "joined the parent");
    }

    pub(super) fn refused(&mut self, reason: &str) {
        let refusal = Refusal::error(format!("cannot join {}: {reason}", self.address));
        _ = self.start.take().map(|it| it.send(Some(refusal)));
    }

    pub(super) fn lost(&mut self, fault: &str) {
        _ = self.start.take().map(|it| it.send(None));
        if self.told.as_deref() != Some(fault) {
            let (parent, shown) = (&self.address, one_line(&fault));
            tracing::warn!(%parent, fault = %shown, "going on without the parent, and will keep trying");
            self.told = Some(fault.to_owned());
        }
        // Not on joining, since a link that is cut at once would then be tried at full speed.
        if self.last_try.elapsed() > LONGEST_PAUSE {
            self.pauses = 0;
        }
        let pause = PAUSES
            .after(self.pauses)
            .mul_f32(0.5 + fastrand::f32() / 2.0);
        self.next_try = Some(Instant::now() + pause);
        self.pauses = self.pauses.saturating_add(1);
    }
}
