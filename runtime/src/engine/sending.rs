//! A message's way from its author into the history, and into its recipient's backlog.

use std::task::{Poll, ready};
use std::time::Instant;

use super::Engine;
use super::delivery::{Author, BacklogId, Outgoing, Sending};
use super::ids::{MessageId, PeerId, RoleId, SystemId};
use super::journal::Effect;
use super::task::{Run, Task, TaskKind, Waiter};
use super::transmitting::envelope;
use crate::adapter::{Draft, Instance, Reason, Refusal};
use crate::error::Result;
use crate::transport::Route;
use crate::wire::{Codec, Envelope, Format};

/// How many messages a list keeps room for between emissions.
const KEPT: usize = 256;
/// Room for the text of most messages.
const USUAL_SIZE: usize = 320;

/// What one role sends in one transaction.
pub(crate) struct Emission {
    pub(crate) role: RoleId,
    /// What has been checked so far. It remembers how much had happened when its author began.
    pub(crate) draft: Draft,
    /// What has still to be checked: as one set or, `in_order`, each in the light of those before.
    pub(crate) members: Vec<Instance>,
    pub(crate) in_order: bool,
    /// How many had left when its author began.
    pub(super) departures: u64,
}

impl Emission {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.draft.is_empty() && self.members.is_empty()
    }

    #[inline]
    pub(crate) fn instances(&self) -> impl Iterator<Item = (RoleId, &Instance)> {
        let all = self.draft.instances().chain(&self.members);
        all.map(|instance| (self.role, instance))
    }
}

/// How a message is to go to one peer.
struct Encoding {
    codec: Codec,
    text: Option<String>,
    size: usize,
    sending: Sending,
}

impl Encoding {
    #[inline]
    fn of(self, task: Task, peer: PeerId, is_for_member: bool) -> Outgoing {
        Outgoing {
            task,
            peer,
            codec: self.codec,
            text: self.text,
            size: self.size,
            is_for_member,
            sending: self.sending,
        }
    }
}

impl Engine {
    /// An empty one, for an author that begins now.
    pub(crate) fn emission(&self, role: RoleId) -> Emission {
        Emission {
            role,
            draft: self.adapter(role).draft(),
            members: Vec::new(),
            in_order: false,
            departures: self.departures,
        }
    }

    /// Makes a used one the same.
    #[inline]
    pub(crate) fn renew(&self, emission: &mut Emission, role: RoleId) {
        self.adapter(role).renew(&mut emission.draft);
        emission.members.clear();
        (emission.role, emission.in_order, emission.departures) = (role, false, self.departures);
    }

    /// Sends the emissions, all or none, and with them ends the task of the run that wrote them.
    /// It waits for their enactments to be loaded, and for room in their recipients' backlogs unless
    /// those are members.
    ///
    /// Returns how many messages were new. An emission that has `members` can be made again.
    pub(crate) fn handle_emission(
        &mut self,
        now: Instant,
        waiter: Waiter,
        emissions: &mut [Emission],
        ends: Option<Run>,
    ) -> Poll<Result<usize>> {
        if ends.is_some_and(|run| run.generation != self.generation) {
            // The driver is about to stop it.
            return Poll::Pending;
        }
        let instances = || emissions.iter().flat_map(Emission::instances);
        if self.delivery.is_congested() {
            let author = ends.map_or(Author::Caller, |_| Author::Task);
            ready!(self.find_room(waiter, instances(), author));
        }
        ready!(self.hold(waiter, instances))?;
        self.check_all(emissions)?;
        Poll::Ready(Ok(self.apply_all(now, emissions, ends)))
    }

    /// The same for a handler's draft, if it is allowed and has nothing to wait for. Otherwise it
    /// returns `false`, and leaves the emission as it was.
    #[inline]
    pub(crate) fn try_emission(&mut self, now: Instant, emission: &mut Emission, run: Run) -> bool {
        let is_current = |(role, it)| self.histories.is_current(role, it);
        let is_ready = || {
            self.adapter(emission.role).is_fresh(&emission.draft)
                && !self.delivery.is_congested()
                && (!self.storage.is_durable || emission.instances().all(is_current))
        };
        if run.generation != self.generation || !(emission.is_empty() || is_ready()) {
            return false;
        }
        let emissions = std::slice::from_mut(emission);
        let is_allowed = self.check_all(emissions).is_ok();
        if is_allowed {
            self.apply_all(now, emissions, Some(run));
        }
        is_allowed
    }

