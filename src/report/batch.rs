//! The forms of a batch's results.

use super::figure::Chart;
use super::{Figure, Format, PlotOptions, Report};
use crate::analysis::batch::{BatchReply, Outcome};
use crate::warning::Warning;

/// Results that a plot shows, so that its size has a bound.
const PLOTTED: usize = 12;

impl Report for BatchReply {
    const FORMATS: &'static [Format] = &[Format::Json, Format::Svg];
    const PRINTED: Format = Format::Json;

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

    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        let count = self.results.len();
        let title = if count > PLOTTED { format!("The first {PLOTTED} of {count} requests") } else { String::new() };
        // Each request has a `level` of its own.
        let options = PlotOptions { level: None, ..options.clone() };
        let rows = self.results.iter().take(PLOTTED).enumerate().map(|(index, outcome)| {
            let (about, chart) = match outcome {
                Outcome::Reply(reply) => {
                    let mut figure = reply.figure(&options)?;
                    (figure.title, figure.rows.pop()?.pop()?)
                }
                Outcome::Problem(problem) => (problem.detail.clone(), Chart::default()),
            };
            let heading =
                if about.is_empty() { format!("Request {index}") } else { format!("Request {index}: {about}") };
            Some(vec![Chart { heading, ..chart }])
        });
        Some(Figure { title, rows: rows.collect::<Option<_>>()? })
    }
}
