//! Vectorised passes over columns of numbers. NaN marks a row that has no value.

use std::array::from_fn;

use crate::linalg::order::quantile;
use crate::linalg::simd::{greater, lesser, vectorised, zip_map};

/// Partial sums kept apart, so that vector instructions can add them.
const PARTIAL_SUMS: usize = 128;
/// A median is taken from about this many rows. It only starts an average, or decides a large ratio.
const MEDIAN_SAMPLE: usize = 512;
/// 2³² over the golden ratio.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

#[inline(always)]
fn update<const N: usize>(out: &mut [f64], mut columns: [&[f64]; N], from: usize, f: impl Fn(f64, [f64; N]) -> f64) {
    let rows = out.len();
    for column in &mut columns {
        *column = &column[from..][..rows];
    }
    for row in 0..rows {
        let mut values = [0.0; N];
        for k in 0..N {
            values[k] = columns[k][row];
        }
        out[row] = f(out[row], values);
    }
}

/// Replaces each value of `out` with `f` of it and of that row of the columns.
pub fn apply<const N: usize>(out: &mut [f64], columns: [&[f64]; N], f: impl Fn(f64, [f64; N]) -> f64) {
    vectorised(
        #[inline(always)]
        move || update(out, columns, 0, f),
    );
}

/// The sum of `f` over the rows.
pub fn total<const N: usize>(columns: [&[f64]; N], f: impl Fn([f64; N]) -> f64) -> f64 {
    vectorised(
        #[inline(always)]
        move || {
            let (rows, mut sums) = (columns[0].len(), [0.0; PARTIAL_SUMS]);
            for from in (0..rows).step_by(PARTIAL_SUMS) {
                update(&mut sums[..PARTIAL_SUMS.min(rows - from)], columns, from, |sum, row| sum + f(row));
            }
            sums[..PARTIAL_SUMS.min(rows)].iter().sum()
        },
    )
}

/// How many rows pass `test`.
pub fn count<const N: usize>(columns: [&[f64]; N], test: impl Fn([f64; N]) -> bool) -> usize {
    total(columns, move |row| if test(row) { 1.0 } else { 0.0 }) as usize
}

/// How many rows have a value.
pub fn known(values: &[f64]) -> usize {
    count([values], |[value]| value.is_finite())
}

/// A column that is 1 where `open` and has no value elsewhere. Multiplying by it leaves rows out.
#[inline(always)]
pub fn gate(open: bool) -> f64 {
    if open { 1.0 } else { f64::NAN }
}

pub fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    zip_map([a, b], |[a, b]| a * b)
}

pub fn quotient(a: &[f64], b: &[f64]) -> Vec<f64> {
    zip_map([a, b], |[a, b]| a / b)
}

pub fn mean(values: &[f64]) -> f64 {
    total([values], |[value]| value) / values.len() as f64
}

pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    total([values], move |[value]| (value - mean).powi(2)) / values.len() as f64
}

/// The median size of the values. A long column is sampled in golden steps, with which no period keeps time.
pub fn median_size(values: &[f64]) -> f64 {
    let share = MEDIAN_SAMPLE as f64 / known(values) as f64;
    let size = |value: &f64| value.is_finite().then(|| value.abs());
    if share > 0.5 {
        return quantile(values.iter().filter_map(size).collect(), 0.5);
    }
    let row = |step: u32| ((u64::from(step.wrapping_mul(GOLDEN_STEP)) * values.len() as u64) >> 32) as usize;
    let steps = 0..(share * values.len() as f64) as u32;
    quantile(steps.filter_map(|step| size(&values[row(step)])).collect(), 0.5)
}

/// The `N` columns whose rows are the windows of `N` values, `lag` apart.
pub fn taps<const N: usize>(values: &[f64], lag: usize) -> [&[f64]; N] {
    let windows = values.len() - (N - 1) * lag;
    from_fn(|k| &values[k * lag..][..windows])
}

/// Whether any `N` neighbouring values are equal. There must be `N` values.
pub fn has_flat_run<const N: usize>(values: &[f64]) -> bool {
    let flat = |window: [f64; N]| window.iter().fold(true, |flat, &value| flat & (value == window[0]));
    count(taps(values, 1), flat) > 0
}

/// `f` of each window of `N` values `lag` apart, filed under its middle row. Rows too near an end get NaN.
pub fn windowed<const N: usize>(values: &[f64], lag: usize, f: impl Fn([f64; N]) -> f64) -> Vec<f64> {
    let (rows, reach) = (values.len(), N / 2 * lag);
    let mut out = vec![f64::NAN; rows];
    if rows > 2 * reach {
        apply(&mut out[reach..rows - reach], taps(values, lag), move |_, window| f(window));
    }
    out
}

/// `f` of the `N` values about each row, with the column mirrored in its ends.
pub fn mirrored<const N: usize>(values: &[f64], f: impl Fn([f64; N]) -> f64) -> Vec<f64> {
    let period = (2 * values.len() as isize - 2).max(1);
    about_each_row(values, f, |row| values[row.rem_euclid(period).min((-row).rem_euclid(period)) as usize])
}

/// `f` of the `N` values about each row, which are NaN beyond the ends.
pub fn running<const N: usize>(values: &[f64], f: impl Fn([f64; N]) -> f64) -> Vec<f64> {
    about_each_row(values, f, |row| *values.get(row as usize).unwrap_or(&f64::NAN))
}

fn about_each_row<const N: usize>(values: &[f64], f: impl Fn([f64; N]) -> f64, at: impl Fn(isize) -> f64) -> Vec<f64> {
    let (rows, reach) = (values.len(), N / 2);
    let mut out = windowed(values, 1, &f);
    for row in (0..reach.min(rows)).chain(rows.saturating_sub(reach)..rows) {
        out[row] = f(from_fn(|k| at((row + k) as isize - reach as isize)));
    }
    out
}

/// The greatest of the `N` values about each row.
pub fn running_max<const N: usize>(values: &[f64]) -> Vec<f64> {
    running::<N>(values, |window| window.into_iter().fold(f64::NEG_INFINITY, greater))
}

/// The mean of the `N` values about each row. NaN where under half of them have one.
pub fn running_mean<const N: usize>(values: &[f64]) -> Vec<f64> {
    // A cumulative sum would lose the quiet end of a scan that spans many decades.
    let sum = |column: Vec<f64>| running::<N>(&column, |window| window.into_iter().map(|v| greater(0.0, v)).sum());
    let sums = sum(zip_map([values], |[value]| value * gate(value.is_finite())));
    let counts = sum(zip_map([values], |[value]| gate(value.is_finite())));
    zip_map([&sums, &counts], |[sum, count]| sum / count * gate(count > N as f64 / 2.0))
}

/// The median of the `N` values about each row.
pub fn running_median<const N: usize>(values: &[f64]) -> Vec<f64> {
    mirrored::<N>(
        values,
        #[inline(always)]
        |mut window| {
            for sorted in 0..=N / 2 {
                for k in 1..N - sorted {
                    (window[k - 1], window[k]) = (lesser(window[k - 1], window[k]), greater(window[k], window[k - 1]));
                }
            }
            window[N / 2]
        },
    )
}
