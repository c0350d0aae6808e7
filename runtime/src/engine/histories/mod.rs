//! The history of each role. With a store, memory is a cache: idle enactments leave it, and are
//! loaded again when they are needed.

mod endings;
mod eviction;
mod loading;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use uuid::Uuid;

use super::ids::{MessageId, RoleId, SystemId};
use super::key_bound::KeyBound;
use super::ledgers::{Ledgers, Timeline};
use super::setup::{PlayedRole, Step, Storage};
use crate::adapter::{Adapter, Change, Draft, EnactmentId, Instance, Query, Refusal};
use crate::value::Value;

/// Names an enactment, whether or not it has begun, and whether or not it is in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EnactmentKey {
    pub(crate) role: RoleId,
    pub(crate) system: SystemId,
    /// Those of the role's common keys.
    pub(crate) values: SmallVec<[Value; 1]>,
}

/// What is loaded as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Enactment(EnactmentKey),
    /// All of a role whose rules span enactments.
    Role(RoleId),
}

/// A request for what the store has in a scope.
pub(crate) struct Fetch {
    pub(crate) role: RoleId,
    pub(crate) scope: Scope,
    /// That of the last [`Fetched::News`] that memory still has, or 0.
    pub(crate) cursor: u64,
    /// Any instance in the scope.
    sample: Instance,
}

pub(crate) enum Fetched {
    /// What this agent once had in memory.
    Evicted(Timeline),
    /// What others may have added.
    News {
        timeline: Timeline,
        cursor: Option<u64>,
        /// The store no longer has what memory has.
        is_forgotten: bool,
        /// In a role that stays in memory, each with whether it was open.
        abandoned: Vec<(EnactmentKey, bool)>,
    },
    /// The enactment has ended, so memory needs none of it.
    Ended(Ending),
}

/// Why nothing can be added to an enactment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It may be about to end.
    Closing,
    Abandoned,
    Erased,
}

/// Which instances or forms of one role are wanted.
#[derive(Clone)]
pub(crate) struct Lookup<'a> {
    pub(crate) role: RoleId,
    pub(crate) query: Query<'a>,
    pub(crate) forms: bool,
    pub(crate) limit: usize,
}

pub(super) struct Histories {
    roles: Vec<RoleHistory>,
    /// How many enactments of each role stay in memory.
    capacity: usize,
    loads_expire: bool,
    /// The scopes in which the store has nothing that memory lacks.
    loaded: HashSet<Scope>,
    /// Those that the store still has but is to lose, and whether the commit that does so has begun.
    forgotten: HashMap<Scope, bool>,
    /// An evictable one that has ended is here only while it is current.
    ended: HashMap<EnactmentKey, Ending>,
    /// Advances whenever an enactment enters or leaves memory by way of the store.
    version: u64,
}

struct RoleHistory {
    adapter: Adapter,
    ledgers: Ledgers,
    /// Whether its enactments may leave memory one by one.
    is_evictable: bool,
    /// Whether memory has every enactment that the store has.
    is_whole: bool,
    /// If not, above which key it does.
    bound: KeyBound,
    /// By message: how many enactments that are not in memory have such a form.
    forms_away: Vec<u64>,
    /// The adapter's clock when the last commit began, and when the last that has ended did.
    committing: u64,
    committed: u64,
    /// The next to leave, from the end, each after the clock at its last change when it was listed.
    idlest: Vec<Reverse<(u64, EnactmentId)>>,
    /// How many enactments are incomplete, in memory or not.
    open: u64,
    /// By enactment, or for the whole role.
    cursors: HashMap<Option<EnactmentId>, u64>,
}

impl RoleHistory {
    fn count(&mut self, change: &Change) {
        self.open = self.open.saturating_add_signed(change.opened);
    }

    /// Whether the store has nothing of an instance's scope that memory lacks, if loads last.
    #[inline]
    fn has(&self, instance: &Instance) -> bool {
        self.is_whole
            || (self.is_evictable
                && (self.bound).is_below(self.adapter.common_values(instance).next()))
            || self.cached(instance).is_some()
    }

    /// The enactment that stands for an instance's scope, if it is one and is in memory.
    fn cached(&self, instance: &Instance) -> Option<EnactmentId> {
        (self.adapter.enactment_of(instance)).filter(|_| self.is_evictable)
    }

    fn remove(&mut self, id: EnactmentId) {
        self.evict(id, false);
    }

    /// `is_kept` says whether the store goes on having its forms.
    fn evict(&mut self, id: EnactmentId, is_kept: bool) {
        self.bound.raise(self.adapter.first_key(id));
        (self.adapter).evict(id, |it| self.forms_away[it] += u64::from(is_kept));
        self.ledgers.remove(id);
        self.cursors.remove(&Some(id));
    }

