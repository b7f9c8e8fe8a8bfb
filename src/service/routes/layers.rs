//! What every request passes through on its way to a route.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{
    ACCEPT, AUTHORIZATION, CONNECTION, CONTENT_ENCODING, CONTENT_TYPE, LOCATION, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use tower_http::cors::CorsLayer;

use crate::error::{Code, Error, Result};
use crate::service::Service;
use crate::service::access::is_api;
use crate::service::headers::{IDEMPOTENCY_KEY, PREFER, PREFERENCE_APPLIED, REQUEST_ID, WARNINGS, token};
use crate::service::reply::name_of;

/// Gives the request an id, and counts and logs its answer. The query and the headers are never logged.
pub async fn observe(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let id =
        token(request.headers(), REQUEST_ID).map_or_else(|| format!("{:016x}", rand::random::<u64>()), str::to_owned);
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let has_body = !request.body().is_end_stream();

    let mut response = next.run(request).await;

    let (status, took) = (response.status(), start.elapsed());
    service.metrics.request_answered(route.as_ref().map_or("none", MatchedPath::as_str), status.as_str(), took);
    let code = response.extensions().get::<Code>().copied();
    // An overloaded service would only add to its load by logging each refusal.
    if service.log_requests || code.is_some_and(|code| code != Code::Busy) {
        let (status, seconds) = (status.as_u16(), took.as_secs_f64());
        tracing::info!(id, %method, path = uri.path(), status, code = code.map(name_of), seconds, "request");
    }
    let headers = response.headers_mut();
    headers.extend(HeaderValue::try_from(id).map(|id| (REQUEST_ID, id)));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Other refusals may come before the body has been read, and then the connection cannot be used again.
    if has_body && code.is_some() && status != StatusCode::UNPROCESSABLE_ENTITY {
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

pub async fn admit(State(service): State<Arc<Service>>, request: Request, next: Next) -> Result<Response> {
    let path = request.uri().path();
    let access = service.access.get();
    if is_api(path) && (access.is_none() || service.stopping.is_cancelled()) {
        return Err(Error::new(Code::Unavailable, "the service is starting or stopping; try again shortly"));
    }
    if let Some(access) = access {
        access.check(path, request.headers())?;
    }
    Ok(next.run(request).await)
}

pub fn cors(origins: Vec<HeaderValue>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers([ACCEPT, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, IDEMPOTENCY_KEY, PREFER, REQUEST_ID])
        .expose_headers([LOCATION, PREFERENCE_APPLIED, REQUEST_ID, RETRY_AFTER, WARNINGS])
        .max_age(Duration::from_secs(600))
}
