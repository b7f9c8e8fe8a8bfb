//! One more line, tried at every quarter of a width with all else free.

use std::ops::Range;

use rayon::prelude::*;

use super::solve::{Problem, Solution, TILES_A_TASK};
use super::start::Start;
use super::tiles::{Columns, packs_within};
use super::widths::Widths;
use crate::linalg::pack::{Pack, WIDTH, dot};
use crate::linalg::sequence::{interpolate, runs};
use crate::linalg::simd::{exp, vectorised, zip_map};

/// Candidates in one width.
pub const A_WIDTH: usize = 4;
/// In widths: where a template ends.
const REACH: f64 = 2.2;
/// With all else free a candidate keeps at least this share of its precision, which the linearisation cannot be trusted below.
const LEAST_FREE: f64 = 1e-3;

/// A line of height 1 in a cheap shape, which is close enough for one that is barely seen.
#[derive(Clone, Copy)]
pub struct Template {
    pub centre: f64,
    pub width: f64,
    split: f64,
}

impl Template {
    pub fn support(&self) -> Range<f64> {
        self.centre - REACH * self.width..self.centre + self.split + REACH * self.width
    }

    #[inline(always)]
    pub fn at(&self, u: Pack) -> Pack {
        let one = bell((u - self.centre) * (1.0 / self.width));
        if self.split > 0.0 { one + 0.5 * bell((u - (self.centre + self.split)) * (1.0 / self.width)) } else { one }
    }
}

/// Pearson's type VII, of full width 1, faded out at `REACH`.
#[inline(always)]
fn bell(d: Pack) -> Pack {
    let root = 1.0 / (1.0 + 0.98 * d * d);
    root * root
        * root
        * (1.0 - d * d * (1.0 / (REACH * REACH))).map(
            #[inline(always)]
            |fade| if fade > 0.0 { fade } else { 0.0 },
        )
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
    // At most two to a gap, so that a hole in the scan gets none to speak of.
    let advances = zip_map([&bins.u[1..], &bins.u, &width], |[right, left, width]| {
        (A_WIDTH as f64 * (right - left) / width).min(2.0)
    });
    let mut phase = vec![0.0];
    phase.extend(advances.iter().scan(0.0, |phase, advance| {
        *phase += advance;
        Some(*phase)
    }));
    let marks: Vec<f64> = (0..=phase[phase.len() - 1] as usize).map(|mark| mark as f64).collect();
    let distance = solution.at.model.shape.twin_distance();
    let places = interpolate(&phase, &bins.u, &marks).into_iter().zip(interpolate(&phase, &width, &marks));
    places.map(|(centre, width)| Template { centre, width, split: distance * start.split(centre) }).collect()
}

/// Tries templates that lie within this tile and the next.
///
/// With v = JᵀWt, a template t keeps the precision tᵀWt − vᵀA⁻¹v, and is pulled by tᵀWr − vᵀ × the remaining step.
fn try_all(problem: &Problem, solution: &Solution, first: usize, templates: &[Template]) -> Vec<Candidate> {
    let at = &solution.at;
    let tiles = first..at.layout.tiles.len().min(first + 2);
    let mut columns: Vec<usize> =
        at.layout.tiles[tiles.clone()].iter().flat_map(|tile| tile.columns.iter().copied()).collect();
    columns.sort_unstable();
    columns.dedup();
    let mut overlaps = Columns::zeros(templates.len().div_ceil(WIDTH), columns.len());
    let mut candidates: Vec<Candidate> =
        templates.iter().map(|&template| Candidate { template, pull: 0.0, free: 0.0, fixed: 1e-100 }).collect();
    let mut weighted = Vec::new();
    for tile in tiles {
        let places: Vec<usize> =
            at.layout.tiles[tile].columns.iter().map(|index| columns.partition_point(|other| other < index)).collect();
        let [u, _, weight] = &problem.packs[tile];
        vectorised(
            #[inline(always)]
            || {
                for (row, candidate) in candidates.iter_mut().enumerate() {
                    let packs = packs_within(u, candidate.template.support());
                    if packs.is_empty() {
                        continue;
                    }
                    let mut square = Pack::default();
                    weighted.clear();
                    for pack in packs.clone() {
                        let value = candidate.template.at(u[pack]);
                        square += weight[pack] * value * value;
                        weighted.push(weight[pack] * value);
                    }
                    candidate.fixed += square.sum();
                    candidate.pull += dot(&weighted, &at.residuals[tile][packs.start..]);
                    for (column, &place) in at.patches[tile].jacobian.columns().zip(&places) {
                        *overlaps.entry(row, place) += dot(&weighted, &column[packs.start..]);
                    }
                }
            },
        );
    }
    let (taken, pulled) =
        (overlaps.quadratic_forms(&columns, &solution.covariance), overlaps.times(&columns, &solution.remaining));
    for (row, candidate) in candidates.iter_mut().enumerate() {
        candidate.pull -= pulled[row / WIDTH].0[row % WIDTH];
        candidate.free = (candidate.fixed - taken[row / WIDTH].0[row % WIDTH]).max(LEAST_FREE * candidate.fixed);
    }
    candidates
}
