//! A scan taken apart into lines and background. It is a fit of its own, which allows for a shape that is slightly off.

use super::bins::Bins;
use super::laplace::Laplace;
use super::model::{Model, ORDER};
use super::rounds::{Fitter, Plan, Solved};
use super::start::{Start, TABLE, skew_sign};
use crate::error::Result;
use crate::fit::few;
use crate::fit::frame::{Frame, Moments};
use crate::fit::splines::{LEAST_ROWS, Splines};
use crate::linalg::band::Band;
use crate::linalg::sequence::{around, bounds};
use crate::linalg::simd::zip_map;
use crate::linalg::vector::sum_of;
use crate::noise::Noise;
use crate::prior::Reading;
use crate::prior::line::{Line, Profile, SHARED, Shape};
use crate::progress::Progress;
use crate::scan::Series;

/// The background stays stiff, so that it takes nothing from the lines. A false twin would shift every position,
/// so the starts with and without twins all run to the end.
const PLAN: Plan = Plan { rounds: (6, 9), steps: 10, least_length: 1.5, trial_rounds: usize::MAX };
/// While lines are sought, this share of their height is added to the noise. At high counts no simple shape fits,
/// and without it the scan gets tiled with lines.
const SLACK: f64 = 0.02;
/// For the errors, the slack is this many times the misfit that remains, which is systematic and does not average out.
const SLACK_FOR_MISFIT: f64 = 3.0;
/// Lines are measured from the lowest point within this share of the scan, and at most this many rows.
const BASE_REACH: (f64, usize) = (0.025, 500);
/// The mean height counts for at most this many times the level, or it would hide the lines of a dark stretch.
const DARK_RISE: f64 = 3.0;
/// Lines as wide as this share of the scan, on average, are only its background, unless a top stands out by this many sd.
const BROAD: (f64, f64) = (0.15, 10.0);
/// Lines within this many widths of each other are one line with an odd shape.
const SAME_LINE: f64 = 1.0 / 3.0;
/// The largest relative error that a hidden top is given.
const MOST_UNSEEN: f64 = 3.0;
/// A background that bends by this share of a line's height, over a width each way, is as sharp as the line.
const SHARP_BACKGROUND: f64 = 0.2;
/// The relative error of a line on such a background, which may be no line at all.
const MENDING_ERROR: f64 = 0.6;
/// A hump in the background beneath a line has about the area of this many of its widths.
const HUMP_WIDTHS: f64 = 5.0;
/// The step of the differences behind the estimates' errors, in each parameter's sd.
const NUDGE: f64 = 1e-3;

/// The mean and sd of a line's position, height, full width at half maximum and area, in the caller's units.
pub type Row = [(f64, f64); 4];

pub struct Table {
    /// By position.
    pub lines: Vec<Row>,
    /// Absent if there are no lines.
    pub shape: Option<SharedShape>,
    /// The rms misfit near the lines that noise does not explain, as a share of their height.
    pub misfit: f64,
    /// The share of the area in lines that may only be mending a sharp background.
    pub mending: f64,
    frame: Frame,
    background: Background,
}

/// The shape in the middle of the scan.
pub struct SharedShape {
    pub lorentzian: f64,
    pub lean: f64,
    /// The twin's height, over its line's.
    pub twin: Option<f64>,
}

enum Background {
    Beneath(Box<Laplace>),
    /// There are no lines, so it is the whole curve.
    Whole(Box<Splines>),
    TooFewRows,
}

impl Table {
    pub fn fit(series: &Series, noise: &Noise, progress: &Progress) -> Result<Self> {
        let frame = Frame::new(series, noise);
        let without_lines =
            |frame, background| Self { lines: Vec::new(), shape: None, misfit: 0.0, mending: 0.0, frame, background };
        if frame.rows() < LEAST_ROWS {
            return Ok(without_lines(frame, Background::TooFewRows));
        }
        let splines = Splines::fit(&frame, &progress.part(0.0, 0.2))?;
        let Some((laplace, misfit)) = fit_lines(&frame, &splines, &progress.part(0.2, 1.0))? else {
            return Ok(without_lines(frame, Background::Whole(Box::new(splines))));
        };
        let (shape, has_twins) = (laplace.model.shape, laplace.model.lines[0].0.split > 0.0);
        let twin = has_twins.then(|| shape.twin_height());
        let shape = Some(SharedShape { lorentzian: shape.lorentzian(0.0), lean: shape.lean(0.0), twin });
        let (lines, mending) = rows(&frame, &laplace);
        Ok(Self { lines, shape, misfit, mending, frame, background: Background::Beneath(Box::new(laplace)) })
    }

