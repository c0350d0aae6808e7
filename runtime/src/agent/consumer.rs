//! Gives a user's consumer each committed message, in order, at least once.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::handle::Agent;
use super::shared::{Deciding, Shared};
use crate::backoff::Backoff;
use crate::panics::catch_async;
use crate::persist::{Event, Feed, HeldCursor, Kind};
use crate::text::visible;
use crate::typed::{Message, Tables};
use crate::{Error, Json, Result, SetupError, Timestamp};

const PAGE: usize = 256;
const RETRIES: Backoff = Backoff::doubling(Duration::from_millis(100), Duration::from_mins(1));
/// A call that lasts longer is cancelled, and counts as a failure.
const LONGEST_CALL: Duration = Duration::from_mins(5);
/// How far the stored cursor may lag. Each move costs a sync, and a crash only repeats messages.
const LONGEST_LAG: Duration = Duration::from_millis(250);
/// How long one wait for a message lasts. Another follows.
const WAIT: Duration = Duration::from_hours(1);

/// A message that is in the store, as a [consumer](crate::Builder::consume) is given it.
///
/// It serialises as one object with all that its methods return, which suits an archive.
#[derive(Clone, Serialize)]
pub struct Committed(Event);

impl Committed {
    /// Its place in the store. Each later message has a higher one, and a repeat has the same.
    #[must_use]
    pub fn cursor(&self) -> u64 {
        self.0.cursor
    }

    /// When it was committed.
    #[must_use]
    pub fn time(&self) -> Timestamp {
        self.0.time
    }

    /// The name of its system.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.0.system
    }

    /// The name of its protocol.
    #[must_use]
    pub fn protocol(&self) -> &str {
        &self.0.protocol
    }

    /// The role in which the agent sent or received it.
    #[must_use]
    pub fn role(&self) -> &str {
        &self.0.role
    }

    /// Whether the agent sent it.
    #[must_use]
    pub fn is_sent(&self) -> bool {
        self.0.kind == Kind::Sent
    }

    /// The message's name, as the protocol spells it.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// An object with the value of each parameter.
    #[must_use]
    pub fn bindings(&self) -> &Json {
        &self.0.bindings
    }

    /// An object with the keys that name its enactment.
    #[must_use]
    pub fn keys(&self) -> &Json {
        &self.0.keys
    }

    /// The message as its generated struct, if it is an `M`.
    ///
    /// # Errors
    /// If it is an `M` of another version of the protocol, whose values do not fit.
    pub fn read<M: Message + DeserializeOwned>(&self) -> Result<Option<M>> {
        let protocol = M::Protocol::TABLES;
        let is_one =
            protocol.name == self.protocol() && protocol.messages[M::INDEX].name == self.message();
        Ok(is_one
            .then(|| M::deserialize(self.bindings()))
            .transpose()?)
    }
}

impl fmt::Debug for Committed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cursor, message, bindings) = (self.cursor(), self.message(), self.bindings());
        write!(f, "Committed({cursor}: {message} {})", visible(bindings))
    }
}

impl Agent {
    /// Forgets the cursor of a consumer that the program no longer has, so that retention stops
    /// waiting for it. Returns whether there was one.
    ///
    /// # Errors
    /// If the agent has no store, or the store fails.
    pub async fn remove_consumer(&self, name: &str) -> Result<bool> {
        self.0.feed()?.remove_cursor(name).await
    }
}

type Consume = Box<dyn Fn(Committed) -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub(super) struct Consumer {
    name: String,
    consume: Consume,
}

/// Makes sure that each consumer has a cursor, before retention can run.
pub(super) async fn enrol(
    agent: &str,
    feed: Option<&Feed>,
    consumers: &[Consumer],
) -> Result<(), SetupError> {
    let names: Vec<&str> = consumers.iter().map(|it| &*it.name).collect();
    if let Some(name) =
        (0..names.len()).find_map(|it| names[..it].iter().find(|n| **n == names[it]))
    {
        return Err(SetupError::new(format!(
            "two consumers are called `{name}`"
        )));
    }
    let Some(feed) = feed else {
        return names.first().map_or(Ok(()), |name| {
            Err(
                SetupError::new(format!("the consumer `{name}` needs a store"))
                    .with_help("give the agent a `store`, or use `Builder::observe`"),
            )
        });
    };
    for name in feed.enrol(&names).await.map_err(SetupError::new)? {
        tracing::warn!(
            agent,
            "retention waits for the consumer `{}`, which this program lacks; `Agent::remove_consumer` ends that",
            visible(name)
        );
    }
    Ok(())
}

