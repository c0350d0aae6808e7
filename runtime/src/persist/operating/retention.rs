//! A sweep through the store, which removes the enactments that have been kept long enough.

use std::time::Duration;

use foldhash::HashSet;

use super::commitments;
use super::ending::Action;
use super::index::Gone;
use super::orders::Order;
use super::reader::Reader;
use super::scrub;
use crate::adapter::Instance;
use crate::engine::RoleId;
use crate::persist::rows::unless_set_aside;
use crate::persist::stored::Stored;
use crate::persist::{answers, feed, records};
use crate::store::notes::{Note, TaskNote};
use crate::store::walk::Walk;
use crate::store::{EnactmentName, Row, Search, Session};
use crate::{Result, clock};

pub(in crate::persist) struct Sweep<'a> {
    stored: &'a Stored,
    reader: Reader,
    walk: Walk<'a>,
    /// The times before which a complete enactment, and an open one, must have had its last row.
    complete_before: i64,
    open_before: i64,
    /// The position that every consumer has reached.
    consumed: u64,
    /// The enactments that have work.
    needed: HashSet<EnactmentName>,
    session: Option<Box<dyn Session>>,
}

/// What is to go, of one page.
#[derive(Default)]
struct Old {
    /// Each by an instance and its size, and by the position of its first message.
    complete: Vec<(RoleId, Instance, usize)>,
    firsts: Vec<u64>,
    /// Their peers have every right to go on sending, so they are erased, which leaves a mark.
    unfinished: Vec<EnactmentName>,
    /// The last position of any of those.
    through: u64,
}

impl<'a> Sweep<'a> {
    pub(in crate::persist) async fn new(stored: &'a Stored) -> Result<Self> {
        let store = &*stored.store;
        let before = |keep: Option<Duration>| {
            keep.map_or(i64::MIN, |it| {
                clock::now().saturating_sub(clock::millis(it))
            })
        };
        let (complete_before, open_before) = (before(stored.keep), before(stored.keep_idle));
        answers::expire(store).await?;
        // From the store, since memory has only this replica's tasks.
        let (tasks, mut reader) = (TaskNote::all(store).await?, Reader::new(store).await?);
        Ok(Self {
            stored,
            needed: tasks.values().filter_map(|it| reader.home_of(it)).collect(),
            reader,
            walk: Walk::new(store, Search::default()),
            complete_before,
            open_before,
            consumed: feed::oldest_cursor(store).await?,
            session: None,
        })
    }

    /// Sweeps some more. Returns whether there was any.
    pub(in crate::persist) async fn step(&mut self) -> Result<bool> {
        let Some(page) = self.walk.next().await? else {
            return Ok(false);
        };
        let (before, consumed) = (self.complete_before.max(self.open_before), self.consumed);
        let is_old = move |(position, entry): &Row| entry.time < before && *position <= consumed;
        let mut old = Old::default();
        for rows in page.iter().filter(|rows| rows.iter().all(is_old)) {
            self.sort(rows, &mut old)?;
        }
        forget(self.stored, &old).await?;
        if !old.unfinished.is_empty() {
            self.expire(Order::new(Action::Expire(old.through), &old.unfinished))
                .await?;
        }
        // Times mostly rise with position, but a clock may have been wrong.
        if page.last().is_some_and(|rows| !rows.iter().any(is_old)) {
            self.walk.skip_while(|row| !is_old(row)).await?;
        }
        Ok(true)
    }

    fn sort(&mut self, rows: &[Row], old: &mut Old) -> Result<()> {
        let directory = self.stored.engine.directory();
        let (Some((first, entry)), Some((last, _))) = (rows.first(), rows.last()) else {
            return Ok(());
        };
        let name = &entry.enactment;
        let role = records::role_named(&directory, &name.protocol, &name.role);
        let Some(role) =
            role.filter(|it| directory[*it].is_evictable && !self.needed.contains(name))
        else {
            return Ok(());
        };
        let all = unless_set_aside(records::instances(&directory, role, rows))?.unwrap_or_default();
        let Some(instance) = all.first() else {
            return Ok(());
        };
        let reading = self.reader.read(name, rows)?;
        // A complete enactment may have a payment still to come, or one that has just become overdue.
        let change = commitments::last_change(&reading, rows);
        let is_before = |time| {
            rows.iter()
                .map(|it| it.1.time)
                .chain(change)
                .all(|it| it < time)
        };
        if reading.abandoned.is_some() || (reading.is_open() && is_before(self.open_before)) {
            old.unfinished.push(name.clone());
            old.through = old.through.max(*last);
        } else if !reading.is_open() && is_before(self.complete_before) {
            old.complete.push((role, instance.clone(), all.len()));
            old.firsts.push(*first);
        }
        Ok(())
    }

    async fn expire(&mut self, order: Order) -> Result<()> {
        let store = &*self.stored.store;
        if self.session.is_none() && store.is_shared_by_replicas() {
            self.session = store.join().await?;
        }
        match &mut self.session {
            Some(session) => order.carry_out_shared(store, &mut **session).await,
            None => order.carry_out(self.stored, None).await,
        }
    }
}

async fn forget(stored: &Stored, old: &Old) -> Result<()> {
    if old.complete.is_empty() {
        return Ok(());
    }
    let (store, engine) = (&*stored.store, &stored.engine);
    let instances = || old.complete.iter().map(|(role, it, _)| (*role, it));
    let gone = (engine.with_loaded(instances, |it| it.forget(&old.complete))).await?;
    if let Some(owed) = scrub::owe(store, scrub::Cause::Swept).filter(|_| gone.contains(&true)) {
        stored.write([owed]);
    }
    let firsts = old.firsts.iter().zip(gone).filter(|it| it.1);
    let gone = Gone::write(firsts.map(|it| *it.0).collect());
    if let Some(gone) = gone.filter(|_| store.builtin().is_some()) {
        stored.write_for_index(vec![gone]);
    }
    engine.committed().await?;
    Ok(())
}
