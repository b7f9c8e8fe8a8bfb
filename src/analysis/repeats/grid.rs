//! The positions that the scans share, and which row of each scan lies at each.

use crate::error::{Error, Result};
use crate::linalg::order::rising_rows;
use crate::numbers::Numbers;
use crate::scan::Scan;

/// How far a scan's position may be from the first scan's, in steps.
const SLACK: f64 = 0.1;

/// The first scan's finite positions, rising. They are the points; a row is an index into a scan as it was sent.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub x: Vec<f64>,
    /// For each scan, its row at each point.
    rows: Vec<Vec<usize>>,
    length: usize,
}

impl Grid {
    pub fn new(scans: &[Scan]) -> Result<Self> {
        let (order, length) = (rising_rows(&scans[0].x), scans[0].x.len());
        let x: Vec<f64> = order.iter().map(|&row| scans[0].x[row]).collect();
        let slack: Vec<f64> = steps(&x).iter().map(|step| SLACK * step * (1.0 + 1e-9)).collect();
        let align = |(index, scan): (usize, &Scan)| {
            if scan.x.len() != length {
                let detail = format!(
                    "scan {index} has {} rows and scan 0 has {length}; repeats must be equally long, so cut them to \
                     the rows that they share, or fill the shorter with null",
                    scan.x.len()
                );
                return Err(Error::invalid("scans", detail));
            }
            let stray = |rows: &[usize]| (0..x.len()).find(|&at| (scan.x[rows[at]] - x[at]).abs() > slack[at]);
            let Some(point) = stray(&order) else { return Ok(order.clone()) };
            // A scan may have run the other way.
            let own = rising_rows(&scan.x);
            if own.len() == x.len() && stray(&own).is_none() {
                return Ok(own);
            }
            let row = order[point];
            let detail = format!(
                "in row {row}, scan {index} is at x = {} and scan 0 at {}, more than a tenth of a step apart; put \
                 the scans on one grid first",
                scan.x[row], x[point]
            );
            Err(Error::invalid("x", detail))
        };
        let rows = scans.iter().enumerate().map(align).collect::<Result<_>>()?;
        Ok(Self { x, rows, length })
    }

    pub fn row(&self, scan: usize, point: usize) -> usize {
        self.rows[scan][point]
    }

    /// Turns a value for each point into one for each row of the first scan.
    pub fn to_rows(&self, values: impl IntoIterator<Item = f64>) -> Numbers {
        let mut by_row = vec![f64::NAN; self.length];
        self.rows[0].iter().zip(values).for_each(|(&row, value)| by_row[row] = value);
        by_row.into()
    }
}

/// For each of the rising positions, the distance to the nearest other one.
fn steps(x: &[f64]) -> Vec<f64> {
    let runs: Vec<&[f64]> = x.chunk_by(|a, b| a == b).collect();
    let gap = |run: usize| if (1..runs.len()).contains(&run) { runs[run][0] - runs[run - 1][0] } else { f64::NAN };
    (0..runs.len()).flat_map(|run| std::iter::repeat_n(gap(run).min(gap(run + 1)).max(0.0), runs[run].len())).collect()
}
