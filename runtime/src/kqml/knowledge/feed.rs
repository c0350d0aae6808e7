//! Sends answers one by one, as they arise and as they are wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::mpsc;

use super::Query;
use crate::kqml::router::Demand;
use crate::kqml::{Expr, Message, Refusal, Request};

/// The most changes that wait for one subscriber before its subscription ends.
const MAX_UNSENT: usize = 65_536;

/// The performative that reports a change, and the sentence.
type Change = (&'static str, Expr);

/// Tells one subscriber how the answers to its query change.
///
/// Dropping it ends the subscription with `eos`.
#[derive(Debug)]
pub struct Watcher {
    changes: mpsc::Sender<Change>,
    has_overflowed: Arc<AtomicBool>,
}

pub(super) struct Changes {
    changes: mpsc::Receiver<Change>,
    has_overflowed: Arc<AtomicBool>,
}

impl Watcher {
    pub(super) fn new() -> (Self, Changes) {
        let (sender, changes) = mpsc::channel(MAX_UNSENT);
        let has_overflowed = Arc::<AtomicBool>::default();
        let watcher = Self {
            changes: sender,
            has_overflowed: Arc::clone(&has_overflowed),
        };
        (
            watcher,
            Changes {
                changes,
                has_overflowed,
            },
        )
    }

    /// Reports a new answer, as a `tell`. It never waits.
    pub fn added(&self, sentence: Expr) {
        self.report(("tell", sentence));
    }

    /// Reports that an answer no longer holds, as an `untell`. It never waits.
    pub fn removed(&self, sentence: Expr) {
        self.report(("untell", sentence));
    }

    /// Whether the subscriber has left or fallen too far behind, so that this can be dropped.
    #[must_use]
    pub fn is_over(&self) -> bool {
        self.changes.is_closed() || self.has_overflowed.load(Ordering::Acquire)
    }

    fn report(&self, change: Change) {
        if !self.is_over() && self.changes.try_send(change).is_err() {
            self.has_overflowed.store(true, Ordering::Release);
        }
    }
}

impl Changes {
    async fn next(&mut self) -> Result<Option<Change>, Refusal> {
        if self.has_overflowed.load(Ordering::Acquire) && self.changes.is_empty() {
            return Err(Refusal::sorry(
                "changes came faster than they could be sent",
            ));
        }
        Ok(self.changes.recv().await)
    }
}

/// The answers to one query.
pub(super) struct Feed {
    pub(super) query: Query,
    pub(super) present: Present,
    pub(super) changes: Option<Changes>,
}

pub(super) enum Present {
    /// The content of one `reply`.
    Reply(Expr),
    /// A `tell` for each.
    Stream(Vec<Expr>),
}

impl Feed {
    pub(super) async fn run(self, request: Request, demand: Demand) -> Result<(), Refusal> {
        let query = &self.query;
        demand.wanted().await?;
        let send = async |performative, content| {
            request.answer(query.answer(performative, content)).await?;
            demand.wanted().await
        };
        match self.present {
            Present::Reply(content) => send("reply", content).await?,
            Present::Stream(sentences) => {
                for sentence in sentences {
                    send("tell", query.shaped(sentence)).await?;
                }
            }
        }
        if let Some(mut changes) = self.changes {
            while let Some((performative, sentence)) = changes.next().await? {
                send(performative, query.shaped(sentence)).await?;
            }
        }
        Ok(request.answer(Message::new("eos")).await?)
    }
}
