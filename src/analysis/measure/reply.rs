//! Measurements as replies give them.

use serde::Serialize;
use utoipa::ToSchema;

use super::{MeasureKind, edge, peak};
use crate::posterior::Estimate;

/// What `measure` and `next` add to a reply.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Measured {
    /// In the order of `measure`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measurements: Vec<Measurement>,
    /// Where to measure next, the best position first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Measurement {
    pub kind: MeasureKind,
    /// The window that was used: the part of the one asked for that the scan covers.
    pub from: f64,
    pub to: f64,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Outcome {
    Peak {
        found: bool,
        #[serde(flatten)]
        peak: Box<Peak>,
    },
    Edge {
        found: bool,
        #[serde(flatten)]
        edge: Box<Edge>,
    },
    /// Every significant peak, by position.
    Peaks { peaks: Vec<Peak> },
    /// The integral of the signal. `null` if the scan does not reach the window.
    Integral {
        #[schema(required)]
        value: Option<Estimate>,
    },
    /// No peak or edge stands out from the noise.
    Absent { found: bool },
}

/// Whether the `precision` asked for is reached.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Verdict {
    pub enough: bool,
    /// The total counting, relative to now, that would reach it. `null` if more counting alone may never do so.
    pub exposure_factor: Option<f64>,
}

/// A peak above its base. What the scan does not show is `null`.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Peak {
    /// The middle of the chord at half height.
    pub position: Option<Estimate>,
    /// Where it is highest.
    pub top: Option<Estimate>,
    /// Its centre of mass.
    pub centroid: Option<Estimate>,
    /// Negative for a dip, as is the area.
    pub height: Option<Estimate>,
    pub fwhm: Option<Estimate>,
    pub area: Option<Estimate>,
    /// A neighbour rises before this peak has come down, so its base is a valley and it is larger than measured.
    pub overlapped: bool,
    /// The line that it is measured from.
    pub base: Segment,
    /// The chord at half height.
    pub chord: Option<Segment>,
}

/// A step between two levels. What the scan does not show is `null`.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Edge {
    /// Half way up the step.
    pub position: Option<Estimate>,
    /// Where it is steepest.
    pub inflection: Option<Estimate>,
    /// Negative if the signal falls with x.
    pub height: Option<Estimate>,
    /// From 10% to 90% of the step.
    pub width: Option<Estimate>,
    /// The levels before and after the step, where they were taken.
    pub levels: [Segment; 2],
}

/// A straight line between two points, for drawing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Segment {
    pub x: [f64; 2],
    pub y: [f64; 2],
}

/// An estimate with its name.
pub type Named = (&'static str, Option<Estimate>);

impl Peak {
    pub fn estimates(&self) -> Vec<Named> {
        let estimates = [self.position, self.top, self.centroid, self.height, self.fwhm, self.area];
        peak::ESTIMATES.into_iter().zip(estimates).collect()
    }
}

impl Edge {
    pub fn estimates(&self) -> Vec<Named> {
        edge::ESTIMATES.into_iter().zip([self.position, self.inflection, self.height, self.width]).collect()
    }
}

impl Outcome {
    /// The estimates of each peak, edge or integral.
    pub fn features(&self) -> Vec<Vec<Named>> {
        match self {
            Self::Peak { peak, .. } => vec![peak.estimates()],
            Self::Peaks { peaks } => peaks.iter().map(Peak::estimates).collect(),
            Self::Edge { edge, .. } => vec![edge.estimates()],
            Self::Integral { value } => vec![vec![("value", *value)]],
            Self::Absent { .. } => Vec::new(),
        }
    }
}
