//! A committed message's way to its peer, and the answer's way back.

use std::time::Instant;

use smallvec::SmallVec;

use super::Engine;
use super::delivery::{DeliveryEvent, Outgoing};
use super::directory::Directory;
use super::ids::{PeerId, SystemId, TaskId};
use super::output::Output;
use super::probes::Whereabouts;
use super::task::{Awaits, Fault, Task};
use crate::adapter::Instance;
use crate::transport::{Address, Carrier, Packet, Response, Route};
use crate::wire::{Body, Codec, Envelope, Labels, Reply};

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
pub(super) fn envelope<'a>(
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
