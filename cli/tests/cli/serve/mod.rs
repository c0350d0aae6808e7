//! `enact serve`.

mod access;
mod commitments;
mod forms;
pub(crate) mod gateway;
mod idempotency;
mod mcp;
mod openapi;
mod operating;
mod polling;
mod sending;
mod systems;
mod tasks;
