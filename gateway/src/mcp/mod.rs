//! The operations as the tools of an MCP server, so that a language model can play a role.

mod answer;
mod calls;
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

use self::calls::Calls;
use crate::http::{Api, read_body};
use crate::operations::Operations;

/// One agent's tools. Clones share their state.
#[derive(Clone)]
pub struct McpServer(Arc<Calls>);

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
        Self(Arc::new(Calls::new(operations, allowed)))
    }

    /// Serves standard input and output, until the input ends.
    pub async fn serve_stdio(self) -> enact::Result<()> {
        match self.serve(rmcp::transport::io::stdio()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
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
            .with_instructions(&self.0.tools.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.listed.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, meta) = (&request.name, &context.meta);
        let call = self.0.call(name, request.arguments.unwrap_or_default());
        let call = untyped::in_trace(meta.get_traceparent(), meta.get_tracestate(), call);
        match context.ct.run_until_cancelled(call).await {
            Some(Some(answer)) => Ok(answer.into_result().into()),
            Some(None) => {
                let hint = suggestion(name, self.0.tools.listed.iter().map(|it| &*it.name));
                let reason = format!("there is no tool `{}`: {hint}", excerpt(name));
                Err(ErrorData::invalid_params(reason, None))
            }
            None => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}
