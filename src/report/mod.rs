//! Replies as JSON, CSV and SVG.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::warning::Warning;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Csv,
    Svg,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Svg => "image/svg+xml",
        }
    }
}

/// A finished reply.
#[derive(Clone, Debug)]
pub struct Output {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub warnings: Vec<Warning>,
}
