//! Where a commitment begins and ends, and which of its words are states. All its keywords are
//! names too, so each counts as a keyword only where it could not be read as a name.

use super::{Layout, Statement};
use crate::syntax::commitment::progress::HEAD_WORDS;
use crate::syntax::token::{Kind, Token};

impl Token {
    /// Whether some statement begins with this keyword.
    fn is_opening_keyword(&self) -> bool {
        self.as_quantifier().is_some() || self.as_heading().is_some() || self.is("commitment")
    }
}

impl Layout<'_> {
    /// Whether a commitment begins at a word where some statement must.
    pub(super) fn is_commitment(&self, at: usize) -> bool {
        self.tokens[at].is("commitment") && (self.has_head(at) || !self.is_step(at))
    }

    /// Whether a commitment begins at a word that might belong to a list.
    pub(super) fn is_commitment_after_list(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        if self.tokens[at - 1].kind == Kind::Colon || !self.is_commitment(at) {
            return false;
        }
        let has_head = self.has_head(at) && self.tokens[at + 1].as_heading().is_none();
        has_head || (token.starts_line && self.has_query(at))
    }

    /// Whether `Name Debtor to Creditor create` follows a word, and is no protocol's name.
    fn has_head(&self, at: usize) -> bool {
        matches!(&self.tokens[at + 1..], [name, debtor, to, creditor, create, ..]
            if [name, debtor, creditor].iter().all(|it| it.kind == Kind::Word)
                && to.is("to")
                && create.is("create")
                && !self.is_known_reference(at))
    }

    /// The statement that ends a commitment, if one begins at this word.
    pub(super) fn statement_after_commitment(&self, at: usize, open: Statement) -> Option<Kind> {
        let (token, progress) = (&self.tokens[at], open.commitment);
        let next = self.tokens.get(at + 1);
        let begins = if progress.head_words < HEAD_WORDS && !token.starts_line {
            false
        } else if self.kind(at + 1) == Some(Kind::Arrow) {
            true
        } else if progress.is_after_name && token.continues_commitment() {
            self.is_surely_step(at)
        } else if progress.is_between_clauses() {
            (token.starts_line && progress.has_last_clause())
                || token.is_opening_keyword()
                || self.is_step(at)
        } else {
            // The commitment is unfinished, so this is either its next name or the end of a fault.
            let is_statement = token.is_opening_keyword()
                && self.has_query(at)
                && !next.is_some_and(|it| it.continues_commitment() || it.is("to"));
            token.starts_line && (is_statement || self.is_surely_step(at))
        };
        begins.then(|| self.fresh_statement(at))
    }

    /// Unlike [`Self::is_step`], it is not misled by a reference later on the line.
    fn is_surely_step(&self, at: usize) -> bool {
        self.is_known_reference(at) || (self.word_ends[at] == at + 1 && self.is_step(at))
    }

    /// Whether a token is a comma or a semicolon at the end of a clause, which is harmless.
    pub(super) fn is_separator_in_commitment(&self, at: usize) -> bool {
        let open = self.open.filter(|it| it.kind == Kind::Commitment);
        let Some(progress) = open.map(|it| it.commitment) else {
            return false;
        };
        let next = self.tokens.get(at + 1);
        let precedes_clause = !progress.has_last_clause() && next.is_some_and(Token::is_clause);
        progress.is_between_clauses()
            && match self.tokens[at].kind {
                Kind::Comma => {
                    precedes_clause
                        || next.is_none_or(|it| it.starts_line || it.is_opening_keyword())
                        || self.kind(at + 1) == Some(Kind::Semicolon)
                        || self.is_step(at + 1)
                }
                Kind::Semicolon => precedes_clause,
                _ => false,
            }
    }

    /// Tells the state in `expired Offer` from a message that is named `expired`.
    pub(super) fn is_state(&self, at: usize) -> bool {
        let is_at_event = self.open.is_some_and(|it| {
            let progress = it.commitment;
            it.kind == Kind::Commitment && progress.clauses > 0 && !progress.is_after_name
        });
        let is_within_event = |it: &Token| it.kind == Kind::State || it.is_slash();
        let [word, next, ..] = &self.tokens[at..] else {
            return false;
        };
        if !is_at_event
            || word.as_state().is_none()
            || next.kind != Kind::Word
            || self.marked.last().is_some_and(is_within_event)
            || self.is_surely_step(at + 1)
        {
            return false;
        }
        let is_path = (self.tokens.get(self.word_ends[at + 1])).is_some_and(Token::is_slash);
        let is_keyword = next.continues_commitment() || next.is_opening_keyword();
        self.commitments.contains(next.text.as_str())
            || (!is_keyword && !next.text.starts_with('-') && (is_path || !next.starts_line))
    }
}
