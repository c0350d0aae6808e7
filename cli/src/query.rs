//! `enact query`: whether some run of a protocol matches a query.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use enact_compiler::internal::{Event, Protocol, resolve};
use miette::bail;
use serde::Serialize;

use crate::output::{self, Format};
use crate::progress::Progress;
use crate::protocols::{self, Imports};
use crate::steps::{self, StepJson};

/// Ask whether some run of a protocol matches a query, and show one that does
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact query purchase.bspl 'Rescind before Buy'
  enact query purchase.bspl 'Seller:Buy and no Buyer:Rescind' --format json

It exits with 0 whether or not a run matches.")]
pub(crate) struct Args {
    /// The .bspl file, or - for standard input
    file: PathBuf,
    /// Names of messages and parameters, alone or as Role:name, joined by no, before, and, or
    query: String,
    /// The protocol, if the file has several
    #[arg(long, value_name = "P")]
    protocol: Option<String>,
    #[command(flatten)]
    imports: Imports,
    /// How to print the answer; as JSON, it is one line
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Serialize)]
struct AnswerJson<'a> {
    possible: Option<bool>,
    run: Option<Vec<StepJson<'a>>>,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let analysis = protocols::read(&args.file, &args.imports, resolve)?;
    let protocol = &analysis.protocols[choose(&analysis.protocols, args.protocol.as_deref())?];
    let progress = Progress::of_files("searching", 1);
    progress.begin_file(&protocol.name);
    let run = match enact_compiler::internal::query(protocol, &args.query) {
        Ok(run) => run,
        Err(refusal) => {
            output::diagnostics(&refusal);
            let is_undecided = refusal.diagnostics.iter().any(|it| it.code == "undecided");
            if is_undecided && args.format == Format::Json {
                print_json(None, None)?;
            }
            return Ok(ExitCode::FAILURE);
        }
    };
    match args.format {
        Format::Text => output::to_stdout(&text(protocol, run.as_deref()))?,
        Format::Json => {
            let steps = run.as_deref().map(|run| steps::json(protocol, run));
            print_json(Some(run.is_some()), steps)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The one that is named, or else the only one that no other references.
fn choose(all: &[Protocol], name: Option<&str>) -> miette::Result<usize> {
    if let Some(name) = name {
        return protocols::named(all, name);
    }
    match protocols::outermost(all, |_| true)[..] {
        [only] => Ok(only),
        _ if all.len() == 1 => Ok(0),
        _ => {
            let names: Vec<_> = all.iter().map(|it| it.name.as_str()).collect();
            bail!(
                help = format!("choose with --protocol: {}", names.join(", ")),
                "the file has several protocols, and a query is about one"
            )
        }
    }
}

fn text(protocol: &Protocol, run: Option<&[Event]>) -> String {
    let name = &protocol.name;
    let Some(run) = run else {
        return format!("{name}: not possible\n");
    };
    if run.is_empty() {
        return format!("{name}: possible, as no message can be sent\n");
    }
    let mut text = format!("{name}: possible, as in this run:\n");
    let width = run.len().to_string().len();
    for (event, number) in run.iter().zip(1..) {
        let _ = writeln!(text, "  {number:width$}. {}", event.describe(protocol));
    }
    text
}

fn print_json(possible: Option<bool>, run: Option<Vec<StepJson<'_>>>) -> miette::Result<()> {
    output::json_line(&AnswerJson { possible, run })
}
