//! What a client can change in the directory. Each facilitator of a tree makes the same changes.

use super::replicas::ReplicaClaim;
use crate::kqml::{Expr, Message};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Registration {
    pub(super) name: Expr,
    /// Their keys.
    pub(super) groups: Vec<String>,
    pub(super) replica: Option<ReplicaClaim>,
    /// The name is only lent, to a client that spoke before it registered.
    pub(super) is_lent: bool,
}

/// Each `Expr` that comes first is one of the client's names.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum DirectoryChange {
    Register(Registration),
    Unregister(Expr),
    /// Where the agent listens, if that is known.
    Locate(Expr, Option<Expr>),
    /// An advertisement or a subscription.
    Declare(Expr, Message),
    /// With the very message that was declared.
    Withdraw(Expr, Message),
    Leave,
}

impl Registration {
    pub(super) fn lent(name: Expr) -> Self {
        Self {
            name,
            groups: Vec::new(),
            replica: None,
            is_lent: true,
        }
    }
}
