//! How a list of the index lies in notes. Each note is a *block*: the entries of the enactments
//! that began within one range of positions, grouped by what they say. A million entries are thus
//! some thousands of notes, which consist mostly of numbers.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Result;
use crate::collections::SortedMap;
use crate::store::notes::numbered;

/// How many positions a block covers. A change to one of its enactments rewrites it whole.
const WIDTH: u64 = 128;

/// The first position of the block that covers this one.
pub(super) fn start_of(position: u64) -> u64 {
    position - position % WIDTH
}

pub(super) fn end_of(position: u64) -> u64 {
    start_of(position).saturating_add(WIDTH - 1)
}

/// The key of the block that covers a position, in the list whose keys begin so.
pub(super) fn key(prefix: &str, position: u64) -> String {
    [prefix, &numbered(start_of(position))].concat()
}

/// An enactment, by the position of its first message, and the times between which an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Span(pub(super) u64, pub(super) i64, pub(super) Option<i64>);

impl Span {
    pub(super) fn contains(self, time: i64) -> bool {
        let Self(_, from, until) = self;
        from <= time && until.is_none_or(|it| time < it)
    }
}

/// Each subject as its JSON, which need be parsed only when it is first met, with its spans.
pub(super) fn groups(text: &str) -> Result<Vec<(&RawValue, Vec<Span>)>> {
    Ok(serde_json::from_str(text)?)
}

/// One that is being changed.
#[derive(Default)]
pub(super) struct Block(SortedMap<String, Vec<Span>>);

impl Block {
    pub(super) fn read(text: &str) -> Result<Self> {
        let owned = |(subject, spans): (&RawValue, _)| (subject.get().to_owned(), spans);
        Ok(Self(groups(text)?.into_iter().map(owned).collect()))
    }

    /// Removes some enactments, and returns the subjects that had any of them.
    pub(super) fn remove(&mut self, is_removed: impl Fn(u64) -> bool) -> Vec<String> {
        let mut affected = Vec::new();
        self.0.retain(|subject, spans| {
            let before = spans.len();
            spans.retain(|it| !is_removed(it.0));
            affected.extend((spans.len() < before).then(|| subject.clone()));
            !spans.is_empty()
        });
        affected
    }

    pub(super) fn add(&mut self, subject: &str, span: Span) {
        let spans = self.0.or_default(subject.to_owned());
        spans.insert(spans.partition_point(|it| *it <= span), span);
    }

    /// `None` if it is empty. Blocks with the same entries have the same text.
    pub(super) fn text(&self) -> Result<Option<String>> {
        let groups = self.0.iter().map(|(subject, spans)| {
            let subject: &RawValue = serde_json::from_str(subject)?;
            Ok((subject, spans))
        });
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let text = (!groups.is_empty()).then(|| serde_json::to_string(&groups));
        Ok(text.transpose()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_other_entries_and_ends_with_its_last() -> Result<()> {
        let mut block = Block::default();
        for (subject, first) in [(r#""b""#, 9), (r#""a""#, 7), (r#""b""#, 3)] {
            block.add(subject, Span(first, 5, None));
        }
        let text = block.text()?.unwrap_or_default();
        assert_eq!(
            text,
            r#"[["a",[[7,5,null]]],["b",[[3,5,null],[9,5,null]]]]"#
        );
        let mut block = Block::read(&text)?;
        assert_eq!(block.remove(|it| it == 3), [r#""b""#]);
        assert_eq!(block.remove(|it| it > 3).len(), 2);
        assert_eq!(block.text()?, None);
        Ok(())
    }

    #[test]
    fn a_span_has_its_start_and_not_its_end() {
        let holds = [4, 5, 6, 7].map(|time| Span(1, 5, Some(7)).contains(time));
        assert_eq!(holds, [false, true, true, false]);
    }
}
