//! The schemas of BSPL protocols, their values, and the adapter, which applies the rules of
//! enactment. Nothing here uses a clock, I/O or async.
//!
//! This crate is a part of `enact`, which re-exports what is public. The rest changes without notice.

#![allow(
    missing_docs,
    clippy::missing_errors_doc,
    clippy::must_use_candidate,
    clippy::return_self_not_must_use,
    reason = "only the other packages of enact call it"
)]

#[cfg(feature = "adapter")]
pub mod adapter;
pub mod collections;
pub mod comments;
#[cfg(feature = "adapter")]
pub mod commitment;
mod commitment_tables;
mod fingerprint;
#[cfg(feature = "adapter")]
pub mod forecast;
#[cfg(feature = "adapter")]
pub mod json_schema;
pub mod schema;
#[cfg(feature = "adapter")]
pub mod text;
mod types;
#[cfg(feature = "adapter")]
pub mod value;
#[cfg(feature = "adapter")]
pub mod version;

pub use crate::types::{Enum, Record, RecordField, Shape, Type};
