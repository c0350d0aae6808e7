//! Finds out when a peer has upgraded. Its refusals of what it cannot read have parked some
//! messages, and now and then one of each kind is sent again.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::ids::{MessageId, PeerId, RoleId, TaskId};
use super::task::{Task, TaskKind};
use crate::backoff::Backoff;
use crate::transport::Carrier;

const WAITS: Backoff = Backoff::doubling(Duration::from_millis(500), Duration::from_secs(10));

/// The messages of one name that one role sends to one peer.
type Kind = (PeerId, RoleId, MessageId);

#[derive(Default)]
pub(super) struct Probes {
    lines: HashMap<Kind, Line>,
    timers: BTreeSet<(Instant, Kind)>,
}

struct Line {
    /// Some may have ended, or have been retried by other means.
    tasks: BTreeSet<TaskId>,
    /// They take turns, since one may be refused for a reason of its own.
    last_tried: Option<TaskId>,
    waits: Backoff,
    tries: u32,
    due: Instant,
}

/// What has become of a message that was parked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whereabouts {
    Parked,
    /// It is still parked, and its probe has had no answer.
    OnItsWay,
    Gone,
}

fn kind(task: &Task) -> Option<Kind> {
    match &task.kind {
        TaskKind::Send(peer, it) if *peer != PeerId::MYSELF => {
            Some((*peer, task.role, MessageId::of(it)))
        }
        _ => None,
    }
}

impl Probes {
    pub(super) fn add(
        &mut self,
        now: Instant,
        task: &Task,
        carrier: impl FnOnce(PeerId) -> Carrier,
    ) {
        let Some(kind) = kind(task) else { return };
        let waits = carrier(kind.0).waits(WAITS);
        let line = self.lines.entry(kind).or_insert_with(|| Line {
            tasks: BTreeSet::new(),
            last_tried: None,
            waits,
            tries: 0,
            due: now + waits.first,
        });
        line.tasks.insert(task.id);
        self.timers.insert((line.due, kind));
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| *due)
    }

    /// A message to send again now.
    pub(super) fn poll(
        &mut self,
        now: Instant,
        whereabouts: impl Fn(TaskId) -> Whereabouts,
    ) -> Option<TaskId> {
        while self.next_due()? <= now {
            let (_, kind) = self.timers.pop_first()?;
            let mut line = self.lines.remove(&kind)?;
            let is_waiting = line.last_tried.map(&whereabouts) == Some(Whereabouts::OnItsWay);
            if !is_waiting && line.advance(&whereabouts).is_none() {
                continue;
            }
            line.tries = line.tries.saturating_add(1);
            line.due = now + line.waits.after(line.tries);
            self.timers.insert((line.due, kind));
            let probe = self.lines.entry(kind).or_insert(line).last_tried;
            if !is_waiting {
                return probe;
            }
        }
        None
    }

    /// A probe has been accepted. Returns all the messages of its kind.
    pub(super) fn release(&mut self, probe: &Task) -> BTreeSet<TaskId> {
        let line = kind(probe).and_then(|it| self.lines.remove_entry(&it));
        line.map_or_else(BTreeSet::new, |(kind, line)| {
            self.timers.remove(&(line.due, kind));
            line.tasks
        })
    }
}

impl Line {
    fn advance(&mut self, whereabouts: impl Fn(TaskId) -> Whereabouts) -> Option<TaskId> {
        loop {
            let mut later = self
                .tasks
                .range((self.last_tried.map_or(Unbounded, Excluded), Unbounded));
            let next = *later.next().or(self.tasks.first())?;
            self.last_tried = Some(next);
            if whereabouts(next) == Whereabouts::Parked {
                return Some(next);
            }
            self.tasks.remove(&next);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::Instance;
    use crate::engine::testing::{epoch, task};

    fn send(id: u64, message: usize) -> Task {
        Task {
            kind: TaskKind::Send(PeerId::new(1), Instance::new(message, 0, [].into())),
            ..task(0, id)
        }
    }

    /// The probes of the next round.
    fn round(probes: &mut Probes, whereabouts: fn(u64) -> Whereabouts) -> Vec<u64> {
        let now = probes.next_due().unwrap_or_else(epoch);
        std::iter::from_fn(|| Some(probes.poll(now, |it| whereabouts(it.0))?.0)).collect()
    }

    #[test]
    fn one_of_each_kind_goes_in_turn_until_one_is_accepted_or_none_is_left() {
        use Whereabouts::{Gone, OnItsWay, Parked};
        let mut probes = Probes::default();
        for (id, message) in [(1, 0), (2, 0), (3, 0), (4, 1)] {
            probes.add(epoch(), &send(id, message), |_| Carrier::Datagram);
        }
        assert_eq!(round(&mut probes, |_| Parked), [1, 4]);
        assert_eq!(
            round(&mut probes, |id| if id == 1 { OnItsWay } else { Parked }),
            [4]
        );
        assert_eq!(
            round(&mut probes, |id| if id % 2 == 0 { Gone } else { Parked }),
            [3]
        );
        assert_eq!(round(&mut probes, |_| Parked), [1]);
        assert_eq!(probes.release(&send(1, 0)), [1, 3].map(TaskId).into());
        assert_eq!(probes.next_due(), None);
    }
}
