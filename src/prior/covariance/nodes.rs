//! The Gibbs kernel, and so the squared exponential, as white noise on nodes seen through local Gaussians.
//!
//! ρ(x, x′) = ∫ φ(x, c) φ(x′, c) dc, with φ(x, c) = (2/π)^¼ ℓ^−½ exp(−(x − c)²/ℓ²) and ℓ taken at x. The trapezoid
//! rule converges on that faster than any power of the spacing, as long as the spacing varies smoothly.

use std::f64::consts::FRAC_2_PI;
use std::ops::Range;

use crate::linalg::lanes::LANES;
use crate::linalg::simd::exp;

/// How fast the length that sets the spacing may grow with distance. Faster would starve the tails of the narrow
/// Gaussians of nodes; slower would give the wide ones more than they need.
const GROWTH: f64 = 0.1;
/// The sd, in nodes, over which uneven spacing is smoothed, and the nodes that this takes on each side.
const SMOOTHING: f64 = 1.5;
const MARGIN: usize = 10;
/// The most nodes that are worth laying: this many for each point, and some more.
const MOST_A_POINT: usize = 64;
const MOST_BESIDES: usize = 4096;

#[derive(Clone, Debug)]
pub struct Nodes {
    /// Like the points, measured from the first point of their run, so that a distant origin costs no digits.
    centres: Vec<f64>,
    /// (2/π)^¼ √spacing.
    weights: Vec<f64>,
    points: Vec<f64>,
    /// Stretches that no Gaussian reaches get no nodes. These are the points and the nodes of each run between them.
    runs: Vec<(Range<usize>, Range<usize>)>,
}

/// The nodes that one point sees.
pub type Span = Range<usize>;

impl Nodes {
    /// In ℓ. With these the kernel is right to about 1e-9 if ℓ is constant, in three whole vectors of nodes.
    pub const SPACING: f64 = 0.4;
    pub const CUT: f64 = 4.6;
    /// The nodes that a point then sees, if ℓ is constant.
    pub const AT_A_POINT: usize = (2.0 * Self::CUT / Self::SPACING).round() as usize + 1;

    /// Nodes `spacing` ℓ apart, within `reach` ℓ of rising points with these lengths. None if that takes too many.
    pub fn lay(x: &[f64], lengths: &[f64], spacing: f64, reach: f64) -> Option<Self> {
        let (mut behind, mut ahead) = (lengths.to_vec(), lengths.to_vec());
        let mut finest = lengths.to_vec();
        for i in 1..x.len() {
            let j = x.len() - 1 - i;
            ahead[i] = ahead[i].max(ahead[i - 1] - (x[i] - x[i - 1]) / reach);
            behind[j] = behind[j].max(behind[j + 1] - (x[j + 1] - x[j]) / reach);
            finest[i] = finest[i].min(finest[i - 1] + GROWTH * (x[i] - x[i - 1]));
            finest[j] = finest[j].min(finest[j + 1] + GROWTH * (x[j + 1] - x[j]));
        }
        let mut nodes = Self { centres: Vec::new(), weights: Vec::new(), points: Vec::new(), runs: Vec::new() };
        for end in 1..=x.len() {
            if end < x.len() && x[end] - x[end - 1] <= reach * (ahead[end - 1] + behind[end]) {
                continue;
            }
            let (start, first_node) = (nodes.points.len(), nodes.centres.len());
            nodes.points.extend(x[start..end].iter().map(|point| point - x[start]));
            let extent = -reach * behind[start]..nodes.points[end - 1] + reach * ahead[end - 1];
            let longest = lengths[start..end].iter().copied().fold(0.0, f64::max);
            let room = (MOST_A_POINT * x.len() + MOST_BESIDES).checked_sub(first_node)?;
            if lengths[start..end].iter().all(|&length| length == longest) {
                nodes.lay_evenly(extent, spacing * longest);
            } else {
                let ruler = Ruler { points: &nodes.points[start..], finest: &finest[start..end], longest };
                nodes.lay_smoothly(&ruler.walk(extent, spacing, room)?);
            }
            nodes.runs.push((start..end, first_node..nodes.centres.len()));
        }
        // Loadings are computed in whole vectors.
        nodes.centres.extend([0.0; LANES]);
        nodes.weights.extend([0.0; LANES]);
        Some(nodes)
    }

