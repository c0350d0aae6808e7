//! Lends the store's transaction to one handler or decision maker at a time, for its own SQL.
//!
//! The borrower sends steps, and the persistence carries them out. That one also makes the
//! emission, so no timeout or cancellation can come between the SQL and the messages.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::engine::SqlEmission;
use crate::store::{Answer, Statement, Transaction};
use crate::sync::lock;
use crate::text::excerpt;
use crate::{Error, Result, Stopped};

/// Those that wait for the transaction. Each is a run in progress, which bounds them.
pub(crate) struct Borrowers {
    line: Mutex<VecDeque<Borrower>>,
    /// How long each may keep it.
    limit: Duration,
}

/// How a loan has ended: with a commit, or with the reason why not.
type Outcome = Arc<OnceLock<Result<(), String>>>;

enum Step {
    Run(Statement, oneshot::Sender<Result<Answer>>),
    Commit(SqlEmission, oneshot::Sender<(Result<usize>, SqlEmission)>),
}

/// The borrower's end. Dropping it rolls back.
pub(crate) struct Loan {
    /// Each step has a caller that waits for it.
    steps: mpsc::UnboundedSender<Step>,
    outcome: Outcome,
}

/// The persistence's end.
pub(super) struct Borrower {
    steps: mpsc::UnboundedReceiver<Step>,
    outcome: Outcome,
    limit: Duration,
}

/// A borrower that has run all its statements, and waits for its commit.
pub(super) struct Closing {
    pub(super) set: SqlEmission,
    reply: oneshot::Sender<(Result<usize>, SqlEmission)>,
    borrower: Borrower,
}

impl Borrowers {
    pub(super) fn new(limit: Duration) -> Self {
        let line = Mutex::default();
        Self { line, limit }
    }

    pub(super) fn join(&self) -> Loan {
        let ((sender, steps), outcome) = (mpsc::unbounded_channel(), Outcome::default());
        lock(&self.line).push_back(Borrower {
            steps,
            outcome: outcome.clone(),
            limit: self.limit,
        });
        Loan {
            steps: sender,
            outcome,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.line).is_empty()
    }

    pub(super) fn next(&self) -> Option<Borrower> {
        let mut line = lock(&self.line);
        std::iter::from_fn(|| line.pop_front()).find(|it| !it.steps.is_closed())
    }
}

impl Loan {
    pub(crate) fn is_over(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub(crate) fn is_committed(&self) -> bool {
        matches!(self.outcome.get(), Some(Ok(())))
    }

    pub(crate) async fn run(&self, statement: Statement) -> Result<Answer> {
        self.ask(|reply| Step::Run(statement, reply)).await?
    }

    /// Returns how many messages were sent, once they are in the store, and gives the set back.
    pub(crate) async fn commit(&self, set: SqlEmission) -> Result<(Result<usize>, SqlEmission)> {
        self.ask(|reply| Step::Commit(set, reply)).await
    }

    async fn ask<T>(&self, step: impl FnOnce(oneshot::Sender<T>) -> Step) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        _ = self.steps.send(step(reply));
        answer.await.map_err(|_| match self.outcome.get() {
            Some(Ok(())) => Error::new("the decision has been committed"),
            Some(Err(why)) => Error::new(why.clone()),
            None => Stopped.into(),
        })
    }
}

impl Borrower {
    /// Runs its statements. If it does not then ask to commit, they are to be rolled back.
    pub(super) async fn serve(mut self, transaction: &mut dyn Transaction) -> Option<Closing> {
        let (deadline, limit) = (Instant::now() + self.limit, self.limit);
        let late = || {
            format!(
                "it kept the store's transaction for more than {limit:?} (`transaction_seconds`); \
                 after its first statement, a run must wait for nothing else, not even the agent"
            )
        };
        loop {
            let step = timeout_at(deadline, self.steps.recv()).await.ok();
            match step.filter(|_| Instant::now() < deadline) {
                None => break self.refuse(late()),
                Some(None) => break,
                Some(Some(Step::Run(statement, reply))) => {
                    let text = statement.text;
                    match transaction.run(statement, deadline - Instant::now()).await {
                        Ok(answer) => drop(reply.send(Ok(answer))),
                        Err(_) if deadline <= Instant::now() => break self.refuse(late()),
                        Err(error) => break self.refuse(failure(text, &error)),
                    }
                }
                Some(Some(Step::Commit(set, reply))) => match transaction.end_statements().await {
                    Ok(()) => {
                        let borrower = self;
                        return Some(Closing {
                            set,
                            reply,
                            borrower,
                        });
                    }
                    Err(error) => {
                        break self.refuse(format!("its SQL cannot be committed: {error}"));
                    }
                },
            }
        }
        None
    }

    /// Each of its steps, now or later, fails for this reason.
    pub(super) fn refuse(self, why: String) {
        _ = self.outcome.set(Err(why));
    }
}

impl Closing {
    pub(super) fn conclude(self, sent: Result<usize>) {
        let outcome = sent.as_ref().map(drop).map_err(Error::to_string);
        _ = self.borrower.outcome.set(outcome);
        _ = self.reply.send((sent, self.set));
    }
}

/// Runs the statements that an agent starts with.
pub(super) async fn run_all(
    transaction: &mut dyn Transaction,
    statements: &[Statement],
) -> Result<()> {
    /// Long, since they may fill or index a large table.
    const LIMIT: Duration = Duration::from_hours(1);
    for statement in statements {
        let answer = transaction.run(statement.clone(), LIMIT).await;
        answer.map_err(|error| Error::new(failure(statement.text, &error)))?;
    }
    transaction.end_statements().await
}

fn failure(statement: &str, error: &Error) -> String {
    format!("`{}` failed: {error}", excerpt(&statement.trim()))
}
