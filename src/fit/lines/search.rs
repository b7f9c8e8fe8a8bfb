//! One more line, tried at every quarter of a width with all else free.

use std::ops::Range;

use pulp::Simd;
use rayon::prelude::*;

use super::solve::{Linearised, Problem, Solution, TILES_A_TASK};
use super::start::Start;
use super::widths::Widths;
use crate::linalg::block::Block;
use crate::linalg::lanes::{dot, with_simd};
use crate::linalg::sequence::{interpolate, runs};
use crate::linalg::simd::{exp, zip_map};
use crate::linalg::vector::{Bump, Vector, within};

/// Candidates in one width.
pub const A_WIDTH: usize = 4;
/// In widths: where a template ends.
const REACH: f64 = 2.2;
/// With all else free a candidate keeps at least this share of its precision, which the linearisation cannot be trusted below.
const LEAST_FREE: f64 = 1e-3;

/// Only a candidate with this many sd, or within this many widths of a line, is worth freeing all else for.
const HOPEFUL: f64 = 1.5;
const CORE: f64 = 1.5;

/// A line of height 1 in a cheap shape, which is close enough for one that is barely seen.
#[derive(Clone, Copy)]
pub struct Template {
    pub centre: f64,
    pub width: f64,
    split: f64,
}

impl Bump for Template {
    fn support(&self) -> Range<f64> {
        self.centre - REACH * self.width..self.centre + self.split + REACH * self.width
    }

    #[inline(always)]
    fn at<S: Simd>(&self, u: Vector<S>) -> Vector<S> {
        let one = bell((u - self.centre) * (1.0 / self.width));
        if self.split > 0.0 { one + 0.5 * bell((u - (self.centre + self.split)) * (1.0 / self.width)) } else { one }
    }
}

/// Pearson's type VII, of full width 1, faded out at `REACH`.
#[inline(always)]
fn bell<S: Simd>(d: Vector<S>) -> Vector<S> {
    let root = 1.0 / (1.0 + 0.98 * d * d);
    root * root * root * (1.0 - d * d * (1.0 / (REACH * REACH))).max(0.0)
}

/// What the data say of a template's height.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub template: Template,
    /// The ln likelihood's slope at height 0.
    pub pull: f64,
    /// The height's precision with all else free, and with all else fixed.
    pub free: f64,
    pub fixed: f64,
}

impl Candidate {
    /// The height in its sd.
    pub fn score(&self) -> f64 {
        self.pull / self.free.sqrt()
    }
}

/// The candidates, by position.
pub fn search(problem: &Problem, solution: &Solution, widths: &Widths, start: &Start) -> Vec<Candidate> {
    let templates = templates(problem, solution, widths, start);
    let mut starts: Vec<f64> = templates.iter().map(|template| template.support().start).collect();
    (1..starts.len()).for_each(|k| starts[k] = starts[k].max(starts[k - 1]));
    let groups: Vec<Range<usize>> = runs(&problem.bins.cuts, &starts).collect();
    let tasks = groups.into_par_iter().enumerate().with_min_len(TILES_A_TASK).filter(|(_, group)| !group.is_empty());
    tasks.flat_map_iter(|(tile, group)| try_all(problem, solution, tile, &templates[group])).collect()
}

fn templates(problem: &Problem, solution: &Solution, widths: &Widths, start: &Start) -> Vec<Template> {
    let bins = problem.bins;
    let width = zip_map(
        [&bins.along],
        #[inline(always)]
        |[along]| exp(widths.usual(along)),
    );
    let width = zip_map([&width, &bins.row_spacing], |[width, least]| width.max(least));
    // At most two to a gap.
    let advances = zip_map([&bins.u[1..], &bins.u, &width], |[right, left, width]| {
        (A_WIDTH as f64 * (right - left) / width).min(2.0)
    });
    let mut phase = vec![0.0];
    phase.extend(advances.iter().scan(0.0, |phase, advance| {
        *phase += advance;
        Some(*phase)
    }));
    let marks: Vec<f64> = (0..=phase[phase.len() - 1] as usize).map(|mark| mark as f64).collect();
    let mut bin = 0;
    let distance = solution.at.model.shape.twin_distance();
    let places = interpolate(&phase, &bins.u, &marks).into_iter().zip(interpolate(&phase, &width, &marks));
    // In a hole of the scan the data see only a template's tail, and would give it any height.
    let is_seen = |&(centre, width): &(f64, f64)| {
        while bin + 1 < bins.u.len() && bins.u[bin] + bins.u[bin + 1] < 2.0 * centre {
            bin += 1;
        }
        (bins.u[bin] - centre).abs() < 0.6 * width
    };
    places
        .filter(is_seen)
        .map(|(centre, width)| Template { centre, width, split: distance * start.split(centre) })
        .collect()
}

