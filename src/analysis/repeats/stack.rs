//! The scans' usable values on their common grid, and what is stated about their noise.

use rayon::prelude::*;

use super::grid::Grid;
use super::table::{Table, mean};
use crate::error::{Error, Result};
use crate::noise;
use crate::scan::{Excluded, Rows, Scan};

/// The fewest points, each usable in two scans, on which anything can be tested.
pub const FEWEST_POINTS: usize = 8;
/// A variance this many times that of the other scans at its point is meant, and is not the jitter of an estimate.
const FLAGGED: f64 = 25.0;
/// Two scans that agree exactly while taking this many values are one measurement.
const DISTINCT_VALUES: usize = 16;

/// What the input says of the noise's size.
pub enum Stated {
    Counts,
    /// The variance, at each point, of a cell of weight 1.
    Variance(Vec<f64>),
    Nothing,
}

pub struct Stack {
    /// y per unit exposure.
    pub values: Table,
    /// How precise each value is beside the others at its point. For counts, the counts in one unit of the value.
    pub weights: Table,
    pub stated: Stated,
    /// For each scan.
    pub excluded: Vec<Excluded>,
}

impl Stack {
    pub fn new(scans: &[Scan], grid: &Grid) -> Result<Self> {
        let screened: Vec<_> = scans.par_iter().map(noise::screen).collect();
        let named =
            |(index, screened): (usize, Result<_>)| screened.map_err(|error| error.about(&format!("scan {index}")));
        let screened: Vec<(Rows, bool)> = screened.into_iter().enumerate().map(named).collect::<Result<_>>()?;
        let table = |cell: &(dyn Fn(&Scan, usize) -> f64 + Sync)| {
            Table::from_fn(scans.len(), grid.x.len(), |scan, point| {
                let row = grid.row(scan, point);
                if screened[scan].0.is_used(row) { cell(&scans[scan], row) } else { f64::NAN }
            })
        };
        let values = table(&Scan::rate_of);
        check_overlap(&values)?;
        check_distinct(&values)?;

        let counts = screened.iter().all(|(_, counts)| *counts);
        let (weights, stated) = if !counts && scans.iter().all(|scan| scan.stated_sigma().is_some()) {
            let sigma = |scan: &Scan, row: usize| scan.sigma.as_ref().map_or(f64::NAN, |sigma| sigma[row].max(0.0));
            pool(&table(&|scan, row| (sigma(scan, row) / scan.exposure_of(row)).powi(2)))
        } else {
            let weights = table(&|scan, row| scan.exposure_of(row) / scan.gain_of(row));
            (weights, if counts { Stated::Counts } else { Stated::Nothing })
        };
        Ok(Self { values, weights, stated, excluded: screened.into_iter().map(|(rows, _)| rows.excluded).collect() })
    }

    pub fn holds_counts(&self) -> bool {
        matches!(self.stated, Stated::Counts)
    }
}

/// Splits stated variances into a weight for each scan and a variance for each point.
///
/// An error that is computed from y is low where y is, so weighting each value by its own would bias the mean low.
fn pool(variances: &Table) -> (Table, Stated) {
    let (scans, points) = (variances.scans(), variances.points());
    let typical = variances.each_point(|point| mean(variances.at(point).iter().copied()));
    let relative = |scan| mean(variances.of(scan).zip(&typical).map(|(own, typical)| own / typical));
    let factors: Vec<f64> = (0..scans).into_par_iter().map(relative).collect();
    let weights = Table::build(scans, points, |point, weights| {
        let levelled = variances.present(point).map(|(scan, variance)| (scan, variance / factors[scan]));
        let least = levelled.clone().map(|(_, variance)| variance).fold(f64::INFINITY, f64::min);
        for (scan, variance) in levelled {
            let flagged = least > 0.0 && variance > FLAGGED * least;
            weights[scan] = if flagged { least / variance } else { 1.0 } / factors[scan];
        }
    });
    let pooled = |point| mean(variances.present(point).map(|(scan, variance)| variance * weights.at(point)[scan]));
    let stated = Stated::Variance(variances.each_point(pooled));
    (weights, stated)
}

fn check_overlap(values: &Table) -> Result<()> {
    let shared = (0..values.points()).filter(|&point| values.present(point).count() > 1).count();
    if shared < FEWEST_POINTS {
        let detail = format!(
            "only {shared} rows are usable in two scans or more, and a comparison needs {FEWEST_POINTS}; give one \
             array for each scan, and check what is masked or missing"
        );
        return Err(Error::invalid("scans", detail));
    }
    Ok(())
}

/// A scan given twice would pass for a perfect repeat, and shrink every error.
fn check_distinct(values: &Table) -> Result<()> {
    let bits = |scan| values.of(scan).map(f64::to_bits);
    let mut order: Vec<usize> = (0..values.scans()).collect();
    order.sort_by(|&a, &b| bits(a).cmp(bits(b)));
    let varied = |scan| bits(scan).collect::<std::collections::HashSet<_>>().len() >= DISTINCT_VALUES;
    match order.windows(2).find(|pair| bits(pair[0]).eq(bits(pair[1])) && varied(pair[0])) {
        Some(&[first, second]) => Err(Error::invalid(
            "scans",
            format!("scan {second} is an exact copy of scan {first}, and no new measurement; leave one of them out"),
        )),
        _ => Ok(()),
    }
}