    fn push(&mut self, centre: f64, spacing: f64) {
        self.centres.push(centre);
        self.weights.push((FRAC_2_PI.sqrt() * spacing).sqrt());
    }

    fn lay_evenly(&mut self, extent: Range<f64>, step: f64) {
        for node in 0..=((extent.end - extent.start) / step) as usize {
            self.push(extent.start + node as f64 * step, step);
        }
    }

    /// Convolving the positions with a Gaussian makes them samples of a smooth map, whose slope is the spacing.
    fn lay_smoothly(&mut self, rough: &[f64]) {
        let lags: [f64; 2 * MARGIN + 1] = std::array::from_fn(|k| k as f64 - MARGIN as f64);
        let bell = lags.map(|lag| (-(lag / SMOOTHING).powi(2) / 2.0).exp());
        let (mass, second_moment) =
            (bell.iter().sum::<f64>(), bell.iter().zip(lags).map(|(b, k)| b * k * k).sum::<f64>());
        for window in rough.windows(bell.len()) {
            let pulls = window.iter().zip(bell).map(|(position, bell)| bell * (position - window[MARGIN]));
            let (shift, slope) =
                pulls.zip(lags).fold((0.0, 0.0), |sums, (pull, lag)| (sums.0 + pull, sums.1 + pull * lag));
            self.push(window[MARGIN] + shift / mass, slope / second_moment);
        }
    }

    /// For each point, the nodes from `cut` ℓ behind it up to the farthest that it or an earlier point reaches.
    /// The lengths need not be those for which the nodes were laid.
    pub fn spans(&self, lengths: &[f64], cut: f64) -> Vec<Span> {
        let mut spans = Vec::with_capacity(lengths.len());
        for (points, nodes) in &self.runs {
            let (mut first, mut end) = (nodes.start, nodes.start);
            for point in points.clone() {
                let (x, reach) = (self.points[point], cut * lengths[point]);
                while end < nodes.end && self.centres[end] < x + reach {
                    end += 1;
                }
                while first < end && self.centres[first] < x - reach {
                    first += 1;
                }
                while first > nodes.start && self.centres[first - 1] >= x - reach {
                    first -= 1;
                }
                spans.push(first..end);
            }
        }
        spans
    }

    /// How many nodes there are.
    pub fn count(&self) -> usize {
        self.centres.len() - LANES
    }

    /// φ √spacing × (c₀ + c₁u + c₂u²) at the nodes from `first` on, where u = (x − c)/ℓ. `out` holds whole vectors.
    #[inline(always)]
    pub fn loadings(&self, point: usize, length: f64, first: usize, polynomial: [f64; 3], out: &mut [f64]) {
        let (x, inverse) = (self.points[point], length.recip());
        let [c0, c1, c2] = polynomial.map(|coefficient| coefficient * inverse.sqrt());
        let (centres, weights) = (&self.centres[first..][..out.len()], &self.weights[first..][..out.len()]);
        for ((out, centre), weight) in out.iter_mut().zip(centres).zip(weights) {
            let u = (x - centre) * inverse;
            *out = weight * exp(-(u * u).min(100.0)) * (c0 + u * (c1 + u * c2));
        }
    }
}

/// The length that sets the spacing along one run.
struct Ruler<'a> {
    points: &'a [f64],
    /// Its value at each point.
    finest: &'a [f64],
    longest: f64,
}

impl Ruler<'_> {
    fn at(&self, position: f64) -> f64 {
        let next = self.points.partition_point(|&point| point < position);
        let neighbours = next.saturating_sub(1)..self.points.len().min(next + 1);
        neighbours.map(|i| self.finest[i] + GROWTH * (position - self.points[i]).abs()).fold(self.longest, f64::min)
    }

    /// Steps across the extent, with a margin of steps on each side.
    fn walk(&self, extent: Range<f64>, spacing: f64, room: usize) -> Option<Vec<f64>> {
        let step = |position: f64, way: f64| position + way * spacing * self.at(position);
        let mut positions = vec![extent.start];
        (0..MARGIN).for_each(|last| positions.push(step(positions[last], -1.0)));
        positions.reverse();
        while positions[positions.len() - 1 - MARGIN] < extent.end {
            if positions.len() > room {
                return None;
            }
            positions.push(step(positions[positions.len() - 1], 1.0));
        }
        Some(positions)
    }
}
