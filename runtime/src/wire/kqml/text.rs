//! The text of a `tell`, and of the answers to it.

use std::borrow::Cow;
use std::fmt::Write;

use super::values::{read_value, write_value};
use crate::adapter::{Instance, Reason, Refusal};
use crate::kqml::{Expr, Message, write_keyword, write_string, write_word};
use crate::schema::Protocol;
use crate::text::one_line;
use crate::value::Value;
use crate::wire::format::{Envelope, unreadable};
use crate::wire::trace::TraceContext;

/// The `:code` of a refusal that may pass, as systems can be added while an agent runs.
pub(super) const UNKNOWN_SYSTEM: &str = "unknown-system";
/// The `:code` of one that will pass.
pub(super) const BUSY: &str = "busy";
/// The `:code` of one that may pass when the recipient has another version of the protocol.
pub(super) const OTHER_VERSION: &str = "other-version";
/// The first release has no such code, and ends its `:comment` so instead.
pub(super) const MAY_DISAGREE: &str = "may disagree)";

/// What stands before the receiver, before the label, and before each value, in every `tell` of one
/// message in one system.
pub(super) struct Template {
    opening: String,
    heading: String,
    content: String,
    /// Each keyword, with the default for which it is left out.
    pieces: Vec<(String, Option<Value>)>,
}

impl Template {
    pub(super) fn new(envelope: &Envelope<'_>) -> Self {
        let (protocol, mut heading) = (envelope.protocol, String::new());
        let mut opening = String::new();
        open(&mut opening, "tell", envelope.sender, None);
        opening.push_str(" :receiver ");
        heading.push_str(" :language bspl :ontology ");
        write_word(&mut heading, &protocol.name);
        heading.push_str(" :system ");
        write_word(&mut heading, envelope.system);
        heading.push_str(" :reply-with m");

        let message = &protocol.messages[envelope.instance.message()];
        let mut content = " :content (".to_owned();
        write_word(&mut content, &message.name);
        let pieces = message.carried().map(|parameter| {
            let (parameter, mut text) = (&protocol.parameters[parameter], " ".to_owned());
            write_keyword(&mut text, &parameter.name);
            text.push(' ');
            (text, parameter.default_value().cloned())
        });
        let pieces = pieces.collect();
        Self {
            opening,
            heading,
            content,
            pieces,
        }
    }

    pub(super) fn fill(&self, out: &mut String, envelope: &Envelope<'_>) {
        let (label, instance) = (envelope.label, envelope.instance);
        out.push_str(&self.opening);
        write_word(out, envelope.receiver);
        out.push_str(&self.heading);
        out.push_str(itoa::Buffer::new().format(label));
        out.push_str(&self.content);
        for ((keyword, default), value) in self.pieces.iter().zip(instance.values.iter()) {
            if default.as_ref() != Some(value) {
                out.push_str(keyword);
                write_value(out, value);
            }
        }
        match envelope.trace {
            None => out.push_str("))\n"),
            Some(trace) => write_traced_end(out, trace),
        }
    }
}

/// The context comes last, so that all the `tell`s of a system still begin alike.
fn write_traced_end(out: &mut String, trace: &TraceContext) {
    out.push_str(") :traceparent ");
    write_string(out, &trace.traceparent());
    if let Some(state) = &trace.state {
        out.push_str(" :tracestate ");
        write_string(out, state);
    }
    out.push_str(")\n");
}

/// One that is faulty counts as none.
pub(super) fn read_trace(message: &Message) -> Option<TraceContext> {
    let parent = text(message, "traceparent")?;
    TraceContext::parse(&parent, text(message, "tracestate").as_deref())
}

/// The number in a label of ours. Lisp peers send it back in capitals.
pub(super) fn label_number(label: &str) -> Option<u64> {
    label.strip_prefix(['m', 'M'])?.parse().ok()
}

/// The numbers of the labels that a `reply`, `error` or `sorry` answers.
pub(super) fn labels(answer: &Message) -> impl Iterator<Item = u64> {
    let also = answer.get("also").and_then(Expr::as_list);
    let also = also.filter(|_| answer.is("reply")).unwrap_or_default();
    let labels = answer.get("in-reply-to").into_iter().chain(also);
    labels.filter_map(|label| label_number(label.as_word()?))
}

