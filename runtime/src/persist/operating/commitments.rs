//! The commitments of an enactment that has been read, with their parties and states.
//!
//! Those of an abandoned enactment stay as they were then, since its deadlines have stopped.

use enact_core::commitment::{Status, evaluate};
use serde::{Deserialize, Serialize};

use super::reader::{Reader, Reading};
use crate::persist::marks::{self, Abandoned, Mark};
use crate::schema::{CommitmentState, Party};
use crate::store::Row;

/// A commitment's name, its debtor and its creditor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Parties(pub(super) String, pub(super) String, pub(super) String);

/// States, each after the time from which a commitment has it.
type States = Vec<(i64, CommitmentState)>;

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

pub(super) fn statuses(reading: &Reading, rows: &[Row], now: i64) -> Vec<Status> {
    if reading.commitments.is_empty() {
        return Vec::new();
    }
    let times = marks::messages(rows).map(|it| it.1.time);
    let history = reading.instances.iter().zip(times);
    evaluate(&reading.commitments, history, now.min(end(rows)))
}

pub(super) fn last_time(rows: &[Row]) -> i64 {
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
pub(super) fn judged(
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
