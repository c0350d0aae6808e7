//! Answers for an operator: what each enactment waits for and on whom, what is owed in it, and the
//! means to abandon or erase it. `enact history` is this module on the command line.
//!
//! Needs the feature `history`.
//!
//! ```no_run
//! # async fn late() -> enact::Result<()> {
//! use enact::history::{Cursor, Filter, History};
//!
//! let history = History::open("ship.db").await?;
//! let mut filter = Filter::default();
//! filter.idle = Some(std::time::Duration::from_hours(4));
//! for load in history.enactments(&filter, Cursor::default(), 100).await?.enactments {
//!     println!("{} waits on {:?}", load.keys, load.waiting_on);
//! }
//! # Ok(())
//! # }
//! ```

pub use crate::persist::operating::{
    CommitmentPage, CommitmentReport, Cursor, Delivery, DeliveryState, Filter, History, Move, Page,
    Report, Step, Waiting,
};
