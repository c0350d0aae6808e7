//! Joins the messages of one turn into as few packets as is wise.

use foldhash::HashMap;

use super::inbox::Answer;
use crate::codec::kqml;
use crate::config::Codec;
use crate::kqml::Expr;
use crate::transport::{Address, Endpoint, Error};

/// How many labels one acknowledgement lists.
const LABELS: usize = 64;

pub(super) struct Packets<'a> {
    endpoint: &'a Endpoint,
    all: Vec<Packet>,
    /// The last packet for each destination, and the size that it may grow to.
    open: HashMap<(Address, Codec), (usize, usize)>,
}

struct Packet {
    to: Address,
    codec: Codec,
    text: String,
}

impl<'a> Packets<'a> {
    pub(super) fn new(endpoint: &'a Endpoint) -> Self {
        Self {
            endpoint,
            all: Vec::new(),
            open: HashMap::default(),
        }
    }

    /// The size of a packet that holds only this message.
    pub(super) fn size_alone(codec: Codec, text: &str) -> usize {
        text.len() + if codec == Codec::Json { "[]".len() } else { 0 }
    }

    pub(super) fn add(&mut self, to: &Address, codec: Codec, text: &str) {
        let (last, limit) = self
            .open
            .entry((to.clone(), codec))
            .or_insert_with(|| (usize::MAX, self.endpoint.batch_size(to)));
        if self
            .all
            .get(*last)
            .is_none_or(|packet| packet.text.len() + Self::size_alone(codec, text) > *limit)
        {
            *last = self.all.len();
            self.all.push(Packet {
                to: to.clone(),
                codec,
                text: String::new(),
            });
        }
        let packet = &mut self.all[*last].text;
        if codec == Codec::Json {
            packet.push(if packet.is_empty() { '[' } else { ',' });
        }
        packet.push_str(text);
    }

    pub(super) fn add_answers(&mut self, sender: &str, answers: &[Answer]) {
        // Only a short label can be sure to fit beside others.
        let joinable = |answer: &Answer| {
            answer.refusal.is_none()
                && answer
                    .label
                    .as_ref()
                    .and_then(Expr::as_word)
                    .is_some_and(|word| word.len() < 32)
        };
        let runs = answers.chunk_by(|a, b| {
            joinable(a) && joinable(b) && a.to == b.to && a.receiver == b.receiver
        });
        for run in runs.flat_map(|run| run.chunks(LABELS)) {
            let Some((first, rest)) = run.split_first() else {
                continue;
            };
            let text = match (&first.refusal, &first.label) {
                (Some(refusal), label) => {
                    kqml::error(sender, first.receiver.as_deref(), label.as_ref(), refusal)
                }
                (None, Some(label)) => {
                    let also = rest.iter().filter_map(|answer| answer.label.as_ref());
                    kqml::acknowledgement(sender, first.receiver.as_deref(), label, also)
                }
                (None, None) => continue,
            };
            self.add(&first.to, Codec::Kqml, &text);
        }
    }

    pub(super) fn send(self, agent: &str) {
        for Packet {
            to,
            codec,
            mut text,
        } in self.all
        {
            if codec == Codec::Json {
                text.push(']');
            }
            match self.endpoint.send(&to, text.as_bytes()) {
                Ok(()) => {}
                Err(error) if error.is_transient() && codec == Codec::Kqml => {
                    tracing::debug!(agent, %to, %error, "a packet was not sent");
                }
                // Whoever it answers has left.
                Err(error @ Error::Gone(_)) => {
                    tracing::debug!(agent, %error, "an answer was not sent");
                }
                Err(error) => tracing::warn!(agent, %to, %error, "a packet was not sent"),
            }
        }
    }
}
