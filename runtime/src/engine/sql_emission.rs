//! An emission that goes with a user's SQL. The store's transaction is open meanwhile, so it is
//! judged at once, where another would wait.

use std::task::Poll;
use std::time::Instant;

use foldhash::HashSet;

use super::Engine;
use super::delivery::Author;
use super::histories::{Fetch, Fetched};
use super::ids::RoleId;
use super::sending::Emission;
use super::task::{Run, Waiter};
use crate::adapter::{Instance, Reason, Refusal};
use crate::error::{Error, Result};

pub(crate) struct SqlEmission {
    pub(crate) emissions: Vec<Emission>,
    pub(crate) ends: Option<Run>,
    /// How many messages its author has sent. A draft leaves out those that are not new.
    pub(crate) size: usize,
    /// Whether the author's last run went stale. It has waited for room then, if it had to.
    pub(crate) is_rerun: bool,
}

impl SqlEmission {
    pub(crate) fn instances(&self) -> impl Iterator<Item = (RoleId, &Instance)> {
        self.emissions.iter().flat_map(Emission::instances)
    }

    fn author(&self) -> Author {
        self.ends.map_or(Author::Caller, |_| Author::Task)
    }
}

impl Engine {
    /// Its enactments must be current. After [`Reason::Busy`], its author is to
    /// [`await_room`](Self::await_room) and run again.
    pub(crate) fn handle_sql_emission(
        &mut self,
        now: Instant,
        set: &mut SqlEmission,
    ) -> Result<usize> {
        if set
            .ends
            .is_some_and(|run| run.generation != self.generation)
        {
            return Err(Error::new("the store failed during the run"));
        }
        if !set.is_rerun && self.full_backlog(set.instances(), set.author()).is_some() {
            let text = "a recipient's backlog was full, so the SQL is undone".to_owned();
            return Err(Refusal::new(Reason::Busy, "", text).stale_if(true).into());
        }
        self.check_all(&mut set.emissions)?;
        // Otherwise two runs that chose the same message would both pay for it.
        let drafts = set.emissions.iter().map(|it| it.draft.instances().count());
        if drafts.sum::<usize>() < set.size {
            self.encoded.clear();
            let is_decision = set.emissions.iter().any(|it| !it.members.is_empty());
            let text = "one of its messages has been sent already, so the SQL is undone".to_owned();
            let refusal = Refusal::new(Reason::Bound, "", text);
            return Err(refusal.stale_if(is_decision || !set.is_rerun).into());
        }
        Ok(self.apply_all(now, &mut set.emissions, set.ends))
    }

    pub(crate) fn await_room(&mut self, waiter: Waiter, set: &SqlEmission) -> Poll<()> {
        self.find_room(waiter, set.instances(), set.author())
    }

    /// What a replica must lock and load for it alone.
    pub(crate) fn fetches_for(&self, set: &SqlEmission) -> Vec<Fetch> {
        let fetches = (set.instances()).filter_map(|(role, it)| self.histories.fetch(role, it));
        let mut seen = HashSet::default();
        fetches.filter(|it| seen.insert(it.scope.clone())).collect()
    }

    /// Takes those loads, and judges it. A refusal rolls back their locks too, so nothing else
    /// may use them before that is known.
    pub(crate) fn handle_loaded_sql_emission(
        &mut self,
        now: Instant,
        loaded: Vec<(Fetch, Fetched)>,
        set: &mut SqlEmission,
    ) -> Result<usize> {
        for (fetch, fetched) in loaded {
            self.take_load(now, fetch, fetched);
        }
        (self.handle_sql_emission(now, set)).inspect_err(|_| self.histories.retain_loaded(&[]))
    }
}
