//! Criterion benchmarks of single parts: `cargo bench -p enact-tests --bench parts [-- FILTER]`.

#![allow(clippy::unwrap_used, reason = "a benchmark fails as a test does")]

mod adapter;
mod codecs;
mod compiler;
mod facilitator;
#[path = "../inputs/mod.rs"]
mod inputs;
mod tree;

use criterion::Criterion;
use tokio::runtime::{Builder, Runtime};

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    adapter::bench(&mut criterion);
    codecs::bench(&mut criterion);
    facilitator::bench(&mut criterion);
    tree::bench(&mut criterion);
    compiler::bench(&mut criterion);
    criterion.final_summary();
}
