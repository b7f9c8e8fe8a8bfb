//! `POST /v1/NAME`, for each kind of job.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use clap::ValueEnum;

use crate::error::{Error, Result};
use crate::jobs::{Kind, Task};
use crate::progress::Progress;
use crate::report::{Format, Output};
use crate::request::{Fields, Input};
use crate::service::Service;
use crate::service::compute::QUICK;
use crate::service::headers::accepted_format;
use crate::service::upload::Upload;

pub async fn run(service: Arc<Service>, kind: &'static Kind, upload: Upload) -> Result<Response> {
    Ok(answer(&service, kind, upload).await?.into_response())
}

/// How far a request got in one turn on a compute thread. A small one needs no second turn.
enum Stage {
    /// With its input, which counts against the cap on memory while the task waits.
    Prepared(Task, Input),
    Done(Output),
}

async fn answer(service: &Service, kind: &'static Kind, upload: Upload) -> Result<Output> {
    let first = service.compute.run(upload.cost(), move |progress| {
        let (input, format) = unpack(kind, &upload)?;
        advance((kind.prepare)(Fields::parse(&input)?, format)?, input, progress)
    });
    match first.await? {
        Stage::Prepared(task, _input) => service.compute.run(task.cost, |progress| task.run(progress)).await,
        Stage::Done(output) => Ok(output),
    }
}

fn advance(task: Task, input: Input, progress: &Progress) -> Result<Stage> {
    Ok(if task.cost <= QUICK { Stage::Done(task.run(progress)?) } else { Stage::Prepared(task, input) })
}

/// The request's input, and the form that it wants the reply in.
fn unpack(kind: &Kind, upload: &Upload) -> Result<(Input, Format)> {
    let mut input = upload.unpack()?;
    let Some((_, name)) = input.options.extract_if(.., |(option, _)| option == "format").last() else {
        return Ok((input, accepted_format(&upload.headers, kind.formats)));
    };
    let format = Format::from_str(&name, true)
        .map_err(|_| Error::invalid("format", format!("format is `{name}`; choose json, csv or svg")))?;
    Ok((input, format))
}