    #[inline]
    pub(super) fn check_all(&mut self, emissions: &mut [Emission]) -> Result<(), Refusal> {
        for emission in emissions.iter_mut().filter(|it| !it.is_empty()) {
            self.check(emission).inspect_err(|_| self.encoded.clear())?;
        }
        Ok(())
    }

    /// Records and posts what has just been checked. Returns how many messages that is.
    #[inline]
    pub(super) fn apply_all(
        &mut self,
        now: Instant,
        emissions: &mut [Emission],
        ends: Option<Run>,
    ) -> usize {
        let mut sent = 0;
        for emission in emissions.iter_mut().filter(|it| !it.is_empty()) {
            sent += self.apply(now, emission);
        }
        if !self.encoded.is_empty() {
            self.post_encoded(now);
        }
        if let Some(run) = ends {
            self.journal.end_task(run.task);
        }
        self.counts.sent += sent as u64;
        sent
    }

    fn apply(&mut self, now: Instant, emission: &mut Emission) -> usize {
        let (role, mut change) = (emission.role, self.change.take().unwrap_or_default());
        self.histories.apply(role, &mut emission.draft, &mut change);
        if !emission.members.is_empty() {
            self.adapter(role).renew(&mut emission.draft);
        }
        let sent = change.instances.len();
        self.follow_change(now, role, &mut change);
        change.clear();
        self.change = Some(change);
        sent
    }

    fn post_encoded(&mut self, now: Instant) {
        let mut encoded = std::mem::take(&mut self.encoded);
        for message in encoded.drain(..) {
            self.journal.add_task(&message.task);
            self.post(message);
        }
        if encoded.capacity() <= KEPT {
            self.encoded = encoded;
        }
        self.follow_delivery(now);
    }

    /// A recipient for whose backlog a caller would have to wait.
    #[cfg(feature = "gateway")]
    pub(crate) fn congested_peer(&mut self, set: &[Instance]) -> Option<PeerId> {
        let (peer, _) = self.full_backlog(set.iter().map(|it| ((), it)), Author::Caller)?;
        Some(peer)
    }

    pub(super) fn full_backlog<'a, R>(
        &mut self,
        mut instances: impl Iterator<Item = (R, &'a Instance)>,
        author: Author,
    ) -> Option<BacklogId> {
        instances.find_map(|(_, instance)| {
            let system = &self.directory[SystemId::of(instance)];
            let mut peers = system.recipients(MessageId::of(instance)).into_iter();
            peers.find_map(|peer| self.delivery.full_backlog(peer, system.id, author))
        })
    }

    pub(super) fn find_room<'a>(
        &mut self,
        waiter: Waiter,
        instances: impl Iterator<Item = (RoleId, &'a Instance)>,
        author: Author,
    ) -> Poll<()> {
        let Some(backlog) = self.full_backlog(instances, author) else {
            return Poll::Ready(());
        };
        // The wait may last for days, so it keeps nothing in memory, and takes up no task's place.
        self.waiters.remove(waiter);
        if let Some(run) = waiter.run {
            self.scheduler.suspend(run.task, waiter.id);
        }
        self.delivery.wait(waiter, backlog, author);
        Poll::Pending
    }

    /// Checks an emission against the history and against its transports, and encodes its messages.
    fn check(&mut self, emission: &mut Emission) -> Result<(), Refusal> {
        for instance in emission.draft.instances().chain(&emission.members) {
            self.check_ending(emission.role, instance, "sent")?;
        }
        let (adapter, draft) = (self.histories.adapter(emission.role), &mut emission.draft);
        adapter.refresh(draft)?;
        if !emission.members.is_empty() {
            let size = if emission.in_order { 1 } else { usize::MAX };
            (emission.members.chunks(size)).try_for_each(|set| adapter.stage(draft, set))?;
        }
        for instance in emission.draft.instances() {
            let system = &self.directory[SystemId::of(instance)];
            let (id, mut peers) = (system.id, system.recipients(MessageId::of(instance)));
            let sole = peers.len();
            if !system.is_plain() {
                self.check_departure(emission, instance)?;
                peers.extend(self.member_recipients(instance, &peers)?);
            }
            for (position, &peer) in peers.iter().enumerate() {
                let task = self.task(emission.role, id, TaskKind::Send(peer, instance.clone()));
                let encoding = self.encode(&task, peer, instance)?;
                self.encoded.push(encoding.of(task, peer, position >= sole));
            }
        }
        Ok(())
    }

