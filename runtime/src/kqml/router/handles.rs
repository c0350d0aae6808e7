//! A router and a request, each of which holds the other.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;

use super::conversations::Demand;
use super::exchanges::fresh_label;
use super::lanes::Peer;
use super::shared::Shared;
use crate::kqml::{Error, Expr, Message, Refusal};
use crate::text::visible;
use crate::transport::{Address, ErrorBudget, Hold, Packet};

/// An agent's means to send, ask and answer KQML.
///
/// A message goes to the peer that its `:receiver` names, and otherwise to the facilitator. Its
/// `:sender` is filled in. Clones share one router, which closes when the last is dropped.
///
/// Cancelling any of its futures is safe, although the message may have gone.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> enact::Result<()> {
/// use enact::kqml::{Expr, Router};
///
/// let parrot = Router::builder("parrot")
///     .on("echo", async |request| Ok(request.reply(request.content()?).await?))
///     .start()
///     .await?;
/// let joe = Router::builder("joe").peer("parrot", parrot.address()).start().await?;
/// let answer = joe.ask("(echo :receiver parrot :content hello)".parse()?).await?;
/// assert_eq!(answer.content(), Some(&Expr::word("hello")));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Router {
    pub(super) shared: Arc<Shared<Request>>,
    pub(super) timeout: Duration,
    /// Absent from the handles that the router's own tasks hold, or it would never close.
    pub(super) _owner: Option<Arc<Owner>>,
}

pub(super) struct Owner(pub(super) Arc<Shared<Request>>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// A message for a handler, with the means to answer it.
#[derive(Clone, Debug)]
pub struct Request {
    router: Router,
    message: Arc<Message>,
    origin: Address,
    /// If the message came in a `forward`, the one that its answers return in.
    wrapper: Option<Arc<Message>>,
    _hold: Hold,
    error_budget: ErrorBudget,
}

impl Request {
    pub(super) fn new(
        router: Router,
        packet: &Packet,
        message: Message,
        wrapper: Option<Message>,
    ) -> Self {
        Self {
            router,
            message: Arc::new(message),
            origin: packet.from.clone(),
            wrapper: wrapper.map(Arc::new),
            _hold: packet.hold.clone(),
            error_budget: packet.error_budget.clone(),
        }
    }

    /// The message. One that came in a `forward` is unwrapped, with `:from` as its `:sender`.
    #[must_use]
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// The message's `:content`.
    ///
    /// # Errors
    ///
    /// It has none. The refusal says so to the sender.
    pub fn content(&self) -> Result<&Expr, Refusal> {
        self.message.needed("content")
    }

    /// Where the message came from. Its `:sender` has been checked only if this is the facilitator,
    /// or the router has TLS.
    #[must_use]
    pub fn origin(&self) -> &Address {
        &self.origin
    }

    /// The router that received it.
    #[must_use]
    pub fn router(&self) -> &Router {
        &self.router
    }

    /// Answers with a `reply` that has this content.
    ///
    /// # Errors
    ///
    /// As for [`answer`](Self::answer).
    pub async fn reply(&self, content: impl Into<Expr>) -> Result<(), Error> {
        self.answer(Message::reply(content)).await
    }

    /// Sends any message back the way this one came, with `:receiver` and `:in-reply-to` filled in.
    ///
    /// A `sorry` or `error` in answer to another is not sent.
    ///
    /// # Errors
    ///
    /// The answer is too large, the connection has ended, or the way stayed full.
    pub async fn answer(&self, answer: Message) -> Result<(), Error> {
        if self.message.verb().is_refusal() && answer.verb().is_refusal() {
            return Ok(());
        }
        let Router {
            shared, timeout, ..
        } = &self.router;
        let answer = self.addressed(answer);
        shared.transmit(&self.origin, answer, *timeout).await
    }

    /// Confirms that a message was acted on, if its sender asked to hear.
    pub(in crate::kqml) async fn acknowledge(&self) -> Result<(), Refusal> {
        if self.message.label().is_some() {
            self.answer(Message::acknowledgement()).await?;
        }
        Ok(())
    }

    pub(super) fn refuse(&self, refusal: &Refusal) {
        tracing::debug!(origin = %self.origin, %refusal, "refused a KQML message");
        if let Some(answer) = refusal.answering(&self.message)
            && self.error_budget.allows(self.message.label().is_some())
        {
            let answer = self.addressed(answer);
            self.router.shared.try_transmit(&self.origin, answer);
        }
    }

    /// The same request, whose answers cite this label if there is one.
    pub(in crate::kqml) fn relabelled(&self, label: Option<&Expr>) -> Self {
        let message = Message::clone(&self.message).with_some("reply-with", label);
        Self {
            message: Arc::new(message),
            ..self.clone()
        }
    }

    /// Goes on answering in a task that ends if the asker cancels or leaves.
    ///
    /// If the answers are `held`, the asker gets `ready`, and they are wanted as it says.
    pub(in crate::kqml) fn converse<F>(
        &self,
        held: bool,
        serve: impl FnOnce(Demand) -> F,
    ) -> Result<(), Refusal>
    where
        F: Future<Output = Result<(), Refusal>> + Send + 'static,
    {
        let (shared, asked) = (
            &self.router.shared,
            (self.clone(), self.peer(), self.message.clone()),
        );
        let handle = fresh_label(&shared.label_ending);
        shared
            .conversations
            .open(handle, asked, held, |handle, demand| {
                shared.spawn(self.clone().carry_on(handle, held, serve(demand)))
            })
    }

    async fn carry_on(
        self,
        handle: String,
        held: bool,
        serve: impl Future<Output = Result<(), Refusal>>,
    ) {
        let outcome = async {
            if held {
                let ready = Message::new("ready").with("reply-with", Expr::word(&handle));
                self.answer(ready).await?;
            }
            serve.await
        };
        // A knowledge base is the user's code, and its asker must not be left waiting.
        let outcome = AssertUnwindSafe(outcome).catch_unwind().await;
        if let Err(refusal) = outcome.unwrap_or_else(|_| Err(self.panicked())) {
            self.refuse(&refusal);
        }
        self.router.shared.conversations.close(&handle);
    }

    pub(super) fn panicked(&self) -> Refusal {
        tracing::error!(message = %visible(&self.message), "a KQML handler panicked");
        Refusal::error("the handler failed")
    }

    pub(super) fn peer(&self) -> Peer {
        let name = self.message.given("sender").map(Expr::key);
        (self.origin.party(), name)
    }

    fn addressed(&self, answer: Message) -> Message {
        let answer = answer.answering(&self.message);
        match &self.wrapper {
            Some(wrapper) => Message::clone(wrapper).with("content", answer),
            None => answer,
        }
    }
}
