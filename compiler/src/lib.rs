//! Checks and verifies BSPL protocols, and compiles them to Rust.

mod model;
mod source;

/// What the macros and the command line share with this crate. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::model::*;
    pub use crate::source::*;
}
