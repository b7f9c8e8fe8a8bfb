//! The HTTP service.

use crate::error::Result;

/// The options of `quietbeam serve`.
#[derive(Debug, clap::Args)]
pub struct Settings {}

/// Runs the service until it is told to stop.
pub fn serve(_settings: Settings) -> Result<()> {
    todo!()
}

/// The options of `quietbeam key`.
#[derive(Debug, clap::Args)]
pub struct KeySettings {}

/// The key that the service made for itself.
pub fn generated_key(_settings: KeySettings) -> Result<String> {
    todo!()
}
