//! A protocol's messages as KQML `tell`s, or runs of them, answered by a `reply` or an `error`.

mod answers;
mod read;
mod run;
mod skim;
mod text;
mod values;

use std::sync::Arc;

use foldhash::HashMap;

pub(super) use self::run::{MAX_MESSAGES, RunWriter};
use self::text::Template;
pub(crate) use self::text::{text, write_content};
use super::format::{Answer, Envelope, Format, Item, Recipient};
use crate::transport::Packet;

/// With more templates than this, the cache starts again.
const TEMPLATES: usize = 4096;

#[derive(Default)]
pub(super) struct Kqml {
    templates: Vec<Template>,
    /// By system and message.
    positions: HashMap<(usize, usize), usize>,
}

impl Kqml {
    #[inline]
    fn template(&mut self, envelope: &Envelope<'_>) -> &Template {
        let key = (envelope.instance.system(), envelope.instance.message());
        let position = self.positions.get(&key).copied();
        let position = position.unwrap_or_else(|| self.add_template(key, envelope));
        &self.templates[position]
    }

    /// Returns its position.
    #[cold]
    fn add_template(&mut self, key: (usize, usize), envelope: &Envelope<'_>) -> usize {
        if self.templates.len() > TEMPLATES {
            *self = Self::default();
        }
        self.positions.insert(key, self.templates.len());
        self.templates.push(Template::new(envelope));
        self.templates.len() - 1
    }
}

impl Format for Kqml {
    fn recognises(&self, packet: &[u8]) -> bool {
        packet.starts_with(b"(")
    }

    fn decode(&self, packet: &Arc<Packet>, to: &dyn Recipient, items: &mut Vec<Item>) {
        read::packet(packet, to, items);
    }

    fn encode(&mut self, envelope: &Envelope<'_>, out: &mut String) {
        self.template(envelope).fill(out, envelope);
    }

    /// One that takes over half of a run would mostly be alone in it.
    fn size_for_runs(&mut self, envelope: &Envelope<'_>, size: usize) -> Option<usize> {
        let own = run::can_hold(envelope).then(|| self.template(envelope).size(envelope))?;
        (own <= size.min(run::MAX_BYTES) / 2).then_some(own)
    }

    fn punctuation(&self) -> [&'static str; 3] {
        [""; 3]
    }

    fn has_answers(&self) -> bool {
        true
    }

    fn encode_answers(&self, sender: &str, answers: &[Answer], out: &mut String) -> usize {
        answers::write(out, sender, answers)
    }
}
