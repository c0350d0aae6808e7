//! The commitments of an enactment that has been read, as an operator is told of them.
//!
//! Those of an abandoned enactment stay as they were then, since its deadlines have stopped.

use enact_core::commitment::{Status, evaluate};
use serde::{Deserialize, Serialize};

use super::reader::{Reader, Reading};
use super::report::CommitmentReport;
use crate::collections::{InsertAll, SharedSort};
use crate::persist::marks::{self, Abandoned, Mark};
use crate::schema::{Commitment, CommitmentState, Condition, Party};
use crate::store::{EnactmentName, Row};
use crate::{Result, clock};

/// A commitment's name, its debtor and its creditor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Parties(pub(super) String, pub(super) String, pub(super) String);

/// States, each after the time from which a commitment has it.
type States = Vec<(i64, CommitmentState)>;

/// As of now, oldest first.
pub(super) fn reports(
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
            keys: crate::Json::Object(keys.insert_all()),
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

/// Each commitment that there is or will be, with its states from the last message on, if no
/// further one comes. What has happened by that message is taken to be so from the time 0, since
/// the reader's clock may be behind the writer's.
pub(super) fn outlook(
    reader: &Reader,
    system: &str,
    reading: &Reading,
    rows: &[Row],
) -> Vec<(Parties, States)> {
    let (last, end) = (last_time(rows), end(rows));
    let all = judged(reader, system, reading, statuses(reading, rows, i64::MAX));
    let each = all.map(|(parties, status)| {
        let mut states = States::new();
        for &(state, time) in status.course.iter().filter(|it| it.1 <= end) {
            let from = if time <= last { 0 } else { time };
            states.pop_if(|it| it.0 == from);
            states.push((from, state));
        }
        (parties, states)
    });
    each.collect()
}

/// When the last of them has changed its state, or will if no further message comes.
pub(super) fn last_change(reading: &Reading, rows: &[Row]) -> Option<i64> {
    let all = statuses(reading, rows, i64::MAX);
    all.iter().flat_map(|it| &it.course).map(|it| it.1).max()
}

fn statuses(reading: &Reading, rows: &[Row], now: i64) -> Vec<Status> {
    if reading.commitments.is_empty() {
        return Vec::new();
    }
    let times = marks::messages(rows).map(|it| it.1.time);
    let history = reading.instances.iter().zip(times);
    evaluate(&reading.commitments, history, now.min(end(rows)))
}

fn last_time(rows: &[Row]) -> i64 {
    let times = marks::messages(rows).map(|it| it.1.time);
    times.max().unwrap_or_default()
}

/// The time at which the enactment's deadlines stop.
fn end(rows: &[Row]) -> i64 {
    let mark = rows.iter().find(|it| it.1.message == Abandoned::NAME);
    mark.map_or(i64::MAX, |it| it.1.time.max(last_time(rows)))
}

/// Those for which this role's history counts, each with its parties. As in the engine, of an
/// agent's several roles that is the debtor's, or else the creditor's.
fn judged(
    reader: &Reader,
    system: &str,
    reading: &Reading,
    all: Vec<Status>,
) -> impl Iterator<Item = (Parties, Status)> {
    all.into_iter().filter_map(move |status| {
        let commitment = &reading.protocol.commitments[status.commitment];
        let names = parties(reader, system, reading, &status);
        let sides = [
            (commitment.debtor, &names.1),
            (commitment.creditor, &names.2),
        ];
        let own = sides.into_iter().find(|it| *it.1 == reader.agent);
        let counts = own.is_none_or(|it| it.0.role == reading.role);
        counts.then_some((names, status))
    })
}

fn parties(reader: &Reader, system: &str, reading: &Reading, status: &Status) -> Parties {
    let commitment = &reading.protocol.commitments[status.commitment];
    let agent = |party: Party, member| {
        let role = &reading.protocol.roles[party.role];
        (reader.agent_of(system, role, member)).unwrap_or_else(|| role.clone())
    };
    Parties(
        commitment.name.clone(),
        agent(commitment.debtor, status.debtor.as_ref()),
        agent(commitment.creditor, status.creditor.as_ref()),
    )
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
