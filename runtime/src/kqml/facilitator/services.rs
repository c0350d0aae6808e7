//! The performatives by which a connection declares things, and takes them back.

use std::sync::Arc;

use super::change::{DirectoryChange, Registration};
use super::clients::{Agent, ClientId};
use super::declarations::Declaration;
use super::hub::{Hub, acknowledging};
use super::interest::Kind;
use super::replicas::ReplicaClaim;
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Refusal};
use crate::transport::Packet;

/// How a lent name begins under TLS. No certificate can have it, so a guest passes for nobody.
pub(super) const PROVED_GUEST: &str = "guest+";

impl Hub<'_> {
    pub(super) fn register(
        &mut self,
        client: ClientId,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let name = name_to_register(message)?;
        let groups = match message.given("group") {
            // pykqml sends a list of groups as a string.
            Some(Expr::String(text)) if text.starts_with('(') => text.parse()?,
            Some(list @ Expr::List(_)) => list.clone(),
            group => Expr::list(group.cloned()),
        };
        let groups = groups.as_list().unwrap_or_default();
        // A group gets the messages for an absent agent of its name, so it needs proof too.
        for name in std::iter::once(name).chain(groups) {
            Refusal::unless_proved(packet, name)?;
        }
        let registration = Registration {
            name: name.clone(),
            groups: groups.iter().map(Expr::key).collect(),
            replica: ReplicaClaim::read(message),
            is_lent: false,
        };
        self.change(client, &DirectoryChange::Register(registration))?;
        let claim = Message::new("register").with("sender", name);
        let claim = claim.with_some("reply-with", message.label());
        self.answer_once_shared(client, packet, acknowledging(&claim), Some(claim));
        Ok(())
    }

    /// A connection with no name is lent one, for answers.
    pub(super) fn lend_name(
        &mut self,
        client: ClientId,
        packet: &Packet,
    ) -> Result<Agent, Refusal> {
        let start = match (packet.needs_proof(), packet.proved_name()) {
            (false, _) => "guest-",
            (true, Some(_)) => PROVED_GUEST,
            (true, None) => return Err(Refusal::error("without TLS, register first")),
        };
        let name = loop {
            self.guests += 1;
            let name = Expr::word(&match self.tree.name() {
                Some(facilitator) => format!("{start}{}.{facilitator}", self.guests),
                None => format!("{start}{}", self.guests),
            });
            if self.directory.farthest(&name).is_none() {
                break name;
            }
        };
        self.change(
            client,
            &DirectoryChange::Register(Registration::lent(name.clone())),
        )?;
        Ok(Agent { name, client })
    }

    pub(super) fn unregister(
        &mut self,
        speaker: &Agent,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let change = DirectoryChange::Unregister(subject(speaker, message));
        self.change(speaker.client, &change)?;
        self.acknowledge(speaker, packet, message);
        Ok(())
    }

    /// With a `:content` it binds an address to a name. Without one, it asks.
    pub(super) fn transport_address(
        &mut self,
        speaker: &Agent,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        if let Some(address) = message.content() {
            let change = DirectoryChange::Locate(subject(speaker, message), Some(address.clone()));
            self.change(speaker.client, &change)?;
            self.acknowledge(speaker, packet, message);
        } else {
            let name = message.needed("name")?;
            let unknown = || Refusal::sorry(format!("no address is known for {name}"));
            let answer = Message::reply(self.directory.address_of(name).ok_or_else(unknown)?);
            self.post.say(speaker.client, answer.answering(message));
        }
        Ok(())
    }

    pub(super) fn declare(
        &mut self,
        speaker: &Agent,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        let change = DirectoryChange::Declare(speaker.name.clone(), message.clone());
        self.change(speaker.client, &change)?;
        // The label of a subscription to a query is for its answers alone.
        let is_query = |it: Message| it.verb().is_query();
        if message.verb() == Verb::Advertise || !message.query().is_ok_and(is_query) {
            self.acknowledge(speaker, packet, message);
        }
        Ok(())
    }

    pub(super) fn withdraw(
        &mut self,
        speaker: &Agent,
        packet: &Arc<Packet>,
        message: &Message,
    ) -> Result<(), Refusal> {
        if let Ok(registration) = message.embedded()
            && registration.verb() == Verb::Register
        {
            let message = message.clone().with_some("name", registration.get("name"));
            return self.unregister(speaker, packet, &message);
        }
        let is_meant = |it: &&Declaration| {
            let is_of_that_kind = match message.verb() {
                Verb::Unadvertise => it.kind == Kind::Advertisement,
                _ => it.kind == Kind::Subscription || !message.is("unsubscribe"),
            };
            it.agent == *speaker && is_of_that_kind && message.cites(&it.message)
        };
        let meant = self.directory.declarations().of(speaker.client);
        let changes: Vec<_> = meant
            .filter(is_meant)
            .map(|it| DirectoryChange::Withdraw(speaker.name.clone(), it.message.clone()))
            .collect();
        for change in &changes {
            self.change(speaker.client, change)?;
        }
        if !changes.is_empty() || self.requests.cancel(speaker, message) {
            self.acknowledge(speaker, packet, message);
        } else if message.verb() != Verb::Unadvertise {
            // It may take back something that was told or asked of another agent.
            return self.send_by_content(speaker, &message.clone().without("receiver"));
        } else if message.label().is_some() {
            return Err(Refusal::sorry("there is no such advertisement"));
        }
        Ok(())
    }

    fn acknowledge(&mut self, speaker: &Agent, packet: &Arc<Packet>, message: &Message) {
        if let Some(answer) = acknowledging(message) {
            self.answer_once_shared(speaker.client, packet, Some(answer), None);
        }
    }
}

pub(super) fn name_to_register(message: &Message) -> Result<&Expr, Refusal> {
    let name = message.needed("name");
    name.or_else(|none| message.given("sender").ok_or(none))
}

/// The speaker's name, or whichever of its connection's `:name` gives.
fn subject(speaker: &Agent, message: &Message) -> Expr {
    message.given("name").unwrap_or(&speaker.name).clone()
}
