//! The `enact` command.

mod check;
mod output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Checks, compiles and enacts BSPL protocols.
#[derive(Parser)]
#[command(name = "enact", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
}

/// Exits with 0 for success and 1 for a fault in the input; clap exits with 2 for wrong usage.
fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(args),
    };
    result.unwrap_or_else(|report| {
        output::to_stderr(&format!("{report:?}"));
        ExitCode::FAILURE
    })
}
