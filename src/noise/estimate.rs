//! Holds the stated noise against the differences of the data, and replaces it where it is clearly off.
//!
//! Signal only adds to a difference, so each estimate is an upper bound. Where the two cannot be told apart, the fit
//! gets the smaller variance, and the rest is doubt.

use super::columns::{
    apply, count, known, mean, median_size, mirrored, product, quotient, running_mean, running_median, total, variance,
};
use super::differences::{Differences, Grid, OUTLIER, Order, typical};
use super::dispersion::rules_out_counts;
use super::plateau::Plateau;
use super::probes::{Probes, VERY_SHORT};
use super::shape::{Profile, Shape};
use super::stated::Stated;
use crate::linalg::sequence::bounds;
use crate::linalg::simd::{lesser, ln, zip_map};
use crate::scan::Series;

/// With fewer rows, a stated error always stands, and an estimated one is in doubt.
pub const SHORT: usize = 24;
/// Rows that it takes to have differences to look at.
const FEWEST: usize = 5;
/// Differences that it takes to tell how the noise follows the level.
const FEWEST_FOR_SHAPE: usize = 20;
/// A correlation that sums to more than this is as smooth as a signal.
const SMOOTHEST_NOISE: f64 = 1.05;
/// A correlation below this is none, when choosing the lag at which to measure the noise.
const WEAK_CORRELATION: f64 = 0.05;
/// Values of (y / sigma)² within this factor are equal but for rounding.
const TIED: f64 = 1.1;
/// The variance is at most this many times the power of the nearest 33 rows.
const LOCAL_CAP: f64 = 6.0;

/// The noise that the differences show.
pub struct Found {
    /// The variance is 1 / weight, times the signal if `proportional`.
    pub weight: Vec<f64>,
    pub proportional: bool,
    /// The variance over the stated one, where that is what was corrected.
    pub rescaled: Option<f64>,
    pub correlation: Vec<f64>,
    pub doubt: Option<Vec<f64>>,
    /// No noise was stated and next to none shows, so any that there is must be as smooth as the signal.
    pub is_smooth: bool,
}

impl Found {
    fn plain(weight: Vec<f64>, proportional: bool) -> Self {
        Self { weight, proportional, rescaled: None, correlation: Vec::new(), doubt: None, is_smooth: false }
    }
}

/// With a `correlation` given, none is looked for.
pub fn estimate(series: &Series, mut stated: Stated, correlation: Option<&[f64]>) -> Found {
    let y = &series.y;
    let is_wrong_guess = stated.guessed_step.is_some() && rules_out_counts(series, &stated.weight);
    let may_stand = stated.has_size() && !is_wrong_guess;
    if may_stand && y.len() < SHORT {
        return Found::plain(stated.weight, stated.counts);
    }
    if y.len() < FEWEST {
        let variance = (variance(y) * mean(&stated.weight)).max(least_variance(y));
        return Found::plain(zip_map([&stated.weight], move |[weight]| weight / variance), false);
    }
    let shared = correlation.and_then(|rho| rho.iter().rposition(|rho| rho.abs() >= WEAK_CORRELATION));
    let probes = Probes::new(Grid::new(series), shared.map_or(1, |last| last + 2));
    if !stated.has_size() && count([&probes.fine.values, &probes.live], |[d, live]| (d * live).abs() > 0.0) == 0 {
        return Found::plain(vec![1.0 / least_variance(y); y.len()], false);
    }
    if stated.from_sigma && !stated.counts && !untie(&mut stated.weight, y) {
        steady(&mut stated.weight, &probes.fine);
    }
    let profile = Profile::as_stated(y, &stated, 1.0);
    // Among few counts, runs of zero are as much a sample of the noise as any.
    let power_of = |differences: &Differences| match differences.power(&profile.unit) {
        power if stated.counts => power,
        power => product(&power, &probes.live),
    };
    let power = power_of(&probes.fine);
    let (size, rows) = (typical(&power), known(&power));
    let agrees = rows < 8 || (size.cbrt() - 1.0).abs() < 0.03 + 3.3 / (rows as f64).sqrt();
    let excess_is_signal = || size > 1.0 && 1.5 * size < typical(&power_of(&probes.coarse()));
    if may_stand && (agrees || excess_is_signal()) {
        // Beam jitter exceeds counting noise in the brightest stretches alone.
        return Found { doubt: probes.bursts(&profile.unit, &power), ..Found::plain(stated.weight, stated.counts) };
    }
    let mut revision = Revision::new(&probes, &stated, &power, size);
    let plateau =
        correlation.is_none().then(|| Plateau::find(&probes.grid, &revision.profile.variance(), &probes.live));
    revision.settle(plateau.flatten());
    revision.finish()
}

