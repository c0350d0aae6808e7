//! KQML and the transports, through the public API and real sockets.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;
mod syntax;
mod tcp;
mod transports;
