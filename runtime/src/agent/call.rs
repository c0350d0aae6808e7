//! One run of a handler, or of a caller that begins an enactment: a transaction in the making.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::shared::Shared;
use super::sql::{self, RunSql, Sql};
use crate::Result;
use crate::adapter::{Adapter, Draft, Focus, Instance, Refusal};
use crate::engine::{Emission, Job, SqlEmission, SystemEntry};
use crate::sync::lock;
use crate::typed::values::{Read, read};

/// One run of a handler.
pub struct Call<'a> {
    shared: &'a Shared,
    system: &'a SystemEntry,
    /// The message or form that it goes on from.
    instance: &'a Instance,
    emission: &'a Mutex<[Emission; 1]>,
    /// Whether something that arrived during the run has made a send fail.
    is_stale: AtomicBool,
    /// How many messages it has sent, new or not.
    size: AtomicUsize,
    sql: RunSql,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn new(
        shared: &'a Shared,
        system: &'a SystemEntry,
        instance: &'a Instance,
        emission: &'a Mutex<[Emission; 1]>,
    ) -> Self {
        Self {
            shared,
            system,
            instance,
            emission,
            is_stale: AtomicBool::new(false),
            size: AtomicUsize::new(0),
            sql: RunSql::default(),
        }
    }

    pub(super) fn values<T: Read>(&self) -> Result<T> {
        read(self.instance)
    }

    #[inline]
    pub(super) fn instance(&self) -> &'a Instance {
        self.instance
    }

    pub(super) fn system(&self) -> &'a str {
        &self.system.name
    }

    #[inline]
    pub(super) fn agent_name(&self) -> &'a str {
        &self.shared.name
    }

    /// The present members of the role at this position.
    pub(super) fn members(&self, role: usize) -> Vec<String> {
        self.shared.engine.lock().members(self.system.id, role)
    }

    pub(super) fn sql(&self) -> Sql<'_> {
        self.sql.handle(self.shared)
    }

    #[inline]
    pub(super) fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }

    pub(super) fn with<T>(&self, act: impl FnOnce(&Adapter, &mut Draft) -> T) -> T {
        let engine = self.shared.engine.lock();
        let [emission] = &mut *lock(self.emission);
        act(engine.adapter(emission.role), &mut emission.draft)
    }

    pub(super) fn form_at(&self, focus: &Focus, message: usize) -> Result<Instance, Refusal> {
        self.with(|adapter, draft| adapter.form_at(focus, draft, message))
    }

    #[inline]
    pub(super) fn stage(&self, instance: &Instance) -> Result<(), Refusal> {
        self.stage_all(std::slice::from_ref(instance))
    }

    /// Stages them as one set.
    pub(super) fn stage_all(&self, set: &[Instance]) -> Result<(), Refusal> {
        let engine = self.shared.engine.lock();
        let [emission] = &mut *lock(self.emission);
        let staged = (set
            .iter()
            .try_for_each(|it| engine.check_departure(emission, it)))
        .and_then(|()| {
            engine
                .adapter(emission.role)
                .stage(&mut emission.draft, set)
        });
        if staged.is_ok() {
            // The lock keeps others out.
            (self.size).store(
                self.size.load(Ordering::Relaxed) + set.len(),
                Ordering::Relaxed,
            );
        }
        staged.inspect_err(|it| _ = self.is_stale.fetch_or(it.is_stale(), Ordering::Relaxed))
    }

    /// Whether its emission is all that [`finish`](Self::finish) would need of it.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        !(self.shared.is_traced || self.sql.is_uncommitted() || self.is_stale())
    }

    /// Sends what has been staged, and with that ends a task.
    pub(super) async fn finish(&self, job: &Job) -> Result<()> {
        if self.sql.is_uncommitted() {
            let set = SqlEmission {
                size: self.size.load(Ordering::Relaxed),
                is_rerun: job.is_rerun(),
                ..sql::take_set(self.shared, self.emission, Some(job.run))
            };
            return Box::pin(self.sql.commit(self.shared, set)).await.map(drop);
        }
        self.shared
            .emit(self.emission, Some(job.run))
            .await
            .map(drop)
    }

    /// Sends what has been staged, and waits until it is in the store. Even a duplicate may not be.
    pub(super) async fn send_durably(&self) -> Result<()> {
        {
            // An emission uses up its draft, and may have to be made again.
            let engine = self.shared.engine.lock();
            let [emission] = &mut *lock(self.emission);
            let draft =
                std::mem::replace(&mut emission.draft, engine.adapter(emission.role).draft());
            (emission.members, emission.in_order) = (draft.instances().cloned().collect(), true);
        }
        let attempt = || self.shared.emit(self.emission, None);
        self.shared.engine.durably(attempt).await.map(drop)
    }
}
