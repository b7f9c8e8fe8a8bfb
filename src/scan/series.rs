//! A scan's usable rows, sorted, with those at one x merged.

use super::{Rows, Scan};

/// The usable rows at distinct, rising x, with y per unit exposure.
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

/// A series of weighted means, and how it came from the scan's rows.
#[derive(Clone, Debug)]
pub struct Merged {
    pub series: Series,
    /// The summed weight of each point's rows.
    pub weight: Vec<f64>,
    pub places: Places,
}

/// Where each of a scan's rows went in its series.
#[derive(Clone, Debug)]
pub struct Places(Option<Vec<Option<(u32, f64)>>>);

impl Places {
    /// The row's point, and its share of that point's weight. None if the row is left out.
    pub fn of(&self, row: usize) -> Option<(usize, f64)> {
        match &self.0 {
            None => Some((row, 1.0)),
            Some(places) => places[row].map(|(point, share)| (point as usize, share)),
        }
    }

    /// How many rows were merged into each of the series' `points`.
    pub fn rows_at_each_point(&self, points: usize) -> Vec<f64> {
        let Some(places) = &self.0 else { return vec![1.0; points] };
        let mut rows = vec![0.0; points];
        places.iter().flatten().for_each(|&(point, _)| rows[point as usize] += 1.0);
        rows
    }
}

impl Merged {
    /// `weight` has a value for every row of the scan, which is positive in those that are used.
    pub fn new(scan: &Scan, rows: &Rows, weight: Vec<f64>) -> Self {
        let rising = scan.x.iter().zip(&scan.x[1..]).fold(true, |rising, (a, b)| rising & (a < b));
        if rising && rows.excluded.0.is_empty() {
            let y = match &scan.exposure {
                None => scan.y.to_vec(),
                Some(exposure) => scan.y.iter().zip(exposure.iter()).map(|(y, exposure)| y / exposure).collect(),
            };
            return Self { series: Series { x: scan.x.to_vec(), y }, weight, places: Places(None) };
        }
        let (mut series, mut totals, mut places) = (Series::default(), Vec::new(), vec![None; scan.y.len()]);
        for group in rows.by_x(&scan.x).chunk_by(|&a, &b| scan.x[a] == scan.x[b]) {
            let total: f64 = group.iter().map(|&row| weight[row]).sum();
            let mut mean = 0.0;
            for &row in group {
                let share = weight[row] / total;
                mean += share * scan.rate_of(row);
                places[row] = Some((totals.len() as u32, share));
            }
            series.x.push(scan.x[group[0]]);
            series.y.push(mean);
            totals.push(total);
        }
        Self { series, weight: totals, places: Places(Some(places)) }
    }
}
