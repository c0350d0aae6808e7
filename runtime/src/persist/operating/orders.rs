//! How an order to end enactments, or to discard work, is carried out.
//!
//! | The store | Is changed by |
//! |---|---|
//! | of a running agent | that agent, which finds the order among its notes |
//! | a file that no agent is using | whoever gives the order, as its agent would |
//! | that replicas share | whoever gives the order, under the enactments' locks |

use std::sync::atomic::Ordering;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::ending::{Action, Plan};
use super::reader::Reader;
use super::scrub;
use crate::adapter::Instance;
use crate::backoff::Backoff;
use crate::engine::{Ending, RoleId, TaskId};
use crate::persist::description::RunningVersions;
use crate::persist::rows::unless_set_aside;
use crate::persist::stored::Stored;
use crate::persist::{answers, records};
use crate::store::notes::{Dropped, Note, ReplicaNote, Tally, numbered};
use crate::store::{EnactmentName, ROSTER, Row, Search, Session, Store, Write};
use crate::{Error, Result};

/// How long an agent or a replica has to act on an order, and how often that is checked.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
pub(super) const LOOKS: Backoff =
    Backoff::doubling(Duration::from_millis(2), Duration::from_millis(100));

/// Under a name that sorts by time.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    action: Action,
    /// Each as its protocol, role, system and keys.
    enactments: Vec<[String; 4]>,
}

impl Note for Order {
    const PREFIX: &str = "order/";
}

impl Order {
    pub(super) fn new(action: Action, names: &[EnactmentName]) -> Self {
        let parts = |it: &EnactmentName| {
            [&it.protocol, &it.role, &it.system, &it.keys].map(ToString::to_string)
        };
        let enactments = names.iter().map(parts).collect();
        Self { action, enactments }
    }

    fn names(&self) -> impl Iterator<Item = EnactmentName> {
        let parts = self.enactments.iter().map(|it| it.clone().map(Into::into));
        parts.map(|[protocol, role, system, keys]| EnactmentName {
            protocol,
            role,
            system,
            keys,
        })
    }

    fn searches(&self) -> Vec<Search> {
        self.names().map(|it| Search::enactment(&it)).collect()
    }

    async fn plan(&self, store: &dyn Store) -> Result<Plan> {
        let mut plan =
            Plan::new(store, &self.action, &store.search(self.searches()).await?).await?;
        if matches!(self.action, Action::Erase) {
            let names = plan.ended.iter().map(|it| &it.name);
            plan.writes.extend(answers::erase(store, names).await?);
        }
        let cause = match self.action {
            Action::Erase => Some(scrub::Cause::Erased),
            Action::Expire(_) => Some(scrub::Cause::Swept),
            Action::Abandon(_) | Action::Discard(_) => None,
        };
        (plan.writes).extend(cause.and_then(|it| scrub::owe(store, it)));
        Ok(plan)
    }

    /// In the agent's own store, with one more write. It must run on the agent's task, so that
    /// memory and the store change in one commit.
    pub(super) async fn carry_out(&self, stored: &Stored, also: Option<Write>) -> Result<()> {
        let outcome = self.close_and_end(stored, also).await;
        stored.engine.update().stop_closing();
        outcome
    }

    async fn close_and_end(&self, stored: &Stored, also: Option<Write>) -> Result<()> {
        let (store, engine) = (&*stored.store, &stored.engine);
        let ending = match self.action {
            Action::Abandon(_) => Some(Ending::Abandoned),
            Action::Erase | Action::Expire(_) => Some(Ending::Erased),
            Action::Discard(_) => None,
        };
        let searches = ending.map(|_| self.searches()).unwrap_or_default();
        let (samples, directory) = (
            samples(stored, &store.search(searches).await?)?,
            engine.directory(),
        );
        let keys = (samples.values()).map(|(role, it)| records::key_of(&directory, *role, it));
        engine.update().begin_closing(keys);
        engine.committed().await?;

        let mut plan = self.plan(store).await?;
        let mut tallies = Tally::all(store).await?;
        let ended =
            || (plan.ended.iter()).filter_map(|it| Some((samples.get(&it.name)?, it.was_open)));
        let instances = || ended().map(|((role, it), _)| (*role, it));
        engine.with_loaded(instances, |_| ()).await?;
        if ending == Some(Ending::Erased) && !plan.ended.is_empty() {
            stored.has_erased.store(true, Ordering::Relaxed);
        }
        {
            let mut engine = engine.update();
            for (((role, instance), was_open), ending) in ended().zip(ending.iter().cycle()) {
                engine.end(*role, instance, *ending, was_open);
            }
            engine.drop_tasks(plan.tasks.iter().map(|it| TaskId(it.0)));
            for ((protocol, role), count) in &plan.closed {
                let name = Tally::name(protocol, role);
                let open = match records::role_named(&directory, protocol, role) {
                    Some(role) => engine.close(role, *count).cast_signed(),
                    None => tallies.remove(&name).map_or(0, |it| it.open) - count.cast_signed(),
                };
                plan.writes.push(Tally { open }.put(&name));
            }
        }
        plan.writes.extend(also);
        stored.write_for_index(plan.writes);
        engine.committed().await?;
        Ok(())
    }

