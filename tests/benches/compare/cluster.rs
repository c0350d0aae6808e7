//! One side's processes, one for each role, and the batches that they run.

use std::time::Instant;

use enact::{Error, Result};
use tempfile::TempDir;

use crate::child::{Effort, Hello, Job, Ports, Seat};
use crate::processes::{Processes, cpu_seconds, resident_bytes};
use crate::side::Side;
use crate::tally::{Batch, Outcome};
use crate::workload::Workload;

pub(crate) struct Cluster {
    pub(crate) side: Side,
    workload: Workload,
    processes: Processes,
    pids: Vec<u32>,
    /// By role, since the start.
    received: Vec<usize>,
    open: usize,
    _stores: TempDir,
}

/// A batch that has run correctly.
pub(crate) struct Run {
    pub(crate) seconds: f64,
    pub(crate) enactments: usize,
    pub(crate) messages: usize,
    pub(crate) round_trips: Vec<f64>,
}

impl Run {
    pub(crate) fn rate(&self) -> f64 {
        self.messages as f64 / self.seconds
    }
}

impl Cluster {
    pub(crate) fn start(side: Side, workload: Workload) -> Result<Self> {
        Self::with_seller(side, workload, Effort::default())
    }

    pub(crate) fn with_seller(side: Side, workload: Workload, effort: Effort) -> Result<Self> {
        // The system's temporary folder may be in memory, where a sync costs nothing.
        std::fs::create_dir_all(env!("CARGO_TARGET_TMPDIR"))?;
        let stores = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let roles = workload.roles();
        let commands = roles.iter().map(|&role| {
            let store = matches!(side, Side::Sqlite | Side::Clients)
                .then(|| stores.path().join(format!("{role}.db")));
            let job = Job::Play(Seat {
                side,
                workload,
                role: role.into(),
                store,
                effort: if role == "Seller" {
                    effort
                } else {
                    Effort::default()
                },
            });
            Ok((
                format!("the {role} of `{}`", side.name()),
                side.command(role, &job)?,
            ))
        });
        let mut processes = Processes::start(commands.collect::<Result<_>>()?)?;
        let hellos: Vec<Hello> = processes.answers()?;
        let ports: Ports = roles
            .iter()
            .zip(&hellos)
            .map(|(&role, hello)| (role.into(), hello.port))
            .collect();
        (0..roles.len()).try_for_each(|role| processes.tell(role, &ports))?;
        let others = processes.answers::<Option<u32>>()?.into_iter().flatten();
        Ok(Self {
            side,
            workload,
            processes,
            pids: hellos.iter().map(|hello| hello.pid).chain(others).collect(),
            received: vec![0; roles.len()],
            open: 0,
            _stores: stores,
        })
    }

    /// Runs enactments to their end.
    pub(crate) fn complete(&mut self, count: usize, in_flight: usize) -> Result<Run> {
        self.run(Batch {
            count,
            in_flight,
            ..Batch::default()
        })
    }

    /// Runs purchases as far as their quotes.
    pub(crate) fn leave_open(&mut self, count: usize, in_flight: usize) -> Result<Run> {
        self.open += count;
        self.run(Batch {
            count,
            in_flight,
            is_left_open: true,
            ..Batch::default()
        })
    }

    fn run(&mut self, batch: Batch) -> Result<Run> {
        let receptions = self.workload.receptions(batch.is_left_open);
        let began = Instant::now();
        // The first role sets the others going, so it is told last.
        for (role, each) in receptions.iter().enumerate().rev() {
            self.received[role] += each * batch.count;
            self.processes.tell(
                role,
                &Batch {
                    received: self.received[role],
                    open: self.open,
                    ..batch
                },
            )?;
        }
        let mut outcomes: Vec<Outcome> = self.processes.answers()?;
        let seconds = began.elapsed().as_secs_f64();
        self.verify(&outcomes)?;
        Ok(Run {
            seconds,
            enactments: batch.count,
            messages: receptions.iter().sum::<usize>() * batch.count,
            round_trips: outcomes.swap_remove(0).round_trips,
        })
    }

    fn verify(&self, outcomes: &[Outcome]) -> Result<()> {
        let fault = if !outcomes
            .iter()
            .map(|outcome| &outcome.received)
            .eq(&self.received)
        {
            "a role received too many messages"
        } else if outcomes.iter().any(|outcome| outcome.wrong > 0) {
            "a message had wrong values"
        } else if outcomes.iter().map(|outcome| outcome.balance).sum::<i64>() != 0 {
            "the enactments that ended are not those that began"
        } else {
            return Ok(());
        };
        Err(Error::new(format!(
            "{} on `{}`: {fault}",
            self.workload.name(),
            self.side.name()
        )))
    }

    pub(crate) fn cpu_seconds(&self) -> Result<f64> {
        self.pids.iter().copied().map(cpu_seconds).sum()
    }

    pub(crate) fn resident_bytes(&self) -> Result<f64> {
        self.pids.iter().copied().map(resident_bytes).sum()
    }
}
