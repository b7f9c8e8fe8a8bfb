//! A covariance's parameters, and the priors of those that are not fixed.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Table;
use crate::error::{Error, Result};
use crate::numbers::Numbers;

/// A number, or a range within which it is fitted or integrated over. Some parameters also take an array or a table.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Parameter {
    Number(f64),
    Range(Range),
    Array(Numbers),
    Table(Table),
}

/// The range of a parameter, and its prior there.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = ParameterRange)]
pub struct Range {
    /// The lowest and the highest value.
    pub between: [f64; 2],
    #[serde(default)]
    pub prior: Density,
    /// For `maximum_entropy`: the prior's mean.
    pub mean: Option<f64>,
}

/// `jeffreys` goes as 1/θ, and `maximum_entropy` as exp(−λθ) with the λ that gives its `mean`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Density {
    Flat,
    #[default]
    Jeffreys,
    MaximumEntropy,
}

impl Range {
    pub fn validate(&self, field: &str) -> Result<()> {
        let [low, high] = self.between;
        let fault = match (self.prior, self.mean) {
            _ if !(low >= 0.0 && low < high) => "`between` is the lowest and then the highest value, neither negative",
            (Density::Jeffreys, _) if low == 0.0 => "a jeffreys prior cannot start at 0; start higher, or make it flat",
            (Density::MaximumEntropy, Some(mean)) if low < mean && mean < high => return Ok(()),
            (Density::MaximumEntropy, _) => "a maximum_entropy prior needs a `mean` inside its range",
            (_, Some(_)) => "only a maximum_entropy prior has a `mean`",
            (_, None) => return Ok(()),
        };
        Err(Error::invalid(field, format!("{field}: {fault}")))
    }

    /// The value below which the prior holds `share` of its mass, and d value / d share.
    pub fn quantile(&self, share: f64) -> (f64, f64) {
        let [low, high] = self.between;
        let width = high - low;
        match (self.prior, self.mean) {
            (Density::Jeffreys, _) => {
                let value = low * (high / low).powf(share);
                (value, value * (high / low).ln())
            }
            (Density::MaximumEntropy, Some(mean)) if mean - low <= high - mean => {
                let (fraction, slope) = falling_quantile((mean - low) / width, share);
                (low + width * fraction, width * slope)
            }
            (Density::MaximumEntropy, Some(mean)) => {
                let (fraction, slope) = falling_quantile((high - mean) / width, 1.0 - share);
                (high - width * fraction, width * slope)
            }
            _ => (low + width * share, width),
        }
    }
}

/// The quantile and its slope for the density ∝ exp(−λt) on [0, 1] that has this mean, which is at most ½.
fn falling_quantile(mean: f64, share: f64) -> (f64, f64) {
    // The mean falls as λ rises, and is below 1/λ.
    let (mut low, mut rate) = (1e-6, 1.0 / mean);
    for _ in 0..50 {
        let middle: f64 = (low + rate) / 2.0;
        if 1.0 / middle - 1.0 / middle.exp_m1() > mean {
            low = middle;
        } else {
            rate = middle;
        }
    }
    let mass = -(-rate).exp_m1();
    (-(-share * mass).ln_1p() / rate, mass / (rate * (1.0 - share * mass)))
}

/// A parameter that the request did not fix.
#[derive(Clone, Debug)]
pub struct Free {
    /// Its place in the request.
    pub field: String,
    pub role: Role,
    pub range: Option<Range>,
    /// The size of the grid that its lengths are measured on, if that is not the scan's x.
    pub grid: Option<usize>,
    /// The amplitude that shows as 1 in the data.
    pub unit: f64,
}

/// What a parameter measures, which says where to look for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Amplitude,
    Variance,
    Length,
    Period,
    Power,
    Decay,
}

/// The fields of a range and of a table together.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Object {
    between: Option<[f64; 2]>,
    prior: Option<Density>,
    mean: Option<f64>,
    x: Option<Numbers>,
    value: Option<Numbers>,
}

impl<'de> Deserialize<'de> for Parameter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyForm)
    }
}

struct AnyForm;

impl<'de> Visitor<'de> for AnyForm {
    type Value = Parameter;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number, an array, a range or a table")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Parameter, E> {
        Ok(Parameter::Number(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Parameter, E> {
        Ok(Parameter::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Parameter, E> {
        Ok(Parameter::Number(value as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Parameter, A::Error> {
        Numbers::deserialize(SeqAccessDeserializer::new(items)).map(Parameter::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Parameter, A::Error> {
        match Object::deserialize(MapAccessDeserializer::new(map))? {
            Object { between: Some(between), prior, mean, x: None, value: None } => {
                Ok(Parameter::Range(Range { between, prior: prior.unwrap_or_default(), mean }))
            }
            Object { between: None, prior: None, mean: None, x: Some(x), value: Some(value) } => {
                Ok(Parameter::Table(Table { x: x.0, value: value.0 }))
            }
            _ => Err(de::Error::custom("a range needs `between`, and a table `x` and `value`; give one or the other")),
        }
    }
}
