//! Files as instruments write them, read into tables of labelled columns.

mod selection;

pub use selection::{Choice, Selection};

use crate::error::{Code, Error, Result};
use crate::scan::Scan;

/// Reads the one scan of a file that `selection` chooses, or that the format's conventions settle.
pub fn read_scan(_bytes: &[u8], _selection: &Selection) -> Result<Scan> {
    Err(Error::new(Code::UnsupportedFormat, "this file's format is not read; send the scan as JSON"))
}

/// Reads repeated scans from a file that has a column for each. Columns labelled as errors pair with them.
pub fn read_repeats(bytes: &[u8], selection: &Selection) -> Result<Vec<Scan>> {
    read_scan(bytes, selection).map(|scan| vec![scan])
}
