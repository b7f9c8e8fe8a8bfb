//! Extractors whose refusals are problems, which axum's own are not.

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error, Result};
use crate::service::store::is_id;

/// The id in the path, on a route that takes no options.
pub struct Id(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self> {
        if let Some((name, _)) = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).next() {
            let detail =
                format!("this call takes no option `{name}`; a job's options, `format` too, go with its request");
            return Err(Error::new(Code::UnknownField, detail).at(name));
        }
        match Path::<String>::from_request_parts(head, state).await {
            Ok(Path(id)) if is_id(&id) => Ok(Self(id)),
            _ => Err(Error::new(Code::NotFound, "that is not an id; use the `id` that the service gave")),
        }
    }
}

/// The query.
pub struct Options<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Options<T> {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self> {
        let query =
            Query::try_from_uri(&head.uri).map_err(|cause| Error::new(Code::InvalidValue, cause.body_text()))?;
        Ok(Self(query.0))
    }
}
