//! Facilitators in a tree.

mod cable;
mod finding;
mod joining;
mod random;

use enact::kqml::{Facilitator, Message};
use enact::transport::Address;

use crate::support::{Wire, address, expr, facilitator, soon};

/// `east` and `west` are branches of the root, and `harbour` is one of `east`.
pub(crate) struct Tree {
    pub(crate) root: Facilitator,
    pub(crate) east: Facilitator,
    pub(crate) west: Facilitator,
    pub(crate) harbour: Facilitator,
}

impl Tree {
    pub(crate) async fn start() -> Self {
        let root = facilitator().await;
        let east = branch("east", root.address()).await;
        Self {
            west: branch("west", root.address()).await,
            harbour: branch("harbour", east.address()).await,
            root,
            east,
        }
    }
}

async fn branch(name: &str, parent: Address) -> Facilitator {
    let builder = Facilitator::builder(name).parent(parent);
    builder.bind(&address("tcp://:0")).await.unwrap()
}

impl Wire {
    /// What it hears until all that it has sent has been as far as the root, and back.
    pub(crate) async fn catches_up(&mut self) -> Vec<Message> {
        let mut heard = Vec::new();
        // An earlier message may itself wait for the first round trip.
        for _ in 0..2 {
            self.say("(recommend-all :reply-with round :content (unheard-of))")
                .await;
            loop {
                let message = self.next().await;
                if message.get("in-reply-to") == Some(&expr("round")) {
                    break;
                }
                heard.push(message);
            }
        }
        heard
    }

    /// Links come and go with no event that a client could wait for.
    async fn asks_until(&mut self, text: &str, is_wanted: impl Fn(&Message) -> bool) {
        soon(async {
            loop {
                self.say(text).await;
                if is_wanted(&self.next().await) {
                    return;
                }
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        })
        .await;
    }

    /// Waits until just these agents advertise `ask-one`.
    async fn finds(&mut self, names: &str) {
        let is_wanted = |it: &Message| it.content().unwrap_or(&expr("()")) == &expr(names);
        self.asks_until("(recommend-all :content (ask-one))", is_wanted)
            .await;
    }
}

const OFFER: &str = "(advertise :content (ask-one))";
