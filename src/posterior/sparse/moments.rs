//! A readout's means, variances and covariance.
//!
//! The way back gives a variance as tᵀPt − cᵀΛc, with c = Pt. Where the noise is tiny beside the amplitude, Λ is huge,
//! and its rounding swamps the result at sites that earlier data say little about: the first, and those after a gap.
//! For those, c is carried forward and later data are taken off one by one, as the dense solver does, until what is
//! left for Λ is small.

use std::ops::Range;

use nalgebra::DMatrix;
use pulp::Simd;

use super::Readout;
use super::chain::Way;
use super::filter::{Step, Tape, Visitor, multiply};
use crate::error::Result;
use crate::linalg::lanes::{axpy, dot, with_simd};
use crate::progress::Progress;

/// A covariance that has decayed to this share of its start is dropped, so that it costs no more work.
const DECAYED: f64 = 1e-20;
/// The relative error that rounding in Λ may give a variance.
const TOLERANCE: f64 = 1e-5;
/// The same in a covariance, which cannot be mended here, and the share of tᵀPt to which that is held at most.
const COVARIANCE_TOLERANCE: f64 = 1e-3;
const RESOLVED: f64 = 1e-10;
/// Λ may always shrink a variance this many times, since carrying it forward would be no more exact.
const SAFE_SHRINKING: f64 = 10.0;

impl Readout<'_> {
    /// The mean and variance at each site.
    pub fn moments(&self, progress: &Progress) -> Result<(Vec<f64>, Vec<f64>)> {
        let mut gatherer = self.gather(None, progress)?;
        gatherer.settle_doubts(progress)?;
        Ok((gatherer.mean, gatherer.variance))
    }

    /// None if rounding would spoil it.
    pub fn covariance(&self, progress: &Progress) -> Result<Option<DMatrix<f64>>> {
        let mut matrix = DMatrix::zeros(self.sites.len(), self.sites.len());
        let spoiled = self.gather(Some(&mut matrix), progress)?.spoiled;
        matrix.fill_upper_triangle_with_lower_triangle();
        Ok((!spoiled).then_some(matrix))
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
            rounding: 0.0,
            spoiled: false,
            doubtful: Vec::new(),
            segments: Vec::new(),
        };
        self.filter.smooth(&mut gatherer, progress)?;
        Ok(gatherer)
    }
}

struct Gatherer<'a> {
    readout: &'a Readout<'a>,
    /// How many of the reported sites are still to come.
    left: usize,
    /// t through the segment, and c and Λc at a site.
    vectors: Vec<f64>,
    spread: Vec<f64>,
    shrunk: Vec<f64>,
    mean: Vec<f64>,
    variance: Vec<f64>,
    /// The lower triangle of the covariance, if that is wanted.
    matrix: Option<&'a mut DMatrix<f64>>,
    later: Vec<Later>,
    /// About the error of cᵀΛc, as a share of tᵀPt.
    rounding: f64,
    /// Whether it is too much for a covariance.
    spoiled: bool,
    /// The outputs whose variance that error spoils, the last first.
    doubtful: Vec<usize>,
    /// Each segment's first site and Λ there, the last first.
    segments: Vec<(usize, Vec<f64>)>,
}

/// A later site's t − Λc, carried back as λ is. Its product with c is the covariance of the two sites.
struct Later {
    output: usize,
    vector: Vec<f64>,
    /// The squared length at which it is dropped.
    floor: f64,
}

/// An earlier site's c, carried forward as m is, and its variance given the data so far.
struct Earlier {
    output: usize,
    vector: Vec<f64>,
    variance: f64,
    /// The variance that cannot be told from 0.
    floor: f64,
}

impl Visitor for Gatherer<'_> {
    fn prepare(&mut self, sites: Range<usize>) {
        self.readout.load(sites, &mut self.vectors);
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, step: Step) {
        let chain = &self.readout.filter.chain;
        self.rounding = self.rounding.max(f64::EPSILON * step.inverse * dot(simd, step.loading, step.loading));
        if step.index == 0 {
            self.segments.push((step.site, step.information.to_vec()));
        }
        for Later { vector, .. } in &mut self.later {
            chain.cross(step.site + 1, Way::Backward, false, vector);
            let seen = dot(simd, step.gain, vector);
            axpy(simd, vector, -seen, step.loading);
        }
        if self.readout.sites[..self.left].last() == Some(&step.site) {
            self.left -= 1;
            self.report(simd, &step, self.left);
        }
        if step.index == 0 {
            self.later.retain(|later| later.vector.iter().map(|entry| entry * entry).sum::<f64>() > later.floor);
        }
    }
}