impl Consumer {
    pub(super) fn new(name: String, consume: Consume) -> Self {
        Self { name, consume }
    }

    /// Ends when the agent is asked to stop.
    pub(super) async fn run(self, shared: Arc<Shared>) {
        let Ok(feed) = shared.feed() else { return };
        for failures in 0.. {
            let followed = async {
                let Some(held) = unless_stopping(&shared, feed.hold_cursor(&self.name)).await
                else {
                    return Ok(());
                };
                let (cursor, after) = held?;
                self.follow(&shared, &feed, Progress::new(cursor, after))
                    .await
            };
            let Err(error) = followed.await else { return };
            if !self.pause(&shared, &error, failures).await {
                return;
            }
        }
    }

    async fn follow(
        &self,
        shared: &Arc<Shared>,
        feed: &Feed,
        mut progress: Progress,
    ) -> Result<()> {
        loop {
            let page = feed.page(progress.after, PAGE, progress.deadline());
            let Some(page) = unless_stopping(shared, page).await else {
                return progress.save().await;
            };
            if let Some((events, last)) = page? {
                for event in events {
                    let cursor = event.cursor;
                    progress.begin(shared);
                    if matches!(event.kind, Kind::Sent | Kind::Received)
                        && !self.give(shared, &Committed(event), &mut progress).await?
                    {
                        return progress.save().await;
                    }
                    progress.after = cursor;
                    progress.save_if_due().await?;
                }
                progress.begin(shared);
                progress.after = last;
            }
            progress.save_if_due().await?;
        }
    }

    /// Returns `false` if the agent stops first.
    async fn give(
        &self,
        shared: &Shared,
        message: &Committed,
        progress: &mut Progress,
    ) -> Result<bool> {
        for failures in 0.. {
            if shared.engine.lock().is_stopping() {
                break;
            }
            let call = catch_async(async { (self.consume)(message.clone()).await });
            let late = |_| Err(Error::new("it did not return within five minutes"));
            match timeout(LONGEST_CALL, call).await.unwrap_or_else(late) {
                Ok(()) => return Ok(true),
                Err(error) if error.is_permanent() => {
                    let (name, cursor) = (visible(&self.name), message.cursor());
                    let what =
                        format!("the consumer `{name}` has given up the message at {cursor}");
                    shared.fail(&error, &what);
                    return Ok(true);
                }
                Err(error) => {
                    // This also finds out if another replica has taken the consumer over.
                    progress.cursor.move_to(progress.after).await?;
                    self.pause(shared, &error, failures).await;
                }
            }
        }
        Ok(false)
    }

    /// Reports a failure, and waits. Returns `false` if the agent stops meanwhile.
    async fn pause(&self, shared: &Shared, error: &Error, failures: u32) -> bool {
        let name = visible(&self.name);
        shared.fail(
            error,
            &format!("the consumer `{name}` failed, and will try again"),
        );
        let wait = tokio::time::sleep(RETRIES.after(failures));
        unless_stopping(shared, wait).await.is_some()
    }
}

async fn unless_stopping<T>(shared: &Shared, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = shared.engine.stopping() => None,
        outcome = work => Some(outcome),
    }
}

/// How far a consumer has come, which the store learns a little later.
struct Progress {
    cursor: HeldCursor,
    after: u64,
    /// While the store may lag: by when it is to catch up. A shutdown waits for that.
    unsaved: Option<(Instant, Deciding)>,
}

impl Progress {
    fn new(cursor: HeldCursor, after: u64) -> Self {
        Self {
            cursor,
            after,
            unsaved: None,
        }
    }

    fn begin(&mut self, shared: &Arc<Shared>) {
        (self.unsaved).get_or_insert_with(|| (Instant::now() + LONGEST_LAG, Deciding::new(shared)));
    }

    fn deadline(&self) -> Instant {
        (self.unsaved.as_ref()).map_or_else(|| Instant::now() + WAIT, |(due, _)| *due)
    }

    async fn save_if_due(&mut self) -> Result<()> {
        if self.deadline() <= Instant::now() {
            self.save().await?;
        }
        Ok(())
    }

    async fn save(&mut self) -> Result<()> {
        if self.unsaved.is_some() {
            self.cursor.move_to(self.after).await?;
        }
        self.unsaved = None;
        Ok(())
    }
}
