//! The routes, and what stands in front of them.

mod run;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{Service, openapi, page};
use crate::error::{Code, Error, Result};
use crate::jobs::JOBS;

pub fn router(service: Arc<Service>) -> Router {
    let mut router = Router::new();
    for kind in JOBS {
        let handler = move |State(service), upload| run::run(service, kind, upload);
        router = router.route(&format!("/v1/{}", kind.name), post(handler));
    }
    // The validator would send the specification's address to another site.
    let browser = SwaggerUi::new("/docs").config(Config::new(["../openapi.yaml"]).validator_url("none"));
    router
        .route("/healthz", get(async || "ok\n"))
        .route("/openapi.yaml", get(async || ([(CONTENT_TYPE, "application/yaml")], openapi::yaml())))
        .merge(browser)
        .merge(page::router())
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(service.clone(), admit))
        .with_state(service)
}

async fn admit(State(service): State<Arc<Service>>, request: Request, next: Next) -> Result<Response> {
    service.access.check(request.uri().path(), request.headers())?;
    Ok(next.run(request).await)
}

async fn no_route(uri: Uri) -> Error {
    Error::new(Code::NotFound, format!("there is nothing at {}; /docs/ lists the routes", uri.path()))
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    let detail = format!("{} does not take {method}; the Allow header lists what it takes", uri.path());
    Error::new(Code::MethodNotAllowed, detail)
}
