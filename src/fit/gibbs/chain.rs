//! A Markov chain on the parameters θ and t = ln τ².
//!
//! The pair is a funnel: a small τ pinches the differences of ln ℓ together. So each sweep moves θ given t by
//! Hamiltonian steps, draws t given θ, and then moves t with θ carried along, which is what leaves the funnel's neck.

use rand::RngExt;
use rand_distr::Gamma;

use super::curvature::{Curvature, Metric};
use super::layout::{Layout, Terms};
use crate::random::{self, Stream};

/// The length of a trajectory, in posterior sd. A quarter turn would do for a Gaussian, but some directions are softer.
const TRAJECTORY: f64 = 2.2;
const MOST_LEAPS: usize = 10;
/// The shares of proposals that tuning aims to have accepted.
const LEAP_ACCEPTANCE: f64 = 0.72;
const CARRY_ACCEPTANCE: f64 = 0.44;
/// Moves of t with θ carried along, in each sweep. Each costs as much as a leap.
const CARRIES: usize = 3;
/// How far t may go from the centre of its prior, which leaves out a few millionths of it.
const RANGE: f64 = 25.0;

/// The posterior, and a Gaussian that is near it at every t.
pub struct Target<'a> {
    pub layout: Layout<'a>,
    curvature: Curvature,
    /// The Gaussian's mean times its precision, which does not depend on t.
    pull: Vec<f64>,
    /// τ is half-Cauchy, and this is the logarithm of its scale squared.
    prior_centre: f64,
}

impl<'a> Target<'a> {
    /// At this t, the Gaussian is centred on the layout's own θ.
    pub fn new(layout: Layout<'a>, t: f64, prior_centre: f64) -> Option<Self> {
        let layout = layout.normalised();
        let curvature = Curvature::measure(&layout, &layout.start)?;
        Some(Self { pull: curvature.metric(t.exp())?.times(&layout.start), layout, curvature, prior_centre })
    }

    /// The differences between knots, each of which brings a factor 1/τ to the prior's normalisation.
    fn freedom(&self) -> f64 {
        (self.layout.knots.x.len() - 1) as f64
    }

    fn log_hyperprior(&self, t: f64) -> f64 {
        let away = t - self.prior_centre;
        if away.abs() < RANGE { -(away / 2.0).cosh().ln() } else { f64::NEG_INFINITY }
    }

    fn log_density(&self, terms: &Terms, t: f64) -> f64 {
        terms.value(t.exp()) - self.freedom() * t / 2.0 + self.log_hyperprior(t)
    }

    fn gaussian(&self, t: f64) -> Option<(Vec<f64>, Metric)> {
        let (mut mean, metric) = (self.pull.clone(), self.curvature.metric(t.exp())?);
        metric.factor.solve(&mut mean);
        Some((mean, metric))
    }
}

#[derive(Clone)]
pub struct State {
    pub theta: Vec<f64>,
    pub t: f64,
    terms: Terms,
}

pub struct Chain<'a> {
    target: &'a Target<'a>,
    state: State,
    stream: Stream,
    /// The lengths of a leap and of a move in t.
    leap: f64,
    stride: f64,
    /// Of the evidence, so far.
    pub evaluations: usize,
}

impl<'a> Chain<'a> {
    /// Starts at a draw from the Gaussian for this t, or nearer to the layout's θ if that cannot be solved for.
    pub fn new(target: &'a Target<'a>, t: f64, mut stream: Stream) -> Option<Self> {
        let (mean, metric) = target.gaussian(t)?;
        let drawn = metric.displace(&mean, &random::normals(&mut stream, mean.len()));
        let leap = (mean.len() as f64).powf(-0.25);
        let starts = [drawn, mean, target.layout.start.clone()].into_iter();
        let state = starts.filter_map(|theta| Some(State { terms: target.layout.terms(&theta)?, theta, t })).next()?;
        Some(Self { target, state, stream, leap, stride: 2.0 * leap, evaluations: 0 })
    }

