//! Which of the agent's messages their recipients have not accepted.

use foldhash::HashMap;

use super::report::{Delivery, DeliveryState, Step};
use crate::Result;
use crate::persist::marks::{self, Mark, Undelivered};
use crate::store::notes::{Note, StoredKind, TaskNote};
use crate::store::parked::REFUSED;
use crate::store::{Row, Store};

/// A protocol, a role, a system, a message and its bindings, as a row has them.
type Sent = [String; 5];

/// The messages that the agent is still sending, or has parked.
#[derive(Default)]
pub(super) struct Outbox(HashMap<Sent, Vec<Delivery>>);

impl Outbox {
    pub(super) async fn read(store: &dyn Store) -> Result<Self> {
        let mut all = HashMap::<_, Vec<_>>::default();
        for task in TaskNote::containing(store, TaskNote::SENDS)
            .await?
            .into_values()
        {
            if let (StoredKind::Send(peer), Some(it)) = (task.kind, task.subject) {
                let bindings = it.bindings.get().to_owned();
                let sent = [task.protocol, task.role, it.system, it.message, bindings];
                all.entry(sent)
                    .or_default()
                    .push(delivery(peer, task.error));
            }
        }
        Ok(Self(all))
    }

    /// Fills in the `delivery` of the steps that an enactment's rows have given.
    pub(super) fn annotate(&self, steps: &mut [Step], rows: &[Row]) -> Result<()> {
        let mut given_up = HashMap::<_, Vec<_>>::default();
        for mark in Undelivered::among(rows) {
            let (mark, _) = mark?;
            let reason = mark.error.or_else(|| Some("it was abandoned".to_owned()));
            let all = given_up.entry((mark.message, mark.bindings)).or_default();
            all.push(delivery(mark.to, reason));
        }
        if given_up.is_empty() && self.0.is_empty() {
            return Ok(());
        }
        for (step, (_, entry)) in
            (steps.iter_mut().zip(marks::messages(rows))).filter(|it| it.0.sent)
        {
            let (name, message, bindings) = (&entry.enactment, &entry.message, &entry.bindings);
            let sent = [&*name.protocol, &name.role, &name.system, message, bindings];
            let pending = self.0.get(&sent.map(str::to_owned)).cloned();
            let ended = given_up.remove(&(message.clone(), bindings.clone()));
            step.delivery = pending.into_iter().chain(ended).flatten().collect();
        }
        Ok(())
    }
}

fn delivery(to: String, error: Option<String>) -> Delivery {
    let refusal = error.as_deref().and_then(|it| it.strip_prefix(REFUSED));
    let (state, reason) = match refusal {
        Some(reason) => (DeliveryState::Refused, Some(reason.to_owned())),
        None => (DeliveryState::Undelivered, error),
    };
    Delivery { to, state, reason }
}
