//! The text of a `tell`.

use std::borrow::Cow;

use super::run::{OFFER_DIGITS, write_label_number};
use super::values::{read_value, value_size, write_value};
use crate::adapter::{Instance, Refusal};
use crate::kqml::{Expr, Message, word_size, write_keyword, write_string, write_word};
use crate::schema::Protocol;
use crate::value::Value;
use crate::wire::format::{Envelope, NumberedSystem, unreadable};
use crate::wire::trace::TraceContext;

/// The first release has no `:code` for a message of another version, and ends its `:comment` so.
pub(super) const MAY_DISAGREE: &str = "may disagree)";

const END: &str = "))\n";

/// What stands before the receiver, before the label, and before each value, in every `tell` of one
/// message in one system.
pub(super) struct Template {
    opening: String,
    heading: String,
    content: String,
    /// Each keyword, with the default for which it is left out.
    pieces: Vec<(String, Option<Value>)>,
    /// The bytes of all but the receiver and the pieces.
    fixed_size: usize,
}

impl Template {
    pub(super) fn new(envelope: &Envelope<'_>) -> Self {
        let (protocol, mut heading) = (envelope.protocol, String::new());
        let mut opening = String::new();
        open(&mut opening, "tell", envelope.sender, None);
        opening.push_str(" :receiver ");
        write_heading(&mut heading, envelope);
        heading.push('m');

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
            fixed_size: opening.len() + heading.len() + OFFER_DIGITS + content.len() + END.len(),
            opening,
            heading,
            content,
            pieces,
        }
    }

    pub(super) fn fill(&self, out: &mut String, envelope: &Envelope<'_>) {
        out.push_str(&self.opening);
        write_word(out, envelope.receiver);
        out.push_str(&self.heading);
        write_label_number(out, envelope.label, envelope.offers_runs);
        out.push_str(&self.content);
        for (keyword, value) in self.given(envelope.instance) {
            out.push_str(keyword);
            write_value(out, value);
        }
        match envelope.trace {
            None => out.push_str(END),
            Some(trace) => write_traced_end(out, trace),
        }
    }

    /// The bytes of a `tell` that offers runs, and has no trace context.
    #[inline]
    pub(super) fn size(&self, envelope: &Envelope<'_>) -> usize {
        let mut size = self.fixed_size + word_size(envelope.receiver);
        for (keyword, value) in self.given(envelope.instance) {
            size += keyword.len() + value_size(value);
        }
        size
    }

    /// Each value that is not its parameter's default, with what stands before it.
    #[inline]
    fn given<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let pieces = self.pieces.iter().zip(instance.values.iter());
        pieces.filter_map(|((keyword, default), value)| {
            default
                .as_ref()
                .is_none_or(|it| it != value)
                .then_some((&**keyword, value))
        })
    }
}

/// Writes from after the receiver up to the label.
pub(super) fn write_heading(out: &mut String, envelope: &Envelope<'_>) {
    out.push_str(" :language bspl :ontology ");
    write_word(out, &envelope.protocol.name);
    out.push_str(" :system ");
    write_word(out, envelope.system);
    out.push_str(" :reply-with ");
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

#[inline]
pub(super) fn open(out: &mut String, performative: &str, sender: &str, receiver: Option<&str>) {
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
        && is_in_bspl(message)
        && (message.get("system").is_some() || message.get("in-reply-to").is_none())
}

pub(super) fn is_in_bspl(message: &Message) -> bool {
    text(message, "language").is_some_and(|language| language.eq_ignore_ascii_case("bspl"))
}

pub(crate) fn text<'a>(message: &'a Message, parameter: &str) -> Option<Cow<'a, str>> {
    message.get(parameter)?.as_text()
}

pub(super) fn read_content(
    message: &Message,
    system: NumberedSystem<'_>,
) -> Result<Instance, Refusal> {
    let content = message.get("content").and_then(Expr::as_list);
    let (name, rest) = (content.and_then(<[Expr]>::split_first)).ok_or_else(misshapen)?;
    let (pairs, []) = rest.as_chunks() else {
        return Err(misshapen());
    };
    let pairs = pairs.iter().map(|[keyword, value]| (keyword, value));
    read_instance(name, pairs, system)
}

/// Takes a message's name, and each parameter's keyword with its value.
pub(super) fn read_instance<'a>(
    name: &Expr,
    pairs: impl Iterator<Item = (&'a Expr, &'a Expr)> + Clone,
    (system, protocol): NumberedSystem<'_>,
) -> Result<Instance, Refusal> {
    // A sender checks its own messages, so one that does not fit is most likely of another version.
    let misfit = |refusal: Refusal| {
        refusal.of_this_version().adding(&format!(
            " (the two agents' versions of `{}` {MAY_DISAGREE}",
            protocol.name
        ))
    };
    let message = protocol
        .message_named(&name.as_text().ok_or_else(misshapen)?)
        .map_err(misfit)?;
    let is_keyword = |it: &Expr| it.as_word().is_some_and(|word| word.starts_with(':'));
    if !pairs.clone().all(|(keyword, _)| is_keyword(keyword)) {
        return Err(misshapen());
    }
    let bindings = pairs.map(|(keyword, value)| {
        let name = match keyword.as_text().unwrap_or_default() {
            Cow::Borrowed(keyword) => Cow::Borrowed(&keyword[1..]),
            Cow::Owned(keyword) => Cow::Owned(keyword[1..].to_owned()),
        };
        (name, value)
    });
    Instance::from_bindings(protocol, message, system, bindings, read_value).map_err(misfit)
}

fn misshapen() -> Refusal {
    unreadable("`:content` must be a message's name, then pairs of `:parameter` and value")
}
