//! Writing to the terminal without `println!`, which panics on a closed pipe.

use std::io::{self, ErrorKind, IsTerminal, Write};

use enact_compiler::internal::Analysis;
use miette::{IntoDiagnostic, WrapErr};

/// A reader that has gone away, as `head` does, is no fault.
pub(crate) fn to_stdout(text: &str) -> miette::Result<()> {
    let mut stdout = io::stdout().lock();
    match (stdout.write_all(text.as_bytes())).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.into_diagnostic().wrap_err("cannot write the output"),
    }
}

pub(crate) fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Shows every diagnostic on standard error, in colour on a terminal.
pub(crate) fn diagnostics(analysis: &Analysis) {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let colour = io::stderr().is_terminal() && !is_plain;
    for diagnostic in &analysis.diagnostics {
        to_stderr(&analysis.render(diagnostic, colour));
    }
}

/// Shows what a live agent reports, such as the messages that it rejects.
pub(crate) fn log_to_stderr() {
    let level = tracing_subscriber::filter::LevelFilter::WARN;
    let log = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_ansi(false)
        .with_target(false);
    log.without_time()
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .init();
}
