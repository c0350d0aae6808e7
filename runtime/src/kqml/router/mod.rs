//! Sends and receives the messages of one agent.

mod builder;
mod conversations;
mod dispatch;
mod exchanges;
mod handles;
mod lanes;
mod link;
mod registration;
mod replies;
mod senders;
mod shared;
mod supervisor;
mod topic;

use std::sync::Arc;
use std::time::Duration;

pub use builder::RouterBuilder;
pub(super) use conversations::Demand;
use futures_util::StreamExt;
pub use handles::{Request, Router};
pub use replies::Replies;
use shared::{Phase, Shared};
pub use topic::Topic;

use super::{Error, Expr, Message, Refusal};
use crate::sync::lock;
use crate::transport::Address;

impl Router {
    /// Starts to describe the router of the agent with this name.
    pub fn builder(name: &str) -> RouterBuilder {
        RouterBuilder::new(name)
    }

    /// Where it listens.
    #[must_use]
    pub fn address(&self) -> Address {
        self.shared.endpoint.address()
    }

    /// A handle on the same router that waits this long for answers.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout,
            ..self.clone()
        }
    }

    /// From now on, sends straight to this address whatever is for this agent.
    pub fn add_peer(&self, name: &str, address: Address) {
        let address = self.shared.endpoint.address_of(name, address);
        lock(&self.shared.peers).insert(Expr::word(name).key(), address);
    }

    pub(crate) fn forget_peer(&self, name: &str) {
        lock(&self.shared.peers).remove(&Expr::word(name).key());
    }

    /// Sends a message, and waits only while the way is full or the facilitator is away.
    ///
    /// # Errors
    ///
    /// There is no route, the transport refused the message, or the wait timed out.
    pub async fn send(&self, message: Message) -> Result<(), Error> {
        let to = self.route(&message).await?;
        self.shared.transmit(&to, message, self.timeout).await
    }

    /// Sends a message under a fresh `:reply-with`, and waits for the first answer.
    ///
    /// # Errors
    ///
    /// As for [`send`](Self::send); or the answer is `sorry` or `error`, or does not come.
    pub async fn ask(&self, message: Message) -> Result<Message, Error> {
        let mut replies = self.stream(message).await?;
        let first = self.in_time(replies.next()).await?;
        first.unwrap_or_else(|| Err(Refusal::sorry("the stream is empty").into()))
    }

    /// Sends a message under a fresh `:reply-with`, and gives all its answers.
    ///
    /// # Errors
    ///
    /// As for [`send`](Self::send).
    pub async fn stream(&self, message: Message) -> Result<Replies, Error> {
        let to = self.route(&message).await?;
        let replies = Replies::open(self, to, message).await?;
        if replies.is_held_by_facilitator() {
            self.confirm().await?;
        }
        Ok(replies)
    }

    /// Gives handlers a moment to finish, ends subscriptions to this agent, and unregisters.
    pub async fn close(&self) {
        self.shared.stop();
        self.shared.reached(Phase::Closed).await;
    }

    /// Begins to close, and does not wait.
    pub(crate) fn stop(&self) {
        self.shared.stop();
    }

    /// Where the message goes, once that way is open.
    async fn route(&self, message: &Message) -> Result<Address, Error> {
        let receiver = message.given("receiver");
        let peer = receiver.and_then(|name| lock(&self.shared.peers).get(&name.key()).cloned());
        match (peer, &self.shared.facilitator) {
            (Some(peer), _) => Ok(peer),
            (None, Some(facilitator)) => self.registered().await.map(|()| facilitator.clone()),
            (None, None) => Err(Error::NoRoute(match receiver {
                Some(name) => format!("`{name}`"),
                None => "a message with no `:receiver`".to_owned(),
            })),
        }
    }

    async fn in_time<T>(&self, future: impl Future<Output = T>) -> Result<T, Error> {
        let outcome = tokio::time::timeout(self.timeout, future).await;
        outcome.map_err(|_| Error::Timeout(self.timeout))
    }

    /// A handle that does not keep the router open.
    fn borrowed(shared: &Arc<Shared<Request>>) -> Self {
        Self {
            shared: Arc::clone(shared),
            timeout: shared.timeout,
            _owner: None,
        }
    }
}

/// Replaces the handlers of a client. `handler` is given the position of the topic that fits.
#[cfg(feature = "gateway")]
pub fn serve_topics<F>(
    router: &Router,
    topics: Vec<Topic>,
    handler: impl Fn(usize, Request) -> F + Clone + Send + Sync + 'static,
) where
    F: Future<Output = Result<(), Refusal>> + Send + 'static,
{
    let mut handlers = topic::Handlers::default();
    for (position, topic) in topics.into_iter().enumerate() {
        let handler = handler.clone();
        handlers.add(topic, move |request| handler(position, request));
    }
    *lock(&router.shared.declared) = Arc::new(handlers);
}

impl std::fmt::Debug for Router {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Router({} at {})", self.shared.name, self.address())
    }
}
