//! The messages of each client that wait, in order, for a round trip to the root.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use crate::kqml::facilitator::clients::ClientId;
use crate::kqml::{Expr, MAX_SIZE, Message, Refusal, SyntaxError};
use crate::transport::Packet;

/// The memory that one client's line may take. Beyond it, the client stops waiting.
const MAX_WEIGHT: usize = 4 * MAX_SIZE;
/// What a step weighs besides its message.
const BASE_WEIGHT: usize = 1024;

pub(super) struct HeldStep {
    pub(super) work: Work,
    /// The round that it waits for, if it must wait.
    pub(super) round: u64,
    /// It has the client's proofs, and keeps the way back open.
    pub(super) packet: Arc<Packet>,
}

pub(super) enum Work {
    Receive(Result<Message, SyntaxError>),
    /// The answer, if one is due, and the `register` that the tree may still refuse.
    Answer(Option<Message>, Option<Message>),
}

#[derive(Default)]
pub(super) struct Lines {
    /// No line is empty. Each has its weight.
    by_client: BTreeMap<ClientId, (VecDeque<HeldStep>, usize)>,
    /// The rounds that the first steps wait for.
    awaited: BTreeSet<(u64, ClientId)>,
    /// The round that takes each client's last change to the root.
    changes: BTreeMap<ClientId, u64>,
}

impl HeldStep {
    fn weight(&self) -> usize {
        match &self.work {
            Work::Receive(Ok(message)) => BASE_WEIGHT + message.weight(),
            Work::Receive(Err(error)) => BASE_WEIGHT + error.beginning().map_or(0, Message::weight),
            Work::Answer(..) => BASE_WEIGHT,
        }
    }
}

impl Lines {
    pub(super) fn has(&self, client: ClientId) -> bool {
        self.by_client.contains_key(&client)
    }

    /// Tells whether the line has room for more.
    pub(super) fn push_back(&mut self, client: ClientId, step: HeldStep) -> bool {
        let (steps, weight) = self.by_client.entry(client).or_default();
        *weight += step.weight();
        steps.push_back(step);
        *weight <= MAX_WEIGHT
    }

    pub(super) fn push_front(&mut self, client: ClientId, step: HeldStep) {
        self.awaited.insert((step.round, client));
        let (steps, weight) = self.by_client.entry(client).or_default();
        *weight += step.weight();
        steps.push_front(step);
    }

    pub(super) fn pop(&mut self, client: ClientId) -> Option<HeldStep> {
        let (steps, weight) = self.by_client.get_mut(&client)?;
        let step = steps.pop_front()?;
        *weight -= step.weight();
        if steps.is_empty() {
            self.by_client.remove(&client);
        }
        self.awaited.remove(&(step.round, client));
        Some(step)
    }

    /// A client whose first step waits for a round that is over.
    pub(super) fn next_ready(&self, is_over: impl Fn(u64) -> bool) -> Option<ClientId> {
        let &(round, client) = self.awaited.first()?;
        is_over(round).then_some(client)
    }

    /// If the client is waiting to hear whether it has this name, it will hear that it has not.
    pub(super) fn refuse_claim(
        &mut self,
        client: ClientId,
        name: &Expr,
        refusal: &Refusal,
    ) -> bool {
        let first = self
            .by_client
            .get_mut(&client)
            .and_then(|it| it.0.front_mut());
        if let Some(Work::Answer(answer, Some(claim))) = first.map(|it| &mut it.work)
            && claim.get("sender").is_some_and(|it| it.key() == name.key())
        {
            *answer = refusal.answering(claim).map(|it| it.without("receiver"));
            return true;
        }
        false
    }

    pub(super) fn note_change(&mut self, client: ClientId, round: u64) {
        self.changes.insert(client, round);
    }

    pub(super) fn last_change(&self, client: ClientId) -> u64 {
        self.changes.get(&client).copied().unwrap_or(0)
    }

    pub(super) fn forget(&mut self, client: ClientId) {
        self.changes.remove(&client);
        while self.pop(client).is_some() {}
    }
}
