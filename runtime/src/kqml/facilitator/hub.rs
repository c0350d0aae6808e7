//! Checks who speaks, and decides what a message asks of the facilitator.

use std::sync::Arc;

use tokio::time::Instant;

use super::change::DirectoryChange;
use super::clients::ClientId;
use super::directory::Directory;
use super::pending::PendingRequests;
use super::post::Post;
use super::tree::{JOIN, Tree};
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Refusal, SyntaxError, messages};
use crate::transport::{Address, Endpoint, Event, Packet};

pub(super) struct Hub<'a> {
    pub(super) post: Post<'a>,
    pub(super) directory: Directory,
    pub(super) requests: PendingRequests,
    pub(super) tree: Tree<'a>,
    /// How many names it has lent.
    pub(super) guests: u64,
}

impl<'a> Hub<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, tree: Tree<'a>) -> Self {
        Self {
            post: Post::new(endpoint),
            directory: Directory::default(),
            requests: PendingRequests::default(),
            tree,
            guests: 0,
        }
    }

    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Closed(connection) => self.closed(&connection),
            Event::TooLarge(..) | Event::Response(_) => {}
            Event::Packet(mut packet) => {
                let bytes = std::mem::take(&mut packet.bytes);
                let packet = Arc::new(packet);
                for message in messages(&bytes) {
                    if self.post.links.contains_key(&packet.from)
                        || self.tree.is_parent(&packet.from)
                    {
                        self.read_link(&packet, message);
                    } else {
                        let client = self.post.clients.enter(&packet.from, None);
                        self.line_up(client, &packet, message);
                    }
                }
            }
        }
        self.settle();
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let request = self.requests.deadlines.first().map(|(at, _)| *at);
        request.into_iter().chain(self.next_upkeep()).min()
    }

    pub(super) fn wake(&mut self) {
        let now = Instant::now();
        self.expire_requests(now);
        self.keep_up(now);
        self.settle();
    }

    /// Deals with a message of a client that is here.
    pub(super) fn receive(
        &mut self,
        client: ClientId,
        packet: &Arc<Packet>,
        message: Result<Message, SyntaxError>,
    ) {
        let answer = match message {
            Ok(message) => self
                .accept(client, packet, &message)
                .err()
                .and_then(|refusal| {
                    tracing::debug!(client = %packet.from, %refusal, "refused a message");
                    refusing(&refusal, &self.as_answered(client, message))
                }),
            Err(error) => {
                tracing::debug!(client = %packet.from, %error, "refused text that is not KQML");
                error.answer().map(|answer| answer.without("receiver"))
            }
        };
        if let Some(answer) = answer {
            self.post.say(client, answer);
        }
        self.directory.keep_connection(client, packet);
    }

    fn closed(&mut self, connection: &Address) {
        if let Some(client) = self.post.clients.find(connection, None) {
            self.resume(client, true);
        }
        self.unlink(connection);
        for client in self.post.clients.through(connection) {
            self.remove(client);
        }
    }

    /// Makes a change here, and has the rest of the tree make it.
    pub(super) fn change(
        &mut self,
        client: ClientId,
        change: &DirectoryChange,
    ) -> Result<(), Refusal> {
        self.directory.apply(client, change)?;
        self.post.announce(client, change);
        self.tree.note_change(client);
        Ok(())
    }

    pub(super) fn remove(&mut self, client: ClientId) {
        if self.directory.has(client) {
            // Leaving is never refused.
            _ = self.change(client, &DirectoryChange::Leave);
        }
        self.abandon_requests(client);
        self.tree.forget(client);
        self.post.forget(client);
    }

    /// The message with a `:sender` that is true.
    fn as_answered(&self, client: ClientId, message: Message) -> Message {
        let sender = message
            .given("sender")
            .and_then(|it| self.directory.own(client, it).ok());
        message
            .without("sender")
            .with_some("sender", sender.as_ref().map(|it| &it.name))
    }

    fn accept(
        &mut self,
        client: ClientId,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let (verb, receiver) = (message.verb(), other_receiver(message));
        if verb == Verb::Register && receiver.is_none() {
            return self.register(client, packet, message);
        }
        if is_service(message, JOIN) {
            return self.admit_branch(client, packet, message);
        }
        self.check_claims(client, message)?;
        let speaker = match (message.given("sender"), self.directory.speaker(client)) {
            (Some(name), _) => self.directory.own(client, name)?,
            (None, Some(speaker)) => speaker,
            (None, None) => self.lend_name(client, packet)?,
        };
        // Set even if it is given, so that no second `:sender` slips past behind the first.
        let sender = message.given("sender").unwrap_or(&speaker.name);
        let mut message = message.clone().with("sender", sender);
        if verb == Verb::Forward {
            let from = message.given("from").unwrap_or(&speaker.name).clone();
            message = message.with("from", from);
        }
        if let Some(receiver) = receiver {
            return self.send_by_name(&speaker, receiver, &message);
        }
        if !verb.is_control() && self.take_answer(client, &message) {
            return Ok(());
        }
        match verb {
            Verb::Unregister => self.unregister(&speaker, packet, &message),
            Verb::TransportAddress => self.transport_address(&speaker, packet, &message),
            Verb::Advertise | Verb::Subscribe | Verb::Monitor => {
                self.declare(&speaker, packet, &message)
            }
            Verb::Unadvertise | Verb::Cancel | Verb::Discard => {
                self.withdraw(&speaker, packet, &message)
            }
            Verb::Forward => self.forward(&speaker, message),
            Verb::Route => self.route(&speaker, &message),
            Verb::Broadcast => self.broadcast(&speaker, &message),
            Verb::Broker(reach) => self.broker(&speaker, &message, reach),
            Verb::Recruit(reach) => self.recruit(&speaker, &message, reach),
            Verb::Recommend(reach) => self.recommend(&speaker, &message, reach),
            Verb::Other if is_service(&message, "ping") => {
                let answer = Message::acknowledgement().answering(&message);
                self.answer_once_shared(client, packet, Some(answer), None);
                Ok(())
            }
            _ => self.send_by_content(&speaker, &message.without("receiver")),
        }
    }

    /// A message, and one that it passes on, may name only its own connection's agents as its source.
    pub(super) fn check_claims(&self, client: ClientId, message: &Message) -> Result<(), Refusal> {
        let passes_on = message.verb().is_passed_on();
        let inner = passes_on.then(|| message.embedded().ok()).flatten();
        let within = inner
            .iter()
            .flat_map(|it| claims(it, "from").chain(claims(it, "sender")));
        for name in claims(message, "from").chain(within) {
            self.directory.own(client, name)?;
        }
        match inner {
            Some(inner) if inner.verb().is_passed_on() => Err(Refusal::error(format!(
                "`{}` cannot be passed on inside `{}`",
                inner.performative(),
                message.performative()
            ))),
            _ => Ok(()),
        }
    }
}

