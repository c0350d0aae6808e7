//! The agent that knows the others by name and by what they can do.

mod broker;
mod builder;
mod change;
mod clients;
mod declarations;
mod directory;
mod hub;
mod interest;
mod link;
mod pending;
mod post;
mod record;
mod replicas;
mod routing;
mod services;
mod tree;

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::envelope::FACILITATOR;
use super::{Error, Refusal};
use crate::transport::{Address, Endpoint, Event, Security, Transport};
pub use builder::FacilitatorBuilder;
use hub::Hub;
use tree::{Parent, Tree};

/// A running facilitator: it routes messages by name and by content, and finds agents for tasks.
///
/// It keeps nothing but what its present connections have declared, and it closes when dropped.
///
/// Needs the feature `facilitator`.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> enact::Result<()> {
/// use enact::kqml::{Facilitator, Router};
///
/// let facilitator = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;
/// let join = |name| Router::builder(name).facilitator(facilitator.address()).start();
/// let (ticker, joe) = (join("ticker").await?, join("joe").await?);
/// ticker.advertise("(ask-one :ontology nyse)".parse()?).await?;
/// let answer = joe.ask("(recommend-one :content (ask-one :ontology nyse))".parse()?).await?;
/// assert!(answer.content().is_some_and(|name| name.is("ticker")));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "a facilitator closes when it is dropped"]
pub struct Facilitator {
    address: Address,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

/// The way to a parent, and whoever waits to hear how the first try went.
type Uplink = (Endpoint, Address, oneshot::Sender<Option<Refusal>>);

impl Facilitator {
    /// Starts one on a `tcp://` address of loopback, or a `local://` one.
    ///
    /// # Errors
    ///
    /// The address cannot be listened on, or its scheme has no lasting connections.
    pub async fn bind(address: &Address) -> Result<Self, Error> {
        Self::bind_with(address, &Security::default()).await
    }

    /// Starts one with TLS, or off loopback without it. Its certificate must name `facilitator`.
    ///
    /// # Errors
    ///
    /// As for [`bind`](Self::bind), or the certificate is another agent's.
    pub async fn bind_with(address: &Address, security: &Security) -> Result<Self, Error> {
        Ok(Self::start(listen(address, security).await?, None, None))
    }

    /// Starts to describe one that has a name, and so can be a branch of a tree.
    pub fn builder(name: &str) -> FacilitatorBuilder {
        FacilitatorBuilder::new(name)
    }

    /// Starts one on a transport of yours, which must report [`Event::Closed`] when a client goes.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn over(transport: impl Transport) -> Self {
        let endpoint = Endpoint::guarded(Arc::new(transport), &Security::default());
        Self::start(endpoint, None, None)
    }

    fn start(endpoint: Endpoint, name: Option<String>, uplink: Option<Uplink>) -> Self {
        let (stop, stopped) = oneshot::channel();
        Self {
            address: endpoint.address(),
            stop,
            task: tokio::spawn(serve(endpoint, name, uplink, stopped)),
        }
    }

    /// Where it listens, with the real port if 0 was asked for.
    #[must_use]
    pub fn address(&self) -> Address {
        self.address.clone()
    }

    /// Sends what is queued, ends every connection and frees the address. If this is cancelled,
    /// it still closes.
    pub async fn close(self) {
        drop(self.stop);
        if let Err(error) = self.task.await {
            tracing::error!(%error, "the facilitator had failed");
        }
    }
}

async fn listen(address: &Address, security: &Security) -> Result<Endpoint, Error> {
    security.check_own_name(FACILITATOR)?;
    check_scheme(address)?;
    Ok(Endpoint::bind(address, security).await?)
}

fn check_scheme(address: &Address) -> Result<(), Error> {
    match address.scheme() {
        "udp" | "http" => Err(Error::Connectionless(address.clone())),
        _ => Ok(()),
    }
}

async fn serve(
    endpoint: Endpoint,
    name: Option<String>,
    uplink: Option<Uplink>,
    mut stopped: oneshot::Receiver<()>,
) {
    let (upward, parent) = uplink
        .map(|(it, address, start)| (it, (address, start)))
        .unzip();
    let parent = upward.as_ref().zip(parent);
    let parent = parent.map(|(endpoint, (address, start))| Parent::new(endpoint, address, start));
    let mut hub = Hub::new(&endpoint, Tree::new(name, parent));
    loop {
        let deadline = hub.next_deadline();
        tokio::select! {
            biased;
            _ = &mut stopped => break,
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => hub.wake(),
            event = next_event(&endpoint, upward.as_ref()) => hub.handle(event),
        }
        // Writers get their turn, so that a burst is not taken for a slow reader.
        tokio::task::yield_now().await;
    }
    drop(hub);
    if let Some(upward) = upward {
        upward.close().await;
    }
    endpoint.close().await;
}

async fn next_event(endpoint: &Endpoint, upward: Option<&Endpoint>) -> Event {
    let Some(upward) = upward else {
        return endpoint.receive().await;
    };
    tokio::select! {
        event = endpoint.receive() => event,
        event = upward.receive() => event,
    }
}
