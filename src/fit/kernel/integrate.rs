//! The evidence with the free parameters integrated over their priors.
//!
//! This is incremental mixture importance sampling (Raftery and Bao, Biometrics 66, 2010). It works in z, the logit of
//! each parameter's prior quantile, where every prior is the logistic density. The mixture starts as the prior and a
//! bell on each peak, and gains a bell wherever a draw has the most weight.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::{ChiSquared, Distribution, Open01};

use super::curvature::Widths;
use super::{Landscape, Stop, maximise};
use crate::error::Result;
use crate::prior::covariance::Range;
use crate::progress::Progress;
use crate::random::{self, Stream};

/// Draws from each member of the mixture, and the least members.
const BATCH: usize = 100;
const LEAST_BATCHES: usize = 6;
/// Sampling stops at this error in ln evidence, or after this many batches, or fewer if they would take this long.
const WANTED_ERROR: f64 = 0.015;
const MOST_BATCHES: usize = 120;
const MOST_SECONDS: f64 = 60.0;
/// The bells are Student's t with this many degrees of freedom, so that their tails outlast the posterior's.
const FREEDOM: f64 = 5.0;
/// The prior's own sd in z. No bell is wider.
const WIDEST: f64 = 1.8;
/// Peaks lower than the highest by more than this get no bell.
const NEGLIGIBLE: f64 = 15.0;
/// Beyond this z, a quantile rounds to 0 or 1.
const FARTHEST: f64 = 30.0;

type Vector = DVector<f64>;

pub struct Integral {
    pub log_evidence: f64,
    /// Its standard error.
    pub error: f64,
    /// Whether the evidence could not be computed for some values, at which rows have too little noise.
    pub incomplete: bool,
}

struct Bell {
    centre: Vector,
    /// Its principal directions, as columns, and its scale along each.
    axes: DMatrix<f64>,
    scales: Vector,
}

struct Draw {
    z: Vector,
    log_posterior: f64,
    /// The summed densities of the mixture's members.
    proposal: f64,
}

fn logistic(z: f64) -> f64 {
    1.0 / (1.0 + (-z.clamp(-FARTHEST, FARTHEST)).exp())
}

fn log_prior(z: &[f64]) -> f64 {
    z.iter().map(|z| -z.abs() - 2.0 * (-z.abs()).exp().ln_1p()).sum()
}

impl Bell {
    fn draw(&self, stream: &mut Stream) -> Vector {
        let stretch = (FREEDOM / ChiSquared::new(FREEDOM).expect("it is positive").sample(stream)).sqrt();
        let normals = Vector::from(random::normals(stream, self.centre.len()));
        &self.centre + &self.axes * normals.component_mul(&self.scales) * stretch
    }

    fn density(&self, z: &Vector) -> f64 {
        let (size, square) =
            (z.len() as f64, self.axes.tr_mul(&(z - &self.centre)).component_div(&self.scales).norm_squared());
        let constant =
            libm::tgamma((FREEDOM + size) / 2.0) / libm::tgamma(FREEDOM / 2.0) / (FREEDOM * PI).powf(size / 2.0);
        constant / self.scales.product() * (1.0 + square / FREEDOM).powf(-(FREEDOM + size) / 2.0)
    }
}

impl Landscape {
    fn most_batches(&self) -> usize {
        ((MOST_SECONDS / (BATCH as f64 * self.route.seconds)) as usize).clamp(2 * LEAST_BATCHES, MOST_BATCHES)
    }

    /// Roughly how many seconds one core needs for [`Self::integrate`].
    pub fn integral_seconds(&self) -> f64 {
        let batches = (LEAST_BATCHES * self.free.len()).min(self.most_batches());
        self.fit_seconds() + (1 + BATCH * batches) as f64 * self.route.seconds
    }

    /// `ranges` are the priors of the free parameters.
    pub fn integrate(&self, ranges: &[Range], stream: &mut Stream, progress: &Progress) -> Result<Integral> {
        if ranges.is_empty() {
            return Ok(Integral { log_evidence: self.evidence(&[], progress)?, error: 0.0, incomplete: false });
        }
        let mut mixture = Mixture { landscape: self, ranges, progress, bells: Vec::new(), draws: Vec::new() };
        let unit = |stream: &mut Stream| stream.sample::<f64, _>(Open01);
        let from_prior = (0..BATCH).map(|_| Vector::from_fn(ranges.len(), |_, _| (1.0 / unit(stream) - 1.0).ln()));
        mixture.add_draws(from_prior.collect())?;
        for mode in mixture.modes()? {
            mixture.add_bell(mode, stream)?;
        }
        loop {
            let (integral, heaviest) = mixture.estimate();
            let batches = mixture.bells.len() + 1;
            let settled = batches >= LEAST_BATCHES && integral.error < WANTED_ERROR;
            if settled || batches >= self.most_batches() || !integral.log_evidence.is_finite() {
                return Ok(integral);
            }
            progress.reach((WANTED_ERROR / integral.error).powi(2).min(0.9))?;
            mixture.add_bell(heaviest, stream)?;
        }
    }
}

