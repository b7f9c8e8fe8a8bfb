//! Arrays of numbers as they travel in JSON. In memory, a missing value is NaN.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An array of numbers, in which `null` is a missing one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Numbers(pub Vec<f64>);

impl Deref for Numbers {
    type Target = Vec<f64>;

    fn deref(&self) -> &Vec<f64> {
        &self.0
    }
}

impl DerefMut for Numbers {
    fn deref_mut(&mut self) -> &mut Vec<f64> {
        &mut self.0
    }
}

impl From<Vec<f64>> for Numbers {
    fn from(values: Vec<f64>) -> Self {
        Self(values)
    }
}

impl FromIterator<f64> for Numbers {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

/// One number for every row, or an array with a number for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum PerRow {
    Same(f64),
    Each(Numbers),
}

impl PerRow {
    /// A value for each of `rows` rows. `field` names this in the error.
    pub fn spread(self, rows: usize, field: &str) -> crate::error::Result<Vec<f64>> {
        match self {
            Self::Same(value) => Ok(vec![value; rows]),
            Self::Each(values) if values.len() == rows => Ok(values.0),
            Self::Each(values) => Err(crate::error::Error::invalid(
                field,
                format!("{field} has {} values, and there are {rows} rows; give one for each", values.len()),
            )),
        }
    }
}
