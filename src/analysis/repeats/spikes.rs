//! Values that stand out both from the other scans and from their own neighbours: cosmic rays, zingers, dropouts.

use super::merge::Merge;
use super::table::Table;
use crate::linalg::order::median;
use crate::linalg::sequence::around;
use crate::posterior::z_score;

/// The chance that noise alone gives a spike anywhere in a set of scans.
const FALSE_ALARM: f64 = 0.01;
/// The least that a spike stands out, in sd.
const FAINTEST: f64 = 5.0;
/// A deviation that fills half of the points within this reach is a feature of its scan.
const NEIGHBOURS: usize = 3;
/// Where the scans really differ, a spike is also this many times farther out than they usually are.
const OVER_OTHERS: f64 = 6.0;

/// Scans and points, by point. Every point keeps a value.
pub fn find(merge: &Merge) -> Vec<(usize, usize)> {
    let values = &merge.stack.values;
    let (scans, points) = (values.scans(), values.points());
    let medians = values.each_point(|point| median(on_one_scale(merge, point)));
    let scores = Table::build(scans, points, |point, scores| {
        let count = values.present(point).count();
        let (reference, uncertainty) = match count {
            0 | 1 => return,
            // Of two values, the one that is nearer to the neighbouring points stands.
            2 => {
                let beside = around(point, 2, points).filter(|&other| other != point).map(|other| medians[other]);
                (median(on_one_scale(merge, point).chain([median(beside)])), 2.0)
            }
            _ => (medians[point], 1.0 + std::f64::consts::FRAC_PI_2 / count as f64),
        };
        for (scan, value) in values.present(point) {
            let variance = uncertainty * merge.noise[point] / merge.weight(scan, point);
            scores[scan] = merge.score(scan, point, value - merge.scales[scan] * reference, variance);
        }
    });
    let threshold = z_score(1.0 - FALSE_ALARM / (scans * points) as f64).max(FAINTEST);
    let at = |point: usize| -> Vec<(usize, usize)> {
        let is_spike = |&(scan, score): &(usize, f64)| {
            score.abs() > threshold && {
                let own = median(around(point, NEIGHBOURS, points).map(|other| scores.at(other)[scan]));
                let others = scores.present(point).filter(|&(other, _)| other != scan).map(|(_, score)| score.abs());
                (score - own).abs() > threshold.max(own.abs()) && score.abs() > OVER_OTHERS * median(others)
            }
        };
        scores.present(point).filter(is_spike).map(|(scan, _)| (scan, point)).collect()
    };
    scores.each_point(at).concat()
}

fn on_one_scale(merge: &Merge, point: usize) -> impl Iterator<Item = f64> {
    merge.stack.values.present(point).map(|(scan, value)| value / merge.scales[scan])
}
