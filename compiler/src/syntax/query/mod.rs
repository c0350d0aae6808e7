//! Reads requirements and queries.
//!
//! No word is reserved, so its place says what a word is: `before` is a name where a name must
//! come, and `no` is a name where no query follows it.

pub(super) mod items;
pub(crate) mod tree;

use super::complaint::quote;
use super::lexer;
use super::token::{Kind, Token};
use super::tree::{Name, Statement};
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use crate::model::{Operator, Quantifier};
use crate::source::Span;
use items::Item;
use tree::{Event, Numbered, Part, PartKind, Query, Requirement};

const SHAPE: &str = "a query is written like `no Ship or Buyer:Pay before Ship`";

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A statement that begins with the quantifier `head`.
pub(super) fn requirement(
    head: &Token,
    tokens: &[Token],
    source: &str,
    report: &mut Report,
) -> Statement {
    // `layout` has changed the word's kind.
    let quantifier = head.with_kind(Kind::Word).as_quantifier();
    let quantifier = quantifier.unwrap_or(Quantifier::Always);
    let mut parser = Parser::new(tokens, source, head.span);
    parser.spell(quantifier.keyword(), head.span, PartKind::Word);
    match parser.whole() {
        Ok(query) => Statement::Requirement(Requirement {
            span: head.span.to(parser.last),
            quantifier,
            query,
            parts: parser.parts,
        }),
        Err(error) => {
            report.push(*error);
            Statement::BrokenStep
        }
    }
}

/// A source that holds one query and nothing else.
pub(crate) fn parse(file: usize, source: &str, report: &mut Report) -> Option<Query> {
    let tokens = lexer::lex(file, source, report).tokens;
    let top = Span {
        file,
        ..Span::default()
    };
    let error = match (Parser::new(&tokens, source, top).whole(), tokens.first()) {
        (Ok(query), _) => return Some(query),
        (Err(_), Some(first)) if first.as_quantifier().is_some() && tokens.len() > 1 => {
            let message = format!("{} begins a requirement, not a query", quote(first));
            Diagnostic::error(code::SYNTAX, first.span, message)
                .note("a query asks whether some run matches it")
                .suggest("delete the word, or write the requirement in the protocol")
        }
        (Err(error), _) => *error,
    };
    report.push(error);
    None
}

struct Parser {
    /// What is still to be read, in reverse.
    rest: Vec<Item>,
    /// What was read last.
    last: Span,
    /// How many brackets and `no`s are open.
    depth: usize,
    parts: Vec<Part>,
}

impl Parser {
    fn new(tokens: &[Token], source: &str, last: Span) -> Self {
        let mut rest = items::split(tokens, source);
        rest.reverse();
        Self {
            rest,
            last,
            depth: 0,
            parts: Vec::new(),
        }
    }

    fn ahead(&self) -> impl Iterator<Item = &Token> {
        self.rest.iter().rev().map(|it| &it.token)
    }

    fn take(&mut self, is_wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.rest.pop_if(|it| is_wanted(it))?;
        self.last = item.numbered().span;
        Some(item)
    }

    fn spell(&mut self, text: &str, span: Span, kind: PartKind) {
        let text = text.to_owned();
        self.parts.push(Part { text, span, kind });
    }

    fn whole(&mut self) -> Parsed<Query> {
        let query = self.joined(&Operator::ALL)?;
        if self.rest.is_empty() {
            return Ok(query);
        }
        Err(self.expected("`before`, `and` or `or`"))
    }

    /// `operators` are those that may join it, the tightest first.
    fn joined(&mut self, operators: &[Operator]) -> Parsed<Query> {
        let Some((&operator, tighter)) = operators.split_last() else {
            return self.operand();
        };
        let first = self.joined(tighter)?;
        let mut others = Vec::new();
        let is_it = |it: &Item| it.token.as_operator() == Some(operator) && !it.is_numbered();
        while self.take(is_it).is_some() {
            let kind = match self.depth {
                0 => PartKind::Joint(operator),
                _ => PartKind::Word,
            };
            self.spell(operator.keyword(), self.last, kind);
            others.push(self.joined(tighter)?);
        }
        if others.is_empty() {
            return Ok(first);
        }
        others.insert(0, first);
        Ok(Query::Joined(operator, others))
    }

