//! What the splines' fit says about the lines: which way they point, where they are, and whether they may have twins.

use super::bins::along;
use super::widths::{Measured, Widths};
use crate::fit::frame::{Frame, Moments};
use crate::linalg::order::middle;
use crate::linalg::peaks::peaks;
use crate::linalg::sequence::{interpolate, interpolate_at};
use crate::linalg::simd::zip_map;

/// A peak of the splines starts a line if its prominence is this many of their sd.
const SEED: f64 = 4.0;
/// Peaks with this many decide whether twins are tried.
const CLEAR: f64 = 6.0;
/// A peak this much wider than usual, in ln width, is left to the background.
const BROAD: f64 = 1.5;
/// (λ₂ − λ₁) / λ₁ of copper, whose prior also covers cobalt, and of molybdenum.
const TUBES: [f64; 2] = [0.00248, 0.00604];
/// A twin is not looked for if it would be closer than this many widths to every clear peak.
const LEAST_SPLIT: f64 = 0.2;
/// The same for molybdenum in a scan that runs past this angle. Few of its scans do, and those resolve their twins.
const WIDE_MOLYBDENUM: (f64, f64) = (0.8, 80.0);
/// The background's first ℓ, in usual widths. A suppler one eats lines; a start from bends needs it to follow humps.
const BACKGROUND_LENGTH: f64 = 8.0;
const BENT_BACKGROUND_LENGTH: f64 = 2.0;
/// A bend is taken over this many of the splines' ℓ each way, and one wider than this share of the scan is background.
const BEND_LENGTHS: f64 = 4.5;
const BEND_SHARE: f64 = 0.05;
/// The points at which the running median is taken, and how many of them it spans.
const BASELINE: (usize, usize) = (128, 33);

/// What a scan must show for the model to be tried.
#[derive(Clone, Copy)]
pub struct Demands {
    /// The prominence of some peak, in the splines' sd.
    score: f64,
    /// The usual width: in rows, and as a share of the scan.
    least_rows: f64,
    most_share: f64,
    /// The peaks, as a share of the rows.
    most_crowded: f64,
}

/// Beyond these the splines do as well.
pub const CURVE: Demands = Demands { score: 6.0, least_rows: 1.8, most_share: 0.2, most_crowded: 0.11 };
pub const TABLE: Demands = Demands { score: 4.0, least_rows: 0.0, most_share: 0.5, most_crowded: 1.0 };

#[derive(Clone, Copy)]
pub struct Seed {
    pub height: f64,
    pub centre: f64,
    pub width: f64,
    pub along: f64,
    /// Its prominence, in the splines' sd.
    pub score: f64,
}

/// The distance from a Kα₁ line to its Kα₂ twin, if x is 2θ in degrees.
#[derive(Clone, Copy)]
pub struct Tube {
    spread: f64,
    origin: f64,
    step: f64,
}

impl Tube {
    pub fn split(&self, u: f64) -> f64 {
        let theta = ((self.origin + self.step * u) / 2.0).clamp(0.0, 88.0).to_radians();
        2.0 * self.spread * theta.tan().to_degrees() / self.step
    }
}

#[derive(Clone)]
pub struct Start {
    /// 1 for peaks and −1 for dips.
    pub sign: f64,
    pub seeds: Vec<Seed>,
    pub widths: Widths,
    pub tube: Option<Tube>,
    /// The background's first ℓ, in usual widths.
    pub background_length: f64,
}

impl Start {
    /// The starts worth trying: none if the scan shows no line, else one without twins and any with them.
    pub fn all(frame: &Frame, pilot: &Moments, sign: f64, demands: Demands) -> Vec<Self> {
        let curve = zip_map([&pilot.mean], |[mean]| sign * mean);
        let seeds = seeds(frame, &curve, &pilot.variance);
        let is_crowded = seeds.len() as f64 > demands.most_crowded * frame.rows() as f64;
        if is_crowded || !seeds.iter().any(|seed| seed.score > demands.score) {
            return Vec::new();
        }
        let last = frame.origin + frame.step * frame.span();
        let could_be_angles = sign > 0.0 && frame.origin > 0.5 && (20.0..175.0).contains(&last);
        let least_splits = [LEAST_SPLIT, if last > WIDE_MOLYBDENUM.1 { WIDE_MOLYBDENUM.0 } else { LEAST_SPLIT }];
        let tubes = TUBES.into_iter().zip(least_splits).filter_map(|(spread, least_split)| {
            let tube = Tube { spread, origin: frame.origin, step: frame.step };
            (could_be_angles && may_have_twins(&tube, least_split, &seeds, &frame.u, &curve)).then_some(tube)
        });
        let starts = [None].into_iter().chain(tubes.map(Some)).map(|tube| Self::new(sign, &seeds, tube));
        starts.filter(|start| !start.seeds.is_empty() && start.has_usable_widths(frame, demands)).collect()
    }