    /// Lists so many of the committed enactments, if there are that many that `may_leave`.
    fn list_idlest(&mut self, count: usize, may_leave: impl Fn(EnactmentId) -> bool) {
        let all = self.adapter.enactments();
        let idle = all.filter(|&(touched, id, _)| touched < self.committed && may_leave(id));
        self.idlest.clear();
        (self.idlest).extend(idle.map(|(touched, id, _)| Reverse((touched, id))));
        if let Some(others) = self.idlest.len().checked_sub(count).filter(|it| *it > 0) {
            self.idlest.select_nth_unstable(others - 1);
            self.idlest.drain(..others);
        }
        self.idlest.sort_unstable();
    }
}

impl Histories {
    /// Unless it `lists_all` forms in each change, it lists the new ones that have a handler.
    pub(super) fn new(
        roles: &mut [PlayedRole],
        lists_all: bool,
        capacity: usize,
        storage: Storage,
    ) -> Self {
        let history = |role: &mut PlayedRole| {
            let mut adapter = role.new_adapter();
            if !lists_all {
                adapter
                    .list_only_new_forms_of(|it| role.has_handler(Step::When, MessageId::new(it)));
            }
            role.common_keys = adapter.common_keys().to_vec();
            role.is_evictable = storage.is_durable && adapter.is_confined();
            RoleHistory {
                adapter,
                ledgers: Ledgers::new(role.commitments.clone()),
                is_evictable: role.is_evictable,
                is_whole: true,
                bound: KeyBound::new(Uuid::nil()),
                forms_away: vec![0; role.protocol.messages.len()],
                committing: 0,
                committed: 0,
                idlest: Vec::new(),
                open: 0,
                cursors: HashMap::default(),
            }
        };
        Self {
            roles: roles.iter_mut().map(history).collect(),
            capacity,
            loads_expire: storage.loads_expire,
            loaded: HashSet::default(),
            forgotten: HashMap::default(),
            ended: HashMap::default(),
            version: 0,
        }
    }

    pub(super) fn adapter(&self, role: RoleId) -> &Adapter {
        &self.roles[role.index()].adapter
    }

    pub(super) fn ledgers_mut(&mut self, role: RoleId) -> &mut Ledgers {
        &mut self.roles[role.index()].ledgers
    }

    /// `None` if the store may have an enactment that memory lacks.
    pub(super) fn whole_ledgers(&self, role: RoleId) -> Option<&Ledgers> {
        let history = &self.roles[role.index()];
        (history.is_whole && !self.loads_expire).then_some(&history.ledgers)
    }

    pub(super) fn version(&self) -> u64 {
        self.version
    }

    /// By role.
    pub(super) fn open(&self) -> impl Iterator<Item = u64> {
        self.roles.iter().map(|it| it.open)
    }

    /// By role: the adapter's clock when the last commit that has ended began.
    pub(super) fn committed_clocks(&self) -> impl Iterator<Item = u64> {
        self.roles.iter().map(|it| it.committed)
    }

    pub(super) fn set_open(&mut self, role: RoleId, open: u64) {
        self.roles[role.index()].open = open;
    }

    pub(super) fn resident(&self) -> usize {
        self.roles.iter().map(|it| it.adapter.resident()).sum()
    }

    /// Returns the forms that begin enactments there.
    pub(super) fn add_system(&mut self, role: RoleId, system: SystemId) -> Change {
        self.roles[role.index()].adapter.add_system(system.index())
    }

    /// The instance's scope must be current.
    #[inline]
    pub(super) fn receive(
        &mut self,
        role: RoleId,
        instance: Instance,
        change: &mut Change,
    ) -> Result<(), Refusal> {
        let history = &mut self.roles[role.index()];
        history.adapter.receive_into(instance, change)?;
        history.count(change);
        Ok(())
    }

    /// Records a draft that has just been checked, which uses it up.
    #[inline]
    pub(super) fn apply(&mut self, role: RoleId, draft: &mut Draft, change: &mut Change) {
        let history = &mut self.roles[role.index()];
        history.adapter.apply(draft, change);
        history.count(change);
    }

    pub(super) fn key(&self, role: RoleId, instance: &Instance) -> EnactmentKey {
        EnactmentKey {
            role,
            system: SystemId::of(instance),
            values: self
                .adapter(role)
                .common_values(instance)
                .cloned()
                .collect(),
        }
    }

    /// A form that begins enactments lies in none.
    pub(super) fn scope(&self, role: RoleId, instance: &Instance) -> Option<Scope> {
        if !self.roles[role.index()].is_evictable {
            return Some(Scope::Role(role));
        }
        (self.adapter(role).names_enactment(instance))
            .then(|| Scope::Enactment(self.key(role, instance)))
    }

