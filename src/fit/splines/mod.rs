//! Splines of degree 1 to 4 that find their own length scales, averaged with weights that vary along the scan.

mod likelihood;
mod resonance;
pub mod round;

use likelihood::{Link, State};
use round::{Learning, Spline};

use super::frame::{Frame, Moments};
use super::roots::roots;
use super::wiggles::{Response, SplineResponse};
use crate::error::Result;
use crate::linalg::band::{Band, Factor};
use crate::linalg::sequence::{interpolate, sum, window_sums};
use crate::linalg::simd::{exp, ln, zip_map};
use crate::prior::Reading;
use crate::prior::spline::Basis;
use crate::progress::Progress;

/// With fewer rows a quartic has nothing to smooth.
pub const LEAST_ROWS: usize = 6;

/// The first ℓ, in rows. From a longer one, weak narrow peaks are never found.
const FIRST_LENGTH: f64 = 3.0;
/// The first ℓ where most second differences stand above the noise. Fast fringes vanish otherwise.
const BUSY_LENGTH: f64 = 1.0 / 3.0;
/// Rows each way that decide whether a row is busy.
const BUSY_REACH: usize = 6;

/// How one degree is fitted.
struct Stage {
    learning: Learning,
    /// The fewest rounds. More follow while ℓ is still growing.
    rounds: usize,
    /// The factor on the ℓ that it starts from.
    shorten: f64,
}

/// The quadratic comes first. The cubic and the broken line start from its ℓ, and the quartic from the cubic's.
const QUADRATIC: Stage = Stage { learning: Learning::plain(0.45), rounds: 3, shorten: 1.0 };
const CUBIC: Stage = Stage { learning: Learning::plain(0.4), rounds: 1, shorten: 0.7 };
const QUARTIC: Stage = Stage { learning: Learning { resonant: true, ..Learning::plain(0.2) }, rounds: 1, shorten: 0.8 };
/// It is there for steps, so its ℓ may change abruptly, and is long between them.
const LINEAR: Stage = Stage { learning: Learning { credence: 0.7, ..Learning::plain(2.0) }, rounds: 2, shorten: 1.0 };
/// A stage goes on while its last round raised the mean ln ℓ by this much, for at most this many more rounds.
const GROWING: (f64, usize) = (0.7, 4);

/// Rows each way over which fits are compared. Fewer follow the signal's character more closely, and the noise too.
const WINDOW: f64 = 30.0;
/// What a degree of freedom must gain in deviance. The fits chose their own ℓ, so it is more than Akaike's 2.
const DOF_COST: f64 = 5.0;
/// The factor on a score in its weight's exponent. At ½ the weights would be likelihoods, and overconfident.
const SHARPNESS: f64 = 0.2;

/// Rows below which threads cost more than they save.
const PARALLEL_ROWS: usize = 1000;

pub struct Splines {
    /// The average at the scan's own rows.
    pub at_rows: Moments,
    /// The cubic's ln ℓ at each row.
    pub log_length: Vec<f64>,
    /// How much each row's fit follows the row itself.
    pub leverage: Vec<f64>,
    /// The cubic's.
    pub log_evidence: f64,
    link: Link,
    linear: Member<2>,
    quadratic: Member<3>,
    cubic: Member<4>,
    quartic: Member<5>,
    /// The cubic's posterior, whose draws shape the average's.
    cubic_factor: Factor<4>,
    /// Each degree's weight at each row.
    weights: [Vec<f64>; 4],
}

/// One degree's posterior.
struct Member<const Q: usize> {
    basis: Basis<Q>,
    coefficients: Vec<f64>,
    covariance: Band<Q>,
}

/// How one degree does at the scan's rows.
struct Verdict {
    moments: Moments,
    leverage: Vec<f64>,
    /// Deviance and the cost of freedom, summed over the window.
    score: Vec<f64>,
}