pub(super) fn write_acknowledgement<'a>(
    out: &mut String,
    sender: &str,
    receiver: Option<&str>,
    first: &Expr,
    also: impl Iterator<Item = &'a Expr>,
) {
    open(out, "reply", sender, receiver);
    out.push_str(" :in-reply-to ");
    first.write(out);
    let mut is_listing = false;
    for label in also {
        if std::mem::replace(&mut is_listing, true) {
            out.push(' ');
        } else {
            out.push_str(" :also (");
        }
        label.write(out);
    }
    out.push_str(if is_listing { "))\n" } else { ")\n" });
}

pub(super) fn write_error(
    out: &mut String,
    sender: &str,
    receiver: Option<&str>,
    label: Option<&Expr>,
    refusal: &Refusal,
) {
    open(out, "error", sender, receiver);
    if let Some(label) = label {
        out.push_str(" :in-reply-to ");
        label.write(out);
    }
    let _ = match refusal.reason() {
        _ if refusal.needs_upgrade() => write!(out, " :code {OTHER_VERSION}"),
        Reason::UnknownSystem => write!(out, " :code {UNKNOWN_SYSTEM}"),
        Reason::Busy => write!(out, " :code {BUSY}"),
        _ => Ok(()),
    };
    out.push_str(" :comment ");
    write_string(out, &one_line(refusal));
    out.push_str(")\n");
}

#[inline]
fn open(out: &mut String, performative: &str, sender: &str, receiver: Option<&str>) {
    out.push('(');
    out.push_str(performative);
    out.push_str(" :sender ");
    write_word(out, sender);
    if let Some(receiver) = receiver {
        out.push_str(" :receiver ");
        write_word(out, receiver);
    }
}

pub(crate) fn write_content(out: &mut String, protocol: &Protocol, instance: &Instance) {
    out.push('(');
    write_word(out, &protocol.messages[instance.message()].name);
    for (name, value) in instance.bindings(protocol).named() {
        out.push(' ');
        write_keyword(out, name);
        out.push(' ');
        write_value(out, value);
    }
    out.push(')');
}

/// Whether it is a protocol's message, as opposed to other KQML, such as an answer from a history.
pub(super) fn is_instance(message: &Message) -> bool {
    message.is("tell")
        && text(message, "language").is_some_and(|language| language.eq_ignore_ascii_case("bspl"))
        && (message.get("system").is_some() || message.get("in-reply-to").is_none())
}

pub(crate) fn text<'a>(message: &'a Message, parameter: &str) -> Option<Cow<'a, str>> {
    message.get(parameter)?.as_text()
}

pub(super) fn read_content(
    message: &Message,
    protocol: &Protocol,
    system: usize,
) -> Result<Instance, Refusal> {
    let shape =
        || unreadable("`:content` must be a message's name, then pairs of `:parameter` and value");
    let content = message.get("content").and_then(Expr::as_list);
    let (name, rest) = content.and_then(<[Expr]>::split_first).ok_or_else(shape)?;
    // A sender checks its own messages, so one that does not fit is most likely of another version.
    let misfit = |refusal: Refusal| {
        refusal.of_this_version().adding(&format!(
            " (the two agents' versions of `{}` {MAY_DISAGREE}",
            protocol.name
        ))
    };
    let message = protocol
        .message_named(&name.as_text().ok_or_else(shape)?)
        .map_err(misfit)?;
    let (pairs, []) = rest.as_chunks() else {
        return Err(shape());
    };
    if !pairs
        .iter()
        .all(|[keyword, _]| keyword.as_word().is_some_and(|word| word.starts_with(':')))
    {
        return Err(shape());
    }
    let bindings = pairs.iter().map(|[keyword, value]| {
        let name = match keyword.as_text().unwrap_or_default() {
            Cow::Borrowed(keyword) => Cow::Borrowed(&keyword[1..]),
            Cow::Owned(keyword) => Cow::Owned(keyword[1..].to_owned()),
        };
        (name, value)
    });
    Instance::from_bindings(protocol, message, system, bindings, read_value).map_err(misfit)
}
