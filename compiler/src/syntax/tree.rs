//! A file as it was written, with a span for everything.

use std::fmt;

use super::comments::Comments;
use super::token::Token;
use crate::source::Span;

#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) protocols: Vec<Protocol>,
    pub(crate) comments: Comments,
}

#[derive(Debug)]
pub(crate) struct Protocol {
    pub(crate) name: Name,
    /// Up to and including the `{`.
    pub(crate) header: Span,
    pub(crate) close: Option<Span>,
    pub(crate) statements: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Roles(List<Name>),
    Parameters(List<Parameter>),
    Private(List<Parameter>),
    Message(Message),
    Reference(Reference),
    /// A list of roles or parameters that could not be read.
    BrokenDeclaration,
    /// A message or reference that could not be read.
    BrokenStep,
}

#[derive(Debug)]
pub(crate) struct List<T> {
    /// With its heading.
    pub(crate) span: Span,
    pub(crate) items: Vec<T>,
}

#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) span: Span,
    pub(crate) sender: Name,
    pub(crate) recipients: Vec<Name>,
    pub(crate) name: Name,
    pub(crate) parameters: Vec<Parameter>,
}

#[derive(Debug)]
pub(crate) struct Reference {
    pub(crate) span: Span,
    pub(crate) protocol: Name,
    /// Roles and parameters alike: only the referenced protocol tells them apart.
    pub(crate) arguments: Vec<Parameter>,
    /// How many arguments come before the `|`, if there is one.
    pub(crate) bar: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) span: Span,
    pub(crate) adornment: Option<Adornment>,
    pub(crate) name: Name,
    pub(crate) key: bool,
    /// What follows the colon, apart from `key`.
    pub(crate) tags: Vec<Name>,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adornment {
    In,
    Out,
    Nil,
    Opt,
    Any,
}

impl Protocol {
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.statements.iter().filter_map(|it| match it {
            Statement::Reference(reference) => Some(reference),
            _ => None,
        })
    }
}

impl Adornment {
    pub(super) fn of(word: &Token) -> Option<Self> {
        [Self::In, Self::Out, Self::Nil, Self::Opt, Self::Any]
            .into_iter()
            .find(|adornment| word.is(adornment.keyword()))
    }

    fn keyword(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
            Self::Nil => "nil",
            Self::Opt => "opt",
            Self::Any => "any",
        }
    }
}

impl fmt::Display for Adornment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.keyword())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
