//! Time and peak memory of checking protocols: `cargo bench -p enact-tests --bench verifier`.
//!
//! Each case runs in a process of its own, so that its peak memory is its own. A case can be
//! named, with a size: `-- choices 500`.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use enact_compiler::internal::{Allow, Analysis, Source, analyse};
use enact_tests::here;
use enact_tests::peak_megabytes;

const CASES: &[(&str, usize)] = &[
    ("corpus", 0),
    ("choices", 8),
    ("chain", 100),
    ("fan", 100),
    ("choices", 100),
    ("choices", 333),
    ("race", 100),
    ("stuck", 100),
    ("series", 100),
    ("nested", 100),
    ("retries", 100),
    ("fulfilment", 0),
    ("wide", 9_998),
    ("dead", 800),
    ("doubling", 64),
    ("pigeons", 14),
];
const REPEATS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args()
        .filter(|it| !it.starts_with("--"))
        .collect();
    if let [_, case, size] = arguments.as_slice() {
        return measure(case, size.parse()?);
    }
    println!("case        size  messages  median ms  peak MB  result");
    for &(case, size) in CASES {
        let mut child = Command::new(std::env::current_exe()?);
        if !child.args([case, &size.to_string()]).status()?.success() {
            return Err(format!("{case} failed").into());
        }
    }
    Ok(())
}

fn measure(case: &str, size: usize) -> Result<(), Box<dyn Error>> {
    let corpus = here("../../shared/corpus/reference");
    if case == "corpus" && !corpus.is_dir() {
        println!("corpus      skipped: needs ../shared");
        return Ok(());
    }
    let mut times = Vec::new();
    let mut analyses = Vec::new();
    for _ in 0..REPEATS {
        analyses.clear();
        let start = Instant::now();
        let sources = match case {
            "corpus" => read_folder(&corpus)?,
            "fulfilment" => vec![Source::read(&here(
                "../examples/protocols/fulfilment.bspl",
            ))?],
            _ => vec![generate(case, size).ok_or("no such case")?],
        };
        analyses.extend(
            sources
                .into_iter()
                .map(|it| analyse(vec![it], Allow::default())),
        );
        times.push(start.elapsed());
    }
    times.sort();
    let median = times[REPEATS / 2].as_secs_f64() * 1e3;
    let protocols = analyses.iter().flat_map(|it| &it.protocols);
    let messages: usize = protocols.map(|it| it.messages.len()).sum();
    let peak = peak_megabytes().map_or("?".to_owned(), |it| it.to_string());
    let result = describe(&analyses);
    println!("{case:10} {size:5} {messages:9} {median:10.1} {peak:>8}  {result}");
    Ok(())
}

fn read_folder(folder: &Path) -> Result<Vec<Source>, Box<dyn Error>> {
    let mut sources = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "bspl") {
            sources.push(Source::read(&path)?);
        }
    }
    Ok(sources)
}

fn describe(analyses: &[Analysis]) -> String {
    let [only] = analyses else {
        return format!("{} files", analyses.len());
    };
    let word = |holds: Option<bool>| holds.map_or("undecided", |it| if it { "yes" } else { "no" });
    only.verdicts.first().map_or("refused".to_owned(), |it| {
        let dead = (it.dead.as_ref()).map_or("undecided".to_owned(), |it| it.len().to_string());
        format!(
            "safe: {}, live: {}, dead: {dead}",
            word(it.safe),
            word(it.live)
        )
    })
}

/// `size` copies of a text, with `#` as the copy's number and `+` as the next.
fn repeat(size: usize, text: &str) -> String {
    let copy = |it: usize| {
        text.replace('#', &it.to_string())
            .replace('+', &(it + 1).to_string())
    };
    (0..size).map(copy).collect()
}

