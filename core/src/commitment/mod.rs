//! The states of commitments, worked out from one enactment's messages and the times at which they
//! were recorded. Nothing else applies these rules.
//!
//! From the bottom up: `rules` turns each state into an expression over events, `table` holds the
//! events, `matching` finds where an expression holds, and `evaluation` keeps the earliest match
//! for each instance. A [`Ledger`] joins these for one enactment.
//!
//! No part but the ledger knows the present time. Each assumes that no more messages will come, so
//! a state that waits for a deadline has its time already, and a later message may take that away.
//! A message changes nothing that is earlier than itself, so a state once reached stays reached.

mod evaluation;
mod ledger;
mod matching;
mod rules;
mod status;
mod stored;
mod table;

pub use self::ledger::{Ledger, Reached, Review, evaluate};
pub use self::rules::Rules;
pub use self::status::Status;
pub use self::stored::StoredCommitments;
