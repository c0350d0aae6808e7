//! What a second thread gives an agent, when its handlers compute and when they do not.

use std::hint::black_box;
use std::time::Instant;

use enact::Result;

use crate::child::Effort;
use crate::cluster::Cluster;
use crate::options::Options;
use crate::report::{Bound, Report};
use crate::side::Side;
use crate::traffic::{race, report_rate};
use crate::workload::Workload;

/// A fixed amount of work. One that watched the clock would also pass while it had no processor.
#[inline(never)]
pub(crate) fn compute(steps: u32) {
    let step = |state: u64, _| (state ^ state >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    black_box((0..steps).fold(black_box(1), step));
}

/// By the quickest of some trials, since the others were interrupted.
fn steps_in(micros: u32) -> u32 {
    const TRIAL: u32 = 100_000;
    let time = |_| {
        let began = Instant::now();
        compute(TRIAL);
        began.elapsed().as_nanos()
    };
    let nanos = (0..100).map(time).min().unwrap_or_default().max(1);
    u32::try_from(u128::from(micros) * 1000 * u128::from(TRIAL) / nanos).unwrap_or(u32::MAX)
}

pub(crate) fn threads(options: &Options, report: &mut Report) -> Result<()> {
    for (micros, target) in [(0, None), (200, Some(1.7))] {
        if options.sides(&[Side::Ours]).is_empty() || !options.begins(&format!("threads/{micros}"))
        {
            continue;
        }
        let steps = steps_in(micros);
        let clusters = [None, Some(2)].into_iter().map(|threads| {
            Cluster::with_seller(Side::Ours, Workload::Purchase, Effort { threads, steps })
        });
        let (raced, mut rates) = (
            race(clusters, 256, options.size(5, 1), options)?,
            Vec::new(),
        );
        for ((warm, runs), threads) in raced.iter().zip(["one thread", "two threads"]) {
            let case = format!("Purchase, handlers of {micros} µs on {threads}");
            rates.push(report_rate(&case, warm, runs, report)?);
        }
        if let Some(least) = target {
            let measure = format!("throughput with two threads / one: handlers of {micros} µs");
            report.target(measure, rates[1] / rates[0], Bound::AtLeast(least));
        }
    }
    Ok(())
}
