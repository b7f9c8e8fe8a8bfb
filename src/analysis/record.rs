//! The parts that replies share.

use serde::Serialize;
use utoipa::ToSchema;

use crate::numbers::Numbers;
use crate::scan::{Excluded, Meta, Scan, Source};
use crate::warning::Warning;

/// What every reply says about its input.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Record {
    pub warnings: Vec<Warning>,
    pub excluded: Excluded,
    /// The request's `meta`, unchanged.
    #[schema(value_type = Object)]
    pub meta: Meta,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub provenance: Provenance,
}

impl Record {
    pub fn new(scan: &Scan, provenance: Provenance, excluded: Excluded, warnings: Vec<Warning>) -> Self {
        Self { warnings, excluded, meta: scan.meta.clone(), source: scan.source.clone(), provenance }
    }
}

/// What it takes to get the same reply again.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Provenance {
    pub version: &'static str,
    pub seed: u64,
    /// The SHA-256 of the input's numbers, in hexadecimal.
    pub sha256: String,
}

impl Provenance {
    /// With no seed given, it comes from the input's digest, so that two scans' draws are independent.
    pub fn new(digest: [u8; 32], seed: Option<u64>) -> Self {
        // JavaScript keeps integers of 53 bits.
        let hashed = u64::from_be_bytes(digest.as_chunks().0[0]) >> 11;
        let sha256 = base16ct::lower::encode_string(&digest);
        Self { version: env!("CARGO_PKG_VERSION"), seed: seed.unwrap_or(hashed), sha256 }
    }
}

/// For each row of the scan; `null` where it was left out.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Residuals {
    pub noise_sd: Numbers,
    /// (y − fit) / noise sd.
    pub residuals: Numbers,
}

impl Residuals {
    /// `fit` and `noise_sd` are per unit exposure, and `noise_sd` is NaN in the rows left out.
    pub fn new(scan: &Scan, fit: &[f64], noise_sd: Vec<f64>) -> Self {
        let residuals =
            fit.iter().zip(&noise_sd).enumerate().map(|(row, (fit, sd))| (scan.rate_of(row) - fit) / sd).collect();
        Self { noise_sd: noise_sd.into(), residuals }
    }
}
