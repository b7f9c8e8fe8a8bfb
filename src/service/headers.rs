//! The headers that the service reads and writes.

use axum::http::header::{ACCEPT, AsHeaderName};
use axum::http::{HeaderMap, HeaderName};

use crate::report::Format;

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
pub const PREFER: HeaderName = HeaderName::from_static("prefer");
pub const PREFERENCE_APPLIED: HeaderName = HeaderName::from_static("preference-applied");
pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
pub const WARNINGS: HeaderName = HeaderName::from_static("quietbeam-warnings");

pub const TOKEN_BYTES: usize = 255;

/// A header's value; empty if it is absent or not ASCII.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// The items of a header that is a list, each as its value and what follows the semicolon.
fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = (&str, &str)> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    let items = lines.flat_map(|line| line.split(',')).map(|item| item.split_once(';').unwrap_or((item, "")));
    items.map(|(value, parameters)| (value.trim(), parameters))
}

pub fn prefers_async(headers: &HeaderMap) -> bool {
    items(headers, PREFER).any(|(preference, _)| preference.eq_ignore_ascii_case("respond-async"))
}

/// A header's value, if it is short and printable enough to be stored or logged.
pub fn token(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    Some(text(headers, name)).filter(|value| (1..=TOKEN_BYTES).contains(&value.len()))
}

/// The one of `offered` that `Accept` ranks highest; JSON if it names none of them.
pub fn accepted_format(headers: &HeaderMap, offered: &[Format]) -> Format {
    let mut best = (Format::Json, 0.0);
    for (media_type, parameters) in items(headers, ACCEPT) {
        let quality = parameters.split(';').find_map(|parameter| parameter.trim().strip_prefix("q=")?.parse().ok());
        let quality: f64 = quality.unwrap_or(1.0);
        if let Some(&format) = offered.iter().find(|format| essence(**format).eq_ignore_ascii_case(media_type))
            && quality > best.1
        {
            best = (format, quality);
        }
    }
    best.0
}

/// A format's media type without its parameters.
pub fn essence(format: Format) -> &'static str {
    format.media_type().split(';').next().unwrap_or_default()
}
