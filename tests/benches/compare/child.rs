//! The child's end of the conversation. `tests/python/compare/child.py` is its like in Python.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use enact::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::runtime::Builder;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::side::Side;
use crate::tally::{Batch, Tally};
use crate::workload::Workload;
use crate::{alone, by_hand, ours};

pub(crate) const FLAG: &str = "--child";

#[derive(Serialize, Deserialize)]
#[serde(tag = "job")]
pub(crate) enum Job {
    Play(Seat),
    Adapter,
    Kqml,
}

/// One role of one side.
#[derive(Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) side: Side,
    #[serde(flatten)]
    pub(crate) workload: Workload,
    pub(crate) role: String,
    pub(crate) store: Option<PathBuf>,
    pub(crate) effort: Effort,
}

/// What a role of ours computes with, and how much.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// Without a number, it has the single-threaded runtime.
    pub(crate) threads: Option<usize>,
    /// How many steps of [`compute`](crate::threads::compute) each of the seller's handlers takes.
    pub(crate) steps: u32,
}

/// A player's first line. It is told every role's port, and then names any other process that it has.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hello {
    pub(crate) pid: u32,
    pub(crate) port: u16,
}

pub(crate) type Ports = BTreeMap<String, u16>;

/// A program that plays one role.
pub(crate) trait Player: Sized {
    /// Returns it with the port that it listens on.
    async fn start(seat: &Seat, tally: Arc<Tally>) -> Result<(Self, u16)>;

    fn meet(&mut self, ports: &Ports) -> Result<()>;

    /// Begins enactments. The rest of a batch follows from their answers.
    async fn begin(&mut self, count: usize) -> Result<()>;

    /// Finishes what follows from its receptions.
    async fn settle(&self, _batch: &Batch) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Parent(UnboundedReceiver<String>);

impl Parent {
    /// Ends this process, whatever it is doing, when the parent closes its input or dies.
    fn watch() -> Self {
        let (sender, lines) = unbounded_channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(Result::ok) {
                _ = sender.send(line);
            }
            std::process::exit(0)
        });
        Self(lines)
    }

    pub(crate) async fn request<T: DeserializeOwned>(&mut self) -> Result<T> {
        let line = self
            .0
            .recv()
            .await
            .ok_or_else(|| Error::new("no more requests"))?;
        Ok(serde_json::from_str(&line)?)
    }
}

pub(crate) fn answer(answer: &impl Serialize) -> Result<()> {
    println!("{}", serde_json::to_string(answer)?);
    Ok(())
}

/// Both Rust sides have the same runtime, and the system's allocator.
pub(crate) fn run(job: &str) -> Result<()> {
    let (job, mut runtime) = (serde_json::from_str(job)?, Builder::new_current_thread());
    if let Job::Play(seat) = &job
        && let Some(threads) = seat.effort.threads
    {
        runtime = Builder::new_multi_thread();
        runtime.worker_threads(threads);
    }
    runtime.enable_all().build()?.block_on(work(job))
}

async fn work(job: Job) -> Result<()> {
    let parent = Parent::watch();
    match job {
        Job::Play(seat) if seat.side == Side::ByHand => {
            play::<by_hand::Program>(&seat, parent).await
        }
        Job::Play(seat) => play::<ours::Program>(&seat, parent).await,
        Job::Adapter => alone::time_adapter(parent).await,
        Job::Kqml => alone::time_kqml(parent).await,
    }
}

async fn play<P: Player>(seat: &Seat, mut parent: Parent) -> Result<()> {
    let tally = Arc::new(Tally::new(seat.workload));
    let (mut player, port) = P::start(seat, tally.clone()).await?;
    answer(&Hello {
        pid: std::process::id(),
        port,
    })?;
    player.meet(&parent.request().await?)?;
    answer(&())?;
    loop {
        let batch = parent.request().await?;
        let first = tally.expect(batch);
        if seat.role == seat.workload.roles()[0] {
            player.begin(first).await?;
        }
        tally.reached().await;
        player.settle(&batch).await?;
        answer(&tally.outcome())?;
    }
}