impl Gatherer<'_> {
    #[inline(always)]
    fn report<S: Simd>(&mut self, simd: S, step: &Step, output: usize) {
        let vector = &self.vectors[step.index * step.pull.len()..][..step.pull.len()];
        multiply(simd, step.covariance, vector, &mut self.spread);
        multiply(simd, step.information, &self.spread, &mut self.shrunk);
        self.mean[output] = dot(simd, vector, step.mean) + dot(simd, &self.spread, step.pull);
        let before = dot(simd, &self.spread, vector);
        self.variance[output] = before - dot(simd, &self.spread, &self.shrunk);
        if !self.trusts(before, self.variance[output]) {
            self.doubtful.push(output);
            self.spoiled |=
                self.rounding * before > COVARIANCE_TOLERANCE * self.variance[output].max(RESOLVED * before);
        }
        if let Some(matrix) = &mut self.matrix {
            let vector: Vec<f64> = vector.iter().zip(&self.shrunk).map(|(t, shrunk)| t - shrunk).collect();
            self.later.push(Later { output, floor: DECAYED * DECAYED * dot(simd, &vector, &vector), vector });
            for later in &self.later {
                matrix[(later.output, output)] = dot(simd, &self.spread, &later.vector);
            }
        }
    }

    /// Whether Λ can be trusted to take a variance from `before` to `after`.
    fn trusts(&self, before: f64, after: f64) -> bool {
        after >= before * (self.rounding / TOLERANCE).min(1.0 / SAFE_SHRINKING)
    }

    fn settle_doubts(&mut self, progress: &Progress) -> Result<()> {
        let (readout, mut tape, mut carried) = (self.readout, Tape::default(), Vec::new());
        for index in 0..readout.filter.segments() {
            let Some((_, information)) = self.segments.pop() else { break };
            let end = self.segments.last().map_or(usize::MAX, |(first, _)| *first);
            if carried.is_empty() && self.doubtful.last().is_none_or(|&output| readout.sites[output] >= end) {
                continue;
            }
            progress.check()?;
            readout.filter.replay(index, &mut tape);
            readout.load(tape.sites.clone(), &mut self.vectors);
            with_simd!(|simd| self.carry(simd, &tape, &information, &mut carried));
        }
        Ok(())
    }

    /// Takes the doubtful sites through a segment, at whose start Λ is `information`.
    #[inline(always)]
    fn carry<S: Simd>(&mut self, simd: S, tape: &Tape, information: &[f64], carried: &mut Vec<Earlier>) {
        let (chain, sites) = (&self.readout.filter.chain, self.readout.sites);
        for (index, site) in tape.sites.clone().enumerate() {
            for earlier in carried.iter_mut() {
                chain.cross(site, Way::Forward, false, &mut earlier.vector);
                if index == 0 {
                    multiply(simd, information, &earlier.vector, &mut self.shrunk);
                    self.variance[earlier.output] = earlier.variance - dot(simd, &earlier.vector, &self.shrunk);
                }
            }
            if index == 0 {
                carried.retain(|earlier| !self.trusts(earlier.variance, self.variance[earlier.output]));
            }
            if let Some(output) = self.doubtful.pop_if(|output| sites[*output] == site) {
                let (own, mut vector) = (&self.vectors[index * chain.stride..], vec![0.0; chain.stride]);
                multiply(simd, tape.belief(index, chain).0, own, &mut vector);
                let variance = dot(simd, &vector, own);
                carried.push(Earlier { output, vector, variance, floor: 4.0 * f64::EPSILON * variance });
            }
            let (loading, gain) = tape.vectors(index, chain.stride);
            for earlier in carried.iter_mut() {
                let seen = dot(simd, loading, &earlier.vector);
                axpy(simd, &mut earlier.vector, -seen, gain);
                earlier.variance -= seen * seen * tape.surprises[index].precision;
                self.variance[earlier.output] = earlier.variance;
            }
            carried.retain(|earlier| earlier.variance > earlier.floor);
        }
    }
}
