//! The `enact` command, run as a user runs it.

mod check;
mod facilitator;
mod send;
