//! A message's way from its author into the history, and on to its recipient's answer.

use std::task::{Poll, ready};
use std::time::Instant;

use smallvec::SmallVec;

use super::Engine;
use super::delivery::{Author, BacklogId, DeliveryEvent, Outgoing, Sending};
use super::directory::Directory;
use super::histories::EnactmentKey;
use super::ids::{MessageId, PeerId, RoleId, SystemId, TaskId};
use super::journal::Effect;
use super::output::Output;
use super::probes::Whereabouts;
use super::task::{Awaits, Fault, Run, Task, TaskKind, Waiter};
use crate::adapter::{Change, Draft, Focus, Instance, Reason, Refusal};
use crate::error::Result;
use crate::transport::{Address, Carrier, Packet, Response, Route};
use crate::wire::{Body, Codec, Envelope, Labels, Reply};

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
    pub(crate) fn is_empty(&self) -> bool {
        self.draft.is_empty() && self.members.is_empty()
    }

    #[inline]
    pub(crate) fn instances(&self) -> impl Iterator<Item = (RoleId, &Instance)> {
        let all = self.draft.instances().chain(&self.members);
        all.map(|instance| (self.role, instance))
    }
}

/// A message to send now.
pub(crate) struct Transmit<'a> {
    pub(crate) peer: PeerId,
    /// The way to it, as far as the engine knows.
    pub(crate) route: &'a Route,
    pub(crate) codec: Codec,
    pub(crate) body: Body<'a>,
    /// It has been sent before, and the peer's queue may still hold it.
    pub(crate) unless_queued: bool,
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
            let (role, mut change) = (emission.role, Change::default());
            self.histories.apply(role, &mut emission.draft, &mut change);
            if !emission.members.is_empty() {
                emission.draft = self.adapter(role).draft();
            }
            sent += change.instances.len();
            self.follow_change(now, role, &mut change);
        }
        let mut encoded = std::mem::take(&mut self.encoded);
        for message in encoded.drain(..) {
            self.journal.add_task(&message.task);
            self.post(message);
        }
        encoded.shrink_to(KEPT);
        self.encoded = encoded;
        if let Some(run) = ends {
            self.journal.end_task(run.task);
        }
        self.counts.sent += sent as u64;
        self.follow_delivery(now);
        sent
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
        (emission.instances()).try_for_each(|(role, it)| self.check_ending(role, it, "sent"))?;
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
                let message = self.encode(task, peer, instance, position >= sole)?;
                self.encoded.push(message);
            }
        }
        Ok(())
    }

    #[inline]
    fn encode(
        &mut self,
        task: Task,
        peer: PeerId,
        instance: &Instance,
        is_for_member: bool,
    ) -> Result<Outgoing, Refusal> {
        let (system, to) = (&self.directory[task.system], &self.directory[peer]);
        let lineage = self.lineage(task.role, instance);
        let format = self.formats.get(to.codec);
        let mut envelope = Envelope {
            trace: lineage.as_ref().map(|it| &it.parent),
            offers_runs: to.is_offered_runs,
            ..envelope(&self.directory, task.id, peer, instance)
        };
        let (text, size) = if peer == PeerId::MYSELF {
            // What goes to another of the agent's roles needs no text.
            (None, 0)
        } else if to.is_offered_runs
            && let Some(size) = format.size_for_runs(&envelope, to.route.usual_packet())
        {
            (None, size)
        } else {
            let mut text = String::with_capacity(USUAL_SIZE);
            format.encode(&envelope, &mut text);
            // A message that fits only without its context, or the longer label, goes without.
            if text.len() > to.route.max_packet {
                (envelope.trace, envelope.offers_runs) = (None, false);
                text.clear();
                format.encode(&envelope, &mut text);
            }
            let size = text.len();
            (Some(text), size)
        };
        let ([before, _, after], limit) = (format.punctuation(), to.route.max_packet);
        let size = before.len() + size + after.len();
        if size > limit {
            let name = &system.protocol.messages[instance.message()].name;
            let text = format!(
                "`{name}` cannot be sent: it takes {size} bytes, and the transport to `{}` carries {limit}",
                to.name
            );
            return Err(Refusal::new(Reason::TooLarge, name, text));
        }
        let has_answers = format.has_answers() || to.route.has_responses();
        Ok(Outgoing {
            task,
            peer,
            codec: to.codec,
            text,
            size,
            is_for_member,
            sending: if has_answers {
                Sending::UntilAnswered
            } else {
                Sending::Once
            },
        })
    }

    /// Has a message sent after the next commit.
    #[inline]
    fn post(&mut self, mut message: Outgoing) {
        let task = &message.task;
        if message.peer == PeerId::MYSELF {
            return self.journal.defer(Effect::Receive(Box::new(message.task)));
        }
        if let Some((instance, parameter)) = self.resend_policy(task)
            && !self.is_known(task.role, instance, parameter)
        {
            let policies = self
                .resend_policies
                .entry(self.histories.key(task.role, instance));
            (policies.or_default()).push((task.id, instance.clone(), parameter));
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

    #[inline]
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
        let message = self.encode(task.clone(), *peer, instance, !sole.contains(peer));
        (message.map_err(|refusal| self.park(task, refusal.to_string().into()))).ok()
    }

    /// A task's message, with the parameter that it is sent until, if its peer has such a policy.
    #[inline]
    pub(super) fn resend_policy<'a>(&self, task: &'a Task) -> Option<(&'a Instance, usize)> {
        let TaskKind::Send(peer, instance) = &task.kind else {
            return None;
        };
        let (protocol, message) = (&self.directory[task.role].protocol, MessageId::of(instance));
        Some((
            instance,
            self.directory[*peer].resends_until(protocol, message)?,
        ))
    }

    fn is_known(&self, role: RoleId, instance: &Instance, parameter: usize) -> bool {
        let protocol = &self.directory[role].protocol;
        let focus = Focus::on(instance);
        let carries = |message: usize| protocol.messages[message].carries(parameter);
        let mut context = self.adapter(role).context(&focus, None, carries);
        context.next().is_some()
    }

    /// Stops repeating the messages of an enactment whose policies it now meets.
    pub(super) fn review_policies(&mut self, now: Instant, key: EnactmentKey) {
        let role = key.role;
        let policies = self.resend_policies.remove(&key).into_iter().flatten();
        let (met, unmet): (Vec<_>, Vec<_>) =
            policies.partition(|(_, message, parameter)| self.is_known(role, message, *parameter));
        if !unmet.is_empty() {
            self.resend_policies.insert(key, unmet);
        }
        for (id, ..) in met {
            self.delivery.stop_repeating(id);
        }
        self.follow_delivery(now);
    }

    /// The messages that are being repeated until a parameter is known.
    pub(crate) fn repeated_messages(&self) -> Vec<(RoleId, Instance)> {
        let policies = self.resend_policies.iter();
        let firsts = policies.filter_map(|(key, all)| Some((key.role, all.first()?.1.clone())));
        firsts.collect()
    }

    pub(crate) fn has_transmits(&self) -> bool {
        self.delivery.has_transmits()
    }

    pub(crate) fn poll_transmit(&mut self, now: Instant, mut send: impl FnMut(Transmit<'_>)) {
        self.counts.resent += self.delivery.transmit(now, |message, attempt| {
            let (task, peer, route) = (
                &message.task,
                message.peer,
                &self.directory[message.peer].route,
            );
            let body = match (&message.text, task.subject()) {
                (Some(text), _) => Body::Text(text),
                (None, Some(instance)) => {
                    let envelope = envelope(&self.directory, task.id, peer, instance);
                    match attempt.number {
                        Some(number) => Body::InRun(envelope, number),
                        None => Body::Alone(envelope),
                    }
                }
                (None, None) => return,
            };
            send(Transmit {
                peer,
                route,
                codec: message.codec,
                body,
                unless_queued: attempt.may_be_held && route.carrier == Carrier::Queue,
            });
        });
        self.follow_delivery(now);
    }

    /// Returns whether it answers anything that its sender has been sent.
    pub(crate) fn handle_reply(&mut self, now: Instant, reply: &Reply, packet: &Packet) -> bool {
        // Its reader has checked that the packet speaks for the sender that it names.
        let sender = || self.directory.peer(reply.sender.as_ref()?);
        let is_ours = match reply.labels {
            Labels::Named {
                ref labels,
                accepts_runs,
            } => self.handle_named(now, reply, packet, labels, accepts_runs),
            Labels::Numbered(numbers) => sender().is_some_and(|peer| {
                let refused = (self.delivery).handle_numbered(now, peer, numbers, &reply.verdict);
                let Some(refused) = refused else { return false };
                self.counts.refused += refused;
                self.agree_to_runs(now, peer);
                true
            }),
            Labels::UnreadRun(number) => {
                sender().is_some_and(|peer| self.delivery.handle_unread_run(now, peer, number))
            }
        };
        self.follow_delivery(now);
        is_ours
    }

    fn handle_named(
        &mut self,
        now: Instant,
        reply: &Reply,
        packet: &Packet,
        labels: &[u64],
        accepts_runs: bool,
    ) -> bool {
        let ids = || labels.iter().copied().map(TaskId);
        // The facilitator's word that a peer is absent is not that peer's refusal.
        let is_sender = |peer: &PeerId| {
            let name = &*self.directory[*peer].name;
            reply.sender.as_ref().is_none_or(|it| it == name) && packet.speaks_for(name)
        };
        let mut peers = ids()
            .filter_map(|id| self.delivery.recipient(id))
            .filter(is_sender);
        let peers: SmallVec<[PeerId; 1]> = match reply.sender {
            Some(_) => peers.next().into_iter().collect(),
            None => peers.collect(),
        };
        for &peer in &peers {
            self.counts.refused += self
                .delivery
                .handle_verdict(now, peer, ids(), &reply.verdict);
            if accepts_runs {
                self.agree_to_runs(now, peer);
            }
        }
        !peers.is_empty()
    }

    /// The peer may have moved since it was offered them.
    fn agree_to_runs(&mut self, now: Instant, peer: PeerId) {
        if self.directory[peer].is_offered_runs {
            self.delivery.agree_to_runs(now, peer);
        }
    }

    /// What has been sent to this address will not arrive: its connection has ended, or a packet
    /// was not taken.
    pub(crate) fn handle_loss(&mut self, address: &Address) {
        // A packet to it may be lost at any time, and the waits allow for that.
        if self.directory.facilitator() == Some(address) {
            return;
        }
        for peer in self.directory.peers_at(address) {
            if self.directory[peer].route.carrier != Carrier::Datagram {
                self.delivery.handle_loss(peer);
            }
        }
    }

    /// No packet of this size will ever reach this address.
    pub(crate) fn handle_too_large(
        &mut self,
        now: Instant,
        to: &Address,
        size: usize,
        cause: &str,
    ) {
        for peer in self.directory.peers_at(to) {
            self.delivery.handle_too_large(peer, size, cause);
        }
        self.follow_delivery(now);
    }

    /// A server has said what became of some messages.
    pub(crate) fn handle_response(&mut self, now: Instant, response: &Response) {
        for peer in self.directory.peers_at(&response.peer) {
            let write = |message: &Outgoing| {
                let (task, mut text) = (&message.task, String::new());
                if let Some(instance) = task.subject() {
                    let envelope = envelope(&self.directory, task.id, peer, instance);
                    self.formats.get(message.codec).encode(&envelope, &mut text);
                }
                text
            };
            self.counts.refused += self.delivery.handle_response(now, peer, response, write);
        }
        self.follow_delivery(now);
    }

    /// Takes the size of the largest packet to this address. Returns whether that has changed.
    pub(crate) fn handle_max_packet(&mut self, to: &Address, size: usize) -> bool {
        let mut peers = self.directory.peers_at(to);
        peers.retain(|it| self.directory[*it].route.max_packet != size);
        for &peer in &peers {
            std::sync::Arc::make_mut(&mut self.directory).set_max_packet(peer, size);
        }
        !peers.is_empty()
    }

    /// Parks a message, unless it is a probe that is refused as before.
    fn follow_refusal(&mut self, now: Instant, task: Task, fault: Fault) {
        if fault.awaits == Awaits::Version {
            (self.probes).add(now, &task, |peer| self.directory[peer].route.carrier);
            if self.scheduler.parked_task(task.id).is_some() {
                self.counts.refused -= 1;
                return;
            }
        }
        self.park(task, fault);
    }

    /// A probe stays parked while it is on its way, so that one which fails changes nothing.
    pub(super) fn send_probes(&mut self, now: Instant) {
        while let Some(id) = self
            .probes
            .poll(now, |id| match self.scheduler.parked_task(id) {
                Some(_) if self.delivery.has(id) => Whereabouts::OnItsWay,
                Some(_) => Whereabouts::Parked,
                None => Whereabouts::Gone,
            })
        {
            let task = self.scheduler.parked_task(id).cloned();
            if let Some(message) = task.and_then(|it| self.encode_again(it)) {
                self.enqueue(message);
            }
        }
    }

    #[inline]
    pub(super) fn follow_delivery(&mut self, now: Instant) {
        while let Some(event) = self.delivery.poll_event() {
            match event {
                DeliveryEvent::Delivered(id) => {
                    self.journal.end_delivery(now, id);
                    if let Some(probe) = self.scheduler.unpark(id) {
                        for id in self.probes.release(&probe) {
                            self.retry(id);
                        }
                    }
                }
                DeliveryEvent::Failed(failed) => self.follow_refusal(now, failed.0, failed.1),
                DeliveryEvent::Room(waiter) => self.outputs.push(Output::Wake(waiter)),
                DeliveryEvent::Lagging(peer, lag) => self.outputs.push(Output::Lagging(peer, lag)),
                DeliveryEvent::Stalled(peer) => {
                    let address = self.directory[peer].route.address.clone();
                    self.outputs.push(Output::Disconnect(Box::new(address)));
                }
            }
        }
    }
}

/// That of a message which can go in a run.
#[inline]
fn envelope<'a>(
    directory: &'a Directory,
    task: TaskId,
    peer: PeerId,
    instance: &'a Instance,
) -> Envelope<'a> {
    let system = &directory[SystemId::of(instance)];
    Envelope {
        label: task.0,
        sender: directory.own_name(),
        receiver: &directory[peer].name,
        system: &system.name,
        protocol: &system.protocol,
        instance,
        trace: None,
        offers_runs: true,
    }
}
