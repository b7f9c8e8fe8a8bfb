//! A solved model at the sites of one report: posteriors of its components, and joint draws of them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use super::Solved;
use super::solved::{Factor, too_little_noise};
use crate::error::{Error, Result};
use crate::limits::DENSE_POINTS;
use crate::linalg::dense::within_budget;
use crate::posterior::dense::Dense;
use crate::posterior::sparse::{Readout, Sparse};
use crate::posterior::{Link, Posterior, Scatter};
use crate::prior::Reading;
use crate::prior::covariance::{Component, Map, Sampler, Sites, Target, Union};
use crate::progress::Progress;
use crate::random::{self, Stream};

/// Numbers drawn at a time, which bounds memory when the data are many and the report is short.
const NUMBERS_AT_A_TIME: usize = 1 << 23;

pub struct View<'a> {
    solved: &'a Solved,
    sites: Sites,
    union: Union,
    /// The sparse solver on the union, if that has more sites than the data.
    widened: Option<Sparse>,
    /// For each of the model's parts, one for each term.
    samplers: OnceLock<Vec<Vec<Sampler>>>,
}

struct Deviations<'a> {
    view: Arc<View<'a>>,
    target: Target,
}

impl<'a> View<'a> {
    /// The sites must rise in x.
    pub fn new(solved: &'a Solved, sites: Sites, progress: &Progress) -> Result<Arc<Self>> {
        let union = solved.model.sites.union(&sites);
        let widened = match solved.factor {
            Factor::Sparse(_) if union.sites.count() > union.data.len() => {
                Some(Sparse::with_targets(&solved.model, &union, progress)?.ok_or_else(too_little_noise)?)
            }
            _ => None,
        };
        Ok(Arc::new(Self { solved, sites, union, widened, samplers: OnceLock::new() }))
    }

    /// Under a prior mean of zero. With one seed, draw k of every target comes from one joint draw.
    pub fn posterior(self: &Arc<Self>, target: Target, progress: &Progress) -> Result<Posterior<'a>> {
        let (centre, variance) = match &self.solved.factor {
            Factor::Dense(dense) => dense.moments(&self.sites, &self.union.data_of_targets(), target, progress)?,
            Factor::Sparse(sparse) => self.readout(sparse, target).moments(progress)?,
        };
        let spread = variance.into_iter().map(|variance| variance.max(0.0).sqrt()).collect();
        Ok(Posterior {
            centre,
            spread,
            link: Link::Identity,
            scatter: Box::new(Deviations { view: self.clone(), target }),
        })
    }

    fn readout<'b>(&'b self, sparse: &'b Sparse, target: Target) -> Readout<'b> {
        self.widened.as_ref().unwrap_or(sparse).read(&self.solved.model, &self.union.targets, target)
    }

    /// For when the noise is so small that the sparse solver's rounding would spoil a covariance.
    fn dense_covariance(&self, target: Target, progress: &Progress) -> Result<DMatrix<f64>> {
        let (model, rows) = (&self.solved.model, self.union.data.len());
        if rows > DENSE_POINTS {
            let detail = format!(
                "the noise is so small beside the signal that a covariance needs the dense route, which takes \
                 {DENSE_POINTS} points; take `covariance` out of `include`, or ask for samples"
            );
            return Err(Error::too_large(detail).at("include"));
        }
        within_budget(rows * rows, progress, || {
            Dense::allowing_redundancy(model, progress)?.covariance(&self.sites, target, progress)
        })
    }

    fn samplers(&self, progress: &Progress) -> Result<&[Vec<Sampler>]> {
        if let Some(samplers) = self.samplers.get() {
            return Ok(samplers);
        }
        let model = &self.solved.model;
        let at = |part: &Component, sites: &Sites| -> Result<Vec<Sampler>> {
            let sites = part.own_sites(sites);
            part.terms.iter().map(|term| Sampler::new(term, &sites, progress)).collect()
        };
        let components = model.components.iter().map(|component| at(component, &self.union.sites));
        let samplers = components.chain([at(&model.noise, &model.sites)]).collect::<Result<_>>()?;
        Ok(self.samplers.get_or_init(|| samplers))
    }

    /// A draw from the prior, less the posterior mean that its own mock data give (Hoffman and Ribak's method).
    fn deviations(&self, target: Target, streams: &mut [Stream], progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let (model, samplers, union) = (&self.solved.model, self.samplers(progress)?, &self.union);
        let mut mocks = Sampler::draw(&samplers[model.components.len()], union.data.len(), streams);
        let mut truths = vec![vec![0.0; target.count(model, &self.sites)]; streams.len()];
        for (index, (component, samplers)) in model.components.iter().zip(samplers).enumerate() {
            progress.check()?;
            let to_data = component.map_to(&model.sites, &union.data);
            let to_target = match (&component.grid, target.component) {
                _ if !target.holds(index) => None,
                (Some(_), Some(_)) => Some(Map::Same),
                _ => Some(component.map_to(&self.sites, &union.targets)),
            };
            let fields = Sampler::draw(samplers, component.own_sites(&union.sites).count(), streams);
            for ((field, mock), truth) in fields.iter().zip(&mut mocks).zip(&mut truths) {
                to_data.add(field, mock);
                to_target.iter().for_each(|map| map.add(field, truth));
            }
        }
        let means = match &self.solved.factor {
            Factor::Dense(dense) => dense.means(&self.sites, target, &mocks, progress)?,
            Factor::Sparse(sparse) => {
                let mocks = mocks.into_iter().map(|mock| union.spread(&mock, 0.0)).collect();
                self.readout(sparse, target).means(mocks, progress)?
            }
        };
        for (truth, mean) in truths.iter_mut().zip(means) {
            truth.iter_mut().zip(mean).for_each(|(truth, mean)| *truth -= mean);
        }
        Ok(truths)
    }
}

impl Scatter for Deviations<'_> {
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let mut streams: Vec<Stream> = draws.map(|draw| random::stream(seed, draw)).collect();
        if self.target.reading == Reading::Slope {
            // The samplers give values only.
            return Ok(Sampler::colour(&Sampler::root(self.covariance(progress)?, progress)?, &mut streams));
        }
        let mut deviations = Vec::new();
        for streams in streams.chunks_mut((NUMBERS_AT_A_TIME / self.view.union.sites.count()).max(1)) {
            deviations.extend(self.view.deviations(self.target, streams, progress)?);
        }
        Ok(deviations)
    }

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let Self { view, target } = self;
        if target.count(&view.solved.model, &view.sites) > DENSE_POINTS {
            return Err(Error::too_large(format!(
                "a covariance may have {DENSE_POINTS} points; choose some with `at`"
            )));
        }
        match &view.solved.factor {
            Factor::Dense(dense) => dense.covariance(&view.sites, *target, progress),
            Factor::Sparse(sparse) => match view.readout(sparse, *target).covariance(progress)? {
                Some(covariance) => Ok(covariance),
                None => view.dense_covariance(*target, progress),
            },
        }
    }
}
