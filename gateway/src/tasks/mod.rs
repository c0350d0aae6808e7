//! Lets a client's handlers and decision makers be the agent's own.
//!
//! A client declares them, polls for runs, and answers each with its messages or an error. The
//! tasks, with their retries, parking and deadlines, are the engine's. This module only carries runs
//! to clients and answers back.

mod answers;
mod dispatcher;
mod leases;
mod queries;
mod routes;

pub(crate) use self::routes::routes;