    /// The background's mean and sd at rising `x`, and the level that it cannot be under.
    pub fn background(&self, x: &[f64]) -> (Vec<f64>, Vec<f64>, f64) {
        let frame = &self.frame;
        let Moments { mean, mut variance } = match &self.background {
            Background::Beneath(laplace) => background_moments(laplace, &frame.inside(x)),
            Background::Whole(splines) => splines.moments(frame, &frame.inside(x), Reading::Value),
            Background::TooFewRows => few::moments(frame, &frame.inside(x), Reading::Value),
        };
        // Beyond the scan it may go anywhere that the scan went, within as long again.
        let (steepness, beyond) = (frame.range() / frame.span().max(1.0), frame.beyond(x));
        variance = zip_map([&variance, &beyond], move |[variance, beyond]| variance + (steepness * beyond).powi(2));
        let (offset, unit) = (frame.offset, frame.unit);
        let floor = frame.floor().map_or(f64::NEG_INFINITY, |_| 0.0);
        (
            zip_map([&mean], move |[mean]| (offset + unit * mean).max(floor)),
            zip_map([&variance], move |[variance]| unit * variance.sqrt()),
            floor,
        )
    }
}

/// The fit, and its misfit. None if the scan has no lines.
fn fit_lines(frame: &Frame, splines: &Splines, progress: &Progress) -> Result<Option<(Laplace, f64)>> {
    let Moments { mean, variance } = &splines.at_rows;
    let sign = skew_sign(frame, mean);
    let square_rise = square_rise(&zip_map([mean], move |[mean]| sign * mean), frame.floor().filter(|_| sign > 0.0));
    let doubt = frame.doubt.clone().unwrap_or_else(|| vec![0.0; frame.rows()]);
    let leeway = |slack: f64| zip_map([&square_rise, &doubt], move |[rise, doubt]| slack * slack * rise + doubt);
    let first = leeway(SLACK);
    let pilot =
        Moments { mean: mean.clone(), variance: zip_map([variance, &first], |[variance, leeway]| variance + leeway) };
    let mut starts = Start::all(frame, &pilot, sign, TABLE);
    starts.extend(Start::from_bends(frame, &pilot, &splines.log_length, sign));
    let fitters = starts.into_iter().map(|start| {
        let mut bins = Bins::new(frame, splines, &start);
        bins.allow(&first);
        Fitter::new(start, bins, PLAN)
    });
    let Some((mut fitter, solved)) = super::run(fitters.collect(), |_, _| false, progress)? else {
        return Ok(None);
    };
    let lines = &solved.solution.at.model.lines;
    let mean_width = lines.iter().map(|(line, _)| line.width()).sum::<f64>() / lines.len() as f64;
    if mean_width > BROAD.0 * frame.span() && fitter.start.seeds.iter().all(|seed| seed.score < BROAD.1) {
        return Ok(None);
    }
    fitter.bins.allow(&doubt);
    let (misfit, error) = misfit(&fitter.bins, &solved, &square_rise);
    fitter.bins.allow(&leeway(SLACK_FOR_MISFIT * misfit));
    fitter.reweigh(&solved.fit);
    Ok(fitter.round().map(|solved| (Laplace::new(fitter, solved), (misfit * misfit - 2.0 * error).max(0.0).sqrt())))
}

/// The square of each row's height over the lowest point nearby, and of the mean such height.
fn square_rise(curve: &[f64], floor: Option<f64>) -> Vec<f64> {
    let block = ((BASE_REACH.0 * curve.len() as f64) as usize).clamp(2, BASE_REACH.1);
    let lows: Vec<f64> = curve.chunks(block).map(|block| bounds(block).0).collect();
    let bounds_near = |values: &[f64], index: usize, reach: usize| bounds(&values[around(index, reach, values.len())]);
    let rise: Vec<f64> =
        (0..curve.len()).map(|row| bounds_near(curve, row, 2).1 - bounds_near(&lows, row / block, 1).0).collect();
    let mean = rise.iter().sum::<f64>() / rise.len() as f64;
    let floor = floor.unwrap_or(f64::NEG_INFINITY);
    zip_map([&rise, curve], move |[rise, level]| rise * rise + mean.min(DARK_RISE * (level - floor)).powi(2))
}

