//! The rules of enactment for one role, as a state machine with no sockets, clocks or async.
//!
//! One adapter keeps the role's history in every system where the agent plays it. The systems
//! never affect one another, but forms and instances can be looked up across them.
//!
//! From the bottom up: `plan` says which look-ups decide each rule, `history` holds what they
//! search, `rules` makes them through a `view`, and `forms` keeps the enabled forms up to date.
//! The `automaton` remembers what those have said, so that most steps need neither.
//! An [`Adapter`] joins these. Start at `recording` for a reception, and at `draft` for an emission.

mod automaton;
mod candidates;
mod catalogue;
mod chains;
mod context;
mod draft;
mod enactments;
mod fault;
mod focus;
mod forms;
mod history;
mod index;
mod instance;
mod lookups;
mod pages;
mod parties;
mod plan;
mod queries;
mod recording;
mod refusal;
mod roster;
mod rules;
mod state;
mod table;
mod view;

pub use self::draft::Draft;
pub use self::focus::Focus;
pub use self::history::EnactmentId;
pub use self::instance::{Instance, checked, given_values, lacking};
pub use self::refusal::{Reason, Refusal};
pub use self::state::{Adapter, Change};
pub use self::table::Query;
