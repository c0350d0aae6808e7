//! A file as it was written, with a span for everything.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::comments::Comments;
use super::commitment::tree::Commitment;
use super::literal::Literal;
use super::query::tree::Requirement;
use super::token::Token;
use crate::source::{Lines, Span};

#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) protocols: Vec<Protocol>,
    pub(crate) types: Vec<Declaration>,
    pub(crate) comments: Comments,
    pub(crate) tokens: Vec<Token>,
    /// The comments, and the `\begin` and `\end` lines of LaTeX listings, in order.
    pub(crate) asides: Vec<Span>,
}

#[derive(Debug)]
pub(crate) struct Protocol {
    pub(crate) name: Name,
    /// Up to and including the `{`.
    pub(crate) header: Span,
    pub(crate) close: Option<Span>,
    pub(crate) statements: Vec<Statement>,
    /// The body as `layout` marked it, which has the statements that could not be read too.
    pub(crate) marked: Vec<Token>,
}

/// A record or an enum.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub(crate) is_record: bool,
    pub(crate) name: Name,
    /// Up to and including the `{`.
    pub(crate) header: Span,
    pub(crate) close: Option<Span>,
    pub(crate) members: Vec<Member>,
    /// Whether all its members could be read.
    pub(crate) is_whole: bool,
}

/// A field or a variant.
#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) span: Span,
    pub(crate) name: Name,
    /// A field has one.
    pub(crate) ty: Option<Tag>,
    pub(crate) optional: bool,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Roles(List<Role>),
    Parameters(List<Parameter>),
    Private(List<Parameter>),
    Message(Message),
    Reference(Reference),
    Requirement(Requirement),
    Commitment(Box<Commitment>),
    /// A list of roles or parameters that could not be read.
    BrokenDeclaration,
    /// A message, reference, requirement or commitment that could not be read.
    BrokenStep,
}

#[derive(Debug)]
pub(crate) struct List<T> {
    /// With its heading.
    pub(crate) span: Span,
    pub(crate) items: Vec<T>,
}

#[derive(Debug)]
pub(crate) struct Role {
    /// With its `many`.
    pub(crate) span: Span,
    pub(crate) many: bool,
    pub(crate) name: Name,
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

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub(crate) span: Span,
    pub(crate) adornment: Option<Adornment>,
    pub(crate) name: Name,
    pub(crate) key: bool,
    /// What follows the colon, apart from `key`.
    pub(crate) tags: Vec<Tag>,
    pub(crate) default: Option<Arc<Literal>>,
}

/// A word after a colon, within so many `list<…>`s.
#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub(crate) span: Span,
    pub(crate) lists: usize,
    pub(crate) name: Name,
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

impl File {
    /// The tokens that start within a range of bytes.
    pub(crate) fn tokens_in(&self, range: Range<usize>) -> &[Token] {
        let before = |offset| self.tokens.partition_point(|it| it.span.start < offset);
        (self.tokens.get(before(range.start)..before(range.end))).unwrap_or_default()
    }
}

impl Protocol {
    /// From the header to the `}`, or to the last token if there is none.
    pub(crate) fn span(&self) -> Span {
        let last = self.close.or(self.marked.last().map(|it| it.span));
        self.header.to(last.unwrap_or(self.header))
    }

    /// The text of the comments that describe it.
    pub(crate) fn docs(&self, comments: &Comments, lines: &Lines) -> Vec<String> {
        comments.block_docs(lines, self.header, self.close)
    }

    pub(crate) fn is_on_one_line(&self, lines: &Lines) -> bool {
        lines.index(self.header.end) == lines.index(self.span().end)
    }

    pub(crate) fn roles(&self) -> impl Iterator<Item = &Role> {
        self.statements.iter().flat_map(|it| match it {
            Statement::Roles(list) => list.items.as_slice(),
            _ => &[],
        })
    }

    pub(crate) fn many_roles(&self) -> impl Iterator<Item = &str> {
        self.roles().filter(|it| it.many).map(|it| &*it.name.text)
    }

