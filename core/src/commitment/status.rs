//! How one instance of a commitment stands.

use crate::schema::CommitmentState;
use crate::value::Value;

/// Times are in milliseconds since 1970.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    /// Its position among the protocol's commitments.
    pub commitment: usize,
    /// Each parameter with its value, in order of parameter.
    pub keys: Vec<(usize, Value)>,
    /// The member's name, if many agents play the role.
    pub debtor: Option<Value>,
    pub creditor: Option<Value>,
    /// The states that it has reached, and then those that it will if no more messages come.
    pub course: Vec<(CommitmentState, i64)>,
    /// How many of those it has reached. That is at least one.
    pub(super) reached: usize,
}

impl Status {
    /// The one most lately reached.
    pub fn state(&self) -> CommitmentState {
        self.course[self.reached - 1].0
    }

    /// When it reached that state.
    pub fn since(&self) -> i64 {
        self.course[self.reached - 1].1
    }

    /// When it reached a state, if it has.
    pub fn reached(&self, state: CommitmentState) -> Option<i64> {
        let found = self.course[..self.reached].iter().find(|it| it.0 == state);
        found.map(|it| it.1)
    }

    /// The next state, unless a message prevents it, and its time.
    pub fn due(&self) -> Option<(CommitmentState, i64)> {
        self.course.get(self.reached).copied()
    }
}
