//! The operations as the tools of an MCP server, so that a language model can play a role.

mod answer;
mod calls;
mod commitments;
mod names;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
use axum::routing::any;
use enact::__private::{excerpt, suggestion, untyped};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncWriteExt, copy, duplex, stdin, stdout};
use tokio::sync::watch;

use self::answer::Answer;
use self::calls::Calls;
use crate::http::{Api, read_body};
use crate::operations::Operations;

/// One agent's tools. Clones share their state.
#[derive(Clone)]
pub struct McpServer {
    calls: Arc<Calls>,
    /// Whether standard input has ended.
    is_closed: watch::Sender<bool>,
}

/// Checks that each of these names a message, or its tool, that one of the agents sends.
pub fn check_allowed(allowed: &[String], agents: &[Operations]) -> Result<(), String> {
    let tools: Vec<_> = agents.iter().flat_map(tools::sends).collect();
    match (allowed.iter()).find(|name| !tools.iter().any(|it| it.is_called(name))) {
        Some(name) => {
            let hint = suggestion(name, tools.iter().map(|it| &*it.message.name));
            Err(format!(
                "the agent sends no message `{}`: {hint}",
                excerpt(name)
            ))
        }
        None => Ok(()),
    }
}

impl McpServer {
    /// A model may send the messages that are `allowed`, or any without such a list.
    #[must_use]
    pub fn new(operations: &Operations, allowed: Option<&[String]>) -> Self {
        Self {
            calls: Arc::new(Calls::new(operations, allowed)),
            is_closed: watch::Sender::new(false),
        }
    }

    /// Serves standard input and output, until the input ends.
    pub async fn serve_stdio(self) -> enact::Result<()> {
        // rmcp lets calls finish, and a `wait` would keep the store from the client's next agent.
        let ((input, mut relay), is_closed) = (duplex(1 << 16), self.is_closed.clone());
        let reading = async move {
            copy(&mut stdin(), &mut relay).await?;
            is_closed.send_replace(true);
            relay.shutdown().await?;
            std::future::pending().await
        };
        let serving = async {
            match Box::pin(self.serve((input, stdout()))).await {
                Ok(service) => Ok(service.waiting().await.map(drop)?),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error.into()),
            }
        };
        tokio::select! {
            biased;
            served = serving => served,
            failed = reading => failed,
        }
    }

    /// Adds `/mcp`. It keeps no sessions, so a client goes on after the gateway's restart.
    pub fn routes(self, api: Api) -> Api {
        // The gateway has checked `Host` and `Origin`, by its own list.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(self.clone()), sessions, config);
        let handle = async move |request: Request| {
            let (head, body) = request.into_parts();
            match read_body(body).await {
                Ok(body) => {
                    let request = Request::from_parts(head, axum::body::Body::from(body));
                    service.handle(request).await.into_response()
                }
                Err(refusal) => refusal,
            }
        };
        api.unlisted(Router::new().route("/mcp", any(handle)))
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("enact", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.calls.tools.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.calls.tools.listed.clone(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, meta) = (&request.name, &context.meta);
        let call = self.calls.call(name, request.arguments.unwrap_or_default());
        let call = untyped::in_trace(meta.get_traceparent(), meta.get_tracestate(), call);
        let mut is_closed = self.is_closed.subscribe();
        let answer = tokio::select! {
            biased;
            answer = call => answer,
            () = context.ct.cancelled() => Some(Answer::cut_short()),
            _ = is_closed.wait_for(|it| *it), if name == "wait" => Some(Answer::cut_short()),
        };
        let answer = answer.ok_or_else(|| {
            let hint = suggestion(name, self.calls.tools.listed.iter().map(|it| &*it.name));
            ErrorData::invalid_params(
                format!("there is no tool `{}`: {hint}", excerpt(name)),
                None,
            )
        });
        Ok(answer?.into_result().into())
    }
}
