//! Sends a set of messages, and keeps the answer to the request that asked for it.

use super::decision_for;
use crate::Result;
use crate::adapter::Instance;
use crate::agent::Agent;
use crate::engine::Engine;
use crate::persist::answers::{self, Answer};

/// Does what [`emit`](super::emit) does, and calls `answer` with its number at the moment when the
/// set enters the history. What that returns is kept by the same commit.
///
/// # Errors
/// As for `emit`.
pub async fn emit_answering(
    agent: &Agent,
    set: &[Instance],
    answer: impl Fn(usize) -> Option<Answer>,
) -> Result<usize> {
    let keep = |engine: &mut Engine, new| {
        if let Some(answer) = answer(new) {
            answers::keep(engine, &answer, set);
        }
    };
    decision_for(agent, set.to_vec())?.send_durably(keep).await
}

/// Keeps the answer to a request that has sent nothing.
///
/// # Errors
/// If the agent has stopped.
pub async fn keep_answer(agent: &Agent, answer: &Answer) -> Result<()> {
    let engine = &agent.0.engine;
    let attempt = || async {
        answers::keep(&mut engine.update(), answer, &[]);
        Ok(())
    };
    engine.durably(attempt).await
}

/// The answer that is kept under a name, once all that has happened so far is in the store.
///
/// # Errors
/// If the agent has stopped, or the store cannot be read.
pub async fn kept_answer(agent: &Agent, name: &str) -> Result<Option<Answer>> {
    match agent.0.persistence()?.stored() {
        Some(stored) => answers::find(stored, name).await,
        None => Ok(None),
    }
}

/// If other replicas may answer the same requests, when today began, in milliseconds since 1970.
///
/// # Errors
/// If the agent has stopped.
pub fn shared_day(agent: &Agent) -> Result<Option<u64>> {
    Ok(agent
        .0
        .persistence()?
        .stored()
        .and_then(answers::shared_day))
}

/// A recipient of the set that has so many messages unanswered that sending it must wait.
#[must_use]
pub fn congested_peer(agent: &Agent, set: &[Instance]) -> Option<String> {
    let mut engine = agent.0.engine.lock();
    let peer = engine.congested_peer(set)?;
    Some(engine.directory()[peer].name.to_string())
}
