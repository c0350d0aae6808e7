//! Takes declarations, and hands runs to the clients that poll.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use enact::__private::client::{
    self, Context, Declaration, FoundOwed, HandlerEntry, Mistake, Run, TriggerEntry,
};
use enact::kqml::{Refusal, Request};
use enact::{Json, fresh, json};
use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::{Notify, oneshot};

use super::answers::{self, Answer, Replies};
use super::leases::{Leases, Stranger};
use super::queries::FoundJson;
use crate::kqml::{TopicEntry, write_message};
use crate::operations::{Failure, Operations, STORE_PATIENCE, within};

/// The most triggers or topics of a declaration, and the most runs that a client holds.
pub(super) const MOST_DECLARED: usize = 1000;
pub(super) const MOST_HELD: usize = 10_000;
/// A poll's answer takes no more runs once it has this many, or this many bytes. Other clients then
/// get their share.
const RUNS_A_POLL: usize = 256;
const BYTES_A_POLL: usize = 1 << 20;
/// How often a poll looks for the runs of clients that have gone.
const TICK: Duration = Duration::from_secs(1);
/// How long a KQML message waits for a client to take it.
const REQUEST_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Declare {
    #[serde(default)]
    handlers: Vec<HandlerEntry>,
    #[serde(default)]
    triggers: Vec<TriggerEntry>,
    #[serde(default)]
    topics: Vec<TopicEntry>,
    catch_up: Option<bool>,
}

#[derive(Serialize)]
pub(super) struct Polled {
    runs: Vec<Box<RawValue>>,
    failures: Vec<Json>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    run: u64,
    kind: &'static str,
    index: usize,
    #[serde(flatten)]
    subject: Option<FoundJson<'a>>,
    #[serde(flatten)]
    owed: Option<&'a FoundOwed>,
}

enum Work {
    Task(Run),
    Request {
        /// The topics that it was declared among, and its own topic's position there.
        topic: (Arc<[TopicEntry]>, usize),
        request: Request,
        replies: oneshot::Sender<Replies>,
    },
}

pub(super) struct Dispatcher {
    pub(super) operations: Operations,
    state: Mutex<State>,
    /// Wakes the polls when they may have something to hand out, or room for it.
    changed: Notify,
}

struct State {
    leases: Leases<Work>,
    declaration: Declaration,
    topics: Arc<[TopicEntry]>,
}

