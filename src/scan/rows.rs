//! Which rows of a scan are usable, and why the others are not.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::Scan;
use crate::error::{Error, Result};

/// Equal rows at the end of a scan that it takes to suggest padding.
const SHORTEST_PADDING: usize = 3;
/// They are data if the scan's own repeats would tie that often with more than this probability.
const CHANCE_OF_TIES: f64 = 0.001;

/// Why a row was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Masked,
    Missing,
    NoUncertainty,
    NoExposure,
    Padding,
    EmptyBin,
    Spike,
}

impl Reason {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Masked => "masked",
            Self::Missing => "missing value",
            Self::NoUncertainty => "no uncertainty",
            Self::NoExposure => "no exposure",
            Self::Padding => "padding",
            Self::EmptyBin => "empty bin",
            Self::Spike => "spike",
        }
    }
}

/// For each reason that occurs, the rows left out, from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Excluded(pub BTreeMap<Reason, Vec<usize>>);

/// The rows of a scan that are still in use. A row is left out for the first reason that applies.
#[derive(Clone, Debug)]
pub struct Rows {
    used: Vec<bool>,
    pub excluded: Excluded,
}

impl Rows {
    /// Leaves out the rows that are masked, missing, padding or without exposure.
    pub fn screen(scan: &Scan) -> Self {
        let mut rows = Self { used: vec![true; scan.y.len()], excluded: Excluded::default() };
        if let Some(mask) = &scan.mask {
            rows.leave_out(Reason::Masked, |row| mask[row]);
        }
        for (name, column) in scan.columns() {
            let complete = column.iter().fold(true, |complete, value| complete & value.is_finite());
            if !complete && (name != "sigma" || scan.stated_sigma().is_some()) {
                rows.leave_out(Reason::Missing, |row| !column[row].is_finite());
            }
        }
        if let Some(first) = first_padded_row(&scan.x, &scan.y) {
            rows.leave_out(Reason::Padding, |row| row >= first);
        }
        if let Some(exposure) = &scan.exposure {
            rows.leave_out(Reason::NoExposure, |row| exposure[row] <= 0.0);
        }
        rows
    }

    /// As `screen`, for Gaussian noise: rows whose stated sigma is 0 or less go too. Fails if no row is left.
    pub fn usable(scan: &Scan) -> Result<Self> {
        let mut rows = Self::screen(scan);
        if let Some(sigma) = scan.stated_sigma() {
            rows.leave_out(Reason::NoUncertainty, |row| sigma[row] <= 0.0);
        }
        rows.require_some()?;
        Ok(rows)
    }

    /// Leaves out the rows in use that are `unusable`.
    pub fn leave_out(&mut self, reason: Reason, unusable: impl Fn(usize) -> bool) {
        let found: Vec<usize> = self.iter().filter(|&row| unusable(row)).collect();
        self.leave_out_these(reason, found);
    }

    /// Leaves out rows that are in use.
    pub fn leave_out_these(&mut self, reason: Reason, rows: Vec<usize>) {
        if rows.is_empty() {
            return;
        }
        for &row in &rows {
            self.used[row] = false;
        }
        let listed = self.excluded.0.entry(reason).or_default();
        listed.extend(rows);
        listed.sort();
    }

    /// Fails, with the reasons, if every row is left out.
    pub fn require_some(&self) -> Result<()> {
        if self.used.contains(&true) {
            return Ok(());
        }
        let reasons = self.excluded.0.iter().map(|(reason, rows)| format!("{}: {}", reason.in_words(), rows.len()));
        let reasons = reasons.collect::<Vec<_>>().join(", ");
        Err(Error::invalid("y", format!("every row is left out ({reasons}); give at least one usable row")))
    }

    pub fn is_used(&self, row: usize) -> bool {
        self.used[row]
    }

    /// The rows in use, in the caller's order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.used.iter().enumerate().filter_map(|(row, &used)| used.then_some(row))
    }

    /// The rows in use, by rising x.
    pub fn by_x(&self, x: &[f64]) -> Vec<usize> {
        let mut rows = Vec::with_capacity(x.len());
        rows.extend(self.iter());
        rows.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        rows
    }
}

/// Where the unfilled tail of a running scan starts: rows of 0,0, or copies of the last row measured.
fn first_padded_row(x: &[f64], y: &[f64]) -> Option<usize> {
    let last = (*x.last()?, *y.last()?);
    let start = 1 + (0..y.len()).rfind(|&row| (x[row], y[row]) != last)?;
    let (run, zeros) = (y.len() - start, last == (0.0, 0.0));
    if zeros && start >= SHORTEST_PADDING && x[..start].is_sorted_by(|a, b| a < b) && x[start - 1] > 0.0 {
        return Some(start);
    }
    if run < SHORTEST_PADDING {
        return None;
    }
    let repeats = (1..start).filter(|&row| x[row] == x[row - 1]);
    let (pairs, ties) = repeats.fold((0, 0), |(pairs, ties), row| (pairs + 1, ties + u32::from(y[row] == y[row - 1])));
    let chance = (f64::from(ties) / f64::from(pairs + 1)).powi(run as i32 - 1);
    (chance < CHANCE_OF_TIES).then_some(start + usize::from(!zeros))
}
