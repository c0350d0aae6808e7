//! The `+ 2 days` of a bound. The lexer knows only names, in which `-` and digits may stand.

use enact_core::schema::TIME_UNITS;

use super::Parser;
use crate::diagnostic::{Diagnostic, code, wording};
use crate::limits;
use crate::source::Span;
use crate::syntax::complaint::quote;
use crate::syntax::expression::{Parsed, PartKind};
use crate::syntax::token::{Kind, Token};

const SHAPE: &str = "an offset is written like `+ 2 days` or `- 90 minutes`";

fn is_minus(c: char) -> bool {
    matches!(c, '-' | '−' | '–' | '\u{2010}' | '\u{2011}')
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn unit(token: &Token) -> Option<(&'static str, i64)> {
    let is_it = |it: &(&str, i64)| token.is(it.0) || token.is(&format!("{}s", it.0));
    TIME_UNITS.into_iter().find(is_it)
}

/// Gives an offset's sign, number and unit a token each, in `a-2 days`, `a -2 days` and `a+2days`.
pub(super) fn part_offsets(tokens: &[Token], source: &str) -> Vec<Token> {
    let mut parted: Vec<Token> = Vec::new();
    let mut is_in_interval = false;
    for (at, token) in tokens.iter().enumerate() {
        is_in_interval =
            token.kind == Kind::OpenSquare || (is_in_interval && token.kind != Kind::CloseSquare);
        let text = token.text.as_str();
        if !is_in_interval || token.kind != Kind::Word || source[token.span.range()] != *text {
            parted.push(token.clone());
            continue;
        }
        let next = tokens.get(at + 1).filter(|it| it.kind == Kind::Word);
        let previous = parted.last();
        let follows_name = previous.is_some_and(|it| it.kind == Kind::Word);
        let follows_sign = previous.and_then(sign).is_some();
        let minus = text.rfind('-').filter(|&it| match &text[it + 1..] {
            "" => next.is_some_and(|it| is_number(&it.text)),
            rest => is_number(rest) && ((it == 0 && follows_name) || next.and_then(unit).is_some()),
        });
        let number = minus.map(|it| it + 1).or(follows_sign.then_some(0));
        let Some(number) = number else {
            parted.push(token.clone());
            continue;
        };
        let letters = text[number..].find(char::is_alphabetic);
        let letters = letters.map_or(text.len(), |it| number + it);
        let name = minus.unwrap_or(0);
        let pieces = [
            (Kind::Word, 0..name),
            (Kind::Invalid, name..number),
            (Kind::Word, number..letters),
            (Kind::Word, letters..text.len()),
        ];
        let pieces = pieces.into_iter().filter(|it| !it.1.is_empty());
        parted.extend(pieces.map(|(kind, range)| Token {
            kind,
            span: Span {
                start: token.span.start + range.start,
                end: token.span.start + range.end,
                ..token.span
            },
            text: text[range].into(),
            starts_line: false,
        }));
    }
    parted
}

fn sign(token: &Token) -> Option<i64> {
    match token.text.trim_end().parse() {
        _ if token.kind != Kind::Invalid => None,
        Ok('+') => Some(1),
        Ok(c) if is_minus(c) => Some(-1),
        _ => None,
    }
}

impl Token {
    /// Whether it is the `+` or `-` of an offset.
    pub(crate) fn is_offset_sign(&self) -> bool {
        sign(self).is_some()
    }
}

impl Parser {
    /// In seconds, and zero if none is written.
    pub(super) fn offset(&mut self) -> Parsed<i64> {
        let Some(sign) = self.ahead().next().and_then(sign) else {
            return Ok(0);
        };
        self.take(|_| true);
        self.spell(if sign < 0 { "-" } else { "+" }, PartKind::Word);
        let Some(number) = self.take(|it| is_number(&it.token.text)) else {
            return Err(Box::new(self.expected("a number", &[]).suggest(SHAPE)));
        };
        let (digits, start) = (number.token.text.as_str(), self.last);
        if number.is_numbered() || !digits.bytes().all(|it| it.is_ascii_digit()) {
            let error = Diagnostic::error(code::SYNTAX, start, "an offset is a whole number");
            let advice = "write only digits, with a shorter unit if need be, as in `36 hours`";
            return Err(Box::new(error.suggest(advice)));
        }
        self.spell(digits, PartKind::Word);
        let Some((unit, length)) = self.ahead().next().and_then(unit) else {
            return Err(Box::new(self.no_unit()));
        };
        self.take(|_| true);
        let count = digits.parse::<i64>().ok();
        let plural = if count == Some(1) { "" } else { "s" };
        self.spell(&format!("{unit}{plural}"), PartKind::Word);
        let seconds = count.and_then(|it| it.checked_mul(length));
        let days = limits::OFFSET_DAYS;
        let Some(seconds) = seconds.filter(|&it| it <= days * TIME_UNITS[0].1) else {
            let message = format!("this offset is more than the limit of {days} days");
            let error = Diagnostic::error(code::LIMIT, start.to(self.last), message);
            let advice = "for no deadline, leave the end of the interval out";
            return Err(Box::new(error.suggest(advice)));
        };
        Ok(sign * seconds)
    }

    fn no_unit(&self) -> Diagnostic {
        const UNITS: [&str; 4] = ["seconds", "minutes", "hours", "days"];
        let wanted = "`seconds`, `minutes`, `hours` or `days`";
        let Some(found) = self.ahead().next().filter(|it| it.kind == Kind::Word) else {
            return self.expected(wanted, &[]).suggest(SHAPE);
        };
        let text = found.text.to_lowercase();
        let is_short = |it: &&str| it.starts_with(text.strip_suffix('s').unwrap_or(&text));
        let meant = (UNITS.into_iter().find(is_short).filter(|_| text != "ms"))
            .or_else(|| wording::nearest(&text, UNITS));
        let message = format!("{} is not a unit of time", quote(found));
        Diagnostic::error(code::SYNTAX, found.span, message).suggest(match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("count in {wanted}"),
        })
    }
}
