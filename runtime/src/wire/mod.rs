//! The formats in which a protocol's messages travel.
//!
//! A new format is an implementation of [`Format`], and a variant of [`Codec`] that names it.

mod format;
mod json;
pub(crate) mod kqml;
mod packing;
mod trace;

use std::sync::Arc;

pub use self::format::Codec;
#[cfg(test)]
pub(crate) use self::format::Label;
pub(crate) use self::format::{
    Answer, Envelope, Format, Instances, Item, Labels, NumberedSystem, Numbers, Origin, Recipient,
    Reply, ReturnPath, Verdict,
};
pub(crate) use self::packing::{Body, Packer};
pub(crate) use self::trace::TraceContext;
use crate::transport::Packet;

/// One of each format, in the order of [`Codec`]'s variants.
pub(crate) struct Formats([Box<dyn Format>; 2]);

impl Default for Formats {
    fn default() -> Self {
        Self([Box::<kqml::Kqml>::default(), Box::new(json::JsonArray)])
    }
}

impl Formats {
    #[inline]
    pub(crate) fn get(&mut self, codec: Codec) -> &mut dyn Format {
        &mut *self.0[codec as usize]
    }

    /// Reads a packet in the format that recognises it. What none does is faulty KQML.
    pub(crate) fn decode(&self, packet: &Arc<Packet>, to: &dyn Recipient, items: &mut Vec<Item>) {
        let format = self.0.iter().find(|it| it.recognises(&packet.bytes));
        let format = format.unwrap_or(&self.0[Codec::Kqml as usize]);
        format.decode(packet, to, items);
    }
}
