//! A long scan fitted in overlapping pieces, which run in parallel and stay in the cache.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nalgebra::DMatrix;
use rand::Rng;
use rayon::prelude::*;

use super::Fit;
use super::adaptive::Adaptive;
use super::wiggles::Rescaled;
use crate::error::Result;
use crate::linalg::simd::zip_map;
use crate::noise::Noise;
use crate::posterior::{Link, Posterior, Scatter};
use crate::prior::Reading;
use crate::progress::Progress;
use crate::random;
use crate::scan::Series;

/// The most rows in a piece, besides its overlaps. Shorter pieces have fewer lines to learn a shape from.
const PIECE_ROWS: usize = 1 << 17;
/// Rows that a piece reaches past its border. One piece fades into the next over twice as many.
const OVERLAP: usize = 2048;
/// A cut costs a few degrees of freedom, so a scan is cut only if each piece would have this many anyway.
const LEAST_DOF: f64 = 50.0;
/// That is judged from one row in this many.
const PILOT_STRIDE: usize = 32;

/// The default fit of a scan of any length.
pub fn fit(series: &Series, noise: &Noise, with_lines: bool, progress: &Progress) -> Result<Box<dyn Fit>> {
    let (rows, quiet) = (series.x.len(), progress.part(0.0, 0.0));
    let count = rows.div_ceil(PIECE_ROWS);
    let fit_rows = |rows: Range<usize>, stride: usize, with_lines: bool| {
        let pick = |values: &Vec<f64>| values[rows.clone()].iter().step_by(stride).copied().collect();
        let (weight, doubt) = (pick(&noise.weight), noise.doubt.as_ref().map(pick));
        let noise = Noise { weight, doubt, proportional: noise.proportional, summary: noise.summary.clone() };
        Adaptive::new(&Series { x: pick(&series.x), y: pick(&series.y) }, &noise, with_lines, &quiet)
    };
    if count < 2 || fit_rows(0..rows, PILOT_STRIDE, false)?.effective_dof() < LEAST_DOF * count as f64 {
        return Ok(Box::new(Adaptive::new(series, noise, with_lines, progress)?));
    }
    let done = AtomicUsize::new(0);
    let piece = |index: usize| {
        let own = index * rows / count..(index + 1) * rows / count;
        let all = own.start.saturating_sub(OVERLAP)..rows.min(own.end + OVERLAP);
        let fade = |border: usize| [series.x[border - OVERLAP], series.x[border + OVERLAP - 1]];
        let piece = Piece {
            fades: [(own.start > 0).then(|| fade(own.start)), (own.end < rows).then(|| fade(own.end))],
            own_share: own.len() as f64 / all.len() as f64,
            fit: fit_rows(all, 1, with_lines)?,
        };
        progress.reach((done.fetch_add(1, Relaxed) + 1) as f64 / count as f64).map(|()| piece)
    };
    // In turns: a thread that waits on one piece's subtask would start another, and hold the memory of both.
    let mut pieces = Vec::new();
    for turn in Vec::from_iter(0..count).chunks(rayon::current_num_threads()) {
        pieces.extend(turn.par_iter().copied().map(piece).collect::<Result<Vec<_>>>()?);
    }
    Ok(Box::new(Stitched(pieces)))
}

struct Stitched(Vec<Piece>);

struct Piece {
    fit: Adaptive,
    /// The x over which it fades in, and out. The scan's own ends have none.
    fades: [Option<[f64; 2]>; 2],
    /// The share of its rows that are not beyond its borders.
    own_share: f64,
}

/// What a piece says of the points that it reaches.
struct Reached<T> {
    points: Range<usize>,
    /// At each of them. The pieces' weights sum to 1.
    weight: Vec<f64>,
    value: T,
}

impl Piece {
    fn read<'a, T>(&'a self, x: &[f64], value: impl Fn(&'a Adaptive, &[f64]) -> T) -> Option<Reached<T>> {
        let [fade_in, fade_out] = self.fades;
        let points = fade_in.map_or(0, |[from, _]| x.partition_point(|&x| x < from))
            ..fade_out.map_or(x.len(), |[_, to]| x.partition_point(|&x| x <= to));
        let x = Some(&x[points.clone()]).filter(|x| !x.is_empty())?;
        let risen = |x: f64, [from, to]: [f64; 2]| {
            let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        };
        let weight =
            |[x]: [f64; 1]| fade_in.map_or(1.0, |fade| risen(x, fade)) - fade_out.map_or(0.0, |fade| risen(x, fade));
        Some(Reached { points, weight: zip_map([x], weight), value: value(&self.fit, x) })
    }
}

