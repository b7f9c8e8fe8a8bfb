//! Draws from a term of a covariance, each by the fastest exact means that its shape and sites allow.

use std::sync::Arc;

use nalgebra::{DMatrix, Vector3};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::spectrum::Spectrum;
use super::{Family, Kernel, Markov, Nodes, Shape, Sites, Span, Term};
use crate::error::{Error, Result};
use crate::limits::DENSE_POINTS;
use crate::linalg::dense::{self, Root};
use crate::linalg::lanes::{LANES, dot, with_simd};
use crate::progress::Progress;
use crate::random::{self, Stream};

/// The share of the variance that a draw may miss: a little above the rounding of a kernel's values.
const LOST_VARIANCE: f64 = 1e-13;
/// The same on a grid too long for a dense factor, where the FFT is the only way.
const LOST_ON_A_LONG_GRID: f64 = 1e-9;
/// The longest ring in which a grid is embedded: in grids while a dense factor could serve, and else in points.
const LONGEST_RING: usize = 16;
const MOST_RING_POINTS: usize = 1 << 24;

pub struct Sampler {
    envelope: Vec<f64>,
    means: Means,
}

enum Means {
    White,
    /// With the place of each site on the ring.
    Fourier(Arc<Spectrum>, Arc<[usize]>),
    Markov(Markov, Arc<[f64]>),
    Nodes {
        nodes: Nodes,
        spans: Vec<Span>,
        lengths: Vec<f64>,
    },
    Dense(Root),
}

impl Sampler {
    /// The sites must rise in x.
    pub fn new(term: &Term, sites: &Sites, progress: &Progress) -> Result<Self> {
        let means = match Means::fast(&term.shape, sites) {
            Some(means) => means,
            None => Means::dense(term, sites, progress)?,
        };
        Ok(Self { envelope: term.envelope(sites), means })
    }

    /// Whether a term may need a dense factor, which only trying the FFT would settle.
    pub fn may_be_dense(term: &Term) -> bool {
        let long_tailed = |family| matches!(family, Family::Cauchy { .. } | Family::PoweredExponential { .. });
        matches!(term.shape, Shape::Matrix(_))
            || matches!(term.shape, Shape::Stationary { family, .. } if long_tailed(family))
    }

    /// A draw of the sum of some terms at `count` sites, for each stream.
    pub fn draw(samplers: &[Self], count: usize, streams: &mut [Stream]) -> Vec<Vec<f64>> {
        let mut sums = vec![vec![0.0; count]; streams.len()];
        for sampler in samplers {
            sampler.add_draws(streams, &mut sums);
        }
        sums
    }

    fn add_draws(&self, streams: &mut [Stream], sums: &mut [Vec<f64>]) {
        let count = self.envelope.len();
        let add = |sum: &mut Vec<f64>, draw: &[f64]| {
            sum.iter_mut().zip(draw).zip(&self.envelope).for_each(|((sum, value), envelope)| *sum += envelope * value);
        };
        let mut each = |draw: &(dyn Fn(&mut Stream) -> Vec<f64> + Sync)| {
            streams.par_iter_mut().zip(&mut *sums).for_each(|(stream, sum)| add(sum, &draw(stream)));
        };
        match &self.means {
            Means::White => each(&|stream| random::normals(stream, count)),
            Means::Fourier(spectrum, places) => each(&|stream| {
                let ring = spectrum.draw(stream);
                places.iter().map(|&place| ring[place]).collect()
            }),
            Means::Markov(process, x) => each(&|stream| {
                let mut states = Vector3::zeros();
                let step = |site| {
                    states = process.step(x, site, states, || stream.sample(StandardNormal));
                    states[0]
                };
                (0..count).map(step).collect()
            }),
            Means::Nodes { nodes, spans, lengths } => each(&|stream| smooth_white_noise(nodes, spans, lengths, stream)),
            Means::Dense(root) => {
                sums.iter_mut().zip(Self::colour(root, streams)).for_each(|(sum, draw)| add(sum, &draw))
            }
        }
    }

    /// For each stream, a draw whose covariance has this root.
    pub fn colour(root: &Root, streams: &mut [Stream]) -> Vec<Vec<f64>> {
        let normals: Vec<f64> =
            streams.par_iter_mut().flat_map_iter(|stream| random::normals(stream, root.rank())).collect();
        root.times(&DMatrix::from_vec(root.rank(), streams.len(), normals))
    }

