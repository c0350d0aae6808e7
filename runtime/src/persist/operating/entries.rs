//! What the index says of one enactment, and in which of its lists.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::Span;
use super::commitments::{self, Parties};
use super::reader::{Reader, Reading};
use crate::Result;
use crate::collections::{InsertAll, SharedSort};
use crate::persist::marks::{self, digest};
use crate::schema::CommitmentState;
use crate::store::Row;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum List {
    /// An entry here, or in the next, holds from the time of its enactment's last message.
    Open,
    /// With a digest of the agent's name.
    WaitingOn(u128),
    SetAside,
    /// Those in a state, or all. An entry holds while that is so, if no further message comes. So
    /// nothing need be written when a deadline passes.
    Commitments(Option<CommitmentState>),
}

impl List {
    pub(super) fn waiting_on(agent: &str) -> Self {
        Self::WaitingOn(digest(agent) >> 64)
    }

    /// All but the agents' lists.
    pub(super) fn fixed() -> impl Iterator<Item = Self> {
        let states = CommitmentState::ALL.into_iter().map(Some).chain([None]);
        (states.map(Self::Commitments)).chain([Self::Open, Self::SetAside])
    }

    /// What the keys of its blocks begin with.
    pub(super) fn prefix(self) -> String {
        match self {
            Self::Open => "index/incomplete/".to_owned(),
            Self::WaitingOn(agent) => format!("index/waiting/{agent:016x}/"),
            Self::SetAside => "index/aside/".to_owned(),
            Self::Commitments(state) => {
                let state = state.map_or("all", CommitmentState::keyword);
                format!("index/commitments/{state}/")
            }
        }
    }
}

/// What many entries have in common. Its names are short, since every block repeats them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Subject {
    #[serde(rename = "p")]
    pub(super) protocol: String,
    #[serde(rename = "r")]
    pub(super) role: String,
    #[serde(rename = "s")]
    pub(super) system: String,
    /// Each as an agent and a message. Only the list of open ones has them, since in each member's
    /// list they would grow as the square of the number of members.
    #[serde(rename = "m", default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) moves: BTreeSet<(String, String)>,
    #[serde(rename = "c", default, skip_serializing_if = "Option::is_none")]
    pub(super) commitment: Option<Parties>,
}

pub(super) struct Entry {
    pub(super) list: List,
    /// The JSON of a [`Subject`].
    pub(super) subject: Arc<str>,
    pub(super) span: Span,
}

/// One that cannot be read counts as open, so that whoever asks for those is told of the fault.
pub(super) fn of(reader: &mut Reader, rows: &[Row]) -> Result<Vec<Entry>> {
    let last = marks::messages(rows).map(|it| it.1.time).max();
    let (Some((first, entry)), Some(last)) = (rows.first(), last) else {
        return Ok(Vec::new());
    };
    let (name, mut entries) = (&entry.enactment, Vec::new());
    let mut add = |moves, commitment, spans: Vec<(List, i64, Option<i64>)>| {
        let subject = Subject {
            protocol: name.protocol.to_string(),
            role: name.role.to_string(),
            system: name.system.to_string(),
            moves,
            commitment,
        };
        serde_json::to_string(&subject)
            .map(Arc::from)
            .map(|subject: Arc<str>| {
                entries.extend(spans.into_iter().map(|(list, from, until)| Entry {
                    list,
                    subject: subject.clone(),
                    span: Span(*first, from, until),
                }));
            })
    };
    let reading = reader.read(name, rows).ok();
    if reading.as_ref().is_none_or(Reading::is_open) {
        let moves = reading.iter().flat_map(|reading| {
            let (moves, messages) = (
                reader.moves(&name.system, reading),
                &reading.protocol.messages,
            );
            moves.filter_map(|(it, agent)| Some((agent?, messages[it.message].name.clone())))
        });
        let moves: BTreeSet<_> = moves.insert_all();
        let mut lists: Vec<_> = moves.iter().map(|it| List::waiting_on(&it.0)).collect();
        lists.shared_sort();
        lists.dedup();
        let spans = lists.into_iter().map(|it| (it, last, None));
        add(BTreeSet::new(), None, spans.collect())?;
        add(moves, None, vec![(List::Open, last, None)])?;
    }
    if let Some(reading) = reading {
        if reading.set_aside.is_some() {
            add(BTreeSet::new(), None, vec![(List::SetAside, 0, None)])?;
        }
        for (parties, states) in commitments::outlook(reader, &name.system, &reading, rows) {
            add(BTreeSet::new(), Some(parties), spans(&states))?;
        }
    }
    Ok(entries)
}

/// For the states that a commitment has and will have, each after the time from which it has it.
fn spans(states: &[(i64, CommitmentState)]) -> Vec<(List, i64, Option<i64>)> {
    let ends = states.iter().skip(1).map(|it| Some(it.0)).chain([None]);
    let each = (states.iter().zip(ends))
        .map(|(&(from, state), until)| (List::Commitments(Some(state)), from, until));
    let all = states
        .first()
        .map(|it| (List::Commitments(None), it.0, None));
    each.chain(all).collect()
}
