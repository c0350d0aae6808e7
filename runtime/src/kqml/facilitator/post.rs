//! Sends to clients, here or beyond a link, without ever waiting for one.

use std::collections::{BTreeMap, BTreeSet};

use super::change::DirectoryChange;
use super::clients::{Agent, ClientId, Clients};
use super::link::TreeLink;
use super::record::{Addressee, Record};
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::{Expr, Message, Refusal};
use crate::transport::{self, Address, Endpoint};

/// So many names of the greatest length fit in one message.
const RECIPIENTS_AT_ONCE: usize = 1024;

pub(super) struct Post<'a> {
    pub(super) endpoint: &'a Endpoint,
    pub(super) clients: Clients,
    /// To the parent and the branches.
    pub(super) links: BTreeMap<Address, TreeLink<'a>>,
    /// Clients that fell too far behind, until their connections are known to have ended.
    dropped: BTreeSet<ClientId>,
}

impl<'a> Post<'a> {
    pub(super) fn new(endpoint: &'a Endpoint) -> Self {
        Self {
            endpoint,
            clients: Clients::default(),
            links: BTreeMap::new(),
            dropped: BTreeSet::new(),
        }
    }

    pub(super) fn forget(&mut self, client: ClientId) {
        self.dropped.remove(&client);
        self.clients.remove(client);
    }

    /// Sends a message of the facilitator's own to a client that is here.
    pub(super) fn say(&mut self, client: ClientId, message: Message) {
        let message = message.with("sender", Expr::word(FACILITATOR));
        if let Err(refusal) = self.write(client, &message.to_packet()) {
            // If it was too large, the client can at least be told so.
            let instead = refusal.to_message().with("sender", Expr::word(FACILITATOR));
            let instead = instead.with_some("in-reply-to", message.get("in-reply-to"));
            let is_told = self.write(client, &instead.to_packet()).is_ok();
            tracing::debug!(%client, %refusal, is_told, "could not answer");
        }
    }

    /// Sends to each as its `:receiver`.
    pub(super) fn send_each(
        &mut self,
        from: ClientId,
        agents: Vec<Agent>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let recipients = agents.into_iter().map(|it| (it.client, Some(it.name)));
        self.deliver(from, recipients, message)
    }

    /// Sends the message as it is.
    pub(super) fn send(
        &mut self,
        from: ClientId,
        clients: impl IntoIterator<Item = ClientId>,
        message: &Message,
    ) -> Result<(), Refusal> {
        self.deliver(from, clients.into_iter().map(|it| (it, None)), message)
    }

    /// One copy crosses a link for all who are beyond it. It refuses only if nobody could take it.
    pub(super) fn deliver(
        &mut self,
        from: ClientId,
        recipients: impl Iterator<Item = Addressee>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let (mut as_it_is, mut outcomes) = (None, Vec::new());
        let mut beyond = BTreeMap::<Address, Vec<Addressee>>::new();
        for (client, name) in recipients {
            if let Some((link, Some(theirs))) = self.clients.way(client) {
                beyond
                    .entry(link.clone())
                    .or_default()
                    .push((*theirs, name));
            } else if let Some(name) = name {
                let copy = message.clone().with("receiver", name);
                outcomes.push(self.write(client, &copy.to_packet()));
            } else {
                let packet = as_it_is.get_or_insert_with(|| message.to_packet());
                outcomes.push(self.write(client, packet));
            }
        }
        for (link, recipients) in beyond {
            for to in recipients.chunks(RECIPIENTS_AT_ONCE) {
                let record = Record::Deliver(from, to.to_vec(), message.clone());
                outcomes.push(self.pass(from, &link, &record));
            }
        }
        outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(()))
    }

    /// Sends a provider's answer towards the facilitator that is brokering for `asker`.
    pub(super) fn return_answer(&mut self, from: ClientId, asker: ClientId, answer: &Message) {
        if let Some((link, Some(theirs))) = self.clients.way(asker).cloned()
            && let Err(refusal) =
                self.pass(from, &link, &Record::Answer(from, theirs, answer.clone()))
        {
            tracing::debug!(%link, %refusal, "could not return an answer");
        }
    }

    /// Tells the tree of a change, except the part of it that the client is in.
    pub(super) fn announce(&mut self, client: ClientId, change: &DirectoryChange) {
        let source = self.clients.way(client).map(|(connection, _)| connection);
        for (_, link) in self.links.iter_mut().filter(|it| Some(it.0) != source) {
            link.announce(client, change.clone());
        }
    }

    /// Nothing goes back the way it came.
    fn pass(&mut self, from: ClientId, link: &Address, record: &Record) -> Result<(), Refusal> {
        let is_onward = self.clients.way(from).is_some_and(|it| it.0 != *link);
        let link = self.links.get_mut(link).filter(|_| is_onward);
        link.ok_or_else(gone)?.send(record)
    }

    fn write(&mut self, client: ClientId, packet: &[u8]) -> Result<(), Refusal> {
        let Some((connection, None)) = self.clients.way(client) else {
            return Err(gone());
        };
        if !self.dropped.contains(&client) {
            match self.endpoint.send(connection, packet) {
                // It learns of the gap from the end of its connection, and nobody waits for it.
                Err(transport::Error::Busy(_)) => {
                    tracing::warn!(client = %connection, "dropped a client that does not keep up");
                    self.dropped.insert(client);
                    self.endpoint.disconnect(connection);
                }
                outcome => return outcome.map_err(Refusal::sorry),
            }
        }
        Err(Refusal::sorry(
            "the receiver does not keep up, and has been dropped",
        ))
    }
}

fn gone() -> Refusal {
    Refusal::sorry("the receiver has left")
}
