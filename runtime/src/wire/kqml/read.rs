//! Sorts the KQML of a packet into a protocol's messages, answers to ours, and the rest.

use std::ops::Range;
use std::sync::Arc;

use super::skim::{self, Heading};
use super::text::{self, BUSY, MAY_DISAGREE, OTHER_VERSION, UNKNOWN_SYSTEM, text};
use crate::adapter::{Instance, Reason, Refusal};
use crate::kqml::{Expr, Lexer, Message, SyntaxError, messages};
use crate::text::{excerpt, one_line};
use crate::transport::Packet;
use crate::wire::format::{
    Codec, Item, NumberedSystem, Origin, Recipient, Reply, ReturnPath, Verdict, unreadable,
};

/// The last `tell` that was skimmed from a packet. The next one mostly has the same heading.
struct CachedHeading<'a> {
    heading: Heading<'a>,
    system: NumberedSystem<'a>,
    origin: Arc<Origin>,
}

#[derive(Clone, Copy)]
struct PacketReader<'a> {
    packet: &'a Arc<Packet>,
    to: &'a dyn Recipient,
}

pub(super) fn packet(packet: &Arc<Packet>, to: &dyn Recipient, items: &mut Vec<Item>) {
    let (reader, size) = (PacketReader { packet, to }, packet.bytes.len());
    let (mut messages, mut last) = (messages(&packet.bytes), None);
    loop {
        let start = size - messages.unread();
        let reply = |lexer: &mut _| skim::reply(lexer).filter(|it| packet.speaks_for(it.0));
        let item = if let Some(item) = messages.skim(|it| reader.skim_tell(it, &mut last, items)) {
            item
        } else if let Some((sender, labels)) = messages.skim(reply) {
            Item::Reply(Reply {
                sender: Some(sender.into()),
                labels,
                verdict: Verdict::Accepted,
                place: start..size - messages.unread(),
            })
        } else if let Some(message) = messages.next() {
            reader.sort(message, start..size - messages.unread(), items)
        } else {
            return;
        };
        items.push(item);
    }
}

/// What reads a `tell` returns it, and adds its trace context to the `items` before it.
impl<'a> PacketReader<'a> {
    fn skim_tell(
        self,
        lexer: &mut Lexer<'a>,
        last: &mut Option<CachedHeading<'a>>,
        items: &mut Vec<Item>,
    ) -> Option<Item> {
        let heading = skim::heading(lexer, last.as_ref().map(|it| &it.heading))?;
        if !last.as_ref().is_some_and(|it| it.heading.is(&heading)) {
            let names = [heading.receiver, heading.system, heading.ontology].map(Some);
            *last = Some(CachedHeading {
                heading,
                system: self.check_heading(heading.sender, names).ok()?,
                origin: self.origin(Some(heading.sender), true),
            });
        }
        let CachedHeading { system, origin, .. } = last.as_ref()?;
        let label = skim::label(lexer)?;
        let instance = skim::content(lexer, system.1, system.0)?;
        skim::end(lexer, |it| items.push(Item::Trace(instance.clone(), it)))?;
        let path = return_path(origin.clone(), Some(label));
        Some(Item::Message(path, Ok(instance)))
    }

    fn sort(
        self,
        message: Result<Message, SyntaxError>,
        place: Range<usize>,
        items: &mut Vec<Item>,
    ) -> Item {
        match message {
            Ok(message) if text::is_instance(&message) => {
                let read = self.read_tell(&message);
                if let (Ok(instance), Some(context)) = (&read, text::read_trace(&message)) {
                    items.push(Item::Trace(instance.clone(), context));
                }
                Item::Message(self.path_of(Some(&message)), read)
            }
            Ok(message) if is_answer(&message) => {
                let sender = text(&message, "sender");
                match sender.as_ref().map(|it| self.packet.check_sender(it)) {
                    Some(Err(refusal)) => Item::Message(self.path_of(Some(&message)), Err(refusal)),
                    _ => Item::Reply(Reply {
                        sender: sender.map(Into::into),
                        labels: text::labels(&message).collect(),
                        verdict: verdict(&message),
                        place,
                    }),
                }
            }
            Ok(message) => Item::Other(message),
            Err(error) => {
                let path = self.path_of(error.beginning());
                Item::Message(path, Err(unreadable(error.to_string())))
            }
        }
    }

    fn origin(self, sender: Option<&str>, takes_answers: bool) -> Arc<Origin> {
        Arc::new(Origin {
            packet: self.packet.clone(),
            codec: Codec::Kqml,
            sender: sender.map(Into::into),
            takes_answers,
        })
    }

    /// An answer is never answered, or two agents could complain to each other for ever.
    fn path_of(self, message: Option<&Message>) -> ReturnPath {
        let sender = message.and_then(|it| text(it, "sender"));
        let origin = self.origin(sender.as_deref(), !message.is_some_and(is_answer));
        return_path(origin, message.and_then(|it| it.get("reply-with")).cloned())
    }

    fn read_tell(self, message: &Message) -> Result<Instance, Refusal> {
        let sender = text(message, "sender").ok_or_else(|| missing("sender"))?;
        let names = ["receiver", "system", "ontology"].map(|it| text(message, it));
        let (system, protocol) =
            self.check_heading(&sender, names.each_ref().map(Option::as_deref))?;
        text::read_content(message, protocol, system)
    }

    fn check_heading(
        self,
        sender: &str,
        [receiver, system, ontology]: [Option<&str>; 3],
    ) -> Result<NumberedSystem<'a>, Refusal> {
        self.packet.check_sender(sender)?;
        if let Some(receiver) = receiver.filter(|it| *it != self.to.name()) {
            let text = format!("this is `{}`, not `{}`", self.to.name(), excerpt(&receiver));
            return Err(Refusal::new(Reason::WrongParty, "", text));
        }
        let name = system.ok_or_else(|| missing("system"))?;
        let (system, protocol) = self.to.find_system(name)?;
        match ontology.filter(|it| *it != protocol.name) {
            Some(other) => Err(unreadable(format!(
                "the system `{name}` enacts `{}`, not `{}`",
                protocol.name,
                excerpt(&other)
            ))),
            None => Ok((system, protocol)),
        }
    }
}

fn return_path(origin: Arc<Origin>, label: Option<Expr>) -> ReturnPath {
    let label = label.filter(|label| !label.is("nil"));
    ReturnPath { origin, label }
}

fn verdict(answer: &Message) -> Verdict {
    let comment = || one_line(&text(answer, "comment").unwrap_or_default());
    match answer.get("code") {
        _ if answer.is("reply") => Verdict::Accepted,
        Some(code) if code.is(BUSY) => Verdict::Busy,
        Some(code) if code.is(UNKNOWN_SYSTEM) => Verdict::UnknownSystem(comment()),
        Some(code) if code.is(OTHER_VERSION) => Verdict::OtherVersion(comment()),
        None if comment().ends_with(MAY_DISAGREE) => Verdict::OtherVersion(comment()),
        _ => Verdict::Refused(comment()),
    }
}

fn missing(parameter: &str) -> Refusal {
    unreadable(format!("the message has no `:{parameter}`"))
}

fn is_answer(message: &Message) -> bool {
    message.is("reply") || message.is("error") || message.is("sorry")
}
