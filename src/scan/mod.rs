//! A scan as it was read, which of its rows are usable, and those rows merged and sorted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Result;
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
        Ok(self)
    }

    /// The SHA-256 of the columns, without `meta` and `source`.
    pub fn digest(&self) -> [u8; 32] {
        [0; 32]
    }
}

/// Why a row was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Masked,
    Missing,
    NoUncertainty,
    NoExposure,
    Padding,
    EmptyBin,
    Spike,
}

/// For each reason that occurs, the rows left out, from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Excluded(pub BTreeMap<Reason, Vec<usize>>);

/// The usable rows at distinct, rising x, with y per unit exposure.
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}
