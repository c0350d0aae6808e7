//! The `enact` command, run as a user runs it.

#![allow(clippy::unwrap_used)]

mod check;
mod crates;
mod facilitator;
mod generate;
mod history;
mod play;
mod replay;
mod send;
mod support;
mod tls;
