//! What a caller asks to have measured.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{edge, peak};
use crate::error::{Error, Result};

const MOST_MEASURES: usize = 100;
const MOST_NEXT: usize = 1000;
/// One core's seconds to draw and read the curves, for each row of a scan.
const SECONDS_A_ROW: f64 = 2e-6;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct MeasureOptions {
    /// What to measure on the curve. A bare word, such as `peak`, stands for `{"kind": "peak"}`.
    #[schema(value_type = Vec<WordOrMeasure>)]
    pub measure: Vec<Measure>,
    /// How many positions to suggest, at which one more point each would best reduce the uncertainty of what is
    /// measured, or of the whole curve.
    pub next: usize,
}

/// A kind of measurement alone, or with its options.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
pub enum WordOrMeasure {
    Word(MeasureKind),
    Measure(Measure),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    pub kind: MeasureKind,
    /// One end of the window. Default: the start of the scan.
    pub from: Option<f64>,
    /// Its other end. With both ends given, a `peak` is taken above the straight line through the signal there.
    pub to: Option<f64>,
    /// Look for peaks that point downward.
    #[serde(default)]
    pub dip: bool,
    /// The sd wanted of any of the estimates, such as `{"position": 0.01}`.
    #[serde(default)]
    pub precision: BTreeMap<String, f64>,
}

/// The most prominent `peak`, all significant `peaks`, the largest `edge`, or the `integral` over the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MeasureKind {
    Peak,
    Peaks,
    Edge,
    Integral,
}

impl MeasureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Peak => "peak",
            Self::Peaks => "peaks",
            Self::Edge => "edge",
            Self::Integral => "integral",
        }
    }

    /// The names of its estimates.
    pub fn estimates(self) -> &'static [&'static str] {
        match self {
            Self::Peak | Self::Peaks => &peak::ESTIMATES,
            Self::Edge => &edge::ESTIMATES,
            Self::Integral => &["value"],
        }
    }
}

impl MeasureOptions {
    pub fn validate(&self) -> Result<()> {
        if self.measure.len() > MOST_MEASURES {
            let detail = format!("measure may list {MOST_MEASURES} measurements; `peaks` measures every peak at once");
            return Err(Error::too_large(detail).at("measure"));
        }
        if self.next > MOST_NEXT {
            let detail = format!("next may be {MOST_NEXT} at most; measure those points, and ask again");
            return Err(Error::too_large(detail).at("next"));
        }
        self.measure.iter().enumerate().try_for_each(|(index, measure)| measure.validate(index))
    }

    pub fn is_empty(&self) -> bool {
        self.measure.is_empty() && self.next == 0
    }

    /// Roughly how many seconds one core needs.
    pub fn cost(&self, rows: usize) -> f64 {
        SECONDS_A_ROW * rows as f64 * (self.measure.len() + usize::from(self.next > 0)) as f64
    }
}

impl Measure {
    fn validate(&self, index: usize) -> Result<()> {
        let refuse = |field: &str, detail: String| Err(Error::invalid(format!("measure.{index}.{field}"), detail));
        for (field, end) in [("from", self.from), ("to", self.to)] {
            if end.is_some_and(|end| !end.is_finite()) {
                return refuse(field, format!("{field} must be a finite position; leave it out for the scan's end"));
            }
        }
        if self.from.is_some() && self.from == self.to {
            return refuse("to", "from and to are equal, so the window is empty; set them apart".to_owned());
        }
        let (kind, names) = (self.kind.name(), self.kind.estimates());
        if self.dip && matches!(self.kind, MeasureKind::Edge | MeasureKind::Integral) {
            return refuse("dip", format!("dip is for peak and peaks; an {kind} may have either sign without it"));
        }
        for (name, &sd) in &self.precision {
            if !names.contains(&name.as_str()) {
                return refuse("precision", format!("{kind} has no estimate `{name}`; it has {}", names.join(", ")));
            }
            if !(sd > 0.0 && sd.is_finite()) {
                return refuse("precision", format!("the precision of {name} is {sd}; give the sd wanted, above 0"));
            }
        }
        Ok(())
    }

    /// The window's ends, the lower first. One that is not given is infinite.
    pub(super) fn ends(&self) -> [f64; 2] {
        let (from, to) = (self.from.unwrap_or(f64::NEG_INFINITY), self.to.unwrap_or(f64::INFINITY));
        [from.min(to), from.max(to)]
    }
}
