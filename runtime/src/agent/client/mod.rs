//! What the gateway needs to let a client, in another process, be the agent's program.
//!
//! The client's handlers and decision makers are the engine's tasks like any others. The job for
//! one offers a [`Run`], waits for its [`Answer`], and then goes on as a Rust handler's would.

mod commitments;
mod declaring;
mod mailbox;
mod queries;
mod run;

pub use self::commitments::{FoundOwed, commitment_named, find_commitments};
pub use self::declaring::{Mistake, declare};
pub(super) use self::mailbox::Mailbox;
pub use self::mailbox::{next_runs, note_presence};
pub use self::queries::{
    Finding, Found, Source, find, message_named, wait_for, wait_until_complete,
};
pub use self::run::{Answer, Context, Offer, Outgoing, Run};
pub(super) use self::run::{decide, handle, takes_task};
pub use super::commitments::CommitmentQuery;
pub use crate::persist::declaration::{Declaration, HandlerEntry, TriggerEntry};
