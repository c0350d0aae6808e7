//! The rows that record what an operator, or retention, has done to an enactment.
//!
//! They lie among the messages, so that whoever loads an enactment, or follows the table from a
//! position, meets them. Their names are in brackets, as no message's can be.

use std::hash::Hasher;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::engine::Ending;
use crate::store::notes::Note;
use crate::store::{EnactmentName, Entry, Row, Search, Write};
use crate::{Json, Result, Uuid, clock};

/// What ends the role in the name of an erased enactment. No role's name has a slash.
const ERASED: &str = "/erased";

pub(super) trait Mark: Serialize + DeserializeOwned {
    const NAME: &str;

    fn add(&self, enactment: EnactmentName) -> Write {
        Write::AddMessage(Entry {
            enactment,
            message: Self::NAME.to_owned(),
            bindings: serde_json::to_string(self).unwrap_or_default(),
            time: clock::now(),
        })
    }

    /// Those of this kind, each with its row.
    fn among(rows: &[Row]) -> impl Iterator<Item = Result<(Self, &Entry)>> {
        let marks = rows.iter().filter(|(_, it)| it.message == Self::NAME);
        marks.map(|(_, it)| Ok((serde_json::from_str(&it.bindings)?, it)))
    }

    fn is_among(rows: &[Row]) -> bool {
        rows.iter().any(|(_, it)| it.message == Self::NAME)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Abandoned {
    pub(super) reason: String,
    /// Whether it counted as open until then.
    pub(super) was_open: bool,
}

/// The agent has stopped sending this message, which its peer has not accepted.
#[derive(Serialize, Deserialize)]
pub(super) struct Undelivered {
    pub(super) message: String,
    /// As in the message's own row.
    pub(super) bindings: String,
    pub(super) to: String,
    /// Why it was parked, if it was.
    pub(super) error: Option<String>,
}

/// The one row under [`erased_name`].
#[derive(Serialize, Deserialize)]
pub(super) struct Erased {
    /// The position of the enactment's first message, by which the index knew it.
    pub(super) first: u64,
}

impl Mark for Abandoned {
    const NAME: &str = "(abandoned)";
}

impl Mark for Undelivered {
    const NAME: &str = "(undelivered)";
}

impl Mark for Erased {
    const NAME: &str = "(erased)";
}

/// Under no name, once the store has an [`Erased`]. Until then, a load need not look for one.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct HasErased {
    /// A time such that the UUIDs among the erased keys sort before all that are made after it, if
    /// there is one. It tells nothing of those keys, as the highest of them would.
    #[serde(default)]
    before: Option<u64>,
}

impl HasErased {
    /// How many milliseconds a peer's clock may be ahead.
    const SKEW: u64 = 60_000;
    /// A version 7 UUID has so many bits after its time.
    const AFTER_TIME: u32 = 80;

    /// The note that follows `last` when enactments with these keys are erased.
    pub(super) fn after<'a>(
        last: Option<Self>,
        keys: impl Iterator<Item = &'a str>,
        now: i64,
    ) -> Self {
        let now = u64::try_from(now).unwrap_or(0).saturating_add(Self::SKEW);
        let note = Self {
            before: last.map_or(Some(now), |it| Some(it.before?.max(now))),
        };
        let is_above = |value: &Json| {
            let uuid = value.as_str().and_then(|it| Uuid::try_parse(it).ok());
            uuid.is_some_and(|it| it > note.highest_key())
        };
        let mut keys = keys.map(str::parse::<Json>);
        let is_bounded =
            keys.all(|it| matches!(it, Ok(Json::Object(it)) if !it.values().any(is_above)));
        Self {
            before: note.before.filter(|_| is_bounded),
        }
    }

    /// No erased enactment had a higher one.
    pub(super) fn highest_key(&self) -> Uuid {
        let bits = (self.before).and_then(|it| u128::from(it).checked_mul(1 << Self::AFTER_TIME));
        bits.map_or(Uuid::max(), Uuid::from_u128)
    }
}

impl Note for HasErased {
    const PREFIX: &str = "erased/";
}

/// What is left of a name when its enactment is erased.
pub(super) fn erased_name(name: &EnactmentName) -> EnactmentName {
    EnactmentName {
        role: [&name.role, ERASED].concat().into(),
        keys: format!("\"{:032x}\"", digest(&name.keys)).into(),
        ..name.clone()
    }
}

/// SipHash-2-4 under two keys. Stores keep it, so it must never change.
#[expect(deprecated, reason = "its successor does not promise an algorithm")]
pub(super) fn digest(text: &str) -> u128 {
    let half = |key| {
        let mut hasher = std::hash::SipHasher::new_with_keys(key, 0);
        hasher.write(text.as_bytes());
        u128::from(hasher.finish())
    };
    half(1) << 64 | half(2)
}

/// The rows that are messages.
pub(super) fn messages(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|(_, it)| !it.is_mark())
}

/// The searches that have been added to a load, to find the marks of enactments that are erased.
#[derive(Default)]
pub(super) struct ErasedSearches {
    /// The place of the search that each is for.
    places: Vec<usize>,
}

impl ErasedSearches {
    pub(super) fn add_to(searches: &mut Vec<Search>) -> Self {
        let name = |(place, it): (usize, &Search)| {
            let name = EnactmentName {
                keys: it.keys.clone()?,
                protocol: it.protocol.clone()?,
                role: it.role.clone()?,
                system: it.system.clone()?,
            };
            Some((place, Search::enactment(&erased_name(&name))))
        };
        let (places, added): (_, Vec<_>) = searches.iter().enumerate().filter_map(name).unzip();
        searches.extend(added);
        Self { places }
    }

    /// Gives each of the first searches its rows, and its mark.
    pub(super) fn merge(&self, mut found: Vec<Vec<Row>>) -> Vec<Vec<Row>> {
        let marks = found.split_off(found.len().saturating_sub(self.places.len()));
        for (&place, mark) in self.places.iter().zip(marks) {
            found[place].extend(mark);
        }
        found
    }
}

/// How the enactment that has these rows has ended, if it has.
pub(super) fn ending(rows: &[Row]) -> Option<Ending> {
    let erased = Erased::is_among(rows).then_some(Ending::Erased);
    erased.or(Abandoned::is_among(rows).then_some(Ending::Abandoned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn erased_keys_lie_below_a_time_until_one_does_not() {
        let made_at = |time: u128| Uuid::from_u128((time << 80) + 7);
        let erase = |last, key: Uuid, now| {
            let keys = format!(r#"{{"ID":"{key}","line":3}}"#);
            HasErased::after(last, [&*keys].into_iter(), now)
        };
        // A clock that is set back does not lower it.
        let note = erase(
            Some(erase(None, made_at(1_030_000), 1_000_000)),
            made_at(5),
            9,
        );
        assert!((made_at(1_030_000)..made_at(1_060_000)).contains(&note.highest_key()));
        let note = erase(Some(note), made_at(1 << 47), 1_000_000);
        assert_eq!(erase(Some(note), made_at(5), 9).highest_key(), Uuid::max());
    }
}
