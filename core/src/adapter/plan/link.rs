//! One look-up: from some values to the instances of a message that agree with them.

use super::layout::Layout;
use super::memo::Weigh;
use super::projection::Projection;
use crate::collections::SharedSort;
use crate::value::Value;

#[derive(Clone, Debug)]
pub(in crate::adapter) struct Link {
    pub(in crate::adapter) message: usize,
    /// The parameters that must agree, with the common keys first and the
    /// message's other keys next.
    pub(super) on: Vec<usize>,
    /// For each of them, its slot in the probe and its slot in the message.
    pub(in crate::adapter) columns: Vec<(usize, usize)>,
    /// If it has all the common keys, their number: every match is then in one enactment.
    pub(in crate::adapter) within_enactment: Option<usize>,
    /// How many of the first columns are worth an index. Once they have all the keys, no more is.
    pub(in crate::adapter) indexed: usize,
    /// Whether it has all the message's keys, and so finds one instance at most.
    pub(super) is_unique: bool,
}

/// An instance that the link finds has the parameter bound.
#[derive(Debug)]
pub(in crate::adapter) struct Conflict {
    pub(in crate::adapter) parameter: usize,
    pub(in crate::adapter) link: Link,
}

impl Projection {
    /// A look-up from a probe that is laid out as `from`. Both sides must have all of `on`.
    pub(in crate::adapter) fn link(
        &self,
        from: &Layout,
        message: usize,
        mut on: Vec<usize>,
    ) -> Link {
        let to = &self.layouts[message];
        on.shared_sort_by_key(|&it| (!self.is_common[it], !to.is_key(it), it));
        on.dedup();
        let columns = on.iter().filter_map(|&it| from.slot(it).zip(to.slot(it)));
        let keys = on.iter().filter(|&&it| to.is_key(it)).count();
        let is_unique = keys == to.keys.len();
        Link {
            message,
            columns: columns.collect(),
            within_enactment: self.has_common_keys(&on).then_some(self.common_keys.len()),
            indexed: if is_unique { keys } else { on.len() },
            is_unique,
            on,
        }
    }
}

impl Weigh for Link {
    fn heap_bytes(&self) -> usize {
        self.on.capacity() * size_of::<usize>()
            + self.columns.capacity() * size_of::<(usize, usize)>()
    }
}

impl Weigh for Conflict {
    fn heap_bytes(&self) -> usize {
        self.link.heap_bytes()
    }
}

impl Link {
    /// Whether the probe has a value for each column.
    #[inline]
    pub(in crate::adapter) fn is_bound(&self, probe: &[Option<&Value>]) -> bool {
        self.columns
            .iter()
            .all(|&(slot, _)| matches!(probe.get(slot), Some(Some(_))))
    }
}
