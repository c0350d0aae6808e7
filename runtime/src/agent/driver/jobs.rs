//! Runs the engine's jobs, which are the user's handlers and decision makers.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use futures_util::future::BoxFuture;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::pace::{Pace, Stopwatch};
use crate::agent::call::Call;
#[cfg(feature = "gateway")]
use crate::agent::client;
use crate::agent::decision::TriggeredDecision;
use crate::agent::handle::Agent;
use crate::agent::handlers::Handlers;
use crate::agent::otel;
use crate::agent::spans::Operation;
use crate::engine::{Emission, Job, MessageId, Setback, Step, TaskKind};
use crate::panics::{catch, catch_async};
use crate::persist::{EngineHandle, LockedEngine};
use crate::sync::lock;
use crate::text::visible;
use crate::{Result, clock};

/// The user's code that the engine's jobs name.
#[derive(Default)]
pub(in crate::agent) struct Program {
    /// By role.
    pub(in crate::agent) handlers: Vec<Option<Box<dyn Handlers>>>,
    /// By trigger.
    pub(in crate::agent) decision_makers: Vec<TriggeredDecision>,
}

/// What the driver and its workers run jobs with.
pub(super) struct Runner {
    agent: Agent,
    program: Program,
    /// Absent on one thread, and so in a simulation.
    pace: Option<Pace>,
    /// Every run for any change sees the same forms, so those that computed at once would keep
    /// making one another stale. On a worker, each has this until it first waits. The driver goes
    /// without, since it must not wait for a long run.
    deciding_on_change: Mutex<()>,
    is_closed: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Driver,
    Worker,
}

/// How far a job has come that has not failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Begun,
    /// Its handler has returned, and its emission has still to be sent.
    Handled,
    Ended,
}

impl Runner {
    pub(super) fn new(agent: Agent, program: Program, has_threads: bool) -> Self {
        Self {
            agent,
            program,
            pace: has_threads.then(Pace::new),
            deciding_on_change: Mutex::new(()),
            is_closed: AtomicBool::new(false),
        }
    }

    pub(super) fn engine(&self) -> &EngineHandle {
        &self.agent.0.engine
    }

