//! Decides where the engine's jobs run.
//!
//! Quick ones run on the driver's task. Slow ones go to *workers*, as many as the runtime has threads,
//! each of which takes one job after another from the engine. Workers are in tokio's blocking pool,
//! since a task that computes can keep the whole runtime from seeing its sockets and timers. A job
//! that has to wait becomes a task of its own, wherever it began.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::jobs::{self, Program, Runner, Site};
use crate::agent::handle::Agent;
use crate::clock;
use crate::engine::{CommitWait, Engine};

/// How long workers' results gather before they are committed. A turn, a commit and a packet for
/// each would take much of what the workers gain.
const GATHERING: Duration = Duration::from_millis(1);

/// A job that has to wait, with the engine's generation when it began.
type Unfinished = (u64, BoxFuture<'static, ()>);

pub(super) struct Dispatch {
    runner: Arc<Runner>,
    threads: usize,
    workers: JoinSet<Option<Unfinished>>,
    waiting: JoinSet<()>,
    gathers_until: Option<Instant>,
}

impl Dispatch {
    pub(super) fn new(agent: Agent, program: Program) -> Self {
        let threads = Handle::current().metrics().num_workers();
        Self {
            runner: Arc::new(Runner::new(agent, program, threads > 1)),
            threads,
            workers: JoinSet::new(),
            waiting: JoinSet::new(),
            gathers_until: None,
        }
    }

    /// Whether [`run`](Self::run) would start a job.
    pub(super) fn can_start(&self, engine: &Engine) -> bool {
        engine.has_jobs()
            && (self.workers.len() < self.threads || self.runner.site() == Site::Driver)
    }

    /// Until then, the driver need not be woken by a change to the engine.
    pub(super) fn gathers_until(&self) -> Option<Instant> {
        self.gathers_until
    }

    /// Starts every job that there is a place for. The driver is woken when a worker ends.
    pub(super) fn run(&mut self, cx: &mut Context<'_>) {
        while self.waiting.try_join_next().is_some() {}
        loop {
            self.collect_workers(cx);
            let runner = self.runner.clone();
            let mut engine = self.runner.engine().lock();
            if !self.can_start(&engine) {
                let (wait, until) = self.commit_wait();
                engine.set_commit_wait(wait);
                self.gathers_until = until;
                return engine.mark_seen();
            }
            let (site, generation) = (runner.site(), engine.generation());
            let Some(job) = engine.poll_job() else {
                continue;
            };
            let emission = engine.emission(job.task().role);
            drop(engine);
            let jobs = jobs::run(runner, job, emission, site).boxed();
            if site == Site::Worker {
                (self.workers).spawn_blocking(move || begin(jobs).map(|it| (generation, it)));
            } else if let Some(rest) = begin(jobs) {
                self.waiting.spawn(rest);
            }
        }
    }

    fn collect_workers(&mut self, cx: &mut Context<'_>) {
        while let Poll::Ready(Some(ended)) = self.workers.poll_join_next(cx) {
            match ended {
                Ok(Some((generation, rest)))
                    if self.runner.engine().lock().generation() == generation =>
                {
                    self.waiting.spawn(rest);
                }
                // The user's panics have been caught, so this is a fault of the agent's own.
                Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
                _ => {}
            }
        }
    }

    /// While there are workers, a time of gathering alternates with a turn that may commit.
    fn commit_wait(&self) -> (CommitWait, Option<Instant>) {
        match self.gathers_until {
            _ if self.workers.is_empty() => (CommitWait::ForJobs, None),
            Some(end) if end <= clock::instant() => (CommitWait::Never, None),
            Some(end) => (CommitWait::Always, Some(end)),
            None => (CommitWait::Always, Some(clock::instant() + GATHERING)),
        }
    }

    /// Ends the jobs of an engine that has been reset. A worker's ends when it comes back.
    pub(super) fn abort(&mut self) {
        self.waiting.abort_all();
    }

    /// A worker cannot be interrupted, and is not waited for. It takes no further job.
    pub(super) async fn shutdown(&mut self) {
        self.runner.close();
        self.workers.detach_all();
        self.waiting.shutdown().await;
    }
}

impl Drop for Dispatch {
    fn drop(&mut self) {
        self.runner.close();
    }
}

/// Runs jobs on this thread until one has to wait, and returns the rest of that one.
fn begin(mut jobs: BoxFuture<'static, ()>) -> Option<BoxFuture<'static, ()>> {
    jobs.as_mut().now_or_never().is_none().then_some(jobs)
}
