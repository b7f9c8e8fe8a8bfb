//! B-splines of order `Q`, which is one more than their degree.

use std::array::from_fn;
use std::ops::Range;

use crate::linalg::band::Band;
use crate::linalg::sequence::runs;
use crate::linalg::simd::vectorised;
use crate::prior::Reading;

/// The B-splines on rising knots. On interval j, those numbered j to j + Q − 1 are not zero.
#[derive(Clone, Debug)]
pub struct Basis<const Q: usize> {
    /// The knots, with Q − 1 more beyond each end.
    padded: Vec<f64>,
}

/// The Q B-splines of one interval as polynomials: `terms[k][r]` multiplies (x − start)ᵏ in the r-th.
#[derive(Clone, Copy)]
pub struct Piece<const Q: usize> {
    start: f64,
    terms: [[f64; Q]; Q],
}

#[inline(always)]
pub fn dot<const Q: usize>(a: &[f64; Q], b: &[f64]) -> f64 {
    a.iter().zip(&b[..Q]).map(|(a, b)| a * b).sum()
}

/// vᵀMv.
#[inline(always)]
pub fn quadratic_form<const Q: usize>(matrix: &[[f64; Q]; Q], v: &[f64; Q]) -> f64 {
    dot(&from_fn::<f64, Q, _>(|r| dot(&matrix[r], v)), v)
}

impl<const Q: usize> Piece<Q> {
    #[inline(always)]
    pub fn at(&self, x: f64) -> [f64; Q] {
        let t = x - self.start;
        self.terms[..Q - 1].iter().rev().fold(self.terms[Q - 1], |sum, term| from_fn(|r| sum[r] * t + term[r]))
    }

    /// The sum with these coefficients, as a function of x − start.
    #[inline(always)]
    fn polynomial(&self, coefficients: &[f64]) -> impl Fn(f64) -> f64 + use<Q> {
        let terms = self.terms.map(|term| dot(&term, coefficients));
        move |t| terms[..Q - 1].iter().rev().fold(terms[Q - 1], |sum, term| sum * t + term)
    }

    #[inline(always)]
    pub fn read(self, reading: Reading) -> Self {
        let slope = |k: usize| if k + 1 < Q { self.terms[k + 1].map(|term| (k + 1) as f64 * term) } else { [0.0; Q] };
        match reading {
            Reading::Value => self,
            Reading::Slope => Self { terms: from_fn(slope), ..self },
        }
    }

    /// The highest derivative that is not zero, which is constant.
    #[inline(always)]
    pub fn top_derivative(&self) -> [f64; Q] {
        let factorial = (1..Q).product::<usize>() as f64;
        self.terms[Q - 1].map(|term| factorial * term)
    }
}

impl<const Q: usize> Basis<Q> {
    /// There must be two knots or more.
    pub fn new(knots: &[f64]) -> Self {
        let (first, last) = (knots[0], knots[knots.len() - 1]);
        let (first_width, last_width) = (knots[1] - first, last - knots[knots.len() - 2]);
        let before = (1..Q).rev().map(|k| first - k as f64 * first_width);
        let after = (1..Q).map(|k| last + k as f64 * last_width);
        Self { padded: before.chain(knots.iter().copied()).chain(after).collect() }
    }

    pub fn knots(&self) -> &[f64] {
        &self.padded[Q - 1..self.padded.len() + 1 - Q]
    }

    /// How many B-splines there are.
    pub fn size(&self) -> usize {
        self.padded.len() - Q
    }

    /// De Boor's recursion, on polynomials.
    #[inline(always)]
    pub fn piece(&self, interval: usize) -> Piece<Q> {
        let knots = &self.padded[interval..interval + 2 * Q];
        let start = knots[Q - 1];
        let mut splines = [[0.0; Q]; Q];
        splines[0][0] = 1.0;
        for degree in 1..Q {
            let mut carry = [0.0; Q];
            for r in 0..degree {
                let (left, right) = (knots[Q + r - degree] - start, knots[Q + r] - start);
                let reciprocal = 1.0 / (right - left);
                let share = splines[r].map(|term| term * reciprocal);
                let times_t = |k: usize| if k > 0 { share[k - 1] } else { 0.0 };
                splines[r] = from_fn(|k| carry[k] + right * share[k] - times_t(k));
                carry = from_fn(|k| times_t(k) - left * share[k]);
            }
            splines[degree] = carry;
        }
        Piece { start, terms: from_fn(|k| from_fn(|r| splines[r][k])) }
    }

