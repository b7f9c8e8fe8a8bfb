//! The Kalman filter, and its adjoint (the Bryson-Frazier smoother), neither of which inverts a matrix.
//!
//! The way back needs the covariance at every site. Those are not kept: the filter saves one for each segment, and
//! runs a segment again when the way back reaches it.

use std::f64::consts::TAU;
use std::ops::Range;

use pulp::Simd;

use super::chain::{Chain, Mix, Way};
use crate::error::Result;
use crate::linalg::lanes::{axpy, dot, with_simd};
use crate::progress::Progress;

/// Numbers in the covariances of one segment, so that they stay in the cache.
const SEGMENT_NUMBERS: usize = 1 << 15;

pub struct Filter {
    pub chain: Chain,
    y: Vec<f64>,
    /// Infinite at a site with no datum.
    noise: Vec<f64>,
    /// Sites in a segment.
    segment: usize,
    /// The belief on entering each segment. A belief is the rows of the covariance P, and then the mean m.
    saved: Vec<f64>,
    /// The share of its prior variance that a datum must keep, given those before.
    tolerance: f64,
    /// rᵀG⁻¹r and ln |2πG|, where G is the covariance of the data r.
    pub chi2: f64,
    ln_determinant: f64,
}

/// What the filter met at each site of a segment.
#[derive(Default)]
pub struct Tape {
    pub sites: Range<usize>,
    /// The vectors h, whose product with the states is the datum.
    pub loadings: Vec<f64>,
    /// The vectors k = Ph / s, where s is the datum's variance given those before.
    pub gains: Vec<f64>,
    /// The beliefs before each datum.
    pub beliefs: Vec<f64>,
    pub surprises: Vec<Surprise>,
}

#[derive(Clone, Copy)]
pub struct Surprise {
    /// 1 / s.
    pub precision: f64,
    /// The datum less its prediction.
    error: f64,
}

/// What is known at one site on the way back. The states' posterior has mean m + Pλ and covariance P − PΛP.
pub struct Step<'a> {
    pub site: usize,
    /// The site's place in its segment.
    pub index: usize,
    pub loading: &'a [f64],
    pub gain: &'a [f64],
    /// P.
    pub covariance: &'a [f64],
    /// m.
    pub mean: &'a [f64],
    /// Λ.
    pub information: &'a [f64],
    /// λ.
    pub pull: &'a [f64],
    /// Λk, before this site's datum joined Λ.
    pub echo: &'a [f64],
    /// This site's entry of G⁻¹r, where G is the data's covariance.
    pub weight: f64,
    /// Its entry on the diagonal of G⁻¹.
    pub inverse: f64,
}

/// Something that is gathered on the way back.
pub trait Visitor {
    /// Called before the sites of each segment.
    fn prepare(&mut self, sites: Range<usize>);

    fn visit<S: Simd>(&mut self, simd: S, step: Step);
}

/// out = Mv, for a symmetric M.
#[inline(always)]
pub fn multiply<S: Simd>(simd: S, matrix: &[f64], vector: &[f64], out: &mut [f64]) {
    let (matrix, out) = (S::as_simd_f64s(matrix).0, S::as_mut_simd_f64s(out).0);
    let rows = matrix.chunks_exact(out.len());
    for (column, out) in out.iter_mut().enumerate() {
        let mut sum = simd.splat_f64s(0.0);
        for (row, &factor) in rows.clone().zip(vector) {
            sum = simd.mul_add_e_f64s(simd.splat_f64s(factor), row[column], sum);
        }
        *out = sum;
    }
}

impl Filter {
    /// None if a datum keeps no more than `tolerance` of its variance, given those before.
    pub fn run(
        chain: Chain,
        y: Vec<f64>,
        noise: Vec<f64>,
        tolerance: f64,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let size = (chain.states + 1) * chain.stride;
        // Large beliefs outgrow the cache anyway, and then the square root holds the least memory.
        let segment = (SEGMENT_NUMBERS / size).max(y.len().isqrt().min(size / 8)).max(1);
        let mut filter =
            Self { chain, y, noise, segment, saved: Vec::new(), tolerance, chi2: 0.0, ln_determinant: 0.0 };
        let (mut belief, mut tape) = (vec![0.0; size], Tape::default());
        for index in 0..filter.segments() {
            progress.reach(index as f64 / filter.segments() as f64)?;
            filter.saved.extend(&belief);
            if !with_simd!(|simd| filter.advance(simd, index, &mut belief, &mut tape, false)) {
                return Ok(None);
            }
            for &Surprise { precision, error } in tape.surprises.iter().filter(|s| s.precision > 0.0) {
                filter.chi2 += precision * error * error;
                filter.ln_determinant += (TAU / precision).ln();
            }
        }
        Ok(Some(filter))
    }

    pub fn log_evidence(&self) -> f64 {
        -(self.chi2 + self.ln_determinant) / 2.0
    }

