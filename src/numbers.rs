//! Arrays of numbers as they travel in JSON. In memory, a missing value is NaN.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{self, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};

/// What Python and JavaScript write for a number that is not finite. Each means a missing value, quoted or bare.
pub const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// An array of numbers, in which `null` is a missing one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
#[schema(value_type = Vec<Option<f64>>)]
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
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum PerRow {
    Same(f64),
    Each(Numbers),
}

impl PerRow {
    /// A value for each of `rows` rows. `field` names this in the error.
    pub fn spread(self, rows: usize, field: &str) -> Result<Vec<f64>> {
        match self {
            Self::Same(value) => Ok(vec![value; rows]),
            Self::Each(values) if values.len() == rows => Ok(values.0),
            Self::Each(values) => Err(Error::invalid(
                field,
                format!("{field} has {} values, and there are {rows} rows; give one for each", values.len()),
            )),
        }
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_seq(Rows("an array of numbers"))? {
            PerRow::Same(value) => Self(vec![value]),
            PerRow::Each(values) => values,
        })
    }
}

impl<'de> Deserialize<'de> for PerRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Rows("a number or an array of numbers"))
    }
}

/// Reads a number or an array. It holds the words for what is expected.
struct Rows(&'static str);

impl<'de> Visitor<'de> for Rows {
    type Value = PerRow;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }

    fn visit_f64<E>(self, value: f64) -> Result<PerRow, E> {
        Ok(PerRow::Same(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<PerRow, E> {
        Ok(PerRow::Same(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<PerRow, E> {
        Ok(PerRow::Same(value as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<PerRow, A::Error> {
        let mut values = Vec::with_capacity(items.size_hint().unwrap_or(0));
        while let Some(value) = items.next_element_seed(Entry)? {
            values.push(value);
        }
        Ok(PerRow::Each(Numbers(values)))
    }
}

/// Reads one entry of an array, which may be missing.
struct Entry;

impl<'de> de::DeserializeSeed<'de> for Entry {
    type Value = f64;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<f64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Visitor<'_> for Entry {
    type Value = f64;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number, or null for a missing one")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<f64, E> {
        if NOT_FINITE.contains(&word) { Ok(f64::NAN) } else { Err(E::invalid_type(Unexpected::Str(word), &self)) }
    }
}
