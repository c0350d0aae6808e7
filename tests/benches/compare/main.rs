//! enact against Python's `bspl` and a hand-written program: `cargo bench -p enact-tests --bench compare`.
//!
//! `docs/performance.md` has the method and the options. The program also runs itself as each role.

#![allow(clippy::cast_precision_loss, reason = "counts are far below 2^52")]

mod alone;
mod by_hand;
mod child;
mod cluster;
#[path = "../inputs/mod.rs"]
mod inputs;
mod new_crate;
mod options;
mod ours;
mod processes;
mod report;
mod scale;
mod side;
mod tally;
mod threads;
mod traffic;
mod workload;

use std::process::ExitCode;

use enact::{Error, Result};

use self::options::Options;
use self::report::Report;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        // `cargo test --all-targets` gives no argument, and `cargo bench` gives `--bench`.
        [] => Ok(()),
        [flag, job] if flag == child::FLAG => child::run(job),
        _ => Options::parse(&arguments).and_then(|options| compare(&options)),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn compare(options: &Options) -> Result<()> {
    let mut report = Report::default();
    let parts = [
        traffic::throughput,
        traffic::clients,
        threads::threads,
        traffic::latency,
        traffic::memory,
        alone::adapter,
        alone::kqml,
        scale::enactments,
        scale::items,
        new_crate::build,
    ];
    for part in parts {
        part(options, &mut report)?;
    }
    if report.is_empty() {
        return Err(Error::new(format!(
            "nothing was selected\n{}",
            options::USAGE
        )));
    }
    print!(
        "{}",
        if options.json {
            report.json()
        } else {
            report.tables()
        }
    );
    Ok(())
}
