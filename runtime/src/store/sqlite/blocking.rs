//! SQLite's calls block, so they run on tokio's threads for such work.

use std::any::Any;

use crate::{Error, Result};

pub(super) async fn run<T: Send + 'static>(act: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    // Tokio compiles much code for each type of task, so all calls are given one type.
    let task: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(act()));
    let outcome = tokio::task::spawn_blocking(task).await?.downcast();
    Ok(*outcome.map_err(|_| Error::new("a call of SQLite gave the wrong type of result"))?)
}
