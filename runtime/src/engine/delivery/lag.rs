//! Notices when a peer falls behind, and when it has caught up.

use std::time::{Duration, Instant};

use super::{Delivery, DeliveryEvent};
use crate::engine::ids::PeerId;

/// With more peers than this, one that is owed nothing keeps no room for messages.
const FEW_PEERS: usize = 64;
/// A member is reported once messages have been sent to it again for this long, with no answer.
const SILENCE: Duration = Duration::from_secs(2);
/// Any other peer has longer, since agents start in any order.
const ABSENCE: Duration = Duration::from_secs(10);

/// How a peer fails to keep up. Each is reported once, until it has caught up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lag {
    /// A member answers nothing.
    Silent,
    /// Any other peer answers nothing.
    Away,
    FullBacklog,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Silence {
    #[default]
    None,
    Since(Instant),
    Reported,
}

impl Delivery {
    /// A message to it is being sent again.
    pub(super) fn note_silence(&mut self, now: Instant, peer: PeerId, is_member: bool) {
        let (patience, lag) = if is_member {
            (SILENCE, Lag::Silent)
        } else {
            (ABSENCE, Lag::Away)
        };
        let silence = &mut self.paths[peer.index()].silence;
        match *silence {
            Silence::None => *silence = Silence::Since(now),
            Silence::Since(then) if now >= then + patience => {
                *silence = Silence::Reported;
                (self.events).push_back(DeliveryEvent::Lagging(peer, lag));
            }
            Silence::Since(_) | Silence::Reported => {}
        }
    }

    /// Tidies up after a member, if it has caught up.
    pub(super) fn rest(&mut self, peer: PeerId) {
        let has_many = self.paths.len() > FEW_PEERS;
        let path = &mut self.paths[peer.index()];
        if !path.backlog.is_empty() {
            return;
        }
        path.is_overflowing &= self.overflow.has_line(peer);
        if has_many {
            path.queue.shrink_to_fit();
            path.window.shrink();
        }
    }
}