impl Splines {
    pub fn fit(frame: &Frame, progress: &Progress) -> Result<Self> {
        let link = Link::new(frame);
        let mut state = State::new(first_log_length(frame));
        let (spline, weight) = QUADRATIC.run::<3>(frame, link, &mut state, &progress.part(0.0, 0.5))?;
        let mut linear_state = state.clone();
        let low = || -> Result<_> {
            let quadratic = Member::judged(&spline, &weight, frame, link);
            drop((spline, weight));
            let (spline, weight) = LINEAR.run::<2>(frame, link, &mut linear_state, &progress.part(0.5, 0.6))?;
            Ok((Member::judged(&spline, &weight, frame, link), quadratic))
        };
        let high = || -> Result<_> {
            let (spline, weight) = CUBIC.run::<4>(frame, link, &mut state, &progress.part(0.5, 0.7))?;
            let occam = spline.log_occam_factor(if frame.counts { frame.range().ln_1p() } else { frame.range() });
            let log_length = state.log_length.clone();
            let cubic = Member::judged(&spline, &weight, frame, link);
            let factor = spline.into_factor();
            drop(weight);
            let (quartic, weight) = QUARTIC.run::<5>(frame, link, &mut state, &progress.part(0.7, 0.9))?;
            Ok((cubic, Member::judged(&quartic, &weight, frame, link), factor, log_length, occam))
        };
        let (high, low) = join(frame.rows() >= PARALLEL_ROWS, high, low);
        let ((linear, first), (quadratic, second)) = low?;
        let ((cubic, third), (quartic, fourth), cubic_factor, log_length, occam) = high?;

        let log_evidence = frame.log_likelihood(&third.moments.mean) + occam;
        let verdicts = [first, second, third, fourth];
        let weights = softmin(verdicts.each_ref().map(|verdict| &verdict.score[..]));
        let leverage = weighted_sum(&weights, verdicts.each_ref().map(|verdict| &verdict.leverage[..]));
        let at_rows = average(&weights, verdicts.map(|verdict| verdict.moments));
        Ok(Self {
            at_rows,
            log_length,
            leverage,
            log_evidence,
            link,
            linear,
            quadratic,
            cubic,
            quartic,
            cubic_factor,
            weights,
        })
    }

    pub fn effective_dof(&self) -> f64 {
        sum(&self.leverage)
    }

    /// The average at rising `u` inside the scan.
    pub fn moments(&self, frame: &Frame, u: &[f64], reading: Reading) -> Moments {
        if reading == Reading::Value && u == frame.u {
            return self.at_rows.clone();
        }
        let weights = self.weights.each_ref().map(|weights| interpolate(&frame.u, weights, u));
        let members = [
            self.linear.moments(u, reading, self.link),
            self.quadratic.moments(u, reading, self.link),
            self.cubic.moments(u, reading, self.link),
            self.quartic.moments(u, reading, self.link),
        ];
        average(&weights, members)
    }

    /// How the curve at `u` varies together.
    pub fn response(&self, u: &[f64], reading: Reading) -> impl Response + use<'_> {
        SplineResponse::new(&self.cubic.basis, &self.cubic_factor, &self.cubic.covariance, u, reading)
    }
}

fn join<A: Send, B: Send>(parallel: bool, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if parallel { rayon::join(a, b) } else { (a(), b()) }
}

impl Stage {
    fn run<const Q: usize>(
        &self,
        frame: &Frame,
        link: Link,
        state: &mut State,
        progress: &Progress,
    ) -> Result<(Spline<Q>, Vec<f64>)> {
        let shift = self.shorten.ln();
        state.log_length.iter_mut().for_each(|log| *log += shift);
        let mut done = 0;
        loop {
            let before = state.mean_log_length();
            let fitted = state.round(frame, link, self.learning);
            done += 1;
            progress.reach((done as f64 / self.rounds as f64).min(1.0))?;
            let growing = state.mean_log_length() - before > GROWING.0 && done < self.rounds + GROWING.1;
            if done >= self.rounds && !growing {
                return Ok(fitted);
            }
        }
    }
}