/// The weighted mean over the pieces, at `count` points. `term` gets a point's index in its piece, and in all.
fn blend<T>(parts: &[Reached<T>], count: usize, term: impl Fn(&T, usize, usize) -> f64) -> Vec<f64> {
    let mut mean = vec![0.0; count];
    for Reached { points, weight, value } in parts {
        for (own, (point, weight)) in points.clone().zip(weight).enumerate() {
            mean[point] += weight * term(value, own, point);
        }
    }
    mean
}

impl Stitched {
    fn read<'a, T: Send>(&'a self, x: &[f64], value: impl Fn(&'a Adaptive, &[f64]) -> T + Sync) -> Vec<Reached<T>> {
        self.0.par_iter().filter_map(|piece| piece.read(x, &value)).collect()
    }

    fn posterior(&self, x: &[f64], reading: Reading) -> Posterior<'_> {
        let parts = self.read(x, |fit, x| fit.posterior(x, reading));
        let centre = blend(&parts, x.len(), |part, own, _| part.centre[own]);
        let variance = blend(&parts, x.len(), |part, own, point| {
            part.spread[own].powi(2) + (part.centre[own] - centre[point]).powi(2)
        });
        let spread = zip_map([&variance], |[variance]| variance.sqrt());
        let offset =
            |part: &Posterior, own: usize, _| if let Link::Square { offset } = &part.link { offset[own] } else { 0.0 };
        let link = match parts.first().map(|part| &part.value.link) {
            Some(Link::Square { .. }) => Link::Square { offset: blend(&parts, x.len(), offset) },
            _ => Link::Identity,
        };
        let scaled = |Reached { points, weight, value }: Reached<_>| {
            let (Posterior { scatter, spread: own, .. }, all) = (value, &spread[points.clone()]);
            (points, Rescaled::boxed(scatter, &own, &zip_map([&weight, all], |[weight, all]| weight.sqrt() * all)))
        };
        let scatter = Box::new(Overlaid { count: x.len(), parts: parts.into_iter().map(scaled).collect() });
        Posterior { centre, spread, link, scatter }
    }

    fn total(&self, of_piece: impl Fn(&Adaptive) -> f64) -> f64 {
        self.0.iter().map(|piece| piece.own_share * of_piece(&piece.fit)).sum()
    }
}

impl Fit for Stitched {
    fn signal(&self, x: &[f64]) -> Result<Posterior<'_>> {
        Ok(self.posterior(x, Reading::Value))
    }

    fn slope(&self, x: &[f64]) -> Result<Posterior<'_>> {
        Ok(self.posterior(x, Reading::Slope))
    }

    fn length_scale(&self, x: &[f64]) -> Vec<f64> {
        blend(&self.read(x, Adaptive::length_scale), x.len(), |lengths, own, _| lengths[own])
    }

    fn effective_dof(&self) -> f64 {
        self.total(Adaptive::effective_dof)
    }

    fn log_evidence(&self) -> f64 {
        self.total(Adaptive::log_evidence)
    }
}

/// The sum of independent scatters, each on its own run of the points.
struct Overlaid<'a> {
    count: usize,
    parts: Vec<(Range<usize>, Box<Rescaled<'a>>)>,
}

impl Scatter for Overlaid<'_> {
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let (mut sums, mut seeds) = (vec![vec![0.0; self.count]; draws.clone().count()], random::stream(seed, 0));
        for (points, scatter) in &self.parts {
            for (sum, draw) in sums.iter_mut().zip(scatter.draws(seeds.next_u64(), draws.clone(), progress)?) {
                sum[points.clone()].iter_mut().zip(draw).for_each(|(sum, value)| *sum += value);
            }
        }
        Ok(sums)
    }

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let mut sum = DMatrix::zeros(self.count, self.count);
        for (points, scatter) in &self.parts {
            let mut block = sum.view_range_mut(points.clone(), points.clone());
            block += scatter.covariance(progress)?;
        }
        Ok(sum)
    }
}
