//! The forms of a denoised scan.

use super::curve::{self, Fitted};
use super::{Format, Report, Table};
use crate::analysis::batch::{BatchReply, Outcome};
use crate::analysis::denoise::DenoiseReply;
use crate::warning::Warning;

impl DenoiseReply {
    fn fitted(&self) -> Fitted<'_> {
        let Self { curve, extras, residuals, scan, record, .. } = self;
        Fitted { curve, extras, residuals: residuals.as_ref(), scan, record }
    }
}

impl Report for DenoiseReply {
    const FORMATS: &'static [Format] = &[Format::Json, Format::Csv];

    fn warnings(&self) -> Vec<Warning> {
        self.record.warnings.clone()
    }

    fn remarks(&self) -> Vec<String> {
        curve::remarks(&self.record.excluded)
    }

    fn table(&self) -> Option<Table<'_>> {
        let mut table = self.fitted().table();
        table.numbers("length_scale", &self.length_scale[..]);
        Some(table)
    }
}

impl Report for BatchReply {
    /// The first of each kind, with the request that it is about.
    fn warnings(&self) -> Vec<Warning> {
        let mut warnings: Vec<Warning> = Vec::new();
        for (index, outcome) in self.results.iter().enumerate() {
            let Outcome::Reply(reply) = outcome else { continue };
            for Warning { code, message } in &reply.record.warnings {
                if warnings.iter().all(|known| known.code != *code) {
                    warnings.push(Warning::new(*code, format!("Request {index}: {message}")));
                }
            }
        }
        warnings
    }

    fn remarks(&self) -> Vec<String> {
        let failure = |(index, outcome): (usize, &Outcome)| match outcome {
            Outcome::Reply(_) => None,
            Outcome::Problem(problem) => Some(format!("request {index} failed: {}", problem.detail)),
        };
        self.results.iter().enumerate().filter_map(failure).collect()
    }
}
