//! From any noise model to the one that the Gibbs prior needs: Gaussian, and independent of the signal.

use super::{Gibbs, Outcome, Settings};
use crate::error::{Error, Result};
use crate::fit::roots::Rooted;
use crate::fit::splines::LEAST_ROWS;
use crate::fit::{Fit, stitched};
use crate::linalg::simd::zip_map;
use crate::noise::{Model, Noise};
use crate::posterior::Solver;
use crate::progress::Progress;
use crate::scan::Series;

/// How far above Anscombe's root a linearised one may lie, in sd. It binds only where the pilot has missed a peak.
const OVERSHOOT: f64 = 3.0;

/// For counts, the prior is on the signal's square root.
pub fn fit(
    series: &Series,
    noise: &Noise,
    settings: &Settings,
    solver: Solver,
    progress: &Progress,
) -> Result<(Box<dyn Fit>, Outcome)> {
    let rows = series.x.len();
    if rows < LEAST_ROWS {
        let detail = format!("the gibbs prior needs {LEAST_ROWS} distinct positions, and the scan has {rows}");
        return Err(Error::invalid("prior.kind", detail + "; use the default prior"));
    }
    let gibbs = |series: &Series, noise: &Noise| {
        Gibbs::new(series, noise, settings, solver, &progress.part(0.05, 1.0)).map(Box::new)
    };
    let pilot =
        || stitched::fit(series, noise, false, &progress.part(0.0, 0.05))?.signal(&series.x).map(|fit| fit.mean());
    let rooted = match noise.summary.model {
        Model::Anscombe => Rooted::new(series, noise, gibbs)?,
        Model::Poisson => Rooted::new(series, noise, |roots, root_noise| {
            gibbs(&Series { x: roots.x.clone(), y: linearised(series, noise, &pilot()?, &roots.y) }, root_noise)
        })?,
        Model::Auto | Model::Gaussian => {
            let fit =
                if noise.proportional { gibbs(series, &at_level(noise, &pilot()?)) } else { gibbs(series, noise) }?;
            let outcome = fit.outcome.clone();
            return Ok((fit, outcome));
        }
    };
    let outcome = rooted.roots.outcome.clone();
    Ok((Box::new(rooted), outcome))
}

/// √(signal + ⅛), linearised about a pilot fit: a step of Fisher scoring on the Poisson likelihood. It is linear in
/// the counts, and so has none of the bias that Anscombe's root has below a few of them.
fn linearised(series: &Series, noise: &Noise, level: &[f64], anscombe: &[f64]) -> Vec<f64> {
    zip_map([&series.y, &noise.weight, level, anscombe], |[y, weight, level, anscombe]| {
        let root = (level + 0.125 / weight).sqrt();
        (root + (y - level) / (2.0 * root)).min(anscombe + OVERSHOOT / (4.0 * weight).sqrt())
    })
}

/// Noise whose variance goes as the signal, fixed at this level. A level of 0 would make a row exact.
fn at_level(noise: &Noise, level: &[f64]) -> Noise {
    let weight = zip_map([&noise.weight, level], |[weight, level]| weight / level.max(0.125 / weight));
    Noise { weight, proportional: false, ..noise.clone() }
}
