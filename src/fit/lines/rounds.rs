//! The rounds of a line fit. Each refits the background's length scale, solves, learns the widths, and adds or drops lines.

use std::ops::Range;

use super::bins::Bins;
use super::faint::Faint;
use super::model::{Model, ORDER};
use super::search::{A_WIDTH, Candidate, search};
use super::solve::{Problem, Solution};
use super::start::Start;
use super::widths::{Measured, WidthPrior, Widths};
use crate::fit::splines::round::{Learning, Spline, Target};
use crate::linalg::sequence::{around, nearest};
use crate::linalg::simd::zip_map;
use crate::linalg::vector::sum_of;
use crate::prior::line::{Line, Profile, Shape, Tails};
use crate::progress::Progress;

/// In sd of its height: what a new line needs, and what an old one needs to stay.
const ADD: f64 = 4.1;
const DROP: f64 = 3.9;
/// A line this far above the noise stays, however well its neighbours could stand in for it.
const NEEDED: f64 = 12.0;
/// In widths: a line this far from any data is dropped. Its tail alone could stand for anything.
const FARTHEST: f64 = 1.5;
/// Rounds for which the background's ℓ is held, while the lines find their places.
const STIFF_ROUNDS: usize = 2;
/// The lines are all found when a round would change less than this share of them.
const FEW_CHANGES: f64 = 0.03;
/// How much the background's ln ℓ may change over one ℓ.
const TOLERANCE: f64 = 0.3;
/// Tails are solved for out to where a Lorentzian would be this many sd of a width's noise high, and between these
/// numbers of widths. Longer ones converge in fewer rounds, and cost as their square.
const SOLVED_TAIL: (f64, f64, f64) = (0.3, 3.0, 20.0);
/// The same for the rest of the tails, which each round holds fixed. The background takes what is left.
const HELD_TAIL: (f64, f64, f64) = (0.01, 10.0, 60.0);
/// What a degree of freedom must gain in χ², when two fits are compared.
pub const DOF_COST: f64 = 3.0;

/// How a fit runs.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The fewest and the most rounds that add and drop lines. The background and the widths need a few to settle.
    pub rounds: (usize, usize),
    /// The most steps of a round's solve.
    pub steps: usize,
    /// The least ℓ that a round of the background starts from, in usual widths.
    pub least_length: f64,
    /// Rounds that the starts with and without twins all run, before the best goes on alone.
    pub trial_rounds: usize,
}

pub struct Fitter {
    pub start: Start,
    pub bins: Bins,
    pub weight: Vec<f64>,
    pub faint: Faint,
    /// As they were at the start of the last round, which held them fixed.
    pub tails: Vec<Tails>,
    model: Model,
    widths: Widths,
    /// The background's ln ℓ at each bin.
    log_length: Vec<f64>,
    pub plan: Plan,
    /// Rounds so far.
    pub done: usize,
    /// Whether the lines are all found.
    complete: bool,
    /// Whether a round has been solved since.
    finished: bool,
}

/// The outcome of a round.
pub struct Solved {
    pub solution: Solution,
    pub background: Spline<ORDER>,
    /// At each bin, with the faint lines.
    pub fit: Vec<f64>,
    /// χ² and the cost of the freedom used, less the χ² of the splines' fit.
    pub loss: f64,
}

impl Fitter {
    pub fn new(start: Start, bins: Bins, plan: Plan) -> Self {
        let widths = start.widths;
        let seeded =
            start.seeds.iter().map(|seed| (Line::new(seed.height, seed.centre, seed.width), widths.prior(seed.along)));
        let model = Model { lines: seeded.collect(), shape: Shape::default(), coefficients: Vec::new() };
        let log_length = zip_map([&bins.along], |[along]| widths.usual(along) + start.background_length.ln());
        Self {
            weight: bins.weights(&bins.pilot),
            faint: Faint::default(),
            tails: Vec::new(),
            model,
            widths,
            log_length,
            plan,
            done: 0,
            complete: false,
            finished: false,
            start,
            bins,
        }
    }