    /// The root of a covariance matrix, of which only the lower triangle is read.
    pub fn root(covariance: DMatrix<f64>, progress: &Progress) -> Result<Root> {
        Root::new(covariance, LOST_VARIANCE, progress)
    }
}

impl Means {
    fn fast(shape: &Shape, sites: &Sites) -> Option<Self> {
        match shape {
            Shape::White => return Some(Self::White),
            Shape::Spectrum(spectrum) => return Some(Self::Fourier(spectrum.clone(), sites.rows.clone())),
            _ => {}
        }
        if let Some(process) = Markov::of(shape) {
            return Some(Self::Markov(process, sites.x.clone()));
        }
        if let Some(spectrum) = embed(shape, &sites.x) {
            return Some(Self::Fourier(Arc::new(spectrum), (0..sites.count()).collect()));
        }
        let lengths = shape.gaussian_lengths(&sites.x)?;
        let nodes = Nodes::lay(&sites.x, &lengths, Nodes::SPACING, Nodes::CUT)?;
        Some(Self::Nodes { spans: nodes.spans(&lengths, Nodes::CUT), nodes, lengths })
    }

    fn dense(term: &Term, sites: &Sites, progress: &Progress) -> Result<Self> {
        let count = sites.count();
        if count > DENSE_POINTS {
            let detail = format!(
                "draws of {} at these {count} points need the dense route, which takes {DENSE_POINTS}; use fewer \
                 points, or an even grid that is at least a length scale long",
                term.field
            );
            return Err(Error::too_large(detail).at(&*term.field));
        }
        let kernel = Kernel::bare(&term.shape, sites);
        let fill = |site: usize, column: &mut [f64]| kernel.add_column(site, &kernel, site, 1.0, &mut column[site..]);
        Sampler::root(dense::by_columns(count, count, progress, fill)?, progress).map(Self::Dense)
    }
}

/// A periodic field that has a stationary shape's covariance on the even grid `x`.
fn embed(shape: &Shape, x: &[f64]) -> Option<Spectrum> {
    let (&Shape::Stationary { family, scale }, [first, .., last]) = (shape, x) else { return None };
    let step = (last - first) / (x.len() - 1) as f64;
    let slack = 1e-9 * step + 4.0 * f64::EPSILON * first.abs().max(last.abs());
    if x.iter().enumerate().any(|(i, x)| (x - first - i as f64 * step).abs() > slack) {
        return None;
    }
    let (tolerance, longest) = match x.len() {
        ..=DENSE_POINTS => (LOST_VARIANCE, LONGEST_RING * x.len()),
        _ => (LOST_ON_A_LONG_GRID, MOST_RING_POINTS),
    };
    let sizes = std::iter::successors(Some((2 * x.len()).next_power_of_two()), |size| Some(2 * size));
    sizes.take_while(|&size| size <= longest).find_map(|size| {
        let mut lags: Vec<f64> = (0..=size / 2).map(|lag| lag as f64 * step / scale.value).collect();
        family.map(&mut lags, |_, jet| jet.value);
        level_off(&mut lags[x.len() - 1..]);
        lags.extend_from_within(1..size / 2);
        lags[size / 2 + 1..].reverse();
        Spectrum::of_ring(lags, tolerance)
    })
}

/// Bends the lags beyond the grid smoothly onto the last. A kink at the ring's far side would need negative power.
fn level_off(tail: &mut [f64]) {
    // erfc is within rounding of 2 and of 0 this far either way.
    const REACH: f64 = 5.8;
    let (last, steps) = (tail[tail.len() - 1], (tail.len() - 1) as f64);
    for (index, value) in tail.iter_mut().enumerate().filter(|(_, value)| **value != last) {
        *value = last + (*value - last) * libm::erfc(REACH * (2.0 * index as f64 / steps - 1.0)) / 2.0;
    }
}

fn smooth_white_noise(nodes: &Nodes, spans: &[Span], lengths: &[f64], stream: &mut Stream) -> Vec<f64> {
    let white = random::normals(stream, nodes.count());
    let (mut loadings, mut field) = (Vec::new(), vec![0.0; spans.len()]);
    with_simd!(|simd| for (point, span) in spans.iter().enumerate() {
        loadings.resize(span.len().next_multiple_of(LANES), 0.0);
        nodes.loadings(point, lengths[point], span.start, [1.0, 0.0, 0.0], &mut loadings);
        field[point] = dot(simd, &white[span.clone()], &loadings);
    });
    field
}
