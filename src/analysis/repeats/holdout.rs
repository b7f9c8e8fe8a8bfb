//! The paper's hold-out test: the first few scans, denoised, against all the rest.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use serde::Serialize;
use utoipa::ToSchema;

use super::grid::Grid;
use super::merge::Merge;
use super::table::mean;
use crate::analysis::Job;
use crate::analysis::denoise::Denoise;
use crate::error::{Error, Result};
use crate::numbers::Numbers;
use crate::progress::Progress;
use crate::scan::Scan;

/// The most terms in the polynomial behind φ. More would follow the first scans' noise, and flatter the denoiser.
const TERMS: usize = 7;
/// The counts on the poorer side that each term needs.
const COUNTS_PER_TERM: f64 = 1000.0;

/// The first scans, summed and denoised, beside the rest. The arrays follow `merged.x`.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Holdout {
    /// The sum of the first scans.
    pub y: Numbers,
    /// That sum, denoised.
    pub mean: Numbers,
    /// The sum of the other scans, times φ².
    pub reference: Numbers,
    /// The smooth ratio of the two sums' square roots.
    pub phi: Numbers,
    /// The mean squared residual, in square roots, of `mean` against `y`: near ¼ for independent Poisson noise.
    pub msr: f64,
    /// The same against `reference`. Its own noise gives φ²/4, and the rest is the denoiser's error.
    pub msr_reference: f64,
}

impl Holdout {
    pub fn new(merge: &Merge, grid: &Grid, first: usize, progress: &Progress) -> Result<Self> {
        let (held, rest) = (Sum::new(merge, 0..first), Sum::new(merge, first..merge.scales.len()));
        let ratio = smooth_ratio(&held, &rest)?;
        let scan = Scan {
            x: grid.x.clone().into(),
            y: held.counts.clone().into(),
            exposure: Some(held.exposure.clone().into()),
            ..Scan::default()
        };
        let fit = Denoise::of(scan).run(progress)?.curve.mean.0;
        let reference: Vec<f64> = rest.rates().zip(&ratio).map(|(rate, ratio)| rate * ratio).collect();
        let msr = |rates: &[f64], offset: f64| {
            let root = |rate: f64, point: usize, offset: f64| (rate * held.exposure[point] + offset).sqrt();
            mean((0..fit.len()).map(|at| (root(rates[at], at, offset) - root(fit[at], at, 0.125)).powi(2)))
        };
        let y: Vec<f64> = held.rates().collect();
        Ok(Self {
            msr: msr(&y, 0.375),
            msr_reference: msr(&reference, 0.125),
            y: grid.to_rows(y),
            mean: grid.to_rows(fit),
            reference: grid.to_rows(reference),
            phi: grid.to_rows(ratio.iter().map(|ratio| ratio.sqrt())),
        })
    }
}

/// Several scans added up. Where one is left out, the others stand for it with less exposure.
struct Sum {
    counts: Vec<f64>,
    /// NaN where all are left out.
    exposure: Vec<f64>,
}

impl Sum {
    fn new(merge: &Merge, scans: Range<usize>) -> Self {
        let full: f64 = merge.scales[scans.clone()].iter().sum();
        let at = |point: usize| {
            let cells = merge.kept.present(point).filter(|(scan, _)| scans.contains(scan));
            let terms = cells.map(|(scan, value)| {
                let weight = merge.stack.weights.at(point)[scan];
                ((value * weight).round(), weight * merge.scales[scan])
            });
            terms.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map_or((f64::NAN, f64::NAN), |(c, e)| (c, e / full))
        };
        let (counts, exposure) = merge.kept.each_point(at).into_iter().unzip();
        Self { counts, exposure }
    }

    fn rates(&self) -> impl Iterator<Item = f64> {
        self.counts.iter().zip(&self.exposure).map(|(counts, exposure)| counts / exposure)
    }
}

/// φ², from a polynomial fitted to the first sum's share of both. A share is bounded even where counts are few.
fn smooth_ratio(held: &Sum, rest: &Sum) -> Result<Vec<f64>> {
    let points = held.counts.len();
    let total = |sum: &Sum| sum.counts.iter().filter(|counts| !counts.is_nan()).sum::<f64>();
    let fewer = total(held).min(total(rest));
    if fewer == 0.0 {
        return Err(Error::invalid(
            "holdout",
            "one side of the hold-out test has no counts; split the scans elsewhere",
        ));
    }
    let terms = ((fewer / COUNTS_PER_TERM) as usize).min(points / 8).clamp(1, TERMS);
    let chebyshev = |point: usize| {
        let angle = (2.0 * point as f64 / (points - 1) as f64 - 1.0).acos();
        DVector::from_fn(terms, |degree, _| (degree as f64 * angle).cos())
    };
    let (mut normal, mut right) = (DMatrix::zeros(terms, terms), DVector::zeros(terms));
    for (point, (first, others)) in held.rates().zip(rest.rates()).enumerate().filter(|(_, (a, b))| a + b > 0.0) {
        let (basis, counts) = (chebyshev(point), held.counts[point] + rest.counts[point]);
        normal.ger(counts, &basis, &basis, 1.0);
        right.axpy(counts * first / (first + others), &basis, 1.0);
    }
    // Terms that the counts leave open stay at 0.
    for degree in 1..terms {
        normal[(degree, degree)] += 1.0;
    }
    let no_overlap = || Error::invalid("holdout", "the two sides of the hold-out test share no row with counts");
    let coefficients = normal.cholesky().ok_or_else(no_overlap)?.solve(&right);
    let shares = (0..points).map(|point| chebyshev(point).dot(&coefficients).clamp(1e-9, 1.0 - 1e-9));
    Ok(shares.map(|share| share / (1.0 - share)).collect())
}
