//! The forms of a denoised scan.

use super::curve::{self, Fitted};
use super::figure::{Panel, Shape, Stroke, colour};
use super::{EVERY_FORMAT, Figure, Format, PlotOptions, Report, Table, lines, measure};
use crate::analysis::Record;
use crate::analysis::denoise::DenoiseReply;

impl DenoiseReply {
    fn fitted(&self) -> Fitted<'_> {
        let Self { curve, extras, residuals, scan, record, .. } = self;
        Fitted { curve, extras, residuals: residuals.as_ref(), scan, record }
    }
}

impl Report for DenoiseReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;
    const PLOTS_RESIDUALS: bool = true;

    fn record(&self) -> Option<&Record> {
        Some(&self.record)
    }

    fn remarks(&self) -> Vec<String> {
        curve::remarks(&self.record.excluded).into_iter().chain(self.decomposition.iter().map(lines::remark)).collect()
    }

    fn table(&self) -> Option<Table<'_>> {
        let found = self.decomposition.as_ref().map(|decomposition| &decomposition.lines[..]);
        if !self.measured.measurements.is_empty() || !self.measured.next.is_empty() {
            return Some(measure::table(&self.measured, found.unwrap_or_default()));
        }
        if let Some(found) = found {
            return Some(lines::table(found));
        }
        let mut table = self.fitted().table();
        table.numbers("length_scale", &self.length_scale[..]);
        Some(table)
    }

    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        let mut figure = self.fitted().figure(options, |panel| {
            self.decomposition.iter().for_each(|decomposition| lines::draw(panel, decomposition));
            measure::draw(panel, &self.measured, &self.curve);
        });
        // Under the Gibbs prior the length scale is itself a result.
        if self.diagnostics.hypocrisy.is_some() {
            let mut panel = Panel { log_y: true, ..Panel::new("length scale", curve::MINOR_HEIGHT) };
            panel.add("", colour::BLUE, Shape::line(&self.curve.x[..], &self.length_scale[..], Stroke::Solid));
            figure.rows[0][0].panels.push(panel);
        }
        Some(figure)
    }
}
