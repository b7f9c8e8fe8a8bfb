//! The Gaussian stand-ins for the likelihood that successive rounds fit.

use super::round::{Learning, Spline, Target};
use crate::fit::frame::Frame;
use crate::fit::roots::roots;
use crate::linalg::sequence::{bounds, sum};
use crate::linalg::simd::{exp, ln, zip_map};

/// Rounds on square roots before the Poisson likelihood takes over. Linearising it at raw counts near 0 blows up.
const ROOT_ROUNDS: usize = 2;
/// The least signal, in counts a row, at which the Poisson likelihood is linearised.
const LEAST_COUNTS: f64 = 1e-3;

/// What one round hands to the next.
#[derive(Clone)]
pub struct State {
    /// ln ℓ at each row.
    pub log_length: Vec<f64>,
    /// The signal at each row. Only counts need it, and it is empty before the first round.
    signal: Vec<f64>,
    rounds: usize,
}

/// From a spline to the signal: the identity, or for counts an exponential that stays near the data's range.
#[derive(Clone, Copy)]
pub struct Link {
    highest_log: Option<f64>,
}

impl Link {
    pub fn new(frame: &Frame) -> Self {
        Self { highest_log: frame.counts.then(|| (2.0 * bounds(&frame.y).1 + 1.0).ln()) }
    }

    pub fn is_log(self) -> bool {
        self.highest_log.is_some()
    }

    pub fn signal(self, spline: Vec<f64>) -> Vec<f64> {
        match self.highest_log {
            Some(highest) => zip_map(
                [&spline],
                #[inline(always)]
                |[log]| exp(log.max(-30.0).min(highest)),
            ),
            None => spline,
        }
    }
}

impl State {
    pub fn new(log_length: Vec<f64>) -> Self {
        Self { log_length, signal: Vec::new(), rounds: 0 }
    }

    pub fn mean_log_length(&self) -> f64 {
        sum(&self.log_length) / self.log_length.len() as f64
    }

    /// Runs a round. Gives the spline, and the weights that it was fitted with.
    pub fn round<const Q: usize>(&mut self, frame: &Frame, link: Link, learning: Learning) -> (Spline<Q>, Vec<f64>) {
        let Frame { u, spacing, y, weight: w, .. } = frame;
        let mut fit =
            |z: &[f64], weight: &[f64]| Spline::fit(Target { u, spacing, z, weight }, &mut self.log_length, learning);
        self.rounds += 1;
        if !frame.counts {
            return (fit(y, w), w.clone());
        }
        if self.rounds <= ROOT_ROUNDS {
            let (z, weight) = roots(y, w);
            let spline = fit(&z, &weight);
            if self.rounds == ROOT_ROUNDS {
                // The mean root's square is too high by ⅛ of a count, and by more near 0.
                self.signal = zip_map(
                    [&spline.curve(u), w],
                    #[inline(always)]
                    |[root, w]| {
                        let counts = root * root * w - 0.125;
                        (counts - 0.2 * exp(-counts)).max(0.03) / w
                    },
                );
            }
            return (spline, weight);
        }
        // From above, a round gains only a factor e, so linearise within 6 sd of the data.
        let counts = zip_map([&self.signal, y, w], |[signal, y, w]| {
            (signal * w).min(y * w + 6.0 * (y * w).sqrt() + 18.0).max(LEAST_COUNTS)
        });
        let z = zip_map(
            [&counts, y, w],
            #[inline(always)]
            |[counts, y, w]| ln(counts / w) + (y * w - counts).min(5.0 * counts + 1.0) / counts,
        );
        let spline = fit(&z, &counts);
        self.signal = link.signal(spline.curve(u));
        (spline, counts)
    }
}
