//! quietbeam's own parsers, included by path so that the service and the solvers need not be instrumented.

#[path = "../../src/error.rs"]
pub mod error;
#[path = "../../src/limits.rs"]
pub mod limits;

#[path = "../../src/formats"]
pub mod formats {
    pub mod bruker_raw;
    pub mod gsas;
    pub mod jcamp;
    pub mod labels;
    pub mod mca;
    pub mod npy;
    pub mod orso;
    pub mod pdcif;
    pub mod ras;
    pub mod spe;
    pub mod spec;
    pub mod syntax;
    pub mod table;
    pub mod text;
    pub mod uxd;
    pub mod xdi;
    pub mod xml;
    pub mod xrdml;
}

use formats::table::Contents;

/// A few scans show as much as many, and each may unpack to millions of points.
const SCANS_LOADED: usize = 8;

/// Loads a file's scans, and checks that every column that a table points to exists.
pub fn load(contents: error::Result<Contents>) {
    let entries = contents.into_iter().flat_map(|contents| contents.entries);
    for table in entries.take(SCANS_LOADED).filter_map(|entry| entry.load().ok()) {
        let links = table.columns.iter().flat_map(|column| [column.sigma, column.gain]);
        assert!(links.chain([table.x, table.y]).flatten().all(|index| index < table.columns.len()));
    }
}
