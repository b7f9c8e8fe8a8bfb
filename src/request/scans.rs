//! Scans from a request's arrays, files or datasets.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::ranges::{Range, Ranges};
use super::{Fields, Part, json};
use crate::error::{Code, Error, Result};
use crate::formats::{self, Selection};
use crate::limits;
use crate::numbers::{Numbers, PerRow};
use crate::scan::{Meta, Scan};

/// A scan: arrays, a stored dataset, or a data file as the body.
#[derive(Debug, ToSchema)]
pub struct ScanFields {
    #[serde(flatten)]
    columns: Columns,
    #[serde(flatten)]
    selection: Selection,
    #[serde(flatten)]
    common: Common,
}

/// Repeated scans: arrays, stored datasets, several files, or one file with a column for each.
#[derive(Debug, ToSchema)]
pub struct RepeatFields {
    #[serde(flatten)]
    columns: RepeatColumns,
    #[serde(flatten)]
    selection: Selection,
    #[serde(flatten)]
    common: Common,
}

#[derive(Debug, Deserialize, ToSchema)]
struct Columns {
    /// The measurements. Needed, unless there is a file or a `dataset`.
    y: Option<Numbers>,
    /// The positions, in any order, spacing and unit. Default: 0, 1, 2, ...
    x: Option<Numbers>,
    /// The standard deviation of `y`: one number, or one for each row.
    sigma: Option<PerRow>,
    /// Counting time or monitor: one number, or one for each row. Replies give the signal per unit exposure.
    exposure: Option<PerRow>,
    /// Where `y` is gain × counts, as behind an attenuator: one number, or one for each row.
    gain: Option<PerRow>,
    /// For each row, true to leave it out.
    mask: Option<Vec<bool>>,
    /// The id of a stored scan, in place of `x` and `y`.
    dataset: Option<String>,
}

#[derive(Debug, Deserialize, ToSchema)]
struct RepeatColumns {
    /// The measurements: equally long arrays, one a scan.
    scans: Option<Vec<Numbers>>,
    /// The positions that `scans` share. Default: 0, 1, 2, ...
    x: Option<Numbers>,
    /// For each scan, its standard deviation: one number, or one for each row.
    sigmas: Option<Vec<PerRow>>,
    /// The ids of stored scans, in place of `scans`.
    datasets: Option<Vec<String>>,
}

/// What applies to a scan from any source.
#[derive(Debug, Deserialize, ToSchema)]
struct Common {
    /// Leave out the rows below this position.
    x_min: Option<f64>,
    /// Leave out the rows above this position.
    x_max: Option<f64>,
    /// Leave out the rows inside these ranges, each [from, to]; as an option, from:to.
    #[schema(value_type = Option<Vec<[f64; 2]>>)]
    exclude: Option<Vec<Range>>,
    /// Any JSON object; it comes back unchanged. `x_label`, `y_label` and `title` in it label plots.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

impl Fields {
    /// Takes the request's one scan, from its arrays, file or dataset, validated and with its ranges masked.
    pub fn scan(&mut self) -> Result<Scan> {
        let ScanFields { columns, selection, common } =
            ScanFields { columns: self.take()?, selection: self.take()?, common: self.common()? };
        let Columns { y, x, sigma, exposure, gain, mask, dataset } = columns;
        let file = self.optional_file()?;
        check_selection(&selection, file.is_some())?;
        let mut scan = match (y, file, dataset) {
            (Some(y), None, None) => from_arrays(x, y),
            (None, Some(file), None) if x.is_none() => read(&file, &selection)?,
            (None, None, Some(id)) if x.is_none() => self.dataset(&id, "dataset")?.clone(),
            (None, None, None) => return Err(self.nothing_given("y", "send `y`, a data file or a `dataset`")),
            _ => return Err(Error::invalid("y", "give the scan one way only: as `x` and `y`, a file or a `dataset`")),
        };
        let rows = scan.y.len();
        if let Some(source) = &mut scan.source {
            source.sigma_column.take_if(|_| sigma.is_some());
            source.exposure_column.take_if(|_| exposure.is_some());
        }
        scan.sigma = spread(sigma, rows, "sigma")?.or(scan.sigma);
        scan.exposure = spread(exposure, rows, "exposure")?.or(scan.exposure);
        scan.gain = spread(gain, rows, "gain")?.or(scan.gain);
        scan.mask = mask.or(scan.mask);
        Ok(common.apply(vec![scan.validated()?])?.remove(0))
    }

