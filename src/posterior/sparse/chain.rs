//! A sum of terms as hidden states that move from site to site.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::Matrix3;

use crate::linalg::lanes::LANES;
use crate::linalg::simd::vectorised;
use crate::prior::covariance::{Markov, Nodes, Span};

/// The states of one term.
pub struct Block {
    /// Their place among all the states.
    pub states: Range<usize>,
    pub envelope: Vec<f64>,
    pub motion: Motion,
}

pub enum Motion {
    Markov(Markov),
    /// The white noise on the nodes in reach. Node j has the state j modulo their number, so none ever moves.
    Window {
        nodes: Nodes,
        spans: Vec<Span>,
        lengths: Vec<f64>,
    },
}

/// What is read off a block at a site: a sum of its value and of two derivatives.
#[derive(Clone, Copy, Default)]
pub struct Mix {
    pub value: f64,
    pub by_x: f64,
    /// In the ln ℓ of this site alone.
    pub by_length: f64,
}

impl Mix {
    pub const VALUE: Self = Self { value: 1.0, by_x: 0.0, by_length: 0.0 };
}

/// Vectors of states are `stride` long, and matrices are rows of such vectors.
pub struct Chain {
    pub x: Arc<[f64]>,
    pub blocks: Vec<Block>,
    pub states: usize,
    pub stride: usize,
}

impl Motion {
    pub fn states(&self) -> usize {
        match self {
            Self::Markov(process) => process.states,
            Self::Window { spans, .. } => spans.iter().map(Span::len).fold(1, usize::max),
        }
    }
}

impl Block {
    /// Writes, for each of `sites`, the vector whose product with the states is the mix.
    pub fn load(&self, sites: Range<usize>, mix: impl Fn(usize) -> Mix, stride: usize, out: &mut [f64]) {
        let rows = sites.zip(out.chunks_exact_mut(stride).map(|row| &mut row[self.states.clone()]));
        match &self.motion {
            Motion::Markov(process) => rows.for_each(|(site, row)| {
                let (Mix { value, by_x, .. }, envelope) = (mix(site), self.envelope[site]);
                row.iter_mut().zip([value, by_x * process.rate]).for_each(|(entry, factor)| *entry = envelope * factor);
            }),
            Motion::Window { nodes, spans, lengths } => vectorised(
                #[inline(always)]
                || {
                    let width = self.states.len();
                    let mut buffer = vec![0.0; width + LANES];
                    for (site, row) in rows {
                        let (Mix { value, by_x, by_length }, span, length) = (mix(site), &spans[site], lengths[site]);
                        let polynomial = [value - by_length / 2.0, -2.0 * by_x / length, 2.0 * by_length];
                        let vectors = &mut buffer[..span.len().next_multiple_of(LANES)];
                        nodes.loadings(site, length, span.start, polynomial.map(|c| c * self.envelope[site]), vectors);
                        buffer[span.len()..width].fill(0.0);
                        let (wrapped, from_start) = row.split_at_mut(span.start % width);
                        from_start.copy_from_slice(&buffer[..from_start.len()]);
                        wrapped.copy_from_slice(&buffer[from_start.len()..width]);
                    }
                },
            ),
        }
    }
}

/// Which way a matrix crosses from one site to its neighbour.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// A covariance, on to `site`.
    Forward,
    /// Its adjoint, back from `site`.
    Backward,
}

impl Chain {
    pub fn new(x: Arc<[f64]>, terms: impl IntoIterator<Item = (Vec<f64>, Motion)>) -> Self {
        let mut states = 0;
        let block = |(envelope, motion): (Vec<f64>, Motion)| {
            let start = states;
            states += motion.states();
            Block { states: start..states, envelope, motion }
        };
        let blocks = terms.into_iter().map(block).collect();
        Self { x, blocks, states, stride: states.next_multiple_of(LANES) }
    }

    /// Carries `vectors` of states across the step before `site`. If `square`, the first of them are the rows of a
    /// symmetric matrix M, which becomes TMTᵀ + Q forward and TᵀMT backward.
    #[inline(always)]
    pub fn cross(&self, site: usize, way: Way, square: bool, vectors: &mut [f64]) {
        for block in &self.blocks {
            let start = block.states.start;
            match &block.motion {
                Motion::Markov(process) => {
                    let transition = process.transition(&self.x, site);
                    let (transition, floor) = match way {
                        Way::Forward => (transition, process.stationary),
                        Way::Backward => (transition.transpose(), Matrix3::zeros()),
                    };
                    let floor = square.then_some(&floor);
                    match process.states {
                        1 => self.transform::<1>(start, &transition, floor, vectors),
                        2 => self.transform::<2>(start, &transition, floor, vectors),
                        _ => self.transform::<3>(start, &transition, floor, vectors),
                    }
                }
                Motion::Window { spans, .. } => {
                    let (width, end) = (block.states.len(), spans[site].end);
                    let known = site.checked_sub(1).map_or(0, |before| spans[before].end);
                    for state in (known.max(end.saturating_sub(width))..end).map(|node| start + node % width) {
                        vectors.chunks_exact_mut(self.stride).for_each(|vector| vector[state] = 0.0);
                        if square {
                            let row = &mut vectors[state * self.stride..][..self.stride];
                            row.fill(0.0);
                            row[state] = f64::from(way == Way::Forward);
                        }
                    }
                }
            }
        }
    }

    /// Applies T to the N states from `start` in each vector. With a floor Π, the matrix becomes T(M − Π)Tᵀ + Π.
    #[inline(always)]
    fn transform<const N: usize>(
        &self,
        start: usize,
        t: &Matrix3<f64>,
        floor: Option<&Matrix3<f64>>,
        vectors: &mut [f64],
    ) {
        let stride = self.stride;
        let apply = |values: &mut [f64], first: usize, step: usize| {
            let before: [f64; N] = std::array::from_fn(|k| values[first + k * step]);
            for i in 0..N {
                values[first + i * step] = (1..N).fold(t[(i, 0)] * before[0], |sum, k| sum + t[(i, k)] * before[k]);
            }
        };
        let shift = |values: &mut [f64], floor: &Matrix3<f64>, sign: f64| {
            for i in 0..N {
                (0..N).for_each(|j| values[(start + i) * stride + start + j] += sign * floor[(i, j)]);
            }
        };
        if let Some(floor) = floor {
            shift(vectors, floor, -1.0);
            (0..self.states).for_each(|column| apply(vectors, start * stride + column, stride));
        }
        (start..vectors.len()).step_by(stride).for_each(|first| apply(vectors, first, 1));
        if let Some(floor) = floor {
            shift(vectors, floor, 1.0);
        }
    }
}
