//! What a protocol of 25 messages adds to `cargo check`: `cargo bench -p enact-tests --bench macro_time`.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const TARGET_SECONDS: f64 = 0.5;

/// Seven either-or decisions among three roles, and a join. A new name for each run leaves the
/// incremental cache nothing to reuse.
fn protocol(name: &str) -> Result<String, std::fmt::Error> {
    let (mut private, mut messages, mut results) = (String::new(), String::new(), String::new());
    for n in 0..7 {
        let peer = ["B", "C"][n % 2];
        write!(
            private,
            "q{n}: string, y{n}: int, n{n}: string, r{n}: bool, "
        )?;
        write!(results, "in r{n}, ")?;
        writeln!(messages, "A -> {peer}: Ask{n}[in id, out q{n}]")?;
        writeln!(
            messages,
            "{peer} -> A: Yes{n}[in id, in q{n}, out y{n}, out r{n}]"
        )?;
        writeln!(
            messages,
            "{peer} -> A: No{n}[in id, in q{n}, out n{n}, out r{n}]"
        )?;
    }
    Ok(format!(
        "{name} {{\nroles A, B, C\nparameters out id: key uuid, out done: bool\nprivate {private}b: bool, c: bool
        A -> B, C: Open[out id]\n{messages}A -> B, C: Finish[in id, {results}out done]
        B -> A: ThankB[in id, in done, out b]\nC -> A: ThankC[in id, in done, out c]\n}}"
    ))
}

fn check(folder: &Path, code: &str) -> enact::Result<f64> {
    fs::write(folder.join("src/lib.rs"), code)?;
    let start = Instant::now();
    let output = Command::new(env!("CARGO"))
        .arg("check")
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .output()?;
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> enact::Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("macro-time");
    fs::create_dir_all(folder.join("src"))?;
    let dependency = format!(
        "enact = {{ path = {:?}, default-features = false, features = [\"macros\"] }}",
        enact::__private::SOURCE
    );
    fs::write(
        folder.join("Cargo.toml"),
        format!(
            "[package]\nname = \"timed\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n[workspace]\n"
        ),
    )?;
    fs::copy(
        enact_tests::here("../Cargo.lock"),
        folder.join("Cargo.lock"),
    )?;
    check(&folder, "")?;

    let (mut without, mut with) = (Vec::new(), Vec::new());
    for run in 0..9 {
        fs::write(folder.join("p.bspl"), protocol(&format!("P{run}"))?)?;
        without.push(check(&folder, "pub use enact::Agent;")?);
        with.push(check(&folder, "enact::include_protocol!(\"p.bspl\");")?);
    }
    let [without, with] = [without, with].map(enact_tests::median);
    let verdict = if with - without < TARGET_SECONDS {
        "met"
    } else {
        "MISSED"
    };
    println!(
        "cargo check: {without:.2} s without and {with:.2} s with; adds {:.2} s, target {TARGET_SECONDS}: {verdict}",
        with - without
    );
    Ok(())
}
