//! The repeats job: are these scans the same but for noise, what is that noise like, and what is their mean?

mod differences;
mod exchange;
mod grid;
mod holdout;
mod merge;
mod period;
mod ranks;
mod reply;
mod residuals;
mod scatter;
mod spikes;
mod stack;
mod standing;
mod summary;
mod table;
mod verdict;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

pub use differences::{Difference, ShapeDifference};
pub use holdout::Holdout;
pub use reply::{Merged, RankImage, RepeatsNoise, RepeatsReply, ScanReport};

use self::grid::Grid;
use self::merge::Merge;
use self::stack::Stack;
use self::table::{Table, mean};
use self::verdict::Verdict;
use super::{Job, Provenance, Record};
use crate::error::{Error, Result};
use crate::limits;
use crate::progress::Progress;
use crate::request::{Fields, RepeatFields};
use crate::scan::{Excluded, Reason, Scan};
use crate::warning::{Caveat, Warning};

const SECONDS_PER_VALUE: f64 = 5e-7;

/// Compares repeated scans, describes their noise, and merges them into one scan with true errors.
#[derive(ToSchema)]
pub struct Repeats {
    #[serde(flatten)]
    #[schema(value_type = RepeatFields)]
    scans: Vec<Scan>,
    #[serde(flatten)]
    options: RepeatsOptions,
    #[serde(skip)]
    grid: Grid,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct RepeatsOptions {
    /// For counts: denoise the sum of this many scans from the start, and test the result against the rest.
    holdout: Option<usize>,
    /// Extras to add to the reply.
    include: Vec<RepeatsExtra>,
    /// The seed of the test for drift and of the plot's simulated noise. Default: from a hash of the input.
    seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RepeatsExtra {
    Ranks,
}

impl Job for Repeats {
    const NAME: &'static str = "repeats";

    type Reply = RepeatsReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let (scans, options): (_, RepeatsOptions) = (fields.scans()?, fields.take()?);
        let count = scans.len();
        if count < 2 {
            return Err(Error::invalid("scans", format!("a comparison needs two scans or more, and there is {count}")));
        }
        limits::check_repeats(scans.iter().map(|scan| scan.y.len()).sum())?;
        if let Some(first) = options.holdout.filter(|first| !(1..count).contains(first)) {
            let detail = format!("holdout is {first}; with {count} scans it must be from 1 to {}", count - 1);
            return Err(Error::invalid("holdout", detail));
        }
        Ok(Self { grid: Grid::new(&scans)?, scans, options })
    }

    fn cost(&self) -> f64 {
        SECONDS_PER_VALUE * (self.scans.len() * self.grid.x.len()) as f64
    }

    fn run(self, progress: &Progress) -> Result<RepeatsReply> {
        let (grid, provenance) = (&self.grid, self.provenance());
        let stack = Stack::new(&self.scans, grid)?;
        if self.options.holdout.is_some() && !stack.holds_counts() {
            let detail =
                "the hold-out test needs counts, and these scans are not; send the raw counts, or omit holdout";
            return Err(Error::invalid("holdout", detail));
        }
        let ranks = ranks::rank(&stack.values);
        let merge = Merge::new(&stack, &progress.part(0.1, 0.6))?;
        let verdict = Verdict::new(&merge, &ranks, grid, provenance.seed, &progress.part(0.6, 0.9))?;
        let holdout = self.options.holdout.map(|first| Holdout::new(&merge, grid, first, &progress.part(0.9, 1.0)));

        let mut spikes: Vec<_> = merge.spikes.iter().map(|&(scan, point)| [scan, grid.row(scan, point)]).collect();
        spikes.sort_unstable();
        let image = RankImage { x: grid.x.clone(), ranks: (0..ranks.scans()).map(|s| ranks.of(s).collect()).collect() };
        let listed = |image: &RankImage| image.ranks.iter().map(|ranks| grid.to_rows(ranks.iter().copied())).collect();
        let (y, sigma) = (grid.to_rows(merge.level.iter().copied()), grid.to_rows(merge.sigma()));
        let comparison = summary::comparison(&verdict, &merge);
        let warnings =
            Vec::from_iter((!verdict.exchangeable()).then(|| Warning::new(Caveat::ScansDiffer, &comparison)));
        Ok(RepeatsReply {
            summary: format!("{comparison} {}", summary::noise(&verdict, &merge)).trim_end().to_owned(),
            exchangeable: verdict.exchangeable(),
            p_value: verdict.p_value,
            drifting: verdict.drifting,
            scans: self.scan_reports(&merge, &ranks, &verdict),
            shape_difference: verdict.shape_difference,
            differences: verdict.differences,
            noise: verdict.noise,
            spikes,
            ranks: self.options.include.contains(&RepeatsExtra::Ranks).then(|| listed(&image)),
            holdout: holdout.transpose()?,
            record: Record::new(&self.scans[0], provenance, left_out_of_all(&stack.excluded[0], &y), warnings),
            merged: Merged { x: self.scans[0].x.clone(), y, sigma },
            image,
        })
    }
}

impl Repeats {
    fn provenance(&self) -> Provenance {
        let hash = self.scans.iter().fold(Sha256::new(), |hash, scan| hash.chain_update(scan.digest()));
        Provenance::new(hash.finalize().into(), self.options.seed)
    }

    fn scan_reports(&self, merge: &Merge, ranks: &Table, verdict: &Verdict) -> Vec<ScanReport> {
        let report = |(index, scan): (usize, &Scan)| ScanReport {
            mean_rank: mean(ranks.of(index)),
            scale: merge.scales[index],
            scale_sd: verdict.scale_sd[index],
            outlier: verdict.outliers.contains(&index),
            excluded: merge.stack.excluded[index].clone(),
            source: scan.source.clone(),
        };
        self.scans.iter().enumerate().map(report).collect()
    }
}

/// Those of the first scan's left-out rows that no other scan fills.
fn left_out_of_all(first: &Excluded, merged: &[f64]) -> Excluded {
    let empty = |(reason, rows): (&Reason, &Vec<usize>)| {
        let rows: Vec<usize> = rows.iter().copied().filter(|&row| merged[row].is_nan()).collect();
        (!rows.is_empty()).then_some((*reason, rows))
    };
    Excluded(first.0.iter().filter_map(empty).collect())
}
