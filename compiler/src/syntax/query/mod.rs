//! Reads requirements and queries.
//!
//! No word is reserved, so its place says what a word is: `before` is a name where a name must
//! come, and `no` is a name where no query follows it.

pub(super) mod items;
pub(crate) mod tree;

use super::complaint::quote;
use super::expression::{self, Grammar, Parsed, Part, PartKind};
use super::lexer;
use super::token::{Kind, Token};
use super::tree::Statement;
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use crate::model::{Operator, Quantifier};
use crate::source::Span;
use tree::{Event, Numbered, Query, Requirement};

const SHAPE: &str = "a query is written like `no Ship or Buyer:Pay before Ship`";

type Parser = expression::Parser<Queries>;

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
    let mut parser = Parser::new(Queries, tokens, source, head.span);
    parser.spell(quantifier.keyword(), PartKind::Word);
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
    let error = match (
        Parser::new(Queries, &tokens, source, top).whole(),
        tokens.first(),
    ) {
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

struct Queries;

impl Grammar for Queries {
    type Operator = Operator;
    type Tree = Query;

    const OPERATORS: [Operator; 3] = Operator::ALL;

    fn operator(token: &Token) -> Option<Operator> {
        token.as_operator()
    }

    fn keyword(operator: Operator) -> &'static str {
        operator.keyword()
    }

    fn ends_name(token: &Token) -> bool {
        token.as_operator().is_some()
    }

    fn operand(parser: &mut Parser) -> Parsed<Query> {
        parser.operand()
    }

    fn join(operator: Operator, operands: Vec<Query>) -> Query {
        Query::Joined(operator, operands)
    }
}

impl Parser {
    fn whole(&mut self) -> Parsed<Query> {
        let query = self.expression()?;
        if self.is_at_end() {
            return Ok(query);
        }
        Err(self.expected("`before`, `and` or `or`"))
    }

    fn operand(&mut self) -> Parsed<Query> {
        let has_operand = self.ahead().nth(1).is_some_and(Token::opens_query);
        if let Some(no) = self.take(|it| it.token.is_negation() && !it.is_numbered() && has_operand)
        {
            self.spell(&no.token.text.to_ascii_lowercase(), PartKind::Word);
            let query = self.nested(Self::operand)?;
            return Ok(Query::No(no.token.span, Box::new(query)));
        }
        if !self.sign(Kind::OpenRound, "(", PartKind::OpenGroup) {
            return self.event().map(Query::Event);
        }
        let open = self.last;
        let query = self.nested(Self::expression)?;
        if !self.sign(Kind::CloseRound, ")", PartKind::Close) {
            let error = self.expected("`before`, `and`, `or` or `)`");
            return Err(Box::new(error.related(open, "this is still open")));
        }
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
        if event.name.number.is_none() && self.skip(Kind::Colon) {
            event.role = Some(std::mem::replace(&mut event.name, self.name()?).name);
        }
        while self.take(|it| it.token.is_slash()).is_some() {
            let reference = std::mem::replace(&mut event.name, self.name()?);
            event.references.push(reference);
        }
        let role = event.role.as_ref().map(|it| format!("{it}:"));
        let text = role.unwrap_or_default() + &event.path();
        let (span, kind) = (start.to(self.last), PartKind::Word);
        self.parts.push(Part { text, span, kind });
        Ok(event)
    }

    fn name(&mut self) -> Parsed<Numbered> {
        let name = self.take_name()?;
        name.ok_or_else(|| self.expected("the name of a message or parameter"))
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
