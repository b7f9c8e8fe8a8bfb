//! What a file holds, and what would be read from it.

use bytes::Bytes;
use utoipa::ToSchema;

use super::Job;
use crate::error::Result;
use crate::formats::{self, Inventory, Selection};
use crate::progress::Progress;
use crate::request::Fields;

/// Roughly, over text and compressed formats alike.
const BYTES_PER_SECOND: f64 = 5e7;

/// List a file's format, scans and columns, and what would be read from it.
#[derive(ToSchema)]
pub struct Inspect {
    #[schema(ignore, value_type = String)]
    file: Bytes,
    #[serde(flatten)]
    selection: Selection,
}

impl Job for Inspect {
    const NAME: &'static str = "inspect";

    type Reply = Inventory;

    fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self { file: fields.file()?, selection: fields.take()? })
    }

    fn cost(&self) -> f64 {
        self.file.len() as f64 / BYTES_PER_SECOND
    }

    fn run(self, _progress: &Progress) -> Result<Inventory> {
        formats::inspect(&self.file, &self.selection)
    }
}
