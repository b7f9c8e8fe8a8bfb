//! The jobs. Each reads its request from `Fields` and runs to a reply, with no async and no HTTP.

pub mod batch;
pub mod compare;
pub mod deblend;
pub mod denoise;
pub mod gaussian;
pub mod inspect;
pub mod measure;
mod record;
pub mod repeats;
pub mod simulate;
pub mod wiener;

use serde::Serialize;
use utoipa::ToSchema;

pub use record::{Provenance, Record, Residuals};

use crate::error::Result;
use crate::progress::Progress;
use crate::request::Fields;

/// One core's seconds for each number of a reply, drawn and written.
const SECONDS_A_NUMBER: f64 = 4e-8;

/// A request that can be run. Its schema, with its doc comment, describes the job in OpenAPI and in `--help`.
pub trait Job: Sized + Send + ToSchema + 'static {
    /// The last part of its route, and its subcommand.
    const NAME: &'static str;

    type Reply: Serialize + ToSchema + Send;

    /// Takes the job's fields and validates them, limits included, without doing the work.
    fn read(fields: &mut Fields) -> Result<Self>;

    /// Roughly how many seconds one core needs. Long jobs are kept from delaying short ones.
    fn cost(&self) -> f64;

    fn run(self, progress: &Progress) -> Result<Self::Reply>;
}
