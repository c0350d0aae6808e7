//! Reads requests within limits, and turns each fault into an answer in JSON.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use enact::__private::{one_line, plain_complaint};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;

use crate::operations::{Failure, read_json};

/// The largest body of a request, in bytes.
pub const MAX_BODY: usize = 4 << 20;
/// How long a client may take over a request's head, and then over its body.
pub const READ_PATIENCE: Duration = Duration::from_secs(30);

/// A body that is a JSON object. Its `Content-Type` does not matter, since `curl -d` sends another.
pub struct JsonBody<T>(pub T);

/// A query string.
pub struct Parameters<T>(pub T);

/// The answer to a request that has changed nothing.
pub fn refuse(status: StatusCode, reason: impl std::fmt::Display) -> Response {
    (status, Json(Failure::unreadable(reason))).into_response()
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, is_passing) = match self {
            Self::Unreadable(_) => (StatusCode::UNPROCESSABLE_ENTITY, false),
            Self::NotFound(_) => (StatusCode::NOT_FOUND, false),
            Self::Rejected { .. } => (StatusCode::CONFLICT, false),
            Self::Busy(_) => (StatusCode::TOO_MANY_REQUESTS, true),
            Self::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, true),
        };
        let retry = is_passing.then_some([(header::RETRY_AFTER, HeaderValue::from(1))]);
        (status, retry, Json(self)).into_response()
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Response;

    async fn from_request(request: Request, _: &S) -> Result<Self, Response> {
        object(&read_body(request.into_body()).await?).map_err(Failure::into_response)
    }
}

/// Reads all of a body, unless it is too large or too slow.
pub async fn read_body(body: Body) -> Result<Bytes, Response> {
    let too_large = || {
        let reason = format!("a body has at most {} MiB", MAX_BODY >> 20);
        refuse(StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    let body = Limited::new(body, MAX_BODY).collect();
    let (status, reason) = match tokio::time::timeout(READ_PATIENCE, body).await {
        Ok(Ok(body)) => return Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(error)) => (
            StatusCode::BAD_REQUEST,
            format!("the body cannot be read: {error}"),
        ),
        Err(_) => (
            StatusCode::REQUEST_TIMEOUT,
            format!("the body did not arrive within {READ_PATIENCE:?}"),
        ),
    };
    Err(refuse(status, reason))
}

fn object<T: DeserializeOwned>(body: &[u8]) -> Result<JsonBody<T>, Failure> {
    // serde would take a list for the fields of a struct.
    if matches!(body.trim_ascii_start().first(), None | Some(b'[')) {
        return Err(Failure::unreadable("the body must be a JSON object"));
    }
    read_json(body).map(JsonBody)
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let read = Query::try_from_uri(&parts.uri).map_err(|rejection| {
            let cause = std::error::Error::source(&rejection).map(|it| one_line(&it));
            let cause = plain_complaint(&cause.unwrap_or_default(), "an object");
            Failure::Unreadable(format!("the query cannot be read: {cause}"))
        });
        Ok(Self(read?.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn status(body: Body) -> StatusCode {
        let read = JsonBody::<enact::Json>::from_request(Request::new(body), &()).await;
        read.map_or_else(|it| it.status(), |_| StatusCode::OK)
    }

    #[tokio::test(start_paused = true)]
    async fn a_body_is_read_up_to_its_size_and_its_deadline() {
        let padded = |size| Body::from(format!("{{}}{}", " ".repeat(size - 2)));
        assert_eq!(status(padded(MAX_BODY)).await, 200);
        assert_eq!(status(padded(MAX_BODY + 1)).await, 413);
        let endless = std::iter::repeat_with(|| std::io::Result::Ok(vec![b' '; 1 << 20]));
        let endless = Body::from_stream(futures_util::stream::iter(endless));
        assert_eq!(status(endless).await, 413);
        assert_eq!(status("[]".into()).await, 422);
        let never = futures_util::stream::pending::<std::io::Result<Bytes>>();
        assert_eq!(status(Body::from_stream(never)).await, 408);
    }
}
