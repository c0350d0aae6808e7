//! KQML and the transports, through the public API and real sockets.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod conformance;
mod facilitator;
mod http;
mod knowledge;
mod matchmaking;
mod pykqml;
mod replicas;
mod router;
mod support;
mod syntax;
mod tcp;
mod together;
mod transports;
mod tree;
