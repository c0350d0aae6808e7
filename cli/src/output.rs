//! Writing to the terminal without `println!`, which panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use enact::__private::visible;
use enact_compiler::internal::Analysis;
use miette::{IntoDiagnostic, MietteHandlerOpts, WrapErr};

use crate::progress;
use crate::report::Handler;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// For programs
    Json,
}

impl Format {
    /// Prints an item as a line of JSON, or as the lines that describe it.
    pub(crate) fn print<T: serde::Serialize>(
        self,
        item: &T,
        describe: impl Fn(&T) -> Vec<String>,
    ) -> miette::Result<()> {
        match self {
            Self::Text => lines(describe(item)),
            Self::Json => json_line(item),
        }
    }
}

/// Prints one line, whatever a peer or a store has put in the text.
pub(crate) fn line(text: impl Display) -> miette::Result<()> {
    lines([text])
}

/// As [`line()`] for each, in one write.
pub(crate) fn lines(texts: impl IntoIterator<Item: Display>) -> miette::Result<()> {
    let lines = texts.into_iter().map(|it| visible(it).to_string() + "\n");
    to_stdout(&lines.collect::<String>())
}

pub(crate) fn json_line(item: &impl serde::Serialize) -> miette::Result<()> {
    line(serde_json::to_string(item).into_diagnostic()?)
}

/// Prints text as it is, so none of it may be a peer's. A reader that has gone away, as `head`
/// does, is no fault.
pub(crate) fn to_stdout(text: &str) -> miette::Result<()> {
    let written = progress::aside(io::stdout(), |mut stdout| {
        (stdout.write_all(text.as_bytes())).and_then(|()| stdout.flush())
    });
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        result => result.into_diagnostic().wrap_err("cannot write the output"),
    }
}

/// Whether the reader of standard output has gone away, so that work with no other result can stop.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

pub(crate) fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = progress::aside(io::stderr(), |mut stderr| stderr.write_all(text.as_bytes()));
}

/// Takes one event of the log in each write, and keeps it to one line.
struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let event = String::from_utf8_lossy(bytes);
        to_stderr(&format!("{}\n", visible(event.trim_end())));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn has_colour() -> bool {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|value| value == "dumb");
    io::stderr().is_terminal() && !is_plain && !is_dumb
}

/// Has reports coloured just when diagnostics are.
pub(crate) fn style_reports() {
    let options = MietteHandlerOpts::new()
        .color(has_colour())
        .terminal_links(false);
    // It fails only if there is a hook already.
    let _ = miette::set_hook(Box::new(move |_| {
        Box::new(Handler(options.clone().build()))
    }));
}

/// Reports, as clap would, wrong usage that it cannot see for itself. `A` is the command's arguments.
pub(crate) fn wrong_usage<A: clap::Args>(command: &'static str, fault: &str) -> ExitCode {
    let mut command =
        A::augment_args(clap::Command::new(command).bin_name(format!("enact {command}")));
    let _ = (command.error(clap::error::ErrorKind::InvalidValue, fault)).print();
    ExitCode::from(2)
}

/// Shows every diagnostic on standard error, in colour on a terminal.
pub(crate) fn diagnostics(analysis: &Analysis) {
    for diagnostic in &analysis.diagnostics {
        to_stderr(&analysis.render(diagnostic, has_colour()));
    }
}

/// Shows what a live agent reports, such as the messages that it rejects.
pub(crate) fn log_to_stderr(has_times: bool) {
    let level = tracing_subscriber::filter::LevelFilter::WARN;
    let log = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_ansi(false)
        .with_target(false)
        .with_writer(|| Log)
        .log_internal_errors(false);
    if has_times {
        log.init();
    } else {
        log.without_time().init();
    }
}
