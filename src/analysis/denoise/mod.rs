//! The denoise job: from a scan, with nothing to tune, to its curve and band.

mod diagnostics;
mod lines;
mod prior;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use diagnostics::Diagnostics;
pub use lines::{Decomposition, LineEstimates, LineShape};
pub use prior::{PriorKind, PriorOptions};

use super::measure::{MeasureOptions, Measured};
use super::{Job, Provenance, Record, Residuals, SECONDS_A_NUMBER};
use crate::error::Result;
use crate::fit::splines::LEAST_ROWS;
use crate::limits;
use crate::noise::{NoiseOptions, NoiseSummary, Observed};
use crate::numbers::Numbers;
use crate::posterior::{Curve, Extras, Include, Positions, PosteriorOptions};
use crate::progress::Progress;
use crate::request::{Fields, ScanFields};
use crate::scan::Scan;
use crate::warning::{Caveat, Warning};

/// Denoises a scan: the curve beneath it, an uncertainty band, and constrained realisations.
#[derive(Debug, ToSchema)]
pub struct Denoise {
    #[serde(flatten)]
    #[schema(value_type = ScanFields)]
    pub scan: Scan,
    #[serde(flatten)]
    pub posterior: PosteriorOptions,
    #[serde(flatten)]
    pub options: DenoiseOptions,
    #[serde(flatten)]
    pub measure: MeasureOptions,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
pub struct DenoiseOptions {
    #[serde(default)]
    pub noise: NoiseOptions,
    #[serde(default)]
    pub prior: PriorOptions,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DenoiseReply {
    #[serde(flatten)]
    pub curve: Curve,
    /// The width over which the fit averages at each `x`, in x's unit.
    pub length_scale: Numbers,
    #[serde(flatten)]
    pub extras: Extras,
    #[serde(flatten)]
    pub residuals: Option<Residuals>,
    /// With `data` in `include`: the scan as it was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Scan>,
    #[serde(flatten)]
    pub measured: Measured,
    #[serde(flatten)]
    pub decomposition: Option<Decomposition>,
    pub noise: NoiseSummary,
    /// The prior that was used, with fitted values filled in.
    pub prior: PriorOptions,
    pub diagnostics: Diagnostics,
    #[serde(flatten)]
    pub record: Record,
    #[serde(skip)]
    pub scan: Scan,
}

impl Denoise {
    /// The job with every option at its default.
    pub fn of(scan: Scan) -> Self {
        Self {
            scan,
            posterior: PosteriorOptions::default(),
            options: DenoiseOptions::default(),
            measure: MeasureOptions::default(),
        }
    }

    pub fn reply_numbers(&self) -> usize {
        let rows = self.scan.y.len();
        self.posterior.reply_numbers(rows).saturating_add(self.posterior.at.as_ref().map_or(rows, |at| at.len()))
    }
}

impl Job for Denoise {
    const NAME: &'static str = "denoise";

    type Reply = DenoiseReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let job =
            Self { posterior: fields.take()?, options: fields.take()?, measure: fields.take()?, scan: fields.scan()? };
        job.posterior.validate()?;
        job.options.prior.validate(&job.scan, &job.posterior)?;
        job.measure.validate()?;
        job.options.noise.validate()?;
        limits::check_reply(job.reply_numbers())?;
        Ok(job)
    }

    fn cost(&self) -> f64 {
        let table_rows = if self.posterior.includes(Include::Lines) { self.scan.y.len() } else { 0 };
        self.options.prior.cost(self.scan.y.len(), self.posterior.solver)
            + lines::SECONDS_A_ROW * table_rows as f64
            + self.measure.cost(self.scan.y.len())
            // A draw spans the whole scan, however few positions are asked for.
            + SECONDS_A_NUMBER * self.reply_numbers().max(self.posterior.samples * self.scan.y.len() / 4) as f64
    }

    fn run(self, progress: &Progress) -> Result<DenoiseReply> {
        let Self { scan, posterior: mut asked, options, measure } = self;
        let (observed, digest) = (Observed::new(&scan, &options.noise)?, scan.digest());
        let provenance = Provenance::new(digest, asked.seed);
        let seed = provenance.seed;
        let fitted = options.prior.fit(&observed, &asked, &progress.part(0.05, 0.8))?;
        let fit = fitted.fit.as_ref();

        let on_rows = asked.at.is_none();
        let positions = Positions::new(asked.at.take().unwrap_or_else(|| scan.x.clone()).0);
        let (points, rest) = (positions.points(), progress.part(0.8, 1.0));
        let posterior = fit.signal(points)?;
        let curve = Curve::new(&posterior, &positions, &asked, seed, &rest)?;
        let extras = Extras::new(&posterior, || fit.slope(points), &positions, &asked, seed, &rest)?;
        let (measured, caveats) = measure.run(fit, &observed, asked.level, seed, &rest)?;
        let table =
            asked.includes(Include::Lines).then(|| Decomposition::new(&observed, &positions, asked.level, &rest));
        let (decomposition, poor_lines) = table.transpose()?.unzip();

        let signal = if on_rows {
            &curve.mean
        } else {
            let rows = Positions::new(scan.x.to_vec());
            &rows.to_rows(fit.signal(rows.points())?.mean())
        };
        let residuals = Residuals::new(&scan, signal, observed.row_sd(&scan, signal));
        let diagnostics = Diagnostics::new(&fitted, &scan, &observed, signal, &residuals);

        let Observed { series, noise, excluded, mut warnings, .. } = observed;
        warnings.extend(fitted.warnings);
        warnings.extend(few_points(series.x.len()));
        warnings.extend(caveats);
        warnings.extend(poor_lines.flatten());
        warnings.extend(extrapolation(points, &series.x));
        Ok(DenoiseReply {
            length_scale: positions.to_rows(fit.length_scale(points)),
            curve,
            extras,
            residuals: asked.includes(Include::Residuals).then_some(residuals),
            data: asked.includes(Include::Data).then(|| scan.clone()),
            measured,
            decomposition,
            noise: noise.summary,
            prior: fitted.used,
            diagnostics,
            record: Record::new(&scan, provenance, excluded, warnings),
            scan,
        })
    }
}

fn few_points(points: usize) -> Option<Warning> {
    (points < LEAST_ROWS).then(|| {
        let message = format!(
            "Smoothing needs {LEAST_ROWS} distinct positions, and the scan has {points}. The curve joins them."
        );
        Warning::new(Caveat::FewPoints, message)
    })
}

fn extrapolation(points: &[f64], data: &[f64]) -> Option<Warning> {
    let (first, last) = (data[0], data[data.len() - 1]);
    (points.first()? < &first || points.last()? > &last).then(|| {
        let message = format!(
            "The usable rows run from x = {first} to {last}. Beyond them the curve is a guess, and its band says so."
        );
        Warning::new(Caveat::Extrapolated, message)
    })
}
