//! The operations over HTTP.

mod access;
mod api;
mod commitments;
mod console;
mod extract;
pub mod openapi;
mod operating;
mod overview;
mod routes;

pub use self::access::{Hosts, Token, guard, host_parties};
pub use self::api::Api;
pub(crate) use self::commitments::state_schema;
pub use self::extract::{JsonBody, MAX_BODY, Parameters, READ_PATIENCE, read_body, refuse};
