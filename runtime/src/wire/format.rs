//! What a wire format must do, and the words in which it speaks with the agent.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::kqml::MAX_MESSAGES;
use super::trace::TraceContext;
use crate::adapter::{Instance, Reason, Refusal};
use crate::kqml::{Expr, Message};
use crate::schema::Protocol;
use crate::text::excerpt;
use crate::transport::Packet;

/// The format in which an agent is sent messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Codec {
    /// KQML, with acknowledgements.
    #[default]
    Kqml,
    /// The JSON of Python's `bspl` package, which has none.
    Json,
}

/// A way to write messages as text, and to read them.
pub(crate) trait Format: Send {
    /// Whether a packet is in this format.
    fn recognises(&self, packet: &[u8]) -> bool;

    /// Reads all that a packet holds. A faulty message spoils no other.
    fn decode(&self, packet: &Arc<Packet>, to: &dyn Recipient, items: &mut Vec<Item>);

    /// Writes one message.
    fn encode(&mut self, envelope: &Envelope<'_>, out: &mut String);

    /// How many bytes `encode` would write, if the message can go in runs that have this size.
    fn size_for_runs(&mut self, _envelope: &Envelope<'_>, _size: usize) -> Option<usize> {
        None
    }

    /// What stands before, between and after the messages of a packet.
    fn punctuation(&self) -> [&'static str; 3];

    /// Whether a recipient answers each message.
    fn has_answers(&self) -> bool {
        false
    }

    /// Writes the first of some answers, and any after it that can share its text. Returns how
    /// many it has dealt with.
    fn encode_answers(&self, sender: &str, answers: &[Answer], out: &mut String) -> usize;
}

/// An instance on its way to one agent.
pub(crate) struct Envelope<'a> {
    /// What the answer will cite.
    pub(crate) label: u64,
    pub(crate) sender: &'a str,
    pub(crate) receiver: &'a str,
    pub(crate) system: &'a str,
    pub(crate) protocol: &'a Protocol,
    pub(crate) instance: &'a Instance,
    /// A format that has no place for it leaves it out.
    pub(crate) trace: Option<&'a TraceContext>,
    /// Whether the receiver is asked if it reads runs.
    pub(crate) offers_runs: bool,
}

/// What a format needs to know of the agent that it reads for.
pub(crate) trait Recipient {
    fn name(&self) -> &str;

    fn find_system(&self, name: &str) -> Result<NumberedSystem<'_>, Refusal>;
}

/// The number by which instances name a system, and its protocol.
pub(crate) type NumberedSystem<'a> = (usize, &'a Protocol);

/// One of the things that a packet holds.
pub(crate) enum Item {
    /// A protocol's message, or what is wrong with it. If the path has a number, the messages with
    /// the next numbers may follow.
    Messages(ReturnPath, Result<Instances, Refusal>),
    /// The trace context of the next item, which is this message.
    Trace(Instance, TraceContext),
    Reply(Reply),
    /// KQML that belongs to no protocol.
    Other(Message),
}

pub(crate) type Instances = SmallVec<[Instance; 1]>;

impl Item {
    #[inline]
    pub(super) fn message(path: ReturnPath, read: Result<Instance, Refusal>) -> Self {
        Self::Messages(path, read.map(|it| [it].into()))
    }
}

/// What the messages of one sender in one packet share.
pub(crate) struct Origin {
    pub(crate) packet: Arc<Packet>,
    pub(crate) codec: Codec,
    /// `None` if the message does not say.
    pub(crate) sender: Option<SmolStr>,
    /// Whether anything may be sent back.
    pub(crate) takes_answers: bool,
}

/// Where the answer to one message goes.
#[derive(Clone)]
pub(crate) struct ReturnPath {
    pub(crate) origin: Arc<Origin>,
    /// Present if the sender awaits an answer.
    pub(crate) label: Option<Label>,
}

/// What an answer cites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Named(Expr),
    /// One message of a run or, once their answers have been joined, several.
    Numbered(Numbers),
}

