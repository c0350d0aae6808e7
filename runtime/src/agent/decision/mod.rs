//! Decision makers: code that sees the forms of every enactment, and fills in any number of them.

mod begin;
mod found;
mod select;
mod set;
mod trigger;
mod wait;

pub use self::found::{Form, Seen, Ticket};
pub use self::select::Select;
#[cfg(feature = "gateway")]
pub(super) use self::select::{Selection, Source};
pub use self::set::Decision;
pub use self::trigger::Trigger;
pub(super) use self::trigger::{Installed, Starter, TriggeredDecision};
