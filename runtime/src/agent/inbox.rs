//! Takes packets in: finds each message's system, checks who sent it, and prepares the answer.

use std::sync::Arc;

use smol_str::SmolStr;

use super::directory::System;
use super::state::{Phase, State};
use crate::adapter::{Instance, Reason, Refusal};
use crate::codec::{json, kqml, unreadable};
use crate::config::Codec;
use crate::kqml::{Expr, Message};
use crate::text::excerpt;
use crate::transport::{Address, Packet};

/// An acknowledgement or refusal that is owed.
pub(super) struct Answer {
    pub(super) to: Address,
    pub(super) receiver: Option<SmolStr>,
    pub(super) label: Option<Expr>,
    pub(super) refusal: Option<Refusal>,
}

impl State {
    pub(super) fn take_in(&mut self, packet: &Packet) {
        if json::recognises(&packet.bytes) {
            for item in json::items(&packet.bytes) {
                let result = item.and_then(|item| self.take_json(item));
                self.report(&packet.from, result);
            }
            return;
        }
        for message in crate::kqml::messages(&packet.bytes) {
            match message {
                Ok(message) => self.take_kqml(&packet.from, &message),
                Err(error) => self.answer(
                    &packet.from,
                    error.beginning(),
                    Err(unreadable(error.to_string())),
                ),
            }
        }
    }

    fn take_kqml(&mut self, from: &Address, message: &Message) {
        if kqml::is_instance(message) {
            // Without an answer the sender tries again, and may find the agent restarted.
            if self.phase == Phase::Running {
                let result = self.take_tell(message);
                self.answer(from, Some(message), result);
            }
        } else if message.is("reply") || message.is("error") {
            self.outbox
                .take_answer(&self.directory, message, &mut self.counts);
        } else {
            let refusal = unreadable("this agent takes only `tell` with `:language bspl`");
            self.answer(from, Some(message), Err(refusal));
        }
    }

    fn take_tell(&mut self, message: &Message) -> Result<(), Refusal> {
        let required = |name| {
            kqml::text(message, name)
                .ok_or_else(|| unreadable(format!("the message has no `:{name}`")))
        };
        let wrong_party = |text| Err(Refusal::new(Reason::WrongParty, "", text));
        let me = self.directory.myself();
        if let Some(receiver) =
            kqml::text(message, "receiver").filter(|receiver| **receiver != **me)
        {
            return wrong_party(format!("this is `{me}`, not `{}`", excerpt(&receiver)));
        }
        let system = self.directory.system(&required("system")?)?.clone();
        if let Some(ontology) =
            kqml::text(message, "ontology").filter(|ontology| ontology != system.protocol.name)
        {
            return Err(unreadable(format!(
                "the system `{}` enacts `{}`, not `{}`",
                system.name,
                system.protocol.name,
                excerpt(&ontology)
            )));
        }
        let (sender, instance) = (
            required("sender")?,
            kqml::read_content(message, system.protocol, system.id)?,
        );
        let schema = &system.protocol.messages[instance.message()];
        // Nothing from outside speaks for the agent's own roles.
        if sender != system.agent(schema.sender) || *sender == **me {
            let role = system.protocol.roles[schema.sender];
            return wrong_party(format!(
                "`{}` comes from the `{role}` of `{}`, not from a peer called `{}`",
                schema.name,
                system.name,
                excerpt(&sender)
            ));
        }
        self.accept(&system, &instance)
    }

    fn take_json(&mut self, item: json::Item) -> Result<(), Refusal> {
        let system = self.directory.system(&item.meta.system)?.clone();
        let instance = item.into_instance(system.protocol, system.id)?;
        let schema = &system.protocol.messages[instance.message()];
        let sender = system
            .peer(schema.sender)
            .filter(|&peer| peer != super::directory::MYSELF);
        if sender.is_none_or(|peer| self.directory.peers[peer].codec != Codec::Json) {
            let text = format!(
                "JSON names no sender, and `{}` is not a peer with `codec = \"json\"`",
                system.agent(schema.sender)
            );
            return Err(Refusal::new(Reason::WrongParty, schema.name, text));
        }
        self.accept(&system, &instance)
    }

    pub(super) fn take_own(&mut self, instance: &Instance) {
        let system = self.directory.systems[instance.system()].clone();
        let result = self.accept(&system, instance);
        self.report(&self.directory.myself().clone(), result);
    }

    /// Gives an instance to each of the agent's roles that it is for.
    fn accept(&mut self, system: &Arc<System>, instance: &Instance) -> Result<(), Refusal> {
        let schema = &system.protocol.messages[instance.message()];
        let mut parts = self.parts_in(system);
        parts.retain(|part| {
            self.parts[*part].role != schema.sender
                && schema.recipients.contains(&self.parts[*part].role)
        });
        if parts.is_empty() {
            let text = format!(
                "`{}` has no role in `{}` that receives `{}`",
                self.directory.myself(),
                system.name,
                schema.name
            );
            return Err(Refusal::new(Reason::WrongParty, schema.name, text));
        }
        let mut result = Ok(());
        for part in parts {
            match self.adapters[part].receive(instance.clone()) {
                Ok(change) if change.instances.is_empty() => self.counts.duplicates += 1,
                Ok(change) => {
                    self.counts.received += 1;
                    self.note(part, change);
                }
                Err(refusal) => result = Err(refusal),
            }
        }
        result
    }

    /// A refusal is answered whether or not that was asked for, but an error never is.
    fn answer(&mut self, to: &Address, message: Option<&Message>, result: Result<(), Refusal>) {
        let refusal = self.report(to, result);
        let label = message
            .and_then(|message| message.get("reply-with"))
            .filter(|label| !label.is("nil"));
        let is_error = message.is_some_and(|message| message.is("error") || message.is("sorry"));
        if !is_error && (label.is_some() || refusal.is_some()) {
            let receiver = message
                .and_then(|message| kqml::text(message, "sender"))
                .map(SmolStr::from);
            self.journal.answers.push(Answer {
                to: to.clone(),
                receiver,
                label: label.cloned(),
                refusal,
            });
        }
    }

    fn report(
        &mut self,
        from: &impl std::fmt::Display,
        result: Result<(), Refusal>,
    ) -> Option<Refusal> {
        result.err().inspect(|refusal| {
            self.counts.rejected += 1;
            tracing::warn!(agent = &**self.directory.myself(), %from, reason = ?refusal.reason(), "rejected a message: {refusal}");
        })
    }
}
