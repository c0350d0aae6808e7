//! Runs the engine's jobs, which are the user's handlers and decision makers.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use futures_util::future::BoxFuture;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::agent::call::Call;
#[cfg(feature = "gateway")]
use crate::agent::client;
use crate::agent::decision::TriggeredDecision;
use crate::agent::handle::Agent;
use crate::agent::handlers::Handlers;
use crate::agent::otel;
use crate::agent::spans::Operation;
use crate::engine::{Emission, Engine, Job, MessageId, Setback, Step, TaskKind};
use crate::panics::{catch, catch_async};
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

/// Runs one job after another, up to and including the first that has to wait. The driver polls
/// this itself, and spawns it only then, since most handlers never wait.
pub(super) async fn run(program: Arc<Program>, agent: Agent) {
    let begin = |engine: &mut Engine| {
        let job = engine.poll_job()?;
        let role = job.task().role;
        Some((job, engine.emission(role)))
    };
    let (engine, mut has_waited) = (&agent.0.engine, false);
    let mut next = begin(&mut engine.lock());
    while let Some((job, emission)) = next {
        let outcome = {
            // The handler's own panic is caught, and logged, further in. This is for its error's text.
            let mut running = pin!(program.run(&agent, &job, emission));
            let outcome = poll_fn(|cx| {
                let poll = engine.as_job(job.run, || catch(|| running.as_mut().poll(cx)));
                has_waited |= matches!(poll, Ok(Poll::Pending));
                poll.unwrap_or_else(|panic| Poll::Ready(Err(Setback::Failed(panic.to_string()))))
            });
            outcome.await
        };
        let mut engine = engine.update();
        match outcome {
            Ok(()) => engine.handle_success(job),
            Err(setback) => engine.handle_setback(clock::instant(), job, setback),
        }
        if has_waited {
            return;
        }
        next = begin(&mut engine);
    }
}

impl Program {
    async fn run(&self, agent: &Agent, job: &Job, emission: Emission) -> Result<(), Setback> {
        let (task, name) = (job.task(), agent.name());
        match (&task.kind, &job.system) {
            (TaskKind::Handle(step, instance), Some(system)) => {
                let (protocol, cause) =
                    (&system.protocol.name, instance.bindings(&system.protocol));
                let call = Call::new(&agent.0, system, instance, emission);
                let system = &*system.name;
                let span = tracing::info_span!("handler", agent = name, protocol, system, keys = %cause.keys(), otel.name = Empty);
                agent.0.place(&span, Operation::Handle, task.role, instance);
                match self
                    .handle(agent, job, *step, MessageId::of(instance), &call, &span)
                    .await
                    .inspect_err(|error| otel::fail(&span, error))
                {
                    Ok(()) => Ok(()),
                    Err(error) if error.is_stale() || call.is_stale() => Err(Setback::Stale),
                    Err(error) => {
                        tracing::error!(agent = name, protocol, system, ?step, cause = %visible(&cause), error = %visible(&error), "a handler failed, and sent nothing");
                        Err(Setback::from(&error))
                    }
                }
            }
            (TaskKind::Decide(trigger, _, cause), _) => {
                let decided: BoxFuture<'_, _> = match trigger.index() {
                    #[cfg(feature = "gateway")]
                    it if it >= self.decision_makers.len() => {
                        Box::pin(client::decide(agent, job, *trigger))
                    }
                    it => Box::pin(self.decision_makers[it].run(agent, job, cause.as_ref())),
                };
                let span = agent.0.decision_span(job, cause.as_deref());
                let Err(error) = catch_async(decided).instrument(span.clone()).await else {
                    return Ok(());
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
    ) -> Result<()> {
        let role = job.task().role;
        let handlers = self.handlers[role.index()].as_deref();
        match handlers.and_then(|it| it.call(step, message, call)) {
            Some(running) => catch_async(running).instrument(span.clone()).await?,
            #[cfg(feature = "gateway")]
            None if client::has_handler(agent, role, step, message) => {
                return Box::pin(client::handle(agent, job, call).instrument(span.clone())).await;
            }
            // A stored task may be for a handler that the program has no longer.
            None => {}
        }
        // Each enactment that is begun from an opening form has a trace of its own.
        let is_opening = job.task().subject().is_some_and(|it| it.values.is_empty());
        let span = if is_opening {
            Span::none()
        } else {
            span.clone()
        };
        call.finish(job).instrument(span).await
    }
}
