//! What a caller chooses to read from a file.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Which part of a file to read. What is left out follows the format's conventions.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, ToSchema)]
pub struct Selection {
    /// Which scan of a file to read: its name, its number, or `last`.
    pub scan: Option<Choice>,
    /// The file's column of positions: a label, or a number from 1.
    pub x_column: Option<Choice>,
    /// The file's column of measurements: a label, or a number from 1.
    pub y_column: Option<Choice>,
    /// The file's column of standard deviations: a label, a number from 1, or `none`.
    pub sigma_column: Option<Choice>,
    /// The file's column of counting times or monitor counts: a label, or a number from 1.
    pub exposure_column: Option<Choice>,
}

/// A label, or a number from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a label or a number")]
pub enum Choice {
    Label(String),
    #[schema(value_type = f64)]
    Number(serde_json::Number),
}

impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => label.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}
