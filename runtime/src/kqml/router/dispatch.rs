//! Takes each message that arrives to whoever awaits it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

use super::exchanges::is_own_label;
use super::lanes::Rejected;
use super::{Request, Router};
use crate::kqml::envelope::{ABSENT, FACILITATOR};
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Refusal, SyntaxError, messages};
use crate::sync::lock;
use crate::text::one_line;
use crate::transport::{Address, Packet, Response, Status};

impl Router {
    /// Takes one message of a packet, and never waits.
    pub(crate) fn deliver(&self, packet: &Packet, message: Message) {
        let shared = &self.shared;
        let Some(message) = self.authenticated(packet, message) else {
            return;
        };
        let (message, wrapper) = self.unwrapped(message);
        if message.verb() == Verb::Error
            && shared.facilitator.as_ref() == Some(&packet.from)
            && message.given("sender").is_some_and(|it| it.is(FACILITATOR))
            && let Some(absent) = message.given(ABSENT)
        {
            let peer = (packet.from.clone(), Some(absent.key()));
            shared.conversations.end(|request| request.peer() == peer);
        }
        let Some(message) = shared.exchanges.offer(message) else {
            return;
        };
        match (message.given("in-reply-to"), message.verb()) {
            // The question was given up, and its `cancel` was lost or had nowhere to go yet.
            (Some(label), Verb::Tell | Verb::Untell | Verb::Ready) if is_own_label(label) => {
                let cancel = Message::new("cancel").with("in-reply-to", label);
                shared.try_transmit(&packet.from, cancel.answering(&message));
            }
            _ => {
                let request = Request::new(Self::borrowed(shared), packet, message, wrapper);
                request.line_up();
            }
        }
    }

    /// Answers text that is not KQML.
    pub(super) fn reject(&self, packet: &Packet, error: &SyntaxError) {
        let from = &packet.from;
        tracing::debug!(%from, %error, "refused text that is not KQML");
        if let Some(answer) = error.answer()
            && packet
                .error_budget
                .allows(answer.get("in-reply-to").is_some())
        {
            self.shared.try_transmit(from, answer);
        }
    }

    /// Takes note that a connection has ended.
    pub(crate) fn closed(&self, peer: &Address) {
        let shared = &self.shared;
        if shared.facilitator.as_ref() == Some(peer) {
            shared.link.lose();
        }
        shared.exchanges.fail(peer);
        shared.conversations.end(|request| request.origin() == peer);
    }

    /// Ends the questions that a server has refused, as an `error` from their recipient would.
    pub(crate) fn take_response(&self, response: &Response) {
        let Status::Refused(cause) = &response.status else {
            return;
        };
        for asked in (response.messages.iter()).filter_map(|it| messages(it).next()?.ok()) {
            let error = Message::new("error").with("comment", Expr::string(cause));
            (self.shared.exchanges).offer(error.with_some("in-reply-to", asked.label()));
        }
    }

    /// The content of a `forward` to this agent and the wrapper for its answers, or else the message.
    fn unwrapped(&self, message: Message) -> (Message, Option<Message>) {
        let name = &self.shared.name;
        let is_ours = message.verb() == Verb::Forward
            && message.given("to").is_none_or(|to| to.key() == name.key());
        let Some(Ok(inner)) = is_ours.then(|| message.embedded()) else {
            return (message, None);
        };
        let from = message.given("from").or(message.given("sender"));
        let wrapper = Message::new("forward")
            .with("from", name)
            .with_some("to", from)
            .with("language", Expr::word("KQML"))
            .answering(&message);
        let inner = (inner.without("sender").with_some("sender", from))
            .or("reply-with", message.label())
            .with_some("in-reply-to", message.given("in-reply-to"));
        (inner, Some(wrapper))
    }
}

impl Request {
    /// Has it handled after its sender's earlier messages.
    fn line_up(&self) {
        let (router, peer) = (self.router(), self.peer());
        let start = || {
            let (worker, peer) = (router.clone(), peer.clone());
            let work = async move {
                while let Some(request) = worker.shared.lanes.pop(&peer) {
                    request.handle().await;
                    tokio::task::coop::consume_budget().await;
                }
            };
            router.shared.spawn(work).is_some()
        };
        let weight = size_of::<Self>() + self.message().weight();
        match router.shared.lanes.push(&peer, self, weight, start) {
            Ok(()) => {}
            Err(Rejected::Closing) => self.refuse(&Refusal::sorry("the agent is closing")),
            Err(Rejected::Full) => {
                if router.shared.warnings.allows() {
                    tracing::warn!(origin = %self.origin(), "too many KQML messages are waiting");
                }
                self.refuse(&Refusal::sorry("too many messages are waiting here"));
            }
        }
    }

    async fn handle(self) {
        let outcome = AssertUnwindSafe(self.run_handler()).catch_unwind().await;
        if let Err(refusal) = outcome.unwrap_or_else(|_| Err(self.panicked())) {
            self.refuse(&refusal);
        }
    }

    async fn run_handler(&self) -> Result<(), Refusal> {
        let (shared, message) = (&self.router().shared, self.message());
        let verb = message.verb();
        if verb.is_control() && shared.conversations.steer(&self.peer(), message) {
            return self.acknowledge().await;
        }
        let declared = lock(&shared.declared).clone();
        if let Some(handler) = (shared.handlers.find(message)).or_else(|| declared.find(message)) {
            return handler(self.clone()).await;
        }
        if let Some(refusal) = Refusal::of(message) {
            if shared.warnings.allows() {
                let refusal = one_line(&refusal);
                tracing::warn!(origin = %self.origin(), %refusal, "a peer refused a KQML message");
            }
            return Ok(());
        }
        let performative = message.performative();
        match verb {
            _ if verb.is_statement() && message.label().is_none() => Ok(()),
            _ if verb.is_control() => Err(Refusal::sorry("there is no such conversation")),
            Verb::Other => Err(Refusal::error(format!(
                "`{performative}` is not understood here"
            ))),
            _ => Err(Refusal::sorry(format!(
                "nothing here takes `{performative}` in this language and ontology"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::kqml::{FactBase, Topic, messages};
    use crate::transport::{Endpoint, Event, Security};

    #[tokio::test]
    async fn a_router_can_share_an_endpoint_that_another_reads() {
        let endpoint = Arc::new(
            Endpoint::bind(&Address::local(""), &Security::default())
                .await
                .unwrap(),
        );
        let depot = Router::builder("depot").serve(Topic::any(), FactBase::new());
        let depot = depot.attach(Arc::clone(&endpoint), true);
        let joe = Router::builder("joe").peer("depot", endpoint.address());
        let joe = joe.start().await.unwrap();
        let question = "(ask-if :receiver depot :content x)".parse().unwrap();
        let (answer, ()) = tokio::join!(joe.ask(question), async {
            if let Event::Packet(packet) = endpoint.receive().await {
                messages(&packet.bytes).for_each(|it| depot.deliver(&packet, it.unwrap()));
            }
        });
        assert_eq!(answer.unwrap().content(), Some(&Expr::word("false")));
        depot.close().await;
        assert!(endpoint.send(&joe.address(), b"(tell)").is_ok());
    }
}
