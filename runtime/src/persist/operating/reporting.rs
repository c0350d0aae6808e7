//! Makes the report of an enactment that has been read.

use enact_core::commitment::Status;
use enact_core::forecast::Keys;
use foldhash::HashSet;

use super::commitments::{Parties, judged, last_time, statuses};
use super::reader::{Reader, Reading};
use super::report::{self, CommitmentReport, Enabled, Report, Source, Step, Wait};
use crate::adapter::Instance;
use crate::collections::{InsertAll, SharedSort};
use crate::persist::marks;
use crate::schema::{Commitment, CommitmentState, Condition, Protocol};
use crate::store::{EnactmentName, Row};
use crate::{Json, Result, Timestamp, clock, json};

impl Reader {
    /// All but what has become of the messages that were sent.
    pub(super) fn report(&mut self, name: &EnactmentName, rows: &[Row]) -> Result<Report> {
        let reading = self.read(name, rows)?;
        let protocol = &*reading.protocol;
        let source = |message: usize| Source {
            message: protocol.messages[message].name.clone(),
            sender: protocol.roles[protocol.messages[message].sender].clone(),
        };
        let next = self.moves(&name.system, &reading).map(|(next, agent)| {
            let (Source { message, sender }, (keys, keys_text)) =
                (source(next.message), shown(protocol, &next.keys));
            report::Move {
                message,
                role: sender,
                agent,
                keys,
                keys_text,
            }
        });
        let next: Vec<_> = next.collect();
        let agents: HashSet<_> = next.iter().filter_map(|it| it.agent.as_ref()).collect();
        let mut waiting_on: Vec<_> = agents.into_iter().cloned().collect();
        waiting_on.sort_unstable();
        let waits = reading.forecast.waits.iter().map(|wait| {
            let (keys, keys_text) = shown(protocol, &wait.keys);
            Wait {
                parameter: protocol.parameters[wait.parameter].name.clone(),
                keys,
                keys_text,
                from: wait.from.iter().copied().map(source).collect(),
            }
        });
        let has_forms = reading.set_aside.is_none() && reading.abandoned.is_none();
        let forms = reading.forms.iter().filter(|_| has_forms);
        let enabled = forms.map(|form| Enabled {
            message: protocol.messages[form.message()].name.clone(),
            bindings: json!(form.bindings(protocol)),
            text: form.bindings(protocol).to_string(),
        });
        let steps = marks::messages(rows).zip(&reading.instances);
        let steps = steps.map(|(row, instance)| self.step(&reading, row, instance));
        Ok(Report {
            protocol: name.protocol.to_string(),
            role: name.role.to_string(),
            system: name.system.to_string(),
            keys: name.keys.parse()?,
            complete: reading.is_complete,
            waiting_on,
            next,
            messages: steps.collect::<Result<_>>()?,
            commitments: commitment_reports(self, name, &reading, rows)?,
            waits_for: waits.collect(),
            enabled: enabled.collect(),
            abandoned: reading.abandoned,
            set_aside: reading.set_aside,
        })
    }

    fn step(
        &self,
        reading: &Reading,
        (position, entry): &Row,
        instance: &Instance,
    ) -> Result<Step> {
        let protocol = &*reading.protocol;
        Ok(Step {
            sent: protocol.messages[instance.message()].sender == reading.role
                && (instance.sending_member(protocol)).is_none_or(|it| it == self.agent),
            message: entry.message.clone(),
            bindings: json!(instance.bindings(protocol)),
            time: Timestamp::from_millisecond(entry.time)?,
            delivery: Vec::new(),
            position: *position,
            text: instance.bindings(protocol).to_string(),
        })
    }
}

/// As an object, and as `order = 1, line = 2`.
fn shown(protocol: &Protocol, keys: &Keys) -> (Json, String) {
    let named = (keys.iter()).map(|(key, value)| (&protocol.parameters[*key].name, value));
    let texts: Vec<_> = (named.clone().map(|(key, it)| format!("{key} = {it}"))).collect();
    let object = named.map(|(key, value)| (key.clone(), value.to_json()));
    (Json::Object(object.insert_all()), texts.join(", "))
}

/// As of now, oldest first.
fn commitment_reports(
    reader: &Reader,
    name: &EnactmentName,
    reading: &Reading,
    rows: &[Row],
) -> Result<Vec<CommitmentReport>> {
    let (protocol, now) = (&*reading.protocol, clock::now().max(last_time(rows)));
    let mut all = statuses(reading, rows, now);
    all.shared_sort_by_key(|it| it.reached(CommitmentState::Created));
    let report = |(Parties(title, debtor, creditor), status): (Parties, Status)| {
        let commitment = &protocol.commitments[status.commitment];
        let is_running = reading.abandoned.is_none();
        let keys = (status.keys.iter())
            .map(|(key, value)| (protocol.parameters[*key].name.clone(), value.to_json()));
        let awaited = awaited(commitment, &status).filter(|_| is_running);
        Ok(CommitmentReport {
            commitment: title,
            keys: Json::Object(keys.insert_all()),
            debtor,
            creditor,
            state: status.state(),
            due: (status.due().filter(|_| is_running)).map(|it| clock::timestamp(it.1)),
            since: clock::timestamp(status.since()),
            awaits: awaited.map(|it| it.spell(protocol)),
            protocol: name.protocol.to_string(),
            role: name.role.to_string(),
            system: name.system.to_string(),
            enactment: name.keys.parse()?,
        })
    };
    (judged(reader, &name.system, reading, all).map(report)).collect()
}

/// The clause that its next deadline is for or, with none, the next that it has not met.
fn awaited<'a>(commitment: &'a Commitment, status: &Status) -> Option<&'a Condition> {
    use CommitmentState::{Created, Detached, Discharged, Expired, Violated};

    // One that is discharged in advance ends as detached.
    let is_discharged = status.reached(Discharged).is_some();
    match (status.due().map(|it| it.0), status.state()) {
        (Some(Violated), _) => Some(&commitment.discharge),
        (_, Detached) if !is_discharged => Some(&commitment.discharge),
        (Some(Expired), _) | (_, Created) => commitment.detach.as_ref(),
        _ => None,
    }
}
