//! What probes and monitors ask.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::{Phase, Service, metrics};

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    #[schema(inline)]
    status: Phase,
    #[schema(inline)]
    store: StoreState,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum StoreState {
    Up,
    Down,
}

/// Liveness
#[utoipa::path(
    get, path = "/healthz", tag = "operation",
    responses((status = 200, description = "The process answers", body = String)),
)]
pub async fn liveness() -> &'static str {
    "ok\n"
}

/// Readiness
///
/// A store that is down does not fail it, because direct requests still work.
#[utoipa::path(
    get, path = "/readyz", tag = "operation",
    responses(
        (status = 200, description = "Requests are taken", body = Readiness),
        (status = 503, description = "The service is starting or draining", body = Readiness),
    ),
)]
pub async fn readiness(State(service): State<Arc<Service>>) -> (StatusCode, Json<Readiness>) {
    let status = service.phase();
    let store = if service.store.is_up() { StoreState::Up } else { StoreState::Down };
    let code = if status == Phase::Ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (code, Json(Readiness { status, store }))
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "operation", operation_id = "metrics",
    responses((status = 200, description = "Metrics", body = String, content_type = "application/openmetrics-text")),
)]
pub async fn report(State(service): State<Arc<Service>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], metrics::report(&service).await)
}