    /// Takes repeated scans, from `scans`, `datasets`, several files, or the columns of one file.
    pub fn scans(&mut self) -> Result<Vec<Scan>> {
        let RepeatFields { columns, selection, common } =
            RepeatFields { columns: self.take()?, selection: self.take()?, common: self.common()? };
        let RepeatColumns { scans, x, sigmas, datasets } = columns;
        let files = std::mem::take(&mut self.files);
        check_selection(&selection, !files.is_empty())?;
        let mut scans: Vec<Scan> = match (scans, files.as_slice(), datasets) {
            (Some(scans), [], None) => {
                limits::check_repeats(scans.iter().map(|y| y.len().max(x.as_ref().map_or(0, |x| x.len()))).sum())?;
                scans.into_iter().map(|y| from_arrays(x.clone(), y)).collect()
            }
            (None, [], Some(ids)) if x.is_none() => {
                let stored: Vec<&Scan> = ids.iter().map(|id| self.dataset(id, "datasets")).collect::<Result<_>>()?;
                limits::check_repeats(stored.iter().map(|scan| scan.y.len()).sum())?;
                stored.into_iter().cloned().collect()
            }
            (None, [file], None) if x.is_none() => formats::read_repeats(&file.bytes, &selection)?,
            (None, [_, _, ..], None) if x.is_none() => read_each(&files, &selection)?,
            (None, [], None) => return Err(self.nothing_given("scans", "send `scans`, data files or `datasets`")),
            _ => return Err(Error::invalid("scans", "give the scans one way only: as arrays, files or `datasets`")),
        };
        if let Some(sigmas) = sigmas {
            if sigmas.len() != scans.len() {
                let detail = format!("there are {} sigmas and {} scans; give one for each", sigmas.len(), scans.len());
                return Err(Error::invalid("sigmas", detail));
            }
            for (scan, sigma) in scans.iter_mut().zip(sigmas) {
                scan.sigma = spread(Some(sigma), scan.y.len(), "sigmas")?;
            }
        }
        let validated =
            |(index, scan): (usize, Scan)| scan.validated().map_err(|error| error.about(&format!("scan {index}")));
        common.apply(scans.into_iter().enumerate().map(validated).collect::<Result<_>>()?)
    }

    /// `meta` is read apart, because no type says what the text of its options means.
    fn common(&mut self) -> Result<Common> {
        let meta = match self.remove("meta").map(super::Node::into_json) {
            None => None,
            Some(Value::Object(meta)) => Some(meta),
            Some(_) => return Err(Error::invalid("meta", r#"meta is an object, such as {"title": "Run 17"}"#)),
        };
        Ok(Common { meta, ..self.take()? })
    }

    fn dataset(&self, id: &str, field: &str) -> Result<&Scan> {
        self.datasets.get(id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no dataset {id:?}; store one with POST /v1/datasets"))
                .at(field)
        })
    }

    /// The request's other fields are named, since one of them may be a misspelling.
    fn nothing_given(&self, field: &str, way_out: &str) -> Error {
        let others: Vec<String> = self.values.0.iter().take(8).map(|entry| format!("`{:.40}`", entry.0)).collect();
        let others = if others.is_empty() { String::new() } else { format!(" (it has {})", others.join(", ")) };
        Error::invalid(field, format!("the request has no data{others}; {way_out}"))
    }
}

impl Common {
    /// Masks the ranges in each scan. `meta` goes to the first, which stands for them all in a reply.
    fn apply(self, mut scans: Vec<Scan>) -> Result<Vec<Scan>> {
        let (min, max) = (self.x_min.unwrap_or(f64::NEG_INFINITY), self.x_max.unwrap_or(f64::INFINITY));
        if min > max {
            return Err(Error::invalid("x_min", format!("x_min is {min} and x_max is {max}; swap them")));
        }
        let ranges = Ranges::new(self.exclude.as_deref().unwrap_or_default());
        let left_out = |x: f64| x < min || x > max || ranges.contains(x);
        for scan in scans.iter_mut().filter(|scan| scan.x.iter().any(|&x| left_out(x))) {
            let mask = scan.mask.get_or_insert_with(|| vec![false; scan.x.len()]);
            mask.iter_mut().zip(scan.x.iter()).for_each(|(masked, &x)| *masked |= left_out(x));
        }
        if let (Some(first), Some(meta)) = (scans.first_mut(), self.meta) {
            first.meta.extend(meta);
        }
        Ok(scans)
    }
}

fn from_arrays(x: Option<Numbers>, y: Numbers) -> Scan {
    Scan { x: x.unwrap_or_else(|| (0..y.len()).map(|row| row as f64).collect()), y, ..Scan::default() }
}

fn spread(values: Option<PerRow>, rows: usize, field: &str) -> Result<Option<Numbers>> {
    values.map(|values| values.spread(rows, field).map(Numbers)).transpose()
}

fn check_selection(selection: &Selection, has_file: bool) -> Result<()> {
    if !has_file && *selection != Selection::default() {
        let detail = "`scan`, `x_column`, `y_column`, `sigma_column` and `exposure_column` choose from a data file, \
                      and this request has none; leave them out";
        return Err(Error::new(Code::InvalidValue, detail));
    }
    Ok(())
}

fn read(file: &Part, selection: &Selection) -> Result<Scan> {
    if json::is_json(&file.bytes) {
        Fields::parse_json(&file.bytes)?.read_all(Fields::scan)
    } else {
        formats::read_scan(&file.bytes, selection)
    }
}

fn read_each(files: &[Part], selection: &Selection) -> Result<Vec<Scan>> {
    // A compressed file can be tiny, so the points are counted as they are read.
    let points = AtomicUsize::new(0);
    let read_one = |file| {
        limits::check_repeats(points.load(Relaxed))?;
        read(file, selection).inspect(|scan| _ = points.fetch_add(scan.y.len(), Relaxed))
    };
    let scans: Vec<Result<Scan>> = files.par_iter().map(read_one).collect();
    limits::check_repeats(points.into_inner())?;
    let name = |index: usize| files[index].name.clone().unwrap_or_else(|| format!("file {index}"));
    scans.into_iter().enumerate().map(|(index, scan)| scan.map_err(|error| error.about(&name(index)))).collect()
}
