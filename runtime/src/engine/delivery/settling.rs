//! How a message's delivery ends: with an answer, with word from its transport, or by being dropped.

use std::time::Instant;

use foldhash::HashSet;

use super::lag::Silence;
use super::{Delivery, DeliveryEvent, Outgoing, Pending, Place, Sending};
use crate::collections::SharedSort;
use crate::engine::ids::{PeerId, SystemId, TaskId};
use crate::engine::task::{Awaits, Fault, Task};
use crate::store::parked::REFUSED;
use crate::transport::{Response, Status};
use crate::wire::Verdict;

impl Delivery {
    /// The peer of a message that has been sent, and is not settled.
    #[inline]
    pub(in crate::engine) fn recipient(&self, id: TaskId) -> Option<PeerId> {
        let pending = self.messages.get(id).filter(|it| it.sendings > 0)?;
        Some(pending.message.peer)
    }

    /// Takes a peer's verdict on some of the messages that it has been sent. Returns how many it
    /// has refused for good.
    pub(in crate::engine) fn handle_verdict(
        &mut self,
        now: Instant,
        peer: PeerId,
        ids: impl Iterator<Item = TaskId>,
        verdict: &Verdict,
    ) -> u64 {
        let mut refused = 0;
        for id in ids {
            let (why, awaits) = match verdict {
                Verdict::Accepted => {
                    self.settle(id, Some((now, peer)));
                    continue;
                }
                _ if self.recipient(id) != Some(peer) => continue,
                Verdict::Busy => {
                    self.turn_away(now, id, false);
                    continue;
                }
                Verdict::UnknownSystem(_) if self.turn_away(now, id, true) => continue,
                Verdict::UnknownSystem(why) => (why, Awaits::System),
                Verdict::OtherVersion(why) => (why, Awaits::Version),
                Verdict::Refused(why) => (why, Awaits::Operator),
            };
            let fault = Fault {
                text: format!("{REFUSED}{why}"),
                awaits,
            };
            self.fail(id, Some((now, peer)), fault);
            refused += 1;
        }
        self.paths[peer.index()].silence = Silence::None;
        self.watch_for_missed(peer);
        refused
    }

    /// The same for a server's response, which knows messages by their text. `write` gives that of
    /// one which has none, since it was posted before its peer moved to that server.
    pub(in crate::engine) fn handle_response(
        &mut self,
        now: Instant,
        peer: PeerId,
        response: &Response,
        mut write: impl FnMut(&Outgoing) -> String,
    ) -> u64 {
        let verdict = match &response.status {
            Status::Accepted => Verdict::Accepted,
            Status::Refused(cause) => Verdict::Refused(cause.clone()),
            Status::Unavailable(_) => return 0,
        };
        let texts: HashSet<_> = response.messages.iter().map(Vec::as_slice).collect();
        let mut ids: Vec<_> = self.path(peer).window.at_least(0);
        ids.retain(|&id| {
            self.messages
                .get(id)
                .is_some_and(|Pending { message, .. }| {
                    let is_cited = |text: &str| texts.contains(text.trim_end().as_bytes());
                    (verdict != Verdict::Accepted || message.sending == Sending::UntilAnswered)
                        && match &message.text {
                            Some(text) => is_cited(text),
                            None => is_cited(&write(message)),
                        }
                })
        });
        self.handle_verdict(now, peer, ids.into_iter(), &verdict)
    }

    /// What is on its way to a peer will not arrive.
    pub(in crate::engine) fn handle_loss(&mut self, peer: PeerId) {
        let path = self.path(peer);
        path.window.lose_all();
        path.runs.suspend();
        self.watch_for_missed(peer);
    }

    /// No packet of this size can reach the peer, so no message of it can.
    pub(in crate::engine) fn handle_too_large(&mut self, peer: PeerId, size: usize, cause: &str) {
        let large = self.path(peer).window.at_least(size);
        if large.is_empty() {
            // The packet held several.
            self.handle_loss(peer);
        }
        for id in large {
            let fault = format!("it is too large to be delivered: {cause}");
            self.fail(id, None, fault.into());
        }
    }

    /// A message that was to be repeated is sent no more, or once if it has not been yet.
    pub(in crate::engine) fn stop_repeating(&mut self, id: TaskId) {
        match self.messages.get_mut(id) {
            Some(pending) if pending.sendings == 0 => pending.message.sending = Sending::Once,
            _ => self.settle(id, None),
        }
    }

    /// Drops the messages that are over, and those in the store that are cut off. Returns their
    /// numbers.
    pub(in crate::engine) fn discard(
        &mut self,
        is_over: impl Fn(&Task) -> bool,
        is_cut_off: impl Fn(PeerId, SystemId, TaskId) -> bool,
    ) -> Vec<TaskId> {
        let tasks = self.messages.values().map(|it| &it.message.task);
        let mut ids: Vec<_> = tasks.filter(|it| is_over(it)).map(|it| it.id).collect();
        ids.shared_sort();
        for &id in &ids {
            self.remove(id, None, false, |_| ());
        }
        ids.extend(self.overflow.discard(is_cut_off));
        ids
    }

    /// Ends a message's delivery. An `answer` counts only from the peer that it has been sent to.
    #[inline]
    pub(super) fn settle(&mut self, id: TaskId, answer: Option<(Instant, PeerId)>) {
        if self.remove(id, answer, true, |_| ()).is_some() {
            self.events.push_back(DeliveryEvent::Delivered(id));
        }
    }

    /// The same for one that cannot be delivered.
    fn fail(&mut self, id: TaskId, answer: Option<(Instant, PeerId)>, fault: Fault) {
        if let Some(task) = self.remove(id, answer, false, Task::clone) {
            (self.events).push_back(DeliveryEvent::Failed(Box::new((task, fault))));
        }
    }

    /// Returns what it is to `keep` of the task.
    #[inline]
    fn remove<T>(
        &mut self,
        id: TaskId,
        answer: Option<(Instant, PeerId)>,
        is_accepted: bool,
        keep: impl FnOnce(&Task) -> T,
    ) -> Option<T> {
        let (kept, backlog, place, is_for_member) = self.messages.remove_if(id, |it| {
            let Outgoing {
                task,
                peer,
                is_for_member,
                ..
            } = &it.message;
            let backlog = (*peer, it.is_diverted.then_some(task.system));
            (answer.is_none_or(|(_, from)| from == *peer && it.sendings > 0))
                .then(|| (keep(task), backlog, it.place, *is_for_member))
        })?;
        let (peer, side) = backlog;
        let path = &mut self.paths[peer.index()];
        if place == Place::Window {
            path.window.remove(id, answer.map(|(now, _)| now));
        }
        if !path.queue.is_empty() {
            self.stir(peer);
        }
        self.subtract(backlog);
        if let Some(system) = side {
            self.advance_side_queue(peer, system, is_accepted);
        }
        if is_for_member {
            self.rest(peer);
        }
        Some(kept)
    }
}