    /// Each interval that holds any of the rising `x`, with those that it holds. The outer ones extend outward.
    #[inline(always)]
    pub fn occupied<'a>(&'a self, x: &'a [f64]) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        let knots = self.knots();
        runs(&knots[1..knots.len() - 1], x).enumerate().filter(|(_, run)| !run.is_empty())
    }

    /// For each of the rising `x`, its first B-spline that is not zero, and Q values.
    pub fn design(&self, x: &[f64], reading: Reading) -> Vec<(usize, [f64; Q])> {
        let mut rows = Vec::with_capacity(x.len());
        for (interval, run) in self.occupied(x) {
            let piece = self.piece(interval).read(reading);
            rows.extend(x[run].iter().map(|&x| (interval, piece.at(x))));
        }
        rows
    }

    /// BᵀWB and BᵀWz.
    pub fn normal_equations(&self, x: &[f64], z: &[f64], weight: &[f64]) -> (Band<Q>, Vec<f64>) {
        let (mut gram, mut projection) = (Band::<Q>::zeros(self.size()), vec![0.0; self.size()]);
        vectorised(
            #[inline(always)]
            || {
                for (interval, run) in self.occupied(x) {
                    let piece = self.piece(interval);
                    let (mut block, mut sums) = ([[0.0; Q]; Q], [0.0; Q]);
                    for ((&x, z), weight) in x[run.clone()].iter().zip(&z[run.clone()]).zip(&weight[run]) {
                        let values = piece.at(x);
                        for r in 0..Q {
                            let weighted = weight * values[r];
                            sums[r] += weighted * z;
                            for s in r..Q {
                                block[r][s - r] += weighted * values[s];
                            }
                        }
                    }
                    let (rows, targets) = (&mut gram.rows[interval..][..Q], &mut projection[interval..][..Q]);
                    for r in 0..Q {
                        rows[r] = from_fn(|s| rows[r][s] + block[r][s]);
                        targets[r] += sums[r];
                    }
                }
            },
        );
        (gram, projection)
    }

    /// The spline with these coefficients, at rising `x`.
    pub fn curve(&self, coefficients: &[f64], x: &[f64], reading: Reading) -> Vec<f64> {
        self.read_with(
            x,
            reading,
            #[inline(always)]
            |interval, piece| piece.polynomial(&coefficients[interval..]),
        )
    }

    /// Its value at one point, without a pass over the knots.
    pub fn value_at(&self, coefficients: &[f64], x: f64) -> f64 {
        let knots = self.knots();
        let interval = knots[1..knots.len() - 1].partition_point(|&knot| knot <= x);
        let piece = self.piece(interval);
        piece.polynomial(&coefficients[interval..])(x - piece.start)
    }

    /// Its variance, given the coefficients' covariance inside the band.
    pub fn variance(&self, covariance: &Band<Q>, x: &[f64], reading: Reading) -> Vec<f64> {
        self.read_with(
            x,
            reading,
            #[inline(always)]
            |interval, piece| {
                let (block, piece) = (covariance.block(interval), Piece { start: 0.0, ..piece });
                move |t| quadratic_form(&block, &piece.at(t)).abs()
            },
        )
    }

    /// Evaluates at each `x` the function of (x − start) that `local` makes for its interval.
    #[inline(always)]
    fn read_with<F: Fn(f64) -> f64>(
        &self,
        x: &[f64],
        reading: Reading,
        local: impl Fn(usize, Piece<Q>) -> F,
    ) -> Vec<f64> {
        let mut values = vec![0.0; x.len()];
        vectorised(
            #[inline(always)]
            || {
                for (interval, run) in self.occupied(x) {
                    let piece = self.piece(interval).read(reading);
                    let function = local(interval, piece);
                    for (value, x) in values[run.clone()].iter_mut().zip(&x[run]) {
                        *value = function(x - piece.start);
                    }
                }
            },
        );
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOTS: [f64; 6] = [0.0, 0.5, 2.0, 2.25, 4.0, 7.0];

    fn is_smooth_and_sums_to_one<const Q: usize>() {
        let basis = Basis::<Q>::new(&KNOTS);
        let x: Vec<f64> = (0..70).map(|i| 0.013 + 0.1 * f64::from(i)).collect();
        assert!(basis.curve(&vec![1.0; basis.size()], &x, Reading::Value).iter().all(|sum| (sum - 1.0).abs() < 1e-13));

        let coefficients: Vec<f64> = (0..basis.size()).map(|k| (k * k % 5) as f64).collect();
        let at = |x: f64, reading| basis.curve(&coefficients, &[x], reading)[0];
        for knot in KNOTS {
            assert!((at(knot - 1e-9, Reading::Value) - at(knot + 1e-9, Reading::Value)).abs() < 1e-7);
        }
        for x in x {
            let difference = (at(x + 1e-6, Reading::Value) - at(x - 1e-6, Reading::Value)) / 2e-6;
            assert!((difference - at(x, Reading::Slope)).abs() < 1e-6);
        }
    }

    #[test]
    fn splines_of_every_order_are_smooth_and_sum_to_one() {
        is_smooth_and_sums_to_one::<2>();
        is_smooth_and_sums_to_one::<3>();
        is_smooth_and_sums_to_one::<4>();
        is_smooth_and_sums_to_one::<5>();
    }
}
