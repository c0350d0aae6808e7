//! Throughput, round trips and memory, with every side doing the same over loopback UDP.

use enact::Result;
use enact_tests::median;

use crate::cluster::{Cluster, Run};
use crate::options::Options;
use crate::report::{Bound, Report, figure, interleave};
use crate::side::Side;
use crate::workload::Workload;

/// A cluster that has warmed up.
pub(crate) struct Warm {
    cluster: Cluster,
    /// Enactments a second in its last batch, by which the next is sized.
    pace: f64,
    cpu_before: f64,
    resident_before: f64,
}

impl Warm {
    fn start(mut cluster: Cluster, in_flight: usize, seconds: f64) -> Result<Self> {
        let mut run = cluster.complete(in_flight, in_flight)?;
        while run.seconds < seconds {
            run = cluster.complete(2 * run.enactments, in_flight)?;
        }
        Ok(Self {
            pace: run.enactments as f64 / run.seconds,
            cpu_before: cluster.cpu_seconds()?,
            resident_before: cluster.resident_bytes()?,
            cluster,
        })
    }
}

fn start(
    sides: &[Side],
    workload: Workload,
    options: &Options,
) -> impl Iterator<Item = Result<Cluster>> {
    (options.sides(sides).into_iter()).map(move |side| Cluster::start(side, workload))
}

pub(crate) fn race(
    clusters: impl Iterator<Item = Result<Cluster>>,
    in_flight: usize,
    rounds: usize,
    options: &Options,
) -> Result<Vec<(Warm, Vec<Run>)>> {
    let seconds = options.size(0.6, 0.05);
    // Filling and draining the window must be a small part of a round.
    let least = in_flight * options.size(6, 2);
    let sides = clusters.map(|cluster| Warm::start(cluster?, in_flight, seconds / 5.0));
    let mut sides = sides.collect::<Result<Vec<_>>>()?;
    let runs = interleave(rounds, &mut sides, |side| {
        #[allow(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "a rough count"
        )]
        let count = least.max((side.pace * seconds) as usize);
        let run = side.cluster.complete(count, in_flight)?;
        side.pace = count as f64 / run.seconds;
        Ok(run)
    })?;
    Ok(sides.into_iter().zip(runs).collect())
}

fn of(figures: &[(Side, f64)], wanted: Side) -> Option<f64> {
    figures
        .iter()
        .find(|(side, _)| *side == wanted)
        .map(|(_, figure)| *figure)
}

/// How many times as fast as a rival our agents are to be.
struct Targets {
    python: f64,
    by_hand: Option<f64>,
    python_with_sqlite: f64,
}

impl Targets {
    fn of(workload: Workload, in_flight: usize) -> Self {
        let (python, by_hand, python_with_sqlite) = match (workload, in_flight) {
            (_, 16) => (20.0, None, 4.0),
            (Workload::Purchase, _) => (100.0, Some(0.4), 15.0),
            (Workload::Logistics { .. }, _) => (60.0, Some(0.3), 15.0),
        };
        Self {
            python,
            by_hand,
            python_with_sqlite,
        }
    }
}

pub(crate) fn throughput(options: &Options, report: &mut Report) -> Result<()> {
    for workload in Workload::BOTH {
        for in_flight in [16, 256] {
            if !options.begins(&format!("throughput/{}/{in_flight}", workload.name())) {
                continue;
            }
            let case = format!("{}, {in_flight} in flight", workload.name());
            let rates = rates(&case, &Side::RACING, workload, in_flight, options, report)?;
            let (python, targets) = (best_python(&rates), Targets::of(workload, in_flight));
            let mut target = |what, side, rival, least| {
                let measure = format!("throughput {what}: {case}");
                report.ratio(measure, of(&rates, side), rival, Bound::AtLeast(least));
            };
            target("in memory / Python", Side::Ours, python, targets.python);
            if let Some(least) = targets.by_hand {
                let by_hand = of(&rates, Side::ByHand);
                target("in memory / hand-written", Side::Ours, by_hand, least);
            }
            let least = targets.python_with_sqlite;
            target("with SQLite / Python", Side::Sqlite, python, least);
        }
    }
    Ok(())
}

