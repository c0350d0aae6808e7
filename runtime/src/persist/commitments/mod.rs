//! What a store keeps for commitments, besides their tables: the times of messages, the marks that
//! reviews leave, and since when each trigger has watched.

mod timeline;
mod watches;

pub(super) use self::timeline::{timeline, write_reviews};
pub(crate) use self::watches::Watches;
