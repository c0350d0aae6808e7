use super::Message;
use crate::text::visible;
use crate::transport::framing::{MAX_DEPTH, MAX_SIZE};

/// How many characters of the faulty text an error quotes.
const EXCERPT: usize = 24;

/// Text that is not KQML, and where.
///
/// In a stream or a packet, places are counted from the start of the faulty message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}, column {}: {}{}", .0.line, .0.column, .0.fault, .0.excerpt)]
pub struct SyntaxError(Box<Details>);

impl miette::Diagnostic for SyntaxError {
    fn code(&self) -> Option<Box<dyn std::fmt::Display + '_>> {
        Some(Box::new("enact::kqml::syntax"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    fault: Fault,
    offset: usize,
    line: usize,
    column: usize,
    excerpt: String,
    beginning: Option<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("a message starts with `(`")]
    NotAMessage,
    #[error("a performative, such as `tell`, is needed after `(`")]
    NoPerformative,
    #[error("a parameter's name, such as `:content`, is needed")]
    NoName,
    #[error("this parameter has no value")]
    NoValue,
    #[error("an expression is needed")]
    NoExpression,
    #[error("this `{0}` is never closed")]
    Unclosed(char),
    #[error("`#` starts a counted string, such as `#2\"hi`")]
    BadCount,
    #[error("this counted string is shorter than its count")]
    ShortString,
    #[error("a comma can start an expression only inside a backquote")]
    StrayComma,
    #[error("a control character belongs in a string or between bars")]
    Control,
    #[error("more text follows the end")]
    Trailing,
    #[error("the text is not UTF-8")]
    NotUtf8,
    #[error("expressions are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the message is longer than {MAX_SIZE} bytes")]
    TooLarge,
}

impl SyntaxError {
    #[cold]
    pub(super) fn new(fault: Fault, text: &str, offset: usize, beginning: Option<Message>) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let this_line = before.rsplit('\n').next().unwrap_or_default();
        let shown = after.chars().take_while(|letter| !letter.is_control());
        let mut excerpt: String = shown.take(EXCERPT).collect();
        if !excerpt.is_empty() {
            excerpt = format!(", at `{}`", visible(excerpt));
        }
        Self(Box::new(Details {
            fault,
            offset,
            line: before.matches('\n').count() + 1,
            column: this_line.chars().count() + 1,
            excerpt,
            beginning,
        }))
    }

    /// How many bytes come before the fault.
    #[must_use]
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The line of the fault, from 1.
    #[must_use]
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column of the fault, in characters from 1.
    #[must_use]
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// The performative and the parameters before the fault, which tell whether and how to answer.
    #[must_use]
    pub fn beginning(&self) -> Option<&Message> {
        self.0.beginning.as_ref()
    }
}
