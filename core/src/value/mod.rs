//! The values that parameters hold.

mod bytes;
mod decimal;
mod field;
mod json;
mod repr;
mod shape;
mod time;

pub use self::bytes::Bytes;
pub use self::field::{Field, Mapped, fits};
pub use self::json::{MAX_DEPTH, refuse_huge_integers};
pub use self::repr::{Value, usual_uuid};
pub use self::shape::MAX_PARTS;
pub use crate::types::Type;
