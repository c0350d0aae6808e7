//! Tokens as a query reads them. Elsewhere `a.b` is one word, and `&`, `<` and `/` mean nothing.

use super::tree::Numbered;
use crate::model::{Operator, Quantifier};
use crate::source::Span;
use crate::syntax::token::{Kind, Token};
use crate::syntax::tree::Name;

pub(crate) struct Item {
    pub(crate) token: Token,
    /// The `2` of `offer.2`, with its span.
    number: Option<(usize, Span)>,
}

impl Token {
    pub(crate) fn as_quantifier(&self) -> Option<Quantifier> {
        Quantifier::ALL.into_iter().find(|it| self.is(it.keyword()))
    }

    /// The operator that it would be after a whole query.
    pub(crate) fn as_operator(&self) -> Option<Operator> {
        match (self.kind, self.text.as_str()) {
            (Kind::Invalid, "." | "<") => Some(Operator::Before),
            (Kind::Invalid, "&") => Some(Operator::And),
            (Kind::Bar, _) => Some(Operator::Or),
            _ => Operator::ALL.into_iter().find(|it| self.is(it.keyword())),
        }
    }

    pub(crate) fn is_negation(&self) -> bool {
        self.is("no") || self.is("not")
    }

    pub(crate) fn is_slash(&self) -> bool {
        self.is_sign("/")
    }

    /// Whether a query can begin with it, and it is no operator.
    pub(crate) fn opens_query(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::OpenRound) && self.as_operator().is_none()
    }

    /// Whether a name must come after it, given whether one had to come in its place.
    pub(crate) fn leaves_query_open(&self, was_open: bool) -> bool {
        match self.kind {
            Kind::Word if was_open => self.is_negation(),
            Kind::Word => self.as_operator().is_some(),
            kind => kind != Kind::CloseRound,
        }
    }
}

impl Item {
    pub(crate) fn is_numbered(&self) -> bool {
        self.number.is_some()
    }

    pub(crate) fn numbered(&self) -> Numbered {
        let (text, span) = (self.token.text.clone(), self.token.span);
        Numbered {
            name: Name {
                text: text.into(),
                span,
            },
            number: self.number.map(|it| it.0),
            span: self.number.map_or(span, |it| span.to(it.1)),
        }
    }
}

/// Parts each word at its dots. One before a number numbers the name, and any other is `before`.
pub(crate) fn split(tokens: &[Token], source: &str) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for token in tokens {
        let item = |kind, text: &str, start, end| Item {
            token: Token {
                kind,
                text: text.into(),
                span: Span {
                    start,
                    end,
                    ..token.span
                },
                starts_line: false,
            },
            number: None,
        };
        let mut start = token.span.start;
        if token.kind != Kind::Word || !token.text.contains('.') {
            items.push(item(token.kind, &token.text, start, token.span.end));
            continue;
        }
        for (text, written) in token
            .text
            .split('.')
            .zip(source[token.span.range()].split('.'))
        {
            let word = item(Kind::Word, text, start, start + written.len());
            let previous = items.last_mut().filter(|_| start > token.span.start);
            let (word_start, span) = (start, word.token.span);
            start = span.end + 1;
            match (previous, text.parse()) {
                (Some(name), Ok(number)) if !name.is_numbered() => {
                    name.number = Some((number, span));
                }
                (Some(_), _) => {
                    items.extend([item(Kind::Invalid, ".", word_start - 1, word_start), word]);
                }
                (None, _) => items.push(word),
            }
        }
    }
    items
}
