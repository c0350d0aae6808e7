//! The agent's one task. It gives the engine what happens, and does what the engine asks.
//!
//! A turn never waits. The store's work is a future that each turn polls, so packets are read and
//! handlers run while a commit syncs.

mod alarm;
mod audience;
mod delayed_acks;
mod dispatch;
mod intake;
mod jobs;
#[cfg(feature = "metrics")]
mod metrics;
mod pace;
mod packets;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use self::alarm::Alarm;
pub(super) use self::audience::{Audience, Listener};
use self::dispatch::Dispatch;
use self::intake::Intake;
pub(super) use self::jobs::Program;
use self::packets::Packets;
use super::handle::Agent;
use crate::clock;
use crate::engine::{Engine, Output, WaiterId};
use crate::panics::catch_async;
use crate::persist::{self, Persistence};
use crate::text::one_line;
use crate::wire::Answer;

/// How many packets one turn takes, however few messages they hold.
const PACKETS_A_TURN: usize = 64;
/// While packets are waiting, turns follow one another for this long before other tasks run. Letting
/// them costs a system call and, with several threads, often a move to another.
const SLICE: Duration = Duration::from_micros(500);
/// It also ends after so many, since a test may have paused the clock.
const TURNS_A_SLICE: usize = 8;
/// How long shutting down waits for handlers, and then for acknowledgements.
const WORK_GRACE: Duration = Duration::from_secs(5);
const ANSWER_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Driver {
    agent: Agent,
    /// [`Persistence::serve`], until the agent stops.
    persistence: Option<BoxFuture<'static, ()>>,
    jobs: Dispatch,
    intake: Intake,
    packets: Packets,
    audience: Audience,
    alarm: Alarm,
    /// Whether the last turn has left packets for the next to read.
    is_behind: bool,
    /// These are empty between turns, and kept for their room.
    outputs: Vec<Output>,
    answers: Vec<Answer>,
    woken: Vec<WaiterId>,
    #[cfg(feature = "metrics")]
    metrics: metrics::Metrics,
}

impl Driver {
    pub(super) fn new(
        agent: Agent,
        persistence: Arc<dyn Persistence>,
        program: Program,
        audience: Audience,
    ) -> Self {
        Self {
            persistence: Some(persistence.serve(agent.0.router.clone())),
            jobs: Dispatch::new(agent.clone(), program),
            intake: Intake::default(),
            packets: Packets::default(),
            audience,
            alarm: Alarm::default(),
            is_behind: false,
            outputs: Vec::new(),
            answers: Vec::new(),
            woken: Vec::new(),
            #[cfg(feature = "metrics")]
            metrics: metrics::Metrics::new(&agent.0.name),
            agent,
        }
    }

    pub(super) fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The `services` are the user's timers and streams, which end with it.
    pub(super) async fn run(mut self, services: JoinSet<()>) {
        let shared = self.agent.0.clone();
        let work = catch_async(self.work(services).map(Ok));
        tokio::select! {
            biased;
            () = shared.crash.notified() => return,
            outcome = work => if let Err(error) = outcome {
                shared.fail(&error, "the agent has stopped, after a fault of its own");
                shared.engine.begin_stopping();
            },
        }
        self.jobs.shutdown().await;
        self.persistence = None;
        if let Some(stored) = shared
            .persistence()
            .ok()
            .as_ref()
            .and_then(|it| it.stored())
        {
            persist::finish(stored).await;
        }
        // The router hears the facilitator's farewell only if the endpoint is still read.
        let mut closed = std::pin::pin!(shared.router.close());
        loop {
            tokio::select! {
                biased;
                () = &mut closed => break,
                event = shared.endpoint.receive() => { self.intake.take(&shared, event); }
            }
            tokio::task::coop::consume_budget().await;
        }
        self.intake.give_back_all();
        shared.endpoint.close().await;
    }

    /// Takes turns until the agent is asked to stop, and has then finished or run out of time.
    async fn work(&mut self, mut services: JoinSet<()>) {
        let shared = self.agent.0.clone();
        let is_done = |it: &Engine| it.is_stopping() && !it.is_working() && !shared.is_deciding();
        let is_finished = tokio::select! {
            biased;
            () = shared.engine.stopping().then(|()| sleep(WORK_GRACE)) => false,
            () = self.turn_until(is_done) => true,
        };
        services.shutdown().await;
        let is_answered = |it: &Engine| !it.has_unanswered() && !it.is_working();
        if !is_finished {
            tracing::warn!(
                agent = &*shared.name,
                "shut down with work unfinished, which goes on at the next start only if the agent has a store"
            );
        } else if (timeout(ANSWER_GRACE, self.turn_until(is_answered)).await).is_err() {
            tracing::warn!(
                agent = &*shared.name,
                "shut down with messages unacknowledged, which are sent again at the next start only if the agent has a store"
            );
        }
    }

    async fn turn_until(&mut self, is_done: impl Fn(&Engine) -> bool) {
        let (mut began, mut turns) = (clock::instant(), 0);
        while !poll_fn(|cx| self.turn(cx, &is_done)).await {
            turns += 1;
            if !self.is_behind || turns == TURNS_A_SLICE || clock::instant() >= began + SLICE {
                tokio::task::yield_now().await;
                (began, turns) = (clock::instant(), 0);
            }
        }
    }

