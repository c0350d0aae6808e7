//! Runs one task. A handler is a transaction.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use futures_util::FutureExt;
use tracing::Instrument;

use super::directory::System;
use super::task::{Duty, Step, Task};
use super::work::Lane;
use super::{Agent, Author};
use crate::adapter::{Adapter, Draft, Focus, Instance, Refusal};
use crate::transport::lock;
use crate::typed::values::{Read, read};
use crate::typed::{Enactment, Plays, Role, Running};
use crate::{Error, Result};

/// An implementation of some role's trait.
pub(super) trait Handlers: Send + Sync {
    fn call<'a>(&'a self, call: &'a Call) -> Running<'a>;
}

pub(super) struct Typed<R, T>(pub(super) T, pub(super) PhantomData<fn() -> R>);

impl<R: Plays<T>, T: Send + Sync> Handlers for Typed<R, T> {
    fn call<'a>(&'a self, call: &'a Call) -> Running<'a> {
        R::dispatch(&self.0, call)
    }
}

/// One run of a handler.
pub struct Call {
    agent: Agent,
    part: usize,
    step: Step,
    instance: Instance,
    /// The instance as its generated type, which the handler borrows.
    values: OnceLock<Box<dyn Any + Send + Sync>>,
    system: Arc<System>,
    draft: Mutex<Draft>,
    /// Whether something that arrived during the run has made a send fail.
    stale: AtomicBool,
}

impl Call {
    /// The handler that is meant, and its message.
    pub fn step(&self) -> (Step, usize) {
        (self.step, self.instance.message())
    }

    /// The message or form.
    ///
    /// # Panics
    /// If a type of the user's refuses a value that it accepted on arrival. That is caught, and
    /// counts as the handler's failure.
    pub fn values<T: Read + Any + Send + Sync>(&self) -> &T {
        let values = || read::<T>(&self.instance).unwrap_or_else(|error| panic!("{error}"));
        let kept = self
            .values
            .get_or_init(|| Box::new(values()))
            .downcast_ref();
        kept.expect("a call's values are read as one type")
    }

    /// A handle that is focused on the message or form.
    pub fn enactment<R: Role, S>(&self) -> Enactment<'_, R, S> {
        Enactment::new(self, Focus::on(self.system.protocol, &self.instance))
    }

    pub(crate) fn system(&self) -> &str {
        &self.system.name
    }

    pub(crate) fn with<T>(&self, act: impl FnOnce(&Adapter, &mut Draft) -> T) -> T {
        act(
            &self.agent.0.lock().adapters[self.part],
            &mut lock(&self.draft),
        )
    }

    pub(crate) fn stage(&self, instance: &Instance) -> Result<(), Refusal> {
        let staged =
            self.with(|adapter, draft| adapter.stage(draft, std::slice::from_ref(instance)));
        staged.inspect_err(|refusal| _ = self.stale.fetch_or(refusal.is_stale(), Ordering::Relaxed))
    }

    /// Ends the task instead, if it is for a form that is no longer enabled.
    fn begin(agent: &Agent, task: &Task, step: Step, instance: &Instance) -> Option<Self> {
        let mut state = agent.0.lock();
        let adapter = &state.adapters[task.part];
        if step == Step::When && !adapter.is_enabled(instance, None) {
            state.journal.end(task.id);
            return None;
        }
        Some(Self {
            agent: agent.clone(),
            part: task.part,
            step,
            instance: instance.clone(),
            values: OnceLock::new(),
            system: state.directory.systems[instance.system()].clone(),
            draft: Mutex::new(adapter.draft()),
            stale: AtomicBool::new(false),
        })
    }

    /// Returns whether it went stale.
    async fn attempt(self, handlers: &dyn Handlers, task: u64) -> Result<bool> {
        let (protocol, agent, system) =
            (self.system.protocol, self.agent.name(), &*self.system.name);
        let cause = self.instance.bindings(protocol);
        let span = tracing::info_span!("handler", agent, protocol = protocol.name, system, keys = %cause.keys());
        let outcome = match catching(async { handlers.call(&self).await })
            .instrument(span)
            .await
        {
            Ok(()) => {
                let draft = self
                    .draft
                    .into_inner()
                    .unwrap_or_else(std::sync::PoisonError::into_inner);
                self.agent.0.send_draft(self.part, draft, task).await
            }
            failure => failure,
        };
        match outcome {
            Ok(()) => Ok(false),
            Err(error) if error.is_stale() || self.stale.into_inner() => Ok(true),
            Err(error) => {
                tracing::error!(agent, protocol = protocol.name, system, step = ?self.step, %cause, %error, "a handler failed, and sent nothing");
                Err(error)
            }
        }
    }
}

impl super::Shared {
    async fn send_draft(&self, part: usize, draft: Draft, task: u64) -> Result<()> {
        let instances: smallvec::SmallVec<[Instance; 2]> = draft.instances().cloned().collect();
        let mut state = self
            .admit(
                || instances.iter().map(|instance| (part, instance)),
                Author::Task,
            )
            .await?;
        state.commit([(part, draft)], Some(task), &self.endpoint)?;
        Ok(())
    }
}

/// Makes a panic an error.
pub(crate) async fn catching(future: impl Future<Output = Result<()>>) -> Result<()> {
    AssertUnwindSafe(future)
        .catch_unwind()
        .await
        .unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

/// Runs a task that `Work::pop` returned.
pub(super) async fn run(agent: Agent, lane: Option<Lane>, task: Task) {
    let outcome = match &task.duty {
        Duty::Handle(step, instance) if lane.is_some() => {
            handle(&agent, &task, *step, instance).await
        }
        Duty::Handle(_, instance) => agent
            .0
            .resident(|| [(task.part, instance)])
            .await
            .map(|mut state| state.queue_handler(task.clone())),
        Duty::Send(_, instance) => match agent.0.resident(|| [(task.part, instance)]).await {
            Ok(mut state) => state.post_again(task.clone(), &agent.0.endpoint),
            Err(error) => Err(error),
        },
        Duty::Decide(trigger, instance, cause) => {
            let decided = agent.0.triggers[*trigger].run(
                &agent,
                task.id,
                task.part,
                instance.as_ref(),
                cause.as_ref(),
            );
            catching(Box::pin(decided)).await.inspect_err(|error| tracing::error!(agent = agent.name(), %error, "a decision maker failed, and sent nothing"))
        }
    };
    let mut state = agent.0.lock();
    if let Err(error) = outcome {
        state.fail(task, &error);
    }
    state.work.finish(lane);
}

async fn handle(agent: &Agent, task: &Task, step: Step, instance: &Instance) -> Result<()> {
    const STALE_RUNS: usize = 100;
    let Some(handlers) = agent.0.parts[task.part].handlers.as_deref() else {
        return Ok(());
    };
    for _ in 0..STALE_RUNS {
        let Some(call) = Call::begin(agent, task, step, instance) else {
            return Ok(());
        };
        if !call.attempt(handlers, task.id).await? {
            return Ok(());
        }
    }
    Err(Error::new(format!(
        "the handler went stale {STALE_RUNS} times in a row"
    )))
}
