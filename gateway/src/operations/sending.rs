//! Sends a set of messages, or says what could be sent instead.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use enact::__private::untyped::{self, Answer, System};
use enact::__private::{Instance, Value, excerpt};
use enact::{Uuid, fresh};
use serde::{Deserialize, Serialize};

use super::idempotency::Ticket;
use super::{
    DEFAULT_PAGE, Failure, MAX_SET, Operations, STORE_PATIENCE, Shown, Unfilled, Written, within,
};

/// How long a set waits for room in a recipient's backlog.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(5);
const MOMENT: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sent {
    pub result: SendResult,
    pub messages: Vec<Shown>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SendResult {
    Accepted,
    /// The history had every message already.
    Duplicate,
}

/// What is known of an enactment's name: its system, and some keys with their values.
#[derive(PartialEq)]
struct Place(usize, Vec<(usize, Value)>);

impl Operations {
    /// Sends a set, whole or not at all, and returns once it is committed. A request with the
    /// idempotency `key` of an earlier one gets that one's answer.
    pub async fn send(&self, set: Vec<Written>, key: Option<&str>) -> Result<Sent, Failure> {
        if !(1..=MAX_SET).contains(&set.len()) {
            let reason = format!("`messages` must have from 1 to {MAX_SET} messages");
            return Err(Failure::Unreadable(reason));
        }
        let sending = async {
            match key {
                Some(key) => self.send_once(set, key).await,
                None => self.send_whole(&self.instances(set).await?, None).await,
            }
        };
        within(STORE_PATIENCE, sending).await
    }

    /// If it sends anything new, its commit keeps the answer for the `ticket`.
    pub(super) async fn send_whole(
        &self,
        instances: &[Instance],
        ticket: Option<&Ticket>,
    ) -> Result<Sent, Failure> {
        let messages: Vec<_> = instances.iter().map(|it| self.show(it)).collect();
        let report = |new: usize| Sent {
            result: match new {
                0 => SendResult::Duplicate,
                _ => SendResult::Accepted,
            },
            messages: messages.clone(),
        };
        let answer = |new| (ticket.filter(|_| new > 0)).map(|it| it.accepting(report(new)));
        let busy = |reason| Some(Failure::Busy(reason));
        let new = self.commit(instances, answer, BACKLOG_PATIENCE, busy);
        Ok(report(new.await?))
    }

    /// Reads a set, and fills in what its messages leave out.
    pub async fn instances(&self, set: Vec<Written>) -> Result<Vec<Instance>, Failure> {
        self.instances_keyed(set, fresh).await
    }

    /// The same, with fresh keys made from what `uuid` gives.
    pub(super) async fn instances_keyed(
        &self,
        set: Vec<Written>,
        mut uuid: impl FnMut() -> Uuid,
    ) -> Result<Vec<Instance>, Failure> {
        let set = (set.into_iter()).map(|it| self.read_keyed(it, None, &mut uuid));
        let (set, mut instances) = (set.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for unfilled in &set {
            instances.push(self.fill(unfilled, &set).await?);
        }
        Ok(instances)
    }

    /// Sends whole messages, and says how many were new. It waits for room in a recipient's backlog
    /// for as long as that takes, and if that is more than a moment it tells why.
    pub async fn emit(&self, set: &[Instance], tell: impl FnOnce(&str)) -> Result<usize, Failure> {
        let go_on = |reason: String| {
            tell(&reason);
            None
        };
        self.commit(set, |_| None, MOMENT, go_on).await
    }

    async fn commit(
        &self,
        set: &[Instance],
        answer: impl Fn(usize) -> Option<Answer>,
        patience: Duration,
        give_up: impl FnOnce(String) -> Option<Failure>,
    ) -> Result<usize, Failure> {
        let has_gone = AtomicBool::new(false);
        let sending = untyped::emit_answering(&self.agent, set, |new| {
            has_gone.store(true, Ordering::Relaxed);
            answer(new)
        });
        let congestion = async {
            loop {
                tokio::time::sleep(patience).await;
                if !has_gone.load(Ordering::Relaxed)
                    && let Some(peer) = untyped::congested_peer(&self.agent, set)
                {
                    return give_up(format!(
                        "the backlog for `{peer}` is full, and has no room until it acknowledges earlier messages"
                    ));
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = sending => outcome,
            Some(failure) = congestion => return Err(failure),
        };
        match outcome {
            Ok(new) => Ok(new),
            Err(error) => Err(self.refusal(set, error).await),
        }
    }

    /// Takes the `in` values that a message leaves out from the one form that fits the rest.
    async fn fill(&self, unfilled: &Unfilled, set: &[Unfilled]) -> Result<Instance, Failure> {
        if let Some(instance) = unfilled.instance() {
            return Ok(instance);
        }
        let (system, message) = (System::at(&self.agent, unfilled.system), unfilled.message);
        let name = &system.protocol().messages[message].name;
        let reason = match system.forms(message, &unfilled.ins, 2).await.as_deref() {
            Ok([form]) => return Ok(unfilled.completed_by(form)),
            Ok([]) => match earlier(&system, unfilled).await? {
                // The adapter then finds a duplicate, or says what conflicts.
                Some(earlier) => return Ok(unfilled.completed_by(&earlier)),
                None => format!(
                    "`{name}` is not enabled{}. {}",
                    given(&system, unfilled),
                    obstacle(&system, unfilled, set)
                ),
            },
            Ok([one, other, ..]) => {
                let mut pairs = one.pairs(system.protocol()).zip(other.values.iter());
                let differing = pairs.find(|((_, ours), theirs)| ours != theirs);
                let parameter = differing.map(|it| &*system.protocol().parameters[it.0.0].name);
                format!(
                    "`{name}` has several forms{}: choose one by giving `{}`",
                    given(&system, unfilled),
                    parameter.unwrap_or_default()
                )
            }
            Err(error) if error.refusal().is_some() => error.to_string(),
            Err(error) => return Err(Failure::Unavailable(error.to_string())),
        };
        let place = place(&system, message, unfilled.values());
        Err(self.rejection(reason, &[place]).await)
    }

    /// Why a set was not sent, with the forms of its enactments if it was refused.
    async fn refusal(&self, set: &[Instance], error: enact::Error) -> Failure {
        let Some(refusal) = error.refusal() else {
            return error.into();
        };
        let (mut places, mut set) = (Vec::new(), set.iter());
        while let Some(instance) = set.next().filter(|_| places.len() < DEFAULT_PAGE) {
            let system = System::at(&self.agent, instance.system());
            let place = place(
                &system,
                instance.message(),
                instance.values.iter().map(Some),
            );
            if !places.contains(&place) {
                places.push(place);
            }
        }
        self.rejection(refusal.to_string(), &places).await
    }

    async fn rejection(&self, reason: String, places: &[Place]) -> Failure {
        let mut enabled = Vec::new();
        for Place(system, keys) in places {
            let system = System::at(&self.agent, *system);
            for (message, schema) in system.protocol().messages.iter().enumerate() {
                let value = |it| Some(keys.iter().find(|(key, _)| key == it)?.1.clone());
                let values: Vec<_> = schema.ins.iter().map(value).collect();
                let is_elsewhere = !keys.is_empty() && values.iter().all(Option::is_none);
                let room = DEFAULT_PAGE - enabled.len();
                if is_elsewhere || room == 0 || !super::forms::sends(&system, message) {
                    continue;
                }
                match system.forms_after(message, &values, 0, room).await {
                    Ok(forms) => enabled.extend(forms.iter().map(|(_, it)| self.show(it))),
                    Err(error) => return error.into(),
                }
            }
        }
        Failure::Rejected { reason, enabled }
    }
}

/// The instance that the agent has sent with the same keys, if the message gives them all.
async fn earlier(system: &System, unfilled: &Unfilled) -> Result<Option<Instance>, Failure> {
    let schema = &system.protocol().messages[unfilled.message];
    let mut values = Vec::new();
    for (slot, (parameter, value)) in schema.carried().zip(unfilled.values()).enumerate() {
        let is_key = schema.keys.contains(&parameter);
        let is_own_name = schema.from == Some(parameter);
        if is_key && value.is_none() && !is_own_name {
            return Ok(None);
        }
        values.push(value.filter(|_| is_key || slot < schema.ins.len()).cloned());
    }
    Ok(system.sent(unfilled.message, &values).await?)
}

/// The keys that name the message's enactment or, if it gives none of those, any that it gives.
fn place<'a>(
    system: &System,
    message: usize,
    values: impl Iterator<Item = Option<&'a Value>>,
) -> Place {
    let schema = &system.protocol().messages[message];
    let given = (schema.carried().zip(values)).filter(|(it, _)| schema.keys.contains(it));
    let given = given.filter_map(|(key, value)| Some((key, value?.clone())));
    let (common, others): (Vec<_>, _) =
        given.partition(|(key, _)| system.played().any(|(_, common)| common.contains(key)));
    Place(
        system.index(),
        if common.is_empty() { others } else { common },
    )
}

/// ` where ID = 7`, or nothing.
fn given(system: &System, unfilled: &Unfilled) -> String {
    let protocol = system.protocol();
    let ins = protocol.messages[unfilled.message].ins.iter();
    let given = ins.zip(&unfilled.ins).filter_map(|(&parameter, value)| {
        let name = &protocol.parameters[parameter].name;
        Some(format!("{name} = {}", excerpt(value.as_ref()?)))
    });
    match given.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => none,
        some => format!(" where {some}"),
    }
}

/// What may be the reason that a message has no form.
fn obstacle(system: &System, unfilled: &Unfilled, set: &[Unfilled]) -> String {
    let messages = &system.protocol().messages;
    let ins = &messages[unfilled.message].ins;
    let siblings = set.iter().filter(|it| it.system == unfilled.system);
    let mut siblings = siblings.map(|it| &messages[it.message]);
    match siblings.find(|it| it.outs.iter().any(|it| ins.contains(it))) {
        Some(binder) => format!(
            "The messages of a set cannot depend on one another, so if it needs this `{}`, send that first",
            binder.name
        ),
        None => "Either its `in` values are not known yet, or one of its `out` or `nil` parameters is already bound".to_owned(),
    }
}
