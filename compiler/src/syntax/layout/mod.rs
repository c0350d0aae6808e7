//! Marks where each statement of a protocol's body begins and ends.
//!
//! BSPL has no terminators and no reserved words, and a protocol's name may hold spaces. So this
//! takes line breaks and more look-ahead than an LR grammar has.

mod commitment;
mod requirement;

use std::collections::HashSet;

use super::commitment::progress::Progress as CommitmentProgress;
use super::token::{Kind, Token, spell};
use super::tree::Adornment;
use requirement::Progress;

/// How far back from a `(` to look for the name of a known protocol.
const LONGEST_NAME: usize = 16;

/// Turns headings, quantifiers and `commitment` into keywords, opens every other statement with a
/// marker, and ends each with [`Kind::End`]. `protocols` are the names that the file defines.
pub(super) fn mark_statements(tokens: &[Token], protocols: &HashSet<&str>) -> Vec<Token> {
    let mut layout = Layout {
        tokens,
        protocols,
        word_ends: word_ends(tokens),
        headings: Vec::new(),
        roles: HashSet::new(),
        commitments: HashSet::new(),
        open: None,
        marked: Vec::new(),
    };
    for at in 0..tokens.len() {
        layout.step(at);
    }
    layout.end_statement();
    layout.marked
}

/// For each token, where the run of words that it begins on its line ends.
fn word_ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends: Vec<usize> = (1..=tokens.len()).collect();
    for at in (1..tokens.len()).rev() {
        if tokens[at].kind == Kind::Word && !tokens[at].starts_line {
            ends[at - 1] = ends[at];
        }
    }
    ends
}

struct Layout<'a> {
    tokens: &'a [Token],
    protocols: &'a HashSet<&'a str>,
    word_ends: Vec<usize>,
    /// The kinds of list met so far.
    headings: Vec<Kind>,
    /// Those declared so far.
    roles: HashSet<&'a str>,
    /// Those begun so far.
    commitments: HashSet<&'a str>,
    open: Option<Statement>,
    marked: Vec<Token>,
}

#[derive(Clone, Copy)]
struct Statement {
    kind: Kind,
    start: usize,
    has_arrow: bool,
    has_colon: bool,
    has_bracket: bool,
    /// Of a requirement.
    progress: Progress,
    commitment: CommitmentProgress,
}

impl Statement {
    /// Whether it has got to a list of parameters.
    fn has_types(self) -> bool {
        self.has_bracket || matches!(self.kind, Kind::Parameters | Kind::Private)
    }
}

