//! `POST /v1/NAME`, for each kind of job: answered directly, or stored to be run later.

use std::sync::Arc;

use axum::Json;
use axum::http::header::LOCATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

use crate::error::{Code, Error, Result};
use crate::jobs::{Kind, Task};
use crate::progress::Progress;
use crate::report::Output;
use crate::request::Fields;
use crate::service::compute::QUICK;
use crate::service::headers::{IDEMPOTENCY_KEY, PREFERENCE_APPLIED, TOKEN_BYTES, prefers_async, token};
use crate::service::order::{Datasets, Order};
use crate::service::store::{Job, Submission};
use crate::service::upload::Upload;
use crate::service::{Service, reply};

pub async fn run(service: Arc<Service>, kind: &'static Kind, upload: Upload) -> Result<Response> {
    if !prefers_async(&upload.headers) {
        return Ok(reply::fresh(answer(&service, kind, upload).await?, &service.replies));
    }
    let job = submit(&service, kind, upload).await?;
    let headers = [(LOCATION, format!("/v1/jobs/{}", job.id)), (PREFERENCE_APPLIED, "respond-async".to_owned())];
    Ok((StatusCode::ACCEPTED, headers, Json(job)).into_response())
}

/// How far a request got in one turn on a compute thread. A small one needs no second turn. The order is kept so
/// that a request that waits counts against the cap on memory.
enum Stage {
    NeedsDatasets(Order, Box<Fields>),
    Prepared(Order, Task),
    Done(Output),
}

async fn answer(service: &Service, kind: &'static Kind, upload: Upload) -> Result<Output> {
    let (compute, cost) = (&service.compute, upload.cost());
    let first = compute.run(cost, move |progress| {
        let order = Order::unpack(kind, &upload)?;
        let fields = Fields::parse(&order.input)?;
        if fields.dataset_ids().is_empty() {
            advance(order, fields, progress)
        } else {
            Ok(Stage::NeedsDatasets(order, fields.into()))
        }
    });
    let mut stage = first.await?;
    loop {
        stage = match stage {
            Stage::NeedsDatasets(mut order, fields) => {
                order.datasets = Datasets::load(service, fields.dataset_ids()).await?;
                compute.run(cost + order.datasets.cost(), |progress| advance(order, *fields, progress)).await?
            }
            Stage::Prepared(..) if service.replies.is_full() => {
                return Err(Error::new(Code::Busy, "too many large replies are being sent; try again shortly"));
            }
            Stage::Prepared(_order, task) => Stage::Done(compute.run(task.cost, |progress| task.run(progress)).await?),
            Stage::Done(output) => return Ok(output),
        };
    }
}

fn advance(order: Order, fields: Fields, progress: &Progress) -> Result<Stage> {
    let task = order.prepare(fields)?;
    Ok(if task.cost <= QUICK { Stage::Done(task.run(progress)?) } else { Stage::Prepared(order, task) })
}

async fn submit(service: &Service, kind: &'static Kind, upload: Upload) -> Result<Job> {
    let (key, cost) = (idempotency_key(&upload.headers)?, upload.cost());
    let parse = service.compute.run(cost, move |_| {
        let order = Order::unpack(kind, &upload)?;
        Ok((order.fingerprint(), Fields::parse(&order.input)?, order))
    });
    let (fingerprint, fields, order) = parse.await?;
    // A repeat gets its job even if the queue has since filled, or its datasets have been deleted.
    let earlier = match &key {
        Some(key) => service.store.job_with_key(key).await?,
        None => None,
    };
    let job = match earlier {
        Some(job) => job,
        None => {
            let order = validated(service, order, fields, cost).await?;
            let (idempotency_key, format, order) = (key.as_deref(), order.format, &order.encode());
            let submission = Submission { kind: kind.name, format, idempotency_key, fingerprint: &fingerprint, order };
            service.store.add_job(submission).await.inspect(|_| service.job_added.notify_one())?
        }
    };
    if job.fingerprint != fingerprint {
        let detail = format!("this Idempotency-Key belongs to job {}, whose request differs; use a new key", job.id);
        return Err(Error::invalid("Idempotency-Key", detail));
    }
    Ok(job)
}

/// The order with its datasets, if there is room for it and nothing wrong with it that can be seen before the work.
async fn validated(service: &Service, mut order: Order, fields: Fields, cost: f64) -> Result<Order> {
    if service.store.queued_jobs().await? >= service.job_queue {
        return Err(Error::new(Code::Busy, "the queue of stored jobs is full; try again shortly"));
    }
    order.datasets = Datasets::load(service, fields.dataset_ids()).await?;
    service.compute.run(cost + order.datasets.cost(), |_| order.prepare(fields).map(|_| order)).await
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let key = token(headers, IDEMPOTENCY_KEY);
    if key.is_none() && headers.contains_key(IDEMPOTENCY_KEY) {
        let detail = format!("an Idempotency-Key must be 1 to {TOKEN_BYTES} ASCII characters");
        return Err(Error::invalid("Idempotency-Key", detail));
    }
    Ok(key.map(str::to_owned))
}
