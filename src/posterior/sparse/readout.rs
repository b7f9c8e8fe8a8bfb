//! The posterior of a product tᵀz of the states, with a vector t for each site.

use std::ops::Range;

use nalgebra::DMatrix;
use pulp::Simd;
use rayon::prelude::*;

use super::chain::{Chain, Mix, Way};
use super::filter::{Filter, Step, Tape, Visitor, multiply};
use crate::error::Result;
use crate::linalg::envelope::lanes::{axpy, dot, with_simd};
use crate::prior::covariance::{Reading, Term};
use crate::progress::Progress;

/// A covariance that has decayed to this share of its start is dropped, so that it costs no more work.
const DECAYED: f64 = 1e-20;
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
    fn load(&self, sites: Range<usize>, out: &mut Vec<f64>) {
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

    /// The mean and variance at each site.
    pub fn moments(&self, progress: &Progress) -> Result<(Vec<f64>, Vec<f64>)> {
        self.gather(None, progress).map(|gatherer| (gatherer.mean, gatherer.variance))
    }

    pub fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let mut matrix = DMatrix::zeros(self.sites.len(), self.sites.len());
        self.gather(Some(&mut matrix), progress)?;
        matrix.fill_upper_triangle_with_lower_triangle();
        Ok(matrix)
    }

    fn gather<'a>(&'a self, matrix: Option<&'a mut DMatrix<f64>>, progress: &Progress) -> Result<Gatherer<'a>> {
        let (vector, values) = (vec![0.0; self.filter.chain.stride], vec![0.0; self.sites.len()]);
        let mut gatherer = Gatherer {
            readout: self,
            left: self.sites.len(),
            vectors: Vec::new(),
            spread: vector.clone(),
            shrunk: vector,
            mean: values.clone(),
            variance: values,
            matrix,
            later: Vec::new(),
        };
        self.filter.smooth(&mut gatherer, progress)?;
        Ok(gatherer)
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

struct Gatherer<'a> {
    readout: &'a Readout<'a>,
    /// How many of the reported sites are still to come.
    left: usize,
    /// t through the segment, and Pt and ΛPt at a site.
    vectors: Vec<f64>,
    spread: Vec<f64>,
    shrunk: Vec<f64>,
    mean: Vec<f64>,
    variance: Vec<f64>,
    /// The lower triangle of the covariance, if that is wanted.
    matrix: Option<&'a mut DMatrix<f64>>,
    later: Vec<Later>,
}

/// A later site's t − ΛPt, carried back as λ is. Its product with Pt is the covariance of the two sites.
struct Later {
    output: usize,
    vector: Vec<f64>,
    /// The squared length at which it is dropped.
    floor: f64,
}

impl Visitor for Gatherer<'_> {
    fn prepare(&mut self, sites: Range<usize>) {
        self.readout.load(sites, &mut self.vectors);
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, step: Step) {
        let chain = &self.readout.filter.chain;
        for Later { vector, .. } in &mut self.later {
            chain.cross(step.site + 1, Way::Backward, false, vector);
            let seen = dot(simd, step.gain, vector);
            axpy(simd, vector, -seen, step.loading);
        }
        self.later.retain(
            #[inline(always)]
            |later| dot(simd, &later.vector, &later.vector) > later.floor,
        );
        if self.readout.sites[..self.left].last() != Some(&step.site) {
            return;
        }
        self.left -= 1;
        let (output, vector) = (self.left, &self.vectors[step.index * chain.stride..][..chain.stride]);
        multiply(simd, step.covariance, vector, &mut self.spread);
        multiply(simd, step.information, &self.spread, &mut self.shrunk);
        self.mean[output] = dot(simd, vector, step.mean) + dot(simd, &self.spread, step.pull);
        self.variance[output] = dot(simd, &self.spread, vector) - dot(simd, &self.spread, &self.shrunk);
        if let Some(matrix) = &mut self.matrix {
            let vector: Vec<f64> = vector.iter().zip(&self.shrunk).map(|(t, shrunk)| t - shrunk).collect();
            self.later.push(Later { output, floor: DECAYED * DECAYED * dot(simd, &vector, &vector), vector });
            for later in &self.later {
                matrix[(later.output, output)] = dot(simd, &self.spread, &later.vector);
            }
        }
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
