//! `/v1/datasets`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::extract::{Id, Options};
use crate::error::{Code, Error, Result};
use crate::report::Format;
use crate::request::{Fields, ScanFields};
use crate::scan::Scan;
use crate::service::order::Datasets;
use crate::service::store::{Dataset, Page, Paging};
use crate::service::upload::{Upload, parsing_cost};
use crate::service::{Service, reply};

const TITLE_CHARACTERS: usize = 200;
/// Roughly what a row takes in JSON. It only chooses a lane.
const ROW_BYTES: usize = 40;

/// Store a scan
///
/// Takes JSON or a file, as a job does. The same scan always gets the same id, and is stored once.
#[utoipa::path(
    post, path = "/v1/datasets", tag = "datasets", operation_id = "add_dataset", request_body = ScanFields,
    responses((status = 201, description = "The scan is on disk", body = Dataset)),
)]
pub async fn add(State(service): State<Arc<Service>>, upload: Upload) -> Result<Response> {
    let scan = read_scan(&service, upload).await?;
    let (points, title) = (scan.y.len(), title(&scan));
    let (id, json) = service.compute.run(parsing_cost(points * ROW_BYTES), move |_| encode(&scan)).await?;
    // A dataset that no request could load is better refused now.
    let mut held = service.requests.buffer(json.len())?;
    held.push(&json)?;
    drop(json);
    let dataset = service.store.add_dataset(&id, points, title, held.freeze()).await?;
    Ok((StatusCode::CREATED, [(LOCATION, format!("/v1/datasets/{id}"))], Json(dataset)).into_response())
}

async fn read_scan(service: &Service, upload: Upload) -> Result<Scan> {
    let cost = upload.cost();
    let mut fields = service.compute.run(cost, move |_| Fields::parse(&upload.unpack()?)).await?;
    let datasets = Datasets::load(service, fields.dataset_ids()).await?;
    let read = service.compute.run(cost + datasets.cost(), move |_| {
        datasets.supply(&mut fields)?;
        fields.read_all(Fields::scan)
    });
    read.await
}

/// The scan's id and its JSON.
fn encode(scan: &Scan) -> Result<(String, Bytes)> {
    let meta = serde_json::json!(scan.meta).to_string();
    // In the scan's JSON it lies one level deeper, and must still be readable.
    if serde_json::from_str::<serde_json::Value>(&format!("[{meta}]")).is_err() {
        return Err(Error::invalid("meta", "meta is nested too deeply to be stored; flatten it"));
    }
    let hash = Sha256::new_with_prefix(scan.digest()).chain_update(meta);
    let json = serde_json::to_vec(scan).expect("a scan has only string keys");
    Ok((base16ct::lower::encode_string(&hash.finalize()), json.into()))
}

fn title(scan: &Scan) -> Option<String> {
    let title = scan.meta.get("title")?.as_str()?;
    Some(title.chars().filter(|character| !character.is_control()).take(TITLE_CHARACTERS).collect())
}

/// List the datasets
#[utoipa::path(
    get, path = "/v1/datasets", tag = "datasets", operation_id = "list_datasets", params(Paging),
    responses((status = 200, description = "A page, newest first", body = Page<Dataset>)),
)]
pub async fn list(
    State(service): State<Arc<Service>>,
    Options(paging): Options<Paging>,
) -> Result<Json<Page<Dataset>>> {
    service.store.datasets(&paging).await.map(Json)
}

/// Get a dataset
#[utoipa::path(
    get, path = "/v1/datasets/{id}", tag = "datasets", operation_id = "get_dataset", params(("id" = String, Path)),
    responses((status = 200, description = "The scan as it was read, in file order", body = Scan)),
)]
pub async fn get(State(service): State<Arc<Service>>, Id(id): Id) -> Result<Response> {
    let content = service.store.dataset(&id).await?.ok_or_else(|| unknown(&id))?;
    Ok(reply::stored(&service.store, content, Format::Json, ""))
}

/// Delete a dataset
///
/// Jobs that were already accepted still run.
#[utoipa::path(
    delete, path = "/v1/datasets/{id}", tag = "datasets", operation_id = "delete_dataset",
    params(("id" = String, Path)),
    responses((status = 204, description = "It is gone")),
)]
pub async fn delete(State(service): State<Arc<Service>>, Id(id): Id) -> Result<StatusCode> {
    service.store.delete_dataset(&id).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(|| unknown(&id))
}

fn unknown(id: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no dataset {id}; GET /v1/datasets lists those that are stored"))
}
