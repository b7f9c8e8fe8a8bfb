//! The web page, served from the binary.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use sha2::{Digest, Sha256};

/// Plotly styles its elements inline. Nothing else is inline, and nothing comes from another site.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! assets {
    ($($name:literal),*) => {
        &[
            ("/", include_str!("../../web/src/index.html")),
            ("/page/plotly.js", include_str!(concat!(env!("OUT_DIR"), "/plotly.js"))),
            $((concat!("/page/", $name), include_str!(concat!("../../web/src/", $name)))),*
        ]
    };
}

/// Each path, and its text.
static ASSETS: &[(&str, &str)] = assets![
    "animation.js",
    "api.js",
    "choices.js",
    "dom.js",
    "example.js",
    "findings.js",
    "icon.svg",
    "main.js",
    "plot.js",
    "session.js",
    "sources.js",
    "stored.js",
    "style.css",
    "thin.js",
    "traces.js",
    "worker.js"
];

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    ASSETS.iter().fold(Router::new(), |router, &(path, text)| {
        let tag =
            Arc::new(LazyLock::new(move || format!("\"{}\"", base16ct::lower::encode_string(&Sha256::digest(text)))));
        router.route(path, get(async move |headers: HeaderMap| asset(path, text, &tag, &headers)))
    })
}

/// A browser keeps the file, but asks each time whether it has changed, so an upgrade shows at once.
fn asset(path: &str, text: &'static str, tag: &str, request: &HeaderMap) -> Response {
    let media_type = match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers =
        [(CONTENT_TYPE, media_type), (CONTENT_SECURITY_POLICY, POLICY), (CACHE_CONTROL, "no-cache"), (ETAG, tag)];
    if request.get(IF_NONE_MATCH).is_some_and(|known| known == tag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, text).into_response()
}
