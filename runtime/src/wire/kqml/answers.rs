//! The text of the `reply` or `error` that answers one or more messages.

use std::fmt::Write;
use std::sync::Arc;

use super::run;
use super::text::{MAY_DISAGREE, label_number, open, text};
use crate::adapter::{Reason, Refusal};
use crate::kqml::{Expr, Message, write_string};
use crate::text::one_line;
use crate::wire::format::{Answer, Label, Labels, Origin, Verdict};

/// The `:code` of a refusal that may pass, as systems can be added while an agent runs.
const UNKNOWN_SYSTEM: &str = "unknown-system";
/// The `:code` of one that will pass.
const BUSY: &str = "busy";
/// The `:code` of one that may pass when the recipient has another version of the protocol.
const OTHER_VERSION: &str = "other-version";

/// How many labels one acknowledgement lists, and how long each may be beside others.
const LABELS: usize = 64;
const SHORT_LABEL: usize = 32;
/// It lists no more once it has this many bytes, so that its datagram is not fragmented.
const FULL: usize = 1024;

/// Writes the first of some answers, and any after it that can share its text. Returns how many
/// it has dealt with.
pub(super) fn write(out: &mut String, sender: &str, answers: &[Answer]) -> usize {
    let Some((first, rest)) = answers.split_first() else {
        return 0;
    };
    let (origin, refusal) = (&first.path.origin, first.refusal.as_ref());
    let performative = if refusal.is_some() { "error" } else { "reply" };
    let start = out.len();
    open(out, performative, sender, origin.sender.as_deref());
    let alike = rest
        .iter()
        .take_while(|it| is_alike(origin, &it.path.origin));
    let mut count = 1;
    match &first.path.label {
        Some(Label::Numbered(numbers)) => {
            let (mut numbers, words) = (*numbers, refusal.map(wording));
            let joins = |it: &&Answer| {
                it.refusal.as_ref().map(wording) == words
                    && matches!(it.path.label, Some(Label::Numbered(next)) if numbers.extend(next))
            };
            count += alike.take_while(joins).count();
            run::write_range(out, numbers);
        }
        Some(Label::Named(label)) => {
            out.push_str(" :in-reply-to ");
            label.write(out);
            if listable(first).is_some() {
                for label in alike.map_while(listable).take(LABELS - 1) {
                    if out.len() - start >= FULL {
                        break;
                    }
                    out.push_str(if count == 1 { " :also (" } else { " " });
                    label.write(out);
                    count += 1;
                }
            }
            if count > 1 {
                out.push(')');
            }
            if refusal.is_none() && run::is_offer(label) {
                out.push_str(run::ACCEPTANCE);
            }
        }
        None => {}
    }
    if let Some((code, comment)) = refusal.map(wording) {
        if let Some(code) = code {
            _ = write!(out, " :code {code}");
        }
        out.push_str(" :comment ");
        write_string(out, &comment);
    }
    out.push_str(")\n");
    count
}

/// Whether answers to both go to the same agent by the same way.
fn is_alike(one: &Arc<Origin>, other: &Arc<Origin>) -> bool {
    Arc::ptr_eq(one, other) || (one.packet.from == other.packet.from && one.sender == other.sender)
}

/// The label of an acknowledgement that can be listed with others.
fn listable(answer: &Answer) -> Option<&Expr> {
    match (&answer.path.label, &answer.refusal) {
        (Some(Label::Named(label)), None) if label.as_word()?.len() < SHORT_LABEL => Some(label),
        _ => None,
    }
}

/// Its `:code` and its `:comment`.
fn wording(refusal: &Refusal) -> (Option<&'static str>, String) {
    let code = match refusal.reason() {
        _ if refusal.needs_upgrade() => Some(OTHER_VERSION),
        Reason::UnknownSystem => Some(UNKNOWN_SYSTEM),
        Reason::Busy => Some(BUSY),
        _ => None,
    };
    (code, one_line(refusal))
}

pub(super) fn is_answer(message: &Message) -> bool {
    message.is("reply") || message.is("error") || message.is("sorry")
}

/// What a `reply`, `error` or `sorry` answers.
pub(super) fn labels(answer: &Message) -> Labels {
    run::labels(answer).unwrap_or_else(|| {
        let also = answer.get("also").and_then(Expr::as_list);
        let also = also.filter(|_| answer.is("reply")).unwrap_or_default();
        let labels = answer.get("in-reply-to").into_iter().chain(also);
        Labels::Named {
            labels: (labels.filter_map(|label| label_number(label.as_word()?))).collect(),
            accepts_runs: run::is_acceptance(answer),
        }
    })
}

pub(super) fn verdict(answer: &Message) -> Verdict {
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