    /// It is ready if it `is_done`, or with `false` if there is more to do at once.
    fn turn(&mut self, cx: &mut Context<'_>, is_done: impl Fn(&Engine) -> bool) -> Poll<bool> {
        let (is_observed, now) = (self.audience.wants_events(), clock::instant());
        let is_syncing = {
            let mut engine = self.agent.0.engine.lock();
            engine.mark_seen();
            engine.set_observed(is_observed);
            engine.handle_timeout(now);
            engine.is_syncing()
        };
        if is_syncing {
            // If the commit has ended, peers can work on its messages during this turn.
            self.serve_engine(cx);
            self.flush();
        }
        let has_unread = self.receive(cx);
        self.serve_engine(cx);
        self.jobs.run(cx);
        self.serve_engine(cx);
        self.flush();

        let (shared, delayed) = (&self.agent.0, self.packets.next_due());
        let mut engine = shared.engine.lock();
        let gathering = self.jobs.gathers_until();
        self.is_behind = has_unread && engine.wants_packets();
        let is_busy = (gathering.is_none() && !engine.sleep(cx.waker()))
            || self.jobs.can_start(&engine)
            || engine.has_outputs()
            || engine.has_transmits()
            || self.is_behind;
        if !is_busy && delayed.is_none() && engine.is_idle() && !shared.is_deciding() {
            shared.idle.notify_waiters();
        }
        let is_done = delayed.is_none() && is_done(&engine);
        let (due, shuns_work) = (engine.poll_timeout(), engine.shuns_work());
        drop(engine);
        shared.endpoint.set_paused(shuns_work);
        #[cfg(feature = "metrics")]
        self.metrics.publish(&self.agent.counts());
        if is_done || is_busy {
            return Poll::Ready(is_done);
        }
        let due = [due, delayed, gathering].into_iter().flatten().min();
        self.alarm.poll_until(due, cx).map(|()| false)
    }

    /// Returns whether it may have left packets unread.
    fn receive(&mut self, cx: &mut Context<'_>) -> bool {
        let shared = &self.agent.0;
        let mut wants_more = shared.engine.lock().wants_packets();
        for _ in 0..PACKETS_A_TURN {
            match wants_more.then(|| shared.endpoint.poll_receive(cx)) {
                Some(Poll::Ready(event)) => wants_more = self.intake.take(shared, event),
                Some(Poll::Pending) => return false,
                None => break,
            }
        }
        true
    }

    fn serve_engine(&mut self, cx: &mut Context<'_>) {
        self.persistence.take_if(|it| it.poll_unpin(cx).is_ready());
    }

    /// Tells observers, sends, and then wakes, so that a caller who wakes finds all of that done.
    fn flush(&mut self) {
        let shared = &self.agent.0;
        let directory = {
            let mut engine = shared.engine.lock();
            engine.poll_outputs(&mut self.outputs);
            engine.directory().clone()
        };
        for output in self.outputs.drain(..) {
            match output {
                Output::Answer(answer) => {
                    (answer.packet_to_resend()).inspect(|it| it.receipt.decline());
                    self.answers.push(answer);
                }
                Output::Event(event) => self.audience.tell(shared, &directory, &event),
                Output::Wake(waiter) => self.woken.push(waiter),
                Output::Receipt(id, is_confirmed) => self.intake.settle(id, is_confirmed),
                Output::Disconnect(peer) => {
                    tracing::warn!(agent = &*shared.name, %peer, "a connection answers nothing, and is replaced");
                    shared.endpoint.disconnect(&peer);
                }
                Output::Reset => {
                    self.jobs.abort();
                    self.intake.give_back_all();
                }
                Output::Rejected(rejection) => {
                    #[cfg(feature = "metrics")]
                    metrics::count_rejection(&shared.name, rejection.refusal.reason());
                    self.audience.log_rejection(shared, &directory, &rejection);
                }
                Output::Forgotten(peer) => self.intake.forget(peer),
                Output::Lagging(peer, lag) => self.audience.log_lag(&directory, peer, lag),
                Output::Discarded(discarded) => {
                    let (name, count) = (one_line(&discarded.0), discarded.1);
                    tracing::warn!(
                        agent = &*shared.name,
                        count,
                        "`{name}` has been removed, and its unsent messages and other work are discarded"
                    );
                }
                Output::Parked(task) => self.audience.tell_parked(&directory, &task),
            }
        }
        drop(directory);
        self.packets.add_answers(&shared.name, &self.answers);

        let (now, mut engine) = (clock::instant(), shared.engine.lock());
        engine.poll_transmit(now, |message| self.packets.add_message(&message));
        let signals = self.woken.drain(..).filter_map(|id| engine.take_signal(id));
        let (signals, generation) = (signals.collect::<Vec<_>>(), engine.generation());
        drop(engine);
        self.packets.send(shared, now);
        // Not sooner, since an answer keeps its way back open.
        self.answers.clear();
        for signal in signals {
            _ = signal.send(generation);
        }
    }
}

/// However the driver ends, the store is let go, and so are those who wait on the agent.
impl Drop for Driver {
    fn drop(&mut self) {
        self.persistence = None;
        self.agent.0.close();
    }
}