    /// In a file that the caller has claimed, with one more write.
    pub(super) async fn carry_out_alone(&self, store: &dyn Store, also: Write) -> Result<()> {
        let mut plan = self.plan(store).await?;
        plan.writes.extend(lowered_tallies(store, &plan).await?);
        plan.writes.push(also);
        store.commit(plan.writes.into()).await
    }

    /// In a store that replicas share. Their engines learn of it when they next load an enactment,
    /// and this waits until they have dropped its tasks.
    pub(super) async fn carry_out_shared(
        &self,
        store: &dyn Store,
        session: &mut dyn Session,
    ) -> Result<()> {
        // A role that stays in memory is locked as a whole.
        let mut reader = Reader::new(store).await?;
        let lock_name = |it: EnactmentName| {
            if reader.is_confined(&it) {
                records::lock_name(&it)
            } else {
                Tally::name(&it.protocol, &it.role)
            }
        };
        let locks = self
            .names()
            .map(lock_name)
            .chain([ROSTER.to_owned()])
            .collect();
        session.lock(locks, Vec::new()).await?;
        let present = session.present().await?;
        refuse_old_replicas(store, &present).await?;
        let mut plan = self.plan(store).await?;
        plan.writes.extend(lowered_tallies(store, &plan).await?);
        let mut awaited = HashMap::default();
        for (id, replica) in plan.tasks {
            if let Some(replica) = replica.filter(|it| present.contains(it)) {
                plan.writes.push(Dropped { replica }.put(&numbered(id)));
                awaited.insert(numbered(id), replica);
            }
        }
        session.commit(plan.writes.into()).await?;
        if !awaited.is_empty() {
            await_replicas(store, session, awaited).await?;
            // Meanwhile one may have recorded that a peer refused a message, with its values.
            let erased = plan
                .ended
                .iter()
                .filter(|_| matches!(self.action, Action::Erase));
            session
                .commit(erased.map(|it| Write::Forget(it.name.outcomes())).collect())
                .await?;
        }
        Ok(())
    }
}

/// Carries out the orders that are among the notes of an agent that has its store to itself.
pub(in crate::persist) async fn take_orders(stored: &Stored) -> Result<()> {
    for (name, order) in Order::all(&*stored.store).await? {
        order.carry_out(stored, Some(Order::delete(&name))).await?;
    }
    Ok(())
}

/// Waits until each task has been dropped by its replica, or that has gone.
async fn await_replicas(
    store: &dyn Store,
    session: &dyn Session,
    mut awaited: HashMap<String, u64>,
) -> Result<()> {
    let (deadline, mut looks) = (Instant::now() + PATIENCE, 0);
    while let Some(replica) = awaited.values().next() {
        if deadline <= Instant::now() {
            return Err(Error::new(format!(
                "the store has been changed, but replica {replica} has not yet dropped its part of the work"
            )));
        }
        sleep(LOOKS.after(looks)).await;
        looks += 1;
        let (notes, present) = (Dropped::all(store).await?, session.present().await?);
        awaited.retain(|id, replica| notes.contains_key(id) && present.contains(replica));
    }
    Ok(())
}

/// An instance of each enactment that the agent could have in memory.
fn samples(
    stored: &Stored,
    enactments: &[Vec<Row>],
) -> Result<HashMap<EnactmentName, (RoleId, Instance)>> {
    let (directory, mut samples) = (stored.engine.directory(), HashMap::default());
    for rows in enactments {
        if let Some(name) = rows.first().map(|it| &it.1.enactment)
            && let Some(role) = records::role_named(&directory, &name.protocol, &name.role)
        {
            let all = unless_set_aside(records::instances(&directory, role, rows))?;
            let first = all.into_iter().flatten().next();
            samples.extend(first.map(|it| (name.clone(), (role, it))));
        }
    }
    Ok(samples)
}

async fn lowered_tallies(store: &dyn Store, plan: &Plan) -> Result<Vec<Write>> {
    let tallies = Tally::all(store).await?;
    let lowered = plan.closed.iter().map(|((protocol, role), count)| {
        let name = Tally::name(protocol, role);
        let open = tallies.get(&name).map_or(0, |it| it.open) - count.cast_signed();
        Tally { open }.put(&name)
    });
    Ok(lowered.collect())
}

/// They would go on with the work, and would begin an erased enactment again.
async fn refuse_old_replicas(store: &dyn Store, present: &[u64]) -> Result<()> {
    let (roster, running) = (
        ReplicaNote::all(store).await?,
        RunningVersions::all(store).await?,
    );
    let mut names = present.iter().map(|it| numbered(*it));
    if names.any(|it| roster.contains_key(&it) && !running.contains_key(&it)) {
        return Err(Error::new(
            "replicas of the first release of enact are running, and cannot end enactments; upgrade them first",
        ));
    }
    Ok(())
}