    #[inline]
    fn encode(
        &mut self,
        task: &Task,
        peer: PeerId,
        instance: &Instance,
    ) -> Result<Encoding, Refusal> {
        let to = &self.directory[peer];
        let lineage = self.lineage(task.role, instance);
        let format = self.formats.get(to.codec);
        let envelope = Envelope {
            trace: lineage.as_ref().map(|it| &it.parent),
            offers_runs: to.is_offered_runs,
            ..envelope(&self.directory, task.id, peer, instance)
        };
        let (text, size, sending) = if peer == PeerId::MYSELF {
            // What goes to another of the agent's roles needs no text.
            (None, 0, Sending::UntilAnswered)
        } else if to.is_offered_runs
            && let Some(size) = format.size_for_runs(&envelope, to.route.usual_packet())
        {
            (None, size, Sending::UntilAnswered)
        } else {
            let (text, size) = write(format, envelope, &to.route)?;
            if format.has_answers() || to.route.has_responses() {
                (Some(text), size, Sending::UntilAnswered)
            } else {
                (Some(text), size, Sending::Once)
            }
        };
        Ok(Encoding {
            codec: to.codec,
            text,
            size,
            sending,
        })
    }

    /// Has a message sent after the next commit.
    #[inline(always)]
    #[allow(clippy::inline_always, reason = "a call would copy the message twice")]
    fn post(&mut self, mut message: Outgoing) {
        let task = &message.task;
        if message.peer == PeerId::MYSELF {
            return self.journal.defer(Effect::Receive(Box::new(message.task)));
        }
        if let Some((instance, parameter)) = self.resend_policy(task)
            && self.start_repeating(task, instance, parameter)
        {
            message.sending = Sending::Repeatedly;
        }
        if message.is_for_member
            && self.delivery.overflows(&message)
            && self.storage.is_durable
            && message.sending != Sending::Repeatedly
        {
            return self.delivery.leave_in_store(&message);
        }
        self.enqueue(message);
    }

    #[inline(always)]
    #[allow(clippy::inline_always, reason = "a call would copy the message twice")]
    pub(super) fn enqueue(&mut self, message: Outgoing) {
        self.journal
            .defer(Effect::Send(message.peer, message.task.id));
        self.delivery.add(message);
    }

    /// Takes up a message that was not settled before a restart, or that was parked.
    pub(super) fn post_again(&mut self, task: Task) {
        if let Some(message) = self.encode_again(task) {
            self.post(message);
        }
    }

    /// Ends or parks the task instead, if its message is not to be sent or cannot be.
    pub(super) fn encode_again(&mut self, task: Task) -> Option<Outgoing> {
        let TaskKind::Send(peer, instance) = &task.kind else {
            return None;
        };
        if self.is_discarded(&task) {
            self.journal.end_task(task.id);
            return None;
        }
        let sole = self.directory[task.system].recipients(MessageId::of(instance));
        let encoding = self.encode(&task, *peer, instance);
        let message = encoding.map(|it| it.of(task.clone(), *peer, !sole.contains(peer)));
        (message.map_err(|refusal| self.park(task, refusal.to_string().into()))).ok()
    }
}

/// Returns a message's text, and the size of a packet that holds nothing else.
#[inline(never)]
fn write(
    format: &mut dyn Format,
    mut envelope: Envelope<'_>,
    route: &Route,
) -> Result<(String, usize), Refusal> {
    let (mut text, limit) = (String::with_capacity(USUAL_SIZE), route.max_packet);
    format.encode(&envelope, &mut text);
    // A message that fits only without its context, or the longer label, goes without.
    if text.len() > limit {
        (envelope.trace, envelope.offers_runs) = (None, false);
        text.clear();
        format.encode(&envelope, &mut text);
    }
    let [before, _, after] = format.punctuation();
    let size = before.len() + text.len() + after.len();
    if size > limit {
        let name = &envelope.protocol.messages[envelope.instance.message()].name;
        let advice = match route.address.scheme() {
            "udp" => "send less, or give that peer a tcp:// address",
            _ => "send less",
        };
        let text = format!(
            "`{name}` cannot be sent: it takes {size} bytes, and the transport to `{}` carries {limit}; {advice}",
            envelope.receiver
        );
        return Err(Refusal::new(Reason::TooLarge, name, text));
    }
    Ok((text, size))
}
