//! What queries and commitments are both read with: operators of several strengths, names that may
//! lie in references, and a record of the usual spelling for the formatter.

use super::phrase;
use super::query::items::{self, Item};
use super::query::tree::Numbered;
use super::token::{Kind, Token};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A word or sign, in its usual spelling.
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) text: String,
    pub(crate) span: Span,
    pub(crate) kind: PartKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartKind {
    Word,
    /// `create`, `detach` or `discharge`.
    Clause,
    /// An expression's loosest operator, outside any brackets.
    Joint,
    OpenGroup,
    OpenInterval,
    /// A closing bracket or a comma.
    Close,
}

/// What tells the expressions of queries from those of commitments.
pub(super) trait Grammar: Sized {
    type Operator: Copy + PartialEq;
    type Tree;

    /// The tightest first.
    const OPERATORS: [Self::Operator; 3];

    fn operator(token: &Token) -> Option<Self::Operator>;

    fn keyword(operator: Self::Operator) -> &'static str;

    /// Whether a word that follows a name is no part of it.
    fn ends_name(token: &Token) -> bool;

    fn operand(parser: &mut Parser<Self>) -> Parsed<Self::Tree>;

    fn join(operator: Self::Operator, operands: Vec<Self::Tree>) -> Self::Tree;
}

pub(super) struct Parser<G> {
    pub(super) grammar: G,
    /// What is still to be read, in reverse.
    rest: Vec<Item>,
    /// What was read last.
    pub(super) last: Span,
    /// How many round brackets and `no`s are open.
    pub(super) depth: usize,
    pub(super) parts: Vec<Part>,
}

impl<G: Grammar> Parser<G> {
    pub(super) fn new(grammar: G, tokens: &[Token], source: &str, last: Span) -> Self {
        let mut rest = items::split(tokens, source);
        rest.reverse();
        Self {
            grammar,
            rest,
            last,
            depth: 0,
            parts: Vec::new(),
        }
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn ahead(&self) -> impl Iterator<Item = &Token> {
        self.rest.iter().rev().map(|it| &it.token)
    }

    pub(super) fn take(&mut self, is_wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.rest.pop_if(|it| is_wanted(it))?;
        self.last = item.numbered().span;
        Some(item)
    }

    pub(super) fn skip(&mut self, kind: Kind) -> bool {
        self.take(|it| it.token.kind == kind).is_some()
    }

    /// Notes the usual spelling of what was read last.
    pub(super) fn spell(&mut self, text: &str, kind: PartKind) {
        let (text, span) = (text.to_owned(), self.last);
        self.parts.push(Part { text, span, kind });
    }

    pub(super) fn sign(&mut self, sign: Kind, text: &str, kind: PartKind) -> bool {
        self.skip(sign).then(|| self.spell(text, kind)).is_some()
    }

    pub(super) fn expression(&mut self) -> Parsed<G::Tree> {
        self.joined(&G::OPERATORS)
    }

    /// `operators` are those that may join it, the tightest first.
    fn joined(&mut self, operators: &[G::Operator]) -> Parsed<G::Tree> {
        let Some((&operator, tighter)) = operators.split_last() else {
            return G::operand(self);
        };
        let (start, first) = (self.parts.len(), self.joined(tighter)?);
        let (mut operands, mut joints) = (Vec::new(), Vec::new());
        let is_it = |it: &Item| G::operator(&it.token) == Some(operator) && !it.is_numbered();
        while self.take(is_it).is_some() {
            joints.push(self.parts.len());
            self.spell(G::keyword(operator), PartKind::Word);
            operands.push(self.joined(tighter)?);
        }
        if operands.is_empty() {
            return Ok(first);
        }
        if self.depth == 0 {
            let parts = self.parts[start..].iter_mut();
            for tight in parts.filter(|it| it.kind == PartKind::Joint) {
                tight.kind = PartKind::Word;
            }
            for at in joints {
                self.parts[at].kind = PartKind::Joint;
            }
        }
        operands.insert(0, first);
        Ok(G::join(operator, operands))
    }

    /// One word or, before a slash, the words of a protocol's name. It is `None` if no word comes.
    pub(super) fn take_name(&mut self) -> Parsed<Option<Numbered>> {
        let Some(first) = self.take(|it| it.token.kind == Kind::Word) else {
            return Ok(None);
        };
        let mut whole = first.numbered();
        let is_word = |it: &&Token| it.kind == Kind::Word && !G::ends_name(it);
        let more = self.ahead().take_while(is_word).count();
        if !first.is_numbered() && self.ahead().nth(more).is_some_and(Token::is_slash) {
            while let Some(word) = self.take(|it| it.token.kind == Kind::Word) {
                whole.append(&word.numbered());
            }
        }
        short(whole).map(Some)
    }
}

pub(super) fn short(written: Numbered) -> Parsed<Numbered> {
    if written.name.text.chars().count() > limits::NAME_CHARACTERS {
        return Err(Box::new(phrase::long_name(written.name.span)));
    }
    Ok(written)
}
