//! Joins the messages of one turn into as few packets as is wise, and sends them.

use std::time::Instant;

use foldhash::HashMap;

use super::delayed_acks::DelayedAcks;
use crate::agent::shared::Shared;
use crate::engine::{PeerId, Transmit};
use crate::transport::{Address, Error};
use crate::wire::{Answer, Codec, Formats, Packer};

/// So many destinations are found without hashing, and keep their buffers from turn to turn.
const FEW: usize = 8;
/// Acknowledgements of so many messages never wait, since their sender's window would fill.
const MANY_ACKS: u64 = 64;

#[derive(Default)]
pub(super) struct Packets {
    formats: Formats,
    batches: Vec<Batch>,
    /// The positions of the batches after the first few.
    further: HashMap<(Address, Manner), usize>,
}

/// The format of a packet, and whether it is sent only if the peer's queue lacks our last.
type Manner = (Codec, bool);

/// What goes to one destination.
struct Batch {
    to: Address,
    manner: Manner,
    /// If it has more than answers: their peer, and the largest packet that the engine expects.
    peer: Option<(PeerId, usize)>,
    packer: Packer,
    /// How many messages it answers.
    answered: u64,
    has_refusals: bool,
    delay: DelayedAcks,
}

impl Packets {
    fn position(&mut self, to: &Address, manner: Manner) -> usize {
        let (mut few, next) = (self.batches.iter().take(FEW), self.batches.len());
        let position = match few.position(|it| it.manner == manner && it.to == *to) {
            Some(position) => position,
            None if next < FEW => next,
            None => *self.further.entry((to.clone(), manner)).or_insert(next),
        };
        if position == next {
            self.batches.push(Batch {
                to: to.clone(),
                manner,
                peer: None,
                packer: Packer::default(),
                answered: 0,
                has_refusals: false,
                delay: DelayedAcks::default(),
            });
        }
        position
    }

    #[inline]
    pub(super) fn add_message(&mut self, message: &Transmit<'_>) {
        let peer = Some((message.peer, message.route.max_packet));
        let manner = (message.codec, message.unless_queued);
        let known =
            (self.batches.iter().take(FEW)).position(|it| (it.peer, it.manner) == (peer, manner));
        let position = known.unwrap_or_else(|| self.position(&message.route.address, manner));
        let batch = &mut self.batches[position];
        batch.peer = peer;
        let (format, size) = (
            self.formats.get(message.codec),
            message.route.usual_packet(),
        );
        batch.packer.add_message(format, &message.body, size);
    }

    pub(super) fn add_answers(&mut self, sender: &str, mut answers: &[Answer]) {
        while let Some(first) = answers.first() {
            if !first.is_affordable() {
                answers = &answers[1..];
                continue;
            }
            let origin = &first.path.origin;
            let position = self.position(&origin.packet.from, (origin.codec, false));
            let (batch, format) = (&mut self.batches[position], self.formats.get(origin.codec));
            let count = batch.packer.add_answers(format, sender, answers);
            batch.answered += answers[..count].iter().map(Answer::messages).sum::<u64>();
            answers = &answers[count..];
            batch.has_refusals |= first.refusal.is_some();
        }
    }

    /// When the first acknowledgements that have been delayed must go.
    pub(super) fn next_due(&self) -> Option<Instant> {
        self.batches.iter().filter_map(|it| it.delay.due()).min()
    }

    pub(super) fn send(&mut self, shared: &Shared, now: Instant) {
        let are_kept = self.batches.len() <= FEW;
        for batch in self.batches.iter_mut().filter(|it| !it.packer.is_empty()) {
            let mut size = shared.endpoint.batch_size(&batch.to);
            if let Some((_, expected)) = batch.peer {
                let limit = shared.endpoint.max_packet(&batch.to);
                if limit != expected {
                    shared.engine.update().handle_max_packet(&batch.to, limit);
                }
                size = size.min(limit);
            }
            let may_wait = are_kept
                && batch.peer.is_none()
                && !batch.has_refusals
                && batch.answered < MANY_ACKS
                && batch.packer.len() < size / 2
                && batch.to.scheme() == "udp";
            if batch.delay.keeps(may_wait, now) {
                continue;
            }
            batch
                .packer
                .pack(self.formats.get(batch.manner.0), size, |packet| {
                    send(shared, now, &batch.to, batch.manner, packet.as_bytes());
                });
            (batch.peer, batch.answered, batch.has_refusals) = (None, 0, false);
        }
        if !are_kept {
            self.batches.clear();
            self.further.clear();
        }
    }
}

fn send(shared: &Shared, now: Instant, to: &Address, manner: Manner, packet: &[u8]) {
    let ((codec, unless_queued), agent) = (manner, &*shared.name);
    let outcome = if unless_queued {
        shared.endpoint.send_unless_queued(to, packet)
    } else {
        shared.endpoint.send(to, packet)
    };
    let Err(error) = outcome else { return };
    // It will be sent again, or whoever it answers has left.
    if (error.is_transient() && codec == Codec::Kqml) || matches!(error, Error::Gone(_)) {
        tracing::debug!(agent, %to, %error, "a packet was not sent");
    } else {
        tracing::warn!(agent, %to, %error, "a packet was not sent");
    }
    match error {
        Error::TooLarge { .. } => {
            (shared.engine.update()).handle_too_large(now, to, packet.len(), &error.to_string());
        }
        _ => shared.engine.update().handle_loss(to),
    }
}
