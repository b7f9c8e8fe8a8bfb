//! The deblend job: a scan taken apart into components of known covariance.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Job;
use super::gaussian::checks::{check_count, check_names};
use super::gaussian::{Answer, Inference, Problem, Reported, Source, Summary};
use crate::error::{Error, Result};
use crate::limits::DENSE_POINTS;
use crate::numbers::PerRow;
use crate::posterior::PosteriorOptions;
use crate::prior::covariance::{Covariance, Grid, Placement};
use crate::progress::Progress;
use crate::request::{Fields, ScanFields};
use crate::scan::Scan;

/// The most placements of one component. At the largest size, their map to the rows then holds about 200 MB.
const MOST_PLACEMENTS: usize = 1000;

/// Deblends a scan: the joint posterior of the components that sum to it, under covariances that you give.
#[derive(Debug, ToSchema)]
pub struct Deblend {
    #[serde(flatten)]
    #[schema(value_type = ScanFields)]
    scan: Scan,
    #[serde(flatten)]
    posterior: PosteriorOptions,
    #[serde(flatten)]
    options: DeblendOptions,
    #[serde(skip)]
    inference: Inference,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct DeblendOptions {
    /// The signals that sum to the scan.
    components: Vec<BlendComponent>,
    /// The covariance of the noise in y. Default: sigma², or with no sigma one fitted variance.
    noise: Option<Covariance>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BlendComponent {
    name: String,
    /// Its covariance. Parameters that are left out, or given a range, are fitted by maximum evidence.
    signal: Covariance,
    /// Its prior mean: a number, or one for each of its points. Default 0.
    mean: Option<PerRow>,
    /// Gives it a grid of its own, 0 ... size − 1. Default: it lives on the scan's x.
    size: Option<usize>,
    /// With `size`: where it falls on the scan's rows. Default: once, from row 0.
    placements: Option<Vec<Placement>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeblendReply {
    /// In the request's order. Draw k of each of them, and of `total`, is one joint draw.
    pub components: Vec<Deblended>,
    /// Their sum, as the scan sees it.
    pub total: Reported,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Deblended {
    pub name: String,
    #[serde(flatten)]
    pub posterior: Reported,
    /// Its covariance, with fitted values filled in and without its arrays.
    pub signal: Covariance,
    /// Whether its `x` is a grid of its own.
    #[serde(skip)]
    pub on_own_grid: bool,
}

impl BlendComponent {
    fn source(&mut self, index: usize, rows: usize) -> Result<Source<'_>> {
        let prefix = format!("components.{index}.");
        Ok(Source { grid: self.grid(&prefix, rows)?, prefix, signal: &mut self.signal, mean: self.mean.take() })
    }

    fn grid(&mut self, prefix: &str, rows: usize) -> Result<Option<Grid>> {
        let fault = |name: &str, complaint: &str| {
            Err(Error::invalid(format!("{prefix}{name}"), format!("{prefix}{name} {complaint}")))
        };
        let (size, placements) = match (self.size, self.placements.take()) {
            (None, None) => return Ok(None),
            (None | Some(0), _) => return fault("size", "must be the number of points that are placed, at least 1"),
            (Some(size), placements) => (size, placements.unwrap_or(vec![Placement { offset: 0, weight: 1.0 }])),
        };
        check_count(&format!("{prefix}size"), "points in a component's own grid", size, DENSE_POINTS)?;
        check_count(&format!("{prefix}placements"), "placements of a component", placements.len(), MOST_PLACEMENTS)?;
        let on_scan = 1 - size as i64..rows as i64;
        match placements.iter().position(|placement| !on_scan.contains(&placement.offset)) {
            Some(index) => {
                fault(&format!("placements.{index}.offset"), &format!("misses all {rows} rows; it counts rows, from 0"))
            }
            None if placements.iter().all(|placement| placement.weight == 0.0) => {
                fault("placements", "needs one with a weight")
            }
            None => Ok(Some(Grid { size, placements: placements.into() })),
        }
    }
}

impl Job for Deblend {
    const NAME: &'static str = "deblend";

    type Reply = DeblendReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let (posterior, mut options): (PosteriorOptions, DeblendOptions) = (fields.take()?, fields.take()?);
        let scan = fields.scan()?;
        check_names("components", options.components.iter().map(|component| component.name.as_str()))?;
        let sources = options.components.iter_mut().enumerate().map(|(index, part)| part.source(index, scan.y.len()));
        let problem = Problem::new(&scan, sources.collect::<Result<_>>()?, options.noise.take(), posterior.solver)?;
        Ok(Self { inference: Inference::new(problem, true, &scan, &posterior)?, scan, posterior, options })
    }

    fn cost(&self) -> f64 {
        self.inference.cost(&self.scan, &self.posterior)
    }

    fn run(self, progress: &Progress) -> Result<DeblendReply> {
        let Answer { total, components, summary, free, values } =
            self.inference.run(self.scan, self.posterior, progress)?;
        let deblended = |(index, (asked, posterior)): (usize, (BlendComponent, Reported))| {
            let BlendComponent { name, mut signal, size, .. } = asked;
            signal.fill(&format!("components.{index}.signal"), &free, &values);
            Deblended { name, posterior, signal, on_own_grid: size.is_some() }
        };
        let components = self.options.components.into_iter().zip(components).enumerate().map(deblended).collect();
        Ok(DeblendReply { components, total, summary })
    }
}
