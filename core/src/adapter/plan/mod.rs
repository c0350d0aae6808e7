//! Works out, for one role, which look-ups decide each rule. A step then need not ask which
//! messages could matter, or through which keys.
//!
//! At the start a plan does only what takes time in proportion to the protocol's length. What
//! concerns one message waits until that message is met, and what concerns a pair is in a [`Memo`].

mod census;
mod completion;
mod conflicts;
mod effects;
mod layout;
mod link;
mod memo;
mod projection;
mod reach;
mod receiving;
mod sending;
mod telling;

use std::cell::OnceCell;
use std::ops::Deref;
use std::sync::Arc;

pub(super) use self::completion::Completion;
pub(super) use self::conflicts::Agreement;
pub(super) use self::effects::{Effect, Slots, Trigger};
pub(super) use self::layout::Layout;
pub(super) use self::link::{Conflict, Link};
pub(super) use self::memo::{Entries, Entry, Memo, Room, Weigh};
use self::projection::Projection;
pub(super) use self::reach::{Hop, Reach};
pub(super) use self::receiving::{Receiving, Voucher};
pub(super) use self::sending::{Sending, Source, Tie};
use crate::schema::Protocol;
use crate::value::Value;

#[derive(Debug)]
pub(super) struct Plan {
    projection: Projection,
    messages: Vec<OnceCell<Box<MessagePlan>>>,
    pub(super) room: Room,
}

#[derive(Debug)]
pub(super) struct MessagePlan {
    /// Finds the instance that has the same keys.
    pub(super) itself: Link,
    pub(super) agreements: Memo<Agreement>,
    pub(super) completion: Completion,
    pub(super) receiving: Option<Receiving>,
    pub(super) sending: Option<Sending>,
    /// What a new instance may do to the forms of each message.
    pub(super) effects: Memo<Effect>,
}

impl Deref for Plan {
    type Target = Projection;

    #[inline]
    fn deref(&self) -> &Projection {
        &self.projection
    }
}

impl Plan {
    pub(super) fn new(
        protocol: Arc<Protocol>,
        role: usize,
        member: Option<Value>,
        room: usize,
    ) -> Self {
        let projection = Projection::new(protocol, role, member);
        Self {
            messages: projection.layouts.iter().map(|_| OnceCell::new()).collect(),
            room: Room::new(room),
            projection,
        }
    }

    #[inline]
    pub(super) fn message(&self, id: usize) -> &MessagePlan {
        self.messages[id].get_or_init(|| self.plan_message(id))
    }

    fn plan_message(&self, id: usize) -> Box<MessagePlan> {
        let message = &self.protocol.messages[id];
        Box::new(MessagePlan {
            itself: self.link(&self.layouts[id], id, message.keys.clone()),
            agreements: Memo::default(),
            completion: self.completion(id),
            receiving: self.receives(id).then(|| self.receiving(id)),
            sending: (message.sender == self.role).then(|| self.sending(id)),
            effects: Memo::default(),
        })
    }

    /// Whether no rule ever looks beyond one enactment.
    pub(super) fn is_confined(&self) -> bool {
        self.census.visible.iter().all(|&id| {
            self.forms_stay(id)
                && self.agrees_within_enactment(id)
                && (!self.receives(id) || self.vouches_within_enactment(id))
        })
    }
}
