//! The evidence's derivatives, gathered on the way back.

use std::ops::Range;

use pulp::Simd;

use super::chain::{Block, Chain, Mix, Motion};
use super::filter::{Filter, Step, Visitor, multiply};
use crate::error::Result;
use crate::linalg::lanes::{axpy, dot};
use crate::prior::covariance::Markov;
use crate::progress::Progress;

/// Derivatives of ln evidence, each with a value for every site.
pub struct Gradient {
    /// For each block, in the ln of its envelope.
    pub by_envelope: Vec<Vec<f64>>,
    /// For each block, in the ln of its length scale: at that site for a window, and on the way to it otherwise.
    pub by_length: Vec<Vec<f64>>,
    /// In the noise's variance.
    pub by_noise: Vec<f64>,
}

struct Gatherer<'a> {
    chain: &'a Chain,
    gradient: Gradient,
    /// The loadings' derivatives in ln ℓ, through the segment.
    stretches: Vec<f64>,
    push: Vec<f64>,
    by_loading: Vec<f64>,
}

impl Filter {
    pub fn gradient(&self, progress: &Progress) -> Result<Gradient> {
        let (chain, by_noise) = (&self.chain, vec![0.0; self.chain.x.len()]);
        let by_block = vec![by_noise.clone(); chain.blocks.len()];
        let gradient = Gradient { by_envelope: by_block.clone(), by_length: by_block, by_noise };
        let vector = vec![0.0; chain.stride];
        let mut gatherer =
            Gatherer { chain, gradient, stretches: Vec::new(), push: vector.clone(), by_loading: vector };
        self.smooth(&mut gatherer, progress)?;
        Ok(gatherer.gradient)
    }
}

impl Visitor for Gatherer<'_> {
    fn prepare(&mut self, sites: Range<usize>) {
        let stretch = Mix { by_length: 1.0, ..Mix::default() };
        self.stretches.resize(sites.len() * self.chain.stride, 0.0);
        for block in &self.chain.blocks {
            block.load(sites.clone(), |_| stretch, self.chain.stride, &mut self.stretches);
        }
    }

    /// With α the weight and g the inverse, the derivative in h is αm + P(αλ − gh + Λk), and in the noise (α² − g)/2.
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, step: Step) {
        self.push.copy_from_slice(step.echo);
        axpy(simd, &mut self.push, step.weight, step.pull);
        axpy(simd, &mut self.push, -step.inverse, step.loading);
        multiply(simd, step.covariance, &self.push, &mut self.by_loading);
        axpy(simd, &mut self.by_loading, step.weight, step.mean);
        self.gradient.by_noise[step.site] = (step.weight * step.weight - step.inverse) / 2.0;
        let stretch = &self.stretches[step.index * self.chain.stride..];
        for (index, block) in self.chain.blocks.iter().enumerate() {
            let by_loading = &self.by_loading[block.states.clone()];
            self.gradient.by_envelope[index][step.site] = dot(simd, by_loading, &step.loading[block.states.start..]);
            self.gradient.by_length[index][step.site] = match &block.motion {
                Motion::Window { .. } => dot(simd, by_loading, &stretch[block.states.start..]),
                Motion::Markov(process) => {
                    -process.distance(&self.chain.x, step.site) * by_distance(simd, block, process, &step)
                }
            };
        }
    }
}

/// The derivative in the step z to a site. With drift F and stationary covariance Π, dm/dz = Fm and
/// dP/dz = F(P − Π) + (P − Π)Fᵀ, while the evidence's derivatives in m and P are λ and (λλᵀ − Λ)/2.
#[inline(always)]
fn by_distance<S: Simd>(simd: S, block: &Block, process: &Markov, step: &Step) -> f64 {
    let (start, stride, mut total) = (block.states.start, step.pull.len(), 0.0);
    for (j, b) in block.states.clone().enumerate() {
        let spread = &step.covariance[b * stride..][..stride];
        let posterior_mean = step.mean[b] + dot(simd, spread, step.pull);
        for (i, a) in block.states.clone().enumerate() {
            let information = &step.information[a * stride..][..stride];
            let mut sum = step.pull[a] * posterior_mean - dot(simd, information, spread);
            for k in 0..process.states {
                sum -= (step.pull[a] * step.pull[start + k] - information[start + k]) * process.stationary[(j, k)];
            }
            total += process.drift[(i, j)] * sum;
        }
    }
    total
}
