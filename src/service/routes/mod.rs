//! The routes.

mod datasets;
mod extract;
mod health;
mod jobs;
mod layers;
mod run;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, Method, Uri};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{Service, openapi, page};
use crate::error::{Code, Error};
use crate::jobs::JOBS;

/// The routes that describe themselves. Those of the jobs are described from their table.
pub fn described() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::default()
        .routes(routes!(datasets::add, datasets::list))
        .routes(routes!(datasets::get, datasets::delete))
        .routes(routes!(jobs::list))
        .routes(routes!(jobs::get, jobs::delete))
        .routes(routes!(jobs::result))
        .routes(routes!(jobs::cancel))
        .routes(routes!(health::liveness))
        .routes(routes!(health::readiness))
        .routes(routes!(health::report))
}

pub fn router(service: Arc<Service>, origins: &[HeaderValue]) -> Router {
    let mut router = Router::from(described());
    for kind in JOBS {
        let handler = move |State(service), upload| run::run(service, kind, upload);
        router = router.route(&format!("/v1/{}", kind.name), post(handler));
    }
    // The validator would send the specification's address to another site.
    let browser = SwaggerUi::new("/docs").config(Config::new(["../openapi.yaml"]).validator_url("none"));
    router = router
        .route("/openapi.yaml", get(async || ([(CONTENT_TYPE, "application/yaml")], openapi::yaml())))
        .merge(browser)
        .merge(page::router())
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(CatchPanicLayer::custom(|_| Error::panicked().into_response()))
        .layer(from_fn_with_state(service.clone(), layers::admit));
    if !origins.is_empty() {
        router = router.layer(layers::cors(origins.to_vec()));
    }
    router.layer(from_fn_with_state(service.clone(), layers::observe)).with_state(service)
}

async fn no_route(uri: Uri) -> Error {
    Error::new(Code::NotFound, format!("there is nothing at {}; /docs/ lists the routes", uri.path()))
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    let detail = format!("{} does not take {method}; the Allow header lists what it takes", uri.path());
    Error::new(Code::MethodNotAllowed, detail)
}
