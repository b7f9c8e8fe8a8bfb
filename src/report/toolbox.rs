//! The forms of the replies of the jobs on a known covariance.

use super::curve::{self, Fitted, MAIN_HEIGHT, SHOWN_DRAWS};
use super::figure::{Chart, Figure, Panel, PlotOptions, Shape, Stroke, colour, label, signed};
use super::{EVERY_FORMAT, Format, Report, Table};
use crate::analysis::Record;
use crate::analysis::compare::CompareReply;
use crate::analysis::deblend::DeblendReply;
use crate::analysis::gaussian::{Reported, Summary};
use crate::analysis::simulate::SimulateReply;
use crate::analysis::wiener::WienerReply;

/// Components that a plot shows, so that its size has a bound.
const PLOTTED_COMPONENTS: usize = 12;
const COMPONENT_HEIGHT: f64 = 150.0;
const BAR_HEIGHT: f64 = 36.0;

fn fitted<'a>(Reported { curve, extras }: &'a Reported, summary: &'a Summary) -> Fitted<'a> {
    Fitted { curve, extras, residuals: summary.residuals.as_ref(), scan: &summary.scan, record: &summary.record }
}

impl Report for WienerReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;
    const PLOTS_RESIDUALS: bool = true;

    fn record(&self) -> Option<&Record> {
        Some(&self.summary.record)
    }

    fn table(&self) -> Option<Table<'_>> {
        Some(fitted(&self.posterior, &self.summary).table())
    }

    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        Some(fitted(&self.posterior, &self.summary).figure(options, |_| {}))
    }
}

impl Report for DeblendReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;
    const PLOTS_RESIDUALS: bool = true;

    fn record(&self) -> Option<&Record> {
        Some(&self.summary.record)
    }

    fn table(&self) -> Option<Table<'_>> {
        let mut table = fitted(&self.total, &self.summary).table();
        for component in &self.components {
            let (prefix, Reported { curve, extras }) = (format!("{}_", component.name), &component.posterior);
            if component.on_own_grid {
                table.numbers(&format!("{prefix}x"), &curve.x[..]);
            }
            table.band(&prefix, curve);
            curve::add_extras(&mut table, &prefix, curve, extras);
        }
        Some(table)
    }

    /// A component on the scan's grid goes under the total. One on its own gets an axis of its own.
    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        let mut figure = fitted(&self.total, &self.summary).figure(options, |_| {});
        let mut place = 0;
        for (index, component) in self.components.iter().take(PLOTTED_COMPONENTS).enumerate() {
            let mut panel = Panel::new(&component.name, COMPONENT_HEIGHT);
            curve::add_curve(&mut panel, &component.posterior.curve, "", colour::nth(index + 1), options);
            if component.on_own_grid {
                let x_label = format!("row of {}", component.name);
                figure.rows.push(vec![Chart { x_label, panels: vec![panel], ..Chart::default() }]);
            } else {
                place += 1;
                figure.rows[0][0].panels.insert(place, panel);
            }
        }
        Some(figure)
    }
}

impl Report for SimulateReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;

    fn table(&self) -> Option<Table<'_>> {
        let mut table = Table::default();
        table.numbers("x", &self.x[..]);
        table.series("sample", &self.samples);
        table.series("data", self.data.iter().flatten());
        Some(table)
    }

    /// Only the first field's mock data are drawn, since more would hide the fields.
    fn figure(&self, options: &PlotOptions) -> Option<Figure<'_>> {
        let mut panel = Panel::of_signal(label(&self.record.meta, "y_label", "y"), MAIN_HEIGHT, options);
        let count = self.samples.len();
        let name = |index: usize| if count == 1 { "field".to_owned() } else { format!("field {}", index + 1) };
        if let Some(data) = self.data.iter().flatten().next() {
            panel.add(format!("data of {}", name(0)), colour::DATA, Shape::dots(&self.x[..], &data[..]));
        }
        for (index, field) in self.samples.iter().take(SHOWN_DRAWS).enumerate() {
            panel.add(name(index), colour::nth(index), Shape::line(&self.x[..], &field[..], Stroke::Solid));
        }
        Some(Figure::of_scan(&self.record.meta, options, vec![panel]))
    }
}

impl Report for CompareReply {
    const FORMATS: &'static [Format] = EVERY_FORMAT;

    fn record(&self) -> Option<&Record> {
        Some(&self.record)
    }

    fn table(&self) -> Option<Table<'_>> {
        let (mut table, models) = (Table::default(), self.models.iter());
        table.words("name", models.clone().map(|model| &model.name));
        table.optional("log_evidence", models.clone().map(|model| Some(model.log_evidence)));
        table.optional("log_evidence_error", models.clone().map(|model| Some(model.log_evidence_error)));
        table.optional("log_bayes_factor", models.clone().map(|model| Some(model.log_bayes_factor)));
        table.optional("probability", models.map(|model| Some(model.probability)));
        Some(table)
    }

    fn figure(&self, _options: &PlotOptions) -> Option<Figure<'_>> {
        let categories = self.models.iter().map(|model| model.name.clone()).collect();
        let mut panel = Panel { categories, ..Panel::new("", BAR_HEIGHT * self.models.len() as f64) };
        for (row, model) in self.models.iter().enumerate() {
            let factor = match model.log_bayes_factor {
                0.0 => "highest evidence".to_owned(),
                factor => signed(format!("ln Bayes factor {factor:.2}")),
            };
            let text = format!("{:.3}; {factor}", model.probability);
            panel.add("", colour::BLUE, Shape::Bar { y: -(row as f64), share: model.probability, text });
        }
        let chart = Chart { x_label: "posterior probability".to_owned(), panels: vec![panel], ..Chart::default() };
        Some(Figure { title: label(&self.record.meta, "title", ""), rows: vec![vec![chart]] })
    }
}
