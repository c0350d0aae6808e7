//! An agent's store as an operator sees it, and changes it. The agent may be running.
//!
//! To answer, `handle` has `listing` choose enactments, with `narrowing` and the `index`, and
//! `reader` make a `report` of each. To end some, it has `ordering` give `orders`, for which `ending`
//! plans the writes. The agent itself runs `indexer`, `retention` and `scrub` in the background.

mod ending;
mod filter;
mod handle;
mod index;
mod indexer;
mod listing;
mod narrowing;
mod ordering;
mod orders;
mod outbox;
#[cfg(feature = "gateway")]
mod overview;
mod reader;
mod report;
mod retention;
mod scrub;

pub use self::filter::{Filter, parse_duration};
pub use self::handle::History;
pub(super) use self::indexer::Indexer;
pub(super) use self::orders::take_orders;
#[cfg(feature = "gateway")]
pub use self::overview::Backlog;
pub use self::report::{Delivery, DeliveryState, Move, Page, Report, Step, Waiting};
pub(super) use self::retention::Sweep;
pub(super) use self::scrub::scrub_if_due;
#[cfg(feature = "sqlite")]
pub use self::{handle::Member, report::Wait};
