//! Reads the messages of a run: from its tree or, if it is laid out as we write it, without one.

use smallvec::SmallVec;

use super::{MAX_BYTES, MAX_MESSAGES, PERFORMATIVE, label_number};
use crate::adapter::{Instance, Refusal};
use crate::kqml::{Expr, Lexer, Message};
use crate::schema::Protocol;
use crate::wire::format::{NumberedSystem, unreadable};
use crate::wire::kqml::{skim, text};

pub(in crate::wire::kqml) fn is_run(message: &Message) -> bool {
    message.is(PERFORMATIVE) && text::is_in_bspl(message)
}

/// The messages of a run that has been parsed.
pub(in crate::wire::kqml) struct ParsedRun<'a> {
    first: u64,
    layouts: &'a [Expr],
    rows: &'a [Expr],
}

impl<'a> ParsedRun<'a> {
    /// Fails unless each message of a run of this size can be told apart, and so be answered.
    pub(in crate::wire::kqml) fn of(run: &'a Message, size: usize) -> Result<Self, Refusal> {
        let list = |name| {
            let list = run.get(name).and_then(Expr::as_list);
            match list.and_then(<[Expr]>::split_first) {
                Some((head, items)) if head.is("list") && !items.is_empty() => Ok(items),
                _ => Err(unreadable(format!(
                    "the `:{name}` of a run must be a `(list …)` that is not empty"
                ))),
            }
        };
        let first = (run.get("reply-with").and_then(Expr::as_word))
            .and_then(label_number)
            .ok_or_else(|| unreadable("the `:reply-with` of a run must be `r` and a number"))?;
        let (layouts, rows) = (list("messages")?, list("content")?);
        if rows.len() as u64 > MAX_MESSAGES || size > MAX_BYTES {
            return Err(unreadable(format!(
                "a run has at most {MAX_MESSAGES} messages and {MAX_BYTES} bytes"
            )));
        }
        Ok(Self {
            first,
            layouts,
            rows,
        })
    }

    /// Each message with its number. A fault of the run's heading is a fault of each.
    pub(in crate::wire::kqml) fn read(
        &self,
        system: &Result<NumberedSystem<'_>, Refusal>,
    ) -> impl Iterator<Item = (u64, Result<Instance, Refusal>)> {
        let read = |row| system.clone().and_then(|it| self.read_row(row, it));
        (self.first..=u64::MAX).zip(self.rows.iter().map(read))
    }

    fn read_row(&self, row: &Expr, system: NumberedSystem<'_>) -> Result<Instance, Refusal> {
        let parts = || {
            let (position, values) = row.as_list()?.split_first()?;
            let layout = self.layouts.get(position.as_word()?.parse::<usize>().ok()?);
            let (name, keywords) = layout?.as_list()?.split_first()?;
            (keywords.len() == values.len()).then_some((name, keywords.iter().zip(values)))
        };
        let (name, pairs) = parts().ok_or_else(|| {
            unreadable(
                "a message in a run must be a position in `:messages`, then a value for each parameter there",
            )
        })?;
        text::read_instance(name, pairs, system)
    }
}

/// Reads all that follows a run's heading, as the number of its first message, and its messages.
/// Like the other skimmers it only accepts.
pub(in crate::wire::kqml) fn skim_rows(
    lexer: &mut Lexer<'_>,
    (system, protocol): NumberedSystem<'_>,
) -> Option<(u64, Vec<Instance>)> {
    let first = label_number(lexer.bare_word()?)?;
    let mut layouts = SmallVec::<[_; 8]>::new();
    lexer.pass(" :messages (list")?;
    while lexer.pass(" (").is_some() {
        layouts.push(skim_layout(lexer, protocol)?);
    }
    lexer.pass(") :content (list")?;
    let mut instances = Vec::with_capacity(USUAL_MESSAGES);
    for _ in 0..MAX_MESSAGES {
        let position = usize::try_from(lexer.pass(" (")?.number()?).ok()?;
        let (message, mut left_out) = *layouts.get(position)?;
        let instance = skim::instance(protocol, message, system, |parameter, slot| {
            let is_left_out = left_out & 1 == 1;
            left_out >>= 1;
            if is_left_out {
                parameter.default_value().map(|it| slot.fill_from(it))
            } else {
                skim::value(lexer.pass(" ")?, parameter, ENCLOSING_LISTS, slot)
            }
        });
        instances.push(instance?);
        if lexer.pass(")")?.pass("))").is_some() {
            return (lexer.passed().len() <= MAX_BYTES).then_some((first, instances));
        }
    }
    None
}

/// A datagram seldom holds more.
const USUAL_MESSAGES: usize = 32;
/// The run, its content, and the row.
const ENCLOSING_LISTS: usize = 3;

/// Returns the message, and a bit for each of its parameters that is left out.
fn skim_layout(lexer: &mut Lexer<'_>, protocol: &Protocol) -> Option<(usize, u64)> {
    let (message, mut left_out) = (protocol.message(lexer.bare_word()?)?, 0);
    for (slot, parameter) in (0..).zip(protocol.messages[message].carried()) {
        let (mut ahead, bit) = (lexer.clone(), 1_u64.checked_shl(slot)?);
        let name = ahead.pass(" :").and_then(Lexer::bare_word);
        if name == Some(&*protocol.parameters[parameter].name) {
            *lexer = ahead;
        } else {
            left_out |= bit;
        }
    }
    lexer.pass(")").map(|_| (message, left_out))
}
