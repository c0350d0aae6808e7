//! The macros that `enact` re-exports.