/// Its `:receiver`, unless that is the facilitator.
pub(super) fn other_receiver(message: &Message) -> Option<&Expr> {
    let receiver = message.given("receiver");
    receiver.filter(|it| it.key() != FACILITATOR)
}

/// A performative that KQML does not reserve is ours only if it is addressed to us.
pub(super) fn is_service(message: &Message, performative: &str) -> bool {
    message.is(performative)
        && message.given("receiver").is_some()
        && other_receiver(message).is_none()
}

/// Every name given for a parameter, since a receiver may read a later one than we do.
fn claims<'a>(message: &'a Message, parameter: &'a str) -> impl Iterator<Item = &'a Expr> {
    message
        .parameters()
        .filter(move |(name, value)| name.eq_ignore_ascii_case(parameter) && !value.is("nil"))
        .map(|(_, value)| value)
}

/// The answer to a refused message. A wrapper stands for the message in it.
pub(super) fn refusing(refusal: &Refusal, message: &Message) -> Option<Message> {
    let verb = message.verb();
    let is_wrapper = verb.is_passed_on() || matches!(verb, Verb::Recommend(_));
    let inner = is_wrapper.then(|| message.embedded().ok()).flatten();
    if verb == Verb::Forward && inner.as_ref().is_some_and(|it| it.verb().is_refusal()) {
        return None;
    }
    let answer = refusal.answering(message)?;
    Some(answer.or("in-reply-to", inner.as_ref().and_then(Message::label)))
}

/// The answer to a message that has succeeded, if it asks for one.
pub(super) fn acknowledging(message: &Message) -> Option<Message> {
    let label = message.label();
    label.map(|_| Message::acknowledgement().answering(message))
}
