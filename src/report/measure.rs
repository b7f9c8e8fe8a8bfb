//! Measurements as a table, and drawn where they were made.

use super::figure::{Layer, Note, Panel, Shape, Stroke, colour, with_error};
use super::{Table, lines};
use crate::analysis::denoise::LineEstimates;
use crate::analysis::measure::{Edge, Measured, Measurement, Named, Outcome, Peak, Segment};
use crate::posterior::{Curve, Estimate};

/// Features of one measurement that a plot draws in full. Beyond that they cannot be told apart, and get ticks alone.
const DRAWN_FEATURES: usize = 100;
/// The estimates that are written beside a single peak or edge.
const NOTED: [&str; 5] = ["position", "height", "fwhm", "area", "width"];

/// A row of the table.
#[derive(Clone, Copy)]
struct Row<'a> {
    /// Its measurement, with that one's place in the request.
    owner: Option<(usize, &'a Measurement)>,
    kind: &'static str,
    feature: usize,
    named: Named,
}

/// A row for each estimate. A measurement that found nothing has one row, with no numbers.
pub fn table(measured: &Measured, found: &[LineEstimates]) -> Table<'static> {
    let mut rows = Vec::new();
    let mut add = |owner, kind, features: Vec<Vec<Named>>| {
        for (feature, estimates) in features.into_iter().enumerate() {
            rows.extend(estimates.into_iter().map(|named| Row { owner, kind, feature, named }));
        }
    };
    for (index, measurement) in measured.measurements.iter().enumerate() {
        let features = Some(measurement.outcome.features()).filter(|features| !features.is_empty());
        add(Some((index, measurement)), measurement.kind.name(), features.unwrap_or(vec![vec![("none", None)]]));
    }
    let of_line = |line| lines::estimates(line).map(|(name, estimate)| (name, Some(estimate))).collect();
    add(None, "line", found.iter().map(of_line).collect());
    add(
        None,
        "next",
        measured.next.iter().map(|&x| vec![("position", Some(Estimate::new(x, f64::NAN, 0.0)))]).collect(),
    );

    let owners = rows.iter().map(|row| Some(row.owner?.1));
    let mut table = Table::default();
    table.words("measurement", rows.iter().map(|row| row.owner.map_or(String::new(), |owner| owner.0.to_string())));
    table.words("kind", rows.iter().map(|row| row.kind));
    table.words("feature", rows.iter().map(|row| row.feature.to_string()));
    table.words("estimate", rows.iter().map(|row| row.named.0));
    table.estimates(["mean", "sd", "lower", "upper"], rows.iter().map(|row| row.named.1));
    table.optional("from", owners.clone().map(|owner| Some(owner?.from)));
    table.optional("to", owners.clone().map(|owner| Some(owner?.to)));
    let verdicts = owners.map(|owner| owner?.verdict);
    if verdicts.clone().any(|verdict| verdict.is_some()) {
        table.words("enough", verdicts.clone().map(|verdict| verdict.map_or(String::new(), |v| v.enough.to_string())));
        table.optional("exposure_factor", verdicts.map(|verdict| verdict?.exposure_factor));
    }
    table
}

pub fn draw(panel: &mut Panel, measured: &Measured, curve: &Curve) {
    measured.measurements.iter().take(DRAWN_FEATURES).for_each(|measurement| draw_one(panel, measurement, curve));
    if !measured.next.is_empty() {
        panel.add("measure next", colour::PURPLE, Shape::Ticks { x: measured.next.clone().into() });
    }
}

fn draw_one(panel: &mut Panel, measurement: &Measurement, Curve { x, mean, .. }: &Curve) {
    let Measurement { from, to, outcome, .. } = measurement;
    if x.iter().any(|x| x < from || x > to) || matches!(outcome, Outcome::Integral { .. }) {
        panel.layers.insert(0, Layer::new("window", colour::RED, Shape::Span { from: *from, to: *to }));
    }
    let highest =
        x.iter().zip(mean.iter()).filter(|(x, _)| (from..=to).contains(x)).map(|(_, &y)| y).fold(f64::NAN, f64::max);
    let mut note = |line: String| {
        panel.notes.push(Note { x: from.midpoint(*to), y: highest, lines: vec![line], upright: false });
    };
    match outcome {
        Outcome::Integral { value } => note(format!("integral {}", in_words(*value))),
        Outcome::Absent { .. } => note(format!("no {} found", measurement.kind.name())),
        Outcome::Edge { edge, .. } => draw_edge(panel, edge),
        Outcome::Peak { peak, .. } => draw_peak(panel, peak, true),
        Outcome::Peaks { peaks } if peaks.len() > DRAWN_FEATURES => {
            let x = peaks.iter().filter_map(|peak| Some(peak.position.or(peak.top)?.mean)).collect();
            panel.add("peaks", colour::RED, Shape::Ticks { x });
        }
        Outcome::Peaks { peaks } => {
            // Where there is no room for every note, the tallest peaks keep theirs.
            let size = |peak: &Peak| peak.height.map_or(0.0, |height| height.mean.abs());
            let mut peaks: Vec<&Peak> = peaks.iter().collect();
            peaks.sort_by(|a, b| size(b).total_cmp(&size(a)));
            peaks.into_iter().for_each(|peak| draw_peak(panel, peak, false));
        }
    }
}

fn draw_peak(panel: &mut Panel, peak: &Peak, alone: bool) {
    segment(panel, peak.base, Stroke::Dashed);
    if let Some(chord) = peak.chord {
        segment(panel, chord, Stroke::Solid);
    }
    let x = peak.position.or(peak.top).map_or(peak.base.x[0].midpoint(peak.base.x[1]), |position| position.mean);
    let base = height_at(peak.base, x);
    let top = base + peak.height.map_or(0.0, |height| height.mean);
    segment(panel, Segment { x: [x, x], y: [base, top] }, Stroke::Solid);
    let lines = if alone { noted(peak.estimates()) } else { vec![in_words(peak.position)] };
    panel.notes.push(Note { x, y: top, lines, upright: !alone });
}

fn draw_edge(panel: &mut Panel, edge: &Edge) {
    let [before, after] = edge.levels;
    edge.levels.into_iter().for_each(|level| segment(panel, level, Stroke::Dashed));
    let x = edge.position.map_or(before.x[1].midpoint(after.x[0]), |position| position.mean);
    let y = [before.y[1], after.y[0]];
    if edge.position.is_some() {
        segment(panel, Segment { x: [x, x], y }, Stroke::Solid);
    }
    panel.notes.push(Note { x, y: y[0].midpoint(y[1]), lines: noted(edge.estimates()), upright: false });
}

fn segment(panel: &mut Panel, Segment { x, y }: Segment, stroke: Stroke) {
    let name = if stroke == Stroke::Solid { "measured (± 1 sd)" } else { "base" };
    panel.add(name, colour::RED, Shape::line(x.to_vec(), y.to_vec(), stroke));
}

fn height_at(Segment { x: [left, right], y: [first, last] }: Segment, x: f64) -> f64 {
    if left < right { first + (last - first) * (x - left) / (right - left) } else { first }
}

fn noted(estimates: Vec<Named>) -> Vec<String> {
    let shown = estimates.into_iter().filter(|(name, _)| NOTED.contains(name));
    shown.map(|(name, estimate)| format!("{name} {}", in_words(estimate))).collect()
}

fn in_words(estimate: Option<Estimate>) -> String {
    estimate.map_or("unknown".to_owned(), |estimate| with_error(estimate.mean, estimate.sd))
}
