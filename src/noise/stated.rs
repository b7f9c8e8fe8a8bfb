//! What a scan's own columns say about its noise.

use super::columns::{count, taps, total};
use super::lattice::step_of_counts;
use super::{Model, NoiseOptions};
use crate::error::{Error, Result};
use crate::linalg::simd::{lesser, ln};
use crate::scan::{Merged, Reason, Rows, Scan};
use crate::warning::{Caveat, Warning};

/// Rows that it takes to see whether sigma goes as √y.
const FEWEST_FOR_GAIN: usize = 12;
/// σ²/y must jitter less than this share of what σ² does, for y to be scaled counts.
const GAIN_JITTER: f64 = 0.4;
/// Below this many counts, a zero beside them is a measurement.
const FEW_COUNTS: f64 = 20.0;
/// Spare rows at repeated x that it takes to use their scatter as the noise.
const FEWEST_REPEATS: usize = 8;

/// The variance is 1 / weight, times the signal for counts. With neither counts nor sigma, only ratios of weights count.
#[derive(Clone, Debug)]
pub struct Stated {
    pub weight: Vec<f64>,
    /// The values could be counts.
    pub counts: bool,
    /// The caller says that they are.
    pub surely_counts: bool,
    /// Only the look of the values says that they are, and this is the size of one count.
    pub guessed_step: Option<f64>,
    /// The weights come from sigma.
    pub from_sigma: bool,
}

impl Stated {
    /// A weight for each of the scan's rows. Leaves out those whose sigma cannot be used.
    pub fn read(scan: &Scan, rows: &mut Rows, options: &NoiseOptions, warnings: &mut Vec<Warning>) -> Result<Self> {
        let model = options.model;
        let surely_counts = matches!(model, Model::Poisson | Model::Anscombe);
        check_signs(scan, rows, surely_counts)?;
        let counted = |gain: &dyn Fn(usize) -> f64, counts, from_sigma| {
            let weight = match (&scan.exposure, &scan.gain, from_sigma) {
                (None, None, false) => vec![1.0; scan.y.len()],
                _ => (0..scan.y.len()).map(|row| scan.exposure_of(row) / gain(row)).collect(),
            };
            Self { weight, counts, surely_counts, guessed_step: None, from_sigma }
        };
        let plain = |counts| counted(&|row| scan.gain_of(row), counts, false);
        let counts = surely_counts || model == Model::Auto && could_be_counts(scan, rows);
        let Some(sigma) = scan.stated_sigma() else {
            if scan.sigma.is_some() {
                warnings
                    .push(Warning::new(Caveat::SigmaIgnored, "sigma is nowhere above 0, so it is taken as absent."));
            }
            let is_open = model == Model::Auto && scan.gain.is_none() && options.scale.is_none();
            return Ok(if is_open { plain(counts).guess(scan, rows) } else { plain(counts) });
        };
        if counts && rows.iter().all(|row| is_root(scan.y[row] / scan.gain_of(row), sigma[row] / scan.gain_of(row))) {
            return Ok(plain(true));
        }
        if model != Model::Gaussian
            && let Some(gain) = implied_gain(scan, sigma, rows)
        {
            return Ok(counted(&|row| gain[row], true, true));
        }
        if surely_counts {
            let message = "sigma does not go as √y, so it is not used: noise.model says that y is counts.";
            warnings.push(Warning::new(Caveat::SigmaIgnored, message));
            return Ok(plain(true));
        }
        rows.leave_out(Reason::NoUncertainty, |row| sigma[row] <= 0.0);
        let weight = sigma.iter().enumerate().map(|(row, sigma)| (scan.exposure_of(row) / sigma).powi(2)).collect();
        Ok(Self { weight, counts: false, surely_counts, guessed_step: None, from_sigma: true })
    }

    /// With nothing stated, values that look like counts, in any unit, are taken for them until the scatter is seen.
    fn guess(mut self, scan: &Scan, rows: &Rows) -> Self {
        let step = step_of_counts(scan, rows, self.counts);
        if let Some(step) = step {
            self.weight.iter_mut().for_each(|weight| *weight /= step);
        }
        let guessed_step = step.or(self.counts.then_some(1.0));
        Self { counts: guessed_step.is_some(), guessed_step, ..self }
    }

