//! The batch job: many denoise requests in one, run in parallel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::Job;
use super::denoise::{Denoise, DenoiseReply};
use crate::error::{Error, Problem, Result, contained};
use crate::limits;
use crate::progress::Progress;
use crate::request::Fields;

/// Even the shortest request has a reply of a kilobyte or two.
const MAX_REQUESTS: usize = 100_000;

/// Denoises many scans in one call. One that fails does not affect the others.
#[derive(Debug, ToSchema)]
pub struct Batch {
    /// Denoise requests.
    #[schema(value_type = Vec<Denoise>)]
    requests: Vec<Result<Denoise>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BatchReply {
    /// For each request, in order, its reply or its problem.
    pub results: Vec<Outcome>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(untagged)]
#[schema(as = BatchOutcome)]
pub enum Outcome {
    Reply(Box<DenoiseReply>),
    Problem(Problem),
}

impl Job for Batch {
    const NAME: &'static str = "batch";

    type Reply = BatchReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let (mut requests, mut numbers) = (Vec::new(), 0);
        for fields in fields.requests()? {
            if requests.len() == MAX_REQUESTS {
                return Err(Error::too_large(format!("a batch may have {MAX_REQUESTS} requests; split it")));
            }
            let request = fields.and_then(|fields| fields.read_all(Denoise::read));
            // A scan counts even if little is asked of it, since one dataset can be named any number of times.
            numbers += request.as_ref().map_or(0, |job| job.reply_numbers().max(job.scan.y.len()));
            limits::check_reply(numbers)?;
            requests.push(request);
        }
        Ok(Self { requests })
    }

    fn cost(&self) -> f64 {
        self.requests.iter().flatten().map(Job::cost).sum()
    }

    fn run(self, progress: &Progress) -> Result<BatchReply> {
        let (count, done) = (self.requests.len() as f64, AtomicUsize::new(0));
        let run = |request: Result<Denoise>| {
            // Requests end in any order, so only their count is reported.
            let outcome = match request.and_then(|job| contained(|| job.run(&progress.part(0.0, 0.0)))) {
                Ok(reply) => Outcome::Reply(Box::new(reply)),
                Err(error) => Outcome::Problem(error.into()),
            };
            progress.reach((done.fetch_add(1, Relaxed) + 1) as f64 / count).map(|()| outcome)
        };
        Ok(BatchReply { results: self.requests.into_par_iter().map(run).collect::<Result<_>>()? })
    }
}