/// Tries templates that lie within this tile and the next.
///
/// With v = JᵀWt, a template t keeps the precision tᵀWt − vᵀA⁻¹v, and is pulled by tᵀWr − vᵀ × the remaining step.
fn try_all(problem: &Problem, solution: &Solution, first: usize, templates: &[Template]) -> Vec<Candidate> {
    let at = &solution.at;
    let tiles = first..at.layout.tiles.len().min(first + 2);
    let mut candidates: Vec<Candidate> =
        templates.iter().map(|&template| Candidate { template, pull: 0.0, free: 0.0, fixed: 1e-100 }).collect();
    let mut weighted = Vec::new();
    with_simd!(|simd| for tile in tiles.clone() {
        for candidate in &mut candidates {
            let (first, square) = weigh(simd, &candidate.template, &problem.padded[tile], &mut weighted);
            candidate.fixed += square;
            candidate.pull += dot(simd, &weighted, &at.residuals[tile][first..]);
            candidate.free = candidate.fixed;
        }
    });
    let lines = at.layout.tiles[tiles.clone()].iter().flat_map(|tile| &tile.lines).map(|&line| at.model.lines[line].0);
    let cores: Vec<Range<f64>> =
        lines.map(|line| line.centre - CORE * line.width()..line.centre + line.split + CORE * line.width()).collect();
    let mut hopeful: Vec<&mut Candidate> = candidates
        .iter_mut()
        .filter(|candidate| {
            candidate.pull > 0.0
                && (candidate.pull.powi(2) > HOPEFUL * HOPEFUL * candidate.fixed
                    || cores.iter().any(|core| core.contains(&candidate.template.centre)))
        })
        .collect();
    if !hopeful.is_empty() {
        set_free(problem, solution, tiles, &mut hopeful);
    }
    candidates
}

/// Lets all else go free for these candidates.
fn set_free(problem: &Problem, solution: &Solution, tiles: Range<usize>, candidates: &mut [&mut Candidate]) {
    let Linearised { layout, patches, .. } = &solution.at;
    let mut columns: Vec<usize> =
        layout.tiles[tiles.clone()].iter().flat_map(|tile| tile.columns.iter().copied()).collect();
    columns.sort_unstable();
    columns.dedup();
    let (mut overlaps, mut weighted, mut products) =
        (Block::zeros(candidates.len(), columns.len()), Vec::new(), Vec::new());
    for tile in tiles {
        let place = |index: &usize| columns.partition_point(|other| other < index);
        let places: Vec<usize> = layout.tiles[tile].columns.iter().map(place).collect();
        with_simd!(|simd| for (row, candidate) in candidates.iter().enumerate() {
            let (first, _) = weigh(simd, &candidate.template, &problem.padded[tile], &mut weighted);
            if !weighted.is_empty() {
                products.clear();
                patches[tile].jacobian.push_products(simd, places.len(), first, &weighted, &mut products);
                places.iter().zip(&products).for_each(|(&place, product)| *overlaps.entry(row, place) += product);
            }
        });
    }
    let (taken, pulled) =
        (overlaps.quadratic_forms(&columns, &solution.covariance), overlaps.times(&columns, &solution.remaining));
    for (candidate, (taken, pulled)) in candidates.iter_mut().zip(taken.into_iter().zip(pulled)) {
        candidate.pull -= pulled;
        candidate.free = (candidate.fixed - taken).max(LEAST_FREE * candidate.fixed);
    }
}

/// Puts Wt, where it is not zero in a tile, into `weighted`. Gives the point at which that starts, and tᵀWt.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    template: &Template,
    [u, _, weight]: &[Vec<f64>; 3],
    weighted: &mut Vec<f64>,
) -> (usize, f64) {
    let (points, mut square) = (within(u, template.support()), Vector::splat(simd, 0.0));
    weighted.clear();
    weighted.resize(points.len(), 0.0);
    for first in points.clone().step_by(Vector::<S>::WIDTH) {
        let (value, weight) = (template.at(Vector::load(simd, u, first)), Vector::load(simd, weight, first));
        square += weight * value * value;
        (weight * value).add_to(weighted, first - points.start);
    }
    (points.start, square.sum())
}
