//! Events as rows of values, each with its time.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::value::Value;

/// A table with more rows than this has an index.
const SCANNED: usize = 8;

/// A time. Within one millisecond, deadlines come first, and then messages as they were recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time {
    /// Since 1970.
    pub(super) millis: i64,
    /// The number of the message, from 1, or 0 for a deadline.
    pub(super) order: usize,
}

impl Time {
    pub(super) const ALWAYS: Self = Self::deadline(i64::MIN);
    pub(super) const NEVER: Self = Self {
        millis: i64::MAX,
        order: usize::MAX,
    };

    pub(super) const fn deadline(millis: i64) -> Self {
        Self { millis, order: 0 }
    }
}

/// Values for some parameters, in order of parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Row(SmallVec<[(usize, Value); 2]>);

impl FromIterator<(usize, Value)> for Row {
    fn from_iter<I: IntoIterator<Item = (usize, Value)>>(pairs: I) -> Self {
        let mut pairs: SmallVec<[(usize, Value); 2]> = pairs.into_iter().collect();
        pairs.sort_unstable_by_key(|it| it.0);
        Self(pairs)
    }
}

impl Row {
    pub(super) fn get(&self, parameter: usize) -> Option<&Value> {
        let pair = self.0.iter().find(|it| it.0 == parameter);
        pair.map(|it| &it.1)
    }

    pub(super) fn has(&self, parameter: usize) -> bool {
        self.get(parameter).is_some()
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, &Value)> + Clone {
        self.0.iter().map(|(parameter, value)| (*parameter, value))
    }

    pub(super) fn only(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let wanted = self.0.iter().filter(|it| is_wanted(it.0));
        Self(wanted.cloned().collect())
    }

    /// With the other's values for the parameters that it lacks.
    pub(super) fn join(&self, other: &Self) -> Self {
        let more = other.0.iter().filter(|it| !self.has(it.0));
        self.0.iter().chain(more).cloned().collect()
    }
}

/// Rows that have the same parameters. None is ever removed.
#[derive(Debug, Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    /// The positions of the rows that have each value for each parameter, ascending.
    index: HashMap<(usize, Value), SmallVec<[usize; 2]>>,
}

impl Table {
    pub(super) fn row(&self, position: usize) -> &Row {
        &self.rows[position]
    }

    /// Whether its rows have the parameters that this one has.
    pub(super) fn fits(&self, row: &Row) -> bool {
        let mut others = self.rows.iter().take(1);
        others.all(|other| other.pairs().map(|it| it.0).eq(row.pairs().map(|it| it.0)))
    }

    /// Returns its position.
    pub(super) fn push(&mut self, row: Row) -> usize {
        self.rows.push(row);
        let count = self.rows.len();
        if count > SCANNED {
            let first = if count == SCANNED + 1 { 0 } else { count - 1 };
            for (position, row) in self.rows.iter().enumerate().skip(first) {
                for pair in &row.0 {
                    self.index.entry(pair.clone()).or_default().push(position);
                }
            }
        }
        count - 1
    }

    /// The positions, ascending, of the rows that differ from none of these values.
    pub(super) fn agreeing<'a>(
        &'a self,
        values: impl Iterator<Item = (usize, &'a Value)> + Clone,
    ) -> impl Iterator<Item = usize> {
        let is_indexed = |it: &(usize, &Value)| self.rows.len() > SCANNED && self.rows[0].has(it.0);
        let lists = values.clone().filter(is_indexed).map(|(parameter, value)| {
            let list = self.index.get(&(parameter, value.clone()));
            list.map_or(&[][..], |it| &it[..])
        });
        let shortest = lists.min_by_key(|it| it.len());
        let count = shortest.map_or(self.rows.len(), <[usize]>::len);
        let candidates = (0..count).map(move |nth| shortest.map_or(nth, |it| it[nth]));
        candidates.filter(move |&position| {
            let row = &self.rows[position];
            (values.clone())
                .all(|(parameter, value)| row.get(parameter).is_none_or(|it| it == value))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(pairs: &[(usize, i64)]) -> Row {
        pairs.iter().map(|it| (it.0, Value::Int(it.1))).collect()
    }

    #[test]
    fn the_same_rows_agree_with_an_index_and_without() {
        let mut table = Table::default();
        for line in 0..20 {
            table.push(row(&[(1, line), (0, line % 2)]));
            let found = |pairs| table.agreeing(row(pairs).pairs()).collect::<Vec<_>>();
            let odd: Vec<_> = (1..table.rows.len()).step_by(2).collect();
            assert_eq!(found(&[(0, 1), (7, 7)]), odd);
            assert_eq!(found(&[(0, 0), (1, 0)]), [0]);
            assert!(found(&[(0, 1), (1, 0)]).is_empty());
        }
    }
}