    /// Whether the weights give the noise's size.
    pub fn has_size(&self) -> bool {
        self.counts || self.from_sigma
    }

    /// Takes the noise's size from the scatter between rows at one x, if there are enough of them.
    pub fn learn_from_repeats(&mut self, scan: &Scan, rows: &Rows, merged: &Merged) {
        let spare = rows.iter().count() - merged.weight.len();
        let square = |row| {
            let (point, share) = merged.places.of(row)?;
            Some(share * merged.weight[point] * (scan.rate_of(row) - merged.series.y[point]).powi(2))
        };
        let (scatter, size) = (rows.iter().filter_map(square).sum::<f64>(), merged.series.y.iter().zip(&merged.weight));
        // Averaging equal values leaves rounding errors.
        let real = scatter > 1e-26 * size.map(|(y, weight)| weight * y * y).sum::<f64>();
        if spare >= FEWEST_REPEATS && real {
            self.weight.iter_mut().for_each(|weight| *weight *= (spare - 2) as f64 / scatter);
            self.from_sigma = true;
        }
    }
}

fn check_signs(scan: &Scan, rows: &Rows, counts: bool) -> Result<()> {
    if let Some(gain) = &scan.gain
        && let Some(row) = rows.iter().find(|&row| gain[row] <= 0.0)
    {
        return Err(Error::invalid("gain", format!("gain is {} in row {row}; it must be above 0", gain[row])));
    }
    if counts && let Some(row) = rows.iter().find(|&row| scan.y[row] < 0.0) {
        let detail = format!("y is negative in row {row}, which counts cannot be; use noise.model auto or gaussian");
        return Err(Error::invalid("y", detail));
    }
    Ok(())
}

/// Whole numbers may be counts. With a gain, the caller says that they were whole before it.
fn could_be_counts(scan: &Scan, rows: &Rows) -> bool {
    let scaled = scan.gain.is_some();
    let unlike =
        move |[y]: [f64; 1]| (y < 0.0) | (!scaled & ((y - y.round_ties_even()).abs() > lesser(1e-9 * y, 1e-4)));
    match count([&scan.y], unlike) {
        0 => true,
        _ => !rows.iter().any(|row| unlike([scan.y[row]])),
    }
}

/// Whether `sigma` is one of the usual errors on a count, from √y to √y + 1.4.
fn is_root(count: f64, sigma: f64) -> bool {
    count == 0.0 || sigma * sigma > 0.98 * count && sigma < 1.01 * count.sqrt() + 1.4
}

/// σ²/y for each row, if that is much steadier than σ²: y is then scaled counts.
/// Its zeros are data among few counts, and are left out elsewhere.
fn implied_gain(scan: &Scan, sigma: &[f64], rows: &mut Rows) -> Option<Vec<f64>> {
    if rows.iter().any(|row| scan.y[row] < 0.0) {
        return None;
    }
    let (sorted, is_lit) = (rows.by_x(&scan.x), |row: &usize| scan.y[*row] > 0.0 && sigma[*row] > 0.0);
    let lit: Vec<usize> = sorted.iter().copied().filter(is_lit).collect();
    let jitter = |value: &dyn Fn(usize) -> f64| {
        let values: Vec<f64> = lit.iter().map(|&row| value(row)).collect();
        total(taps(&values, 1), |[a, b, c]| ln(a / b * (c / b)).abs())
    };
    let own_gain = |row: usize| sigma[row].powi(2) / scan.y[row];
    if lit.len() < FEWEST_FOR_GAIN || jitter(&own_gain) >= GAIN_JITTER * jitter(&|row| sigma[row].powi(2)) {
        return None;
    }
    let (mut gain, mut unusable, mut passed) = (vec![1.0; sigma.len()], Vec::new(), 0_usize);
    for row in sorted {
        if is_lit(&row) {
            gain[row] = own_gain(row);
            passed += 1;
            continue;
        }
        let beside = [lit[passed.saturating_sub(1)], lit[passed.min(lit.len() - 1)]];
        gain[row] = beside.map(own_gain).iter().sum::<f64>() / 2.0;
        if scan.y[row] > 0.0 || beside.iter().all(|&row| scan.y[row] >= FEW_COUNTS * own_gain(row)) {
            unusable.push(row);
        }
    }
    rows.leave_out_these(Reason::NoUncertainty, unusable);
    Some(gain)
}
