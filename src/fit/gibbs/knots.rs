//! A length scale whose logarithm is linear between knots that span the scan.

use crate::linalg::sequence::interpolate;
use crate::prior::covariance::{Profile, Table};

#[derive(Clone, Debug)]
pub struct Knots {
    pub x: Vec<f64>,
    pub log_length: Vec<f64>,
}

impl Knots {
    pub fn constant(ends: [f64; 2], log_length: f64) -> Self {
        Self { x: ends.to_vec(), log_length: vec![log_length; 2] }
    }

    /// The part of a profile between the ends.
    pub fn of(profile: &Profile, [first, last]: [f64; 2]) -> Self {
        let listed = if let Profile::Table(table) = profile { &table.x[..] } else { &[] };
        let inside = listed.iter().copied().filter(|&x| first < x && x < last);
        let x: Vec<f64> = [first].into_iter().chain(inside).chain([last]).collect();
        Self { log_length: x.iter().map(|&x| profile.at(x).ln()).collect(), x }
    }

    pub fn profile(&self) -> Profile {
        let value: Vec<f64> = self.log_length.iter().map(|log| log.exp()).collect();
        if value.iter().all(|&length| length == value[0]) {
            return Profile::Constant(value[0]);
        }
        Profile::Table(Table { x: self.x.clone(), value })
    }

    /// ln ℓ at rising positions.
    pub fn at(&self, x: &[f64]) -> Vec<f64> {
        interpolate(&self.x, &self.log_length, x)
    }

    /// ∫ dx/ℓ over each interval.
    pub fn spans(&self) -> Vec<f64> {
        let span = |(x, logs): (&[f64], &[f64])| (x[1] - x[0]) * (-logs[0]).exp() * expm1_over(logs[0] - logs[1]);
        self.x.windows(2).zip(self.log_length.windows(2)).map(span).collect()
    }

    /// The edges of equal steps in ∫ dx/ℓ, of at most `spacing` as far as the bounds on their number allow.
    pub fn edges(&self, spacing: f64, fewest: usize, most: usize) -> Vec<f64> {
        let spans = self.spans();
        let total: f64 = spans.iter().sum();
        let steps = ((total / spacing).ceil() as usize).max(fewest).min(most);
        let (mut interval, mut passed, mut edges) = (0, 0.0, vec![self.x[0]]);
        for step in 1..steps {
            let wanted = total * step as f64 / steps as f64;
            while interval + 1 < spans.len() && passed + spans[interval] < wanted {
                passed += spans[interval];
                interval += 1;
            }
            let (share, fall) =
                ((wanted - passed) / spans[interval], self.log_length[interval] - self.log_length[interval + 1]);
            let along = if fall == 0.0 { share } else { (share * fall.exp_m1()).ln_1p() / fall };
            edges.push(self.x[interval] + along * (self.x[interval + 1] - self.x[interval]));
        }
        edges.push(self.x[self.x.len() - 1]);
        edges.dedup_by(|later, earlier| later <= earlier);
        edges
    }
}

/// (eᵗ − 1) / t.
fn expm1_over(t: f64) -> f64 {
    if t == 0.0 { 1.0 } else { t.exp_m1() / t }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_equally_many_length_scales_apart() {
        let knots = Knots { x: vec![0.0, 3.0, 4.0, 10.0], log_length: vec![-3.0, -1.0, -1.0, -2.5] };
        let edges = knots.edges(2.0, 1, 1000);
        let span = |ends: &[f64]| {
            let step = (ends[1] - ends[0]) / 1000.0;
            let middles: Vec<f64> = (0..1000).map(|i| ends[0] + step * (f64::from(i) + 0.5)).collect();
            knots.at(&middles).iter().map(|log| step * (-log).exp()).sum::<f64>()
        };
        let each = knots.spans().iter().sum::<f64>() / (edges.len() - 1) as f64;
        assert!((1.9..=2.0).contains(&each) && edges.windows(2).all(|ends| (span(ends) - each).abs() < 1e-5));
    }
}
