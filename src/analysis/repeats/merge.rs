//! The model value = scale of the scan × level at the point + noise, fitted without the spikes.

use super::ranks::quantum;
use super::scatter::{Scatter, positive};
use super::spikes;
use super::stack::{Stack, Stated};
use super::table::Table;
use crate::error::Result;
use crate::linalg::order::median;
use crate::linalg::sequence::around;
use crate::progress::Progress;

/// Rounds of fitting the scales and looking for spikes. A further one changes nothing that matters.
const ROUNDS: usize = 2;
/// Scales that the signal fixes less well than this would add more error than they remove.
const WORST_SCALE_SD: f64 = 0.2;

pub struct Merge<'a> {
    pub stack: &'a Stack,
    /// The stack's values, without the spikes.
    pub kept: Table,
    /// Scans and points.
    pub spikes: Vec<(usize, usize)>,
    /// Relative to the median scan.
    pub scales: Vec<f64>,
    pub level: Vec<f64>,
    /// Σ weight × scale² at each point: the level's variance is the noise's over this.
    pub information: Vec<f64>,
    pub scatter: Scatter,
    /// The noise's variance at each point, for a cell of weight 1.
    pub noise: Vec<f64>,
    /// The step in which values come, unless they are counts.
    quantum: f64,
}

impl<'a> Merge<'a> {
    pub fn new(stack: &'a Stack, progress: &Progress) -> Result<Self> {
        let mut merge = Self {
            stack,
            kept: stack.values.clone(),
            spikes: Vec::new(),
            scales: vec![1.0; stack.values.scans()],
            level: Vec::new(),
            information: Vec::new(),
            scatter: Scatter { seen: Vec::new(), freedom: Vec::new() },
            noise: Vec::new(),
            quantum: if stack.holds_counts() { 0.0 } else { quantum(&stack.values) },
        };
        // The largest spikes go first, or they would set the scales, and pass for noise that grows with the level.
        merge.fit_level();
        merge.noise = merge.scatter.follow(&merge.expected().unwrap_or_else(|| vec![1.0; merge.level.len()]));
        merge.drop_spikes();
        for round in 0..ROUNDS {
            progress.reach(round as f64 / ROUNDS as f64)?;
            merge.fit_scales();
            merge.fit_level();
            merge.fit_noise();
            merge.drop_spikes();
        }
        merge.fit_noise();
        Ok(merge)
    }

    /// The noise's variance over a cell's own.
    pub fn weight(&self, scan: usize, point: usize) -> f64 {
        // A brighter scan has more noise, unless its errors already say so. A dark one still has its detector's.
        let brightness = match self.stack.stated {
            Stated::Counts => self.scales[scan].max(1e-6),
            Stated::Nothing => self.scales[scan].max(0.25),
            Stated::Variance(_) => 1.0,
        };
        self.stack.weights.at(point)[scan] / brightness
    }

    /// The variance that the input leads one to expect, for a cell of weight 1.
    pub fn expected(&self) -> Option<Vec<f64>> {
        match &self.stack.stated {
            // Where nothing was counted, one count might have been.
            Stated::Counts => Some(self.level.iter().zip(&self.information).map(|(l, i)| l.max(1.0 / i)).collect()),
            Stated::Variance(variance) => Some(positive(variance.clone())),
            Stated::Nothing => None,
        }
    }

    /// How many sd a deviation of the given variance is. Bernstein's bound allows for the long tail of few counts.
    pub fn score(&self, scan: usize, point: usize, deviation: f64, variance: f64) -> f64 {
        let step = if self.stack.holds_counts() { 1.0 / self.stack.weights.at(point)[scan] } else { self.quantum };
        deviation / (variance + step * deviation.abs() / 3.0).sqrt()
    }

    /// The level's sd. Where the scans really differ, it is that of their scatter.
    pub fn sigma(&self) -> Vec<f64> {
        let variance = self.scatter.with_differences(&self.noise);
        let sd = |(variance, information): (&f64, &f64)| (variance / information).sqrt();
        variance.iter().zip(&self.information).map(sd).collect()
    }

