//! Typed agents that enact BSPL protocols, over a network that loses, repeats and reorders.
//!
//! [`include_protocol!`] turns a protocol into message structs and a trait for each role. Handlers
//! send through an [`Enactment`], whose type makes an invalid emission a compile error. Choices that
//! range over many enactments go through a [`Decision`]. An [`Agent`] runs both.
//!
//! ```
//! use enact::{After, Agent, Config, Enactment, Group, System};
//! use ping::{msg, out, role};
//!
//! enact::protocol! {
//!     Ping {
//!         roles Caller, Echo
//!         parameters out id: key int, out answer: string
//!
//!         Caller -> Echo: Ping[out id]
//!         Echo -> Caller: Pong[in id, out answer]
//!     }
//! }
//!
//! struct Polite;
//!
//! impl ping::Echo for Polite {
//!     async fn on_ping(&self, _: &msg::Ping, e: Enactment<'_, role::Echo, After<msg::Ping>>) -> enact::Result<()> {
//!         e.send(out::Pong { answer: "hello".into() })?;
//!         Ok(())
//!     }
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> enact::Result<()> {
//!     let system = System::new("Ping", [("Caller", "ann"), ("Echo", "ben")]);
//!     let agent = |name| Agent::builder(Config::new(name).system("main", system.clone()));
//!     let group = Group::start([agent("ann").role(role::Caller, ()), agent("ben").role(role::Echo, Polite)]).await?;
//!
//!     let ann = &group["ann"];
//!     let ping = ann.begin(role::Caller, "main", out::Ping { id: 1 }).await?;
//!     assert_eq!(ann.wait_for::<msg::Pong>(&ping).await?.answer, "hello");
//!     group.shutdown().await;
//!     Ok(())
//! }
//! ```
//!
//! The examples of other items use this protocol and these two agents.
//!
//! # Cancellation
//!
//! Any future of this crate may be dropped. One that only waits or reads loses nothing, and one
//! that sends has sent all of its messages or none. Where there is more to know, the method says so.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `macros` | yes | `include_protocol!` and `protocol!` |
//! | `udp`, `tcp` | yes | those transports |
//! | `sqlite` | yes | the store in a file |
//! | `http`, `mail`, `nats` | | those transports |
//! | `tls` | | mutual TLS for `tcp://` and `http://` |
//! | `postgres` | | the store that replicas share |
//! | `history` | | `Agent::history` and the module `history`, for an operator's questions from Rust |
//! | `facilitator` | | `kqml::Facilitator`, the server; its clients need only `tcp` |
//! | `gateway` | | nothing public; the package `enact-gateway` turns it on for itself |
//! | `metrics` | | counters and gauges, through the `metrics` crate |
//! | `opentelemetry` | | one trace for each enactment, through `tracing-opentelemetry` |
//! | `sim` | | `sim`, the simulator |

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "`clippy.toml` lists what the engine must not use, and only that module denies it"
)]
#![cfg_attr(
    not(all(feature = "history", feature = "postgres")),
    allow(
        dead_code,
        reason = "only operators and replicas ask some things of the engine and the store"
    )
)]

mod agent;
mod backoff;
mod clock;
mod config;
mod engine;
mod error;
mod example;
mod fresh;
#[cfg(feature = "history")]
pub mod history;
pub mod kqml;
#[cfg(feature = "macros")]
mod macros;
mod panics;
mod persist;
mod presence;
#[cfg(feature = "sim")]
pub mod sim;
pub mod store;
mod sync;
mod throttle;
#[cfg(feature = "postgres")]
mod tls_advice;
pub mod transport;
mod typed;
#[allow(missing_docs, reason = "exported only through `__private`")]
mod untyped;
mod wire;

#[doc(inline)]
pub use enact_core::adapter::{Reason, Refusal};
#[doc(inline)]
pub use enact_core::schema::CommitmentState;
#[doc(inline)]
pub use enact_core::value::Bytes;
use enact_core::{adapter, collections, schema, text, value, version};
pub use jiff::Timestamp;
pub use rust_decimal::Decimal;
pub use serde_json::{Value as Json, json};
pub use uuid::Uuid;

pub use crate::agent::commitments::{Commitments, Owed};
pub use crate::agent::decision::{Decision, Form, Seen, Select, Ticket, Trigger};
pub use crate::agent::{Agent, Builder, Committed, Enactment, Group, Invitation, Observation, Sql};
pub use crate::config::{Config, Limits, Peer, System};
pub use crate::engine::Counts;
pub use crate::error::{Error, Result, SetupError, Stopped};
pub use crate::fresh::{Fresh, fresh};
pub use crate::presence::Leaving;
pub use crate::store::parked::Parked;
pub use crate::typed::knowledge::{After, Nothing, Opened, Ready, Unchecked};
pub use crate::typed::{Commitment, Message, Out, Param, Role};
pub use crate::wire::Codec;

/// What generated code and the command line call. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use enact_core::comments::{Comments, Subject};
    pub use enact_core::json_schema::described;
    pub use enact_core::{commitment, schema, version};
    #[cfg(feature = "macros")]
    pub use enact_macros::{include_protocol, protocol};
    pub use serde;

    pub use crate::adapter::{Adapter, Change, Instance, given_values, lacking};
    pub use crate::agent::methods::{Handler, Plays, handler, ignore};
    pub use crate::engine::Step;
    #[cfg(feature = "history")]
    pub use crate::persist::operating::{parse_duration, select_by_text};
    pub use crate::schema::{Message, Parameter, Protocol, Shape};
    pub use crate::text::{
        excerpt, is_unprintable, one_line, plain_complaint, suggestion, visible,
    };
    pub use crate::transport::clients::client;
    #[cfg(feature = "mail")]
    pub use crate::transport::mail::Mail;
    pub use crate::transport::packet::Status;
    pub use crate::typed::fields::{deserialize, serialize};
    pub use crate::typed::knowledge::{Knows, Lacks};
    pub use crate::typed::logic::{D0, D1};
    pub use crate::typed::shaped::{Part, Shaped, field, object, optional_field};
    pub use crate::typed::tables::{
        DeclaredRow, LazyTables, ShapeRow, Tables, tables, with_commitments,
    };
    pub use crate::typed::values::{Read, Reader, Writer};
    pub use crate::typed::{
        BindsKey, BindsNoKey, ChoosesMember, Emit, mapped_param, param, shaped_param,
    };
    pub use crate::value::{Mapped, Type, Value, fits, refuse_huge_integers};

    #[cfg(all(feature = "sqlite", any(feature = "history", feature = "postgres")))]
    pub mod archive {
        #[cfg(feature = "history")]
        pub use crate::persist::operating::{Member, Wait};
        pub use crate::persist::transfer::{back_up, move_store};
    }

    #[cfg(feature = "gateway")]
    pub mod client {
        pub use crate::agent::client::*;
        pub use crate::kqml::router::serve_topics;
    }

    pub mod untyped {
        pub use crate::agent::events::{events, last_cursor, record_outcomes};
        pub use crate::persist::{Event, Kind};
        pub use crate::untyped::*;
    }

    /// The folder that this crate was built from.
    pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
}
