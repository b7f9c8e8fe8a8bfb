//! The scans ranked at each point.

use super::table::Table;
use crate::linalg::order::median;

/// 1 for the highest value at each point. Ties share their mean rank.
pub fn rank(values: &Table) -> Table {
    Table::build(values.scans(), values.points(), |point, ranks| {
        let mut above = 0;
        for tied in falling(values, point).chunk_by(|a, b| a.1 == b.1) {
            tied.iter().for_each(|&(scan, _)| ranks[scan] = above as f64 + (tied.len() + 1) as f64 / 2.0);
            above += tied.len();
        }
    })
}

/// The step in which values come, as ties betray it: the usual gap beside a tied value. 0 if ties are rare.
pub fn quantum(values: &Table) -> f64 {
    let gaps = values.each_point(|point| {
        let sorted = falling(values, point);
        let runs: Vec<_> = sorted.chunk_by(|a, b| a.1 == b.1).collect();
        let beside_tie = runs.windows(2).filter(|pair| pair[0].len() + pair[1].len() > 2);
        let gap = beside_tie.map(|pair| pair[0][0].1 - pair[1][0].1).reduce(f64::min);
        if runs.len() > 1 { gap.unwrap_or(0.0) } else { f64::NAN }
    });
    median(gaps).max(0.0)
}

fn falling(values: &Table, point: usize) -> Vec<(usize, f64)> {
    let mut cells = Vec::with_capacity(values.scans());
    cells.extend(values.present(point));
    cells.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    cells
}
