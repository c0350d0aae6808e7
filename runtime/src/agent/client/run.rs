//! One run of a client's handler or decision maker, from its job to the commit of its answer.

use std::sync::Mutex;

use tokio::sync::oneshot;

use super::commitments::FoundOwed;
use super::queries::{Found, Source};
use crate::adapter::{Focus, Instance, Reason, Refusal};
use crate::agent::call::Call;
use crate::agent::decision::Decision;
use crate::agent::handle::Agent;
use crate::engine::{
    Cause, DeclaredTrigger, Directory, Job, MessageId, RoleId, Step, Task, TaskKind, TriggerId,
};
use crate::schema::Protocol;
use crate::sync::lock;
use crate::untyped::sender_of;
use crate::value::Value;
use crate::{Error, Result, Stopped};

/// Is told if the messages of an answer are refused.
type Report = Box<dyn FnOnce(&Error) + Send>;

/// A job that waits for a client's answer. If this is dropped, as its gateway ends, the job posts another.
pub struct Run {
    context: Context,
    owed: Option<Box<FoundOwed>>,
    answer: oneshot::Sender<(Answer, Report)>,
}

/// What a run is about.
#[derive(Clone)]
pub struct Context(pub(super) Task);

/// What a client is told of a run.
pub struct Offer {
    /// `on`, `when`, `received`, `sent`, `reached` or `change`.
    pub kind: &'static str,
    /// The place of its handler or trigger in the declaration.
    pub index: usize,
    pub subject: Option<Found>,
    /// In place of a subject, the commitment that has reached its trigger's state.
    pub owed: Option<FoundOwed>,
}

pub enum Answer {
    /// A handler's, in order.
    Messages(Vec<Outgoing>),
    /// A decision maker's.
    Set(Vec<Instance>),
    Failure(Error),
}

/// A message of a handler's, which takes its `in` values from a context.
pub struct Outgoing {
    pub message: usize,
    /// The earlier one whose context that is. Without one, it is that of the run's subject.
    pub after: Option<usize>,
    pub outs: Vec<Value>,
}

impl Run {
    #[must_use]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Whether its job has ended without an answer.
    #[must_use]
    pub fn is_over(&self) -> bool {
        self.answer.is_closed()
    }

    /// Makes it ready to be handed out, or else ends it. While it waited, its form may have been
    /// disabled, its enactment ended, or its handler or trigger left out of a later declaration.
    #[must_use]
    pub fn offer(self, agent: &Agent) -> Option<(Self, Offer)> {
        match self.context.offer(agent, self.owed.as_deref()) {
            _ if self.is_over() => None,
            Ok(Some(offer)) => Some((self, offer)),
            outcome => {
                let answer = outcome.map_or_else(Answer::Failure, |_| Answer::Messages(Vec::new()));
                self.answer(answer, |_| {});
                None
            }
        }
    }

    /// `report` is called if its messages are refused, unless that is because they are stale.
    pub fn answer(self, answer: Answer, report: impl FnOnce(&Error) + Send + 'static) {
        drop(self.answer.send((answer, Box::new(report))));
    }
}

impl Context {
    /// The position of its system, if it is a handler's.
    #[must_use]
    pub fn handler_system(&self) -> Option<usize> {
        matches!(self.0.kind, TaskKind::Handle(..)).then_some(self.0.system.index())
    }

    fn offer(&self, agent: &Agent, owed: Option<&FoundOwed>) -> Result<Option<Offer>> {
        let (task, engine) = (&self.0, agent.0.engine.lock());
        let directory = engine.directory();
        let (kind, index) = match &task.kind {
            _ if engine.is_moot(task) => return Ok(None),
            TaskKind::Handle(step, it) => {
                let declared = directory.declared();
                let index = declared.handler(task.role, *step, MessageId::of(it));
                if index.is_none() && declared.parks(*step) {
                    return Err(Error::permanent(
                        "the program that attached last has no handler for this message; \
                         attach one that has and retry this, or else discard it",
                    ));
                }
                (if *step == Step::On { "on" } else { "when" }, index)
            }
            TaskKind::Decide(trigger, ..) | TaskKind::Reached(trigger, ..) => {
                let kind = match directory[*trigger].cause {
                    Cause::Received(..) => "received",
                    Cause::Sent(..) => "sent",
                    Cause::Reached(..) => "reached",
                    Cause::Change | Cause::Never => "change",
                };
                (kind, Some(declared_trigger(directory, *trigger)?.index))
            }
            TaskKind::Review(_) | TaskKind::Send(..) => return Ok(None),
        };
        let subject = task
            .subject()
            .filter(|_| owed.is_none())
            .map(|it| Found::new(directory, task.role, it.clone()));
        Ok(index.map(|index| Offer {
            kind,
            index,
            subject,
            owed: owed.cloned(),
        }))
    }