impl Layout<'_> {
    fn step(&mut self, at: usize) {
        let token = &self.tokens[at];
        let is_between = self.open.is_none();
        if (token.kind == Kind::Comma && is_between) || self.is_separator_in_commitment(at) {
            return;
        }
        let is_in_brackets = self.open.is_some_and(|open| open.has_bracket);
        if (token.kind == Kind::Semicolon && !is_in_brackets) || self.is_comma_after_requirement(at)
        {
            return self.end_statement();
        }
        if self.continues_heading(at) {
            return;
        }
        let begun = self.statement_at(at);
        if let Some(kind) = begun.or(is_between.then_some(Kind::Message)) {
            self.end_statement();
            self.marked.push(token.with_kind(kind));
            self.open = Some(Statement {
                kind,
                start: at,
                has_arrow: false,
                has_colon: false,
                has_bracket: false,
                progress: Progress::default(),
                commitment: CommitmentProgress::default(),
            });
            if !matches!(kind, Kind::Message | Kind::Reference) {
                if !self.headings.contains(&kind) {
                    self.headings.push(kind);
                }
                return;
            }
        }
        let has_types = self.open.is_some_and(Statement::has_types);
        let is_after_word = || self.tokens[at - 1].kind == Kind::Word;
        let marked = match token.kind {
            Kind::Word if self.is_state(at) => token.with_kind(Kind::State),
            _ if has_types && token.is_sign("<") && is_after_word() => {
                token.with_kind(Kind::OpenAngle)
            }
            _ if has_types && token.is_sign(">") => token.with_kind(Kind::CloseAngle),
            Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace => token.with_kind(Kind::Invalid),
            _ => token.clone(),
        };
        let marked = self.marked.push_mut(marked);
        let Some(open) = &mut self.open else { return };
        match token.kind {
            _ if open.kind == Kind::Requirement => open.progress.read(token),
            _ if open.kind == Kind::Commitment => {
                if at == open.start + 1 {
                    self.commitments.insert(&token.text);
                }
                open.commitment.read(marked);
            }
            Kind::Word if open.kind == Kind::Roles => {
                self.roles.insert(&token.text);
            }
            Kind::Arrow => open.has_arrow = true,
            Kind::Colon => open.has_colon = true,
            Kind::OpenSquare | Kind::OpenRound => open.has_bracket = true,
            Kind::CloseSquare | Kind::CloseRound if self.closes_statement(at) => {
                self.end_statement();
            }
            _ => {}
        }
    }

    /// Brackets in a list, and a second pair after the first, are faults of the open statement.
    fn closes_statement(&self, at: usize) -> bool {
        let is_step = |open: Statement| matches!(open.kind, Kind::Message | Kind::Reference);
        let reopens = |next: &Token| next.kind == Kind::OpenSquare && !next.starts_line;
        self.open.is_some_and(is_step) && !self.tokens.get(at + 1).is_some_and(reopens)
    }

    /// Whether this is the second word of `private parameters x`, rather than a name.
    fn continues_heading(&self, at: usize) -> bool {
        let (Some(open), [word, next, ..]) = (self.open, &self.tokens[at..]) else {
            return false;
        };
        let first = &self.tokens[open.start];
        matches!(open.kind, Kind::Parameters | Kind::Private)
            && at == open.start + 1
            && (first.is("private") || first.is("public"))
            && (word.is("parameter") || word.is("parameters"))
            && self.word_ends[open.start] > at + 1
            && !next.is("key")
            && next.as_heading().is_none()
            && self.kind(at + 2) != Some(Kind::Arrow)
            && !self.precedes_round_bracket(at)
    }

    fn end_statement(&mut self) {
        if self.open.take().is_some()
            && let Some(last) = self.marked.last()
        {
            self.marked.push(last.with_kind(Kind::End));
        }
    }

    fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    /// The kind of statement that begins at a token, if one does.
    fn statement_at(&self, at: usize) -> Option<Kind> {
        let token = &self.tokens[at];
        if token.kind != Kind::Word {
            return None;
        }
        let is_sender = self.kind(at + 1) == Some(Kind::Arrow);
        let Some(open) = self.open else {
            return Some(self.fresh_statement(at));
        };
        let previous = self.tokens[at - 1].kind;
        match open.kind {
            _ if open.has_types() && self.tokens[at - 1].is_sign("<") => None,
            Kind::Message | Kind::Reference if !token.starts_line => {
                (is_sender && open.has_bracket).then_some(Kind::Message)
            }
            Kind::Message | Kind::Reference if is_sender => Some(Kind::Message),
            Kind::Message | Kind::Reference if open.has_bracket => {
                let is_step = self.precedes_round_bracket(at) || self.line_has_square_bracket(at);
                is_step.then(|| self.fresh_statement(at))
            }
            Kind::Message | Kind::Reference => {
                let lacks_name = open.has_arrow && !(open.has_colon && previous == Kind::Word);
                (!lacks_name).then(|| self.fresh_statement(at))
            }
            Kind::Requirement => self.statement_after_requirement(at, open),
            Kind::Commitment => self.statement_after_commitment(at, open),
            _ if is_sender => Some(Kind::Message),
            _ if self.is_commitment_after_list(at) => Some(Kind::Commitment),
            _ if self.is_requirement_after_list(at) => Some(Kind::Requirement),
            _ => self.statement_after_list(at, open),
        }
    }

    /// The kind of a statement that must begin at this word.
    fn fresh_statement(&self, at: usize) -> Kind {
        if self.kind(at + 1) == Some(Kind::Arrow) {
            Kind::Message
        } else if self.is_known_reference(at) {
            Kind::Reference
        } else if self.is_requirement(at) {
            Kind::Requirement
        } else if self.is_commitment(at) {
            Kind::Commitment
        } else if let Some(heading) = self.tokens[at].as_heading() {
            heading
        } else if self.precedes_round_bracket(at) {
            Kind::Reference
        } else {
            Kind::Message
        }
    }

    /// The statement that ends a list of roles or parameters, if one begins at this word.
    fn statement_after_list(&self, at: usize, list: Statement) -> Option<Kind> {
        let (token, previous) = (&self.tokens[at], &self.tokens[at - 1]);
        if self.is_known_reference(at) {
            return Some(Kind::Reference);
        }
        let follows_separator = at == list.start + 1 || previous.kind == Kind::Comma;
        let is_tag = previous.kind == Kind::Colon;
        let may_be_name = follows_separator || self.is_before_name(at - 1, list);
        if let Some(heading) = token.as_heading()
            && !is_tag
            && (!may_be_name || self.is_heading_rather_than_name(at, heading))
        {
            return Some(heading);
        }
        if self.precedes_round_bracket(at) && !self.is_before_name(at - 1, list) {
            let is_last_word = self.word_ends[at] == at + 1;
            let is_whole_line = token.starts_line && Adornment::of(token).is_none();
            return (is_last_word || is_whole_line).then_some(Kind::Reference);
        }
        // A message with a fault in its head, or a misspelt heading: the parser says which.
        let is_new_line = token.starts_line && !may_be_name && !is_tag;
        let is_faulty = || {
            self.line_has_square_bracket(at)
                || token.misspelt_heading().is_some()
                || token.is("messages")
                || self.lists_keys(at)
        };
        (is_new_line && is_faulty()).then_some(Kind::Message)
    }

    /// Tells a line `key id` from a parameter's `key` that has slipped to the next line.
    fn lists_keys(&self, at: usize) -> bool {
        let next = at + 1 + usize::from(self.kind(at + 1) == Some(Kind::Colon));
        self.tokens[at].is_key_heading()
            && Adornment::of(&self.tokens[at - 1]).is_none()
            && self
                .tokens
                .get(next)
                .is_some_and(|it| it.kind == Kind::Word && !it.starts_line && !it.is_key_or_type())
            && self.fresh_statement(next) == Kind::Message
            && self.kind(next + 1) != Some(Kind::Arrow)
    }

    /// Whether a word is an adornment or a leading `key`, with the name still to come.
    fn is_before_name(&self, at: usize, list: Statement) -> bool {
        let (token, next) = (&self.tokens[at], &self.tokens[at + 1]);
        if at == list.start || list.kind == Kind::Roles || next.starts_line {
            return false;
        }
        let previous = &self.tokens[at - 1];
        let is_first = at == list.start + 1 || previous.kind == Kind::Comma;
        Adornment::of(token).is_some()
            || (token.is("key") && (is_first || Adornment::of(previous).is_some()))
    }

    /// Tells `roles A, B, private x`, with its stray comma, from `parameters x, private, y`.
    fn is_heading_rather_than_name(&self, at: usize, heading: Kind) -> bool {
        let starts_line = self.tokens[at].starts_line;
        let is_new = !self.headings.contains(&heading);
        let Some(next) = self.tokens.get(at + 1) else {
            return starts_line && is_new;
        };
        let next_has_more = self.word_ends[at + 1] > at + 2;
        if next.as_heading().is_some() && next_has_more && self.kind(at + 3) != Some(Kind::Arrow) {
            return false;
        }
        match next.kind {
            Kind::Word if !next.starts_line => {
                let is_marked_key = next.is("key") && !next_has_more;
                let precedes_step =
                    self.kind(at + 2) == Some(Kind::Arrow) || self.is_known_reference(at + 1);
                (starts_line || is_new) && !is_marked_key && !precedes_step
            }
            Kind::Comma if self.tokens[at - 1].kind == Kind::Comma => {
                // A stray comma on either side, or a name in a list of one to a line.
                starts_line && is_new && self.tokens.get(at + 2).is_some_and(|it| !it.starts_line)
            }
            _ => starts_line && is_new,
        }
    }

    fn precedes_round_bracket(&self, at: usize) -> bool {
        self.kind(self.word_ends[at]) == Some(Kind::OpenRound)
    }

    fn is_known_reference(&self, at: usize) -> bool {
        let words = &self.tokens[at..self.word_ends[at]];
        self.precedes_round_bracket(at)
            && words.len() <= LONGEST_NAME
            && self.protocols.contains(spell(words).as_str())
    }

    /// One after a closing bracket is a later statement's.
    fn line_has_square_bracket(&self, at: usize) -> bool {
        let mut rest = self.tokens[at + 1..].iter().take_while(|it| {
            !it.starts_line && !matches!(it.kind, Kind::CloseSquare | Kind::CloseRound)
        });
        rest.any(|token| token.kind == Kind::OpenSquare)
    }
}
