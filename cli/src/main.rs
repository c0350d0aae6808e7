//! The `enact` command.

mod check;
mod completions;
mod counterexample;
mod describe;
mod diagram;
mod diff;
mod enactments;
mod facilitator;
mod files;
mod fmt;
mod generate;
mod history;
mod lines;
mod lsp;
mod mcp;
mod network;
mod new;
mod output;
mod party;
mod play;
mod policy;
mod progress;
mod protocols;
mod query;
mod replay;
mod report;
mod send;
mod serve;
mod signals;
mod skeleton;
mod steps;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Check, compile and enact BSPL protocols
#[derive(Parser)]
#[command(name = "enact", version)]
#[command(after_help = "Examples:
  enact check protocols
  enact new shop --protocol protocols/purchase.bspl")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Query(query::Args),
    Diff(diff::Args),
    Fmt(fmt::Args),
    Diagram(diagram::Args),
    Describe(describe::Args),
    Gen(generate::Args),
    Skeleton(skeleton::Args),
    New(new::Args),
    Replay(replay::Args),
    Play(play::Args),
    Serve(serve::Args),
    Mcp(mcp::Args),
    History(history::Args),
    Console(serve::console::Args),
    Facilitator(facilitator::Args),
    Send(send::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
}

/// Exits with 0 for success and 1 for a fault in the input; clap exits with 2 for wrong usage.
fn main() -> ExitCode {
    output::style_reports();
    let result = match parse().command {
        Command::Check(args) => check::run(args),
        Command::Query(args) => query::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Fmt(args) => Ok(fmt::run(&args)),
        Command::Lsp(args) => lsp::run(&args),
        Command::Diagram(args) => diagram::run(&args),
        Command::Describe(args) => describe::run(&args),
        Command::Gen(args) => generate::run(&args),
        Command::Skeleton(args) => skeleton::run(&args),
        Command::New(args) => new::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::History(args) => history::run(&args),
        Command::Console(args) => serve::console::run(&args),
        Command::Play(args) => play::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Mcp(args) => mcp::run(&args),
        Command::Facilitator(args) => facilitator::run(&args),
        Command::Send(args) => send::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    };
    result.unwrap_or_else(|report| {
        output::to_stderr(&format!("{report:?}"));
        ExitCode::FAILURE
    })
}

/// clap quotes what it refuses, so its complaint is made of arguments that have no password.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let arguments = std::env::args_os().map(without_password);
        Cli::try_parse_from(arguments).err().unwrap_or(error).exit()
    })
}

fn without_password(argument: OsString) -> OsString {
    match argument.to_string_lossy().split_once("://") {
        Some((scheme, rest)) if rest.contains('@') || rest.contains("password") => {
            format!("{scheme}://…").into()
        }
        _ => argument,
    }
}
