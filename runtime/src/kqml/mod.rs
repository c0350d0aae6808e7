//! KQML, the language in which agents tell, ask and find one another.
//!
//! A [`Message`] is a performative with parameters, each an [`Expr`]. A [`Router`] sends and
//! receives messages for one named agent, and answers them with handlers or from a
//! [`KnowledgeBase`]. A facilitator (feature `facilitator`) joins routers that know only its address.
//!
//! ```
//! use enact::kqml::{FactBase, Router, Topic};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let prices = FactBase::new();
//! prices.insert("(price ibm 14)".parse()?);
//! let ticker = Router::builder("ticker").serve(Topic::any(), prices).start().await?;
//!
//! let joe = Router::builder("joe").peer("ticker", ticker.address()).start().await?;
//! let answer = joe.ask("(ask-one :receiver ticker :content (price ibm ?p))".parse()?).await?;
//! assert_eq!(answer.content(), Some(&"(price ibm 14)".parse()?));
//! # Ok(())
//! # }
//! ```

mod envelope;
mod error;
#[cfg(feature = "facilitator")]
mod facilitator;
mod index;
mod knowledge;
mod pattern;
pub(crate) mod reach;
pub(crate) mod router;
mod syntax;
mod verb;

pub use crate::transport::framing::{MAX_DEPTH, MAX_SIZE};
pub(crate) use envelope::FACILITATOR;
pub use error::{Error, Refusal};
#[cfg(feature = "facilitator")]
pub use facilitator::{Facilitator, FacilitatorBuilder};
pub use knowledge::{FactBase, KnowledgeBase, Query, Watcher};
pub use router::{Replies, Request, Router, RouterBuilder, Topic};
pub use syntax::{Expr, Message, Quote, Reader, SyntaxError, Text, Word};
pub(crate) use syntax::{
    Lexer, messages, string_size, word_size, write_keyword, write_string, write_word,
};
