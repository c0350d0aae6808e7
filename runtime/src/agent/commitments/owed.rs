//! An instance of a commitment, with its type.

use std::fmt;
use std::ops::Deref;

use super::finding::Standing;
use crate::adapter::Instance;
use crate::clock::timestamp;
use crate::schema::CommitmentState;
use crate::typed::Commitment;
use crate::typed::values::read;
use crate::{Result, Timestamp};

/// An instance of the commitment `C`, as it stood when it was found. It dereferences to its keys.
///
/// Its times are those at which this agent recorded the messages, so a peer's may differ.
#[derive(Clone)]
pub struct Owed<C> {
    keys: C,
    standing: Standing,
}

impl<C: Commitment> Owed<C> {
    pub(in crate::agent) fn new(standing: Standing) -> Result<Self> {
        let values = standing.status.keys.iter().map(|it| it.1.clone());
        let keys = read(&Instance::new(0, 0, values.collect()))?;
        Ok(Self { keys, standing })
    }
}

impl<C> Owed<C> {
    /// The name of its system.
    pub fn system(&self) -> &str {
        &self.standing.system.name
    }

    /// The name of the agent that owes.
    pub fn debtor(&self) -> &str {
        &self.standing.debtor
    }

    /// The name of the agent that is owed.
    pub fn creditor(&self) -> &str {
        &self.standing.creditor
    }

    /// The state that it has most lately reached.
    pub fn state(&self) -> CommitmentState {
        self.standing.status.state()
    }

    /// When it reached a state, if it has.
    pub fn reached(&self, state: CommitmentState) -> Option<Timestamp> {
        self.standing.status.reached(state).map(timestamp)
    }

    /// Its next deadline, if it has one. It expires or is violated then, unless a message comes first.
    pub fn due(&self) -> Option<Timestamp> {
        self.standing.status.due().map(|it| timestamp(it.1))
    }

    /// The keys alone.
    pub fn into_inner(self) -> C {
        self.keys
    }
}

impl<C> Deref for Owed<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.keys
    }
}

impl<C: fmt::Debug> fmt::Debug for Owed<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owed")
            .field("keys", &self.keys)
            .field("system", &self.system())
            .field("debtor", &self.debtor())
            .field("creditor", &self.creditor())
            .field("state", &self.state())
            .field("due", &self.due())
            .finish_non_exhaustive()
    }
}