    /// Whether memory has all that the rules need in order to judge the instance.
    #[inline]
    pub(super) fn is_current(&self, role: RoleId, instance: &Instance) -> bool {
        let (history, lasts) = (&self.roles[role.index()], !self.loads_expire);
        (lasts && history.has(instance))
            || self.scope(role, instance).is_none_or(|scope| {
                self.loaded.contains(&scope) || (lasts && self.forgotten.contains_key(&scope))
            })
    }

    /// Whether the store has no match that memory lacks, for as long as loads last.
    pub(super) fn has_all(&self, lookup: &Lookup<'_>) -> bool {
        let history = &self.roles[lookup.role.index()];
        !self.loads_expire
            && (history.is_whole || (lookup.forms && history.forms_away[lookup.query.message] == 0))
    }

    /// Whether the store has nothing of an instance's enactment that memory lacks, nor will have.
    pub(super) fn has_enactment(&self, role: RoleId, instance: &Instance) -> bool {
        !self.loads_expire && self.roles[role.index()].has(instance)
    }

    /// The matches that are in memory, oldest first. Of forms, only those that are open.
    pub(super) fn find(
        &self,
        lookup: &Lookup<'_>,
        is_open: impl Fn(&Instance) -> bool,
    ) -> Vec<Instance> {
        let (adapter, query) = (self.adapter(lookup.role), lookup.query.clone());
        if lookup.forms {
            let forms = adapter.forms(query).filter(|it| is_open(it));
            forms.take(lookup.limit).cloned().collect()
        } else {
            let instances = adapter.instances(query);
            instances.take(lookup.limit).cloned().collect()
        }
    }

    pub(super) fn begin_commit(&mut self) {
        for history in &mut self.roles {
            history.committing = history.adapter.clock();
        }
        self.forgotten.values_mut().for_each(|it| *it = true);
        if self.loads_expire {
            self.loaded.clear();
        }
    }

    pub(super) fn end_commit(&mut self) {
        for history in &mut self.roles {
            history.committed = history.committing;
        }
        self.forgotten.retain(|_, is_committed| !*is_committed);
    }

    /// Drops every enactment, form and system.
    pub(super) fn clear(&mut self) {
        for history in &mut self.roles {
            history.adapter.clear();
            history.ledgers.clear();
            history.cursors.clear();
            history.idlest.clear();
            (history.open, history.is_whole) = (0, false);
            history.bound = KeyBound::new(Uuid::max());
        }
        self.loaded.clear();
        self.forgotten.clear();
        self.ended.clear();
        self.version += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{QUOTE, ROLE, SELLER, rfq, sale, storage};
    use super::*;

    /// A seller with room for one enactment, that has received three.
    fn seller(loads_expire: bool) -> Histories {
        let role = PlayedRole::new(sale(), SELLER, |_, _| false);
        let mut histories = Histories::new(&mut [role], true, 1, storage(loads_expire));
        for id in 0..3 {
            histories
                .receive(ROLE, rfq(0, id), &mut Change::default())
                .unwrap();
        }
        histories
    }

    fn current(histories: &Histories) -> [bool; 3] {
        [0, 1, 2].map(|id| histories.is_current(ROLE, &rfq(0, id)))
    }

    #[test]
    fn only_what_is_committed_and_not_held_leaves_and_its_forms_are_missed_until_it_is_back() {
        let mut histories = seller(false);
        histories.begin_commit();
        histories.evict(&[], |_, _| false);
        assert_eq!(current(&histories), [true; 3]);
        histories.end_commit();
        histories.evict(&[(ROLE, &rfq(0, 0))], |_, _| false);
        assert_eq!(current(&histories), [true, false, false]);

        let query = Query {
            message: QUOTE.index(),
            system: None,
            values: SmallVec::new(),
        };
        let forms = Lookup {
            role: ROLE,
            query,
            forms: true,
            limit: 2,
        };
        for instance in [rfq(0, 1), rfq(0, 2)] {
            assert!(!histories.has_all(&forms));
            let fetch = histories.fetch(ROLE, &instance).unwrap();
            histories.take_up(fetch, Fetched::Evicted(vec![instance].into()));
        }
        assert!(histories.has_all(&forms) && histories.find(&forms, |_| true).len() == 2);
        assert!(histories.open().eq([3]));
    }

    #[test]
    fn a_load_that_expires_lasts_until_the_commit_and_the_next_goes_on_from_it() {
        let mut histories = seller(true);
        let news = Fetched::News {
            timeline: vec![rfq(0, 1)].into(),
            cursor: Some(7),
            is_forgotten: false,
            abandoned: Vec::new(),
        };
        histories.take_up(histories.fetch(ROLE, &rfq(0, 1)).unwrap(), news);
        assert_eq!(current(&histories), [false, true, false]);
        histories.begin_commit();
        assert_eq!(histories.fetch(ROLE, &rfq(0, 1)).unwrap().cursor, 7);
    }
}