    /// What a handler finds, in the context of one of the messages that it has sent so far. Its
    /// form is the only one that it could fill in, and any other source is all that it has seen.
    ///
    /// # Errors
    /// If `after` is not among the messages.
    pub fn look(
        &self,
        agent: &Agent,
        (messages, after): (Vec<Outgoing>, Option<usize>),
        source: Source,
        message: usize,
    ) -> Result<Vec<Found>, Refusal> {
        let (task, shared) = (&self.0, &agent.0);
        let (Some(instance), directory) = (task.subject(), shared.engine.directory()) else {
            return Ok(Vec::new());
        };
        if after.is_some_and(|it| it >= messages.len()) {
            return Err(no_earlier_message());
        }
        let emission = Mutex::new([shared.engine.lock().emission(task.role)]);
        let call = Call::new(shared, &directory[task.system], instance, &emission);
        // If they are refused, so will its answer be, and only then can it be found to be stale.
        let Ok(foci) = stage(&call, &directory[task.system].protocol, messages) else {
            return Ok(Vec::new());
        };
        let focus = after.map_or_else(|| Focus::on(instance), |it| foci[it].clone());
        let found: Vec<_> = call.with(|adapter, draft| match source {
            Source::Forms => {
                let form = adapter.form_at(&focus, draft, message).into_iter();
                form.filter(|it| adapter.is_enabled(it, Some(draft)))
                    .collect()
            }
            _ => adapter
                .context(&focus, Some(draft), |it| it == message)
                .cloned()
                .collect(),
        });
        Ok(found
            .into_iter()
            .map(|it| Found::new(&directory, task.role, it))
            .collect())
    }
}

fn declared_trigger(directory: &Directory, trigger: TriggerId) -> Result<&DeclaredTrigger> {
    let name = &directory[trigger].name;
    let lacks = || Error::permanent(format!("the agent no longer has the trigger `{name}`"));
    directory.declared().trigger(name).ok_or_else(lacks)
}

fn no_earlier_message() -> Refusal {
    let text = "`after` must be the position of an earlier message of the list";
    Refusal::new(Reason::Malformed, "", text.to_owned())
}

/// Returns the context that follows each message.
fn stage(
    call: &Call<'_>,
    protocol: &Protocol,
    messages: Vec<Outgoing>,
) -> Result<Vec<Focus>, Refusal> {
    let (first, mut foci) = (Focus::on(call.instance()), Vec::<Focus>::new());
    for Outgoing {
        message,
        after,
        outs,
    } in messages
    {
        let focus = after
            .map_or(Some(&first), |it| foci.get(it))
            .ok_or_else(no_earlier_message)?;
        let form = call.form_at(focus, message)?;
        let values = form.values.iter().cloned().chain(outs).collect();
        let instance = Instance::new(message, focus.system(), values);
        call.stage(&instance)?;
        foci.push(focus.moved_to(protocol, instance));
    }
    Ok(foci)
}

/// Waits for as long as it takes a client to come, unless the agent is asked to stop.
async fn ask(agent: &Agent, job: &Job, owed: Option<&FoundOwed>) -> Result<(Answer, Report)> {
    loop {
        let ((answer, answered), context) = (oneshot::channel(), Context(job.task().clone()));
        let owed = owed.cloned().map(Box::new);
        agent.0.mailbox.post(
            agent.name(),
            Run {
                context,
                owed,
                answer,
            },
        );
        tokio::select! {
            biased;
            answer = answered => if let Ok(answer) = answer {
                return Ok(answer);
            },
            () = agent.0.engine.stopping() => return Err(Stopped.into()),
        }
    }
}

/// A job that succeeds without an emission leaves its task in the store, for the next start.
fn unless_stopped(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.downcast_ref::<Stopped>().is_some() => Ok(()),
        outcome => outcome,
    }
}

pub(in crate::agent) fn takes_task(
    agent: &Agent,
    role: RoleId,
    step: Step,
    message: MessageId,
) -> bool {
    let engine = agent.0.engine.lock();
    let declared = engine.directory().declared();
    declared.handler(role, step, message).is_some() || declared.parks(step)
}

pub(in crate::agent) async fn handle(agent: &Agent, job: &Job, call: &Call<'_>) -> Result<()> {
    let (messages, report) = match ask(agent, job, None).await {
        Ok((Answer::Messages(messages), report)) => (messages, report),
        Ok((Answer::Set(_), _)) => return Err(Error::new("a handler has answered with a set")),
        Ok((Answer::Failure(error), _)) | Err(error) => return unless_stopped(Err(error)),
    };
    let protocol = agent.0.engine.directory()[job.task().role].protocol.clone();
    let outcome = match stage(call, &protocol, messages) {
        Ok(_) => call.finish(job).await,
        Err(refusal) => Err(refusal.into()),
    };
    if let Err(error) = &outcome
        && !error.is_stale()
    {
        report(error);
    }
    outcome
}

pub(in crate::agent) async fn decide(agent: &Agent, job: &Job, trigger: TriggerId) -> Result<()> {
    let awaits_commit = declared_trigger(&agent.0.engine.directory(), trigger)?.awaits_commit;
    if awaits_commit {
        agent.await_cause(job).await?;
    }
    let owed = agent.owed_for(job.task()).await?.map(FoundOwed::new);
    if matches!(job.task().kind, TaskKind::Reached(..)) && owed.is_none() {
        return agent.pass(job).await;
    }
    let (owed, last_report) = (owed.as_ref(), &Mutex::new(None));
    let decide = |decision: Decision| async move {
        *lock(last_report) = None;
        let (set, report) = match ask(agent, job, owed).await? {
            (Answer::Set(set), report) => (set, report),
            (Answer::Messages(_), report) => (Vec::new(), report),
            (Answer::Failure(error), _) => return Err(error),
        };
        *lock(last_report) = Some(report);
        set.into_iter()
            .try_for_each(|it| decision.add(sender_of(agent, &it)?, [it]))
    };
    let outcome = unless_stopped(agent.decide_for(None, Some(job.run), decide).await);
    if let (Err(error), Some(report)) = (&outcome, lock(last_report).take()) {
        report(error);
    }
    outcome
}
