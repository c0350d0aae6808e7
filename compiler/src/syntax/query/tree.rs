//! Requirements and queries as they were written.

use std::fmt;

use crate::model::{Operator, Quantifier};
use crate::source::Span;
use crate::syntax::expression::{Part, PartKind};
use crate::syntax::tree::Name;

#[derive(Debug)]
pub(crate) struct Requirement {
    pub(crate) span: Span,
    pub(crate) quantifier: Quantifier,
    pub(crate) query: Query,
    /// All of it in the usual spelling, from the quantifier on.
    pub(crate) parts: Vec<Part>,
}

#[derive(Debug)]
pub(crate) enum Query {
    Event(Event),
    /// With the span of the word `no`.
    No(Span, Box<Query>),
    /// Two or more.
    Joined(Operator, Vec<Query>),
}

/// `Pay`, `Buyer:price` or `Bank.2/Transfer`.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) role: Option<Name>,
    /// The references that lead to the name, outermost first.
    pub(crate) references: Vec<Numbered>,
    pub(crate) name: Numbered,
}

/// `offer` or `offer.2`.
#[derive(Clone, Debug)]
pub(crate) struct Numbered {
    pub(crate) name: Name,
    pub(crate) number: Option<usize>,
    /// With the number.
    pub(crate) span: Span,
}

impl Requirement {
    /// On one line.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for part in &self.parts {
            if !(text.is_empty() || text.ends_with('(') || part.kind == PartKind::Close) {
                text.push(' ');
            }
            text.push_str(&part.text);
        }
        text
    }
}

impl Query {
    /// In source order.
    pub(crate) fn events(&self) -> Vec<&Event> {
        match self {
            Self::Event(event) => vec![event],
            Self::No(_, query) => query.events(),
            Self::Joined(_, queries) => queries.iter().flat_map(Self::events).collect(),
        }
    }
}

impl Event {
    /// The name in full, without the role.
    pub(crate) fn path(&self) -> String {
        let steps = self.references.iter().chain([&self.name]);
        steps.map(ToString::to_string).collect::<Vec<_>>().join("/")
    }

    pub(crate) fn path_span(&self) -> Span {
        let first = self.references.first().unwrap_or(&self.name);
        first.span.to(self.name.span)
    }
}

impl Numbered {
    /// Adds the next word of a protocol's name.
    pub(crate) fn append(&mut self, word: &Self) {
        self.name.text.extend([" ", &word.name.text]);
        self.name.span = self.name.span.to(word.name.span);
        (self.number, self.span) = (word.number, self.span.to(word.span));
    }
}

impl fmt::Display for Numbered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some(number) => write!(formatter, "{}.{number}", self.name),
            None => self.name.fmt(formatter),
        }
    }
}