    pub fn segments(&self) -> usize {
        self.y.len().div_ceil(self.segment)
    }

    /// Runs a segment again, and records it.
    pub fn replay(&self, index: usize, tape: &mut Tape) {
        let size = self.saved.len() / self.segments();
        let mut belief = self.saved[index * size..][..size].to_vec();
        with_simd!(|simd| self.advance(simd, index, &mut belief, tape, true));
    }

    /// Takes a belief through a segment. False if a datum there is fixed by those before.
    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, index: usize, belief: &mut [f64], tape: &mut Tape, record: bool) -> bool {
        let Chain { states, stride, .. } = self.chain;
        tape.load(&self.chain, index * self.segment..self.y.len().min((index + 1) * self.segment));
        let rows = tape.loadings.chunks_exact(stride).zip(tape.gains.chunks_exact_mut(stride));
        let mut spread = vec![0.0; stride];
        for (site, (loading, gain)) in tape.sites.clone().zip(rows) {
            self.chain.cross(site, Way::Forward, true, belief);
            if record {
                tape.beliefs.extend_from_slice(belief);
            }
            let (covariance, mean) = belief.split_at_mut(states * stride);
            multiply(simd, covariance, loading, &mut spread);
            let variance = dot(simd, loading, &spread) + self.noise[site];
            if variance.is_nan() || variance <= self.tolerance * dot(simd, loading, loading) {
                return false;
            }
            let precision = variance.recip();
            let error = self.y[site] - dot(simd, loading, mean);
            tape.surprises.push(Surprise { precision, error });
            axpy(simd, gain, precision, &spread);
            axpy(simd, mean, error, gain);
            for (row, factor) in covariance.chunks_exact_mut(stride).zip(&spread) {
                axpy(simd, row, -factor, gain);
            }
        }
        true
    }

    /// Visits the sites from the last to the first.
    pub fn smooth(&self, visitor: &mut impl Visitor, progress: &Progress) -> Result<()> {
        let (mut adjoint, mut tape) = (vec![0.0; (self.chain.states + 1) * self.chain.stride], Tape::default());
        for index in (0..self.segments()).rev() {
            progress.reach(1.0 - (index + 1) as f64 / self.segments() as f64)?;
            self.replay(index, &mut tape);
            visitor.prepare(tape.sites.clone());
            with_simd!(|simd| self.retreat(simd, &tape, &mut adjoint, visitor));
        }
        Ok(())
    }

    /// A datum turns λ into λ + hα, and Λ into (1 − hkᵀ)Λ(1 − khᵀ) + hhᵀ/s.
    #[inline(always)]
    fn retreat<S: Simd>(&self, simd: S, tape: &Tape, adjoint: &mut [f64], visitor: &mut impl Visitor) {
        let Chain { states, stride, .. } = self.chain;
        let (mut echo, mut half) = (vec![0.0; stride], vec![0.0; stride]);
        for (index, site) in tape.sites.clone().enumerate().rev() {
            let (loading, gain) = tape.vectors(index, stride);
            let Surprise { precision, error } = tape.surprises[index];
            let (information, pull) = adjoint.split_at_mut(states * stride);
            multiply(simd, information, gain, &mut echo);
            let (weight, inverse) = (precision * error - dot(simd, gain, pull), precision + dot(simd, gain, &echo));
            axpy(simd, pull, weight, loading);
            half.copy_from_slice(&echo);
            axpy(simd, &mut half, -inverse / 2.0, loading);
            for ((row, h), u) in information.chunks_exact_mut(stride).zip(loading).zip(&half) {
                axpy(simd, row, -h, &half);
                axpy(simd, row, -u, loading);
            }
            let (covariance, mean) = tape.belief(index, &self.chain);
            let step =
                Step { site, index, loading, gain, covariance, mean, information, pull, echo: &echo, weight, inverse };
            visitor.visit(simd, step);
            self.chain.cross(site, Way::Backward, true, adjoint);
        }
    }
}

impl Tape {
    fn load(&mut self, chain: &Chain, sites: Range<usize>) {
        self.loadings.resize(sites.len() * chain.stride, 0.0);
        for block in &chain.blocks {
            block.load(sites.clone(), |_| Mix::VALUE, chain.stride, &mut self.loadings);
        }
        self.gains.clear();
        self.gains.resize(self.loadings.len(), 0.0);
        self.beliefs.clear();
        self.surprises.clear();
        self.sites = sites;
    }

    /// h and k.
    #[inline(always)]
    pub fn vectors(&self, index: usize, stride: usize) -> (&[f64], &[f64]) {
        (&self.loadings[index * stride..][..stride], &self.gains[index * stride..][..stride])
    }

    /// P and m.
    #[inline(always)]
    pub fn belief(&self, index: usize, chain: &Chain) -> (&[f64], &[f64]) {
        let Chain { states, stride, .. } = *chain;
        self.beliefs[index * (states + 1) * stride..][..(states + 1) * stride].split_at(states * stride)
    }
}
