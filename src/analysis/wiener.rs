//! The wiener job: the exact posterior of a signal whose covariance is known.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Job;
use super::gaussian::{Inference, Problem, Reported, Source, Summary};
use crate::error::Result;
use crate::numbers::PerRow;
use crate::posterior::PosteriorOptions;
use crate::prior::covariance::Covariance;
use crate::progress::Progress;
use crate::request::{Fields, ScanFields};
use crate::scan::Scan;

/// Wiener-filters a scan: the exact posterior, and constrained realisations, under a covariance that you give.
#[derive(Debug, ToSchema)]
pub struct Wiener {
    #[serde(flatten)]
    #[schema(value_type = ScanFields)]
    scan: Scan,
    #[serde(flatten)]
    posterior: PosteriorOptions,
    #[serde(flatten)]
    options: WienerOptions,
    #[serde(skip)]
    inference: Inference,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct WienerOptions {
    /// The signal's covariance. Parameters that are left out, or given a range, are fitted by maximum evidence.
    signal: Covariance,
    /// The signal's prior mean: a number, or one for each row. Default 0.
    mean: Option<PerRow>,
    /// The covariance of the noise in y. Default: sigma², or with no sigma one fitted variance.
    noise: Option<Covariance>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct WienerReply {
    #[serde(flatten)]
    pub posterior: Reported,
    /// The signal's covariance, with fitted values filled in and without its arrays.
    pub signal: Covariance,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Job for Wiener {
    const NAME: &'static str = "wiener";

    type Reply = WienerReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let (posterior, mut options): (PosteriorOptions, WienerOptions) = (fields.take()?, fields.take()?);
        let scan = fields.scan()?;
        let source =
            Source { prefix: String::new(), signal: &mut options.signal, mean: options.mean.take(), grid: None };
        let problem = Problem::new(&scan, vec![source], options.noise.take(), posterior.solver)?;
        Ok(Self { inference: Inference::new(problem, false, &scan, &posterior)?, scan, posterior, options })
    }

    fn cost(&self) -> f64 {
        self.inference.cost(&self.scan, &self.posterior)
    }

    fn run(self, progress: &Progress) -> Result<WienerReply> {
        let (answer, mut signal) = (self.inference.run(self.scan, self.posterior, progress)?, self.options.signal);
        signal.fill("signal", &answer.free, &answer.values);
        Ok(WienerReply { posterior: answer.total, signal, summary: answer.summary })
    }
}
