//! Values picked and ordered by their rank.

use super::simd::lesser;

/// The value that has `rank` others before it once they are sorted. It reorders them.
pub fn ranked(values: &mut [f64], rank: usize) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The middle value, or the higher of the middle two. There must be one.
pub fn middle(values: &mut [f64]) -> f64 {
    ranked(values, values.len() / 2)
}

/// Interpolated between the two nearest ranks. NaN if there are no values.
pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let rank = share * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    match rest.iter().copied().reduce(lesser) {
        // An infinite value cannot be interpolated from.
        Some(above) if rank.fract() > 0.0 && below.is_finite() => below + rank.fract() * (above - below),
        _ => below,
    }
}

/// The median of the values that are not NaN.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values.into_iter().filter(|value| !value.is_nan()).collect(), 0.5)
}

/// The indices of the finite values, from the lowest up. Equal ones keep their order.
pub fn rising_rows(values: &[f64]) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_finite()).collect();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_picked_by_rank() {
        let mut values = [7.0, 1.0, 9.0, 3.0];
        assert_eq!((ranked(&mut values, 0), middle(&mut values), median(values)), (1.0, 7.0, 5.0));
        assert_eq!([0.0, 0.25, 1.0].map(|share| quantile(values.to_vec(), share)), [1.0, 2.5, 9.0]);
    }

    #[test]
    fn the_median_passes_over_nan_and_keeps_infinities() {
        assert_eq!(median([f64::NAN, 2.0, f64::INFINITY, 1.0]), 2.0);
        assert_eq!(median([f64::INFINITY; 2]), f64::INFINITY);
        assert!(median([f64::NAN]).is_nan());
    }
}
