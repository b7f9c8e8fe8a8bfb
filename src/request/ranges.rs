//! Ranges of positions that a request leaves out.

use serde::Deserialize;

use crate::numbers::PerRow;

/// Two positions, rising, whichever way they were given.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "PerRow")]
pub struct Range([f64; 2]);

impl TryFrom<PerRow> for Range {
    type Error = &'static str;

    fn try_from(ends: PerRow) -> Result<Self, Self::Error> {
        match ends {
            PerRow::Each(ends) if ends.len() == 2 && !ends[0].is_nan() && !ends[1].is_nan() => {
                Ok(Self([ends[0].min(ends[1]), ends[0].max(ends[1])]))
            }
            _ => Err("a range has two ends; write [[from, to], ...] in JSON, and from:to as an option"),
        }
    }
}

/// Closed ranges that may overlap.
pub struct Ranges {
    starts: Vec<f64>,
    ends: Vec<f64>,
}

impl Ranges {
    pub fn new(ranges: &[Range]) -> Self {
        let (mut starts, mut ends): (Vec<f64>, Vec<f64>) = ranges.iter().map(|&Range([from, to])| (from, to)).unzip();
        starts.sort_by(f64::total_cmp);
        ends.sort_by(f64::total_cmp);
        Self { starts, ends }
    }

    pub fn contains(&self, x: f64) -> bool {
        self.starts.partition_point(|&start| start <= x) > self.ends.partition_point(|&end| end < x)
    }
}