    /// Takes the weights of counts from this fit as well as the splines'.
    pub fn reweigh(&mut self, fit: &[f64]) {
        let sign = self.start.sign;
        self.weight = self
            .bins
            .weights(&zip_map([fit, &self.bins.pilot], |[fit, pilot]| (sign * (sign * fit).max(0.0) + pilot) / 2.0));
    }

    /// Runs on from the last round, until the fit is finished or `enough` says so. None if it fails or is cancelled.
    pub fn advance(
        &mut self,
        mut last: Solved,
        enough: impl Fn(usize, &Solved) -> bool,
        progress: &Progress,
    ) -> Option<Solved> {
        while !self.finished && !enough(self.done, &last) {
            progress.reach(self.done as f64 / (self.done + 2) as f64).ok()?;
            if self.done >= STIFF_ROUNDS {
                self.reweigh(&last.fit);
            }
            drop(last);
            last = self.round()?;
        }
        Some(last)
    }

    /// None if the model has failed, or has no line left.
    pub fn round(&mut self) -> Option<Solved> {
        self.place_lines();
        let u = &self.bins.u;
        let held =
            zip_map([&self.faint.mean(u), &sum_of(self.tails.iter().copied(), u)], |[faint, tails]| faint + tails);
        let y = zip_map([&self.bins.y, &held], |[y, held]| y - held);
        let background = self.fit_background(&y);
        let problem = Problem::new(&self.bins, &background, &y, &self.weight);
        let solution = problem.solve(self.model.clone(), self.plan.steps)?;
        self.model = solution.at.model.clone();

        let fit = zip_map([&solution.at.fit(&self.bins), &held], |[fit, held]| fit + held);
        let misfits = zip_map([&self.bins.y, &fit, &self.bins.pilot, &self.weight], |[y, fit, pilot, weight]| {
            weight * ((y - fit).powi(2) - (y - pilot).powi(2))
        });
        let loss =
            misfits.iter().sum::<f64>() + DOF_COST * (background.effective_dof() + 3.0 * self.model.lines.len() as f64);

        self.done += 1;
        self.finished = self.complete;
        if !self.complete {
            learn_widths(&mut self.model, &mut self.widths, &solution);
            let candidates = search(&problem, &solution, &self.widths, &self.start);
            self.revise(&solution, candidates);
        } else {
            self.model.lines = self.lines_to_keep(&solution);
        }
        (!self.model.lines.is_empty()).then_some(Solved { solution, background, fit, loss })
    }

    /// Sets what a solve holds fixed about each line, and sorts them.
    fn place_lines(&mut self) {
        let bins = &self.bins;
        self.tails.clear();
        for (line, _) in &mut self.model.lines {
            line.bin = nearest(&bins.u, line.centre);
            (line.along, line.split) = (bins.at(&bins.along, line.centre), self.start.split(line.centre));
            let density = |u: f64| bins.at(&self.weight, u) / bins.at(&bins.spacing, u);
            let beside = [-1.0, 1.0].map(|side| density(line.centre + side * 5.0 * line.width()));
            let height = line.height * (beside[0].max(beside[1]) * line.width()).sqrt();
            let [near, far] = [SOLVED_TAIL, HELD_TAIL]
                .map(|(level, least, most)| (height / (4.0 * level)).sqrt().max(least).min(most));
            line.reach = near;
            self.tails.push(Tails::new(Profile::new(*line, self.model.shape), far));
        }
        self.model.lines.sort_by(|a, b| a.0.centre.total_cmp(&b.0.centre));
    }

