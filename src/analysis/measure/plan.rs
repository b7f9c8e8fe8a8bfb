//! One measurement: the features that it finds on the mean curve, and what is said of them once their spread is known.

use std::ops::Range;

use super::edge::EdgeGauge;
use super::gauge::{Gauge, Readings};
use super::peak::PeakGauge;
use super::reply::{Measurement, Outcome, Verdict};
use super::window::Window;
use super::{Measure, MeasureKind, find_peaks};
use crate::posterior::Estimate;
use crate::warning::{Caveat, Warning};

/// An sd falls a little more slowly than 1/√counts, since a brighter scan is smoothed less.
const EXPOSURE_POWER: f64 = 2.2;

fn first<const N: usize>(estimates: [Option<Estimate>; 6]) -> [Option<Estimate>; N] {
    std::array::from_fn(|index| estimates[index])
}

/// A peak, edge or integral of the mean curve.
pub struct Feature {
    gauge: Gauge,
    pub readings: Readings,
    sag: Readings,
    /// The part of each sd that the draws do not show, and that counting does not lower.
    pub systematic: Readings,
}

pub struct Plan<'a> {
    pub measure: &'a Measure,
    /// The window's points in the common grid. Empty if the scan does not reach it.
    pub points: Range<usize>,
    pub window: Window<'a>,
    pub features: Vec<Feature>,
}

impl<'a> Plan<'a> {
    /// `ends` are those of the part of the measure's window that the scan covers.
    pub fn new(measure: &'a Measure, grid: Window<'a>, ends: Option<[f64; 2]>) -> Self {
        let points = ends.map_or(0..0, |[from, to]| grid.between(from, to));
        let part = |values: &'a [f64]| &values[points.clone()];
        let window = Window { x: part(grid.x), mean: part(grid.mean), sd: part(grid.sd), ..grid };
        let gauges = match measure.kind {
            _ if points.len() < 2 => Vec::new(),
            MeasureKind::Integral => vec![Gauge::Integral],
            MeasureKind::Edge => EdgeGauge::find(&window).map(Gauge::Edge).into_iter().collect(),
            MeasureKind::Peak | MeasureKind::Peaks => peak_gauges(measure, &window, ends == Some(measure.ends())),
        };
        let feature = |gauge: Gauge| {
            let (readings, sag) = (gauge.read(window.x, window.mean), gauge.sag(&window));
            Feature { readings, sag, systematic: gauge.systematic(&window, &sag), gauge }
        };
        Self { measure, points, window, features: gauges.into_iter().map(feature).collect() }
    }

    /// For each feature, how far a curve on the common grid reads from the mean curve.
    pub fn deviations(&self, curve: &[f64]) -> impl Iterator<Item = Readings> {
        self.features.iter().map(move |feature| {
            let readings = feature.gauge.read(self.window.x, &curve[self.points.clone()]);
            let widening = feature.gauge.widening();
            std::array::from_fn(|index| widening[index] * (readings[index] - feature.readings[index]))
        })
    }

    /// The points of the common grid that a feature's estimates depend on.
    pub fn reach(&self, feature: &Feature) -> Range<usize> {
        let within = match &feature.gauge {
            Gauge::Peak(gauge) => gauge.feet[0].start.min(gauge.span.start)..gauge.feet[1].end.max(gauge.span.end),
            Gauge::Edge(gauge) => gauge.reach(),
            Gauge::Integral => 0..self.points.len(),
        };
        self.points.start + within.start..self.points.start + within.end
    }

    /// The estimates whose precision is asked for, by index, each with the sd wanted.
    pub fn wanted(&self) -> impl Iterator<Item = (usize, f64)> {
        let names = self.measure.kind.estimates().iter().enumerate();
        names.filter_map(|(index, name)| Some((index, *self.measure.precision.get(*name)?)))
    }

