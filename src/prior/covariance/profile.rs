//! Positive quantities that vary along x.

use serde::de::{Deserializer, Error as _};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Parameter;
use crate::error::{Error, Result};

/// One number for every x, or a table.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Profile {
    Constant(f64),
    Table(Table),
}

/// Positive values at rising positions. Their log is linear between the positions, and constant beyond them.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = ProfileTable)]
pub struct Table {
    pub x: Vec<f64>,
    pub value: Vec<f64>,
}

impl<'de> Deserialize<'de> for Profile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Parameter::deserialize(deserializer)? {
            Parameter::Number(value) => Ok(Self::Constant(value)),
            Parameter::Table(table) => Ok(Self::Table(table)),
            _ => Err(D::Error::custom(r#"give a number, or a table such as {"x": [0, 10], "value": [1, 2]}"#)),
        }
    }
}

impl Profile {
    /// `field` names this in the error.
    pub fn validate(&self, field: &str) -> Result<()> {
        let fault = match self {
            Self::Constant(value) if *value > 0.0 => return Ok(()),
            Self::Constant(_) => "it must be positive",
            Self::Table(Table { x, value }) if x.is_empty() || x.len() != value.len() => {
                "`x` and `value` must be equally long, and not empty"
            }
            Self::Table(Table { x, .. }) if !x.is_sorted_by(|a, b| a < b) || !x[0].is_finite() => {
                "`x` must rise, with none missing"
            }
            Self::Table(Table { value, .. }) if value.iter().all(|&value| value > 0.0) => return Ok(()),
            Self::Table(_) => "every `value` must be positive",
        };
        Err(Error::invalid(field, format!("{field}: {fault}")))
    }

    pub fn at(&self, x: f64) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Table(table) => {
                let (start, slope) = table.piece(x);
                table.value[start] * (slope * (x - table.x[start])).exp()
            }
        }
    }

    /// d ln value / dx. At one of a table's positions, it is that of the piece that starts there.
    pub fn log_slope(&self, x: f64) -> f64 {
        match self {
            Self::Constant(_) => 0.0,
            Self::Table(table) => table.piece(x).1,
        }
    }
}

impl Table {
    /// The entry from which to reach x, and the slope of the log on the way.
    fn piece(&self, x: f64) -> (usize, f64) {
        match self.x.partition_point(|&position| position <= x) {
            0 => (0, 0.0),
            end if end == self.x.len() => (end - 1, 0.0),
            end => (end - 1, (self.value[end] / self.value[end - 1]).ln() / (self.x[end] - self.x[end - 1])),
        }
    }
}
