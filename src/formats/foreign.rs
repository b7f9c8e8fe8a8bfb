//! Formats that are not read, told apart so that they are refused by name and never taken for columns of text.

use super::archive;
use super::syntax::first_line;
use super::table::unsupported;
use crate::error::Result;

const EXPORT: &str = "export the scan as columns of text";

/// A signature, the format's name, and the way out.
const BINARY: &[(&[u8], &str, &str)] = &[
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook or another Office file", "save it as xlsx or CSV"),
    (b"\x0e\x03\x13\x01", "HDF4", "convert it to HDF5 with h4toh5"),
    (b"\x89PNG", "an image", "send the numbers that it shows"),
    (b"\xff\xd8\xff", "an image", "send the numbers that it shows"),
    (b"II*\0", "a TIFF image", "integrate it to one dimension first"),
    (b"MM\0*", "a TIFF image", "integrate it to one dimension first"),
    (b"###CBF", "a CBF image", "integrate it to one dimension first"),
    (b"%PDF", "a PDF document", "send the numbers that it shows"),
    (b"MATLAB 5", "a MATLAB file", EXPORT),
    (b"PAR1", "Parquet", EXPORT),
    (b"BZh9", "compressed with bzip2", "unpack it"),
    (b"\xfd7zXZ", "compressed with xz", "unpack it"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it"),
];

/// These hold bare counts, with the positions in their headers.
const TEXT: &[(&str, &str)] = &[
    ("VAMAS Surface Chemical Analysis", "VAMAS"),
    ("*TYPE", "Rigaku ASC"),
    ("SampleIdent", "Philips UDF"),
    ("SIETRONICS XRD SCAN", "Sietronics CPI"),
    ("IGOR", "Igor text"),
    ("<?xml", "XML other than XRDML"),
    ("<!DOCTYPE", "a web page or other markup"),
    ("<html", "a web page"),
];

pub fn refuse_binary(bytes: &[u8]) -> Result<()> {
    if archive::recognises(bytes) {
        archive::open(bytes)?;
        return Err(unsupported("a zip archive other than brml or xlsx", EXPORT));
    }
    let known = BINARY.iter().find(|(signature, ..)| bytes.starts_with(signature));
    known.map_or(Ok(()), |(_, what, way_out)| Err(unsupported(what, way_out)))
}

pub fn refuse_text(text: &str) -> Result<()> {
    if is_binary(text) {
        return Err(unsupported("in an unknown binary format", EXPORT));
    }
    if first_line(text).contains("EMSA/MAS") {
        return Err(unsupported("EMSA/MAS", EXPORT));
    }
    let known = TEXT.iter().find(|(start, _)| first_line(text).starts_with(start));
    known.map_or(Ok(()), |(_, what)| Err(unsupported(what, EXPORT)))
}

/// Whether the start has more control characters than the odd one that exports leave.
pub fn is_binary(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(2048)];
    let controls = start.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    controls > 4 + start.len() / 50
}
