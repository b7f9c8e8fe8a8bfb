//! The forms of a denoised scan.

use super::curve::{self, Fitted};
use super::{EVERY_FORMAT, Figure, Format, PlotOptions, Report, Table, measure};
use crate::analysis::Record;
use crate::analysis::denoise::DenoiseReply;
use crate::request::Fields;

impl DenoiseReply {
    fn fitted(&self) -> Fitted<'_> {
        let Self { curve, extras, residuals, scan, record, .. } = self;
        Fitted { curve, extras, residuals: residuals.as_ref(), scan, record }
    }
}

impl Report for DenoiseReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;

    fn ask(fields: &mut Fields, format: Format) {
        curve::ask_for_residuals(fields, format);
    }

    fn record(&self) -> Option<&Record> {
        Some(&self.record)
    }

    fn table(&self) -> Option<Table<'_>> {
        if !self.measured.measurements.is_empty() || !self.measured.next.is_empty() {
            return Some(measure::table(&self.measured));
        }
        let mut table = self.fitted().table();
        table.numbers("length_scale", &self.length_scale[..]);
        Some(table)
    }

    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        Some(self.fitted().figure(options, |panel| measure::draw(panel, &self.measured, &self.curve)))
    }
}
