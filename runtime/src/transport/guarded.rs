//! Keeps a panic in a user's transport from ending the task that uses it.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{Address, Error, Event, Transport};
use crate::panics::{catch, catch_async};
use crate::throttle::Throttle;

/// How long a transport that panicked is left before it is read again.
const READ_PAUSE: Duration = Duration::from_millis(100);
/// Stands for the limit of a transport that does not tell it. `send` has the last word.
const ANY_SIZE: usize = usize::MAX;

/// Logs each panic, and treats it as the loss of a packet.
pub(super) struct GuardedTransport {
    inner: Arc<dyn Transport>,
    errors: Throttle,
}

impl GuardedTransport {
    pub(super) fn new(inner: Arc<dyn Transport>) -> Self {
        let errors = Throttle::default();
        Self { inner, errors }
    }

    fn call<T>(&self, act: impl FnOnce(&dyn Transport) -> T) -> Option<T> {
        self.logged(catch(|| act(&*self.inner)))
    }

    fn logged<T>(&self, outcome: crate::Result<T>) -> Option<T> {
        if let Err(error) = &outcome
            && self.errors.allows()
        {
            tracing::error!(%error, "the transport failed");
        }
        outcome.ok()
    }
}

fn lost(to: &Address) -> Result<(), Error> {
    Err(Error::unreachable(to, io::ErrorKind::Other))
}

impl Transport for GuardedTransport {
    fn address(&self) -> Address {
        self.inner.address()
    }

    fn max_packet(&self) -> usize {
        self.call(Transport::max_packet).unwrap_or(ANY_SIZE)
    }

    fn batch_size(&self) -> usize {
        self.call(Transport::batch_size).unwrap_or_default()
    }

    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        (self.call(|it| it.send(to, packet))).unwrap_or_else(|| lost(to))
    }

    fn send_unless_queued(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        (self.call(|it| it.send_unless_queued(to, packet))).unwrap_or_else(|| lost(to))
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        self.call(|it| it.poll_receive(cx)).unwrap_or_else(|| {
            let reader = cx.waker().clone();
            let pause = async move {
                tokio::time::sleep(READ_PAUSE).await;
                reader.wake();
            };
            tokio::spawn(pause.boxed());
            Poll::Pending
        })
    }

    fn is_durable(&self) -> bool {
        self.call(Transport::is_durable).unwrap_or_default()
    }

    fn reports_loss(&self) -> bool {
        self.call(Transport::reports_loss).unwrap_or_default()
    }

    fn set_paused(&self, is_paused: bool) {
        self.call(|it| it.set_paused(is_paused));
    }

    fn disconnect(&self, peer: &Address) {
        self.call(|it| it.disconnect(peer));
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        let closed = catch_async(async {
            self.inner.close().await;
            Ok(())
        });
        Box::pin(async { self.logged(closed.await).unwrap_or_default() })
    }
}
