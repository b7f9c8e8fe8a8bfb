//! The simulate job: random fields of a known covariance, and mock data from them.

use std::fmt;

use rand_distr::{Distribution, Poisson};
use rayon::prelude::*;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::gaussian::checks::{check_magnitude, check_terms};
use super::gaussian::{Mean, entries_to_draw, rows_as_sites};
use super::{Job, Provenance, Record, SECONDS_A_NUMBER};
use crate::error::{Error, Result};
use crate::limits;
use crate::linalg::dense::within_budget;
use crate::numbers::{Numbers, PerRow};
use crate::prior::covariance::{Covariance, Sampler, Sites, Term};
use crate::progress::Progress;
use crate::random::{self, Stream};
use crate::request::Fields;
use crate::scan::{Excluded, Meta, Scan, hash_numbers};

/// Numbers drawn between looks for cancelling.
const NUMBERS_AT_A_TIME: usize = 1 << 22;
/// One core's seconds for a dense factor, over the cube of its points.
const DENSE_SECONDS: f64 = 1e-11;

/// Simulates random fields of a covariance that you give, and mock data from them.
#[derive(Debug, ToSchema)]
pub struct Simulate {
    #[serde(flatten)]
    options: SimulateOptions,
    #[serde(skip)]
    x: Vec<f64>,
    #[serde(skip)]
    mean: Mean,
    #[serde(skip)]
    signal: Vec<Term>,
    #[serde(skip)]
    signal_digest: [u8; 32],
    #[serde(skip)]
    noise: Vec<Term>,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct SimulateOptions {
    /// The positions, in any order and spacing.
    x: Option<Numbers>,
    /// In place of `x`: the positions 0 ... size − 1.
    size: Option<usize>,
    /// The covariance of the Gaussian field Φ. Every parameter is a number.
    signal: Covariance,
    /// A number, or one for each position. Default 0.
    mean: Option<PerRow>,
    /// The signal is mean + Φ + f_nl Φ². Default 0.
    #[serde(default)]
    f_nl: f64,
    /// How many fields to draw. Default 1.
    samples: Option<usize>,
    /// The seed of the draws. Default: from a hash of the positions, `mean` and `signal`.
    seed: Option<u64>,
    /// Adds `data`: each sample with Gaussian noise of this covariance, or with "poisson" as counts.
    noise: Option<MockNoise>,
    /// Any JSON object; comes back unchanged.
    #[serde(default)]
    #[schema(value_type = Object)]
    meta: Meta,
}

/// A covariance, or "poisson".
#[derive(Debug, ToSchema)]
#[serde(untagged)]
pub enum MockNoise {
    Gaussian(Box<Covariance>),
    Named(NamedNoise),
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NamedNoise {
    Poisson,
}

impl<'de> Deserialize<'de> for MockNoise {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = MockNoise;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(r#"a covariance, or "poisson""#)
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<MockNoise, E> {
                NamedNoise::deserialize(word.into_deserializer()).map(MockNoise::Named)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<MockNoise, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(MockNoise::Gaussian)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SimulateReply {
    pub x: Numbers,
    /// One array a field.
    pub samples: Vec<Numbers>,
    /// With `noise`: mock data, one array for each of `samples`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Vec<Numbers>>,
    #[serde(flatten)]
    pub record: Record,
}

impl SimulateOptions {
    fn take_positions(&mut self) -> Result<Vec<f64>> {
        let x = match (self.x.take(), self.size) {
            (Some(x), size) if size.is_none_or(|size| size == x.len()) => x.0,
            (None, Some(size)) => limits::check_points(size).map(|()| (0..size).map(|row| row as f64).collect())?,
            _ => return Err(Error::invalid("size", "give either the positions as `x`, or their number as `size`")),
        };
        limits::check_points(x.len())?;
        if x.is_empty() || !x.iter().all(|x| x.is_finite()) {
            return Err(Error::invalid("x", "there must be at least one position, and none may be missing"));
        }
        Ok(x)
    }

    fn samples(&self) -> usize {
        self.samples.unwrap_or(1)
    }
}

/// Take it before the covariance is resolved, which empties its arrays.
fn digest(covariance: &Covariance) -> [u8; 32] {
    let mut hash = Sha256::new_with_prefix(serde_json::to_vec(covariance).unwrap_or_default());
    covariance.arrays().into_iter().for_each(|array| hash_numbers(&mut hash, array));
    hash.finalize().into()
}

fn fixed_terms(covariance: &mut Covariance, field: &str, rows: usize) -> Result<Vec<Term>> {
    let mut free = Vec::new();
    let terms = covariance.resolve(field, rows, &mut free)?;
    match free.first() {
        Some(free) => {
            Err(Error::invalid(&free.field, format!("{} must be a number: there are no data to fit it to", free.field)))
        }
        None => check_terms(terms.len()).map(|()| terms),
    }
}

impl Simulate {
    fn reply_numbers(&self) -> usize {
        self.x.len() * (1 + self.options.samples() * (1 + usize::from(self.options.noise.is_some())))
    }

    fn entries(&self) -> usize {
        entries_to_draw(self.signal.iter().chain(&self.noise), self.x.len())
    }

    /// The samples, and their data if there is noise. The field is drawn first, so that `noise` never changes it.
    fn draw(&self, sites: &Sites, seed: u64, progress: &Progress) -> Result<[Vec<Vec<f64>>; 2]> {
        let samplers = |terms: &[Term]| -> Result<Vec<Sampler>> {
            let quiet = progress.part(0.0, 0.0);
            terms
                .iter()
                .map(|term| term.check_definite(&quiet).and_then(|()| Sampler::new(term, sites, &quiet)))
                .collect()
        };
        let (signal, noise, mean) = (samplers(&self.signal)?, samplers(&self.noise)?, self.mean.at(sites));
        let mut streams: Vec<Stream> =
            (0..self.options.samples() as u64).map(|draw| random::stream(seed, draw)).collect();
        let (mut samples, mut data) = (Vec::new(), Vec::new());
        for streams in streams.chunks_mut((NUMBERS_AT_A_TIME / sites.count()).max(rayon::current_num_threads())) {
            progress.reach(samples.len() as f64 / self.options.samples() as f64)?;
            let mut fields = Sampler::draw(&signal, sites.count(), streams);
            for (value, mean) in fields.iter_mut().flat_map(|field| field.iter_mut().zip(&mean)) {
                *value += mean + self.options.f_nl * *value * *value;
            }
            match self.options.noise {
                Some(MockNoise::Gaussian(_)) => {
                    let noisy =
                        |(noise, field): (Vec<f64>, &Vec<f64>)| noise.iter().zip(field).map(|(n, s)| n + s).collect();
                    data.extend(Sampler::draw(&noise, sites.count(), streams).into_iter().zip(&fields).map(noisy));
                }
                Some(MockNoise::Named(NamedNoise::Poisson)) => {
                    data.extend(fields.par_iter().zip(streams).map(counts).collect::<Result<Vec<_>>>()?)
                }
                None => {}
            }
            samples.extend(fields);
        }
        Ok([samples, data])
    }
}

fn counts((rates, stream): (&Vec<f64>, &mut Stream)) -> Result<Vec<f64>> {
    let count = |&rate: &f64| match Poisson::new(rate) {
        Ok(poisson) => Ok(poisson.sample(stream)),
        Err(_) if rate == 0.0 => Ok(0.0),
        Err(_) => Err(Error::invalid(
            "mean",
            format!(
                "Poisson noise needs a signal from 0 to 1e19, never negative, and a sample reached {rate:.3e}; change `mean`"
            ),
        )),
    };
    rates.iter().map(count).collect()
}

impl Job for Simulate {
    const NAME: &'static str = "simulate";

    type Reply = SimulateReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let mut options: SimulateOptions = fields.take()?;
        limits::check_samples(options.samples())?;
        let x = options.take_positions()?;
        check_magnitude("x", x.iter().copied())?;
        check_magnitude("f_nl", [options.f_nl].into_iter())?;
        let signal_digest = digest(&options.signal);
        let signal = fixed_terms(&mut options.signal, "signal", x.len())?;
        let noise = match &mut options.noise {
            Some(MockNoise::Gaussian(noise)) => fixed_terms(noise, "noise", x.len())?,
            _ => Vec::new(),
        };
        let job = Self { mean: Mean::new(options.mean.take(), &x, "mean")?, options, x, signal, signal_digest, noise };
        limits::check_reply(job.reply_numbers())?;
        Ok(job)
    }

    fn cost(&self) -> f64 {
        let numbers = (self.reply_numbers() + self.x.len()) * (1 + self.signal.len() + self.noise.len());
        SECONDS_A_NUMBER * numbers as f64 + DENSE_SECONDS * (self.entries() * self.x.len()) as f64
    }

    fn run(self, progress: &Progress) -> Result<SimulateReply> {
        let (positions, sites) = rows_as_sites(&self.x);
        let mean = positions.to_rows(self.mean.at(&sites));
        let input = Scan { x: self.x.clone().into(), y: mean, meta: self.options.meta.clone(), ..Scan::default() };
        let digest = Sha256::new_with_prefix(input.digest()).chain_update(self.signal_digest).finalize().into();
        let provenance = Provenance::new(digest, self.options.seed);
        let draws = within_budget(self.entries(), progress, || self.draw(&sites, provenance.seed, progress))?;
        let [samples, data] = draws.map(|draws| draws.into_iter().map(|draw| positions.to_rows(draw)).collect());
        let record = Record::new(&input, provenance, Excluded::default(), Vec::new());
        Ok(SimulateReply { x: input.x, samples, data: self.options.noise.is_some().then_some(data), record })
    }
}
