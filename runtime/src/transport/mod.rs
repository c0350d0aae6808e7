//! Carries packets between agents, without looking at what they say.
//!
//! Delivery is best effort: a packet may be lost, repeated or overtaken. Agents and routers choose
//! a built-in transport by the scheme of an [`Address`], or take any [`Transport`] of yours.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> enact::Result<()> {
//! use enact::transport::{Event, Local, Transport};
//!
//! let anywhere = "local://".parse()?;
//! let (near, far) = (Local::bind(&anywhere).await?, Local::bind(&anywhere).await?);
//! near.send(&far.address(), b"(tell)")?;
//! let event = std::future::poll_fn(|cx| far.poll_receive(cx)).await;
//! assert!(matches!(event, Event::Packet(packet) if packet.from == near.address()));
//! # Ok(())
//! # }
//! ```

mod address;
mod certificates;
#[cfg(any(feature = "mail", feature = "nats"))]
mod client_tls;
pub(crate) mod clients;
mod endpoint;
mod error;
mod error_budget;
pub(crate) mod framing;
mod guarded;
mod host;
#[cfg(feature = "http")]
mod http;
#[cfg(any(feature = "http", feature = "tcp"))]
mod links;
mod local;
#[cfg(feature = "mail")]
pub(crate) mod mail;
mod mail_options;
#[cfg(feature = "nats")]
mod nats;
mod nats_options;
pub(crate) mod packet;
mod receipt;
mod security;
#[cfg(feature = "tcp")]
mod tcp;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
mod tls;
#[cfg(feature = "udp")]
mod udp;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

pub use address::{Address, AddressError};
pub use certificates::TlsError;
pub(crate) use certificates::TlsFile;
pub(crate) use endpoint::{Carrier, Endpoint, Route};
pub use error::Error;
pub(crate) use error_budget::ErrorBudget;
#[cfg(feature = "http")]
pub use http::Http;
pub use local::Local;
pub use mail_options::MailOptions;
pub(crate) use mail_options::MailServer;
#[cfg(feature = "nats")]
pub use nats::Nats;
pub use nats_options::NatsOptions;
pub(crate) use packet::Hold;
pub use packet::{Event, Packet};
pub(crate) use packet::{Response, Status};
pub use receipt::Receipt;
pub use security::Security;
#[cfg(feature = "tcp")]
pub use tcp::Tcp;
#[cfg(feature = "udp")]
pub use udp::Udp;

/// The most bytes that wait for one peer before [`Error::Busy`].
const MAX_QUEUED: usize = 4 * framing::MAX_SIZE;

/// The size up to which messages are joined where nothing favours a smaller one.
const STREAM_BATCH: usize = 64 << 10;

/// A way to send and receive packets, each of which holds one or more whole messages.
///
/// A transport may regroup the messages of its packets, but never splits one.
pub trait Transport: Send + Sync + 'static {
    /// Where it listens, with the real port if 0 was asked for.
    fn address(&self) -> Address;

    /// The most bytes in one packet.
    fn max_packet(&self) -> usize;

    /// The size up to which it is wise to join messages in one packet.
    fn batch_size(&self) -> usize;

    /// Starts a packet on its way, and never waits.
    ///
    /// Sending to the `from` of a packet answers on the connection or socket that it came by.
    ///
    /// # Errors
    ///
    /// The packet was not taken. [`Error::is_transient`] tells whether to try again.
    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error>;

    /// Takes the next event. Only the task that polled last is woken.
    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event>;

    /// Whether a packet that was sent waits for a recipient that is away. If so, an agent leaves
    /// much longer before it sends a message again.
    fn is_durable(&self) -> bool {
        false
    }

    /// Whether packets arrive in order and without loss, until [`Event::Closed`] says otherwise.
    /// It changes without notice.
    #[doc(hidden)]
    fn reports_loss(&self) -> bool {
        false
    }

    /// Sends a packet again, unless the recipient's queue still holds something from this agent.
    /// It changes without notice.
    #[doc(hidden)]
    fn send_unless_queued(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        self.send(to, packet)
    }

    /// While it is paused, a transport whose queue other replicas share leaves packets to them.
    /// Answers to its own packets still arrive.
    fn set_paused(&self, _is_paused: bool) {}

    /// Ends the connection with a peer, if there is one, and drops what waits for it.
    fn disconnect(&self, _peer: &Address) {}

    /// Sends what is queued, for a bounded time, then frees the address and ends every task.
    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>>;
}

/// For one that is chosen at run time, or that its owner keeps a handle on.
impl<T: Transport + ?Sized> Transport for Arc<T> {
    fn address(&self) -> Address {
        T::address(self)
    }

    fn max_packet(&self) -> usize {
        T::max_packet(self)
    }

    fn batch_size(&self) -> usize {
        T::batch_size(self)
    }

    fn send(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        T::send(self, to, packet)
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Event> {
        T::poll_receive(self, cx)
    }

    fn is_durable(&self) -> bool {
        T::is_durable(self)
    }

    fn reports_loss(&self) -> bool {
        T::reports_loss(self)
    }

    fn send_unless_queued(&self, to: &Address, packet: &[u8]) -> Result<(), Error> {
        T::send_unless_queued(self, to, packet)
    }

    fn set_paused(&self, is_paused: bool) {
        T::set_paused(self, is_paused);
    }

    fn disconnect(&self, peer: &Address) {
        T::disconnect(self, peer);
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        T::close(self)
    }
}

/// Gives tasks a short time to finish, and then ends them.
pub(crate) async fn finish(mut tasks: tokio::task::JoinSet<()>) {
    const FLUSH_TIME: std::time::Duration = std::time::Duration::from_secs(2);
    let all = async { while tasks.join_next().await.is_some() {} };
    if tokio::time::timeout(FLUSH_TIME, all).await.is_err() {
        tracing::warn!("closed with work unfinished");
        tasks.shutdown().await;
    }
}
