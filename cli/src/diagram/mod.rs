//! `enact diagram`: a protocol, a counterexample or a stored enactment, as a picture.
//!
//! `flow` and `sequence` say what is in a picture, and `mermaid` and `graphviz` write it.

mod counterexample;
mod flow;
mod graphviz;
mod mermaid;
mod sequence;
mod sources;
mod stored;
mod text;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use enact_compiler::internal::{Allow, Analysis, analyse, lower, resolve};
use miette::bail;

use self::flow::Flow;
use crate::counterexample::Run;
use crate::enactments::Filter;
use crate::output;
use crate::protocols::{self, Imports};

/// Draw a protocol's flow of information, a counterexample or a stored enactment
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact diagram purchase.bspl
  enact diagram purchase.bspl --run unsafe --format dot | dot -Tsvg > race.svg
  enact diagram --store sally.db --key item=fig")]
#[command(group(
    clap::ArgGroup::new("stored")
        .args(["role", "system", "keys", "incomplete"])
        .multiple(true)
        .requires("store")
))]
#[command(mut_arg("protocol", |it| it.help("The protocol, if the file has several")))]
pub(crate) struct Args {
    /// The .bspl file, or - for standard input. With --store it may be left out
    #[arg(required_unless_present = "store")]
    file: Option<PathBuf>,
    #[command(flatten)]
    imports: Imports,
    /// The language to draw in
    #[arg(long, value_enum, default_value_t = Format::Mermaid)]
    format: Format,
    /// Draw the verifier's counterexample instead
    #[arg(long, value_enum, conflicts_with_all = ["store", "stored"])]
    run: Option<Run>,
    /// Draw one enactment instead, from a SQLite file or a postgres:// URL
    #[arg(long, value_hint = clap::ValueHint::FilePath)]
    store: Option<OsString>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For Markdown, in a mermaid block
    Mermaid,
    /// For Graphviz
    #[value(alias = "graphviz")]
    Dot,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let Some(file) = &args.file else {
        let store = args.store.as_deref().unwrap_or_default();
        return print_sequence(&stored::read(store, &args.filter, None)?, args.format);
    };
    let is_database = (file.extension()).is_some_and(|it| it == "db" || it == "sqlite");
    if is_database || file.to_string_lossy().contains("://") {
        let fault = "FILE is the protocol's .bspl file, and a store goes after --store";
        return Ok(output::wrong_usage::<Args>("diagram", fault));
    }
    let analysis = protocols::read(file, &args.imports, |sources| match args.store {
        Some(_) => resolve(sources),
        None => analyse(sources, Allow::FAILURES),
    })?;
    let named = args.filter.protocol.as_deref();
    let named = (named.map(|name| protocols::named(&analysis.protocols, name))).transpose()?;
    let sequence = if let Some(store) = &args.store {
        let protocols = analysis.protocols.iter().map(lower).map(Arc::new);
        stored::read(store, &args.filter, Some(protocols.collect()))?
    } else {
        let chosen = named.map_or_else(|| choose(&analysis, args.run), Ok)?;
        let Some(run) = args.run else {
            let flow = Flow::new(&analysis.protocols[chosen], &analysis.verdicts[chosen]);
            return match args.format {
                Format::Mermaid => print_mermaid(&mermaid::flow(&flow), flow.edges.len()),
                Format::Dot => print(&graphviz::flow(&flow)),
            };
        };
        counterexample::sequence(run, &analysis, chosen)?
    };
    print_sequence(&sequence, args.format)
}

fn print_sequence(sequence: &sequence::Sequence, format: Format) -> miette::Result<ExitCode> {
    match format {
        Format::Mermaid => print_mermaid(&mermaid::sequence(sequence), 0),
        Format::Dot => print(&graphviz::sequence(sequence)),
    }
}

/// The one protocol that has such a run, or else the one that stands by itself.
fn choose(analysis: &Analysis, run: Option<Run>) -> miette::Result<usize> {
    let all = 0..analysis.protocols.len();
    let has_run = |&it: &usize| run.is_some_and(|run| run.of(&analysis.verdicts[it]).is_some());
    let outermost = protocols::outermost(&analysis.protocols, |_| true);
    let preferences = [
        outermost.iter().copied().filter(has_run).collect(),
        all.clone().filter(has_run).collect(),
        outermost,
        all.collect(),
    ];
    let candidates = preferences.into_iter().find(|it| !it.is_empty());
    match candidates.as_deref().unwrap_or_default() {
        &[only] => Ok(only),
        several => {
            let names = several.iter().map(|&it| &*analysis.protocols[it].name);
            bail!(
                help = format!("choose with --protocol: {}", text::list(names)),
                "the file has several protocols, and a diagram is of one"
            )
        }
    }
}

fn print_mermaid(diagram: &str, edges: usize) -> miette::Result<ExitCode> {
    if diagram.len() > mermaid::MOST_TEXT || edges > mermaid::MOST_EDGES {
        output::to_stderr(
            "warning: this is more than Mermaid draws by default; try --format dot\n",
        );
    }
    print(diagram)
}

fn print(diagram: &str) -> miette::Result<ExitCode> {
    output::to_stdout(diagram).map(|()| ExitCode::SUCCESS)
}
