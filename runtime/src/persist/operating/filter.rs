//! Which enactments an operator asks for.

use std::time::Duration;

use super::entries::Subject;
use super::report::{CommitmentReport, Report};
use crate::schema::CommitmentState;
use crate::store::Search;
use crate::{Json, clock};

/// Which enactments are meant. They must meet all of its conditions, and the default has none.
///
/// ```
/// let mut filter = enact::history::Filter::default();
/// filter.keys = vec![("load".into(), enact::json!(7))];
/// filter.waiting_on = Some("acme".into());
/// filter.idle = Some(std::time::Duration::from_hours(4));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "each is a condition")]
pub struct Filter {
    /// Only of this protocol.
    pub protocol: Option<String>,
    /// Only those in which the agent has this role.
    pub role: Option<String>,
    /// Only in this system.
    pub system: Option<String>,
    /// Only those in which a message has each of these values for a key or other parameter. Each
    /// value comes after its parameter's name, and is written as in a [`Report`].
    pub keys: Vec<(String, Json)>,
    /// Only those that are open: neither complete nor abandoned.
    pub incomplete: bool,
    /// Only those in which it is this agent's move.
    pub waiting_on: Option<String>,
    /// Only the open ones that have had no message for this long.
    pub idle: Option<Duration>,
    /// Only those that have been abandoned.
    pub abandoned: bool,
    /// Only those that the agent's version of their protocol cannot read.
    pub set_aside: bool,
    /// Only those that have a commitment of this name. One commitment must meet this condition and
    /// the next four together.
    pub commitment: Option<String>,
    /// Only those that have a commitment whose latest state this is.
    pub state: Option<CommitmentState>,
    /// Only those in which this agent is the debtor of a commitment.
    pub debtor: Option<String>,
    /// Only those in which this agent is the creditor of one.
    pub creditor: Option<String>,
    /// Only those in which this agent is either.
    pub party: Option<String>,
    /// Only those that have any commitment.
    pub(super) has_commitment: bool,
    /// Whether a string in `keys` also stands for the value that it spells as JSON.
    pub(super) keys_are_text: bool,
}

impl Filter {
    pub(super) fn is_empty(&self) -> bool {
        let empty = Self {
            keys_are_text: self.keys_are_text,
            ..Self::default()
        };
        *self == empty
    }

    /// The conditions that a store knows of.
    pub(super) fn search(&self) -> Search {
        let name = |name: &Option<String>| name.as_deref().map(Into::into);
        Search {
            protocol: name(&self.protocol),
            role: name(&self.role),
            system: name(&self.system),
            ..Search::default()
        }
    }

    pub(super) fn wants_open(&self) -> bool {
        self.incomplete || self.waiting_on.is_some() || self.idle.is_some()
    }

    pub(super) fn wants_commitments(&self) -> bool {
        let names = [&self.commitment, &self.debtor, &self.creditor, &self.party];
        self.has_commitment || self.state.is_some() || names.iter().any(|it| it.is_some())
    }

    /// Whether the index knows any of its conditions.
    pub(super) fn uses_index(&self) -> bool {
        self.wants_open() || self.wants_commitments() || self.set_aside
    }

    /// No message may be later than this.
    pub(super) fn latest(&self) -> i64 {
        (self.idle).map_or(i64::MAX, |it| {
            clock::now().saturating_sub(clock::millis(it))
        })
    }

    pub(super) fn admits_place(&self, protocol: &str, role: &str, system: Option<&str>) -> bool {
        is(self.protocol.as_deref(), protocol)
            && is(self.role.as_deref(), role)
            && system.is_none_or(|it| is(self.system.as_deref(), it))
    }

    pub(super) fn admits_subject(&self, it: &Subject) -> bool {
        self.admits_place(&it.protocol, &it.role, Some(&it.system))
            && (it.commitment.as_ref()).is_none_or(|it| self.admits_parties(&it.0, &it.1, &it.2))
    }

    fn admits_parties(&self, commitment: &str, debtor: &str, creditor: &str) -> bool {
        is(self.commitment.as_deref(), commitment)
            && is(self.debtor.as_deref(), debtor)
            && is(self.creditor.as_deref(), creditor)
            && (is(self.party.as_deref(), debtor) || is(self.party.as_deref(), creditor))
    }

    /// The values that one of `keys` may mean.
    pub(super) fn readings(&self, given: &Json) -> Vec<Json> {
        let text = given.as_str().filter(|_| self.keys_are_text);
        let spelled = text.and_then(|it| it.parse().ok());
        std::iter::once(given.clone()).chain(spelled).collect()
    }

    /// A value for one of the commitment's own keys chooses among those of an enactment.
    pub(super) fn admits_commitment(&self, it: &CommitmentReport) -> bool {
        let fits = |(name, given): &(String, Json)| {
            (it.keys.get(name)).is_none_or(|value| self.readings(given).contains(value))
        };
        self.admits_parties(&it.commitment, &it.debtor, &it.creditor)
            && self.state.is_none_or(|state| state == it.state)
            && self.keys.iter().all(fits)
    }

    pub(super) fn admits(&self, report: &Report) -> bool {
        let has = |(name, given): &(String, Json)| {
            let objects = report.messages.iter().map(|it| &it.bindings);
            let mut values = objects.chain([&report.keys]).filter_map(|it| it.get(name));
            let readings = self.readings(given);
            values.any(|it| readings.contains(it))
        };
        let is_open = !report.complete && report.abandoned.is_none();
        let latest = self.latest();
        self.admits_place(&report.protocol, &report.role, Some(&report.system))
            && (is_open || !self.wants_open())
            && (self.waiting_on.as_ref()).is_none_or(|it| report.waiting_on.contains(it))
            && (report.messages.iter()).all(|it| it.time.as_millisecond() <= latest)
            && (!self.abandoned || report.abandoned.is_some())
            && (!self.set_aside || report.set_aside.is_some())
            && self.keys.iter().all(has)
            && (!self.wants_commitments()
                || (report.commitments.iter()).any(|it| self.admits_commitment(it)))
    }
}

fn is(wanted: Option<&str>, found: &str) -> bool {
    wanted.is_none_or(|it| it == found)
}

/// Sets a filter's `keys` from a command line or a URL, where a string has no quotes. So `7` selects
/// both the number and the string.
pub fn select_by_text(filter: &mut Filter, keys: Vec<(String, String)>) {
    filter.keys = keys.into_iter().map(|it| (it.0, it.1.into())).collect();
    filter.keys_are_text = true;
}

/// Reads a time such as `90s`, `4h` or `1d 12h`.
///
/// # Errors
/// If it is none, with how to write one.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let span = text.trim().parse::<jiff::Span>().ok();
    let duration = span.and_then(|it| it.to_duration(days_are_24_hours).ok()?.try_into().ok());
    let advice = "write a number and a unit up to weeks, such as 90s, 15m, 4h, 2d or 1h30m";
    duration.ok_or_else(|| advice.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_a_unit_of_fixed_length() {
        let read = ["0s", " 15m", "1.5h", "1h30m", "2d", "1 week"].map(parse_duration);
        let minutes = [0, 15, 90, 90, 2880, 10_080];
        assert_eq!(read, minutes.map(|it| Ok(Duration::from_mins(it))));
        for text in ["", "4", "-4h", "1mo", "soon"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
