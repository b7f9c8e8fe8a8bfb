//! Results and errors as HTTP responses.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::Serialize;

use super::headers::WARNINGS;
use super::memory::Memory;
use super::store::{Content, Store};
use crate::error::{Error, Problem, Result};
use crate::report::{Format, Output};

pub const PROBLEM_TYPE: &str = "application/problem+json";

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        Problem::from(self).into_response()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        let mut response = (status, advice, [(CONTENT_TYPE, PROBLEM_TYPE)], Json(&self)).into_response();
        // For the log.
        response.extensions_mut().insert(self.code);
        response
    }
}

/// A result that counts against `memory` until it has been sent.
pub fn fresh(output: Output, memory: &Memory) -> Response {
    let (codes, size) = (warning_codes(&output), output.pieces.iter().map(Vec::len).sum());
    let pieces: Vec<Result<_>> = output.pieces.into_iter().map(|piece| Ok(memory.adopt(piece))).collect();
    result(output.format, &codes, Body::from_stream(stream::iter(pieces)), size)
}

/// A stored result or scan, sent as it is read.
pub fn stored(store: &Arc<Store>, content: Content, format: Format, warning_codes: &str) -> Response {
    result(format, warning_codes, Body::from_stream(store.read(content)), content.size)
}

/// The declared length lets the client see if it is cut short.
fn result(format: Format, warning_codes: &str, body: Body, size: usize) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_LENGTH, size.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(format.media_type()));
    if let Some(codes) = HeaderValue::from_str(warning_codes).ok().filter(|codes| !codes.is_empty()) {
        response.headers_mut().insert(WARNINGS, codes);
    }
    response
}

/// Each code once, with commas between.
pub fn warning_codes(output: &Output) -> String {
    let mut codes = Vec::new();
    for code in output.warnings.iter().map(|warning| name_of(warning.code)) {
        if !codes.contains(&code) {
            codes.push(code);
        }
    }
    codes.join(", ")
}

/// The name that JSON gives a variant of a plain enum.
pub fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