/// The variance below which rounding would show. It must be no higher: small-angle curves span ten decades.
fn least_variance(y: &[f64]) -> f64 {
    let (least, greatest) = bounds(y);
    (1e-11 * (greatest - least)).max(1e-13 * greatest.max(-least)).max(1e-100).powi(2)
}

/// If sigma is a fixed share of y, takes each row's from its neighbours, and says so. Its own would favour low rows.
fn untie(weight: &mut [f64], y: &[f64]) -> bool {
    let (least, greatest) = bounds(&zip_map([weight, y], |[weight, y]| weight * y * y));
    let is_tied = greatest < TIED * least && bounds(weight).1 > TIED * TIED * bounds(weight).0;
    if is_tied {
        // The mean of two steep flanks is not the level of a narrow peak or dip between them.
        let leeway = (1.0 + 3.0 / least.sqrt()).powi(2);
        let beside = mirrored::<3>(weight, |[before, _, after]| before.sqrt() * after.sqrt());
        apply(weight, [&beside], move |own, [beside]| beside.max(own / leeway).min(own * leeway));
    }
    is_tied
}

/// Averages σ² over 11 rows, apart from high ones, unless its own values explain the differences clearly better.
/// A sigma from a few repeats is as noisy as the data.
fn steady(weight: &mut [f64], fine: &Differences) {
    let (least, greatest) = bounds(weight);
    if least == greatest {
        return;
    }
    let own = zip_map([weight], |[weight]| 1.0 / weight);
    let median = running_median::<11>(&own);
    let capped = zip_map([&own, &median], |[own, median]| lesser(own, 4.0 * median));
    let mut averaged = mirrored::<11>(&capped, |window| window.iter().sum::<f64>() / 11.0);
    apply(&mut averaged, [&own, &capped], |averaged, [own, capped]| if own > capped { own } else { averaged });
    let size = typical(&fine.power(&averaged)) + f64::MIN_POSITIVE;
    let loss = |of_rows| {
        total([&fine.values, &fine.variance(of_rows)], move |[d, variance]| {
            if d.is_finite() { ln(variance) + lesser(d * d / (variance * size), OUTLIER) } else { 0.0 }
        })
    };
    if loss(&own) >= loss(&averaged) - 0.02 * own.len() as f64 {
        apply(weight, [&averaged], |_, [variance]| 1.0 / variance);
    }
}

/// A noise that is being worked out, because none was stated or the stated one is clearly off.
struct Revision<'a> {
    probes: &'a Probes<'a>,
    stated: &'a Stated,
    profile: Profile,
    /// The typical variance over the stated one.
    size: f64,
    correlation: Vec<f64>,
    doubt: Option<Vec<f64>>,
}

impl<'a> Revision<'a> {
    /// `power` is that of the fine differences over the stated variance, and is typically `overall`.
    fn new(probes: &'a Probes, stated: &'a Stated, power: &[f64], overall: f64) -> Self {
        let usable = probes.resolved(&stated.weight);
        let size = Some(typical(&product(power, &usable))).filter(|&size| size > 0.0).unwrap_or(overall);
        // A sigma that is too large, or nearly right, still knows the shape.
        let shape_is_open = !stated.from_sigma || size > 2.0;
        let profile = if shape_is_open && known(&product(&probes.fine.values, &usable)) >= FEWEST_FOR_SHAPE {
            Profile::likeliest(probes.grid.y, stated, &probes.fine, &usable)
        } else {
            Profile::as_stated(probes.grid.y, stated, size)
        };
        Self { probes, stated, profile, size, correlation: Vec::new(), doubt: None }
    }

