//! The messages to a member that its backlog has no room for. Nobody waits for that room: they stay
//! in the store, and memory keeps only their numbers until the member catches up.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Delivery, DeliveryEvent, Lag, Outgoing};
use crate::engine::ids::{PeerId, SystemId, TaskId};

/// The most messages that are read back at once.
const PAGE: usize = 256;

#[derive(Default)]
pub(super) struct Overflow {
    /// Oldest first, and never empty.
    lines: BTreeMap<(PeerId, SystemId), VecDeque<TaskId>>,
    len: usize,
    /// The peers that have a line, and whose backlogs have fallen since they were last looked at.
    relieved: BTreeSet<PeerId>,
}

/// Messages to read from the store, now that there is room for them.
pub(crate) struct Refill {
    pub(crate) peer: PeerId,
    pub(crate) system: SystemId,
    pub(crate) tasks: Vec<TaskId>,
}

impl Overflow {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    fn lines_of(&self, peer: PeerId) -> impl Iterator<Item = (SystemId, &VecDeque<TaskId>)> {
        let lines = self.lines.range((peer, SystemId::default())..);
        lines.map_while(move |(&(of, system), line)| (of == peer).then_some((system, line)))
    }

    pub(super) fn has_line(&self, peer: PeerId) -> bool {
        self.lines_of(peer).next().is_some()
    }

    #[inline]
    pub(super) fn relieve(&mut self, peer: PeerId) {
        if self.len > 0 && self.has_line(peer) {
            self.relieved.insert(peer);
        }
    }

    pub(super) fn discard(
        &mut self,
        is_cut_off: impl Fn(PeerId, SystemId, TaskId) -> bool,
    ) -> Vec<TaskId> {
        let mut ids = Vec::new();
        self.lines.retain(|&(peer, system), line| {
            line.retain(|&id| {
                let goes = is_cut_off(peer, system, id);
                ids.extend(goes.then_some(id));
                !goes
            });
            !line.is_empty()
        });
        self.len -= ids.len();
        ids
    }
}

impl Delivery {
    /// Whether a message to a member comes on top of a full backlog. The first that does is reported.
    pub(in crate::engine) fn overflows(&mut self, message: &Outgoing) -> bool {
        let (peer, system) = (message.peer, message.task.system);
        let overflows =
            self.room(peer, system) == 0 || self.overflow.lines.contains_key(&(peer, system));
        if overflows && !std::mem::replace(&mut self.path(peer).is_overflowing, true) {
            (self.events).push_back(DeliveryEvent::Lagging(peer, Lag::FullBacklog));
        }
        overflows
    }

    /// Keeps only the number of a message that [overflows](Self::overflows).
    pub(in crate::engine) fn leave_in_store(&mut self, message: &Outgoing) {
        let line = self
            .overflow
            .lines
            .entry((message.peer, message.task.system));
        line.or_default().push_back(message.task.id);
        self.overflow.len += 1;
    }

    /// Its messages stay in line until [`take_back`](Self::take_back).
    pub(in crate::engine) fn poll_refill(&mut self) -> Option<Refill> {
        // So that the store is not asked anew after each answer.
        let least = self.limit.div_ceil(2).min(PAGE);
        while let Some(&peer) = self.overflow.relieved.first() {
            let refill = self.overflow.lines_of(peer).find_map(|(system, line)| {
                let room = Some(self.room(peer, system)).filter(|it| *it >= least)?;
                Some(Refill {
                    peer,
                    system,
                    tasks: line.iter().take(room.min(PAGE)).copied().collect(),
                })
            });
            self.overflow.relieved.remove(&peer);
            if refill.is_some() {
                return refill;
            }
        }
        None
    }

    /// Has the peer looked at again. That follows each refill, whether or not it could be read.
    pub(in crate::engine) fn end_refill(&mut self, refill: &Refill) {
        self.overflow.relieve(refill.peer);
    }

    /// Takes a message out of its line. Returns `false` if it has been discarded meanwhile.
    pub(in crate::engine) fn take_back(&mut self, refill: &Refill, id: TaskId) -> bool {
        let (overflow, key) = (&mut self.overflow, (refill.peer, refill.system));
        let Some(line) = overflow.lines.get_mut(&key) else {
            return false;
        };
        let is_next = line.pop_front_if(|it| *it == id).is_some();
        overflow.len -= usize::from(is_next);
        if line.is_empty() {
            overflow.lines.remove(&key);
        }
        is_next
    }

    /// How many more messages of a system a peer's backlogs take.
    fn room(&self, peer: PeerId, system: SystemId) -> usize {
        let own = self.paths.get(peer.index()).map(|it| it.backlog.len());
        let side = self.side_queues.get(&(peer, system));
        let fullest = own.max(side.map(|it| it.backlog.len()));
        self.limit.saturating_sub(fullest.unwrap_or(0))
    }
}
