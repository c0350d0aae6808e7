//! A facilitator's place among others.
//!
//! Each has a copy of the whole directory, and decides alone where its own clients' messages go. A
//! link carries changes to the directory, and messages for clients that lie beyond it. Where two
//! copies disagree about a name, the parent's is right.

mod joining;
mod lines;
mod parent;
mod relaying;
mod rounds;
mod upkeep;
mod waiting;

use std::collections::{BTreeMap, VecDeque};

use tokio::time::Instant;

use self::lines::Lines;
pub(super) use self::parent::Parent;
use self::rounds::Rounds;
use super::clients::ClientId;
use crate::kqml::Refusal;
use crate::throttle::Throttle;
use crate::transport::Address;

/// The performative with which a branch asks to be linked.
pub(super) const JOIN: &str = "join-tree";

const MAX_NAME: usize = 63;

pub(super) struct Tree<'a> {
    name: Option<String>,
    /// The keys of the names of the facilitators above this one, from the root down.
    ancestors: Vec<String>,
    parent: Option<Parent<'a>>,
    rounds: Rounds,
    lines: Lines,
    /// For each branch, its rounds that are not over, each after the round of ours that it waits for.
    relayed: BTreeMap<Address, VecDeque<(u64, u64)>>,
    /// The connections that have lost a name, each with the time at which it is ended.
    dismissed: VecDeque<(Instant, Address)>,
    next_beat: Instant,
    last_flush: Instant,
    warnings: Throttle,
}

impl<'a> Tree<'a> {
    pub(super) fn new(name: Option<String>, parent: Option<Parent<'a>>) -> Self {
        Self {
            name,
            ancestors: Vec::new(),
            parent,
            rounds: Rounds::default(),
            lines: Lines::default(),
            relayed: BTreeMap::new(),
            dismissed: VecDeque::new(),
            next_beat: Instant::now(),
            last_flush: Instant::now(),
            warnings: Throttle::default(),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub(super) fn note_change(&mut self, client: ClientId) {
        if client.is_here() {
            self.lines.note_change(client, self.rounds.next());
        }
    }

    pub(super) fn forget(&mut self, client: ClientId) {
        self.lines.forget(client);
    }

    pub(super) fn is_parent(&self, connection: &Address) -> bool {
        (self.parent.as_ref()).is_some_and(|it| it.address == *connection)
    }

    /// What a branch of this facilitator has as its ancestors.
    fn path(&self) -> Vec<String> {
        let own = self.name().map(str::to_ascii_lowercase);
        self.ancestors.iter().cloned().chain(own).collect()
    }
}

/// It becomes part of guests' names, so every peer must be able to read it.
pub(super) fn check_name(name: &str) -> Result<(), Refusal> {
    let is_allowed = |it: u8| it.is_ascii_alphanumeric() || b"-_.".contains(&it);
    if (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(());
    }
    Err(Refusal::error(format!(
        "a facilitator's name has 1 to {MAX_NAME} ASCII letters, digits, `-`, `_` and `.`"
    )))
}
