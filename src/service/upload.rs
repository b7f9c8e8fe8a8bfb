//! From an HTTP request to the `Input` of a job: the body is received, inflated, and split if it is a form.

use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, Uri};
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout_at};

use super::Service;
use super::headers::text;
use super::memory::Memory;
use crate::error::{Code, Error, Result};
use crate::formats::may_be_packed;
use crate::request::{Input, Part, is_json};

/// A body must average this many bytes a second, so that a trickle cannot hold memory for ever.
const SLOWEST_RATE: f64 = 10_000.0;
/// Roughly how many bytes one core parses in a second, and how many times slower packed ones are. They choose a lane.
const PARSING_RATE: f64 = 150e6;
const PACKED_RATIO: usize = 30;
const FORM_PARTS: usize = 10_000;

/// Roughly how many seconds one core needs to parse or hash this many bytes.
pub fn parsing_cost(bytes: usize) -> f64 {
    bytes as f64 / PARSING_RATE
}

/// A request whose body has arrived.
pub struct Upload {
    pub headers: HeaderMap,
    uri: Uri,
    body: Bytes,
    gzipped: bool,
    memory: Memory,
}

impl FromRequest<Arc<Service>> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self> {
        let (head, body) = request.into_parts();
        let gzipped = is_gzipped(&head.headers)?;
        let body = receive(body, &service.requests, service.client_timeout).await?;
        Ok(Self { headers: head.headers, uri: head.uri, body, gzipped, memory: service.requests.clone() })
    }
}

impl Upload {
    /// Roughly how many seconds one core needs to unpack and parse it.
    pub fn cost(&self) -> f64 {
        parsing_cost(self.body.len() * if self.gzipped || may_be_packed(&self.body) { PACKED_RATIO } else { 1 })
    }

    /// This is compute, and belongs in a lane.
    pub fn unpack(&self) -> Result<Input> {
        let query = self.uri.query().unwrap_or_default().as_bytes();
        let mut input = Input { parts: Vec::new(), options: form_urlencoded::parse(query).into_owned().collect() };
        let body = if self.gzipped { self.inflate()? } else { self.body.clone() };
        if self.is_form(&body) {
            // The whole body is here, so nothing is waited for.
            self.split_form(body, &mut input).now_or_never().unwrap_or_else(|| Err(bad_form("it ends early")))?;
        } else if !body.is_empty() {
            input.parts.push(Part { name: None, bytes: body });
        }
        Ok(input)
    }

    fn inflate(&self) -> Result<Bytes> {
        let not_gzip = |cause| Error::malformed(format!("Content-Encoding says gzip, but the body is not: {cause}"));
        let mut decoder = BufReader::with_capacity(64 << 10, MultiGzDecoder::new(&self.body[..]));
        let mut buffer = self.memory.buffer(0)?;
        loop {
            let piece = decoder.fill_buf().map_err(not_gzip)?;
            let length = piece.len();
            if length == 0 {
                return Ok(buffer.freeze());
            }
            buffer.push(piece)?;
            decoder.consume(length);
        }
    }

    fn is_form(&self, body: &[u8]) -> bool {
        let labelled = text(&self.headers, CONTENT_TYPE).to_ascii_lowercase().starts_with("multipart/form-data");
        labelled && !is_json(body)
    }

    /// Files become parts, and other fields options.
    async fn split_form(&self, body: Bytes, input: &mut Input) -> Result<()> {
        let broken = |cause: multer::Error| bad_form(&cause.to_string());
        let boundary = multer::parse_boundary(text(&self.headers, CONTENT_TYPE)).map_err(broken)?;
        let mut form = multer::Multipart::new(Body::from(body).into_data_stream(), boundary);
        while let Some(field) = form.next_field().await.map_err(broken)? {
            if input.parts.len() + input.options.len() >= FORM_PARTS {
                return Err(Error::too_large(format!("a form may have {FORM_PARTS} fields; split the request")));
            }
            let name = field.name().unwrap_or_default().to_owned();
            let file_name = field.file_name().map(str::to_owned);
            if file_name.is_some() || name == "file" {
                let mut buffer = self.memory.buffer(0)?;
                buffer.push(&field.bytes().await.map_err(broken)?)?;
                input.parts.push(Part { name: file_name, bytes: buffer.freeze() });
            } else {
                input.options.push((name, field.text().await.map_err(broken)?));
            }
        }
        Ok(())
    }
}

fn bad_form(cause: &str) -> Error {
    Error::malformed(format!("the multipart form cannot be read: {cause}; let the client write the Content-Type"))
}

fn is_gzipped(headers: &HeaderMap) -> Result<bool> {
    match text(headers, CONTENT_ENCODING).to_ascii_lowercase().as_str() {
        "" | "identity" => Ok(false),
        "gzip" | "x-gzip" => Ok(true),
        other => Err(Error::new(Code::UnsupportedFormat, format!("Content-Encoding {other} is not read; use gzip"))),
    }
}

async fn receive(body: Body, memory: &Memory, patience: Duration) -> Result<Bytes> {
    let mut buffer = memory.buffer(body.size_hint().lower().try_into().unwrap_or(usize::MAX))?;
    let mut pieces = body.into_data_stream();
    let mut deadline = Instant::now() + patience;
    let stalled = |_| Error::new(Code::Timeout, "the body stalled before it was complete; send it again");
    while let Some(piece) = timeout_at(deadline, pieces.next()).await.map_err(stalled)? {
        let piece = piece.map_err(|cause| Error::malformed(format!("the body was cut short: {cause}")))?;
        buffer.push(&piece)?;
        let earned = Duration::from_secs_f64(piece.len() as f64 / SLOWEST_RATE);
        deadline = (deadline + earned).min(Instant::now() + patience);
    }
    Ok(buffer.freeze())
}