/// Those of consecutive messages in runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Numbers {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl Numbers {
    /// Takes on the numbers that come next, if one answer can cite them all. Returns whether it has.
    #[inline]
    pub(super) fn extend(&mut self, next: Self) -> bool {
        let fits = next.first == self.last + 1 && next.last - self.first < MAX_MESSAGES;
        if fits {
            self.last = next.last;
        }
        fits
    }
}

/// An acknowledgement or refusal that is owed.
pub(crate) struct Answer {
    pub(crate) path: ReturnPath,
    pub(crate) refusal: Option<Refusal>,
}

/// A peer's answer to messages of ours, unless the labels turn out to be none of ours.
pub(crate) struct Reply {
    pub(crate) sender: Option<SmolStr>,
    pub(crate) labels: Labels,
    pub(crate) verdict: Verdict,
    /// Where it stands in its packet.
    pub(crate) place: Range<usize>,
}

/// The messages that a reply is about.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Labels {
    /// Some that were sent by themselves.
    Named {
        labels: Vec<u64>,
        accepts_runs: bool,
    },
    Numbered(Numbers),
    /// None, since its sender has not understood the run that begins with this number.
    UnreadRun(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Accepted,
    /// The peer has too much to do in that system for now.
    Busy,
    /// With the peer's words. It may be about to add the system.
    UnknownSystem(String),
    /// With the peer's words. Its version of the protocol cannot take the message.
    OtherVersion(String),
    /// With the peer's words.
    Refused(String),
}

impl ReturnPath {
    /// Makes it the path of the next message in its run.
    #[inline]
    pub(crate) fn advance(&mut self) {
        if let Some(Label::Numbered(numbers)) = &mut self.label {
            (numbers.first, numbers.last) = (numbers.last + 1, numbers.last + 1);
        }
    }

    /// The answer that is owed, if any. A refusal is sent whether or not that was asked for.
    pub(crate) fn answer(&self, refusal: Option<Refusal>) -> Option<Answer> {
        let is_owed = match refusal {
            Some(_) => self.origin.takes_answers,
            None => self.label.is_some(),
        };
        is_owed.then(|| Answer {
            path: self.clone(),
            refusal,
        })
    }
}

impl Answer {
    /// Whether it may be written, which may use up some of its packet's budget. Only the
    /// acknowledgement of a `tell` is free, since it is never larger than what it answers.
    pub(crate) fn is_affordable(&self) -> bool {
        let (label, budget) = (&self.path.label, &self.path.origin.packet.error_budget);
        matches!((label, &self.refusal), (Some(Label::Named(_)), None))
            || budget.allows(label.is_some())
    }

    /// How many messages it answers.
    pub(crate) fn messages(&self) -> u64 {
        match self.path.label {
            Some(Label::Numbered(it)) => it.last - it.first + 1,
            _ => 1,
        }
    }

    /// Makes it acknowledge another message too, if that is the next of its run. Returns whether
    /// it has.
    #[inline]
    pub(crate) fn absorb(&mut self, next: &ReturnPath) -> bool {
        let (Some(Label::Numbered(numbers)), Some(Label::Numbered(further))) =
            (&mut self.path.label, &next.label)
        else {
            return false;
        };
        self.refusal.is_none()
            && Arc::ptr_eq(&self.path.origin, &next.origin)
            && numbers.extend(*further)
    }

    /// The packet of a message that was turned away for now, if no label lets the answer name it.
    pub(crate) fn packet_to_resend(&self) -> Option<&Packet> {
        let is_busy = self.refusal.as_ref()?.reason() == Reason::Busy;
        (is_busy && self.path.label.is_none()).then_some(&self.path.origin.packet)
    }
}

impl Packet {
    /// Fails unless its messages may have this sender.
    pub(crate) fn check_sender(&self, sender: &str) -> Result<(), Refusal> {
        if self.speaks_for(sender) {
            return Ok(());
        }
        let name = excerpt(&sender);
        let text = format!("this connection has not proved the name `{name}`");
        Err(Refusal::new(Reason::WrongParty, "", text))
    }
}

/// A refusal of something that could not be read as far as its message's name.
pub(super) fn unreadable(why: impl Into<String>) -> Refusal {
    Refusal::new(Reason::Malformed, "", why.into())
}
