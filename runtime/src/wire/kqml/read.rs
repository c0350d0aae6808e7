//! Sorts the KQML of a packet into a protocol's messages, answers to ours, and the rest.

use std::ops::Range;
use std::sync::Arc;

use super::answers::{self, is_answer};
use super::run::{self, ParsedRun};
use super::skim::{self, Heading};
use super::text::{self, text};
use crate::adapter::{Reason, Refusal};
use crate::kqml::{Expr, Lexer, Message, SyntaxError, messages};
use crate::text::excerpt;
use crate::transport::Packet;
use crate::wire::format::{
    Codec, Item, Label, NumberedSystem, Numbers, Origin, Recipient, Reply, ReturnPath, Verdict,
    unreadable,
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
        } else if let Some(item) = messages.skim(|it| reader.skim_run(it)) {
            item
        } else if let Some((sender, labels)) = messages.skim(reply) {
            Item::Reply(Reply {
                sender: Some(sender.into()),
                labels,
                verdict: Verdict::Accepted,
                place: start..size - messages.unread(),
            })
        } else if let Some(message) = messages.next() {
            let place = start..size - messages.unread();
            match message {
                Ok(run) if run::is_run(&run) => {
                    let size = packet.bytes[place].trim_ascii_start().len();
                    reader.read_run(&run, size, items);
                    continue;
                }
                message => reader.sort(message, place, items),
            }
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
            *last = Some(CachedHeading {
                heading,
                system: self.system_of(&heading)?,
                origin: self.origin(Some(heading.sender), true),
            });
        }
        let CachedHeading { system, origin, .. } = last.as_ref()?;
        let label = skim::label(lexer)?;
        let instance = skim::content(lexer, system.1, system.0)?;
        skim::end(lexer, |it| items.push(Item::Trace(instance.clone(), it)))?;
        let path = return_path(origin.clone(), Some(label));
        Some(Item::message(path, Ok(instance)))
    }

    fn skim_run(self, lexer: &mut Lexer<'a>) -> Option<Item> {
        let heading = skim::heading_after(lexer.pass("(")?.pass(run::PERFORMATIVE)?)?;
        let (first, instances) = run::skim_rows(lexer, self.system_of(&heading)?)?;
        let path = numbered(self.origin(Some(heading.sender), true), first);
        Some(Item::Messages(path, Ok(instances.into())))
    }

    fn system_of(self, heading: &Heading<'_>) -> Option<NumberedSystem<'a>> {
        let names = [heading.receiver, heading.system, heading.ontology].map(Some);
        self.check_heading(heading.sender, names).ok()
    }

    fn read_run(self, run: &Message, size: usize, items: &mut Vec<Item>) {
        let path = self.path_of(Some(run));
        match ParsedRun::of(run, size) {
            Ok(parsed) => {
                let system = self.read_heading(run);
                let item =
                    |(number, read)| Item::message(numbered(path.origin.clone(), number), read);
                items.extend(parsed.read(&system).map(item));
            }
            Err(refusal) => items.push(Item::message(path, Err(refusal))),
        }
    }

    fn sort(
        self,
        message: Result<Message, SyntaxError>,
        place: Range<usize>,
        items: &mut Vec<Item>,
    ) -> Item {
        match message {
            Ok(message) if text::is_instance(&message) => {
                let system = self.read_heading(&message);
                let read = system.and_then(|it| text::read_content(&message, it));
                if let (Ok(instance), Some(context)) = (&read, text::read_trace(&message)) {
                    items.push(Item::Trace(instance.clone(), context));
                }
                Item::message(self.path_of(Some(&message)), read)
            }
            Ok(message) if is_answer(&message) => {
                let sender = text(&message, "sender");
                match sender.as_ref().map(|it| self.packet.check_sender(it)) {
                    Some(Err(refusal)) => Item::message(self.path_of(Some(&message)), Err(refusal)),
                    _ => Item::Reply(Reply {
                        sender: sender.map(Into::into),
                        labels: answers::labels(&message),
                        verdict: answers::verdict(&message),
                        place,
                    }),
                }
            }
            Ok(message) => Item::Other(message),
            Err(error) => {
                let path = self.path_of(error.beginning());
                Item::message(path, Err(unreadable(error.to_string())))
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

    fn read_heading(self, message: &Message) -> Result<NumberedSystem<'a>, Refusal> {
        let sender = text(message, "sender").ok_or_else(|| missing("sender"))?;
        let names = ["receiver", "system", "ontology"].map(|it| text(message, it));
        self.check_heading(&sender, names.each_ref().map(Option::as_deref))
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
    let label = label.filter(|label| !label.is("nil")).map(Label::Named);
    ReturnPath { origin, label }
}

/// That of a message in a run.
fn numbered(origin: Arc<Origin>, number: u64) -> ReturnPath {
    let (first, last) = (number, number);
    let label = Some(Label::Numbered(Numbers { first, last }));
    ReturnPath { origin, label }
}

fn missing(parameter: &str) -> Refusal {
    unreadable(format!("the message has no `:{parameter}`"))
}
