//! Takes packets from the endpoint, reads them outside the lock, and gives the engine what they hold.

use std::sync::Arc;

use foldhash::HashMap;

use crate::agent::shared::Shared;
use crate::clock;
use crate::engine::{PeerId, ReceiptId};
use crate::kqml::messages;
use crate::transport::{Event, Hold, Packet, Receipt};
use crate::wire::{Formats, Item};

#[derive(Default)]
pub(super) struct Intake {
    formats: Formats,
    /// Empty between packets, and kept for its room.
    items: Vec<Item>,
    receipts: HashMap<ReceiptId, Receipt>,
    last_receipt: u64,
    /// The connection that each peer last spoke on, which may then be quiet for any time. Members
    /// have none, since there may be more of them than a listener takes connections.
    connections: HashMap<PeerId, Hold>,
}

impl Intake {
    /// Returns whether the engine wants more.
    pub(super) fn take(&mut self, shared: &Shared, event: Event) -> bool {
        match event {
            Event::Packet(packet) => return self.read(shared, packet),
            Event::Closed(peer) => {
                shared.engine.lock().handle_loss(&peer);
                shared.router.closed(&peer);
            }
            Event::TooLarge(to, size, cause) => {
                (shared.engine.lock()).handle_too_large(clock::instant(), &to, size, &cause);
            }
            Event::Response(response) => {
                (shared.engine.lock()).handle_response(clock::instant(), &response);
                shared.router.take_response(&response);
            }
        }
        true
    }

    fn read(&mut self, shared: &Shared, mut packet: Packet) -> bool {
        let receipt = std::mem::take(&mut packet.receipt);
        if packet.is_request() {
            // So that a message which is turned away can decline it.
            packet.receipt = receipt.clone();
        }
        let packet = Arc::new(packet);
        (self.formats).decode(&packet, &*shared.engine.directory(), &mut self.items);

        let (mut others, mut last_author) = (Vec::new(), None);
        let (now, mut engine) = (clock::instant(), shared.engine.lock());
        for item in self.items.drain(..) {
            match item {
                Item::Messages(path, read) => {
                    if let Some(author) = engine.handle_messages(now, path, read)
                        && last_author.replace(author) != Some(author)
                    {
                        self.connections.insert(author, packet.hold.lasting());
                    }
                }
                Item::Trace(instance, context) => engine.handle_trace(now, instance, context),
                Item::Reply(reply) if engine.handle_reply(now, &reply, &packet) => {}
                other => others.push(other),
            }
        }
        if receipt.is_wanted() {
            self.last_receipt += 1;
            self.receipts.insert(ReceiptId(self.last_receipt), receipt);
            engine.handle_receipt(now, ReceiptId(self.last_receipt));
        }
        let wants_more = engine.wants_packets();
        drop(engine);

        let for_router = others.into_iter().filter_map(|item| match item {
            Item::Other(message) => Some(message),
            Item::Reply(reply) => messages(&packet.bytes[reply.place]).next()?.ok(),
            Item::Messages(..) | Item::Trace(..) => None,
        });
        for_router.for_each(|message| shared.router.deliver(&packet, message));
        wants_more
    }

    /// A receipt that is dropped unconfirmed has its packet brought again.
    pub(super) fn settle(&mut self, id: ReceiptId, is_confirmed: bool) {
        if let Some(receipt) = self.receipts.remove(&id).filter(|_| is_confirmed) {
            receipt.confirm();
        }
    }

    pub(super) fn forget(&mut self, peer: PeerId) {
        self.connections.remove(&peer);
    }

    pub(super) fn give_back_all(&mut self) {
        self.receipts.clear();
    }
}