    /// One round of the spline on what the lines leave of `y`.
    fn fit_background(&mut self, y: &[f64]) -> Spline<ORDER> {
        let Bins { u, spacing, along, .. } = &self.bins;
        let z = zip_map([y, &sum_of(self.model.profiles(), u)], |[y, lines]| y - lines);
        let (widths, least) = (self.widths, self.plan.least_length.ln());
        self.log_length = zip_map([&self.log_length, along], move |[log, along]| log.max(widths.usual(along) + least));
        let plain = Learning::plain(TOLERANCE);
        let learning = if self.done < STIFF_ROUNDS { Learning { steps: 0, ..plain } } else { plain };
        let background =
            Spline::fit(Target { u, spacing, z: &z, weight: &self.weight }, &mut self.log_length, learning);
        self.model.coefficients.clone_from(&background.coefficients);
        background
    }

    /// Adds and drops lines. Once that changes little, what remains of the candidates becomes the faint lines.
    fn revise(&mut self, solution: &Solution, mut candidates: Vec<Candidate>) {
        let (kept, strong) = (self.lines_to_keep(solution), strong(&candidates));
        let changes = self.model.lines.len() - kept.len() + strong.len();
        let few = changes as f64 <= FEW_CHANGES * kept.len() as f64;
        self.complete = few && self.done >= self.plan.rounds.0 || self.done >= self.plan.rounds.1;
        self.model.lines = kept;
        for &k in &strong {
            let Candidate { template, pull, free, fixed } = candidates[k];
            // Beside another line the linear estimate overshoots.
            let line = Line::new(pull / free.max(fixed / 3.0), template.centre, template.width);
            self.model.lines.push((line, self.widths.prior(self.bins.at(&self.bins.along, template.centre))));
        }
        if self.complete {
            for k in strong {
                let rivals = rivals(k, candidates.len());
                candidates[rivals].iter_mut().for_each(|rival| rival.pull = 0.0);
            }
            self.faint = Faint::weigh(&candidates);
        }
    }

    /// All but each weak line that is the weakest in its neighbourhood, and any that has left the data.
    fn lines_to_keep(&self, solution: &Solution) -> Vec<(Line, WidthPrior)> {
        let (lines, index) = (&self.model.lines, &solution.at.layout.line_index);
        let strength = |k: usize| lines[k].0.height / solution.covariance[(index[k], index[k])].sqrt();
        let stays = |&k: &usize| {
            let line = lines[k].0;
            let near = |other: &usize| (lines[*other].0.centre - line.centre).abs() < 1.5 * line.width();
            let mut neighbours = (0..k).rev().take_while(near).chain((k + 1..lines.len()).take_while(near));
            let inside = self.bins.distance_to(line.centre) < FARTHEST * line.width();
            let needed = line.height * solution.precision[index[k]].sqrt() > NEEDED;
            inside && (strength(k) > DROP || needed || neighbours.any(|other| strength(other) < strength(k)))
        };
        (0..lines.len()).filter(stays).map(|k| lines[k]).collect()
    }
}

/// The candidates within two widths of the k-th, of `count`.
fn rivals(k: usize, count: usize) -> Range<usize> {
    around(k, 2 * A_WIDTH, count)
}

/// The candidates that deserve a line, and beat their rivals.
fn strong(candidates: &[Candidate]) -> Vec<usize> {
    let is_strong = |&k: &usize| {
        let Candidate { pull, free, .. } = candidates[k];
        pull * pull.abs() > ADD * ADD * free
            && candidates[rivals(k, candidates.len())].iter().all(|rival| rival.score() <= candidates[k].score())
    };
    (0..candidates.len()).filter(is_strong).collect()
}

fn learn_widths(model: &mut Model, widths: &mut Widths, solution: &Solution) {
    let posterior = |(&(line, prior), &index): (&(Line, WidthPrior), &usize)| {
        let variance = solution.covariance[(index + 2, index + 2)];
        (Measured { along: line.along, log_width: line.log_width, variance }, prior)
    };
    let posteriors: Vec<_> = model.lines.iter().zip(&solution.at.layout.line_index).map(posterior).collect();
    for ((_, old), new) in model.lines.iter_mut().zip(widths.learn(&posteriors)) {
        *old = new;
    }
}
