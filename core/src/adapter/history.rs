//! What one role has sent and received, kept by enactment.

use std::cell::{Cell, OnceCell};
use std::iter::once;

use foldhash::fast::RandomState;

use super::automaton::NodeId;
use super::catalogue::Forms;
use super::index::digest;
use super::instance::{Instance, narrow};
use super::pages::Pages;
use super::plan::Plan;
use super::roster::{Listing, Roster, rank};
use super::state::Change;
use super::table::Table;
use crate::collections::SharedSort;
use crate::value::Value;

/// An enactment's position among those that one adapter holds. It is reused after an eviction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnactmentId(u32);

impl EnactmentId {
    #[inline]
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// The enactment of an instance, if it has begun.
pub(super) type Home = Result<EnactmentId, Absent>;

/// The hash of the name of an enactment that has not begun.
#[derive(Clone, Copy, Debug)]
pub(super) struct Absent(u32);

#[derive(Debug, Default)]
pub(super) struct Enactment {
    /// The first has the keys. It is empty only while its position is free.
    pub(super) instances: Table,
    /// Its local forms, unless it is in the automaton.
    pub(super) forms: Option<Box<Forms>>,
    /// Where it is in the automaton, and where it was when its forms were last brought up to date.
    pub(super) node: NodeId,
    pub(super) concluded: NodeId,
    /// How many of the first instances have all that completion asks of them.
    pub(super) settled: u32,
    /// The place among the required parameters of the last that the next instance lacks, if it is open.
    pub(super) awaited: u16,
    pub(super) is_open: bool,
    /// The history's clock at its last change.
    pub(super) touched: u64,
}

impl Enactment {
    /// Notes in a change whether its instance at this position has opened or completed it.
    #[inline]
    pub(super) fn note_completion(&mut self, change: &mut Change, position: usize) {
        let is_open = (self.settled as usize) < self.instances.len();
        let was_open = std::mem::replace(&mut self.is_open, is_open);
        change.opened += i64::from(is_open) - i64::from(was_open);
        let is_first = |it: &Instance| it.sequence == change.instances[position].1.sequence;
        if !is_open && (was_open || self.instances.since(0).next().is_some_and(is_first)) {
            change.completing.push(position);
        }
    }

    #[inline(always)]
    #[allow(
        clippy::inline_always,
        reason = "a call would cost as much as the test"
    )]
    fn is_named(&self, plan: &Plan, name: Name<'_>) -> bool {
        let Some(Some(first)) = self.instances.rows().first() else {
            return false;
        };
        let own = Name::of(plan, first);
        own.system == name.system
            && match (name.slots, own.slots) {
                (&[one], &[other]) => name.values[one] == own.values[other],
                _ => name.has_keys_of(own),
            }
    }
}

/// An enactment's system, and where its values for the plan's common keys are.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub(super) system: usize,
    pub(super) values: &'a [Value],
    pub(super) slots: &'a [usize],
}

impl<'a> Name<'a> {
    #[inline]
    fn of(plan: &'a Plan, instance: &'a Instance) -> Self {
        Self {
            system: instance.system(),
            values: &instance.values,
            slots: &plan.common_slots[instance.message()],
        }
    }

    #[inline(never)]
    fn has_keys_of(self, other: Self) -> bool {
        self.keys().eq(other.keys())
    }

    #[inline]
    fn keys(self) -> impl Iterator<Item = &'a Value> {
        self.slots.iter().map(|&slot| &self.values[slot])
    }

    #[inline]
    fn listed_at(self, hash: u32) -> Listing {
        let rank = rank(self.keys().next());
        Listing { rank, hash }
    }
}

#[derive(Debug)]
pub(super) struct History {
    enactments: Pages<Enactment>,
    free: Vec<EnactmentId>,
    by_keys: Roster<EnactmentId>,
    hasher: RandomState,
    /// The one that the next look-up is most likely for.
    pub(super) likely: Cell<EnactmentId>,
    /// Each message's instances from every enactment, gathered once something looks across them.
    everywhere: Box<[OnceCell<Table>]>,
    /// By message, and by parameter: whether an instance has ever had it.
    met: Box<[bool]>,
    met_parameters: Box<[bool]>,
    /// Advances with each insertion.
    clock: u64,
    /// How many enactments have been removed.
    removals: u64,
    /// No instance that has been removed has a later sequence than this.
    pub(super) horizon: u64,
}

