//! The solver that is linear in the points.
//!
//! Along x, a Matérn or cosine term is a Markov process of up to three states, and a squared exponential or Gibbs
//! term sees a sliding window of white noise. Any sum of them is one chain of states, which a Kalman filter solves.
//! It factors the same matrix as the dense solver, so it too takes repeated x and rows without noise.

mod chain;
mod filter;
mod gradient;
mod moments;
mod readout;

use chain::{Chain, Motion};
use filter::Filter;
pub use readout::Readout;

use super::dense::DETERMINED;
use crate::error::{Error, Result};
use crate::prior::covariance::{Family, Markov, Model, Nodes, Sensitivity, Shape, Sites, Target, Term, Union};
use crate::progress::Progress;

/// The most that √sites × states² may be. The filter holds twice this many numbers.
const MOST_NUMBERS: usize = 1 << 25;

pub struct Sparse {
    filter: Filter,
}

/// The terms that have states, each with its component. Independent noise needs none.
fn hidden_terms(model: &Model) -> impl Iterator<Item = (Option<usize>, &Term)> {
    let signal = model.components.iter().enumerate().flat_map(|(i, part)| part.terms.iter().map(move |t| (Some(i), t)));
    signal.chain(model.noise.terms.iter().filter(|term| !matches!(term.shape, Shape::White)).map(|term| (None, term)))
}

fn motion(term: &Term, x: &[f64]) -> Option<Motion> {
    Markov::of(&term.shape).map(Motion::Markov).or_else(|| {
        let lengths = term.shape.gaussian_lengths(x)?;
        let nodes = Nodes::lay(x, &lengths, Nodes::SPACING, Nodes::CUT)?;
        Some(Motion::Window { spans: nodes.spans(&lengths, Nodes::CUT), nodes, lengths })
    })
}

fn fits(states: usize, sites: usize) -> bool {
    states.saturating_pow(2).saturating_mul(sites.isqrt()) <= MOST_NUMBERS
}

impl Sparse {
    /// How many states a model needs, whatever its free parameters. Fails with why it has no linear route.
    pub fn states(model: &Model) -> Result<usize, String> {
        if model.components.iter().any(|component| component.grid.is_some()) {
            return Err("a component with a grid of its own has no linear-time form".to_owned());
        }
        let states = hidden_terms(model).map(|(_, term)| match term.shape {
            Shape::Stationary { family: Family::SquaredExponential, .. } => Ok(Nodes::AT_A_POINT),
            _ => motion(term, &model.sites.x).map(|motion| motion.states()).ok_or_else(|| match term.shape {
                Shape::Gibbs(_) => format!("the length scale of {} varies too steeply for linear time", term.field),
                _ => format!("{} is of a kind with no linear-time form", term.field),
            }),
        });
        let states = states.sum::<Result<usize, String>>()?;
        fits(states, model.sites.count()).then_some(states).ok_or_else(too_many_states)
    }

    /// None if some rows are fixed by others.
    pub fn new(model: &Model, progress: &Progress) -> Result<Option<Self>> {
        Self::on(model, &model.sites, model.residual.to_vec(), model.noise_floor(), DETERMINED, progress)
    }

    /// The same, with further sites to report at.
    pub fn with_targets(model: &Model, union: &Union, progress: &Progress) -> Result<Option<Self>> {
        let (y, noise) = (union.spread(&model.residual, 0.0), union.spread(&model.noise_floor(), f64::INFINITY));
        // Data that passed alone must not now fail by a rounding.
        Self::on(model, &union.sites, y, noise, 0.0, progress)
    }

    fn on(
        model: &Model,
        sites: &Sites,
        y: Vec<f64>,
        noise: Vec<f64>,
        tolerance: f64,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let terms = hidden_terms(model).map(|(_, term)| Some((term.envelope(sites), motion(term, &sites.x)?)));
        let chain = terms.collect::<Option<Vec<_>>>().map(|terms| Chain::new(sites.x.clone(), terms));
        let chain = chain.filter(|chain| fits(chain.states, sites.count()));
        let chain = chain.ok_or_else(|| Error::too_large(format!("{}; use the dense solver", too_many_states())))?;
        Ok(Filter::run(chain, y, noise, tolerance, progress)?.map(|filter| Self { filter }))
    }

    /// rᵀG⁻¹r.
    pub fn chi2(&self) -> f64 {
        self.filter.chi2
    }

    pub fn log_evidence(&self) -> f64 {
        self.filter.log_evidence()
    }

    /// One for each of the model's terms.
    pub fn sensitivities(&self, model: &Model, progress: &Progress) -> Result<Vec<Sensitivity>> {
        let gradient = self.filter.gradient(progress)?;
        let mut blocks = gradient.by_envelope.into_iter().zip(gradient.by_length);
        let mut next_block = || {
            let (envelope, by_length) = blocks.next().expect("each hidden term has a block");
            Sensitivity { envelope, shape: [by_length.iter().sum(), 0.0, 0.0] }
        };
        let signal = model.components.iter().flat_map(|component| &component.terms);
        let mut sensitivities: Vec<Sensitivity> = signal.map(|_| next_block()).collect();
        sensitivities.extend(model.noise.terms.iter().map(|term| match term.shape {
            Shape::White => {
                let envelope = term.envelope(&model.sites).into_iter().zip(&gradient.by_noise);
                Sensitivity { envelope: envelope.map(|(sd, by)| 2.0 * sd * sd * by).collect(), shape: [0.0; 3] }
            }
            _ => next_block(),
        }));
        Ok(sensitivities)
    }

    /// The target at these of the solver's sites.
    pub fn read<'a>(&'a self, model: &'a Model, sites: &'a [usize], target: Target) -> Readout<'a> {
        let blocks = hidden_terms(model).enumerate().filter(|(_, (part, _))| part.is_some_and(|i| target.holds(i)));
        let blocks = blocks.map(|(block, (_, term))| (block, term)).collect();
        Readout { filter: &self.filter, blocks, reading: target.reading, sites }
    }
}

fn too_many_states() -> String {
    "the covariance has too many terms, or a length scale that varies too steeply, for linear time".to_owned()
}
