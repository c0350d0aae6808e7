//! One party's routes, gathered with their descriptions.

use axum::extract::{NestedPath, Request};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{MethodRouter, any, get};
use axum::{Json as JsonAnswer, Router};
use enact::{Json, json};

use super::extract::refuse;
use super::openapi::{Document, list, object, reference, string};
use super::{commitments, console, operating, overview, routes};
use crate::operations::{Operations, Operator};

/// `S` is what its next routes are given: a running agent's operations, or only a store's.
#[must_use]
pub struct Api<S = Operations> {
    state: S,
    operator: Operator,
    router: Router<S>,
    document: Document,
    is_read_only: bool,
}

impl Api<Operator> {
    /// The routes that need only a store.
    pub fn operating(operator: Operator) -> Self {
        let api = Self {
            state: operator.clone(),
            operator,
            router: Router::new(),
            document: Document::default(),
            is_read_only: false,
        };
        let instance = object(&[
            ("system", string()),
            ("message", string()),
            ("bindings", json!({"type": "object"})),
        ]);
        let failure = object(&[
            ("result", json!({"enum": ["rejected", "unknown"]})),
            ("reason", string()),
            ("enabled?", list(reference("Instance"))),
        ]);
        let api = api.schema("Instance", instance).schema("Failure", failure);
        overview::add(commitments::add(operating::add(api)))
    }
}

impl Api {
    /// The routes that every running agent has.
    pub fn new(operations: &Operations) -> Self {
        let api = Api::operating(operations.operator());
        routes::add(Self {
            state: operations.clone(),
            operator: api.operator,
            router: api.router.with_state(api.state),
            document: api.document,
            is_read_only: false,
        })
    }

    #[must_use]
    pub fn operations(&self) -> &Operations {
        &self.state
    }
}

impl<S: Clone + Send + Sync + 'static> Api<S> {
    /// Adds a route, with its "path item" for the OpenAPI document.
    pub fn route(mut self, path: &str, handlers: MethodRouter<S>, item: Json) -> Self {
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
    pub fn unlisted(mut self, router: Router<S>) -> Self {
        self.router = self.router.merge(router);
        self
    }

    pub fn read_only(mut self, is_read_only: bool) -> Self {
        self.is_read_only = is_read_only;
        self
    }

    /// It checks no token itself, and `has_token` is only for the document to say so.
    pub fn into_router(self, has_token: bool) -> Router {
        let (operator, is_read_only) = (self.operator.clone(), self.is_read_only);
        let api = overview::add_about(self, operator, is_read_only).unlisted(console::routes());
        let (document, operator) = (std::sync::Arc::new(api.document), api.operator);
        let describe = move |request: Request| {
            let base = request.extensions().get().map(NestedPath::as_str);
            std::future::ready(JsonAnswer(document.write(&operator, base, has_token)))
        };
        let wrong_method = async |method: Method| {
            let reason =
                format!("this path does not take {method}; the `Allow` header lists what it does");
            refuse(StatusCode::METHOD_NOT_ALLOWED, reason)
        };
        let router = (api.router.route("/openapi.json", get(describe)))
            .method_not_allowed_fallback(wrong_method)
            .route("/v1/{*other}", any(async || not_found()))
            .with_state(api.state);
        if is_read_only {
            return router.route_layer(middleware::from_fn(only_read));
        }
        router
    }
}

/// It goes by the method, so that a route which is added later is covered too.
async fn only_read(request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    refuse(StatusCode::FORBIDDEN, "this gateway is read-only")
}

pub(super) fn not_found() -> Response {
    let reason = "there is nothing at this path; `/openapi.json` lists what there is";
    refuse(StatusCode::NOT_FOUND, reason)
}
