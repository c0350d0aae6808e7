//! Reads commitments. No word is reserved: one is a name wherever a name must come.

mod offset;
pub(crate) mod progress;
pub(crate) mod tree;

use enact_core::schema::Connective;

use super::complaint::quote;
use super::expression::{self, Grammar, Parsed, PartKind, short};
use super::query::tree::{Event as Path, Numbered};
use super::token::{Kind, Token};
use super::tree::{Name, Statement};
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use progress::CLAUSES;
use tree::{Bound, Commitment, Condition, Event};

const SHAPE: &str = "a commitment is written like `commitment Delivery Seller to Buyer  create Quote  detach Buy  discharge Ship[, Buy + 5 days]`";

const INTERVAL_SHAPE: &str = "an interval is written `[from, until]`, `[from,]` or `[, until]`";

type Parser = expression::Parser<Commitments>;

/// A statement that begins with the keyword `head`.
pub(super) fn commitment(
    head: &Token,
    tokens: &[Token],
    source: &str,
    report: &mut Report,
) -> Statement {
    let tokens = offset::part_offsets(tokens, source);
    let parser = Parser::new(Commitments { events: 0 }, &tokens, source, head.span);
    match parser.whole() {
        Ok(commitment) => Statement::Commitment(Box::new(commitment)),
        Err(error) => {
            report.push(*error);
            Statement::BrokenStep
        }
    }
}

struct Commitments {
    /// How many have been read.
    events: usize,
}

impl Grammar for Commitments {
    type Operator = Connective;
    type Tree = Condition;

    const OPERATORS: [Connective; 3] = Connective::ALL;

    fn operator(token: &Token) -> Option<Connective> {
        token.as_connective()
    }

    fn keyword(connective: Connective) -> &'static str {
        connective.keyword()
    }

    fn ends_name(token: &Token) -> bool {
        token.continues_commitment()
    }

    fn operand(parser: &mut Parser) -> Parsed<Condition> {
        parser.operand()
    }

    fn join(connective: Connective, operands: Vec<Condition>) -> Condition {
        Condition::Joined(connective, operands)
    }
}

impl Parser {
    fn keyword(&mut self, word: &str, kind: PartKind) -> bool {
        let is_there = self.take(|it| it.token.is(word) && !it.is_numbered());
        is_there.map(|_| self.spell(word, kind)).is_some()
    }

    fn whole(mut self) -> Parsed<Commitment> {
        let start = self.last;
        self.spell("commitment", PartKind::Word);
        let name = self.word("the commitment's name")?;
        self.skip(Kind::Colon);
        let debtor = self.word("the debtor")?;
        if !self.keyword("to", PartKind::Word) {
            let advice = "a commitment begins `commitment Name Debtor to Creditor`";
            return Err(Box::new(self.expected("`to`", &[]).suggest(advice)));
        }
        let creditor = self.word("the creditor")?;
        let [create, detach, discharge] = CLAUSES;
        let Some(create) = self.clause(create)? else {
            return Err(Box::new(self.expected("`create`", &[create])));
        };
        let detach = self.clause(detach)?;
        let Some(discharge) = self.clause(discharge)? else {
            let skipped = 1 + usize::from(detach.is_some());
            return Err(self.expected_after_event(&CLAUSES[skipped..]));
        };
        if !self.is_at_end() {
            return Err(self.expected_after_event(&[]));
        }
        Ok(Commitment {
            span: start.to(self.last),
            name,
            debtor,
            creditor,
            create,
            detach,
            discharge,
            parts: self.parts,
        })
    }

    fn word(&mut self, wanted: &str) -> Parsed<Name> {
        let Some(word) = self.take(|it| it.token.kind == Kind::Word) else {
            return Err(Box::new(self.expected(wanted, &[])));
        };
        if word.is_numbered() {
            let error = Diagnostic::error(code::SYNTAX, self.last, "this name holds a dot");
            return Err(Box::new(error.suggest("write `-` in its place")));
        }
        self.spell(&word.token.text, PartKind::Word);
        short(word.numbered()).map(|it| it.name)
    }

    fn clause(&mut self, keyword: &str) -> Parsed<Option<Condition>> {
        if !self.keyword(keyword, PartKind::Clause) {
            return Ok(None);
        }
        self.skip(Kind::Colon);
        self.expression().map(Some)
    }

    fn operand(&mut self) -> Parsed<Condition> {
        if !self.sign(Kind::OpenRound, "(", PartKind::OpenGroup) {
            let event = self.event("a message or a state such as `violated Delivery`")?;
            return Ok(Condition::Event(event, Box::new(self.interval()?)));
        }
        let (open, limit) = (self.last, limits::QUERY_DEPTH);
        if self.depth == limit {
            return Err(self.too_large(&format!("nests more than the limit of {limit} levels")));
        }
        self.depth += 1;
        let condition = self.expression()?;
        self.depth -= 1;
        if !self.sign(Kind::CloseRound, ")", PartKind::Close) {
            let error = self.expected_after_event(&[")"]);
            return Err(Box::new(error.related(open, "this is still open")));
        }
        if self.skip(Kind::OpenSquare) {
            let message = "an interval follows one event, and not a group";
            let error = Diagnostic::error(code::SYNTAX, self.last, message);
            let advice = "give each event its own, as in `a[, until] or b[, until]`";
            return Err(Box::new(error.suggest(advice)));
        }
        Ok(condition)
    }