    pub(crate) fn public(&self) -> impl Iterator<Item = &Parameter> {
        self.statements.iter().flat_map(|it| match it {
            Statement::Parameters(list) => list.items.as_slice(),
            _ => &[],
        })
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.statements.iter().filter_map(|it| match it {
            Statement::Message(message) => Some(message),
            _ => None,
        })
    }

    /// Wherever one is written. The roles that references pass are among them.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.statements.iter().flat_map(|it| match it {
            Statement::Parameters(list) | Statement::Private(list) => list.items.as_slice(),
            Statement::Message(message) => &message.parameters,
            Statement::Reference(reference) => &reference.arguments,
            _ => &[],
        })
    }

    pub(crate) fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.statements.iter().filter_map(|it| match it {
            Statement::Requirement(requirement) => Some(requirement),
            _ => None,
        })
    }

    pub(crate) fn commitments(&self) -> impl Iterator<Item = &Commitment> {
        self.statements.iter().filter_map(|it| match it {
            Statement::Commitment(commitment) => Some(&**commitment),
            _ => None,
        })
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.statements.iter().filter_map(|it| match it {
            Statement::Reference(reference) => Some(reference),
            _ => None,
        })
    }
}

impl Declaration {
    pub(crate) fn keyword(&self) -> &'static str {
        if self.is_record { "record" } else { "enum" }
    }

    /// From the header to the `}`, or to the last member if there is none.
    pub(crate) fn span(&self) -> Span {
        let last = self.close.or(self.members.last().map(|it| it.span));
        self.header.to(last.unwrap_or(self.header))
    }

    /// What lies between the braces.
    pub(crate) fn body(&self) -> Span {
        Span {
            start: self.header.end,
            end: self.close.map_or(self.span().end, |it| it.start),
            ..self.header
        }
    }

    /// The text of the comments that describe it.
    pub(crate) fn docs(&self, comments: &Comments, lines: &Lines) -> Vec<String> {
        comments.block_docs(lines, self.header, self.close)
    }

    pub(crate) fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.members.iter().filter_map(|it| it.ty.as_ref())
    }
}

impl Name {
    /// A word as it is, without the checks that a declared name needs.
    pub(super) fn of(word: &Token) -> Self {
        Self {
            text: word.text.as_str().to_owned(),
            span: word.span,
        }
    }
}

impl From<Name> for Tag {
    fn from(name: Name) -> Self {
        Self {
            span: name.span,
            lists: 0,
            name,
        }
    }
}

impl Statement {
    /// `None` if it could not be read.
    pub(crate) fn span(&self) -> Option<Span> {
        match self {
            Self::Roles(list) => Some(list.span),
            Self::Parameters(list) | Self::Private(list) => Some(list.span),
            Self::Message(message) => Some(message.span),
            Self::Reference(reference) => Some(reference.span),
            Self::Requirement(requirement) => Some(requirement.span),
            Self::Commitment(commitment) => Some(commitment.span),
            Self::BrokenDeclaration | Self::BrokenStep => None,
        }
    }
}

impl Adornment {
    pub(crate) fn of(word: &Token) -> Option<Self> {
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

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [open, close] = ["list<", ">"].map(|it| it.repeat(self.lists));
        write!(formatter, "{open}{}{close}", self.name)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.optional { "?" } else { "" };
        match &self.ty {
            Some(ty) => write!(formatter, "{}: {ty}{mark}", self.name),
            None => self.name.fmt(formatter),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let many = if self.many { "many " } else { "" };
        write!(formatter, "{many}{}", self.name)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(adornment) = self.adornment {
            write!(formatter, "{adornment} ")?;
        }
        let colon = if self.tags.is_empty() { "" } else { ":" };
        let key = if self.key { " key" } else { "" };
        write!(formatter, "{}{colon}{key}", self.name)?;
        for tag in &self.tags {
            write!(formatter, " {tag}")?;
        }
        (self.default.iter()).try_for_each(|default| write!(formatter, " = {default}"))
    }
}