    /// `spreads` are the draws' sd for each feature, and an interval reaches `z` sd each way.
    pub fn report(&self, spreads: &[Readings], z: f64, warnings: &mut Vec<Warning>) -> Measurement {
        let raised = |(feature, spread): (&Feature, _)| feature.gauge.raised(&self.window, spread);
        let spreads: &Vec<Readings> = &self.features.iter().zip(spreads).map(raised).collect();
        let (mut peaks, mut other) = (Vec::new(), None);
        for (feature, spread) in self.features.iter().zip(spreads) {
            let estimates = std::array::from_fn(|index| {
                let mean = feature.readings[index] + feature.sag[index];
                let sd = spread[index].hypot(feature.systematic[index]);
                (mean + sd).is_finite().then(|| Estimate::new(mean, sd, z))
            });
            match &feature.gauge {
                Gauge::Peak(gauge) => peaks.push(gauge.describe(&self.window, estimates)),
                Gauge::Edge(gauge) => {
                    other = Some(Outcome::Edge {
                        found: true,
                        edge: gauge.describe(&self.window, first(estimates)).into(),
                    });
                }
                Gauge::Integral => other = Some(Outcome::Integral { value: estimates[0] }),
            }
        }
        let outcome = match self.measure.kind {
            MeasureKind::Peaks => Some(Outcome::Peaks { peaks }),
            MeasureKind::Peak => peaks.pop().map(|peak| Outcome::Peak { found: true, peak: peak.into() }),
            MeasureKind::Edge => other,
            MeasureKind::Integral => other.or(Some(Outcome::Integral { value: None })),
        };
        let (rows, [low, high]) = (self.window.rows, self.measure.ends());
        let [from, to] = match self.window.x {
            [from, .., to] => [*from, *to],
            _ => [low, high].map(|end| end.clamp(rows[0], rows[rows.len() - 1])),
        };
        warnings.extend(self.outside_the_scan([from, to]).into_iter().chain(self.cut_off()));
        let verdict = (!self.measure.precision.is_empty()).then(|| self.verdict(spreads, warnings));
        Measurement {
            kind: self.measure.kind,
            from,
            to,
            outcome: outcome.unwrap_or(Outcome::Absent { found: false }),
            verdict,
        }
    }

    fn verdict(&self, spreads: &[Readings], warnings: &mut Vec<Warning>) -> Verdict {
        let (mut factor, unknown) = (0.0_f64, Verdict { enough: false, exposure_factor: None });
        for (feature, spread) in self.features.iter().zip(spreads) {
            for (index, wanted) in self.wanted() {
                let room = wanted.powi(2) - feature.systematic[index].powi(2);
                if spread[index].is_nan() {
                    return unknown;
                } else if room <= 0.0 {
                    let message = format!(
                        "Counting longer may never give the {} to ±{wanted}: the rows are too far apart, or the base is \
                         too uncertain. Measure between the rows, or over a wider range.",
                        self.measure.kind.estimates()[index]
                    );
                    warnings.push(Warning::new(Caveat::PrecisionUnreachable, message));
                    return unknown;
                }
                factor = factor.max((spread[index] / room.sqrt()).powf(EXPOSURE_POWER));
            }
        }
        if self.features.is_empty() {
            unknown
        } else {
            Verdict { enough: factor <= 1.0, exposure_factor: Some(factor) }
        }
    }

    fn outside_the_scan(&self, [from, to]: [f64; 2]) -> Option<Warning> {
        let (kind, [low, high]) = (self.measure.kind.name(), self.measure.ends());
        let message = if self.points.len() < 2 {
            format!("The scan covers none of the window of `{kind}`, so nothing is measured there.")
        } else if low.is_finite() && low < from || high.is_finite() && high > to {
            format!("The window of `{kind}` reaches beyond the scan, so only x = {from} to {to} is measured.")
        } else {
            return None;
        };
        Some(Warning::new(Caveat::Extrapolated, message))
    }

    fn cut_off(&self) -> Option<Warning> {
        let feature = self.features.iter().find(|feature| feature.gauge.is_cut_off())?;
        let what = match feature.gauge {
            Gauge::Edge(_) => "edge",
            _ if self.measure.dip => "dip",
            _ => "peak",
        };
        let message = format!(
            "The scan or window ends before the {what} near x = {} has levelled off, so what cannot be known is \
             null. Scan a wider range.",
            feature.readings[1] as f32
        );
        Some(Warning::new(Caveat::PeakCutOff, message))
    }
}

/// A dip is found as a peak of the curve turned over.
fn peak_gauges(measure: &Measure, window: &Window, anchored: bool) -> Vec<Gauge> {
    let sign = if measure.dip { -1.0 } else { 1.0 };
    let upright: Vec<f64> = window.mean.iter().map(|mean| sign * mean).collect();
    let window = Window { mean: &upright, ..*window };
    let gauges = match measure.kind {
        MeasureKind::Peaks => find_peaks::all(&window),
        _ => find_peaks::most_prominent(&window, anchored).into_iter().collect(),
    };
    gauges.into_iter().map(|gauge| Gauge::Peak(PeakGauge { sign, ..gauge })).collect()
}