/// The share of the lines' height that the residuals exceed the noise by, and the sd of its square.
fn misfit(bins: &Bins, solved: &Solved, square_rise: &[f64]) -> (f64, f64) {
    let (weight, square_rise) = (bins.weights(&bins.pilot), bins.pick(square_rise));
    let (mut excess, mut information) = (0.0, 0.0);
    for bin in 0..bins.u.len() {
        // Least squares on the squared residuals, whose own scatter is taken at the first slack.
        let (noise, rise) = (1.0 / weight[bin], square_rise[bin]);
        let trust = rise / (noise + SLACK * SLACK * rise).powi(2);
        excess += trust * ((bins.y[bin] - solved.fit[bin]).powi(2) - noise);
        information += trust * rise;
    }
    ((excess / information).max(0.0).sqrt(), (2.0 / information).sqrt())
}

fn background_moments(laplace: &Laplace, u: &[f64]) -> Moments {
    let (index, sign) = (&laplace.layout.spline_index, laplace.sign);
    let entry =
        |first: usize, r: usize| index.get(first + r).map_or(0.0, |&other| laplace.covariance[(index[first], other)]);
    let covariance =
        Band::<ORDER> { rows: (0..index.len()).map(|first| std::array::from_fn(|r| entry(first, r))).collect() };
    // The shelves are a step in the background, and no part of a line's area.
    let Model { lines, shape, coefficients } = &laplace.model;
    let [with, without] = [*shape, shape.without_shelf()]
        .map(|shape| sum_of(lines.iter().map(|&(line, _)| Profile::new(line, shape)), u));
    let spline = laplace.basis.curve(coefficients, u, Reading::Value);
    Moments {
        mean: zip_map([&spline, &with, &without], move |[spline, with, without]| sign * (spline + with - without)),
        variance: laplace.basis.variance(&covariance, u, Reading::Value),
    }
}

/// The table's rows, and the share of their area that may be mending the background.
fn rows(frame: &Frame, laplace: &Laplace) -> (Vec<Row>, f64) {
    let lines = laplace.model.lines.iter().map(|&(line, _)| line);
    let mut lines: Vec<(Line, usize)> = lines.zip(laplace.layout.line_index.iter().copied()).collect();
    lines.sort_by(|a, b| a.0.centre.total_cmp(&b.0.centre));
    let groups = lines.chunk_by(|(a, _), (b, _)| b.centre - a.centre < SAME_LINE * a.width().min(b.width()));
    let rows: Vec<Row> = groups.map(|group| with_errors(laplace, group)).collect();
    let (mut table, mut mending) = (Vec::new(), 0.0);
    for run in overlapping_runs(&rows) {
        let widest = run.iter().map(|[_, _, (fwhm, _), _]| *fwhm).fold(0.0, f64::max);
        for &[position, height, fwhm, area] in run {
            let mends =
                background_bend(frame, laplace, position.0, widest.min(4.0 * fwhm.0)) > SHARP_BACKGROUND * height.0;
            let hump = background_hump(frame, laplace, position.0, fwhm.0) / height.0;
            mending += f64::from(mends || hump > SHARP_BACKGROUND) * area.0;
            let doubt = unseen_top(frame, position.0, fwhm.0).hypot(f64::from(mends) * MENDING_ERROR);
            let scaled = |(mean, sd): (f64, f64), unit: f64, hump: f64| {
                (unit * mean, unit.abs() * sd.hypot(doubt.hypot(hump) * mean))
            };
            let (unit, step) = (laplace.sign * frame.unit, frame.step);
            let position = (frame.origin + step * position.0, step * position.1);
            table.push([
                position,
                scaled(height, unit, hump),
                scaled(fwhm, step, hump),
                scaled(area, unit * step, HUMP_WIDTHS * hump),
            ]);
        }
    }
    (table, mending / total_area(&rows))
}

/// Runs of lines, each within a width of the next.
pub fn overlapping_runs(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|[(left, _), _, (a, _), _], [(right, _), _, (b, _), _]| right - left < a.max(*b))
}

