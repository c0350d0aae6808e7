//! The public handles, and the driver that joins the engine to transports, stores and users' code.

mod builder;
mod call;
#[cfg(feature = "gateway")]
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod client;
pub(crate) mod commitments;
mod consumer;
pub(crate) mod decision;
mod discovery;
mod driver;
mod enactment;
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod events;
mod group;
mod handle;
mod handlers;
mod membership;
#[allow(missing_docs, reason = "exported only through `__private`")]
pub(crate) mod methods;
mod observation;
#[cfg_attr(not(feature = "opentelemetry"), path = "no_otel.rs")]
mod otel;
mod shared;
mod spans;
mod sql;
mod trail;

pub use self::builder::Builder;
pub use self::consumer::Committed;
pub use self::discovery::Invitation;
pub use self::enactment::Enactment;
pub use self::group::Group;
pub use self::handle::Agent;
pub use self::observation::Observation;
pub use self::spans::in_trace;
pub use self::sql::Sql;
