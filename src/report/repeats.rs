//! The forms of a report on repeated scans.

use std::ops::Range;

use super::curve;
use super::figure::{Chart, Figure, Panel, PlotOptions, Shape, Stroke, colour, label};
use super::{EVERY_FORMAT, Format, Report, Table};
use crate::analysis::Record;
use crate::analysis::repeats::{RankImage, RepeatsReply};
use crate::warning::Caveat;

/// The most cells of a rank image, along and up: about one a pixel.
const CELLS: [usize; 2] = [380, 200];
const IMAGE_HEIGHT: f64 = 200.0;
const CURVE_HEIGHT: f64 = 200.0;
/// Rows in the close-up of a long scan. Only cells of single rows show whether neighbours are correlated.
const CLOSE_UP: usize = 190;

impl Report for RepeatsReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;

    fn record(&self) -> Option<&Record> {
        Some(&self.record)
    }

    fn remarks(&self) -> Vec<String> {
        let warned = self.record.warnings.iter().find(|warning| warning.code == Caveat::ScansDiffer);
        let summary = warned.and_then(|warning| self.summary.strip_prefix(&warning.message)).unwrap_or(&self.summary);
        let summary = Some(summary.trim().to_owned()).filter(|summary| !summary.is_empty());
        summary.into_iter().chain(curve::remarks(&self.record.excluded)).collect()
    }

    /// The merged scan, ready to denoise.
    fn table(&self) -> Option<Table<'_>> {
        let mut table = Table::default();
        table.numbers("x", &self.merged.x[..]);
        table.numbers("y", &self.merged.y[..]);
        table.numbers("sigma", &self.merged.sigma[..]);
        if let Some(holdout) = &self.holdout {
            table.numbers("holdout_sum", &holdout.y[..]);
            table.numbers("holdout_denoised", &holdout.mean[..]);
            table.numbers("holdout_reference", &holdout.reference[..]);
            table.numbers("holdout_phi", &holdout.phi[..]);
        }
        Some(table)
    }

    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        let mut figure = Figure::of_scan(&self.record.meta, options, self.curve_panels(options));
        let independent = self.image.independent(self.record.provenance.seed);
        let x_label = label(&self.record.meta, "x_label", "x");
        let pair = |headings: [&str; 2], points: Range<usize>| {
            let chart = |(heading, image): (&str, &RankImage)| Chart {
                heading: heading.to_owned(),
                x_label: x_label.clone(),
                log_x: false,
                panels: vec![rank_panel(image, points.clone())],
            };
            headings.into_iter().zip([&self.image, &independent]).map(chart).collect()
        };
        let points = self.image.x.len();
        figure.rows.insert(0, pair(["Ranks of the scans (dark is high)", "Simulated independent noise"], 0..points));
        if points > CELLS[0] {
            let first = (points - CLOSE_UP) / 2;
            figure
                .rows
                .insert(1, pair(["The scans, row by row", "The simulation, row by row"], first..first + CLOSE_UP));
        }
        Some(figure)
    }
}

impl RepeatsReply {
    fn curve_panels(&self, options: &PlotOptions) -> Vec<Panel<'_>> {
        let (x, y_label) = (&self.merged.x[..], label(&self.record.meta, "y_label", "y"));
        let mut merged = Panel::of_signal(&y_label, CURVE_HEIGHT, options);
        for difference in &self.differences {
            merged.add("scans differ in shape", colour::RED, Shape::Span { from: difference.from, to: difference.to });
        }
        merged.add(
            format!("mean of {} scans", self.scans.len()),
            colour::INK,
            Shape::line(x, &self.merged.y[..], Stroke::Solid),
        );
        let holdout = self.holdout.as_ref().map(|holdout| {
            let mut panel = Panel::of_signal(&y_label, CURVE_HEIGHT, options);
            panel.add("first scans, summed", colour::DATA, Shape::dots(x, &holdout.y[..]));
            panel.add("the rest, scaled", colour::ORANGE, Shape::line(x, &holdout.reference[..], Stroke::Solid));
            panel.add("first scans, denoised", colour::BLUE, Shape::line(x, &holdout.mean[..], Stroke::Solid));
            panel
        });
        [merged].into_iter().chain(holdout).collect()
    }
}

fn rank_panel(image: &RankImage, points: Range<usize>) -> Panel<'static> {
    let (x, scans) = (&image.x[points.clone()], image.ranks.len());
    let half_step = if x.len() > 1 { (x[x.len() - 1] - x[0]) / (2 * x.len() - 2) as f64 } else { 0.5 };
    let ends = [x[0] - half_step, x[x.len() - 1] + half_step];
    let (columns, rows) = (x.len().min(CELLS[0]), scans.min(CELLS[1]));

    // On an uneven grid, a column that holds no point repeats the next one.
    let first_of = |column| x.partition_point(|&x| x < ends[0] + (ends[1] - ends[0]) * column as f64 / columns as f64);
    let in_column = |column: usize| {
        let first = first_of(column).min(x.len() - 1);
        points.start + first..points.start + first_of(column + 1).max(first + 1)
    };
    let in_columns: Vec<Range<usize>> = (0..columns).map(in_column).collect();
    let row = |row: usize| {
        let ranks = &image.ranks[row * scans / rows..(row + 1) * scans / rows];
        in_columns.iter().map(move |points| grey(ranks.iter().flat_map(|ranks| &ranks[points.clone()]), scans))
    };
    let greys = (0..rows).rev().flat_map(row).collect();

    let mut panel = Panel::new("scan", IMAGE_HEIGHT);
    panel.add("", colour::INK, Shape::Image { x: ends, y: [-0.5, scans as f64 - 0.5], columns, greys });
    panel
}

/// Ranks that share a cell add up over √n, so that noise keeps its contrast and a steady difference gains.
fn grey<'a>(ranks: impl Iterator<Item = &'a f64>, scans: usize) -> u8 {
    let middle = (scans + 1) as f64 / 2.0;
    let known = ranks.filter(|rank| !rank.is_nan());
    let (sum, count) = known.fold((0.0, 0.0_f64), |(sum, count), rank| (sum + rank - middle, count + 1.0));
    (127.5 + 255.0 * sum / scans as f64 / count.max(1.0).sqrt()) as u8
}
