//! Takes packets in: finds each message's system, checks who sent it, and prepares the answer.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::directory::{MYSELF, System};
use super::guard::check_sender;
use super::state::{Phase, State};
use super::task::Task;
use crate::adapter::{Instance, Reason, Refusal};
use crate::codec::{json, kqml, unreadable};
use crate::config::Codec;
use crate::kqml::{Expr, Message};
use crate::text::{excerpt, one_line};
use crate::transport::{Address, Hold, Packet, Ration};

/// A message that has been read, and awaits the judgement of the roles that it is for.
pub(super) struct Arrival {
    source: Source,
    system: Arc<System>,
    instance: Instance,
    parts: SmallVec<[usize; 2]>,
}

enum Source {
    Kqml(Answer),
    Json(Address),
    /// Another role of this agent, through the task with this number.
    Myself(Box<Task>),
}

/// An acknowledgement or refusal that is owed.
pub(super) struct Answer {
    pub(super) to: Address,
    pub(super) receiver: Option<SmolStr>,
    pub(super) label: Option<Expr>,
    pub(super) refusal: Option<Refusal>,
    /// Keeps the way back open, on a transport that would close it.
    _hold: Hold,
    ration: Ration,
}

impl Arrival {
    /// What must be in memory to judge it.
    pub(super) fn needs(&self) -> impl Iterator<Item = (usize, &Instance)> {
        self.parts.iter().map(|&part| (part, &self.instance))
    }
}

impl Source {
    fn kqml(packet: &Packet, message: Option<&Message>) -> Self {
        Self::Kqml(Answer {
            to: packet.from.clone(),
            _hold: packet.hold.clone(),
            ration: packet.ration.clone(),
            receiver: message
                .and_then(|message| kqml::text(message, "sender"))
                .map(SmolStr::from),
            label: message
                .and_then(|message| message.get("reply-with"))
                .filter(|label| !label.is("nil"))
                .cloned(),
            refusal: None,
        })
    }
}

impl State {
    /// What belongs to no protocol is left in `others`, for the router.
    pub(super) fn read(
        &mut self,
        packet: &Packet,
        arrivals: &mut Vec<Arrival>,
        others: &mut Vec<Message>,
    ) {
        if json::recognises(&packet.bytes) {
            for item in json::items(&packet.bytes) {
                let instance = item.and_then(|item| self.read_json(packet, item));
                arrivals.extend(self.arrival(Source::Json(packet.from.clone()), instance));
            }
            return;
        }
        for message in crate::kqml::messages(&packet.bytes) {
            match message {
                Ok(message) if kqml::is_instance(&message) => {
                    let instance = self.read_tell(packet, &message);
                    arrivals.extend(self.arrival(Source::kqml(packet, Some(&message)), instance));
                }
                Ok(message) if is_answer(&message) => {
                    let sender = kqml::text(&message, "sender");
                    if let Some(Err(refusal)) = sender.as_ref().map(|it| check_sender(packet, it)) {
                        self.reject(&packet.from, &refusal);
                        continue;
                    }
                    // The facilitator's word that a peer is absent is not that peer's refusal.
                    if !self.take_answer(&message, |peer| {
                        sender.as_ref().is_none_or(|sender| sender == peer)
                            && packet.speaks_for(peer)
                    }) {
                        others.push(message);
                    }
                }
                Ok(message) => others.push(message),
                // An error is never answered with an error.
                Err(error) if error.beginning().is_some_and(is_answer) => {
                    self.reject(&packet.from, &unreadable(error.to_string()));
                }
                Err(error) => self.conclude(
                    Source::kqml(packet, error.beginning()),
                    Err(unreadable(error.to_string())),
                ),
            }
        }
    }

    fn read_tell(&mut self, packet: &Packet, message: &Message) -> Result<Instance, Refusal> {
        let required = |name| {
            kqml::text(message, name)
                .ok_or_else(|| unreadable(format!("the message has no `:{name}`")))
        };
        let sender = required("sender")?;
        check_sender(packet, &sender)?;
        let wrong_party = |text| Err(Refusal::new(Reason::WrongParty, "", text));
        let me = self.directory.myself();
        if let Some(receiver) =
            kqml::text(message, "receiver").filter(|receiver| **receiver != **me)
        {
            return wrong_party(format!("this is `{me}`, not `{}`", excerpt(&receiver)));
        }
        let system = self.directory.system(&required("system")?)?;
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
        let instance = kqml::read_content(message, system.protocol, system.id)?;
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
        self.keep_connection(packet, &instance);
        Ok(instance)
    }

