//! The posterior of a product tᵀz of the states, with a vector t for each site.

use std::ops::Range;

use pulp::Simd;
use rayon::prelude::*;

use super::chain::{Chain, Mix, Way};
use super::filter::{Filter, Tape, multiply};
use crate::error::Result;
use crate::linalg::lanes::{axpy, dot, with_simd};
use crate::prior::Reading;
use crate::prior::covariance::Term;
use crate::progress::Progress;

/// The least draws that repay a thread for one segment.
const THREADED_DRAWS: usize = 4;

pub struct Readout<'a> {
    pub filter: &'a Filter,
    /// The blocks that are summed, each with its term.
    pub blocks: Vec<(usize, &'a Term)>,
    pub reading: Reading,
    /// The sites that are reported, rising.
    pub sites: &'a [usize],
}

impl Readout<'_> {
    /// The vectors t for a range of sites.
    pub(super) fn load(&self, sites: Range<usize>, out: &mut Vec<f64>) {
        let chain = &self.filter.chain;
        out.resize(sites.len() * chain.stride, 0.0);
        for &(block, term) in &self.blocks {
            let mix = |site: usize| match (self.reading, chain.x[site]) {
                (Reading::Value, _) => Mix::VALUE,
                (Reading::Slope, x) => {
                    Mix { value: term.envelope_log_slope(x), by_x: 1.0, by_length: term.shape.length_log_slope(x) }
                }
            };
            chain.blocks[block].load(sites.clone(), mix, chain.stride, out);
        }
    }

    /// The mean, had each of `data` been measured. Each has a value for every site of the chain.
    pub fn means(&self, data: Vec<Vec<f64>>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let (chain, mut tape, mut vectors) = (&self.filter.chain, Tape::default(), Vec::new());
        let start = |y: Vec<f64>| Rerun { state: vec![0.0; chain.stride], mean: vec![0.0; y.len()], y };
        let mut reruns: Vec<Rerun> = data.into_iter().map(start).collect();
        for index in 0..self.filter.segments() {
            progress.check()?;
            self.filter.replay(index, &mut tape);
            self.load(tape.sites.clone(), &mut vectors);
            let each = reruns.par_iter_mut().with_min_len(THREADED_DRAWS);
            each.for_each(|rerun| with_simd!(|simd| rerun.advance(simd, chain, &tape, &vectors)));
        }
        reruns.iter_mut().for_each(|rerun| rerun.state.fill(0.0));
        for index in (0..self.filter.segments()).rev() {
            progress.check()?;
            self.filter.replay(index, &mut tape);
            self.load(tape.sites.clone(), &mut vectors);
            let mut spreads = vec![0.0; vectors.len()];
            with_simd!(|simd| for (index, spread) in spreads.chunks_exact_mut(chain.stride).enumerate() {
                multiply(simd, tape.belief(index, chain).0, &vectors[index * chain.stride..], spread);
            });
            let each = reruns.par_iter_mut().with_min_len(THREADED_DRAWS);
            each.for_each(|rerun| with_simd!(|simd| rerun.retreat(simd, chain, &tape, &spreads)));
        }
        Ok(reruns.into_iter().map(|rerun| self.sites.iter().map(|&site| rerun.mean[site]).collect()).collect())
    }
}

/// The means of the filter and the smoother on other data, which leave the covariances as they are.
struct Rerun {
    /// The data, which become their errors of prediction.
    y: Vec<f64>,
    /// m on the way forward, and λ on the way back.
    state: Vec<f64>,
    mean: Vec<f64>,
}

impl Rerun {
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, chain: &Chain, tape: &Tape, vectors: &[f64]) {
        for (index, site) in tape.sites.clone().enumerate() {
            let (loading, gain) = tape.vectors(index, chain.stride);
            chain.cross(site, Way::Forward, false, &mut self.state);
            self.mean[site] = dot(simd, &self.state, &vectors[index * chain.stride..]);
            self.y[site] -= dot(simd, &self.state, loading);
            axpy(simd, &mut self.state, self.y[site], gain);
        }
    }

    #[inline(always)]
    fn retreat<S: Simd>(&mut self, simd: S, chain: &Chain, tape: &Tape, spreads: &[f64]) {
        for (index, site) in tape.sites.clone().enumerate().rev() {
            let (loading, gain) = tape.vectors(index, chain.stride);
            let weight = tape.surprises[index].precision * self.y[site] - dot(simd, &self.state, gain);
            axpy(simd, &mut self.state, weight, loading);
            self.mean[site] += dot(simd, &self.state, &spreads[index * chain.stride..]);
            chain.cross(site, Way::Backward, false, &mut self.state);
        }
    }
}
