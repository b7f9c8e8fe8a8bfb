//! What can go wrong, in words that name the cause and the way out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The stable name of a kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Malformed,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Timeout,
    NotReady,
    Cancelled,
    TooLarge,
    UnsupportedFormat,
    InvalidValue,
    UnknownField,
    Ambiguous,
    Internal,
    Crashed,
    Busy,
    Unavailable,
    StoreUnavailable,
}

impl Code {
    /// The HTTP status and the title that go with the code.
    pub fn status_and_title(self) -> (u16, &'static str) {
        match self {
            Self::Malformed => (400, "The input cannot be parsed"),
            Self::Unauthorized => (401, "A key is needed"),
            Self::Forbidden => (403, "The request comes from elsewhere"),
            Self::NotFound => (404, "Not found"),
            Self::MethodNotAllowed => (405, "Wrong method"),
            Self::Timeout => (408, "The request stalled"),
            Self::NotReady => (409, "The result is not ready"),
            Self::Cancelled => (409, "The job was cancelled"),
            Self::TooLarge => (413, "Over a limit"),
            Self::UnsupportedFormat => (415, "The format is not read"),
            Self::InvalidValue => (422, "A value cannot be used"),
            Self::UnknownField => (422, "Unknown field"),
            Self::Ambiguous => (422, "A choice is needed"),
            Self::Internal => (500, "Internal error"),
            Self::Crashed => (500, "The job crashed the service"),
            Self::Busy => (503, "The service is busy"),
            Self::Unavailable => (503, "The service is starting or stopping"),
            Self::StoreUnavailable => (503, "The store cannot be used"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: String,
    /// The request field at fault, with dots for nesting.
    pub field: Option<String>,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), field: None }
    }

    pub fn invalid(field: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(Code::InvalidValue, detail).at(field)
    }

    pub fn malformed(detail: impl Into<String>) -> Self {
        Self::new(Code::Malformed, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(Code::TooLarge, detail)
    }

    /// What a caller is told of a panic. The panic's own message goes to the log.
    pub fn panicked() -> Self {
        Self::new(Code::Internal, "quietbeam failed on this input, which is a bug; please report it with the input")
    }

    pub fn at(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Says which of several inputs it concerns.
    pub fn about(self, subject: &str) -> Self {
        Self { detail: format!("{subject}: {}", self.detail), ..self }
    }
}

/// Runs work whose panic must fail it alone.
pub fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::panicked()))
}

/// An error as callers see it (RFC 9457).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub status: u16,
    pub title: String,
    /// The cause, and the way out.
    pub detail: String,
    pub code: Code,
    /// The request field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl From<Error> for Problem {
    fn from(Error { code, detail, field }: Error) -> Self {
        let (status, title) = code.status_and_title();
        Self { status, title: title.to_owned(), detail, code, field }
    }
}
