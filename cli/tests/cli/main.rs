//! The `enact` command, run as a user runs it.

#![allow(clippy::unwrap_used)]

mod check;
#[cfg(unix)]
mod clients;
mod commitment_language;
mod console;
mod counterexamples;
mod crates;
mod describe;
mod diagram;
mod diff;
mod facilitator;
mod fmt;
mod folders;
mod generate;
mod history;
mod lsp;
mod manifest;
mod peers_text;
mod play;
mod postgres;
mod query;
mod replay;
mod send;
mod serve;
mod shell;
#[cfg(unix)]
mod stores;
mod support;
mod talk;
mod tls;
