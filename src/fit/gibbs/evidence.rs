//! The evidence of binned rows, and its gradient, on nodes that stay fixed while ℓ moves.
//!
//! With the kernel as ΦΦᵀ and noise weights W, the nodes' posterior precision is A = 1 + ΦᵀWΦ. On its envelope each
//! row costs the square of its own window, where the sparse solver's filter would pay for the scan's widest.

use std::ops::Range;

use pulp::Simd;

use super::problem::Rows;
use crate::linalg::envelope::Envelope;
use crate::linalg::lanes::{LANES, axpy, dot, with_simd};
use crate::prior::covariance::Nodes;

/// The most nodes that the rows may see, as an rms, which keeps the cost linear. A short scan may spend as much as one
/// of this many rows.
const WIDEST: usize = 150;
const FEW_ROWS: usize = 5000;

pub struct Evidence {
    /// ln p(y), but for a constant.
    pub value: f64,
    pub mean: f64,
    /// The derivatives of `value` in each row's ln ℓ, and in a common ln amplitude.
    pub by_length: Vec<f64>,
    pub by_amplitude: f64,
}

/// Φ, and each row's derivative in its own ln ℓ.
pub struct Loadings {
    nodes: usize,
    /// For each row, the nodes that it sees, and where its values start.
    windows: Vec<(Range<usize>, usize)>,
    values: Vec<f64>,
    stretches: Vec<f64>,
}

impl Loadings {
    /// Each row sees the nodes within `cut` ℓ. None if they are too many.
    pub fn new(nodes: &Nodes, cut: f64, lengths: &[f64], amplitudes: &[f64]) -> Option<Self> {
        let mut total = 0;
        let place = |span: Range<usize>| {
            total += span.len();
            (span.clone(), total - span.len())
        };
        let windows: Vec<_> = nodes.spans(lengths, cut).into_iter().map(place).collect();
        if windows.iter().map(|(span, _)| span.len().pow(2)).sum::<usize>()
            > WIDEST.pow(2) * windows.len().max(FEW_ROWS)
        {
            return None;
        }
        // Loadings come in whole vectors, and each row overwrites what spilled from the last.
        let (mut values, mut stretches) = (vec![0.0; total + LANES], vec![0.0; total + LANES]);
        with_simd!(|_simd| for (row, (span, start)) in windows.iter().enumerate() {
            let (length, a, whole) = (lengths[row], amplitudes[row], span.len().next_multiple_of(LANES));
            nodes.loadings(row, length, span.start, [a, 0.0, 0.0], &mut values[*start..][..whole]);
            nodes.loadings(row, length, span.start, [-a / 2.0, 0.0, 2.0 * a], &mut stretches[*start..][..whole]);
        });
        Some(Self { nodes: nodes.count(), windows, values, stretches })
    }

    /// With no `mean`, it is the one that maximises the evidence. None if the noise is lost in rounding.
    pub fn evidence(&self, rows: &Rows, mean: Option<f64>) -> Option<Evidence> {
        let start = mean.unwrap_or_else(|| rows.mean());
        let (precision, mut fit, mut unit_fit) = with_simd!(|simd| self.normal_equations(simd, rows, start));
        let factor = precision.cholesky()?;
        factor.forward(&mut fit);
        factor.forward(&mut unit_fit);
        let weighted = |term: fn(f64) -> f64| -> f64 {
            rows.y.iter().zip(&rows.variance).map(|(y, variance)| term(y - start) / variance).sum()
        };
        let explained = |of: &[f64]| unit_fit.iter().zip(of).map(|(a, b)| a * b).sum::<f64>();
        let shift = match mean {
            Some(_) => 0.0,
            None => (weighted(|y| y) - explained(&fit)) / (weighted(|_| 1.0) - explained(&unit_fit)),
        };
        fit.iter_mut().zip(&unit_fit).for_each(|(fit, unit)| *fit -= shift * unit);
        factor.backward(&mut fit);
        let value = -(fit.iter().map(|c| c * c).sum::<f64>() + factor.ln_determinant()) / 2.0;
        let mut evidence = Evidence { value, mean: start + shift, by_length: Vec::new(), by_amplitude: 0.0 };
        let covariance = factor.selected_inverse();
        with_simd!(|simd| self.add_rows(simd, rows, &fit, &covariance, &mut evidence));
        evidence.value.is_finite().then_some(evidence)
    }

    /// A, ΦᵀW(y − mean) and ΦᵀW1.
    #[inline(always)]
    fn normal_equations<S: Simd>(&self, simd: S, rows: &Rows, mean: f64) -> (Envelope, Vec<f64>, Vec<f64>) {
        let mut profile: Vec<usize> = (0..self.nodes).collect();
        for (span, _) in &self.windows {
            profile[span.clone()].iter_mut().for_each(|first| *first = span.start.min(*first));
        }
        let (mut precision, mut data, mut ones) =
            (Envelope::zeros(&profile), vec![0.0; self.nodes], vec![0.0; self.nodes]);
        (0..self.nodes).for_each(|node| precision[(node, node)] = 1.0);
        for (row, (span, start)) in self.windows.iter().enumerate() {
            let (values, weight) = (&self.values[*start..][..span.len()], rows.variance[row].recip());
            axpy(simd, &mut data[span.clone()], weight * (rows.y[row] - mean), values);
            axpy(simd, &mut ones[span.clone()], weight, values);
            for (node, value) in span.clone().zip(values) {
                axpy(simd, &mut precision.row_mut(node)[span.start - profile[node]..], weight * value, values);
            }
        }
        (precision, data, ones)
    }

    /// A row φ with residual r adds −wr²/2, and changing it by dφ adds w (r ĉ − A⁻¹φ)·dφ.
    #[inline(always)]
    fn add_rows<S: Simd>(&self, simd: S, rows: &Rows, fit: &[f64], covariance: &Envelope, evidence: &mut Evidence) {
        for (row, (span, start)) in self.windows.iter().enumerate() {
            let (values, stretches) = (&self.values[*start..][..span.len()], &self.stretches[*start..][..span.len()]);
            let (mut variance, mut by_variance) = (0.0, 0.0);
            for (node, (value, stretch)) in span.clone().zip(values.iter().zip(stretches)) {
                let lower = &covariance.row(node)[span.start - covariance.first(node)..];
                // The diagonal is in both triangles.
                let (sum, own) = (dot(simd, lower, values), lower[lower.len() - 1] * value);
                variance += value * (2.0 * sum - own);
                by_variance += stretch * (sum - own) + value * dot(simd, lower, stretches);
            }
            let (fit, weight) = (&fit[span.clone()], rows.variance[row].recip());
            let signal = dot(simd, values, fit);
            let residual = rows.y[row] - evidence.mean - signal;
            evidence.value -= weight * residual * residual / 2.0;
            evidence.by_length.push(weight * (residual * dot(simd, stretches, fit) - by_variance));
            evidence.by_amplitude += weight * (residual * signal - variance);
        }
    }
}
