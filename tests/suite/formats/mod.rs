//! Files of every format. The samples all hold the scan `X`, `Y`, so that one assertion serves them all.

mod binary;
mod choices;
mod instruments;
mod nexus;
mod properties;
mod text;

use quietbeam::error::{Code, Result};
use quietbeam::formats::{self, Selection};
use quietbeam::scan::Scan;

const X: [f64; 5] = [10.0, 10.5, 11.0, 11.5, 12.0];
const Y: [f64; 5] = [1200.0, 3400.0, 560.0, 70.0, 890.0];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/suite/formats/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn selection(query: &str) -> Selection {
    let options = form_urlencoded::parse(query.as_bytes()).map(|(key, value)| (key.into_owned(), value.into()));
    serde_json::from_value(serde_json::Value::Object(options.collect())).unwrap()
}

fn try_read(file: impl AsRef<[u8]>, query: &str) -> Result<Scan> {
    formats::read_scan(file.as_ref(), &selection(query))
}

#[track_caller]
fn read(file: impl AsRef<[u8]>, query: &str) -> Scan {
    match try_read(&file, query) {
        Ok(scan) => scan,
        Err(error) => panic!("{error}\n{}", String::from_utf8_lossy(file.as_ref())),
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs() || (a.is_nan() && b.is_nan());
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?}, not {expected:?}");
}

/// Reads a file that must give `X` and `Y`.
#[track_caller]
fn read_sample(file: impl AsRef<[u8]>, query: &str) -> Scan {
    let scan = read(&file, query);
    assert_eq!((&scan.x[..], &scan.y[..]), (&X[..], &Y[..]), "{}", String::from_utf8_lossy(file.as_ref()));
    scan
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, query: &str, code: Code, words: &str) {
    match try_read(&file, query) {
        Ok(scan) => panic!("read as {scan:?}"),
        Err(error) => assert!(error.code == code && error.detail.contains(words), "{error:?}"),
    }
}

/// The sample's rows, with `{x}` and `{y}` in `row` filled in.
fn rows(row: &str) -> String {
    X.iter().zip(Y).map(|(x, y)| row.replace("{x}", &x.to_string()).replace("{y}", &y.to_string())).collect()
}
