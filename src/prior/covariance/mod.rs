//! Covariances: as requests give them, and as the sums of terms that solvers work on.

mod family;
mod kernel;
mod markov;
mod model;
mod nodes;
mod parameter;
mod profile;
mod resolve;
mod sampler;
mod sites;
mod spectrum;
mod term;

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use family::Family;
pub use kernel::Kernel;
pub use markov::Markov;
pub use model::{Component, Grid, Map, Model, Placement, Response, Target};
pub use nodes::{Nodes, Span};
pub use parameter::{Density, Free, Parameter, Range, Role};
pub use profile::{Profile, Table};
pub use resolve::MAGNITUDES;
pub use sampler::Sampler;
pub use sites::{Sites, Union};
pub use term::{Sensitivity, Shape, Term};

use crate::numbers::Numbers;

/// A covariance. Each `kind` has fields of its own. A parameter that is left out is fitted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Covariance {
    pub kind: CovarianceKind,
    /// The sd at each point, in the kinds that are functions of x. `gibbs` also takes a table.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub amplitude: Option<Parameter>,
    /// In x's unit. `gibbs` also takes a table.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub length_scale: Option<Parameter>,
    /// For `matern`: 0.5, 1.5 or 2.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nu: Option<f64>,
    /// For `powered_exponential` and `cauchy`, an exponent of at most 2. For `spectrum`, an array with a power for
    /// each frequency, in the order of an FFT.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub power: Option<Parameter>,
    /// For `cauchy`: the exponent of its tail.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub decay: Option<Parameter>,
    /// For `cosine`, in x's unit.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub period: Option<Parameter>,
    /// For `diagonal`. It may be an array, with a number for each row.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub variance: Option<Parameter>,
    /// For `matrix`: one array a row. It may be singular.
    #[serde(skip_serializing)]
    pub values: Option<Vec<Numbers>>,
    /// For `localized`: where its window opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<f64>,
    /// For `localized`: where its window closes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<f64>,
    /// For `localized`: the width of the window's edges.
    #[serde(skip_serializing_if = "is_absent_or_array")]
    pub edge: Option<Parameter>,
    /// For `localized`, a covariance. For `sum`, a list of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub of: Option<Parts>,
}

/// Replies do not echo arrays.
fn is_absent_or_array(parameter: &Option<Parameter>) -> bool {
    matches!(parameter, None | Some(Parameter::Array(_)))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CovarianceKind {
    Matrix,
    #[default]
    Diagonal,
    Spectrum,
    SquaredExponential,
    Matern,
    PoweredExponential,
    Cauchy,
    Cosine,
    Gibbs,
    Localized,
    Sum,
}

/// One covariance, or a list of them.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Parts {
    One(Box<Covariance>),
    Many(Vec<Covariance>),
}

impl Parts {
    /// Each part, with its field in the request.
    fn each(&mut self, field: &str) -> Vec<(String, &mut Covariance)> {
        match self {
            Self::One(part) => vec![(format!("{field}.of"), part)],
            Self::Many(parts) => (0..).map(|index| format!("{field}.of.{index}")).zip(parts).collect(),
        }
    }
}

// Deriving this would buffer the parts, and lose the place of a mistake in them.
impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Parts;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a covariance or a list of them")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Parts, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Parts::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Parts, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(items)).map(Parts::Many)
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}

impl Covariance {
    /// Writes in the values of the free parameters that lie under `field`.
    pub fn fill(&mut self, field: &str, free: &[Free], values: &[f64]) {
        for (name, parameter) in self.parameters() {
            let path = format!("{field}.{name}");
            if let Some(slot) = free.iter().position(|free| free.field == path) {
                *parameter = Some(Parameter::Number(values[slot]));
            }
        }
        for (field, part) in self.of.iter_mut().flat_map(|parts| parts.each(field)) {
            part.fill(&field, free, values);
        }
    }

    /// How many numbers its arrays hold.
    pub fn array_numbers(&self) -> usize {
        self.arrays().iter().map(|array| array.len()).sum()
    }

    /// Its own arrays and its parts', which no reply echoes.
    pub fn arrays(&self) -> Vec<&[f64]> {
        let given = [&self.power, &self.variance].into_iter().flatten();
        let given = given.filter_map(|given| if let Parameter::Array(array) = given { Some(&array[..]) } else { None });
        let parts = match &self.of {
            Some(Parts::One(part)) => std::slice::from_ref(&**part),
            Some(Parts::Many(parts)) => parts,
            None => &[],
        };
        let rows = self.values.iter().flatten().map(|row| &row[..]);
        given.chain(rows).chain(parts.iter().flat_map(Self::arrays)).collect()
    }

    fn parameters(&mut self) -> [(&'static str, &mut Option<Parameter>); 7] {
        [
            ("amplitude", &mut self.amplitude),
            ("length_scale", &mut self.length_scale),
            ("power", &mut self.power),
            ("decay", &mut self.decay),
            ("period", &mut self.period),
            ("variance", &mut self.variance),
            ("edge", &mut self.edge),
        ]
    }
}