    /// A start from where the curve bends sharply. It sees lines that make no top of their own: on a steep
    /// background, on a hump, or as a shoulder.
    pub fn from_bends(frame: &Frame, pilot: &Moments, log_length: &[f64], sign: f64) -> Option<Self> {
        let at = |u: f64| interpolate_at(&frame.u, &pilot.mean, u);
        let bend = |row: usize| {
            let (u, reach) = (frame.u[row], (BEND_LENGTHS * log_length[row].exp()).max(1.5 * frame.spacing[row]));
            let reach = reach.min(u).min(frame.span() - u);
            (sign * (pilot.mean[row] - (at(u - reach) + at(u + reach)) / 2.0)).max(0.0)
        };
        let mut seeds = seeds(frame, &Vec::from_iter((0..frame.rows()).map(bend)), &pilot.variance);
        seeds.retain(|seed| seed.width < BEND_SHARE * frame.span());
        // A line's bend is narrower and lower than the line.
        let seeds: Vec<Seed> = seeds
            .into_iter()
            .map(|seed| Seed { width: 1.25 * seed.width, height: 1.25 * seed.height, ..seed })
            .collect();
        (!seeds.is_empty()).then(|| Self { background_length: BENT_BACKGROUND_LENGTH, ..Self::new(sign, &seeds, None) })
    }

    fn new(sign: f64, peaks: &[Seed], tube: Option<Tube>) -> Self {
        let split = |seed: &Seed| tube.map_or(0.0, |tube| tube.split(seed.centre));
        let is_twin = |index: usize| {
            let (seed, reach) = (&peaks[index], 1.5 * split(&peaks[index]) + 1.0);
            let mut before = peaks[..index].iter().rev().take_while(|line| seed.centre - line.centre < reach);
            before.any(|line| {
                (seed.centre - line.centre - split(line)).abs() < 0.35 * split(line) + 0.5
                    && seed.height < 0.8 * line.height
            })
        };
        // A twin that is not resolved widens its line.
        let single = |seed: Seed| {
            let (split, square) = (split(&seed), seed.width * seed.width);
            Seed {
                width: if split < seed.width {
                    (square - 1.5 * split * split).max(0.3 * square).sqrt()
                } else {
                    seed.width
                },
                ..seed
            }
        };
        let mut seeds: Vec<Seed> = (0..peaks.len())
            .filter(|&index| tube.is_none() || !is_twin(index))
            .map(|index| single(peaks[index]))
            .collect();
        let measured = |seed: &Seed| Measured {
            along: seed.along,
            log_width: seed.width.ln(),
            variance: (2.0 / seed.score).powi(2),
        };
        let widths = Widths::through(&seeds.iter().map(measured).collect::<Vec<_>>());
        seeds.retain(|seed| seed.width.ln() < widths.usual(seed.along) + BROAD);
        Self { sign, seeds, widths, tube, background_length: BACKGROUND_LENGTH }
    }

    fn has_usable_widths(&self, frame: &Frame, demands: Demands) -> bool {
        let rows = self.widths.usual(0.0).exp() / frame.spacing[frame.rows() / 2];
        (demands.least_rows..demands.most_share * frame.rows() as f64).contains(&rows)
    }

    pub fn split(&self, u: f64) -> f64 {
        self.tube.map_or(0.0, |tube| tube.split(u))
    }
}

fn seeds(frame: &Frame, curve: &[f64], variance: &[f64]) -> Vec<Seed> {
    let clear = peaks(curve).into_iter().filter(|peak| peak.prominence > SEED * variance[peak.top].sqrt());
    clear
        .map(|peak| {
            let [left, right] = peak.chord(&frame.u, curve, curve[peak.top] - peak.prominence / 2.0);
            Seed {
                height: peak.prominence,
                centre: frame.u[peak.top],
                width: (right - left).max(frame.spacing[peak.top]),
                along: along(peak.top, frame.rows()),
                score: peak.prominence / variance[peak.top].sqrt(),
            }
        })
        .collect()
}

/// Whether the curve is high enough, where the clear peaks' twins would be, to hold them.
fn may_have_twins(tube: &Tube, least_split: f64, seeds: &[Seed], u: &[f64], curve: &[f64]) -> bool {
    let (mut possible, mut impossible) = (0.0, 0.0);
    for seed in seeds.iter().filter(|seed| seed.score > CLEAR && tube.split(seed.centre) > least_split * seed.width) {
        let at = |distance: f64| interpolate_at(u, curve, seed.centre + distance * tube.split(seed.centre));
        let there = [0.85, 0.92, 1.0, 1.08].map(at).into_iter().fold(f64::MIN, f64::max);
        if at(0.0) - there < 0.75 * seed.height {
            possible += seed.score;
        } else if at(-1.0) < at(0.0) {
            impossible += seed.score;
        }
    }
    possible > 2.0 * impossible
}

/// The sign of the curve's skew about its running median.
pub fn skew_sign(frame: &Frame, curve: &[f64]) -> f64 {
    let (nodes, span) = BASELINE;
    let rows: Vec<usize> = (0..nodes).map(|node| node * (curve.len() - 1) / (nodes - 1)).collect();
    let mut window = Vec::with_capacity(span);
    let medians: Vec<f64> = (0..nodes)
        .map(|node| {
            window.clear();
            window.extend((node..node + span).map(|other| curve[rows[other.saturating_sub(span / 2).min(nodes - 1)]]));
            middle(&mut window)
        })
        .collect();
    let baseline = interpolate(&rows.iter().map(|&row| frame.u[row]).collect::<Vec<_>>(), &medians, &frame.u);
    let skew: f64 = zip_map([curve, &baseline], |[value, baseline]| (value - baseline).powi(3)).iter().sum();
    if skew < 0.0 { -1.0 } else { 1.0 }
}
