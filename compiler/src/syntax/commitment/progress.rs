//! How much of a commitment has been read, for `layout` and for completion, which have no tree.

use enact_core::schema::{CommitmentState, Connective};

use crate::syntax::token::{Kind, Token};

/// In their order.
pub(crate) const CLAUSES: [&str; 3] = ["create", "detach", "discharge"];

/// The words of `Name Debtor to Creditor`.
pub(crate) const HEAD_WORDS: usize = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// At most [`HEAD_WORDS`].
    pub(crate) head_words: usize,
    /// How many of [`CLAUSES`] have begun or been passed over.
    pub(crate) clauses: usize,
    pub(crate) is_after_name: bool,
    pub(crate) is_in_interval: bool,
    open_groups: usize,
}

impl Progress {
    pub(crate) fn read(&mut self, token: &Token) {
        if self.head_words < HEAD_WORDS {
            self.head_words += usize::from(token.kind == Kind::Word);
            self.is_after_name = self.head_words == HEAD_WORDS;
            return;
        }
        let is_keyword = self.is_after_name && !self.is_in_interval && token.continues_commitment();
        if is_keyword && let Some(clause) = CLAUSES.iter().position(|it| token.is(it)) {
            self.clauses = self.clauses.max(clause + 1);
        }
        match token.kind {
            Kind::OpenRound => self.open_groups += 1,
            Kind::CloseRound => self.open_groups = self.open_groups.saturating_sub(1),
            Kind::OpenSquare => self.is_in_interval = true,
            Kind::CloseSquare => self.is_in_interval = false,
            _ => {}
        }
        self.is_after_name = !is_keyword
            && matches!(
                token.kind,
                Kind::Word | Kind::CloseRound | Kind::CloseSquare
            );
    }

    /// Whether the head or a clause could end here.
    pub(crate) fn is_between_clauses(self) -> bool {
        self.is_after_name && !self.is_in_interval && self.open_groups == 0
    }

    pub(crate) fn has_last_clause(self) -> bool {
        self.clauses == CLAUSES.len()
    }
}

impl Token {
    pub(crate) fn as_connective(&self) -> Option<Connective> {
        match self.kind {
            Kind::Bar => Some(Connective::Or),
            _ if self.is_sign("&") => Some(Connective::And),
            _ => Connective::ALL.into_iter().find(|it| self.is(it.keyword())),
        }
    }

    /// The state that it would be before the name of a commitment.
    pub(crate) fn as_state(&self) -> Option<CommitmentState> {
        CommitmentState::from_keyword(&self.text.to_ascii_lowercase())
    }

    pub(crate) fn is_clause(&self) -> bool {
        CLAUSES.iter().any(|it| self.is(it))
    }

    /// Whether it is a keyword where it follows a whole event.
    pub(crate) fn continues_commitment(&self) -> bool {
        self.is_clause() || self.as_connective().is_some()
    }
}