struct Mixture<'a> {
    landscape: &'a Landscape,
    ranges: &'a [Range],
    progress: &'a Progress,
    bells: Vec<Bell>,
    draws: Vec<Draw>,
}

impl Mixture<'_> {
    /// The parameters at z, and the slope of each in its quantile.
    fn values(&self, z: &[f64]) -> (Vec<f64>, Vec<f64>) {
        z.iter().zip(self.ranges).map(|(&z, range)| range.quantile(logistic(z))).unzip()
    }

    /// ln (evidence × prior) and its gradient in z.
    fn slope(&self, z: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (values, slopes) = self.values(z);
        let (evidence, by_log) = self.landscape.slope(&values, self.progress)?;
        let by_z = |(k, &z): (usize, &f64)| {
            by_log[k] / values[k] * slopes[k] * logistic(z) * logistic(-z) + 1.0 - 2.0 * logistic(z)
        };
        Ok((evidence + log_prior(z), z.iter().enumerate().map(by_z).collect()))
    }

    /// The posterior's peaks, climbed from those of the evidence and from the best draw.
    fn modes(&self) -> Result<Vec<Vector>> {
        let place = |(&value, range): (&f64, &Range)| {
            let halve = |z: f64, k: i32| z + 0.5_f64.powi(k) * 8.0 * (value - range.quantile(logistic(z)).0).signum();
            (1..40).fold(0.0, halve)
        };
        let peaks = self.landscape.peaks(&self.progress.part(0.0, 0.1))?;
        let mut starts: Vec<Vec<f64>> =
            peaks.iter().map(|peak| peak.iter().zip(self.ranges).map(place).collect()).collect();
        starts.push(self.estimate().1.data.into());
        let (bounds, stop) =
            (vec![(-FARTHEST, FARTHEST); self.ranges.len()], Stop { gradient: 0.02, rise: 1e-3, evaluations: 80 });
        let mut modes = self.landscape.each(&starts, |start| maximise(start, &bounds, stop, |z| self.slope(z)))?;
        modes.sort_by(|a, b| b.value.total_cmp(&a.value));
        let lowest = modes[0].value - NEGLIGIBLE;
        Ok(modes.into_iter().filter(|mode| mode.value > lowest).map(|mode| mode.point.into()).collect())
    }

    /// Adds a bell with the posterior's curvature at `centre`, and draws from it.
    fn add_bell(&mut self, centre: Vector, stream: &mut Stream) -> Result<()> {
        let Widths { axes, scales } = self.landscape.widths(centre.as_slice(), WIDEST, |z| self.slope(z))?;
        let bell = Bell { centre, axes, scales };
        self.draws.iter_mut().for_each(|draw| draw.proposal += bell.density(&draw.z));
        let places = (0..BATCH).map(|_| bell.draw(stream)).collect();
        self.bells.push(bell);
        self.add_draws(places)
    }

    fn add_draws(&mut self, places: Vec<Vector>) -> Result<()> {
        let draws = self.landscape.each(&places, |z| {
            let prior = log_prior(z.as_slice());
            let log_posterior = prior + self.landscape.evidence(&self.values(z.as_slice()).0, self.progress)?;
            let proposal = prior.exp() + self.bells.iter().map(|bell| bell.density(z)).sum::<f64>();
            Ok(Draw { z: z.clone(), log_posterior, proposal })
        })?;
        self.draws.extend(draws);
        Ok(())
    }

    /// The integral so far, and the place of the heaviest draw.
    fn estimate(&self) -> (Integral, Vector) {
        let logs =
            Vector::from_iterator(self.draws.len(), self.draws.iter().map(|d| d.log_posterior - d.proposal.ln()));
        let (heaviest, top) = logs.argmax();
        let weights = logs.map(|log| (log - top).exp());
        let integral = Integral {
            log_evidence: top + (weights.sum() / BATCH as f64).ln(),
            error: (weights.variance() / weights.len() as f64).sqrt() / weights.mean(),
            incomplete: self.draws[..BATCH].iter().any(|draw| draw.log_posterior == f64::NEG_INFINITY),
        };
        (integral, self.draws[heaviest].z.clone())
    }
}
