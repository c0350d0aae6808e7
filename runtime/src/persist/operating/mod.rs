//! An agent's store as an operator sees it, and changes it. The agent may be running.
//!
//! To answer, `handle` has `listing` choose enactments, with `narrowing` or a `scan` of the
//! `index`, and `reader` make a `report` of each, with its `commitments`. To end some, it has
//! `ordering` give `orders`, for which `ending` plans the writes. The agent itself runs `indexer`,
//! which lays `entries` in each `block` of the index, and `retention` and `scrub`, in the background.

mod block;
mod commitments;
mod ending;
mod entries;
mod filter;
mod handle;
mod index;
mod indexer;
mod listing;
#[cfg(feature = "gateway")]
mod misses;
mod narrowing;
mod ordering;
mod orders;
mod outbox;
#[cfg(feature = "gateway")]
mod overview;
mod pages;
mod reader;
mod report;
mod retention;
mod scan;
mod scrub;

pub use self::filter::{Filter, parse_duration, select_by_text};
pub use self::handle::History;
pub(super) use self::indexer::Indexer;
pub(super) use self::orders::take_orders;
#[cfg(feature = "gateway")]
pub use self::overview::Backlog;
pub use self::pages::{CommitmentPage, Cursor, Page};
pub use self::report::{CommitmentReport, Delivery, DeliveryState, Move, Report, Step, Waiting};
pub(super) use self::retention::Sweep;
pub(super) use self::scrub::scrub_if_due;
#[cfg(feature = "sqlite")]
pub use self::{handle::Member, report::Wait};
