//! Tests that cross packages, in one binary to save on linking.

#![allow(clippy::unwrap_used)]

mod adapter;
mod agent;
mod automaton;
mod commitments;
mod data;
mod discovery;
mod durability;
mod generated;
mod guards;
mod kiko;
mod mail;
mod members;
mod nats;
mod operating;
mod python;
mod records;
mod replicas;
mod several_values;
mod simulator;
mod traces;
mod verifier;
mod versions;
