//! Reads commitments. No word is reserved: one is a name wherever a name must come.

mod offset;
pub(crate) mod progress;
pub(crate) mod tree;

use enact_core::schema::Connective;

use super::complaint::quote;
use super::phrase;
use super::query::items::{self, Item};
use super::query::tree::{Event as Path, Numbered};
use super::token::{Kind, Token};
use super::tree::{Name, Statement};
use crate::diagnostic::{Diagnostic, Report, code, wording};
use crate::limits;
use crate::source::Span;
use progress::CLAUSES;
use tree::{Bound, Commitment, Condition, Event, Part, PartKind};

const SHAPE: &str = "a commitment is written like `commitment Delivery Seller to Buyer  create Quote  detach Buy  discharge Ship[, Buy + 5 days]`";

const INTERVAL_SHAPE: &str = "an interval is written `[from, until]`, `[from,]` or `[, until]`";

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A statement that begins with the keyword `head`.
pub(super) fn commitment(
    head: &Token,
    tokens: &[Token],
    source: &str,
    report: &mut Report,
) -> Statement {
    let mut rest = items::split(&offset::part_offsets(tokens, source), source);
    rest.reverse();
    let parser = Parser {
        rest,
        last: head.span,
        depth: 0,
        events: 0,
        parts: Vec::new(),
    };
    match parser.whole() {
        Ok(commitment) => Statement::Commitment(Box::new(commitment)),
        Err(error) => {
            report.push(*error);
            Statement::BrokenStep
        }
    }
}

struct Parser {
    /// What is still to be read, in reverse.
    rest: Vec<Item>,
    /// What was read last.
    last: Span,
    /// How many round brackets are open.
    depth: usize,
    events: usize,
    parts: Vec<Part>,
}

impl Parser {
    fn ahead(&self) -> impl Iterator<Item = &Token> {
        self.rest.iter().rev().map(|it| &it.token)
    }

    fn take(&mut self, is_wanted: impl FnOnce(&Item) -> bool) -> Option<Item> {
        let item = self.rest.pop_if(|it| is_wanted(it))?;
        self.last = item.numbered().span;
        Some(item)
    }

    fn skip(&mut self, kind: Kind) -> bool {
        self.take(|it| it.token.kind == kind).is_some()
    }

    /// Notes the usual spelling of what was read last.
    fn spell(&mut self, text: &str, kind: PartKind) {
        let (text, span) = (text.to_owned(), self.last);
        self.parts.push(Part { text, span, kind });
    }

    fn keyword(&mut self, word: &str, kind: PartKind) -> bool {
        let is_there = self.take(|it| it.token.is(word) && !it.is_numbered());
        is_there.map(|_| self.spell(word, kind)).is_some()
    }

    fn sign(&mut self, sign: Kind, text: &str, kind: PartKind) -> bool {
        self.skip(sign).then(|| self.spell(text, kind)).is_some()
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
        if !self.rest.is_empty() {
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
        let first = self.parts.len();
        let condition = self.joined(&Connective::ALL)?;
        for part in &mut self.parts[first..] {
            if let (PartKind::Joint(it), Condition::Joined(loosest, _)) = (part.kind, &condition)
                && it != *loosest
            {
                part.kind = PartKind::Word;
            }
        }
        Ok(Some(condition))
    }

    /// `connectives` are those that may join it, the tightest first.
    fn joined(&mut self, connectives: &[Connective]) -> Parsed<Condition> {
        let Some((&connective, tighter)) = connectives.split_last() else {
            return self.operand();
        };
        let first = self.joined(tighter)?;
        let mut others = Vec::new();
        let is_it = |it: &Item| it.token.as_connective() == Some(connective) && !it.is_numbered();
        while self.take(is_it).is_some() {
            let kind = match self.depth {
                0 => PartKind::Joint(connective),
                _ => PartKind::Word,
            };
            self.spell(connective.keyword(), kind);
            others.push(self.joined(tighter)?);
        }
        if others.is_empty() {
            return Ok(first);
        }
        others.insert(0, first);
        Ok(Condition::Joined(connective, others))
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
        let condition = self.joined(&Connective::ALL)?;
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
        self.events += 1;
        let limit = limits::COMMITMENT_EVENTS;
        if self.events > limit {
            return Err(self.too_large(&format!("names more than the limit of {limit} events")));
        }
        Ok(Event {
            span: state.map_or(self.last, |it| it.1.to(self.last)),
            state: state.map(|it| it.0),
            path,
        })
    }

    /// One word or, before a slash, the words of a protocol's name.
    fn name(&mut self, wanted: &str) -> Parsed<Numbered> {
        let Some(first) = self.take(|it| it.token.kind == Kind::Word) else {
            return Err(Box::new(self.expected(wanted, &[])));
        };
        let mut whole = first.numbered();
        let is_word = |it: &&Token| it.kind == Kind::Word && !it.continues_commitment();
        let more = self.ahead().take_while(is_word).count();
        if !first.is_numbered() && self.ahead().nth(more).is_some_and(Token::is_slash) {
            while let Some(word) = self.take(|it| it.token.kind == Kind::Word) {
                whole.append(&word.numbered());
            }
        }
        short(whole)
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
            Some(last) if self.rest.is_empty() => format!("`{last}`"),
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

fn short(written: Numbered) -> Parsed<Numbered> {
    if written.name.text.chars().count() > limits::NAME_CHARACTERS {
        return Err(Box::new(phrase::long_name(written.name.span)));
    }
    Ok(written)
}
