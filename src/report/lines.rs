//! A scan's lines and background: as a table, in words, and on a plot.

use super::Table;
use super::figure::{Panel, Shape, Stroke, colour};
use crate::analysis::denoise::{Decomposition, LineEstimates};
use crate::posterior::Estimate;

const ESTIMATES: [&str; 4] = ["position", "height", "fwhm", "area"];

pub fn estimates(
    &LineEstimates { position, height, fwhm, area }: &LineEstimates,
) -> impl Iterator<Item = (&'static str, Estimate)> {
    ESTIMATES.into_iter().zip([position, height, fwhm, area])
}

/// A row for each line.
pub fn table(lines: &[LineEstimates]) -> Table<'static> {
    let mut table = Table::default();
    for (index, name) in ESTIMATES.into_iter().enumerate() {
        let [sd, lower, upper] = ["sd", "lower", "upper"].map(|part| format!("{name}_{part}"));
        let column = lines.iter().map(|line| Some(estimates(line).nth(index)?.1));
        table.estimates([name, &sd, &lower, &upper], column);
    }
    table
}

pub fn remark(Decomposition { lines, line_shape, .. }: &Decomposition) -> String {
    let Some(shape) = line_shape else { return "no line stands out from the background".to_owned() };
    let count = if lines.len() == 1 { "1 line".to_owned() } else { format!("{} lines", lines.len()) };
    let twin = if shape.twin { "; each has a Kα₂ twin, which counts only toward its area" } else { "" };
    format!("{count}, {:.0}% Lorentzian and the rest Gaussian{twin}", 100.0 * shape.lorentzian)
}

pub fn draw<'a>(panel: &mut Panel<'a>, Decomposition { lines, background, .. }: &'a Decomposition) {
    panel.add("", colour::GREEN, Shape::band(&background.x, &background.lower, &background.upper));
    panel.add("background", colour::GREEN, Shape::line(&background.x[..], &background.mean[..], Stroke::Solid));
    if !lines.is_empty() {
        panel.add("lines", colour::GREEN, Shape::Ticks { x: lines.iter().map(|line| line.position.mean).collect() });
    }
}
