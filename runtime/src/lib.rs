//! Typed agents that enact BSPL protocols.

pub mod kqml;
pub mod transport;
