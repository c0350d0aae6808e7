//! The instances of commitments, as a decision maker finds them or is given them.

mod finding;
mod owed;
mod select;

#[cfg(feature = "gateway")]
pub use self::finding::CommitmentQuery;
pub(crate) use self::finding::Standing;
pub use self::owed::Owed;
pub use self::select::Commitments;
