//! `/v1/jobs`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::extract::{Id, Options};
use crate::error::{Code, Error, Result};
use crate::service::Service;
use crate::service::reply::{self, name_of};
use crate::service::store::{Job, Page, Paging, Status};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    status: Option<Status>,
    limit: Option<u16>,
    cursor: Option<i64>,
}

/// List the jobs
#[utoipa::path(
    get, path = "/v1/jobs", tag = "jobs", operation_id = "list_jobs",
    params(("status" = Option<Status>, Query, description = "List only these"), Paging),
    responses((status = 200, description = "A page, newest first", body = Page<Job>)),
)]
pub async fn list(
    State(service): State<Arc<Service>>,
    Options(selection): Options<Selection>,
) -> Result<Json<Page<Job>>> {
    let Selection { status, limit, cursor } = selection;
    service.store.jobs(status, &Paging { limit, cursor }).await.map(Json)
}

/// Get a job's status and progress
#[utoipa::path(
    get, path = "/v1/jobs/{id}", tag = "jobs", operation_id = "get_job", params(("id" = String, Path)),
    responses((status = 200, description = "The job", body = Job)),
)]
pub async fn get(State(service): State<Arc<Service>>, Id(id): Id) -> Result<Json<Job>> {
    find(&service, &id).await.map(Json)
}

/// Get a job's result
///
/// The reply, or the problem, that the direct call would have given. 409 until the job has ended.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/result", tag = "jobs", operation_id = "get_result", params(("id" = String, Path)),
    responses((
        status = 200, description = "The result, in the form that the request asked for",
        content((Object = "application/json"), (String = "text/csv"), (String = "image/svg+xml")),
    )),
)]
pub async fn result(State(service): State<Arc<Service>>, Id(id): Id) -> Result<Response> {
    let job = find(&service, &id).await?;
    if let Some(problem) = job.error {
        return Ok(problem.into_response());
    }
    match job.status {
        Status::Done => Ok(reply::stored(&service.store, service.store.result(&job).await?, job.format, &job.warnings)),
        Status::Cancelled => {
            Err(Error::new(Code::Cancelled, "the job was cancelled, and has no result; send it again"))
        }
        status => Err(Error::new(Code::NotReady, format!("the job is {}; ask again once it is done", name_of(status)))),
    }
}

/// Cancel a job
///
/// Does nothing to one that has ended.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/cancel", tag = "jobs", operation_id = "cancel_job", params(("id" = String, Path)),
    responses((status = 200, description = "The job as it now is", body = Job)),
)]
pub async fn cancel(State(service): State<Arc<Service>>, Id(id): Id) -> Result<Json<Job>> {
    if service.store.cancel_job(&id).await? {
        service.metrics.job_ended(Status::Cancelled);
    }
    find(&service, &id).await.map(Json)
}

/// Delete a job and its result
///
/// A job that has yet to end is stopped.
#[utoipa::path(
    delete, path = "/v1/jobs/{id}", tag = "jobs", operation_id = "delete_job", params(("id" = String, Path)),
    responses((status = 204, description = "It is gone")),
)]
pub async fn delete(State(service): State<Arc<Service>>, Id(id): Id) -> Result<StatusCode> {
    service.store.delete_job(&id).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(|| unknown(&id))
}

async fn find(service: &Service, id: &str) -> Result<Job> {
    service.store.job(id).await?.ok_or_else(|| unknown(id))
}

fn unknown(id: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no job {id}; GET /v1/jobs lists those that are stored"))
}
