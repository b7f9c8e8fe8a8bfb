//! What a caller may say about the noise.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};

const MOST_LAGS: usize = 100;
/// Past this, or its inverse, a squared scale would leave too little range for the weights.
const LARGEST_SCALE: f64 = 1e50;

/// What the caller says about the noise. Whatever is left out is worked out from the data.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NoiseOptions {
    pub model: Model,
    /// A factor on the model's noise sd; for Gaussian noise with no `sigma`, the sd itself.
    /// Default: 1, unless the data clearly say otherwise.
    pub scale: Option<f64>,
    /// The noise's correlation at lags of 1, 2, ... rows; `[]` for none. Default: estimated.
    pub correlation: Option<Vec<f64>>,
    pub spikes: Spikes,
}

/// The kind of noise. `auto` tells counts from Gaussian noise; `anscombe` is Gaussian, with variance ¼, on √(y + ⅜).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    #[default]
    Auto,
    Poisson,
    Gaussian,
    Anscombe,
}

/// Whether rows that stand far out alone, such as cosmic rays and hot pixels, are kept as data or left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Spikes {
    #[default]
    Keep,
    Remove,
}

impl NoiseOptions {
    pub fn validate(&self) -> Result<()> {
        if let Some(scale) = self.scale.filter(|scale| !(1.0 / LARGEST_SCALE..=LARGEST_SCALE).contains(scale)) {
            let detail = format!("noise.scale is {scale:?}; it is a factor on the sd, between 1e-50 and 1e50");
            return Err(Error::invalid("noise.scale", detail));
        }
        let correlation = self.correlation.as_deref().unwrap_or_default();
        let fault = if correlation.len() > MOST_LAGS {
            format!("has {} lags; give at most {MOST_LAGS}, or bin the scan", correlation.len())
        } else if let Some(value) = correlation.iter().find(|value| value.is_nan() || value.abs() >= 1.0) {
            format!("holds {value}; each value lies between -1 and 1, and the list starts at lag 1")
        } else if correlation.iter().sum::<f64>() <= -0.5 {
            "sums to -0.5 or less, which leaves an average no noise; give a weaker correlation".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::invalid("noise.correlation", format!("noise.correlation {fault}")))
    }
}
