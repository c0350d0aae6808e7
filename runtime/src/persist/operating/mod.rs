//! An agent's store as an operator sees it, and changes it. The agent may be running.
//!
//! To answer, `handle` has `listing` choose enactments, with `narrowing` or a `scan` of the
//! `index`, `reader` make sense of each, and `reporting` make its `report`. To end some, it has
//! `ordering` give `orders`, for which `ending` plans the writes. The agent itself runs `indexer`,
//! which lays `entries` in each `block` of the index, and `retention` and `scrub`, in the background.
//! It does that in every build, since another process may ask the questions and give the orders.

mod block;
mod commitments;
mod ending;
mod entries;
#[cfg(feature = "history")]
mod filter;
#[cfg(feature = "history")]
mod handle;
mod index;
mod indexer;
#[cfg(feature = "history")]
mod listing;
#[cfg(feature = "gateway")]
mod misses;
#[cfg(feature = "history")]
mod narrowing;
#[cfg(feature = "history")]
mod ordering;
mod orders;
#[cfg(feature = "history")]
mod outbox;
#[cfg(feature = "gateway")]
mod overview;
#[cfg(feature = "history")]
mod pages;
mod reader;
#[cfg(feature = "history")]
mod report;
#[cfg(feature = "history")]
mod reporting;
mod retention;
#[cfg(feature = "history")]
mod scan;
mod scrub;

#[cfg(feature = "history")]
pub use self::filter::{Filter, parse_duration, select_by_text};
#[cfg(feature = "history")]
pub use self::handle::History;
pub(super) use self::indexer::Indexer;
pub(super) use self::orders::take_orders;
#[cfg(feature = "gateway")]
pub use self::overview::Backlog;
#[cfg(feature = "history")]
pub use self::pages::{CommitmentPage, Cursor, Page};
#[cfg(feature = "history")]
pub use self::report::{CommitmentReport, Delivery, DeliveryState, Move, Report, Step, Waiting};
pub(super) use self::retention::Sweep;
pub(super) use self::scrub::scrub_if_due;
#[cfg(all(feature = "history", feature = "sqlite"))]
pub use self::{handle::Member, report::Wait};
