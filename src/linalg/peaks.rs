//! The local maxima of a sequence, and how far each stands out.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    /// The middle of a flat top.
    pub top: usize,
    /// The lowest point before the sequence ends or rises above the top, on the left and on the right.
    pub bases: [usize; 2],
    /// The top's height over the higher base.
    pub prominence: f64,
}

/// Every local maximum but the ends, in linear time.
pub fn peaks(values: &[f64]) -> Vec<Peak> {
    let turns = turning_points(values);
    let left = bases(values, turns.iter().copied());
    let right = bases(values, turns.iter().rev().copied());
    let is_top = |&k: &usize| values[turns[k]] > values[turns[k - 1]];
    (1..turns.len().saturating_sub(1))
        .filter(is_top)
        .map(|k| {
            let (top, bases) = (turns[k], [left[k], right[turns.len() - 1 - k]]);
            Peak { top, bases, prominence: values[top] - values[bases[0]].max(values[bases[1]]) }
        })
        .collect()
}

/// The two ends, and each maximum and minimum between.
fn turning_points(values: &[f64]) -> Vec<usize> {
    let (mut turns, mut rising, mut level_since) = (vec![0], None, 0);
    for (row, pair) in values.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
        let rises = pair[1] > pair[0];
        if rising == Some(!rises) {
            turns.push((level_since + row) / 2);
        }
        (rising, level_since) = (Some(rises), row + 1);
    }
    turns.extend((values.len() > 1).then(|| values.len() - 1));
    turns
}

/// For each of `rows`, the lowest since the last that is higher.
fn bases(values: &[f64], rows: impl Iterator<Item = usize>) -> Vec<usize> {
    // Rows that nothing later has topped yet, each with its base.
    let mut standing: Vec<(usize, usize)> = Vec::new();
    rows.map(|row| {
        let mut base = row;
        while let Some((_, other)) = standing.pop_if(|(earlier, _)| values[*earlier] <= values[row]) {
            if values[other] < values[base] {
                base = other;
            }
        }
        standing.push((row, base));
        base
    })
    .collect()
}

impl Peak {
    /// Where the broken line through (`x`, `values`) first falls to `level`, each way from the top, or else the base.
    pub fn chord(&self, x: &[f64], values: &[f64], level: f64) -> [f64; 2] {
        self.bases.map(|base| crossing(x, self.top, base, level, |point| values[point]).unwrap_or(x[base]))
    }
}

/// Where the broken line through `value` first falls below `level` on the way from `start` to `end`, if it does.
pub fn crossing(x: &[f64], start: usize, end: usize, level: f64, value: impl Fn(usize) -> f64) -> Option<f64> {
    let (mut point, mut here) = (start, value(start));
    if here < level {
        return Some(x[start]);
    }
    while point != end {
        let next = if end < point { point - 1 } else { point + 1 };
        let there = value(next);
        if there < level {
            return Some(x[point] + (x[next] - x[point]) * (here - level) / (here - there));
        }
        (point, here) = (next, there);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tops_bases_and_chords_are_found() {
        let values = [5.0, 1.0, 4.0, 3.0, 9.0, 9.0, 9.0, 2.0, 2.5, 6.0];
        let found = peaks(&values);
        let expected =
            [Peak { top: 2, bases: [1, 3], prominence: 1.0 }, Peak { top: 5, bases: [1, 7], prominence: 7.0 }];
        assert_eq!(found, expected);
        let x: Vec<f64> = (0..10).map(f64::from).collect();
        assert_eq!(found[1].chord(&x, &values, 5.5), [3.0 + 2.5 / 6.0, 6.5]);
        assert!(peaks(&[1.0, 2.0, 2.0]).is_empty() && peaks(&[1.0]).is_empty());
    }
}
