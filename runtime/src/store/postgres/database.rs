//! Gives every wait for the database a deadline, and every error the store's name.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::servers::{Connection, Servers};
use super::target::Target;
use crate::{Error, Result};

/// Connections for reading. A replica has one more for its transactions, and one for each consumer.
const READERS: usize = 3;
/// A wait that lasts this long is worth a warning.
const SLOW: Duration = Duration::from_secs(5);

pub(super) struct Database {
    pub(super) servers: Servers,
    /// For the connections that are no session's.
    pub(super) turns: Semaphore,
    /// It has no password.
    pub(super) name: String,
    answer_timeout: Duration,
}

impl Database {
    pub(super) fn new(target: &Target) -> Result<Self> {
        Ok(Self {
            servers: Servers::new(target)?,
            turns: Semaphore::new(READERS),
            name: target.name.clone(),
            answer_timeout: target.answer_timeout,
        })
    }

    pub(super) async fn connect(&self) -> Result<Connection> {
        self.watch(self.servers.connect()).await
    }

    /// Runs statements, and gives up on a server that does not answer them.
    pub(super) async fn ask<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.watch(async {
            timeout(self.answer_timeout, work)
                .await
                .unwrap_or_else(|_| {
                    // The idle connections are likely to be dead too.
                    self.servers.close_idle();
                    let seconds = self.answer_timeout.as_secs();
                    Err(Error::new(format!(
                        "the server did not answer within {seconds} s (`answer_timeout`)"
                    )))
                })
        })
        .await
    }

    async fn watch<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = pin!(work);
        let result = if let Ok(result) = timeout(SLOW, &mut work).await {
            result
        } else {
            tracing::warn!(store = self.name, "still waiting for the database");
            work.await
        };
        result.map_err(|error| Error::new(format!("{}: {error}", self.name)))
    }
}
