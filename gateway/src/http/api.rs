//! One party's routes, gathered with their descriptions.

use axum::extract::{NestedPath, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use axum::routing::{MethodRouter, any, get};
use axum::{Json as JsonAnswer, Router};
use enact::Json;

use super::extract::refuse;
use super::openapi::Document;
use super::routes;
use crate::operations::Operations;

#[must_use]
pub struct Api {
    operations: Operations,
    router: Router<Operations>,
    document: Document,
}

impl Api {
    /// The routes that every gateway has.
    pub fn new(operations: &Operations) -> Self {
        let api = Self {
            operations: operations.clone(),
            router: Router::new(),
            document: Document::default(),
        };
        routes::add(api)
    }

    #[must_use]
    pub fn operations(&self) -> &Operations {
        &self.operations
    }

    /// Adds a route, with its "path item" for the OpenAPI document.
    pub fn route(mut self, path: &str, handlers: MethodRouter<Operations>, item: Json) -> Self {
        self.document.add_path(path, item);
        self.router = self.router.route(path, handlers);
        self
    }

    /// Adds a schema, for [`reference`](super::openapi::reference).
    pub fn schema(mut self, name: &str, schema: Json) -> Self {
        self.document.add_schema(name, schema);
        self
    }

    /// Adds routes that the OpenAPI document does not describe.
    pub fn unlisted(mut self, router: Router<Operations>) -> Self {
        self.router = self.router.merge(router);
        self
    }

    /// It checks no token itself, and `has_token` is only for the document to say so.
    pub fn into_router(self, has_token: bool) -> Router {
        let document = std::sync::Arc::new(self.document);
        let describe = move |State(operations): State<Operations>, request: Request| {
            let base = request.extensions().get().map(NestedPath::as_str);
            std::future::ready(JsonAnswer(document.write(&operations, base, has_token)))
        };
        let wrong_method = async |method: Method| {
            let reason = format!("this path does not take {method}");
            refuse(StatusCode::METHOD_NOT_ALLOWED, reason)
        };
        (self.router.route("/openapi.json", get(describe)))
            .method_not_allowed_fallback(wrong_method)
            .route("/v1/{*other}", any(async || not_found()))
            .with_state(self.operations)
    }
}

pub(super) fn not_found() -> Response {
    let reason = "there is nothing at this path; `/openapi.json` lists what there is";
    refuse(StatusCode::NOT_FOUND, reason)
}