    fn read_json(&mut self, packet: &Packet, item: json::Item) -> Result<Instance, Refusal> {
        let system = self.directory.system(&item.meta.system)?;
        let instance = item.into_instance(system.protocol, system.id)?;
        let schema = &system.protocol.messages[instance.message()];
        let sender = system.peer(schema.sender).filter(|&peer| peer != MYSELF);
        if sender.is_none_or(|peer| self.directory.peers[peer].codec != Codec::Json) {
            let text = format!(
                "JSON names no sender, and `{}` is not a peer with `codec = \"json\"`",
                system.agent(schema.sender)
            );
            return Err(Refusal::new(Reason::WrongParty, schema.name, text));
        }
        check_sender(packet, system.agent(schema.sender))?;
        self.keep_connection(packet, &instance);
        Ok(instance)
    }

    pub(super) fn read_own(&mut self, task: Task) -> Option<Arrival> {
        let instance = task.subject()?.clone();
        self.arrival(Source::Myself(Box::new(task)), Ok(instance))
    }

    fn arrival(&mut self, source: Source, instance: Result<Instance, Refusal>) -> Option<Arrival> {
        let addressed = instance.and_then(|instance| {
            let system = self.directory.systems[instance.system()].clone();
            let schema = &system.protocol.messages[instance.message()];
            let mut parts = self.parts_in(&system);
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
            if let Some(peer) = self
                .overwhelming_peer(&system)
                .filter(|_| matches!(source, Source::Kqml(_)))
            {
                let text = format!(
                    "`{}` takes no more in `{}` until `{}` answers",
                    self.directory.myself(),
                    system.name,
                    self.directory.peers[peer].name
                );
                return Err(Refusal::new(Reason::Busy, schema.name, text));
            }
            Ok((system, instance, parts))
        });
        match addressed {
            // Without an answer the sender tries again later.
            Ok(_) if matches!(source, Source::Kqml(_)) && self.phase != Phase::Running => None,
            Ok((system, instance, parts)) => Some(Arrival {
                source,
                system,
                instance,
                parts,
            }),
            Err(refusal) => {
                self.conclude(source, Err(refusal));
                None
            }
        }
    }

    /// Gives a message to each of the agent's roles that it is for. Its enactments must be in memory.
    pub(super) fn judge(
        &mut self,
        Arrival {
            source,
            system,
            instance,
            parts,
        }: Arrival,
    ) {
        let (protocol, keys) = (
            system.protocol.name,
            instance.bindings(system.protocol).keys(),
        );
        let _span =
            tracing::info_span!("reception", protocol, system = &*system.name, keys = %one_line(&keys)).entered();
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
        self.conclude(source, result);
    }

    /// Sets a message aside because the store cannot be read. A peer will send it again.
    pub(super) fn postpone(&mut self, arrival: Arrival, error: &crate::Error) {
        tracing::error!(agent = &**self.directory.myself(), %error, "a message was not judged, since its enactment cannot be read");
        if let Source::Myself(task) = arrival.source {
            self.fail(*task, error);
        }
    }

    /// A refusal is answered whether or not that was asked for.
    fn conclude(&mut self, source: Source, result: Result<(), Refusal>) {
        match (source, result.err()) {
            (Source::Kqml(answer), refusal) => {
                if let Some(refusal) = &refusal {
                    self.reject(&answer.to, refusal);
                }
                let has_label = answer.label.is_some();
                if refusal
                    .as_ref()
                    .map_or(has_label, |_| answer.ration.allows(has_label))
                {
                    self.journal.answers.push(Answer { refusal, ..answer });
                }
            }
            (Source::Json(from), Some(refusal)) => self.reject(&from, &refusal),
            (Source::Json(_), None) => {}
            (Source::Myself(task), None) => self.journal.end(task.id),
            (Source::Myself(task), Some(refusal)) => {
                self.reject(&"another of its roles", &refusal);
                self.park(*task, refusal.to_string());
            }
        }
    }
}

fn is_answer(message: &Message) -> bool {
    message.is("reply") || message.is("error") || message.is("sorry")
}
