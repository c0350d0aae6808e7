//! Checks that a sender is who it says, and bounds what bad input can cost.

use foldhash::HashMap;

use super::state::State;
use crate::adapter::{Instance, Reason, Refusal};
use crate::text::{excerpt, one_line};
use crate::throttle::Throttle;
use crate::transport::{Hold, Packet};

#[derive(Default)]
pub(super) struct Guard {
    warnings: Throttle,
    /// By peer: the connection that it last spoke on, which may then be quiet for any time.
    connections: HashMap<usize, Hold>,
}

pub(super) fn check_sender(packet: &Packet, sender: &str) -> Result<(), Refusal> {
    if packet.speaks_for(sender) {
        return Ok(());
    }
    let text = format!(
        "this connection has not proved the name `{}`",
        excerpt(&sender)
    );
    Err(Refusal::new(Reason::WrongParty, "", text))
}

impl State {
    /// Keeps open the connection on which the peer that sends this instance has spoken.
    pub(super) fn keep_connection(&mut self, packet: &Packet, instance: &Instance) {
        let system = &self.directory.systems[instance.system()];
        if let Some(peer) = system.peer(system.protocol.messages[instance.message()].sender) {
            self.guard.connections.insert(peer, packet.hold.lasting());
        }
    }

    pub(super) fn reject(&mut self, from: &impl std::fmt::Display, refusal: &Refusal) {
        self.counts.rejected += 1;
        #[cfg(feature = "metrics")]
        super::metrics::count_rejection(self.directory.myself(), refusal.reason());
        if self.guard.warnings.allows() {
            tracing::warn!(agent = &**self.directory.myself(), %from, reason = ?refusal.reason(), "rejected a message: {}", one_line(refusal));
        }
    }
}
