//! Handles each sender's messages in order, and different senders' at the same time.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::collections::SortedMap;
use crate::sync::lock;
use crate::transport::Address;

/// The memory that one sender's waiting messages may reach before more are refused.
const MAX_LANE_WEIGHT: usize = 32 << 20;
/// The same, for all senders together.
const MAX_WEIGHT: usize = 256 << 20;
const MAX_LANES: usize = 4096;

/// One sender, as far as a router can tell senders apart.
pub(super) type Peer = (Address, Option<String>);

pub(super) struct Lanes<R>(Mutex<State<R>>);

struct State<R> {
    /// A lane is here for as long as a task is working through it. Each has its requests with their
    /// weights, and the sum of those.
    lanes: SortedMap<Peer, (VecDeque<(R, usize)>, usize)>,
    weight: usize,
}

pub(super) enum Rejected {
    Full,
    Closing,
}

impl<R> Lanes<R> {
    pub(super) fn new() -> Self {
        let (lanes, weight) = (SortedMap::new(), 0);
        Self(Mutex::new(State { lanes, weight }))
    }

    /// A new lane needs a task, and `start` returns whether it could start one.
    pub(super) fn push(
        &self,
        peer: &Peer,
        request: &R,
        weight: usize,
        start: impl FnOnce() -> bool,
    ) -> Result<(), Rejected>
    where
        R: Clone,
    {
        let mut state = lock(&self.0);
        let has_room = match state.lanes.get(peer) {
            Some((_, weight)) => *weight < MAX_LANE_WEIGHT,
            None => state.lanes.len() < MAX_LANES,
        };
        if !has_room || state.weight >= MAX_WEIGHT {
            return Err(Rejected::Full);
        }
        if !state.lanes.contains_key(peer) && !start() {
            return Err(Rejected::Closing);
        }
        state.weight += weight;
        let (waiting, sum) = state.lanes.or_default(peer.clone());
        *sum += weight;
        waiting.push_back((request.clone(), weight));
        Ok(())
    }

    pub(super) fn pop(&self, peer: &Peer) -> Option<R> {
        let mut state = lock(&self.0);
        let (waiting, sum) = state.lanes.get_mut(peer)?;
        let Some((request, weight)) = waiting.pop_front() else {
            state.lanes.remove(peer);
            return None;
        };
        *sum -= weight;
        state.weight -= weight;
        Some(request)
    }

    pub(super) fn take_all(&self) -> impl Iterator<Item = R> + use<R> {
        let lanes = std::mem::take(&mut lock(&self.0).lanes).into_values();
        lanes.flat_map(|(waiting, _)| waiting).map(|(it, _)| it)
    }
}
