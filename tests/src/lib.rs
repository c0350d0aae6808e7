//! What the tests and benchmarks that cross packages share.
