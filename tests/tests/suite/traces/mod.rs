//! One enactment is one trace.

mod processes;
mod wire;
