//! Runs: several messages in one `tell-run`, which says once what their `tell`s would repeat.
//!
//! A sender offers runs by the way that it spells a `tell`'s label, which a peer that knows nothing
//! of them only echoes. One that does know says so in its `reply`. `docs/wire.md` has the format.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub(super) use self::read::{ParsedRun, is_run, skim_rows};
pub(in crate::wire) use self::write::RunWriter;
pub(super) use self::write::can_hold;
use crate::kqml::{Expr, Message};
use crate::wire::format::{Labels, Numbers};

pub(super) const PERFORMATIVE: &str = "tell-run";
/// What a `reply` to an offer ends with.
pub(super) const ACCEPTANCE: &str = " :accepts tell-run";

/// The most messages in a run or in the range of one answer, and the most bytes in a run.
pub(in crate::wire) const MAX_MESSAGES: u64 = 256;
pub(super) const MAX_BYTES: usize = 64 << 10;

/// The number in a label that offers runs is padded with zeros to this width, which any fits.
pub(super) const OFFER_DIGITS: usize = 20;

/// Writes the number in a `tell`'s label.
#[inline]
pub(super) fn write_label_number(out: &mut String, number: u64, offers_runs: bool) {
    const ZEROS: &str = "00000000000000000000";
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number);
    if offers_runs {
        out.push_str(&ZEROS[digits.len()..OFFER_DIGITS]);
    }
    out.push_str(digits);
}

pub(super) fn is_offer(label: &Expr) -> bool {
    let digits = label.as_word().and_then(|it| it.strip_prefix('m'));
    digits.is_some_and(|it| it.len() == OFFER_DIGITS && it.bytes().all(|it| it.is_ascii_digit()))
}

pub(super) fn is_acceptance(reply: &Message) -> bool {
    reply.get("accepts").is_some_and(|it| it.is(PERFORMATIVE))
}

/// The number in the label of a message in a run. It leaves room for the numbers of the others.
pub(super) fn label_number(label: &str) -> Option<u64> {
    let number: u64 = label.strip_prefix(['r', 'R'])?.parse().ok()?;
    number.checked_add(MAX_MESSAGES).map(|_| number)
}

/// Writes the labels that an answer is for.
pub(super) fn write_range(out: &mut String, numbers: Numbers) {
    out.push_str(" :in-reply-to r");
    out.push_str(itoa::Buffer::new().format(numbers.first));
    out.push_str(" :through r");
    out.push_str(itoa::Buffer::new().format(numbers.last));
}

pub(super) fn range(first: u64, last: u64) -> Option<Labels> {
    let is_sound = last.checked_sub(first)? < MAX_MESSAGES;
    is_sound.then_some(Labels::Numbered(Numbers { first, last }))
}

/// What an answer is for, if it cites a run.
pub(super) fn labels(answer: &Message) -> Option<Labels> {
    let number = |label: &Expr| label_number(label.as_word()?);
    let first = number(answer.get("in-reply-to")?)?;
    match answer.get("through") {
        Some(last) => range(first, number(last)?),
        None => Some(Labels::UnreadRun(first)),
    }
}
