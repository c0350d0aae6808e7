//! Acts on what comes over a link. A branch is believed no further than a client would be.

use std::time::Duration;

use tokio::time::Instant;

use crate::kqml::envelope::FACILITATOR;
use crate::kqml::facilitator::broker::for_asker;
use crate::kqml::facilitator::change::{DirectoryChange, Registration};
use crate::kqml::facilitator::clients::ClientId;
use crate::kqml::facilitator::directory::taken;
use crate::kqml::facilitator::hub::Hub;
use crate::kqml::facilitator::record::Record;
use crate::kqml::facilitator::services::PROVED_GUEST;
use crate::kqml::{Expr, Message, Refusal, SyntaxError};
use crate::text::one_line;
use crate::transport::{Address, Packet};

/// How many connections there may be in one branch.
const MAX_CLIENTS: usize = 1 << 20;
/// How long a client that has lost its name stays connected, so that it can be told why.
const NOTICE: Duration = Duration::from_millis(100);

impl Hub<'_> {
    pub(in crate::kqml::facilitator) fn read_link(
        &mut self,
        packet: &Packet,
        message: Result<Message, SyntaxError>,
    ) {
        let connection = &packet.from;
        if message
            .as_ref()
            .is_ok_and(|it| self.take_refusal(connection, it))
        {
            return;
        }
        let link = self.post.links.get_mut(connection);
        let Some(link) = link.filter(|it| it.fault().is_none()) else {
            return;
        };
        let is_opening = link.is_opening();
        let outcome = match link.read(message) {
            Ok(Some(record)) if !is_opening || matches!(record, Record::Path(_)) => {
                self.follow(packet, record)
            }
            Err(refusal) if !is_opening => Err(refusal),
            _ => Ok(()),
        };
        if let Err(refusal) = outcome
            && self.tree.warnings.allows()
        {
            let refusal = one_line(&refusal);
            tracing::warn!(link = %connection, %refusal, "dropped what another facilitator sent");
        }
    }

    fn follow(&mut self, packet: &Packet, record: Record) -> Result<(), Refusal> {
        let link = &packet.from;
        match (record, self.tree.is_parent(link)) {
            (Record::Beat, _) => {}
            (Record::Change(theirs, change), _) => self.copy(packet, theirs, &change)?,
            (Record::Deliver(theirs, to, message), _) => {
                let (from, message) = self.vouched(link, theirs, message)?;
                let is_brokered = message.given("sender").is_some_and(is_facilitator);
                let is_last_hop = to.iter().all(|(client, _)| client.is_here());
                let message = if is_brokered && is_last_hop {
                    for_asker(message, from)
                } else {
                    message
                };
                self.post.deliver(from, to.into_iter(), &message)?;
            }
            (Record::Answer(theirs, asker, answer), _) => {
                let (from, answer) = self.vouched(link, theirs, answer)?;
                self.pass_answer(from, asker, &answer);
            }
            (Record::Sync(round), false) => self.relay_round(link, round),
            (Record::Synced(round), true) => self.tree.rounds.end(round),
            (Record::Path(ancestors), true) => self.follow_path(link, ancestors),
            (Record::Refuse(client, name, reason), true) => self.evict(client, &name, &reason),
            _ => return Err(Refusal::error("a record came the wrong way")),
        }
        Ok(())
    }

    /// The client that sent a message, and the message, if that speaks only for its own names.
    fn vouched(
        &self,
        link: &Address,
        theirs: ClientId,
        message: Message,
    ) -> Result<(ClientId, Message), Refusal> {
        let from = self.post.clients.find(link, Some(theirs));
        let from = from.ok_or_else(|| Refusal::error("a message is from nobody that we know"))?;
        let sender = message.needed("sender")?.clone();
        // Any client can have a question brokered under the facilitator's name.
        if !is_facilitator(&sender) || message.label().is_none() {
            self.directory.own(from, &sender)?;
        }
        self.check_claims(from, &message)?;
        Ok((from, message.with("sender", sender)))
    }

    /// Makes a change that the other end has made.
    fn copy(
        &mut self,
        packet: &Packet,
        theirs: ClientId,
        change: &DirectoryChange,
    ) -> Result<(), Refusal> {
        match (change, self.post.clients.find(&packet.from, Some(theirs))) {
            (DirectoryChange::Register(registration), _) => {
                return self.copy_name(packet, theirs, registration);
            }
            (DirectoryChange::Leave, Some(client)) => self.remove(client),
            // It fails if we have refused the name, which the other end will have heard by now.
            (change, Some(client)) => _ = self.change(client, change),
            (_, None) => {}
        }
        Ok(())
    }

    fn copy_name(
        &mut self,
        packet: &Packet,
        theirs: ClientId,
        registration: &Registration,
    ) -> Result<(), Refusal> {
        let (link, name) = (&packet.from, &registration.name);
        let client = self.post.clients.enter(link, Some(theirs));
        let change = DirectoryChange::Register(registration.clone());
        if self.tree.is_parent(link) {
            for rival in self.directory.rivals(client, registration) {
                self.evict(rival, name, &reason(taken(name)));
            }
            return self.change(client, &change);
        }
        let outcome =
            check_allowed(packet, registration).and_then(|()| self.change(client, &change));
        let is_crowded = self.post.clients.count_through(link) > MAX_CLIENTS;
        if let Some(link) = self.post.links.get_mut(link) {
            if let Err(refusal) = outcome {
                link.tell(&Record::Refuse(theirs, name.clone(), reason(refusal)));
            }
            if is_crowded {
                link.cut(format!("it has more than {MAX_CLIENTS} connections"));
            }
        }
        Ok(())
    }

    /// Takes a name from a client, since a facilitator above this one does not let it have that.
    fn evict(&mut self, client: ClientId, name: &Expr, reason: &str) {
        let way = self.post.clients.way(client).cloned();
        let is_evicted = self
            .change(client, &DirectoryChange::Unregister(name.clone()))
            .is_ok();
        let refusal = Refusal::error(reason);
        match way.filter(|_| is_evicted) {
            Some((link, Some(theirs))) => {
                if let Some(link) = self.post.links.get_mut(&link) {
                    link.tell(&Record::Refuse(theirs, name.clone(), reason.to_owned()));
                }
            }
            Some((connection, None)) if !self.tree.lines.refuse_claim(client, name, &refusal) => {
                if self.tree.warnings.allows() {
                    let (name, reason) = (one_line(name), one_line(&reason));
                    tracing::warn!(client = %connection, %name, %reason, "a client has lost its name to the tree");
                }
                self.post
                    .say(client, refusal.to_message().with("receiver", name));
                // A router registers again only if it is disconnected.
                self.tree
                    .dismissed
                    .push_back((Instant::now() + NOTICE, connection));
            }
            _ => {}
        }
    }
}

fn is_facilitator(name: &Expr) -> bool {
    name.key() == FACILITATOR
}

fn reason(refusal: Refusal) -> String {
    let (Refusal::Sorry(reason) | Refusal::Error(reason)) = refusal;
    reason
}

/// Under TLS a branch has the names in its certificate, those that a wildcard there covers, and guests.
fn check_allowed(packet: &Packet, registration: &Registration) -> Result<(), Refusal> {
    let name = registration.name.key();
    let is_guest = registration.is_lent && name.starts_with(PROVED_GUEST);
    let is_allowed = |name: &str| {
        let wildcard = name
            .split_once('.')
            .map(|(_, domain)| format!("*.{domain}"));
        packet.speaks_for(name) || wildcard.is_some_and(|it| packet.speaks_for(&it))
    };
    let mut names = (!is_guest)
        .then_some(&name)
        .into_iter()
        .chain(&registration.groups);
    match names.find(|it| !is_allowed(it)) {
        Some(name) => Err(Refusal::error(format!(
            "this branch has not proved the name `{}`",
            one_line(name)
        ))),
        None => Ok(()),
    }
}
