//! `enact check`: diagnostics and verdicts, for people or as JSON.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use enact_compiler::internal::{Analysis, Protocol, ReadError, Severity, Verdict, analyse};
use serde::Serialize;

use crate::output::Format;
use crate::policy::PolicyArgs;
use crate::progress::Progress;
use crate::protocols::Imports;
use crate::steps::{self, StepJson};
use crate::{files, output};

/// Check that protocols are well-formed, safe and live, and meet their requirements
#[derive(clap::Args)]
#[command(after_help = "Examples:
  enact check purchase.bspl --import payment.bspl
  enact check protocols --format json
  git show HEAD:purchase.bspl | enact check")]
pub(crate) struct Args {
    /// The .bspl files, each checked on its own; folders to search for them; or - for standard
    /// input, which is the default when that is piped
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    imports: Imports,
    #[command(flatten)]
    policy: PolicyArgs,
    /// How to print the results; as JSON, each file has one line
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub(crate) fn run(mut args: Args) -> miette::Result<ExitCode> {
    if args.paths.is_empty() {
        let mut input = io::stdin().lock();
        if input.is_terminal() || input.fill_buf().is_ok_and(<[u8]>::is_empty) {
            return Ok(output::wrong_usage::<Args>(
                "check",
                "name the files or folders to check, or pipe a protocol in",
            ));
        }
        args.paths.push("-".into());
    }
    let policy = args.policy.read()?;
    let (paths, mut status) = files::expand(&args.paths);
    let mut progress = None;
    for path in &paths {
        let (name, sources) = (files::name(path), args.imports.read_with(path));
        // Not before the first is read, since someone may be typing it.
        (progress.get_or_insert_with(|| Progress::of_files("checking", paths.len())))
            .begin_file(&name);
        let result = sources.map(|sources| analyse(sources, policy));
        if result.as_ref().map_or(true, Analysis::has_errors) {
            status = ExitCode::FAILURE;
        }
        match (args.format, &result) {
            (Format::Text, Ok(analysis)) => print_text(&name, analysis)?,
            (Format::Text, Err(error)) => output::to_stderr(&format!("error: {error}\n")),
            (Format::Json, _) => output::json_line(&FileJson::new(name, &result))?,
        }
    }
    Ok(status)
}

fn print_text(file: &str, analysis: &Analysis) -> miette::Result<()> {
    output::diagnostics(analysis);
    for (protocol, verdict) in analysis.protocols.iter().zip(&analysis.verdicts) {
        let word = |holds, yes, no, undecided| match holds {
            Some(true) => yes,
            Some(false) => no,
            None => undecided,
        };
        let safe = word(verdict.safe, "safe", "unsafe", "safety undecided");
        let live = word(verdict.live, "live", "not live", "liveness undecided");
        let name = &protocol.name;
        let met = (verdict.requirements.iter()).filter(|it| it.holds == Some(true));
        let requirements = match (met.count(), verdict.requirements.len()) {
            (_, 0) => String::new(),
            (met, 1) => format!(", meets {met} of 1 requirement"),
            (met, all) => format!(", meets {met} of {all} requirements"),
        };
        output::line(format!("{file}: {name}: {safe}, {live}{requirements}"))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct FileJson<'a> {
    file: String,
    protocols: Vec<ProtocolJson<'a>>,
    diagnostics: Vec<DiagnosticJson<'a>>,
}

#[derive(Serialize)]
struct ProtocolJson<'a> {
    name: &'a str,
    safe: Option<bool>,
    live: Option<bool>,
    dead: Option<Vec<&'a str>>,
    unsafe_run: Option<Vec<StepJson<'a>>>,
    stuck_run: Option<Vec<StepJson<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requirements: Vec<RequirementJson<'a>>,
}

#[derive(Serialize)]
struct RequirementJson<'a> {
    requirement: &'a str,
    holds: Option<bool>,
    run: Option<Vec<StepJson<'a>>>,
}

#[derive(Serialize)]
struct DiagnosticJson<'a> {
    severity: &'static str,
    code: &'static str,
    message: String,
    line: usize,
    column: usize,
    /// Present when the place is in an imported file.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<&'a str>,
}

impl<'a> FileJson<'a> {
    fn new(file: String, result: &'a Result<Analysis, ReadError>) -> Self {
        let (protocols, diagnostics) = match result {
            Ok(analysis) => {
                let judged = analysis.protocols.iter().zip(&analysis.verdicts);
                let protocols = judged.map(|(it, verdict)| ProtocolJson::new(it, verdict));
                (protocols.collect(), DiagnosticJson::all(analysis))
            }
            Err(error) => (Vec::new(), vec![DiagnosticJson::unreadable(error)]),
        };
        Self {
            file,
            protocols,
            diagnostics,
        }
    }
}

impl<'a> ProtocolJson<'a> {
    fn new(protocol: &'a Protocol, verdict: &Verdict) -> Self {
        let name = |&message: &usize| protocol.messages[message].name.as_str();
        let run = |run| steps::json(protocol, run);
        Self {
            name: &protocol.name,
            safe: verdict.safe,
            live: verdict.live,
            dead: (verdict.dead.as_ref()).map(|dead| dead.iter().map(name).collect()),
            unsafe_run: verdict.unsafe_run.as_deref().map(run),
            stuck_run: verdict.stuck_run.as_deref().map(run),
            requirements: (protocol.requirements.iter().zip(&verdict.requirements))
                .map(|(requirement, judgement)| RequirementJson {
                    requirement: &requirement.text,
                    holds: judgement.holds,
                    run: judgement.run.as_deref().map(run),
                })
                .collect(),
        }
    }
}

impl<'a> DiagnosticJson<'a> {
    fn all(analysis: &'a Analysis) -> Vec<Self> {
        let all = analysis.diagnostics.iter().map(|diagnostic| {
            let (line, column) = analysis.position(diagnostic.span);
            let file = diagnostic.span.file;
            Self {
                severity: match diagnostic.severity {
                    Severity::Error => "error",
                    Severity::Warning => "warning",
                },
                code: diagnostic.code,
                message: diagnostic.message.clone(),
                line,
                column,
                file: (file != 0).then(|| analysis.sources[file].name.as_str()),
                suggestion: diagnostic.suggestion.as_deref(),
            }
        });
        all.collect()
    }

    fn unreadable(error: &ReadError) -> Self {
        Self {
            severity: "error",
            code: "unreadable",
            message: error.to_string(),
            line: 1,
            column: 1,
            file: None,
            suggestion: None,
        }
    }
}
