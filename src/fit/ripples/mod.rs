//! Oscillations too faint for the splines, which judge each stretch by itself, but clear over many periods.
//!
//! They show as a line in the residuals' spectrogram, which gives a phase φ(u). Each is then a cos φ + b sin φ, with
//! splines for a and b.

mod track;

use std::f64::consts::{FRAC_PI_2, TAU};

use track::Track;

use super::frame::{Frame, Moments};
use super::splines::LEAST_ROWS;
use super::splines::round::{Learning, Spline, Target};
use super::wiggles::{Part, Response, SplineResponse};
use crate::linalg::band::Band;
use crate::linalg::simd::zip_map;
use crate::prior::Reading;

const MOST_RIPPLES: usize = 4;
/// The amplitudes are measured in blocks of this many periods, and smoothed in this many rounds.
const BLOCK_PERIODS: f64 = 2.0;
const ROUNDS: usize = 4;
/// How much an amplitude's ln ℓ may change over one ℓ.
const TOLERANCE: f64 = 0.45;

/// One of a ripple's two terms: an amplitude times cos(φ − lag).
struct Wave {
    track: Track,
    lag: f64,
    amplitude: Spline<3>,
    covariance: Band<3>,
}

#[derive(Default)]
pub struct Ripples(Vec<Wave>);

impl Ripples {
    /// In what the `fit` at the rows leaves.
    pub fn find(frame: &Frame, fit: &[f64]) -> Self {
        let (weight, mut ripples) = (frame.precision(fit), Self::default());
        let mut residuals = zip_map([&frame.y, fit], |[y, fit]| y - fit);
        for _ in 0..MOST_RIPPLES {
            let scores = zip_map([&residuals, &weight], |[residual, weight]| residual * weight.sqrt());
            let track = Track::clearest(&frame.u, &scores);
            let Some(waves) = track.and_then(|track| fit_waves(&frame.u, &residuals, &weight, &track)) else { break };
            for wave in waves {
                let curve = wave.response(&frame.u, Reading::Value).curve(&wave.amplitude.coefficients);
                residuals = zip_map([&residuals, &curve], |[residual, wave]| residual - wave);
                ripples.0.push(wave);
            }
        }
        ripples
    }

    pub fn add_to(&self, moments: &mut Moments, u: &[f64], reading: Reading) {
        for wave in &self.0 {
            let response = wave.response(u, reading);
            moments.mean = zip_map([&moments.mean, &response.curve(&wave.amplitude.coefficients)], |[a, b]| a + b);
            moments.variance = zip_map([&moments.variance, &response.variance()], |[a, b]| a + b);
        }
    }

    /// What their draws at `u` are made of.
    pub fn parts(&self, u: &[f64], reading: Reading) -> Vec<Part<'_>> {
        let responses = self.0.iter().map(|wave| wave.response(u, reading));
        responses
            .map(|response| (response.variance(), response))
            .map(|(own, response)| (Box::new(response) as _, own))
            .collect()
    }

    pub fn effective_dof(&self) -> f64 {
        self.0.iter().map(|wave| wave.amplitude.effective_dof()).sum()
    }
}

impl Wave {
    /// The amplitude's own slope is small beside the wave's, and is left out.
    fn response(&self, u: &[f64], reading: Reading) -> SplineResponse<'_, 3> {
        let phase = self.track.phase(u);
        let carrier = phase.iter().zip(self.track.frequency(u)).map(|(phase, frequency)| match reading {
            Reading::Value => (phase - self.lag).cos(),
            Reading::Slope => -frequency * (phase - self.lag).sin(),
        });
        let Spline { basis, factor, .. } = &self.amplitude;
        // Beyond the outer blocks the amplitude stays level.
        let (first, last) = (basis.knots()[0], basis.knots()[basis.knots().len() - 1]);
        let inside = zip_map([u], |[u]| u.max(first).min(last));
        SplineResponse::new(basis, factor, &self.covariance, &inside, Reading::Value).times(carrier)
    }
}

/// None if the scan holds too few periods.
fn fit_waves(u: &[f64], residuals: &[f64], weight: &[f64], track: &Track) -> Option<[Wave; 2]> {
    let (phase, block, mut first) = (track.phase(u), BLOCK_PERIODS * TAU, 0);
    let (mut middles, mut sizes, mut precisions) = (Vec::new(), [Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for members in phase.chunk_by(|a, b| (a / block).floor() == (b / block).floor()) {
        let rows = first..first + members.len();
        first = rows.end;
        // The normal equations of a cosine and a sine.
        let [mut cc, mut cs, mut ss, mut cy, mut sy] = [0.0; 5];
        for row in rows.clone() {
            let ((sin, cos), w, y) = (phase[row].sin_cos(), weight[row], residuals[row]);
            [cc, cs, ss] = [cc + w * cos * cos, cs + w * cos * sin, ss + w * sin * sin];
            [cy, sy] = [cy + w * cos * y, sy + w * sin * y];
        }
        let determinant = cc * ss - cs * cs;
        if determinant > 0.1 * (cc + ss).powi(2) {
            middles.push(u[rows.start].midpoint(u[rows.end - 1]));
            for (term, (size, other)) in [(ss * cy - cs * sy, ss), (cc * sy - cs * cy, cc)].into_iter().enumerate() {
                sizes[term].push(size / determinant);
                precisions[term].push(determinant / other);
            }
        }
    }
    if middles.len() < LEAST_ROWS {
        return None;
    }
    let spacing = zip_map([&track.frequency(&middles)], |[frequency]| block / frequency);
    let wave = |term: usize| {
        let target = Target { u: &middles, spacing: &spacing, z: &sizes[term], weight: &precisions[term] };
        let mut log_length = zip_map([&spacing], |[spacing]| spacing.ln());
        let rounds = (0..ROUNDS).map(|_| Spline::fit(target, &mut log_length, Learning::plain(TOLERANCE)));
        let amplitude = rounds.last().expect("there is a round");
        Wave { track: track.clone(), lag: term as f64 * FRAC_PI_2, covariance: amplitude.covariance(), amplitude }
    };
    Some([0, 1].map(wave))
}
