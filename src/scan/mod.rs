//! A scan as it was read, which of its rows are usable, and those rows merged and sorted.

mod rows;
mod series;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

pub use rows::{Excluded, Reason, Rows};
pub use series::{Merged, Places, Series};

use crate::error::{Error, Result};
use crate::limits;
use crate::numbers::Numbers;

/// Any JSON object. `x_label`, `y_label` and `title` in it label plots.
pub type Meta = serde_json::Map<String, serde_json::Value>;

/// A scan as read, in the caller's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Scan {
    pub x: Numbers,
    pub y: Numbers,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sigma: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposure: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Vec<bool>>,
    #[schema(value_type = Object)]
    pub meta: Meta,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// What was read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub format: String,
    pub scan: Option<String>,
    pub x_column: Option<String>,
    pub y_column: String,
    pub sigma_column: Option<String>,
    pub exposure_column: Option<String>,
}

impl Scan {
    /// Checks that there are rows, not too many, and as many in every column.
    pub fn validated(self) -> Result<Self> {
        let rows = self.y.len();
        if rows == 0 {
            return Err(Error::invalid("y", "y is empty; give at least one measurement"));
        }
        limits::check_points(rows).map_err(|error| error.at("y"))?;
        let lengths = self.columns().map(|(name, column)| (name, column.len()));
        let odd =
            lengths.chain(self.mask.as_ref().map(|mask| ("mask", mask.len()))).find(|(_, length)| *length != rows);
        match odd {
            Some((name, length)) => {
                Err(Error::invalid(name, format!("{name} has {length} values and y has {rows}; give one for each row")))
            }
            None => Ok(self),
        }
    }

    /// The SHA-256 of the columns, without `meta` and `source`. All missing values hash alike.
    pub fn digest(&self) -> [u8; 32] {
        let mut hash = Sha256::new_with_prefix((self.y.len() as u64).to_le_bytes());
        for (name, column) in self.columns() {
            hash.update(name);
            hash_numbers(&mut hash, column);
        }
        if let Some(mask) = &self.mask {
            hash.update("mask");
            hash.update(mask.iter().map(|&masked| u8::from(masked)).collect::<Vec<_>>());
        }
        hash.finalize().into()
    }

    /// `sigma`, unless it is positive nowhere: programs write such a column when they have no errors to give.
    pub fn stated_sigma(&self) -> Option<&[f64]> {
        self.sigma.as_ref().map(|sigma| sigma.as_slice()).filter(|sigma| sigma.iter().any(|&sigma| sigma > 0.0))
    }

    /// A row's exposure: 1 if the scan gives none.
    pub fn exposure_of(&self, row: usize) -> f64 {
        self.exposure.as_ref().map_or(1.0, |exposure| exposure[row])
    }

    /// A row's gain: 1 if the scan gives none.
    pub fn gain_of(&self, row: usize) -> f64 {
        self.gain.as_ref().map_or(1.0, |gain| gain[row])
    }

    /// A row's y per unit exposure.
    pub fn rate_of(&self, row: usize) -> f64 {
        self.y[row] / self.exposure_of(row)
    }

    /// The columns of numbers that are present, with their names.
    fn columns(&self) -> impl Iterator<Item = (&'static str, &Numbers)> {
        let optional = [("sigma", &self.sigma), ("exposure", &self.exposure), ("gain", &self.gain)];
        let present = optional.into_iter().filter_map(|(name, column)| Some((name, column.as_ref()?)));
        [("x", &self.x), ("y", &self.y)].into_iter().chain(present)
    }
}

/// All missing values count as one and the same.
pub fn hash_numbers(hash: &mut Sha256, values: &[f64]) {
    let mut buffer = [[0; 8]; 512];
    for chunk in values.chunks(buffer.len()) {
        for (bytes, &value) in buffer.iter_mut().zip(chunk) {
            *bytes = if value.is_finite() { value.to_le_bytes() } else { [0xff; 8] };
        }
        hash.update(buffer[..chunk.len()].as_flattened());
    }
}
