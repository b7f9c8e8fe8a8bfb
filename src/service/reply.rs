//! Results and errors as HTTP responses.

use axum::Json;
use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

use super::headers::WARNINGS;
use crate::error::{Error, Problem};
use crate::report::Output;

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

impl IntoResponse for Output {
    fn into_response(self) -> Response {
        let warnings = warning_codes(&self);
        result(self.format.media_type(), &warnings, self.bytes.into())
    }
}

/// A job's result, whether fresh or stored.
pub fn result(media_type: &'static str, warning_codes: &str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    if let Some(codes) = HeaderValue::from_str(warning_codes).ok().filter(|codes| !codes.is_empty()) {
        response.headers_mut().insert(WARNINGS, codes);
    }
    response
}

/// Each code once, with commas between.
pub fn warning_codes(output: &Output) -> String {
    let mut codes = Vec::new();
    for warning in &output.warnings {
        if let Ok(serde_json::Value::String(code)) = serde_json::to_value(warning.code)
            && !codes.contains(&code)
        {
            codes.push(code);
        }
    }
    codes.join(", ")
}