/// `docs/performance.md` describes the families.
fn generate(family: &str, size: usize) -> Option<Source> {
    let each = |text: &str| repeat(size, text);
    let finish = |more| {
        format!(
            "A -> B: Finish[in id, {}{more} out done]\n",
            each("in r#, ")
        )
    };
    let ask = "A -> B: Ask#[in id, out q#]\n";
    let choices = each(&format!(
        "{ask}B -> A: Yes#[in id, in q#, out y#, out r#]\nB -> A: No#[in id, in q#, out n#, out r#]\n"
    ));
    let (private, body) = match family {
        "chain" => (each("p#, "), relay(size, &["Step"])),
        "series" => (each("p#, "), relay(size, &["Yes", "No"])),
        "fan" => {
            let pairs = each(&format!("{ask}B -> A: Reply#[in id, in q#, out r#]\n"));
            (each("q#, r#, "), pairs + &finish(""))
        }
        "choices" => (each("q#, y#, n#, r#, "), choices + &finish("")),
        "race" => {
            let abort = format!("B -> A: Abort[in id, {} out done]\n", each("in n#, "));
            (each("q#, y#, n#, r#, "), choices + &finish("") + &abort)
        }
        "stuck" => {
            let go = each("B -> A: Go#[in id, in y#, out go]\n");
            (
                each("q#, y#, n#, r#, ") + "go",
                choices + &finish("in go,") + &go,
            )
        }
        "pigeons" => {
            let seat = |hole| each(&format!("A -> B: Seat#[in id, out r#, out h{hole}]\n"));
            let seats: String = (0..size - 1).map(seat).collect();
            (
                each("r#, ") + &repeat(size - 1, "h#, "),
                seats + &finish(""),
            )
        }
        "nested" => nested(size, false),
        "retries" => nested(size, true),
        "wide" => (
            each("p#, "),
            format!(
                "A -> B: Ask[out id, {}]\nB -> A: Answer[in id, {} out done]",
                each("out p#, "),
                each("in p#, ")
            ),
        ),
        "dead" => (
            each("p#, ") + "early, late",
            "A -> B: Early[in id, out early]\nB -> A: Late[in id, in early, out late, out done]\n"
                .to_owned()
                + &each("A -> B: Never#[in id, in late, nil early, out p#]\n"),
        ),
        "doubling" => (String::new(), format!("P{size}(A, B, id)")),
        _ => return None,
    };
    let open = if family == "wide" {
        ""
    } else {
        "A -> B: Open[out id]"
    };
    let mut text = format!(
        "Main {{\nroles A, B\nparameters out id key, out done\nprivate {private}\n{open}\n{body}}}\n"
    );
    if family == "doubling" {
        text += "P0 { roles A, B parameters in id key A -> B: m[in id] }\n";
        text += &each("P+ { roles A, B parameters in id key P#(A, B, id) P#(A, B, id) }\n");
    }
    let name = family.to_owned();
    Some(Source { name, text })
}

/// The roles take turns, and each turn is one of the named messages.
fn relay(size: usize, names: &[&str]) -> String {
    let mut lines = vec!["A -> B: Begin[in id, out p0]\n".to_owned()];
    for step in 0..size {
        let way = ["B -> A", "A -> B"][step % 2];
        let next = match step + 1 {
            next if next == size => "done".to_owned(),
            next => format!("p{next}"),
        };
        let line = |name| format!("{way}: {name}{step}[in id, in p{step}, out {next}]\n");
        lines.extend(names.iter().map(line));
    }
    lines.concat()
}

/// An order has lines, a line has parcels, and a parcel has attempts. Each of the three inner keys
/// has a third of the messages, as either-or decisions that each need the one before.
///
/// With `can_fail`, an attempt can come to nothing, so that it takes one more to complete.
fn nested(size: usize, can_fail: bool) -> (String, String) {
    let (mut private, mut lines) = (Vec::new(), Vec::new());
    let (mut keys, mut last) = ("in id,".to_owned(), String::new());
    for key in ["line", "parcel", "attempt"] {
        private.push(format!("{key} key"));
        lines.push(format!("A -> B: New_{key}[{keys} {last} out {key}]"));
        (keys, last) = (format!("{keys} in {key},"), String::new());
        for step in 0..(size - 5).div_ceil(6) {
            let (way, out) = (["B -> A", "A -> B"][step % 2], format!("{key}{step}"));
            let line = |name| format!("{way}: {name}_{out}[{keys} {last} out {out}]");
            lines.extend(["Yes", "No"].map(line));
            last = format!("in {out},");
            if can_fail && out == "attempt0" {
                lines.push(format!("{way}: Fail[{keys} out {out}, out failed]"));
                private.push("failed".to_owned());
                last += " nil failed,";
            }
            private.push(out);
        }
    }
    lines.push(format!("A -> B: Finish[in id, {last} out done]\n"));
    (private.join(", "), lines.join("\n"))
}
