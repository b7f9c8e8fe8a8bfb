//! From a scan as read to what a fit needs.

use super::columns::{count, median_size, quotient};
use super::estimate::{Found, SHORT, estimate};
use super::outliers::{empty_bins, spikes};
use super::recording::{allow_for_recording, saturation};
use super::stated::Stated;
use super::{Model, Noise, NoiseOptions, NoiseSummary, Spikes};
use crate::error::{Error, Result};
use crate::linalg::sequence::bounds;
use crate::scan::{Excluded, Merged, Places, Reason, Rows, Scan, Series};
use crate::warning::{Caveat, Warning, rounded};

/// Values are kept between this size and its inverse, so that their fourth powers neither overflow nor vanish.
const LARGEST: f64 = 1e60;

/// A scan made ready for a fit: its usable rows, and their noise.
#[derive(Clone, Debug)]
pub struct Observed {
    pub series: Series,
    pub noise: Noise,
    pub excluded: Excluded,
    pub warnings: Vec<Warning>,
    pub places: Places,
    /// Nothing stated the noise's size, so it rests on the scan's own scatter.
    pub size_is_estimated: bool,
}

impl Observed {
    pub fn new(scan: &Scan, options: &NoiseOptions) -> Result<Self> {
        options.validate()?;
        let mut rows = Rows::screen(scan);
        let mut observed = Self::of_rows(scan, &mut rows, options)?;
        let spikes = observed.spike_rows(scan);
        match options.spikes {
            _ if spikes.is_empty() => {}
            Spikes::Keep => observed.warnings.push(spikes_kept(scan, &spikes)),
            Spikes::Remove => {
                rows.leave_out_these(Reason::Spike, spikes);
                observed = Self::of_rows(scan, &mut rows, options)?;
            }
        }
        Ok(Self { excluded: rows.excluded, ..observed })
    }

    /// The noise sd, per unit exposure, of each of the scan's own rows, given the signal in each. NaN where left out.
    pub fn row_sd(&self, scan: &Scan, signal: &[f64]) -> Vec<f64> {
        let variance = |row| self.places.of(row).map(|(point, share)| self.noise.variance(point, signal[row]) / share);
        (0..scan.y.len()).map(|row| variance(row).map_or(f64::NAN, f64::sqrt)).collect()
    }

    fn of_rows(scan: &Scan, rows: &mut Rows, options: &NoiseOptions) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut stated = Stated::read(scan, rows, options, &mut warnings)?;
        let merged = merge(scan, rows, &stated)?;
        stated.weight.clone_from(&merged.weight);
        let (counts, from_sigma) = (stated.counts, stated.from_sigma);
        let mut noise = match options.scale {
            Some(scale) => scaled(&merged.series, stated, scale, options),
            None => estimated(scan, rows, &merged, stated, options, &mut warnings),
        };
        warnings.extend(caveats(&noise, options));
        let is_poisson = counts && noise.proportional && noise.summary.scale == 1.0;
        if options.scale.is_none() && !is_poisson {
            warnings.extend(allow_for_recording(&merged.series.y, &mut noise));
        }
        if warnings.iter().all(|warning| warning.code != Caveat::NoiseClipped) {
            warnings.extend(saturation(&merged.series.y));
        }
        let size_is_estimated = !(options.scale.is_some() || from_sigma || is_poisson);
        let Merged { series, places, .. } = merged;
        Ok(Self { series, noise, excluded: Excluded::default(), warnings, places, size_is_estimated })
    }

    /// Of several rows at one x, only those that pull their mean away from the level are to blame.
    fn spike_rows(&self, scan: &Scan) -> Vec<usize> {
        let spikes = spikes(&self.series.y, &self.noise);
        let is_to_blame = |row| {
            let (point, _) = self.places.of(row)?;
            let (_, level) = spikes[spikes.binary_search_by_key(&point, |spike| spike.0).ok()?];
            ((scan.rate_of(row) - level) / (self.series.y[point] - level) > 0.9).then_some(row)
        };
        match spikes.len() {
            0 => Vec::new(),
            _ => (0..scan.y.len()).filter_map(is_to_blame).collect(),
        }
    }
}

/// The rows that `Observed` would use, with no noise estimate, and whether y is plain counts.
pub fn screen(scan: &Scan) -> Result<(Rows, bool)> {
    let mut rows = Rows::screen(scan);
    let stated = Stated::read(scan, &mut rows, &NoiseOptions::default(), &mut Vec::new())?;
    merge(scan, &mut rows, &stated)?;
    Ok((rows, stated.counts && !stated.from_sigma && stated.guessed_step.is_none_or(|step| step == 1.0)))
}

/// The series, without its empty bins.
fn merge(scan: &Scan, rows: &mut Rows, stated: &Stated) -> Result<Merged> {
    rows.require_some()?;
    let mut merged = Merged::new(scan, rows, stated.weight.clone());
    let runs = if stated.counts { Vec::new() } else { empty_bins(&merged.series.y) };
    if !runs.is_empty() {
        let mut empty = vec![false; merged.weight.len()];
        runs.into_iter().for_each(|run| empty[run].fill(true));
        rows.leave_out(Reason::EmptyBin, |row| merged.places.of(row).is_some_and(|(point, _)| empty[point]));
        merged = Merged::new(scan, rows, stated.weight.clone());
    }
    check_sizes(&merged, stated)?;
    Ok(merged)
}

