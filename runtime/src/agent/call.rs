//! Runs one handler as a transaction.

use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tracing::Instrument;

use super::Shared;
use super::directory::System;
use super::lanes::{Job, Step};
use crate::adapter::{Adapter, Draft, Focus, Instance, Refusal};
use crate::transport::lock;
use crate::typed::values::{Read, read};
use crate::typed::{Enactment, Plays, Role};
use crate::{Error, Result};

/// An implementation of some role's trait.
pub(super) trait Handlers: Send + Sync {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<()>>;
}

pub(super) struct Typed<R, T>(pub(super) T, pub(super) PhantomData<fn() -> R>);

impl<R: Plays<T>, T: Send + Sync> Handlers for Typed<R, T> {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<()>> {
        Box::pin(R::dispatch(&self.0, call))
    }
}

/// One run of a handler.
pub struct Call {
    shared: Arc<Shared>,
    job: Job,
    system: Arc<System>,
    draft: Mutex<Draft>,
    /// Whether something that arrived during the run has made a send fail.
    stale: AtomicBool,
}

impl Call {
    /// The handler that is meant, and its message.
    pub fn step(&self) -> (Step, usize) {
        (self.job.step, self.job.instance.message())
    }

    /// The message or form.
    ///
    /// # Errors
    /// If a type of the user's refuses a value that it accepted on arrival.
    pub fn values<T: Read>(&self) -> Result<T> {
        read(&self.job.instance)
    }

    /// A handle that is focused on the message or form.
    pub fn enactment<R: Role, S>(&self) -> Enactment<'_, R, S> {
        Enactment::new(self, Focus::on(self.system.protocol, &self.job.instance))
    }

    pub(crate) fn system(&self) -> &str {
        &self.system.name
    }

    pub(crate) fn with<T>(&self, act: impl FnOnce(&Adapter, &mut Draft) -> T) -> T {
        act(
            &self.shared.lock().adapters[self.job.lane.part],
            &mut lock(&self.draft),
        )
    }

    pub(crate) fn stage(&self, instance: &Instance) -> Result<(), Refusal> {
        let staged =
            self.with(|adapter, draft| adapter.stage(draft, std::slice::from_ref(instance)));
        staged.inspect_err(|refusal| _ = self.stale.fetch_or(refusal.is_stale(), Ordering::Relaxed))
    }

    /// Returns `None` if the job's form is no longer enabled.
    fn begin(shared: &Arc<Shared>, job: &Job) -> Option<Self> {
        let state = shared.lock();
        let adapter = &state.adapters[job.lane.part];
        (job.step == Step::On || adapter.is_enabled(&job.instance, None)).then(|| Self {
            shared: shared.clone(),
            job: job.clone(),
            system: state.directory.systems[job.instance.system()].clone(),
            draft: Mutex::new(adapter.draft()),
            stale: AtomicBool::new(false),
        })
    }

    async fn attempt(self, handlers: &dyn Handlers) -> Attempt {
        let outcome = AssertUnwindSafe(handlers.call(&self))
            .catch_unwind()
            .instrument(self.span())
            .await;
        let error = match outcome {
            Ok(Ok(())) => {
                let draft = self
                    .draft
                    .into_inner()
                    .unwrap_or_else(std::sync::PoisonError::into_inner);
                match self
                    .shared
                    .lock()
                    .commit([(self.job.lane.part, draft)], &self.shared.endpoint)
                {
                    Ok(_) => return Attempt::Done,
                    Err(refusal) => refusal.into(),
                }
            }
            Ok(Err(error)) => error,
            Err(panic) => Error::from_panic(&*panic),
        };
        if error.is_stale() || self.stale.into_inner() {
            return Attempt::Stale;
        }
        let (protocol, step) = (self.system.protocol, self.job.step);
        let (agent, system, cause) = (
            &*self.shared.name,
            &*self.system.name,
            self.job.instance.bindings(protocol),
        );
        tracing::error!(agent, protocol = protocol.name, system, ?step, %cause, %error, "a handler failed, and sent nothing");
        Attempt::Failed(error)
    }

    fn span(&self) -> tracing::Span {
        let protocol = self.system.protocol;
        let (agent, system, cause) = (
            &*self.shared.name,
            self.system(),
            self.job.instance.bindings(protocol),
        );
        tracing::info_span!("handler", agent, protocol = protocol.name, system, keys = %cause.keys())
    }
}

enum Attempt {
    Done,
    Stale,
    Failed(Error),
}

/// Runs a job to its end, and frees its lane. Each further attempt is owed to a conflicting message
/// that the attempt before it could not see, so there is no need for a limit.
pub(super) async fn run(shared: Arc<Shared>, job: Job) {
    let handlers = shared.parts[job.lane.part].handlers.as_deref();
    while let Some((handlers, call)) = handlers.zip(Call::begin(&shared, &job)) {
        match call.attempt(handlers).await {
            Attempt::Stale => {}
            Attempt::Done => break,
            Attempt::Failed(error) => {
                shared.lock().counts.fail(&error);
                break;
            }
        }
    }
    shared.lock().lanes.finish(job.lane);
}
