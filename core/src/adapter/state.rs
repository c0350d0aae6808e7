//! What an adapter holds. The files that import this one each add some of its methods.

use std::sync::Arc;

use smallvec::SmallVec;

use super::automaton::{Automaton, Bits};
use super::catalogue::Catalogue;
use super::forms::FormList;
use super::history::{EnactmentId, History};
use super::instance::Instance;
use super::plan::{Plan, Room, Sending};
use super::refusal::{Reason, Refusal};
use super::table::Table;
use super::view::View;
use crate::schema::Protocol;
use crate::value::Value;

#[derive(Debug)]
pub struct Adapter {
    pub(super) plan: Plan,
    pub(super) history: History,
    pub(super) catalogue: Catalogue,
    pub(super) automaton: Automaton,
    /// The messages whose forms a change may leave out, of those that it enables and disables.
    pub(super) unlisted: [Bits; 2],
}

/// What one step did. After a duplicate it is empty.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub instances: SmallVec<[(EnactmentId, Instance); 2]>,
    /// The forms that it enabled.
    pub added: FormList,
    /// The forms that it disabled.
    pub removed: FormList,
    /// How many enactments it left incomplete, less those that it completed.
    pub opened: i64,
    /// For each enactment that it completed, the position of one of that one's `instances`.
    pub completing: SmallVec<[usize; 1]>,
}

impl Change {
    /// Empties it for the next step, and keeps no allocation.
    #[inline]
    pub fn clear(&mut self) {
        if self.instances.spilled() || self.added.spilled() || self.removed.spilled() {
            *self = Self::default();
        }
        self.instances.clear();
        self.added.clear();
        self.removed.clear();
        self.completing.clear();
        self.opened = 0;
    }
}

impl Adapter {
    pub fn new(protocol: Arc<Protocol>, role: usize) -> Self {
        Self::with_room(protocol, role, None, Room::USUAL)
    }

    /// The adapter of the agent that has this name. The name matters only in a `many` role, where
    /// the history has just what that member sends and what is sent to it.
    pub fn for_member(protocol: Arc<Protocol>, role: usize, name: &str) -> Self {
        Self::with_room(protocol, role, Some(name), Room::USUAL)
    }

    /// One that keeps only so many bytes of look-ups and nodes. With few, tests can make a small protocol
    /// take the path of a large one.
    pub fn with_room(
        protocol: Arc<Protocol>,
        role: usize,
        name: Option<&str>,
        bytes: usize,
    ) -> Self {
        let member = name.filter(|_| protocol.is_many(role)).map(Value::text);
        let plan = Plan::new(protocol, role, member, bytes);
        Self {
            history: History::new(&plan),
            catalogue: Catalogue::new(&plan),
            automaton: Automaton::new(&plan, bytes),
            plan,
            unlisted: [0; 2],
        }
    }

    pub(super) fn view<'h>(
        &'h self,
        system: usize,
        home: Option<EnactmentId>,
        draft: Option<&'h Table>,
    ) -> View<'h> {
        let draft = draft.filter(|draft| draft.len() > 0);
        View {
            draft,
            ..View::new(&self.plan, &self.history, system, home)
        }
    }

    pub(super) fn sending(&self, message: usize) -> Result<&Sending, Refusal> {
        self.plan
            .message(message)
            .sending
            .as_ref()
            .ok_or_else(|| self.wrong_party(message, "send"))
    }

    pub(super) fn wrong_party(&self, message: usize, verb: &str) -> Refusal {
        let (role, message) = (
            &self.plan.protocol.roles[self.plan.role],
            &self.plan.protocol.messages[message].name,
        );
        Refusal::new(
            Reason::WrongParty,
            message,
            format!("`{role}` does not {verb} `{message}`"),
        )
    }

    /// The enactment of an instance, or of a form that belongs to one, if it is in memory.
    #[inline]
    pub fn enactment_of(&self, instance: &Instance) -> Option<EnactmentId> {
        self.history.home_of(&self.plan, instance)
    }
}
