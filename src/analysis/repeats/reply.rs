//! The reply of the repeats job.

use rand::seq::SliceRandom;
use serde::Serialize;
use utoipa::ToSchema;

use super::differences::{Difference, ShapeDifference};
use super::holdout::Holdout;
use crate::analysis::Record;
use crate::numbers::Numbers;
use crate::random;
use crate::scan::{Excluded, Source};

/// How repeated scans compare, and their merged scan. Scans and rows count from 0.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RepeatsReply {
    /// The findings and their sizes, in plain words.
    pub summary: String,
    /// Whether the scans differ by noise alone, at the 1% level.
    pub exchangeable: bool,
    pub p_value: f64,
    /// Whether they change steadily with their order. It takes about seven scans to tell.
    pub drifting: bool,
    pub scans: Vec<ScanReport>,
    /// How much they differ once they are on one scale; `null` if no such difference shows.
    pub shape_difference: Option<ShapeDifference>,
    /// The stretches in which they differ most plainly, by position.
    pub differences: Vec<Difference>,
    pub noise: RepeatsNoise,
    pub merged: Merged,
    /// The scan and row of each value that was left out of `merged` as a spike.
    pub spikes: Vec<[usize; 2]>,
    /// For each scan, its rank in each row of `merged`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<Vec<Numbers>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holdout: Option<Holdout>,
    #[serde(flatten)]
    pub record: Record,
    #[serde(skip)]
    pub image: RankImage,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ScanReport {
    /// 1 is the highest in a row, and ties share their ranks.
    pub mean_rank: f64,
    /// Relative to the median scan.
    pub scale: f64,
    pub scale_sd: f64,
    /// Whether it stands apart from the other scans, in scale or in shape.
    pub outlier: bool,
    pub excluded: Excluded,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RepeatsNoise {
    /// The variance between the scans over what counting or `sigmas` give; `null` with neither.
    pub variance_ratio: Option<f64>,
    /// The correlation of the noise in neighbouring rows.
    pub lag1: Option<f64>,
    /// The period, in rows, with which that correlation varies.
    pub period: Option<f64>,
}

/// The mean of the scans on the median one's scale, unsmoothed and without spikes, in the first scan's rows.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Merged {
    pub x: Numbers,
    pub y: Numbers,
    pub sigma: Numbers,
}

/// The ranks as a plot needs them, whether or not the reply lists them.
#[derive(Clone, Debug, Default)]
pub struct RankImage {
    /// Finite and rising.
    pub x: Vec<f64>,
    /// For each scan, its rank at each `x`; NaN where it is left out.
    pub ranks: Vec<Vec<f64>>,
}

impl RankImage {
    /// The image of independent noise: at each point the same ranks, dealt to the scans at random.
    pub fn independent(&self, seed: u64) -> Self {
        let (mut image, mut stream) = (self.clone(), random::stream(seed, 0));
        for point in 0..self.x.len() {
            let mut dealt: Vec<f64> = self.ranks.iter().map(|ranks| ranks[point]).filter(|r| !r.is_nan()).collect();
            dealt.shuffle(&mut stream);
            let slots = image.ranks.iter_mut().map(|ranks| &mut ranks[point]).filter(|rank| !rank.is_nan());
            slots.zip(dealt).for_each(|(slot, rank)| *slot = rank);
        }
        image
    }
}
