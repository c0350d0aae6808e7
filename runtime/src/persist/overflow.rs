//! Reads back the messages that waited in the store while a member's backlog was full.

use tokio::time::sleep;

use super::records;
use super::stored::{PAUSE, Stored};
use crate::engine::{Engine, Refill, Task, TaskId};
use crate::store::notes::{self, Note, TaskNote};
use crate::{Result, clock};

/// Ends when the agent has stopped.
pub(super) async fn serve(stored: &Stored) {
    loop {
        let refill = stored.engine.next(Engine::poll_refill).await;
        // The newest may still be on their way to the store.
        if stored.engine.committed().await.is_err() {
            return;
        }
        let tasks = match read(stored, &refill).await {
            Ok(tasks) => tasks,
            Err(error) => {
                stored.log(&error, "the store cannot be read");
                sleep(PAUSE).await;
                Vec::new()
            }
        };
        let usable = tasks.iter().filter_map(|(_, task)| task.as_ref());
        let traces = stored.recall(usable.filter_map(|it| Some((it.role, it.subject()?))));
        let (traces, mut engine) = (traces.await, stored.engine.update());
        engine.restore_traces(traces);
        engine.handle_refill(clock::instant(), &refill, tasks);
    }
}

async fn read(stored: &Stored, refill: &Refill) -> Result<Vec<(TaskId, Option<Task>)>> {
    let mut tasks = Vec::new();
    for &id in &refill.tasks {
        let note = TaskNote::get(&*stored.store, &notes::numbered(id.0)).await?;
        let task = note.and_then(|it| records::usable_task(&stored.engine.directory(), id.0, &it));
        tasks.push((id, task.map(|(task, _)| task)));
    }
    Ok(tasks)
}