    /// `tuning` is how fast the step lengths adapt. It must be 0 for a draw that is kept.
    pub fn sweep(&mut self, tuning: f64) -> State {
        let proposal = self.trajectory();
        self.leap *= (tuning * (self.judge(proposal) - LEAP_ACCEPTANCE)).exp();
        self.draw_tolerance();
        for _ in 0..CARRIES {
            let proposal = self.carry();
            self.stride *= (tuning * (self.judge(proposal) - CARRY_ACCEPTANCE)).exp();
        }
        self.state.clone()
    }

    /// Metropolis's rule, for a state and its log acceptance ratio. Gives the chance that it had.
    fn judge(&mut self, proposal: Option<(State, f64)>) -> f64 {
        let Some((state, log_ratio)) = proposal.filter(|(_, log_ratio)| !log_ratio.is_nan()) else { return 0.0 };
        let chance = log_ratio.min(0.0).exp();
        if self.stream.random::<f64>() < chance {
            self.state = state;
        }
        chance
    }

    fn state_at(&mut self, theta: Vec<f64>, t: f64) -> Option<State> {
        self.evaluations += 1;
        Some(State { terms: self.target.layout.terms(&theta)?, theta, t })
    }

    fn trajectory(&mut self) -> Option<(State, f64)> {
        let tolerance = self.state.t.exp();
        let metric = self.target.curvature.metric(tolerance)?;
        let step = self.leap.min(TRAJECTORY) * self.stream.random_range(0.7..1.3);
        let energy = |state: &State, momentum: &[f64]| {
            momentum.iter().map(|p| p * p).sum::<f64>() / 2.0 - state.terms.value(tolerance)
        };
        let kick = |state: &State, momentum: &mut [f64]| {
            let force = metric.whiten(state.terms.gradient(tolerance));
            momentum.iter_mut().zip(force).for_each(|(p, force)| *p += step / 2.0 * force);
        };
        let (mut state, mut momentum) = (self.state.clone(), random::normals(&mut self.stream, self.state.theta.len()));
        let before = energy(&state, &momentum);
        for _ in 0..((TRAJECTORY / self.leap).ceil() as usize).min(MOST_LEAPS) {
            kick(&state, &mut momentum);
            let drift: Vec<f64> = momentum.iter().map(|p| step * p).collect();
            state = self.state_at(metric.displace(&state.theta, &drift), state.t)?;
            kick(&state, &mut momentum);
        }
        let after = energy(&state, &momentum);
        Some((state, before - after))
    }

    /// Given θ, 1/τ² is gamma distributed but for the hyperprior.
    fn draw_tolerance(&mut self) {
        let Ok(gamma) = Gamma::new(self.target.freedom() / 2.0, 1.0) else { return };
        let t = (self.state.terms.hypocrisy / self.stream.sample::<f64, _>(gamma)).ln();
        let log_ratio = self.target.log_hyperprior(t) - self.target.log_hyperprior(self.state.t);
        self.judge(Some((State { t, ..self.state.clone() }, log_ratio)));
    }

    /// A new t, with θ at the same place in the Gaussian for it.
    fn carry(&mut self) -> Option<(State, f64)> {
        // Steps of about one length waste less than normal ones, most of which are short.
        let length = self.stride * self.stream.random_range(0.5..1.5);
        let t = self.state.t + if self.stream.random() { length } else { -length };
        let ((mean, metric), (new_mean, new_metric)) = (self.target.gaussian(self.state.t)?, self.target.gaussian(t)?);
        let offset: Vec<f64> = self.state.theta.iter().zip(mean).map(|(theta, mean)| theta - mean).collect();
        let state = self.state_at(new_metric.displace(&new_mean, &metric.whiten(metric.times(&offset))), t)?;
        let jacobian = (metric.factor.ln_determinant() - new_metric.factor.ln_determinant()) / 2.0;
        let gain = self.target.log_density(&state.terms, t) - self.target.log_density(&self.state.terms, self.state.t);
        Some((state, gain + jacobian))
    }
}
