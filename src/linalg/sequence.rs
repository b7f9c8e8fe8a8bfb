//! Small operations on sequences of numbers.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;
use std::ops::Range;

use super::simd::{greater, lesser};

/// Cuts rising `x` at rising `cuts`, into one more run than there are cuts. A point on a cut goes after it.
#[inline(always)]
pub fn runs<'a>(cuts: &'a [f64], x: &'a [f64]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut end = 0;
    cuts.iter().chain([&f64::INFINITY]).map(move |cut| {
        let start = end;
        while end < x.len() && x[end] < *cut {
            end += 1;
        }
        start..end
    })
}

/// The broken line through (`nodes`, `values`), constant beyond its ends, at `x`. Both `nodes` and `x` rise.
pub fn interpolate(nodes: &[f64], values: &[f64], x: &[f64]) -> Vec<f64> {
    let mut result = vec![0.0; x.len()];
    for (after, run) in runs(nodes, x).enumerate().filter(|(_, run)| !run.is_empty()) {
        if after == 0 || after == nodes.len() {
            result[run].fill(values[after.saturating_sub(1)]);
            continue;
        }
        let (node, value) = (nodes[after - 1], values[after - 1]);
        let slope = (values[after] - value) / (nodes[after] - node);
        for (slot, x) in result[run.clone()].iter_mut().zip(&x[run]) {
            *slot = value + slope * (x - node);
        }
    }
    result
}

/// The same, at one point.
pub fn interpolate_at(nodes: &[f64], values: &[f64], x: f64) -> f64 {
    match nodes.partition_point(|&node| node <= x) {
        0 => values[0],
        after if after == nodes.len() => values[after - 1],
        after => {
            let share = (x - nodes[after - 1]) / (nodes[after] - nodes[after - 1]);
            values[after - 1] + share * (values[after] - values[after - 1])
        }
    }
}

/// The index of the value nearest to `x`, among rising ones.
pub fn nearest(values: &[f64], x: f64) -> usize {
    let after = values.partition_point(|&value| value < x).min(values.len() - 1);
    after - usize::from(after > 0 && x - values[after - 1] < values[after] - x)
}

/// The indices below `count` that are within `reach` of `centre`.
#[inline]
pub fn around(centre: usize, reach: usize, count: usize) -> Range<usize> {
    centre.saturating_sub(reach)..count.min(centre + reach + 1)
}

/// Σⱼ exp(−|i − j| / `reach`) valuesⱼ, for each i.
pub fn window_sums(values: &[f64], reach: f64) -> Vec<f64> {
    let (decay, mut sums) = ((-1.0 / reach).exp(), vec![0.0; values.len()]);
    let (mut forward, mut backward) = (0.0, 0.0);
    // The two recursions are independent, so one loop hides the latency of each behind the other.
    for (i, j) in (0..values.len()).zip((0..values.len()).rev()) {
        forward = decay * forward + values[i];
        sums[i] += forward;
        sums[j] += decay * backward;
        backward = decay * backward + values[j];
    }
    sums
}

/// Running results that are kept apart, so that a reduction need not wait for its last step.
const STRANDS: usize = 8;

#[inline(always)]
fn reduce(values: &[f64], start: f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<STRANDS>();
    let strands =
        chunks.iter().fold([start; STRANDS], |strands, chunk| std::array::from_fn(|k| combine(strands[k], chunk[k])));
    strands.iter().chain(rest).fold(start, |result, &value| combine(result, value))
}

pub fn sum(values: &[f64]) -> f64 {
    reduce(values, 0.0, |a, b| a + b)
}

/// The least and the greatest value, leaving out NaN.
pub fn bounds(values: &[f64]) -> (f64, f64) {
    (reduce(values, f64::INFINITY, lesser), reduce(values, f64::NEG_INFINITY, greater))
}

/// The discrete Fourier transform, from frequency 0 to the highest.
pub fn fourier(mut values: Vec<f64>) -> Vec<Complex<f64>> {
    let transform = RealFftPlanner::new().plan_fft_forward(values.len());
    let mut waves = transform.make_output_vec();
    transform.process(&mut values, &mut waves).expect("the lengths fit");
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolation_is_linear_inside_and_constant_outside() {
        let (nodes, values, x) = ([1.0, 2.0, 4.0], [10.0, 20.0, 0.0], [0.0, 1.0, 1.5, 3.0, 4.0, 9.0]);
        let expected = [10.0, 10.0, 15.0, 10.0, 0.0, 0.0];
        assert_eq!(interpolate(&nodes, &values, &x), expected);
        assert_eq!(x.map(|x| interpolate_at(&nodes, &values, x)), expected);
    }

    #[test]
    fn window_sums_match_their_definition() {
        let values = [3.0, -1.0, 4.0, 1.0, -5.0];
        for (i, sum) in window_sums(&values, 2.0).into_iter().enumerate() {
            let terms = values.iter().enumerate().map(|(j, value)| value * (-(i.abs_diff(j) as f64) / 2.0).exp());
            assert!((sum - terms.sum::<f64>()).abs() < 1e-14);
        }
    }
}
