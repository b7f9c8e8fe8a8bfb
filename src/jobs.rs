//! The table of jobs, from which the routes, the subcommands and the queue are all made.

use utoipa::openapi::{RefOr, Schema};

use crate::error::Result;
use crate::progress::Progress;
use crate::report::{Format, Output};
use crate::request::Fields;

/// A job with its types erased.
pub struct Kind {
    pub name: &'static str,
    /// The forms that its reply can take.
    pub formats: &'static [Format],
    /// Reads and validates a request. Fails on any field that is left over.
    pub prepare: fn(Fields, Format) -> Result<Task>,
    pub schemas: fn() -> Schemas,
}

pub struct Schemas {
    /// The names, among `components`, of the request and the reply.
    pub request: String,
    pub reply: String,
    pub components: Vec<(String, RefOr<Schema>)>,
}

type Work = Box<dyn FnOnce(&Progress) -> Result<Output> + Send>;

/// A validated request, ready to run.
pub struct Task {
    /// Roughly how many seconds one core needs.
    pub cost: f64,
    work: Work,
}

impl Task {
    pub fn run(self, progress: &Progress) -> Result<Output> {
        (self.work)(progress)
    }
}

pub static JOBS: &[Kind] = &[];
