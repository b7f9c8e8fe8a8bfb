//! A term at a list of sites, from which its covariances are read a column at a time.

use std::ops::Range;

use super::family::{Jet, falling};
use super::{Family, Shape, Sites, Term};
use crate::linalg::simd::zip_map;
use crate::prior::Reading;

pub struct Kernel {
    shape: Shape,
    sites: Sites,
    envelope: Vec<f64>,
    /// ℓ at each site, for the Gibbs shape.
    lengths: Vec<f64>,
    /// If the field's slope is read: d ln e / dx and d ln ℓ / dx at each site.
    log_slopes: Option<Vec<(f64, f64)>>,
}

impl Kernel {
    pub fn new(term: &Term, sites: &Sites, reading: Reading) -> Self {
        let log_slopes = |&x: &f64| (term.envelope_log_slope(x), term.shape.length_log_slope(x));
        Self {
            envelope: term.envelope(sites),
            log_slopes: (reading == Reading::Slope).then(|| sites.x.iter().map(log_slopes).collect()),
            ..Self::bare(&term.shape, sites)
        }
    }

    /// The shape alone, with an envelope of 1.
    pub fn bare(shape: &Shape, sites: &Sites) -> Self {
        let lengths = shape.gaussian_lengths(&sites.x).unwrap_or_default();
        Self {
            shape: shape.clone(),
            sites: sites.clone(),
            envelope: vec![1.0; sites.count()],
            lengths,
            log_slopes: None,
        }
    }

    /// Adds `weight` times the covariance of this kernel's sites, from `first` on, with `site` of `other`, which is of
    /// the same term. If only one of the two reads slopes, it is `other`.
    pub fn add_column(&self, first: usize, other: &Self, site: usize, weight: f64, column: &mut [f64]) {
        let rows = first..first + column.len();
        let mut correlations = self.correlations(rows.clone(), other, site);
        if let Some(log_slopes) = &other.log_slopes {
            let (theirs, derivatives) = (log_slopes[site].0, self.derivatives(rows.clone(), other, site));
            for ((row, value), [by_own, by_other, by_both]) in rows.clone().zip(&mut correlations).zip(derivatives) {
                *value = theirs * *value + by_other;
                if let Some(own) = &self.log_slopes {
                    *value = own[row].0 * *value + theirs * by_own + by_both;
                }
            }
        }
        self.add_enveloped(rows, weight * other.envelope[site], &correlations, column);
    }

    /// Adds the derivative of a column, from the diagonal down, in the log of one of [`Shape::scalars`].
    pub fn add_column_by(&self, scalar: usize, site: usize, column: &mut [f64]) {
        let Shape::Stationary { family, scale } = self.shape else { return };
        let rows = site..site + column.len();
        let mut values = self.distances(rows.clone(), self.sites.x[site], scale.value);
        match scalar {
            0 => family.map(&mut values, |t, jet| -t * jet.slope),
            1 => family.map(&mut values, |_, jet| jet.by_power),
            _ => family.map(&mut values, |_, jet| jet.by_decay),
        }
        self.add_enveloped(rows, self.envelope[site], &values, column);
    }

    fn add_enveloped(&self, rows: Range<usize>, factor: f64, values: &[f64], column: &mut [f64]) {
        for ((entry, envelope), value) in column.iter_mut().zip(&self.envelope[rows]).zip(values) {
            *entry += factor * envelope * value;
        }
    }

    fn distances(&self, rows: Range<usize>, from: f64, scale: f64) -> Vec<f64> {
        let reciprocal = scale.recip();
        zip_map([&self.sites.x[rows]], move |[x]| (x - from).abs() * reciprocal)
    }

    fn correlations(&self, rows: Range<usize>, other: &Self, site: usize) -> Vec<f64> {
        let (their_x, their_row) = (other.sites.x[site], other.sites.rows[site]);
        let own_rows = self.sites.rows[rows.clone()].iter();
        match &self.shape {
            Shape::White => own_rows.map(|&row| f64::from(row == their_row)).collect(),
            Shape::Matrix(matrix) => own_rows.map(|&row| matrix[(row, their_row)]).collect(),
            Shape::Spectrum(spectrum) => own_rows.map(|&row| spectrum.lags[row.abs_diff(their_row)]).collect(),
            Shape::Stationary { family, scale } => {
                let mut values = self.distances(rows, their_x, scale.value);
                family.map(&mut values, |_, jet| jet.value);
                values
            }
            Shape::Gibbs(_) => {
                let theirs = other.lengths[site];
                zip_map(
                    [&self.sites.x[rows.clone()], &self.lengths[rows]],
                    #[inline(always)]
                    move |[x, length]| {
                        let inverse = (length * length + theirs * theirs).recip();
                        (2.0 * length * theirs * inverse).sqrt() * falling((x - their_x).powi(2) * inverse)
                    },
                )
            }
        }
    }

    /// ∂ρ/∂x, ∂ρ/∂x′ and ∂²ρ/∂x∂x′, where x is at `rows` and x′ at `site` of `other`.
    fn derivatives(&self, rows: Range<usize>, other: &Self, site: usize) -> Vec<[f64; 3]> {
        let (x, their_x) = (&self.sites.x, other.sites.x[site]);
        if let Shape::Stationary { family, scale } = self.shape {
            let distances = self.distances(rows.clone(), their_x, scale.value);
            let (slopes, curvatures) =
                (read(family, &distances, |jet| jet.slope), read(family, &distances, |jet| jet.curvature));
            let derivatives = |((row, slope), curvature): ((usize, f64), f64)| {
                let by_own = slope * (x[row] - their_x).signum() / scale.value;
                [by_own, -by_own, -curvature / scale.value.powi(2)]
            };
            return rows.zip(slopes).zip(curvatures).map(derivatives).collect();
        }
        // With d = x − x′ and S = ℓ² + ℓ′², ln ρ = ½ ln(2ℓℓ′/S) − d²/S. p and q are the derivatives of ln S.
        let growth = |kernel: &Self, site: usize| kernel.log_slopes.as_ref().map_or(0.0, |slopes| slopes[site].1);
        let (their_square, their_growth) = (other.lengths[site].powi(2), growth(other, site));
        let derivatives = |(row, value): (usize, f64)| {
            let (d, square, own_growth) = (x[row] - their_x, self.lengths[row].powi(2), growth(self, row));
            let s = square + their_square;
            let (p, q, exponent) = (2.0 * square * own_growth / s, 2.0 * their_square * their_growth / s, d * d / s);
            let by_own = own_growth / 2.0 + p * (exponent - 0.5) - 2.0 * d / s;
            let by_other = their_growth / 2.0 + q * (exponent - 0.5) + 2.0 * d / s;
            let by_both = p * q * (0.5 - 2.0 * exponent) + 2.0 * (1.0 + d * (q - p)) / s;
            [by_own, by_other, by_own * by_other + by_both].map(|by| if value > 0.0 { value * by } else { 0.0 })
        };
        rows.clone().zip(self.correlations(rows, other, site)).map(derivatives).collect()
    }
}

fn read(family: Family, distances: &[f64], pick: impl Fn(Jet) -> f64) -> Vec<f64> {
    let mut values = distances.to_vec();
    family.map(&mut values, |_, jet| pick(jet));
    values
}
