//! What a caller should know about a result that was nonetheless given.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The stable name of a kind of warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    SigmaIgnored,
    NoiseRescaled,
    NoiseUnresolved,
    NoiseCorrelated,
    NoiseClipped,
    SpikesKept,
    FewPoints,
    Extrapolated,
    PoorFit,
    ParameterAtBound,
    NotConverged,
    EvidenceUncertain,
    PeakCutOff,
    PrecisionUnreachable,
    LinesFitPoorly,
    ScansDiffer,
    RowsLeftOut,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub code: Caveat,
    pub message: String,
}

impl Warning {
    pub fn new(code: Caveat, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// A number for a message, to two significant figures.
pub fn rounded(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        1e-4..1e5 => format!("{value:.*}", (1.0 - value.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.1e}"),
    }
}