impl Dispatcher {
    pub(super) fn new(operations: &Operations) -> Arc<Self> {
        let state = State {
            // With room to count up among the integers that JavaScript keeps exactly.
            leases: Leases::new(fresh::<i64>().unsigned_abs() % (1 << 52)),
            declaration: Declaration::default(),
            topics: Arc::new([]),
        };
        Arc::new(Self {
            operations: operations.clone(),
            state: Mutex::new(state),
            changed: Notify::new(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Leases<Work>) -> T) -> T {
        let outcome = change(&mut self.state().leases);
        self.changed.notify_waiters();
        outcome
    }

    /// Returns the new client's number.
    pub(super) async fn declare(self: &Arc<Self>, declare: Declare) -> Result<u64, Failure> {
        let Declare {
            handlers,
            triggers,
            topics,
            catch_up,
        } = declare;
        if triggers.len().max(topics.len()) > MOST_DECLARED {
            let reason =
                format!("a client has at most {MOST_DECLARED} triggers, and as many topics");
            return Err(Failure::Unreadable(reason));
        }
        self.operations.need_store("a client's handlers")?;
        let declaration = Declaration {
            handlers,
            triggers,
            has_topics: !topics.is_empty(),
        };
        let announce = || {
            self.follow(&declaration, &topics);
            self.change(|it| it.add_client(Instant::now()))
        };
        let declaring = client::declare(
            self.operations.agent(),
            &declaration,
            catch_up.unwrap_or(true),
            announce,
        );
        let failure = |error: enact::Error| match error.downcast_ref::<Mistake>() {
            Some(mistake) => Failure::unreadable(mistake),
            None => error.into(),
        };
        let id = within(2 * STORE_PATIENCE, declaring.map(|it| it.map_err(failure))).await?;
        self.end_undeclared_runs();
        Ok(id)
    }

    /// A poll would end them too, but after a withdrawal there is none.
    fn end_undeclared_runs(&self) {
        let agent = self.operations.agent();
        let arrived =
            tokio::task::unconstrained(client::next_runs(agent, usize::MAX)).now_or_never();
        self.change(|leases| {
            for run in arrived.into_iter().flatten() {
                leases.add(Work::Task(run));
            }
            leases.retain_waiting(|work| match work {
                Work::Task(task) => task.offer(agent).map(|it| Work::Task(it.0)),
                request @ Work::Request { .. } => Some(request),
            });
        });
    }

    /// A run's `index` means nothing to a client that has declared something else.
    fn follow(self: &Arc<Self>, declaration: &Declaration, topics: &[TopicEntry]) {
        let mut state = self.state();
        if state.declaration == *declaration && *state.topics == *topics {
            return;
        }
        state.leases.replace_clients();
        (state.declaration, state.topics) = (declaration.clone(), topics.into());
        let (this, topics) = (Arc::downgrade(self), state.topics.clone());
        let router = self.operations.agent().router();
        client::serve_topics(
            router,
            topics.iter().map(TopicEntry::topic).collect(),
            move |index, request| serve(this.clone(), (topics.clone(), index), request),
        );
    }

    /// Waits until there is something for the client, which has room for `limit` runs in all.
    pub(super) async fn poll(
        &self,
        id: u64,
        running: &[u64],
        limit: usize,
        wait: Duration,
    ) -> Result<Polled, Failure> {
        let (agent, deadline) = (self.operations.agent(), Instant::now() + wait);
        self.change(|it| it.begin_poll(id, running))?;
        let mut poll = OpenPoll {
            dispatcher: self,
            id,
            is_answered: false,
        };
        let mut arrived = Vec::new();
        loop {
            let (changed, now) = (self.changed.notified(), Instant::now());
            let (polled, room) = self.take(now, id, limit, arrived)?;
            client::note_presence(agent);
            if !polled.runs.is_empty() || !polled.failures.is_empty() || now >= deadline {
                poll.is_answered = true;
                return Ok(polled);
            }
            arrived = tokio::select! {
                biased;
                () = agent.stopped() => return Err(stopped()),
                runs = client::next_runs(agent, room), if room > 0 => runs,
                () = changed => Vec::new(),
                () = tokio::time::sleep(TICK.min(deadline - now)) => Vec::new(),
            };
        }
    }

    /// Returns what there is for a client, and how many more runs this poll could take.
    fn take(
        &self,
        now: Instant,
        id: u64,
        limit: usize,
        arrived: Vec<Run>,
    ) -> Result<(Polled, usize), Stranger> {
        let (agent, state) = (self.operations.agent(), &mut *self.state());
        let State { leases, topics, .. } = state;
        leases.expire(now);
        let room = leases
            .held(id)
            .map(|held| limit.saturating_sub(held).min(RUNS_A_POLL));
        let wanted = room
            .as_ref()
            .map_or(0, |it| it.saturating_sub(arrived.len()));
        let more = client::next_runs(agent, wanted).now_or_never();
        for run in arrived.into_iter().chain(more.into_iter().flatten()) {
            leases.add(Work::Task(run));
        }
        let offer = |run, work| match work {
            Work::Task(task) => {
                let (task, offer) = task.offer(agent)?;
                let (kind, index, subject) = (offer.kind, offer.index, offer.subject.as_ref());
                let json = RunJson {
                    run,
                    kind,
                    index,
                    subject: subject.map(FoundJson::new),
                    owed: offer.owed.as_ref(),
                };
                Some((Work::Task(task), to_raw_value(&json).ok()?))
            }
            Work::Request {
                ref topic,
                ref request,
                ..
            } if topic.0 == *topics => {
                let request = write_message(request.message());
                let json =
                    json!({"run": run, "kind": "kqml", "index": topic.1, "request": request});
                Some((work, to_raw_value(&json).ok()?))
            }
            Work::Request { .. } => None,
        };
        let (room, mut runs, mut bytes) = (room?, Vec::new(), 0);
        while runs.len() < room
            && bytes < BYTES_A_POLL
            && let Some(run) = leases.hand_out(id, offer)
        {
            bytes += run.get().len();
            runs.push(run);
        }
        let failures = leases.take_failures(id).into_iter();
        let failures = failures.map(|(run, error)| json!({"run": run, "error": error}));
        Ok((
            Polled {
                runs,
                failures: failures.collect(),
            },
            room,
        ))
    }

    /// An answer to a run that has ended is ignored. One that cannot be read fails its run.
    pub(super) fn answer(self: &Arc<Self>, id: u64, answers: Vec<Answer>) {
        let works: Vec<_> =
            self.change(|leases| answers.iter().map(|it| leases.remove(it.run)).collect());
        for (answer, work) in answers.into_iter().zip(works) {
            let (this, run) = (self.clone(), answer.run);
            let report = move |error: &dyn std::fmt::Display| {
                let error = format!("the agent has refused a run's messages: {error}");
                this.change(|it| it.add_failure(id, run, error));
            };
            match work {
                Some(Work::Task(task)) => {
                    let read = answers::for_task(&self.operations, task.context(), answer);
                    let read = read.inspect_err(|it| report(it));
                    let read = read.unwrap_or_else(|it| client::Answer::Failure(it.into()));
                    task.answer(read, move |error| report(error));
                }
                Some(Work::Request { replies, .. }) => {
                    let read = answers::for_request(answer).inspect_err(|it| report(it));
                    drop(replies.send(read.ok().flatten()));
                }
                None => {}
            }
        }
    }

    pub(super) fn context(&self, run: u64) -> Result<Context, Failure> {
        match self.state().leases.get(run) {
            Some(Work::Task(task)) => Ok(task.context().clone()),
            _ => Err(Failure::NotFound(format!("the run {run} has ended"))),
        }
    }
}

pub(super) fn stopped() -> Failure {
    Failure::Unavailable("the agent has been shut down".to_owned())
}

/// Has a client handle a KQML message. Nothing of that is stored, and it is tried once.
async fn serve(
    dispatcher: Weak<Dispatcher>,
    topic: (Arc<[TopicEntry]>, usize),
    request: Request,
) -> Result<(), Refusal> {
    let absent = || Refusal::sorry("the program that handles this is away");
    let (dispatcher, (replies, mut answered)) =
        (dispatcher.upgrade().ok_or_else(absent)?, oneshot::channel());
    let work = Work::Request {
        topic,
        request: request.clone(),
        replies,
    };
    let run = dispatcher.change(|it| it.add(work));
    let replies = loop {
        if let Ok(replies) = tokio::time::timeout(REQUEST_PATIENCE, &mut answered).await {
            break replies.map_err(|_| absent())?;
        }
        dispatcher.change(|leases| {
            leases.expire(Instant::now());
            drop(leases.is_waiting(run).then(|| leases.remove(run)));
        });
    };
    for reply in replies.ok_or_else(|| Refusal::error("the handler failed"))? {
        request.answer(reply).await?;
    }
    Ok(())
}

/// Ends a poll, even if its connection breaks and its future is dropped.
struct OpenPoll<'a> {
    dispatcher: &'a Dispatcher,
    id: u64,
    is_answered: bool,
}

impl Drop for OpenPoll<'_> {
    fn drop(&mut self) {
        client::note_presence(self.dispatcher.operations.agent());
        (self.dispatcher).change(|it| it.end_poll(Instant::now(), self.id, self.is_answered));
    }
}

impl From<Stranger> for Failure {
    fn from(stranger: Stranger) -> Self {
        match stranger {
            Stranger::Unknown => Self::NotFound(
                "the agent does not know this client; declare its handlers again".to_owned(),
            ),
            Stranger::Replaced => {
                Self::rejected("another client has since declared other handlers for this agent")
            }
        }
    }
}