    /// Where a job that starts now belongs.
    #[inline]
    pub(super) fn site(&self) -> Site {
        match &self.pace {
            Some(pace) if pace.is_slow() => Site::Worker,
            _ => Site::Driver,
        }
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    fn has_jobs_for(&self, site: Site) -> bool {
        self.site() == site && !self.is_closed.load(Ordering::Relaxed)
    }
}

/// Runs one job after another for as long as they belong at this site, up to and including the
/// first that has to wait. It is spawned only then, since most handlers never wait.
pub(super) async fn run(runner: Arc<Runner>, mut job: Job, emission: Emission, site: Site) {
    let (engine, mut has_waited, mut stage) = (runner.engine(), false, Stage::Begun);
    let mut emission = Mutex::new([emission]);
    let mut stopwatch = runner.pace.as_ref().map(Stopwatch::start);
    loop {
        let mut outcome = {
            // The handler's own panic is caught, and logged, further in. This is for its error's text.
            let mut running = pin!(runner.program.run(&runner.agent, &job, &emission, stage));
            let outcome = poll_fn(|cx| {
                let _turn = (site == Site::Worker && !has_waited && is_for_any_change(&job))
                    .then(|| lock(&runner.deciding_on_change));
                let poll = engine.as_job(job.run, || catch(|| running.as_mut().poll(cx)));
                stopwatch.iter_mut().for_each(Stopwatch::count_job);
                if matches!(poll, Ok(Poll::Pending)) {
                    (has_waited, stopwatch) = (true, None);
                }
                poll.unwrap_or_else(|panic| Poll::Ready(Err(Setback::Failed(panic.to_string()))))
            });
            outcome.await
        };
        let (mut engine, generation) = (engine.update(), job.run.generation);
        let [emission] = emission.get_mut().unwrap_or_else(PoisonError::into_inner);
        if matches!(outcome, Ok(Stage::Handled)) {
            match catch(|| send_at_once(&mut engine, emission, &job)) {
                Ok(true) => {}
                Ok(false) => {
                    stage = Stage::Handled;
                    continue;
                }
                Err(panic) => outcome = Err(Setback::Failed(panic.to_string())),
            }
        }
        match outcome {
            Ok(_) => engine.handle_success(&job),
            Err(setback) => engine.handle_setback(clock::instant(), &job, setback),
        }
        let goes_on = !has_waited && generation == engine.generation() && runner.has_jobs_for(site);
        if !(goes_on && engine.poll_next_job(&mut job)) {
            return;
        }
        stage = Stage::Begun;
        engine.renew(emission, job.task().role);
    }
}

/// Most emissions have nothing to wait for, and share a lock with the end of their job. If this
/// returns `false`, nothing has changed.
#[inline]
fn send_at_once(engine: &mut LockedEngine, emission: &mut Emission, job: &Job) -> bool {
    let now = engine.recent_time().unwrap_or_else(clock::instant);
    !engine.is_stopped() && engine.try_emission(now, emission, job.run)
}

fn is_for_any_change(job: &Job) -> bool {
    matches!(job.task().kind, TaskKind::Decide(_, None, _))
}

impl Program {
    async fn run(
        &self,
        agent: &Agent,
        job: &Job,
        emission: &Mutex<[Emission; 1]>,
        stage: Stage,
    ) -> Result<Stage, Setback> {
        let (task, name) = (job.task(), agent.name());
        match (&task.kind, &job.system) {
            (TaskKind::Handle(step, instance), Some(system)) => {
                let (protocol, cause) =
                    (&system.protocol.name, instance.bindings(&system.protocol));
                let call = Call::new(&agent.0, system, instance, emission);
                let system = &*system.name;
                let outcome = if stage == Stage::Handled {
                    Box::pin(call.finish(job)).await.map(|()| Stage::Ended)
                } else {
                    let span = tracing::info_span!("handler", agent = name, protocol, system, keys = %cause.keys(), otel.name = Empty);
                    agent.0.place(&span, Operation::Handle, task.role, instance);
                    let handled =
                        self.handle(agent, job, *step, MessageId::of(instance), &call, &span);
                    handled.await.inspect_err(|error| otel::fail(&span, error))
                };
                match outcome {
                    Ok(stage) => Ok(stage),
                    Err(error) if error.is_stale() || call.is_stale() => Err(Setback::Stale),
                    Err(error) => {
                        tracing::error!(agent = name, protocol, system, ?step, cause = %visible(&cause), error = %visible(&error), "a handler failed, and sent nothing");
                        Err(Setback::from(&error))
                    }
                }
            }
            (TaskKind::Decide(trigger, ..) | TaskKind::Reached(trigger, ..), _) => {
                let cause = task.cause();
                let decided: BoxFuture<'_, _> = match trigger.index() {
                    #[cfg(feature = "gateway")]
                    it if it >= self.decision_makers.len() => {
                        Box::pin(client::decide(agent, job, *trigger))
                    }
                    it => Box::pin(self.decision_makers[it].run(agent, job, cause)),
                };
                let span = agent.0.decision_span(job, cause.map(AsRef::as_ref));
                let Err(error) = catch_async(decided).instrument(span.clone()).await else {
                    return Ok(Stage::Ended);
                };
                otel::fail(&span, &error);
                tracing::error!(agent = name, error = %visible(&error), "a decision maker failed, and sent nothing");
                Err(Setback::from(&error))
            }
            _ => Err(Setback::Failed(
                "it is neither a handler nor a decision maker".to_owned(),
            )),
        }
    }

    async fn handle(
        &self,
        #[cfg_attr(not(feature = "gateway"), allow(unused_variables))] agent: &Agent,
        job: &Job,
        step: Step,
        message: MessageId,
        call: &Call<'_>,
        span: &Span,
    ) -> Result<Stage> {
        let role = job.task().role;
        let handlers = self.handlers[role.index()].as_deref();
        match handlers.and_then(|it| it.call(step, message, call)) {
            Some(mut running) => {
                let handled = poll_fn(|cx| {
                    let _entered = span.enter();
                    catch(|| running.as_mut().poll(cx))?
                });
                handled.await?;
            }
            #[cfg(feature = "gateway")]
            None if client::takes_task(agent, role, step, message) => {
                Box::pin(client::handle(agent, job, call).instrument(span.clone())).await?;
                return Ok(Stage::Ended);
            }
            // A stored task may be for a handler that the program has no longer.
            None => {}
        }
        if call.is_plain() {
            return Ok(Stage::Handled);
        }
        // Each enactment that is begun from an opening form has a trace of its own.
        let is_opening = job.task().subject().is_some_and(|it| it.values.is_empty());
        let span = if is_opening {
            Span::none()
        } else {
            span.clone()
        };
        Box::pin(call.finish(job).instrument(span)).await?;
        Ok(Stage::Ended)
    }
}