pub fn total_area(rows: &[Row]) -> f64 {
    rows.iter().map(|[.., (area, _)]| area).sum()
}

/// Five points of the background, `lag` apart about `centre`, each as its u and its value.
fn background_about(laplace: &Laplace, centre: f64, lag: f64) -> [(f64, f64); 5] {
    let u = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|lags| centre + lags * lag);
    u.map(|u| (u, laplace.basis.value_at(&laplace.model.coefficients, u)))
}

/// The background's largest second difference, at a lag of `width`, within that distance of `centre`.
fn background_bend(frame: &Frame, laplace: &Laplace, centre: f64, width: f64) -> f64 {
    let inside = background_about(laplace, centre, width).into_iter().filter(|(u, _)| (0.0..=frame.span()).contains(u));
    let curve: Vec<f64> = inside.map(|(_, value)| value).collect();
    curve.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).abs()).fold(0.0, f64::max)
}

/// How far the background rises beneath a line, beyond what a parabola would. It may be the line's own wings.
fn background_hump(frame: &Frame, laplace: &Laplace, centre: f64, width: f64) -> f64 {
    let reach = (3.0 * width).min(centre / 2.0).min((frame.span() - centre) / 2.0).max(0.0);
    let curve = background_about(laplace, centre, reach).map(|(_, value)| value);
    (curve[0] + curve[4] - 4.0 * (curve[1] + curve[3]) + 6.0 * curve[2]).abs() / 8.0
}

/// The relative error of a line whose top lies in a hole. Its flanks alone do not show its shape.
fn unseen_top(frame: &Frame, centre: f64, width: f64) -> f64 {
    let after = frame.u.partition_point(|&u| u < centre).clamp(1, frame.rows() - 1);
    let missing = frame.u[after] - frame.u[after - 1] - 2.0 * frame.spacing[after];
    (2.0 * (missing.max(0.0) / width).powi(2)).min(MOST_UNSEEN)
}

/// The estimates of a group of lines, each given with its place among the parameters, and their linearised errors.
fn with_errors(laplace: &Laplace, group: &[(Line, usize)]) -> Row {
    let (lines, shape): (Vec<Line>, _) = (group.iter().map(|member| member.0).collect(), laplace.model.shape);
    let indices: Vec<usize> = group
        .iter()
        .flat_map(|&(_, index)| index..index + 3)
        .chain((0..SHARED).map(|k| laplace.layout.border + k))
        .collect();
    let best = estimates(&lines, shape);
    let slope = |(parameter, &index): (usize, &usize)| {
        let (mut lines, mut shape, step) = (lines.clone(), shape, NUDGE * laplace.covariance[(index, index)].sqrt());
        let own = lines.iter_mut().flat_map(|line| [&mut line.height, &mut line.centre, &mut line.log_width]);
        own.chain(&mut shape.0).skip(parameter).take(1).for_each(|value| *value += step);
        let moved = estimates(&lines, shape);
        std::array::from_fn(|k| (moved[k] - best[k]) / step)
    };
    let slopes: Vec<[f64; 4]> = indices.iter().enumerate().map(slope).collect();
    std::array::from_fn(|k| {
        let pairs = indices.iter().zip(&slopes).flat_map(|a| indices.iter().zip(&slopes).map(move |b| (a, b)));
        // Members at the two ends of a long group may share no tile, and are then independent.
        let variance: f64 = pairs
            .map(|((&i, a), (&j, b))| {
                if i.min(j) < laplace.covariance.first(i.max(j)) {
                    0.0
                } else {
                    a[k] * b[k] * laplace.covariance[(i, j)]
                }
            })
            .sum();
        (best[k], variance.abs().sqrt())
    })
}

/// Position, height, full width and area of lines taken as one.
fn estimates(lines: &[Line], shape: Shape) -> [f64; 4] {
    let (mut moment, mut height, mut spread, mut total) = (0.0, 0.0, 0.0, 0.0);
    for &line in lines {
        let (fwhm, area) = Profile::new(line, shape).width_and_area();
        (moment, height, spread, total) =
            (moment + area * (line.centre - lines[0].centre), height + line.height, spread + area * fwhm, total + area);
    }
    [lines[0].centre + moment / total, height, spread / total, total]
}