fn check_sizes(Merged { series: Series { x, y }, weight, .. }: &Merged, stated: &Stated) -> Result<()> {
    let in_range = |size: f64| (1.0 / LARGEST..=LARGEST).contains(&size);
    let ((least, greatest), span) = (bounds(y), x[x.len() - 1] - x[0]);
    let size = greatest.max(-least);
    let field = if count([weight], |[weight]| !((weight >= LARGEST.powi(-2)) & (weight <= LARGEST.powi(2)))) > 0 {
        if stated.from_sigma { "sigma" } else { "exposure" }
    } else if size != 0.0 && !in_range(size) {
        "y"
    } else if span != 0.0 && !in_range(span) {
        "x"
    } else {
        return Ok(());
    };
    let detail =
        format!("{field} is too large or too small to work with; use a unit that keeps it within 1e-60 to 1e60");
    Err(Error::invalid(field, detail))
}

fn model(options: &NoiseOptions, counts: bool) -> Model {
    match options.model {
        Model::Auto if counts => Model::Poisson,
        Model::Auto => Model::Gaussian,
        model => model,
    }
}

/// The noise at the size that the caller fixed.
fn scaled(series: &Series, mut stated: Stated, scale: f64, options: &NoiseOptions) -> Noise {
    stated.weight.iter_mut().for_each(|weight| *weight /= scale * scale);
    let (weight, proportional) = (stated.weight.clone(), stated.counts);
    let found = || estimate(series, Stated { from_sigma: true, ..stated }, None).correlation;
    let correlation = options.correlation.clone().unwrap_or_else(found);
    let summary = NoiseSummary { model: model(options, proportional), scale, correlation };
    Noise { weight, proportional, doubt: None, summary }
}

fn estimated(
    scan: &Scan,
    rows: &Rows,
    merged: &Merged,
    mut stated: Stated,
    options: &NoiseOptions,
    warnings: &mut Vec<Warning>,
) -> Noise {
    let (counts, from_sigma) = (stated.counts, stated.from_sigma);
    if !stated.has_size() && merged.weight.len() < SHORT {
        stated.learn_from_repeats(scan, rows, merged);
    }
    let Found { weight, proportional, rescaled, correlation, doubt, is_smooth } =
        estimate(&merged.series, stated, options.correlation.as_deref());
    if is_smooth {
        let message = "The scan is smooth from row to row, so it comes back almost as it is. If it was smoothed, \
                       interpolated or transformed, its noise is not in the band: give sigma.";
        warnings.push(Warning::new(Caveat::NoiseUnresolved, message));
    }
    let counts = counts && proportional;
    let scale = match rescaled {
        Some(size) => {
            let (scale, source) = (size.sqrt(), if from_sigma { "sigma says" } else { "Poisson counts would have" });
            let message = format!("The noise is {} times what {source}, and the band allows for that.", rounded(scale));
            warnings.push(Warning::new(Caveat::NoiseRescaled, message));
            scale
        }
        None if counts || from_sigma => 1.0,
        None => {
            let level = if proportional { median_size(&merged.series.y) } else { 1.0 };
            (level * median_size(&quotient(&merged.weight, &weight))).sqrt()
        }
    };
    let correlation = options.correlation.clone().unwrap_or(correlation);
    Noise { weight, proportional, doubt, summary: NoiseSummary { model: model(options, counts), scale, correlation } }
}

fn caveats(noise: &Noise, options: &NoiseOptions) -> impl Iterator<Item = Warning> {
    let found = noise.summary.correlation.first().filter(|_| options.correlation.is_none());
    let correlated = found.map(|correlation| {
        let message = format!(
            "Neighbouring rows share their noise (correlation {correlation:.2}), as after rebinning or pixel \
             splitting, and the band allows for that."
        );
        Warning::new(Caveat::NoiseCorrelated, message)
    });
    let unresolved = noise.doubt.as_ref().map(|_| {
        let message = "The noise cannot be told from the signal, so little is smoothed and the band is wider. If you \
                       know the noise, give sigma, with noise.scale 1 and any noise.correlation.";
        Warning::new(Caveat::NoiseUnresolved, message)
    });
    correlated.into_iter().chain(unresolved)
}

fn spikes_kept(scan: &Scan, rows: &[usize]) -> Warning {
    let (others, x) = (rows.len() - 1, scan.x[rows[0]]);
    let which = match others {
        0 => format!("The row at x = {x} stands far out alone, and is"),
        _ => format!("The row at x = {x} and {others} more stand far out alone, and are"),
    };
    Warning::new(
        Caveat::SpikesKept,
        format!("{which} kept as signal. To leave spikes out, set noise.spikes to remove."),
    )
}
