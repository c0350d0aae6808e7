//! The questions of this agent that await answers.

use std::collections::HashMap;
use std::sync::Mutex;

use foldhash::fast::FixedState;
use tokio::sync::mpsc;

use crate::kqml::{Error, Expr, Message};
use crate::sync::lock;
use crate::transport::{self, Address};

/// The most answers to one question that wait to be read.
const MAX_UNREAD: usize = 65_536;
const LABEL_PREFIX: &str = "k-";

pub(super) type Answers = mpsc::Receiver<Result<Message, Error>>;

/// By label. Absent once the router has closed.
// The labels are our own, and a fixed hash lets a simulation repeat itself.
pub(super) struct Exchanges(Mutex<Option<HashMap<String, Exchange, FixedState>>>);

struct Exchange {
    to: Address,
    answers: mpsc::Sender<Result<Message, Error>>,
    /// A subscription at the facilitator, which outlives a connection by being sent again.
    renewal: Option<Message>,
}

/// Random, so that neither a bystander nor a late answer to an earlier run can cite it.
pub(super) fn fresh_label(ending: &str) -> String {
    format!("{LABEL_PREFIX}{:016x}{ending}", fastrand::u64(..))
}

/// Sets one replica's labels apart from the others'.
pub(super) fn fresh_label_ending() -> String {
    format!("-{:016x}", fastrand::u64(..))
}

pub(super) fn is_own_label(label: &Expr) -> bool {
    let key = label.key();
    let digits = (key.strip_prefix(LABEL_PREFIX)).and_then(|it| it.split('-').next());
    digits.is_some_and(|it| it.len() == 16 && u64::from_str_radix(it, 16).is_ok())
}

impl Exchanges {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Some(HashMap::default())))
    }

    pub(super) fn open(
        &self,
        label: &str,
        to: Address,
        renewal: Option<Message>,
    ) -> Result<Answers, Error> {
        let mut all = lock(&self.0);
        let all = all.as_mut().ok_or(transport::Error::Closed)?;
        let (answers, receiver) = mpsc::channel(MAX_UNREAD);
        all.insert(
            label.to_owned(),
            Exchange {
                to,
                answers,
                renewal,
            },
        );
        Ok(receiver)
    }

    pub(super) fn forget(&self, label: &str) {
        if let Some(all) = &mut *lock(&self.0) {
            all.remove(label);
        }
    }

    /// Takes a message that answers an open question, and gives back any other.
    pub(super) fn offer(&self, message: Message) -> Option<Message> {
        if let Some(label) = message.given("in-reply-to").map(Expr::key)
            && !message.verb().is_control()
            && let Some(all) = &mut *lock(&self.0)
            && let Some(exchange) = all.get(&label)
        {
            if exchange.answers.try_send(Ok(message)).is_err() {
                all.remove(&label);
            }
            return None;
        }
        Some(message)
    }

    pub(super) fn fail(&self, peer: &Address) {
        if let Some(all) = &mut *lock(&self.0) {
            let lost = all.extract_if(|_, it| it.to == *peer && it.renewal.is_none());
            lost.for_each(|(_, it)| it.fail(Error::Disconnected(peer.clone())));
        }
    }

    pub(super) fn renewals(&self) -> Vec<Message> {
        let all = lock(&self.0);
        let exchanges = all.iter().flat_map(HashMap::values);
        exchanges.filter_map(|it| it.renewal.clone()).collect()
    }

    pub(super) fn close(&self) {
        let all = lock(&self.0).take().unwrap_or_default();
        for exchange in all.into_values() {
            exchange.fail(transport::Error::Closed.into());
        }
    }
}

impl Exchange {
    fn fail(self, error: Error) {
        // If there is no room, the reader learns of an overrun instead.
        let _ = self.answers.try_send(Err(error));
    }
}