impl<const Q: usize> Member<Q> {
    fn judged(spline: &Spline<Q>, weight: &[f64], frame: &Frame, link: Link) -> (Self, Verdict) {
        let member = Self {
            covariance: spline.covariance(),
            basis: spline.basis.clone(),
            coefficients: spline.coefficients.clone(),
        };
        let variance = member.basis.variance(&member.covariance, &frame.u, Reading::Value);
        let leverage = zip_map([weight, &variance], |[weight, variance]| (weight * variance).min(1.0));
        let moments = member.linked(&frame.u, Reading::Value, variance, link);
        let cost =
            zip_map([&frame.deviance(&moments.mean), &leverage], |[deviance, leverage]| deviance + DOF_COST * leverage);
        (member, Verdict { moments, leverage, score: window_sums(&cost, WINDOW) })
    }

    fn moments(&self, u: &[f64], reading: Reading, link: Link) -> Moments {
        self.linked(u, reading, self.basis.variance(&self.covariance, u, reading), link)
    }

    /// The signal's moments, given the spline's own variance.
    fn linked(&self, u: &[f64], reading: Reading, variance: Vec<f64>, link: Link) -> Moments {
        let curve = |reading| self.basis.curve(&self.coefficients, u, reading);
        if !link.is_log() {
            return Moments { mean: curve(reading), variance };
        }
        let level = link.signal(curve(Reading::Value));
        let variance = zip_map([&level, &variance], |[level, variance]| level * level * variance);
        match reading {
            Reading::Value => Moments { mean: level, variance },
            Reading::Slope => {
                Moments { mean: zip_map([&level, &curve(reading)], |[level, slope]| level * slope), variance }
            }
        }
    }
}

fn first_log_length(frame: &Frame) -> Vec<f64> {
    let roots = frame.counts.then(|| roots(&frame.y, &frame.weight));
    let (z, weight) = roots.as_ref().map_or((&frame.y, &frame.weight), |(z, weight)| (z, weight));
    let variance = zip_map([weight], |[weight]| 1.0 / weight);
    let bends = zip_map([&z[2..], &z[1..], z, &variance[2..], &variance[1..], &variance], |[a, b, c, va, vb, vc]| {
        f64::from((a - 2.0 * b + c).powi(2) > 3.0 * (va + 4.0 * vb + vc))
    });
    let mut before = vec![0_u32; bends.len() + 1];
    for (i, bend) in bends.iter().enumerate() {
        before[i + 1] = before[i] + *bend as u32;
    }
    let lengths: Vec<f64> = (0..frame.rows())
        .map(|row| {
            let (from, to) = (row.saturating_sub(BUSY_REACH + 1), bends.len().min(row + BUSY_REACH));
            if 2 * (before[to] - before[from]) as usize > to - from { BUSY_LENGTH } else { FIRST_LENGTH }
        })
        .collect();
    zip_map(
        [&lengths, &frame.spacing],
        #[inline(always)]
        |[length, spacing]| ln(length * spacing),
    )
}

/// Weights that sum to 1 in each row, and fall with the score.
fn softmin(scores: [&[f64]; 4]) -> [Vec<f64>; 4] {
    let best = zip_map(scores, |[a, b, c, d]| a.min(b).min(c.min(d)));
    let odds = scores.map(|score| {
        zip_map(
            [score, &best],
            #[inline(always)]
            |[score, best]| exp(SHARPNESS * (best - score)),
        )
    });
    let share = zip_map(odds.each_ref().map(|odds| &odds[..]), |[a, b, c, d]| 1.0 / (a + b + c + d));
    odds.map(|odds| zip_map([&odds, &share], |[odds, share]| odds * share))
}

fn weighted_sum([wa, wb, wc, wd]: &[Vec<f64>; 4], [a, b, c, d]: [&[f64]; 4]) -> Vec<f64> {
    zip_map([wa, wb, wc, wd, a, b, c, d], |[wa, wb, wc, wd, a, b, c, d]| wa * a + wb * b + wc * c + wd * d)
}

/// The mixture's moments: its variance includes that between the members.
fn average(weights: &[Vec<f64>; 4], members: [Moments; 4]) -> Moments {
    let mean = weighted_sum(weights, members.each_ref().map(|member| &member.mean[..]));
    let squares = members.map(|member| {
        zip_map([&member.variance, &member.mean, &mean], |[variance, own, mean]| variance + (own - mean).powi(2))
    });
    Moments { variance: weighted_sum(weights, squares.each_ref().map(|squares| &squares[..])), mean }
}
