//! How long a crate from `enact new` takes to build, and to check after its protocol changes.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use enact::{Error, Result};
use enact_tests::{here, median, released};

use crate::options::Options;
use crate::processes::finish;
use crate::report::{Bound, Report};

const PATIENCE: Duration = Duration::from_mins(30);

pub(crate) fn build(options: &Options, report: &mut Report) -> Result<()> {
    if !options.begins("build") {
        return Ok(());
    }
    // Outside the repository, so that none of its settings apply.
    let folder = tempfile::tempdir()?;
    let [shop, old_shop, source] = ["shop", "old/shop", "source"].map(|it| folder.path().join(it));
    make(&shop, &here("../Cargo.lock"))?;
    released::unpack(&source);
    make(&old_shop, &source.join("Cargo.lock"))?;
    rewrite(&old_shop.join("Cargo.toml"), |it| {
        released::depend_on(&source, it)
    })?;
    // The release lacks this option.
    rewrite(&old_shop.join("src/protocol.rs"), |it| {
        it.replace(", strict = true", "")
    })?;

    // Other work on the machine only ever adds time, so each side's best round counts.
    let mut best = [f64::INFINITY; 2];
    for side in [0, 1, 1, 0, 0, 1] {
        let folder = [&shop, &old_shop][side];
        for verb in ["fetch", "clean"] {
            run(&mut cargo(folder, verb))?;
        }
        best[side] = best[side].min(run(&mut cargo(folder, "build"))?.0);
    }
    let measure = "a new crate's cold debug build";
    report.target(format!("{measure}, seconds"), best[0], Bound::Under(120.0));
    let measure = format!("{measure} / that with {}", released::COMMIT);
    report.target(measure, best[0] / best[1], Bound::AtMost(1.0));

    run(&mut cargo(&shop, "check"))?;
    let path = shop.join("protocols/purchase.bspl");
    let original = fs::read_to_string(&path)?;
    let mut times = Vec::new();
    for edit in 0..options.size(5, 1) {
        fs::write(&path, with_new_message(&original, edit))?;
        let (seconds, log) = run(&mut cargo(&shop, "check"))?;
        if !log.contains("Checking shop") {
            return Err(Error::new(format!("the edit went unnoticed:\n{log}")));
        }
        times.push(seconds);
    }
    let measure = "a new crate's cargo check after a protocol edit, seconds".into();
    report.target(measure, median(times), Bound::Under(2.0));
    Ok(())
}

/// With the versions of its dependencies that this lock file has.
fn make(shop: &Path, lock: &Path) -> Result<()> {
    let mut new = Command::new(env!("CARGO"));
    new.current_dir(here(".."))
        .args(["run", "--bin", "enact", "--", "new"])
        .arg(shop);
    run(new.args(["--protocol", "examples/protocols/purchase.bspl"]))?;
    fs::copy(lock, shop.join("Cargo.lock"))?;
    Ok(())
}

fn rewrite(path: &Path, change: impl FnOnce(&str) -> String) -> Result<()> {
    Ok(fs::write(path, change(&fs::read_to_string(path)?))?)
}

/// Each edit has its own names, so that no earlier check has seen them.
fn with_new_message(protocol: &str, edit: usize) -> String {
    let message = format!("  Seller -> Buyer: Receipt{edit}[in ID, in done, out number{edit}]\n}}");
    protocol
        .replace("private ", &format!("private number{edit}: int, "))
        .replace('}', &message)
}

/// Cargo with two jobs, a target folder of the crate's own, and no compiler cache.
fn cargo(folder: &Path, verb: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .arg(verb)
        .current_dir(folder)
        .env("CARGO_BUILD_JOBS", "2")
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .env("CARGO_BUILD_BUILD_DIR", folder.join("target"))
        .env("CARGO_TERM_COLOR", "never")
        .env("RUSTC_WRAPPER", "");
    cargo
}

/// Returns the seconds that it took, and its standard error.
fn run(command: &mut Command) -> Result<(f64, String)> {
    let mut file = tempfile::tempfile()?;
    command.stdout(Stdio::null()).stderr(file.try_clone()?);
    let began = Instant::now();
    let succeeded = finish(&mut command.spawn()?, PATIENCE)?;
    let seconds = began.elapsed().as_secs_f64();
    let mut log = String::new();
    file.rewind()?;
    file.read_to_string(&mut log)?;
    if !succeeded {
        return Err(Error::new(format!(
            "{command:?} failed after {seconds:.0} s:\n{log}"
        )));
    }
    Ok((seconds, log))
}