pub(crate) fn clients(options: &Options, report: &mut Report) -> Result<()> {
    if !options.begins("clients") {
        return Ok(());
    }
    let case = "Purchase between Python programs, 256 in flight";
    let sides = [Side::Clients, Side::Python, Side::PythonBundling];
    let rates = rates(case, &sides, Workload::Purchase, 256, options, report)?;
    report.ratio(
        "throughput of two Python clients with SQLite / Python: Purchase, 256 in flight".into(),
        of(&rates, Side::Clients),
        best_python(&rates),
        Bound::AtLeast(1.0),
    );
    Ok(())
}

fn best_python(rates: &[(Side, f64)]) -> Option<f64> {
    let pythons = rates.iter().filter(|(side, _)| side.is_python());
    pythons.map(|(_, rate)| *rate).reduce(f64::max)
}

/// Reports the rate of each of these sides that is wanted.
fn rates(
    case: &str,
    sides: &[Side],
    workload: Workload,
    in_flight: usize,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<(Side, f64)>> {
    let clusters = start(sides, workload, options);
    let raced = race(clusters, in_flight, options.size(5, 1), options)?.into_iter();
    raced
        .map(|(warm, runs)| Ok((warm.cluster.side, report_rate(case, &warm, &runs, report)?)))
        .collect()
}

/// Returns the median rate.
pub(crate) fn report_rate(
    case: &str,
    warm: &Warm,
    runs: &[Run],
    report: &mut Report,
) -> Result<f64> {
    let rates = || runs.iter().map(Run::rate);
    let rate = median(rates().collect());
    let spread = rates().fold(f64::MIN, f64::max) - rates().fold(f64::MAX, f64::min);
    let messages: usize = runs.iter().map(|run| run.messages).sum();
    let enactments: usize = runs.iter().map(|run| run.enactments).sum();
    let cpu = warm.cluster.cpu_seconds()? - warm.cpu_before;
    let growth = warm.cluster.resident_bytes()? - warm.resident_before;
    report.row(
        [
            "Throughput",
            "Side",
            "Messages a second",
            "Spread",
            "CPU µs a message",
            "Bytes an enactment",
        ],
        [
            case.into(),
            warm.cluster.side.name().into(),
            figure(rate),
            format!("{:.0}%", 100.0 * spread / rate),
            figure(cpu * 1e6 / messages as f64),
            format!("{:.0}", growth / enactments as f64),
        ],
    );
    Ok(rate)
}

pub(crate) fn latency(options: &Options, report: &mut Report) -> Result<()> {
    for workload in Workload::BOTH {
        if !options.begins(&format!("latency/{}", workload.name())) {
            continue;
        }
        let clusters = start(&Side::RACING, workload, options);
        for (warm, runs) in race(clusters, 1, options.size(3, 1), options)? {
            let mut trips: Vec<f64> = runs.into_iter().flat_map(|run| run.round_trips).collect();
            trips.sort_by(f64::total_cmp);
            let percentile = |percent: usize| figure(trips[trips.len() * percent / 100] * 1e6);
            report.row(
                [
                    "Round trip",
                    "Side",
                    "Median µs",
                    "99th percentile µs",
                    "Samples",
                ],
                [
                    workload.name().into(),
                    warm.cluster.side.name().into(),
                    percentile(50),
                    percentile(99),
                    trips.len().to_string(),
                ],
            );
        }
    }
    Ok(())
}

pub(crate) fn memory(options: &Options, report: &mut Report) -> Result<()> {
    const IN_FLIGHT: usize = 16;
    if !options.begins("memory") {
        return Ok(());
    }
    let count = options.size(50_000, 2_000);
    let mut sizes = Vec::new();
    for side in options.sides(&[Side::Ours, Side::Python]) {
        let mut cluster = Cluster::start(side, Workload::Purchase)?;
        cluster.leave_open(count / 100, IN_FLIGHT)?;
        let before = cluster.resident_bytes()?;
        cluster.leave_open(count, IN_FLIGHT)?;
        let size = (cluster.resident_bytes()? - before) / count as f64;
        report.row(
            ["Memory", "Side", "Bytes an enactment"],
            [
                "Purchase, left open".into(),
                side.name().into(),
                figure(size),
            ],
        );
        sizes.push((side, size));
    }
    let measure = "memory for an open Purchase enactment / Python".into();
    report.ratio(
        measure,
        of(&sizes, Side::Ours),
        of(&sizes, Side::Python),
        Bound::AtMost(0.1),
    );
    Ok(())
}
