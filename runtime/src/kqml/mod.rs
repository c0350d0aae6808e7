//! KQML, the language in which agents tell, ask and find one another.

mod syntax;

pub use crate::transport::framing::{MAX_DEPTH, MAX_SIZE};
pub use syntax::{Expr, Message, Quote, Reader, SyntaxError, Word};
#[allow(unused_imports, reason = "for the codec")]
pub(crate) use syntax::{messages, write_keyword, write_string, write_word};
