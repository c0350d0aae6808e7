//! Commitments as they were written.

use enact_core::schema::{CommitmentState, Connective};

use crate::source::Span;
use crate::syntax::expression::Part;
use crate::syntax::query::tree::Event as Path;
use crate::syntax::tree::Name;

#[derive(Debug)]
pub(crate) struct Commitment {
    pub(crate) span: Span,
    pub(crate) name: Name,
    pub(crate) debtor: Name,
    pub(crate) creditor: Name,
    pub(crate) create: Condition,
    pub(crate) detach: Option<Condition>,
    pub(crate) discharge: Condition,
    /// All of it in the usual spelling.
    pub(crate) parts: Vec<Part>,
}

#[derive(Debug)]
pub(crate) enum Condition {
    /// With the two ends of its interval.
    Event(Event, Box<[Option<Bound>; 2]>),
    /// Two or more.
    Joined(Connective, Vec<Condition>),
}

/// `Quote`, `Pay/Transfer` or `violated Delivery`. In a bound, it may be a parameter's name.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) span: Span,
    pub(crate) state: Option<CommitmentState>,
    /// It has no role.
    pub(crate) path: Path,
}

#[derive(Debug)]
pub(crate) struct Bound {
    pub(crate) event: Event,
    pub(crate) seconds: i64,
}

impl Commitment {
    /// In source order, with those in bounds.
    pub(crate) fn events(&self) -> Vec<&Event> {
        let clauses = [&self.create].into_iter().chain(&self.detach);
        (clauses.chain([&self.discharge]).flat_map(Condition::events)).collect()
    }
}

impl Condition {
    fn events(&self) -> Vec<&Event> {
        match self {
            Self::Event(event, bounds) => {
                let bounds = bounds.iter().flatten().map(|it| &it.event);
                [event].into_iter().chain(bounds).collect()
            }
            Self::Joined(_, parts) => parts.iter().flat_map(Self::events).collect(),
        }
    }
}