    /// Decides how much of the power at longer lags is noise, and how much is doubt.
    fn settle(&mut self, plateau: Option<Plateau>) {
        let (Probes { grid, fine, live }, size) = (self.probes, self.size);
        let overstated = self.stated.from_sigma && size < 1.0;
        let is_noise = |plateau: &Plateau| match overstated {
            _ if !plateau.is_sure => false,
            true => size * plateau.rise < 1.3,
            false => plateau.correlation.iter().sum::<f64>() < SMOOTHEST_NOISE,
        };
        let rises_with_lag = || typical(&grid.differences(Order::Fourth, 2).power(&self.profile.unit)) > 2.0 * size;
        match plateau {
            Some(plateau) if is_noise(&plateau) => {
                self.profile.factor.iter_mut().for_each(|factor| *factor *= plateau.rise);
                (self.size, self.correlation) = (size * plateau.rise, plateau.correlation);
            }
            // Interpolated data have almost no power at lag 1, yet their noise may be as large as stated.
            _ if overstated && (plateau.is_some() || rises_with_lag()) => {
                self.doubt = Some(zip_map([&self.profile.unit], move |[unit]| (1.0 - size) * unit));
            }
            // Smooth wiggles may be noise, unless they are all that the scan shows.
            Some(Plateau { rise, .. }) => {
                let rough = self.profile.variance();
                let is_minor = 4.0 * rise * mean(&rough) < variance(grid.y);
                self.doubt = is_minor.then(|| zip_map([&rough], move |[rough]| (rise - 1.0) * rough));
            }
            None if grid.y.len() < SHORT => self.doubt_a_short_scan(),
            None if !self.stated.from_sigma => {
                let power = product(&fine.power(&self.profile.unit), live);
                self.doubt = self.probes.bursts(&self.profile.variance(), &quotient(&power, &self.profile.factor));
                let nearby = running_mean::<33>(&power);
                apply(&mut self.profile.factor, [&nearby], |factor, [nearby]| lesser(factor, LOCAL_CAP * nearby));
            }
            None => {}
        }
    }

    /// There are too few rows to pin the noise down, or to show whether it grows with the level as counting noise does.
    fn doubt_a_short_scan(&mut self) {
        let y = self.probes.grid.y;
        let bound = self.profile.factor[0] * (1.0 + 8.0 / y.len() as f64);
        let factor = if y.len() < VERY_SHORT { bound / 30.0 } else { bound };
        let usual =
            if self.profile.shape == Shape::Constant && bounds(y).0 > 0.0 { median_size(y) } else { f64::INFINITY };
        self.profile.factor.fill(factor);
        self.doubt = Some(zip_map([y, &self.profile.unit], |[y, unit]| (bound * (y / usual).max(1.0) - factor) * unit));
    }

    fn finish(self) -> Found {
        let (y, proportional) = (self.probes.grid.y, self.profile.shape == Shape::Proportional);
        let (mut weight, least) = match proportional {
            true => (quotient(&self.profile.factor, &self.stated.weight), (1e-14 * bounds(y).1).max(1e-100)),
            false => (self.profile.variance(), least_variance(y)),
        };
        apply(&mut weight, [], move |variance, []| 1.0 / variance.max(least));
        let is_smooth = !self.stated.has_size() && self.doubt.is_none() && self.probes.is_smooth();
        let corrected = self.doubt.is_none() && self.stated.from_sigma || self.stated.counts && proportional;
        let doubt = self.doubt.filter(|doubt| doubt.iter().any(|&doubt| doubt > 0.0));
        Found {
            weight,
            proportional,
            rescaled: corrected.then_some(self.size),
            correlation: self.correlation,
            doubt,
            is_smooth,
        }
    }
}
