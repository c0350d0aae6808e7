//! Typed agents that enact BSPL protocols.
