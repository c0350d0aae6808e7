//! Gives a repeated request the answer that the first one had.
//!
//! The answer is kept by the commit that has the messages, so a kill leaves both or neither.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use enact::__private::untyped::{self, Answer};
use enact::{Uuid, fresh, json};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Failure, Operations, SendResult, Sent, Shown, Written};

/// The longest key, in bytes.
pub(crate) const MAX_KEY: usize = 255;

type Lock = tokio::sync::Mutex<()>;

/// A lock for each key that a request is using, so that its repeats take turns.
#[derive(Default)]
pub(super) struct KeyLocks(Mutex<HashMap<String, Weak<Lock>>>);

/// The digests of a request's key and of its messages.
pub(super) struct Ticket {
    name: String,
    request: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kept {
    Sent(Sent),
    Rejected { reason: String, enabled: Vec<Shown> },
}

impl KeyLocks {
    fn get(&self, name: &str) -> Arc<Lock> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, it| it.strong_count() > 0);
        let lock = locks.get(name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(name.to_owned(), Arc::downgrade(&lock));
        lock
    }
}

impl Ticket {
    /// Neither the layout of the JSON nor the order of its names makes another request.
    fn new(key: &str, set: &mut [Written]) -> Self {
        for written in &mut *set {
            written.bindings.sort_by(|a, b| a.0.cmp(&b.0));
        }
        let mut request = json!(set);
        request.sort_all_objects();
        Self {
            name: digest(key),
            request: digest(&json!([key, request]).to_string()),
        }
    }

    /// The source of the request's fresh keys. Replicas cannot take turns, so on one `day` they all
    /// make the same keys for it, and a repeat is then a duplicate.
    fn keys(&self, day: Option<u64>) -> impl FnMut() -> Uuid {
        let mut state = Sha256::digest(&self.request);
        move || {
            let Some(day) = day else { return fresh() };
            state = Sha256::digest(state);
            let random = std::array::from_fn(|it| state[it]);
            uuid::Builder::from_unix_timestamp_millis(day, &random).into_uuid()
        }
    }

    pub(super) fn accepting(&self, sent: Sent) -> Answer {
        self.keeping(&Kept::Sent(sent))
    }

    fn keeping(&self, kept: &Kept) -> Answer {
        Answer {
            name: self.name.clone(),
            request: self.request.clone(),
            text: serde_json::to_string(kept).ok(),
        }
    }

    fn repeat(&self, answer: Answer) -> Result<Sent, Failure> {
        if answer.request != self.request {
            return Err(Failure::unreadable(
                "this `Idempotency-Key` has been used for other messages; give each request its own",
            ));
        }
        let erased = "the request with this `Idempotency-Key` was done, and has since been erased";
        let text = answer.text.ok_or_else(|| Failure::rejected(erased))?;
        match serde_json::from_str(&text).map_err(enact::Error::from)? {
            Kept::Sent(sent) => Ok(sent),
            Kept::Rejected { reason, enabled } => Err(Failure::Rejected { reason, enabled }),
        }
    }
}

impl Operations {
    pub(super) async fn send_once(
        &self,
        mut set: Vec<Written>,
        key: &str,
    ) -> Result<Sent, Failure> {
        if !(1..=MAX_KEY).contains(&key.len()) {
            let reason = format!("an `Idempotency-Key` must have from 1 to {MAX_KEY} bytes");
            return Err(Failure::Unreadable(reason));
        }
        self.need_store("the answers for an `Idempotency-Key`")?;
        let ticket = Ticket::new(key, &mut set);
        let lock = self.keys.get(&ticket.name);
        let _turn = lock.lock().await;
        // If this sees what a repeat at another replica has done, the next step sees its answer.
        let uuids = ticket.keys(untyped::shared_day(&self.agent)?);
        let instances = self.instances_keyed(set, uuids).await;
        if let Some(answer) = untyped::kept_answer(&self.agent, &ticket.name).await? {
            return ticket.repeat(answer);
        }
        let outcome = async { self.send_whole(&instances?, Some(&ticket)).await }.await;
        let kept = match &outcome {
            Ok(it) if it.result == SendResult::Duplicate => Kept::Sent(it.clone()),
            Err(Failure::Rejected { reason, enabled }) => Kept::Rejected {
                reason: reason.clone(),
                enabled: enabled.clone(),
            },
            _ => return outcome,
        };
        // It has sent nothing, perhaps because such a repeat has come first after all.
        match untyped::kept_answer(&self.agent, &ticket.name).await? {
            Some(answer) => return ticket.repeat(answer),
            None => untyped::keep_answer(&self.agent, &ticket.keeping(&kept)).await?,
        }
        outcome
    }
}

fn digest(text: &str) -> String {
    (Sha256::digest(text).iter()).fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(key: &str, bindings: &str) -> String {
        let text = format!(r#"[{{"message": "M", "bindings": {bindings}}}]"#);
        let mut set: Vec<Written> = serde_json::from_str(&text).unwrap();
        Ticket::new(key, &mut set).request
    }

    #[test]
    fn only_the_values_tell_one_request_from_another() {
        let first = request("k", r#"{"a": 1, "b": {"x": 1, "y": 2}}"#);
        assert_eq!(first, request("k", r#"{"b":{"y":2,"x":1},"a":1}"#));
        assert_ne!(first, request("k", r#"{"a": 2, "b": {"x": 1, "y": 2}}"#));
    }

    #[test]
    fn a_lock_is_shared_while_it_is_used_and_then_forgotten() {
        let locks = KeyLocks::default();
        let held = locks.get("a");
        assert!(Arc::ptr_eq(&held, &locks.get("a")));
        drop(held);
        let _other = locks.get("b");
        assert_eq!(locks.0.lock().unwrap().len(), 1);
    }
}