    fn interval(&mut self) -> Parsed<[Option<Bound>; 2]> {
        if !self.sign(Kind::OpenSquare, "[", PartKind::OpenInterval) {
            return Ok([None, None]);
        }
        Ok([
            self.bound(Kind::Comma, ",")?,
            self.bound(Kind::CloseSquare, "]")?,
        ])
    }

    /// With the sign that ends it.
    fn bound(&mut self, end: Kind, text: &str) -> Parsed<Option<Bound>> {
        let is_name = |it: &Token| matches!(it.kind, Kind::Word | Kind::State);
        let bound = if self.ahead().next().is_some_and(is_name) {
            let event = self.event("an event or a parameter")?;
            let seconds = self.offset()?;
            Some(Bound { event, seconds })
        } else {
            None
        };
        if self.sign(end, text, PartKind::Close) {
            return Ok(bound);
        }
        let advice = if self.ahead().next().is_some_and(is_name) {
            "a bound is an event or a parameter, and perhaps an offset, as in `Buy + 5 days`"
        } else {
            INTERVAL_SHAPE
        };
        let error = self.expected(&format!("`{text}`"), &[]);
        Err(Box::new(error.suggest(advice)))
    }

    fn event(&mut self, wanted: &str) -> Parsed<Event> {
        let state = self.take(|it| it.token.kind == Kind::State);
        let state = state.and_then(|it| Some((it.token.as_state()?, it.token.span)));
        if let Some((state, _)) = state {
            self.spell(state.keyword(), PartKind::Word);
        }
        let mut path = Path {
            role: None,
            references: Vec::new(),
            name: self.name(wanted)?,
        };
        while self.take(|it| it.token.is_slash()).is_some() {
            let reference = std::mem::replace(&mut path.name, self.name("a name")?);
            path.references.push(reference);
        }
        self.last = path.path_span();
        self.spell(&path.path(), PartKind::Word);
        self.grammar.events += 1;
        let limit = limits::COMMITMENT_EVENTS;
        if self.grammar.events > limit {
            return Err(self.too_large(&format!("names more than the limit of {limit} events")));
        }
        Ok(Event {
            span: state.map_or(self.last, |it| it.1.to(self.last)),
            state: state.map(|it| it.0),
            path,
        })
    }

    fn name(&mut self, wanted: &str) -> Parsed<Numbered> {
        let name = self.take_name()?;
        name.ok_or_else(|| Box::new(self.expected(wanted, &[])))
    }

    fn too_large(&self, fault: &str) -> Box<Diagnostic> {
        let error = Diagnostic::error(code::LIMIT, self.last, format!("this commitment {fault}"));
        Box::new(error.suggest("split it into several"))
    }

    /// `others` may come next, as may a connective.
    fn expected_after_event(&self, others: &[&str]) -> Box<Diagnostic> {
        let keywords = [&Connective::ALL.map(Connective::keyword), others].concat();
        let quoted: Vec<_> = keywords.iter().map(|it| format!("`{it}`")).collect();
        let wanted = match others.last() {
            Some(last) if self.is_at_end() => format!("`{last}`"),
            _ => wording::join(&quoted, "or"),
        };
        let error = self.expected(&wanted, &keywords);
        Box::new(match self.ahead().next() {
            Some(found) if found.is_clause() && self.depth == 0 && others != [")"] => error
                .suggest(
                    "write `create`, then `detach` if there is one, then `discharge`, each once",
                ),
            Some(found) if found.is_offset_sign() => {
                error.suggest("an offset goes in an interval, as in `Ship[, Buy + 5 days]`")
            }
            Some(found) if found.kind == Kind::Colon => {
                error.suggest("name the message alone: each agent goes by what it has seen")
            }
            _ => error,
        })
    }

    /// What is found may be a slip for one of `keywords`.
    fn expected(&self, wanted: &str, keywords: &[&str]) -> Diagnostic {
        let Some(found) = self.ahead().next() else {
            let message = format!("expected {wanted}, but the commitment ends here");
            return Diagnostic::error(code::SYNTAX, self.last, message).suggest(SHAPE);
        };
        let meant = wording::nearest(&found.text, keywords.iter().copied());
        let message = format!("expected {wanted}, found {}", quote(found));
        Diagnostic::error(code::SYNTAX, found.span, message)
            .suggest(meant.map_or(SHAPE.to_owned(), |it| format!("did you mean `{it}`?")))
    }
}
