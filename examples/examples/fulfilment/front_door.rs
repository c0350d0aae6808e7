//! The shop's HTTP interface. The customer names the order, so a `PUT` is safe to repeat.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use enact::{Agent, Reason, Refusal, Stopped, json};
use tokio::sync::{Mutex, MutexGuard};

use crate::order::{Order, Status};
use crate::shop;

/// An agent waits while its disk is full or a peer is far behind. A customer should not.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct Door {
    shop: Agent,
    system: String,
    /// Orders share these locks, so their number stays fixed.
    turns: Arc<[Mutex<()>; 256]>,
}

impl Door {
    /// Requests that place the same order take turns, so that only one finds it new.
    async fn turn(&self, id: &str) -> MutexGuard<'_, ()> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(id);
        self.turns[usize::from(hash.to_le_bytes()[0])].lock().await
    }
}

struct Problem(StatusCode, String);

pub(crate) fn routes(shop: Agent, system: String) -> Router {
    let turns = Arc::new(std::array::from_fn(|_| Mutex::new(())));
    Router::new()
        .route("/orders/{id}", get(read).put(place))
        .with_state(Door {
            shop,
            system,
            turns,
        })
}

async fn place(
    State(door): State<Door>,
    id: Result<Path<String>, PathRejection>,
    order: Result<Json<Order>, JsonRejection>,
) -> Result<(StatusCode, Json<Status>), Problem> {
    let Path(id) = id?;
    let Json(order) = order.map_err(|bad| Problem(bad.status(), bad.body_text()))?;
    (order.check(&id)).map_err(|why| Problem(StatusCode::UNPROCESSABLE_ENTITY, why))?;
    let placing = async {
        let _turn = door.turn(&id).await;
        let known = shop::status(&door.shop, &id).await?;
        shop::place(&door.shop, &door.system, &id, &order).await?;
        Ok(known)
    };
    Ok(match in_time(placing).await? {
        Some(status) => (StatusCode::OK, Json(status)),
        None => (StatusCode::CREATED, Json(Status::Pending)),
    })
}

async fn read(
    State(door): State<Door>,
    id: Result<Path<String>, PathRejection>,
) -> Result<Json<Status>, Problem> {
    let Path(id) = id?;
    let status = in_time(shop::status(&door.shop, &id)).await?;
    let unknown = || Problem(StatusCode::NOT_FOUND, "there is no such order".into());
    status.map(Json).ok_or_else(unknown)
}

async fn in_time<T>(work: impl Future<Output = enact::Result<T>>) -> Result<T, Problem> {
    let outcome = tokio::time::timeout(PATIENCE, work).await;
    Ok(outcome.map_err(|_| Problem::unavailable())??)
}

impl Problem {
    fn unavailable() -> Self {
        let advice = "the shop cannot answer now: repeat the same request";
        Self(StatusCode::SERVICE_UNAVAILABLE, advice.into())
    }
}

impl From<PathRejection> for Problem {
    fn from(bad: PathRejection) -> Self {
        Self(bad.status(), bad.body_text())
    }
}

impl From<enact::Error> for Problem {
    fn from(error: enact::Error) -> Self {
        if let Some(Reason::Bound | Reason::Inconsistent) = error.refusal().map(Refusal::reason) {
            Self(StatusCode::CONFLICT, "another order has this id".into())
        } else if error.downcast_ref::<Stopped>().is_some() {
            Self::unavailable()
        } else {
            eprintln!("a request failed: {error}");
            Self(StatusCode::INTERNAL_SERVER_ERROR, "the shop failed".into())
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}