    fn operand(&mut self) -> Parsed<Query> {
        let has_operand = self.ahead().nth(1).is_some_and(Token::opens_query);
        if let Some(no) = self.take(|it| it.token.is_negation() && !it.is_numbered() && has_operand)
        {
            self.spell(
                &no.token.text.to_ascii_lowercase(),
                self.last,
                PartKind::Word,
            );
            let query = self.nested(Self::operand)?;
            return Ok(Query::No(no.token.span, Box::new(query)));
        }
        let Some(open) = self.take(|it| it.token.kind == Kind::OpenRound) else {
            return self.event().map(Query::Event);
        };
        self.spell("(", self.last, PartKind::Open);
        let query = self.nested(|it| it.joined(&Operator::ALL))?;
        if self.take(|it| it.token.kind == Kind::CloseRound).is_none() {
            let error = self.expected("`before`, `and`, `or` or `)`");
            return Err(Box::new(
                error.related(open.token.span, "this is still open"),
            ));
        }
        self.spell(")", self.last, PartKind::Close);
        Ok(query)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Query>) -> Parsed<Query> {
        let limit = limits::QUERY_DEPTH;
        if self.depth == limit {
            let message = format!("this query nests more than the limit of {limit} levels");
            let error = Diagnostic::error(code::LIMIT, self.last, message);
            return Err(Box::new(error.suggest("split it into several")));
        }
        self.depth += 1;
        let query = read(self);
        self.depth -= 1;
        query
    }

    fn event(&mut self) -> Parsed<Event> {
        let mut event = Event {
            role: None,
            references: Vec::new(),
            name: self.name()?,
        };
        let start = event.name.span;
        if event.name.number.is_none() && self.take(|it| it.token.kind == Kind::Colon).is_some() {
            event.role = Some(std::mem::replace(&mut event.name, self.name()?).name);
        }
        while self.take(|it| it.token.is_slash()).is_some() {
            let reference = std::mem::replace(&mut event.name, self.name()?);
            event.references.push(reference);
        }
        let role = event.role.as_ref().map(|it| format!("{it}:"));
        let text = role.unwrap_or_default() + &event.path();
        self.spell(&text, start.to(self.last), PartKind::Word);
        Ok(event)
    }

    /// One word or, before a slash, the words of a protocol's name.
    fn name(&mut self) -> Parsed<Numbered> {
        let Some(first) = self.take(|it| it.token.kind == Kind::Word) else {
            return Err(self.expected("the name of a message or parameter"));
        };
        let mut whole = first.numbered();
        let is_word = |it: &&Token| it.kind == Kind::Word && it.as_operator().is_none();
        let more = self.ahead().take_while(is_word).count();
        if !first.is_numbered() && self.ahead().nth(more).is_some_and(Token::is_slash) {
            while let Some(word) = self.take(|it| it.token.kind == Kind::Word) {
                whole.append(&word.numbered());
            }
        }
        let Name { text, span } = &whole.name;
        if text.chars().count() > limits::NAME_CHARACTERS {
            return Err(Box::new(super::phrase::long_name(*span)));
        }
        Ok(whole)
    }

    fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        let Some(found) = self.ahead().next() else {
            let message = format!("expected {wanted}, but the query ends here");
            return Box::new(Diagnostic::error(code::SYNTAX, self.last, message).suggest(SHAPE));
        };
        let keywords = Operator::ALL.map(Operator::keyword);
        let suggestion = match wording::nearest(&found.text, keywords) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if found.is("after") || found.text == ">" => {
                "for `b` after `a`, write `a before b`".to_owned()
            }
            None if found.is("implies") || found.is("then") || found.kind == Kind::Arrow => {
                "for \"if `a` then `b`\", write `no a or b`".to_owned()
            }
            None if found.text == "!" => "write `no` in its place".to_owned(),
            None => SHAPE.to_owned(),
        };
        let message = format!("expected {wanted}, found {}", quote(found));
        Box::new(Diagnostic::error(code::SYNTAX, found.span, message).suggest(suggestion))
    }
}
