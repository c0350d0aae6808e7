//! Expressions and messages, and how they are read and printed.

mod error;
mod expr;
mod lex;
mod message;
mod parse;
mod print;
mod reader;
mod spelling;

pub use error::SyntaxError;
pub use expr::{Expr, Quote, Text, Word};
pub(crate) use lex::Lexer;
pub use message::Message;
pub use reader::Reader;
pub(crate) use reader::messages;
pub(crate) use spelling::{string_size, word_size, write_keyword, write_string, write_word};
