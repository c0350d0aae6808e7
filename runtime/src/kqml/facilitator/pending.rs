//! The brokered requests whose providers have not finished answering.

use std::collections::{BTreeMap, BTreeSet};

use tokio::time::Instant;

use super::clients::{Agent, ClientId};
use crate::kqml::verb::Reach;
use crate::kqml::{Expr, MAX_SIZE, Message};

/// The memory that one connection's pending requests may take.
const MAX_WEIGHT: usize = 4 * MAX_SIZE;

#[derive(Default)]
pub(super) struct PendingRequests {
    pub(super) by_number: BTreeMap<u64, PendingRequest>,
    pub(super) deadlines: BTreeSet<(Instant, u64)>,
    pub(super) weights: BTreeMap<ClientId, usize>,
    pub(super) started: u64,
    /// The key of each label, with its asker's connection and its request's number.
    by_label: BTreeSet<(ClientId, String, u64)>,
}

pub(super) struct PendingRequest {
    pub(super) asker: Agent,
    pub(super) label: Option<Expr>,
    pub(super) reach: Reach,
    pub(super) is_stream: bool,
    /// Each provider's connection, until it has finished.
    pub(super) awaited: Vec<Option<ClientId>>,
    /// For `broker-all`, each answer with its provider's place.
    pub(super) gathered: Vec<(usize, Expr)>,
    pub(super) deadline: Instant,
    pub(super) weight: usize,
}

impl PendingRequest {
    fn labelled(&self, number: u64) -> Option<(ClientId, String, u64)> {
        let label = self.label.as_ref()?.key();
        Some((self.asker.client, label, number))
    }
}

impl PendingRequests {
    pub(super) fn has_room(&self, pending: &PendingRequest) -> bool {
        self.weights.get(&pending.asker.client).unwrap_or(&0) + pending.weight <= MAX_WEIGHT
    }

    pub(super) fn put(&mut self, number: u64, pending: PendingRequest) {
        *self.weights.entry(pending.asker.client).or_default() += pending.weight;
        self.deadlines.insert((pending.deadline, number));
        self.by_label.extend(pending.labelled(number));
        self.by_number.insert(number, pending);
    }

    pub(super) fn take(&mut self, number: u64) -> Option<PendingRequest> {
        let pending = self.by_number.remove(&number)?;
        self.deadlines.remove(&(pending.deadline, number));
        if let Some(labelled) = pending.labelled(number) {
            self.by_label.remove(&labelled);
        }
        *self.weights.get_mut(&pending.asker.client)? -= pending.weight;
        Some(pending)
    }

    pub(super) fn take_all(
        &mut self,
        is_meant: impl Fn(&PendingRequest) -> bool,
    ) -> Vec<(u64, PendingRequest)> {
        let meant = self
            .by_number
            .iter()
            .filter(|(_, pending)| is_meant(pending));
        let numbers: Vec<_> = meant.map(|(number, _)| *number).collect();
        numbers
            .into_iter()
            .filter_map(|it| Some((it, self.take(it)?)))
            .collect()
    }

    /// Tells whether the `cancel` named a pending request.
    pub(super) fn cancel(&mut self, asker: &Agent, cancel: &Message) -> bool {
        let Some(label) = cancel.given("in-reply-to").map(Expr::key) else {
            return false;
        };
        let at = |number| (asker.client, label.clone(), number);
        let cited = self.by_label.range(at(0)..=at(u64::MAX)).map(|it| it.2);
        let cited: Vec<_> = cited
            .filter(|it| self.by_number[it].asker == *asker)
            .collect();
        for &number in &cited {
            self.take(number);
        }
        !cited.is_empty()
    }
}
