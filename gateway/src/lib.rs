//! An enact agent's operations over HTTP and MCP, so that a program in any language can act for it.
//!
//! `enact serve` runs an agent behind a gateway. A Rust agent can have the same routes in its own
//! axum server:
//!
//! ```no_run
//! # async fn serve(agent: enact::Agent) -> enact::Result<()> {
//! let routes = enact_gateway::Gateway::new(&agent).router()?;
//! let app = axum::Router::new().nest("/agent", routes);
//! axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8080").await?, app).await?;
//! # Ok(())
//! # }
//! ```

#[allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "exported only through `internal`"
)]
mod http;
mod kqml;
#[cfg(feature = "mcp")]
#[allow(
    clippy::missing_errors_doc,
    reason = "exported only through `internal`"
)]
mod mcp;
#[allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "exported only through `internal`"
)]
mod operations;
mod tasks;
#[cfg(test)]
mod tests;

/// The README's code, compiled as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

use enact::{Agent, Error};

use crate::http::{Hosts, Token};
use crate::operations::Operations;

/// What the command line calls. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::http::*;
    #[cfg(feature = "mcp")]
    pub use crate::mcp::{McpServer, check_allowed};
    pub use crate::operations::*;

    /// The environment variable that has the token.
    pub const TOKEN_VARIABLE: &str = "ENACT_TOKEN";

    /// One party's routes, with those that the client libraries use.
    pub fn api(operations: &Operations) -> Api {
        crate::kqml::routes(crate::tasks::routes(Api::new(operations)))
    }
}

/// Makes the routes of a running agent. Events, enactments and `Idempotency-Key` need the agent to
/// have a store, which may be a [`MemoryStore`](enact::store::MemoryStore).
#[must_use]
pub struct Gateway {
    agent: Agent,
    token: Option<String>,
    hosts: Hosts,
    is_read_only: bool,
}

impl Gateway {
    /// A gateway that answers for loopback's hosts, with the token in `ENACT_TOKEN` if that is set.
    pub fn new(agent: &Agent) -> Self {
        Self {
            agent: agent.clone(),
            token: None,
            hosts: Hosts::default(),
            is_read_only: false,
        }
    }

    /// Has every request bear this token, whatever `ENACT_TOKEN` is.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Answers for this `Host` too, given without a port. The gateway then needs a token, and your
    /// server should have TLS.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.hosts.names.push(name.into());
        self
    }

    /// Refuses every request that could change something, so the console can only look.
    pub fn read_only(mut self) -> Self {
        self.is_read_only = true;
        self
    }

    /// The routes, with the console at `/`, to be merged or nested in a router of axum 0.8. From now
    /// on the agent also logs the events `complete` and `refused`.
    ///
    /// # Errors
    /// If the token is empty or cannot go in a header, or there is a host and no token.
    pub fn router(self) -> enact::Result<axum::Router> {
        let token = match &self.token {
            Some(text) => Some(Token::new(text).map_err(Error::new)?),
            None => Token::from_variable(internal::TOKEN_VARIABLE).map_err(Error::new)?,
        };
        if let (None, [host, ..]) = (&token, &self.hosts.names[..]) {
            let reason = format!("a gateway that answers for `{host}` needs a token");
            return Err(Error::new(reason));
        }
        let api = internal::api(&Operations::new(&self.agent));
        #[cfg(feature = "mcp")]
        let api = mcp::McpServer::new(api.operations(), None).routes(api);
        let routes = api
            .read_only(self.is_read_only)
            .into_router(token.is_some());
        Ok(http::guard(routes, token, self.hosts))
    }
}

impl std::fmt::Debug for Gateway {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gateway")
            .field("agent", &self.agent)
            .finish_non_exhaustive()
    }
}
