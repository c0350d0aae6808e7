//! Where a requirement begins and ends. `always`, `never` and `sometimes` are names too, so one
//! begins a requirement only where it could not be read as a name.

use super::{Layout, Statement};
use crate::syntax::token::{Kind, Token};
use crate::syntax::tree::Adornment;

/// How many tokens to read into brackets, for the sake of stray commas.
const LOOK_AHEAD: usize = 64;

/// How much of a requirement has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    is_after_name: bool,
    open_brackets: usize,
}

impl Progress {
    pub(super) fn read(&mut self, token: &Token) {
        self.is_after_name = !token.leaves_query_open(!self.is_after_name);
        match token.kind {
            Kind::OpenRound => self.open_brackets += 1,
            Kind::CloseRound => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
    }
}

impl Layout<'_> {
    /// Whether a requirement begins at a word where some statement must.
    pub(super) fn is_requirement(&self, at: usize) -> bool {
        self.tokens[at].as_quantifier().is_some() && !self.is_step(at)
    }

    /// Whether a requirement begins at a word that might belong to a list.
    pub(super) fn is_requirement_after_list(&self, at: usize) -> bool {
        let (token, previous) = (&self.tokens[at], &self.tokens[at - 1]);
        if !token.starts_line || previous.kind == Kind::Colon || !self.is_requirement(at) {
            return false;
        }
        let follows_whole_item = previous.kind == Kind::Word
            && Adornment::of(previous).is_none()
            && previous.as_heading().is_none()
            && !previous.is("key");
        let follows_type = previous.kind == Kind::Default || previous.is_sign(">");
        follows_whole_item || follows_type || self.has_query(at)
    }

    /// The statement that ends a requirement, if one begins at this word.
    pub(super) fn statement_after_requirement(&self, at: usize, open: Statement) -> Option<Kind> {
        let (token, progress) = (&self.tokens[at], open.progress);
        let is_whole = progress.is_after_name && progress.open_brackets == 0;
        let has_keyword = token.as_quantifier().is_some() || token.as_heading().is_some();
        let begins = if token.starts_line {
            self.is_step(at)
                || (is_whole && token.as_operator().is_none())
                || (has_keyword && self.has_query(at))
        } else {
            // On one line, `a -> b` is more likely meant as "implies" than as a message.
            let is_message = self.kind(at + 1) == Some(Kind::Arrow);
            is_whole
                && token.as_operator().is_none()
                && (has_keyword || token.is("commitment") || is_message || self.is_step(at))
        };
        begins.then(|| self.fresh_statement(at))
    }

    /// Any statement may have one at the end of its line.
    pub(super) fn is_comma_after_requirement(&self, at: usize) -> bool {
        self.tokens[at].kind == Kind::Comma
            && self.open.is_some_and(|it| it.kind == Kind::Requirement)
            && self.tokens.get(at + 1).is_none_or(|it| it.starts_line)
    }

    /// Whether what follows a word on its line can only be a query.
    pub(super) fn has_query(&self, at: usize) -> bool {
        self.tokens.get(at + 1).is_some_and(|next| {
            !next.starts_line
                && next.opens_query()
                && !next.is("key")
                && next.as_heading().is_none()
                && !(next.kind == Kind::Word && self.is_step(at + 1))
        })
    }

    /// Whether a message or a reference begins at a word. A query has brackets too, but a
    /// reference's begin with a role and a separator.
    pub(super) fn is_step(&self, at: usize) -> bool {
        if self.kind(at + 1) == Some(Kind::Arrow) || self.is_known_reference(at) {
            return true;
        }
        let inside = self
            .tokens
            .get(self.word_ends[at] + 1..)
            .unwrap_or_default();
        let mut inside = inside
            .iter()
            .take(LOOK_AHEAD)
            .skip_while(|it| it.kind == Kind::Comma);
        self.precedes_round_bracket(at)
            && match (inside.next(), inside.next().map(|it| it.kind)) {
                (_, Some(Kind::Comma)) => true,
                (Some(first), Some(Kind::Bar)) => {
                    self.roles.is_empty() || self.roles.contains(first.text.as_str())
                }
                _ => false,
            }
    }
}