    /// The inverse variance of each scan's scale, were the noise independent.
    pub fn scale_information(&self) -> Vec<f64> {
        self.project(&self.noise, |_, level| level)
    }

    /// For each scan, Σ `term` × weight × level / variance over its kept values. `term` takes a value and the level.
    fn project(&self, variance: &[f64], term: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.scales.len()];
        for point in (0..self.level.len()).filter(|&point| variance[point] > 0.0) {
            let level = self.level[point];
            for (scan, value) in self.kept.present(point) {
                sums[scan] += term(value, level) * self.weight(scan, point) * level / variance[point];
            }
        }
        sums
    }

    fn fit_scales(&mut self) {
        if !self.stack.holds_counts() && !self.signal_fixes_scales() {
            self.scales.fill(1.0);
            return;
        }
        // The stated variance is the steadier, and is not swayed by the scales' being wrong so far.
        let variance = self.expected().unwrap_or_else(|| self.noise.clone());
        let (overlaps, norms) = (self.project(&variance, |value, _| value), self.project(&variance, |_, level| level));
        let scales: Vec<f64> = overlaps.iter().zip(&norms).map(|(overlap, norm)| overlap / norm).collect();
        let middle = median(scales.iter().copied());
        if middle > 0.0 {
            self.scales = scales.iter().map(|scale| if scale.is_finite() { scale / middle } else { 1.0 }).collect();
        }
    }

    /// Scans of nothing but noise about 0 have no scale.
    fn signal_fixes_scales(&self) -> bool {
        let power = |point: usize| self.level[point].powi(2) * self.information[point] / self.noise[point];
        let total: f64 = self.scatter.informative().map(power).sum();
        let signal = total - self.scatter.informative().count() as f64;
        // Scans that differ widely in scale have that difference counted as noise, until the scales are fitted.
        let alike = |point: usize| self.kept.present(point).all(|(_, value)| value * self.level[point] > 0.0);
        (self.scales.len() as f64 * total).sqrt() < WORST_SCALE_SD * signal || self.scatter.informative().all(alike)
    }

    fn fit_level(&mut self) {
        let fits = self.kept.each_point(|point| {
            let cells = self.kept.present(point).map(|(scan, v)| (v, self.scales[scan], self.weight(scan, point)));
            let (sum, information) = cells.clone().fold((0.0, 0.0), |(a, b), (v, s, w)| (a + w * s * v, b + w * s * s));
            let level = sum / information;
            let squares: f64 = cells.clone().map(|(v, s, w)| w * (v - s * level).powi(2)).sum();
            let freedom = cells.count().saturating_sub(1) as f64;
            (level, if information > 0.0 { information } else { f64::NAN }, squares / freedom, freedom)
        });
        (self.level, self.information, self.scatter.seen, self.scatter.freedom) = fits.into_iter().collect();
        // Equal values say nothing about the noise if they are zeros, or part of a saturated or padded stretch.
        let tied = self.kept.each_point(|point| !self.kept.varies(point));
        for point in 0..tied.len() {
            let stretch = tied[around(point, 1, tied.len())].iter().all(|&tied| tied);
            if stretch || self.level[point].is_nan() || tied[point] && self.level[point] == 0.0 {
                self.scatter.freedom[point] = 0.0;
            }
        }
    }

    fn fit_noise(&mut self) {
        let expected = self.expected();
        self.noise = self.scatter.noise(expected.as_deref(), &self.level);
        // A few rows measure the noise less well than it is stated.
        if let Some(expected) = expected {
            let freedom: f64 = self.scatter.freedom.iter().sum();
            let agrees = |noise: (&f64, &f64)| (noise.0 / noise.1 - 1.0).abs() < 2.5 * (2.0 / freedom).sqrt();
            if self.noise.iter().zip(&expected).all(|pair| pair.1.is_nan() || agrees(pair)) {
                self.noise = expected;
            }
        }
    }

    fn drop_spikes(&mut self) {
        self.spikes = spikes::find(self);
        self.kept.clone_from(&self.stack.values);
        self.spikes.iter().for_each(|&(scan, point)| self.kept.leave_out(scan, point));
        self.fit_level();
    }
}
