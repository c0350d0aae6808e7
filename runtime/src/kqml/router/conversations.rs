//! The streams, generators and subscriptions that this agent is serving.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::AbortHandle;

use super::lanes::Peer;
use crate::collections::SortedMap;
use crate::kqml::verb::Verb;
use crate::kqml::{Expr, Message, Refusal};
use crate::sync::lock;

const MAX_CONVERSATIONS: usize = 4096;
const MAX_FOR_ONE_PEER: usize = 256;
/// The memory that the questions of all open conversations may reach before more are refused.
const MAX_WEIGHT: usize = 64 << 20;
/// A generator that is not asked for more within this time is released.
const IDLE_TIME: Duration = Duration::from_mins(10);

/// By handle.
pub(super) struct Conversations<R>(Mutex<SortedMap<String, Conversation<R>>>);

struct Conversation<R> {
    request: R,
    question: Arc<Message>,
    peer: Peer,
    weight: usize,
    demand: Demand,
    task: AbortHandle,
}

impl<R> Drop for Conversation<R> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A permit for each answer that is wanted. It is closed when they all are.
#[derive(Clone)]
pub(in crate::kqml) struct Demand(Arc<Semaphore>);

impl Demand {
    /// Waits until another answer is wanted.
    pub(in crate::kqml) async fn wanted(&self) -> Result<(), Refusal> {
        let permit = tokio::time::timeout(IDLE_TIME, self.0.acquire()).await;
        if let Ok(permit) = permit.map_err(|_| Refusal::sorry("the generator was left idle"))? {
            permit.forget();
        }
        Ok(())
    }
}

impl<R: Clone> Conversations<R> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// `start` is given the conversation's handle, and returns the task that serves it. One that is
    /// not `held` may answer without being asked for more.
    pub(super) fn open(
        &self,
        handle: String,
        (request, peer, question): (R, Peer, Arc<Message>),
        held: bool,
        start: impl FnOnce(String, Demand) -> Option<AbortHandle>,
    ) -> Result<(), Refusal> {
        let mut all = lock(&self.0);
        let theirs = all.values().filter(|it| it.peer == peer).count();
        let weight: usize = all.values().map(|it| it.weight).sum();
        if all.len() >= MAX_CONVERSATIONS || theirs >= MAX_FOR_ONE_PEER || weight >= MAX_WEIGHT {
            return Err(Refusal::sorry("too many conversations are open here"));
        }
        let demand = Demand(Arc::new(Semaphore::new(0)));
        if !held {
            demand.0.close();
        }
        let task = start(handle.clone(), demand.clone());
        let conversation = Conversation {
            task: task.ok_or_else(|| Refusal::sorry("the agent is closing"))?,
            request,
            weight: question.weight(),
            question,
            peer,
            demand,
        };
        all.insert(handle, conversation);
        Ok(())
    }

    pub(super) fn close(&self, handle: &str) {
        lock(&self.0).remove(handle);
    }

    /// Obeys a `next`, `rest`, `discard` or `cancel`, and tells whether it named a conversation.
    pub(super) fn steer(&self, peer: &Peer, message: &Message) -> bool {
        let cited = message.given("in-reply-to").map(Expr::key);
        let mut is_found = false;
        lock(&self.0).retain(|handle, it| {
            let is_named =
                it.peer == *peer && (cited.as_ref() == Some(handle) || message.cites(&it.question));
            is_found |= is_named;
            match message.verb() {
                Verb::Next if is_named => it.demand.0.add_permits(1),
                Verb::Rest if is_named => it.demand.0.close(),
                _ => return !is_named,
            }
            true
        });
        is_found
    }

    pub(super) fn end(&self, is_over: impl Fn(&R) -> bool) {
        lock(&self.0).retain(|_, it| !is_over(&it.request));
    }

    /// Ends them all, and gives their requests.
    pub(super) fn take_all(&self) -> impl Iterator<Item = R> + use<R> {
        let all = std::mem::take(&mut *lock(&self.0));
        all.into_values().map(|it| it.request.clone())
    }
}