impl History {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            enactments: Pages::default(),
            free: Vec::new(),
            by_keys: Roster::new(),
            hasher: RandomState::default(),
            likely: Cell::new(EnactmentId(0)),
            everywhere: plan
                .protocol
                .messages
                .iter()
                .map(|_| OnceCell::new())
                .collect(),
            met: vec![false; plan.protocol.messages.len()].into(),
            met_parameters: vec![false; plan.protocol.parameters.len()].into(),
            clock: 1,
            removals: 0,
            horizon: 0,
        }
    }

    /// An empty history in which no earlier draft counts as checked.
    pub(super) fn successor(&self, plan: &Plan) -> Self {
        Self {
            clock: self.clock + 1,
            removals: self.removals,
            ..Self::new(plan)
        }
    }

    pub(super) fn clock(&self) -> u64 {
        self.clock
    }

    /// While this stays the same, so does the home of every instance.
    pub(super) fn version(&self) -> u64 {
        self.clock + self.removals
    }

    pub(super) fn has_met(&self, message: usize) -> bool {
        self.met[message]
    }

    pub(super) fn has_met_parameter(&self, parameter: usize) -> bool {
        self.met_parameters[parameter]
    }

    pub(super) fn len(&self) -> usize {
        self.by_keys.len()
    }

    #[inline]
    pub(super) fn enactment(&self, id: EnactmentId) -> &Enactment {
        &self.enactments[id.0 as usize]
    }

    #[inline]
    pub(super) fn enactment_mut(&mut self, id: EnactmentId) -> &mut Enactment {
        &mut self.enactments[id.0 as usize]
    }

    pub(super) fn enactments(&self) -> impl Iterator<Item = (EnactmentId, &Enactment)> {
        (0..)
            .map(EnactmentId)
            .zip(self.enactments.iter())
            .filter(|(_, enactment)| enactment.instances.len() > 0)
    }

    #[inline]
    pub(super) fn locate(&self, plan: &Plan, name: Name<'_>) -> Home {
        let likely = self.likely.get();
        if (self.enactments.get(likely.position())).is_some_and(|it| it.is_named(plan, name)) {
            return Ok(likely);
        }
        self.look_up(plan, name)
    }

    #[inline(never)]
    fn look_up(&self, plan: &Plan, name: Name<'_>) -> Home {
        let hash = self.hash(name);
        let is_it = |id| self.enactment(id).is_named(plan, name);
        let id = (self.by_keys.find(name.listed_at(hash), is_it)).ok_or(Absent(hash))?;
        self.likely.set(id);
        Ok(id)
    }

    /// The enactment of an instance, or of a form that has all the common keys.
    #[inline]
    pub(super) fn home_of(&self, plan: &Plan, instance: &Instance) -> Option<EnactmentId> {
        (plan.names_enactment(instance)).then(|| self.home_for(plan, instance).ok())?
    }

    /// Where an instance is to be inserted.
    #[inline]
    pub(super) fn home_for(&self, plan: &Plan, instance: &Instance) -> Home {
        self.locate(plan, Name::of(plan, instance))
    }

    /// The same, for an instance that is seldom in the enactment of the last step.
    #[inline]
    pub(super) fn home_for_other(&self, plan: &Plan, instance: &Instance) -> Home {
        self.look_up(plan, Name::of(plan, instance))
    }

    pub(super) fn everywhere(&self, message: usize) -> &Table {
        self.everywhere[message].get_or_init(|| {
            let all = self
                .enactments
                .iter()
                .flat_map(|enactment| enactment.instances.since(0));
            let mut instances: Vec<_> = all
                .filter(|instance| instance.message() == message)
                .collect();
            instances.shared_sort_by_key(|instance| instance.sequence);
            let mut table = Table::default();
            for instance in instances {
                table.push(instance.clone());
            }
            table
        })
    }

    #[inline]
    pub(super) fn insert(&mut self, plan: &Plan, instance: &Instance, home: Home) -> EnactmentId {
        let home = home.unwrap_or_else(|absent| self.begin(Name::of(plan, instance), absent));
        let enactment = &mut self.enactments[home.0 as usize];
        enactment.instances.push(instance.clone());
        enactment.touched = self.clock;
        self.clock += 1;
        if !self.met[instance.message()] || self.everywhere[instance.message()].get().is_some() {
            self.note_everywhere(plan, instance);
        }
        home
    }

    #[inline(never)]
    fn begin(&mut self, name: Name<'_>, Absent(hash): Absent) -> EnactmentId {
        let id = (self.free.pop()).unwrap_or_else(|| EnactmentId(narrow(self.enactments.add())));
        self.by_keys.insert(name.listed_at(hash), id);
        self.likely.set(id);
        id
    }

    #[inline(never)]
    fn note_everywhere(&mut self, plan: &Plan, instance: &Instance) {
        if !std::mem::replace(&mut self.met[instance.message()], true) {
            for parameter in plan.schema(instance).carried() {
                self.met_parameters[parameter] = true;
            }
        }
        if let Some(table) = self.everywhere[instance.message()].get_mut() {
            table.push(instance.clone());
        }
    }

    pub(super) fn remove(&mut self, plan: &Plan, id: EnactmentId) {
        let instances = std::mem::take(self.enactment_mut(id)).instances;
        self.horizon = instances.since(0).fold(self.horizon, |horizon, instance| {
            horizon.max(instance.sequence)
        });
        let Some(first) = instances.into_rows().next() else {
            return;
        };
        let name = Name::of(plan, &first);
        self.by_keys.remove(name.listed_at(self.hash(name)), id);
        self.removals += 1;
        self.free.push(id);
        self.everywhere.fill_with(OnceCell::new);
    }

    #[inline]
    fn hash(&self, name: Name<'_>) -> u32 {
        match *name.slots {
            [slot] => digest(&self.hasher, name.system as u64, once(&name.values[slot])),
            _ => digest(&self.hasher, name.system as u64, name.keys()),
        }
    }
}
