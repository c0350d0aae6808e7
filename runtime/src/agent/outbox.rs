//! Sends each message until its recipient answers.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::Instant;

use super::Counts;
use super::directory::Directory;
use super::packets::Packets;
use crate::adapter::{Instance, Reason, Refusal};
use crate::codec::{Envelope, json, kqml};
use crate::config::Codec;
use crate::kqml::{Expr, Message};
use crate::transport::Endpoint;

/// How many messages, and bytes, may await one peer's answer. More would overflow its socket.
const WINDOW: (usize, usize) = (256, 128 << 10);
const FIRST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How often a peer may say that it does not have the system before that counts as a refusal.
const PATIENCE: u32 = 8;

/// A message, encoded for one peer.
pub(super) struct Outgoing {
    peer: usize,
    codec: Codec,
    label: u64,
    text: String,
}

struct InFlight {
    message: Outgoing,
    sendings: u32,
    due: Instant,
}

#[derive(Default)]
struct Window {
    messages: usize,
    bytes: usize,
    waiting: VecDeque<Outgoing>,
}

pub(super) struct Outbox {
    next_label: u64,
    in_flight: HashMap<u64, InFlight>,
    by_due: BTreeSet<(Instant, u64)>,
    /// By peer.
    windows: Vec<Window>,
    /// The peers whose windows may have something to let through.
    stirred: Vec<usize>,
    jitter: fastrand::Rng,
}

impl Outbox {
    pub(super) fn new() -> Self {
        let mut jitter = crate::value::random();
        Self {
            // So that a late answer to an earlier run of this agent matches nothing.
            next_label: jitter.u64(..1 << 40),
            in_flight: HashMap::default(),
            by_due: BTreeSet::new(),
            windows: Vec::new(),
            stirred: Vec::new(),
            jitter,
        }
    }

    /// Encodes an instance for a peer, before anything is recorded.
    pub(super) fn address(
        &mut self,
        directory: &Directory,
        peer: usize,
        instance: &Instance,
        endpoint: &Endpoint,
    ) -> Result<Outgoing, Refusal> {
        let (system, to) = (
            &directory.systems[instance.system()],
            &directory.peers[peer],
        );
        let envelope = Envelope {
            sender: directory.myself(),
            receiver: &to.name,
            system: &system.name,
            protocol: system.protocol,
            instance,
        };
        self.next_label += 1;
        let text = match to.codec {
            Codec::Kqml => kqml::tell(&envelope, self.next_label),
            Codec::Json => json::item(&envelope),
        };
        let (size, limit) = (
            Packets::size_alone(to.codec, &text),
            endpoint.max_packet(&to.address),
        );
        if size > limit {
            let name = system.protocol.messages[instance.message()].name;
            let text = format!(
                "`{name}` cannot be sent: it takes {size} bytes, and the transport to `{}` carries {limit}",
                to.name
            );
            return Err(Refusal::new(Reason::TooLarge, name, text));
        }
        Ok(Outgoing {
            peer,
            codec: to.codec,
            label: self.next_label,
            text,
        })
    }

    pub(super) fn push(&mut self, message: Outgoing) {
        if self.windows.len() <= message.peer {
            self.windows.resize_with(message.peer + 1, Window::default);
        }
        let window = &mut self.windows[message.peer];
        if window.waiting.is_empty() {
            self.stirred.push(message.peer);
        }
        window.waiting.push_back(message);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_flight.is_empty() && self.stirred.is_empty()
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.by_due.first().map(|&(due, _)| due)
    }

    /// Packs what is due again, and what the windows let through.
    pub(super) fn pack(
        &mut self,
        directory: &Directory,
        packets: &mut Packets<'_>,
        counts: &mut Counts,
    ) {
        let now = Instant::now();
        while let Some(&(_, label)) = self.by_due.first().filter(|(due, _)| *due <= now) {
            self.by_due.pop_first();
            if let Some(InFlight {
                message, sendings, ..
            }) = self.in_flight.remove(&label)
            {
                counts.resent += 1;
                packets.add(
                    &directory.peers[message.peer].address,
                    message.codec,
                    &message.text,
                );
                self.await_answer(message, sendings + 1, now);
            }
        }
        while let Some(peer) = self.stirred.pop() {
            while let Some(message) = self.windows[peer].admit() {
                packets.add(&directory.peers[peer].address, message.codec, &message.text);
                if message.codec == Codec::Kqml {
                    self.await_answer(message, 1, now);
                } else {
                    self.windows[peer].release(&message);
                }
            }
        }
    }

    fn await_answer(&mut self, message: Outgoing, sendings: u32, now: Instant) {
        let wait = FIRST_WAIT
            .saturating_mul(2u32.saturating_pow(sendings - 1))
            .min(LONGEST_WAIT);
        let due = now + wait.mul_f64(0.75 + self.jitter.f64() / 2.0);
        self.by_due.insert((due, message.label));
        self.in_flight.insert(
            message.label,
            InFlight {
                message,
                sendings,
                due,
            },
        );
    }

    /// Takes a `reply` or `error`. Labels that it is not waiting for are ignored.
    pub(super) fn take_answer(
        &mut self,
        directory: &Directory,
        answer: &Message,
        counts: &mut Counts,
    ) {
        let sender = kqml::text(answer, "sender");
        let also = answer
            .get("also")
            .and_then(Expr::as_list)
            .filter(|_| answer.is("reply"));
        for label in answer
            .get("in-reply-to")
            .into_iter()
            .chain(also.unwrap_or_default())
            .filter_map(kqml::label_number)
        {
            let Some(sent) = self.in_flight.get(&label) else {
                continue;
            };
            let peer = &*directory.peers[sent.message.peer].name;
            if sender.as_ref().is_some_and(|sender| sender != peer) {
                continue;
            }
            if answer.is("error") {
                if answer
                    .get("code")
                    .is_some_and(|code| code.is(kqml::UNKNOWN_SYSTEM))
                    && sent.sendings < PATIENCE
                {
                    continue;
                }
                counts.refused += 1;
                let (agent, comment) = (
                    &**directory.myself(),
                    kqml::text(answer, "comment").unwrap_or_default(),
                );
                tracing::error!(
                    agent,
                    peer,
                    sent = sent.message.text.trim_end(),
                    "the peer refused a message: {comment}"
                );
            }
            self.settle(label);
        }
    }

    fn settle(&mut self, label: u64) {
        let Some(InFlight { message, due, .. }) = self.in_flight.remove(&label) else {
            return;
        };
        self.by_due.remove(&(due, label));
        let window = &mut self.windows[message.peer];
        window.release(&message);
        if !window.waiting.is_empty() && self.stirred.last() != Some(&message.peer) {
            self.stirred.push(message.peer);
        }
    }
}

impl Window {
    fn admit(&mut self) -> Option<Outgoing> {
        let has_room = self.messages < WINDOW.0 && self.bytes < WINDOW.1;
        let message = self.waiting.pop_front_if(|_| has_room)?;
        self.messages += 1;
        self.bytes += message.text.len();
        Some(message)
    }

    fn release(&mut self, message: &Outgoing) {
        self.messages -= 1;
        self.bytes -= message.text.len();
    }
}
