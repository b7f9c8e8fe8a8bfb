//! What the replies that hold a curve share.

use super::Table;
use super::figure::{Figure, Panel, PlotOptions, Shape, Stroke, colour, label};
use crate::analysis::{Record, Residuals};
use crate::posterior::{Curve, Extras};
use crate::scan::{Excluded, Reason, Scan};

/// Stretches of left-out rows that a remark lists.
const LISTED_STRETCHES: usize = 6;
/// Draws that a plot shows. More would only fill in the band.
pub const SHOWN_DRAWS: usize = 8;
/// Up to so many positions of `at` are drawn apart, since a line through them would say nothing of the signal between.
const SEPARATE_POSITIONS: usize = 24;
/// The heights of panels, in pixels.
pub const MAIN_HEIGHT: f64 = 360.0;
pub const MINOR_HEIGHT: f64 = 110.0;

/// A curve, with the scan that it came from.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub curve: &'a Curve,
    pub extras: &'a Extras,
    pub residuals: Option<&'a Residuals>,
    pub scan: &'a Scan,
    pub record: &'a Record,
}

impl<'a> Fitted<'a> {
    /// Whether the curve is at the scan's own rows.
    fn on_rows(&self) -> bool {
        self.curve.x.iter().map(|x| x.to_bits()).eq(self.scan.x.iter().map(|x| x.to_bits()))
    }

    pub fn table(&self) -> Table<'a> {
        let mut table = Table::default();
        table.numbers("x", &self.curve.x[..]);
        table.band("", self.curve);
        if self.on_rows() {
            self.add_rows(&mut table);
        }
        add_extras(&mut table, "", self.curve, self.extras);
        table
    }

    fn add_rows(&self, table: &mut Table<'a>) {
        table.numbers("y", &self.scan.y[..]);
        if let Some(exposure) = &self.scan.exposure {
            table.numbers("exposure", &exposure[..]);
        }
        if !self.record.excluded.0.is_empty() {
            let flags = left_out(&self.record.excluded, self.scan.y.len());
            table.words("excluded", flags.into_iter().map(|flag| if flag { "1" } else { "0" }));
        }
        if let Some(residuals) = self.residuals {
            table.numbers("noise_sd", &residuals.noise_sd[..]);
            table.numbers("residual", &residuals.residuals[..]);
        }
    }

    /// `annotate` adds the job's own marks to the main panel.
    pub fn figure(&self, options: &PlotOptions, annotate: impl FnOnce(&mut Panel<'a>)) -> Figure<'a> {
        let mut main = data_panel(self.scan, &self.record.excluded, options);
        if let Some(band) = &self.extras.simultaneous {
            main.add("simultaneous band", colour::SKY, Shape::band(&self.curve.x, &band.lower, &band.upper));
        }
        if self.curve.x.len() <= SEPARATE_POSITIONS && !self.on_rows() {
            add_estimates(&mut main, self.curve, options);
        } else {
            add_curve(&mut main, self.curve, "mean", colour::BLUE, options);
        }
        annotate(&mut main);

        let mut panels = vec![main];
        if let Some(derivative) = &self.extras.derivative {
            let mut panel = Panel::new("derivative", 1.4 * MINOR_HEIGHT);
            panel.add("", colour::INK, Shape::Level { y: 0.0, stroke: Stroke::Solid });
            add_curve(&mut panel, derivative, "", colour::BLUE, options);
            panels.push(panel);
        }
        panels.extend(self.residuals.map(|residuals| residual_panel(&self.scan.x, &residuals.residuals)));
        Figure::of_scan(&self.scan.meta, options, panels)
    }
}

/// The columns that a curve has beside its band.
pub fn add_extras<'a>(table: &mut Table<'a>, prefix: &str, curve: &'a Curve, extras: &'a Extras) {
    if let Some(derivative) = &extras.derivative {
        table.band(&format!("{prefix}derivative_"), derivative);
    }
    if let Some(band) = &extras.simultaneous {
        table.numbers(&format!("{prefix}simultaneous_lower"), &band.lower[..]);
        table.numbers(&format!("{prefix}simultaneous_upper"), &band.upper[..]);
    }
    table.series(&format!("{prefix}sample"), curve.samples.iter().flatten());
    table.series(&format!("{prefix}covariance"), extras.covariance.iter().flatten());
}

/// The scan per unit exposure, as its curve is, with the rows left out marked.
fn data_panel<'a>(scan: &'a Scan, excluded: &Excluded, options: &PlotOptions) -> Panel<'a> {
    let unit = if scan.exposure.is_some() { " per unit exposure" } else { "" };
    let mut panel = Panel::of_signal(label(&scan.meta, "y_label", "y") + unit, MAIN_HEIGHT, options);
    let point = |row: usize| (scan.x[row], scan.rate_of(row));
    let flags = left_out(excluded, scan.y.len());
    let (x, y): (Vec<f64>, Vec<f64>) = (0..flags.len()).filter(|&row| !flags[row]).map(point).unzip();
    panel.add("data", colour::DATA, Shape::dots(x, y));
    if !excluded.0.is_empty() {
        let (x, y): (Vec<f64>, Vec<f64>) = excluded.0.values().flatten().map(|&row| point(row)).unzip();
        let reasons: Vec<&str> = excluded.0.keys().map(|&reason| reason.in_words()).collect();
        let name = format!("left out ({})", reasons.join(", "));
        panel.add(name, colour::ORANGE, Shape::Crosses { x: x.into(), y: y.into() });
    }
    panel
}

/// The band, any draws and the mean.
pub fn add_curve<'a>(panel: &mut Panel<'a>, curve: &'a Curve, name: &str, hue: &'static str, options: &PlotOptions) {
    panel.add(options.band_name(), hue, Shape::band(&curve.x, &curve.lower, &curve.upper));
    let draws = curve.samples.as_deref().unwrap_or_default();
    let draws_name = match draws.len() {
        count if count > SHOWN_DRAWS => format!("{SHOWN_DRAWS} of {count} realisations"),
        _ => "realisations".to_owned(),
    };
    for draw in draws.iter().take(SHOWN_DRAWS) {
        panel.add(&draws_name, colour::PURPLE, Shape::line(&curve.x[..], &draw[..], Stroke::Faint));
    }
    panel.add(name, hue, Shape::line(&curve.x[..], &curve.mean[..], Stroke::Solid));
}

fn add_estimates<'a>(panel: &mut Panel<'a>, curve: &'a Curve, options: &PlotOptions) {
    let [x, lower, upper] = [&curve.x, &curve.lower, &curve.upper].map(|values| values[..].into());
    panel.add(options.band_name(), colour::BLUE, Shape::Intervals { x, lower, upper });
    panel.add("mean", colour::BLUE, Shape::dots(&curve.x[..], &curve.mean[..]));
}

/// Residuals in noise sd, with rules at 0 and ±2.
fn residual_panel<'a>(x: &'a [f64], residuals: &'a [f64]) -> Panel<'a> {
    let mut panel = Panel::new("residual / σ", MINOR_HEIGHT);
    panel.add("", colour::DATA, Shape::dots(x, residuals));
    for (y, stroke) in [(-2.0, Stroke::Dashed), (0.0, Stroke::Solid), (2.0, Stroke::Dashed)] {
        panel.add("", colour::INK, Shape::Level { y, stroke });
    }
    panel
}

/// For each row, whether it was left out.
fn left_out(excluded: &Excluded, rows: usize) -> Vec<bool> {
    let mut flags = vec![false; rows];
    excluded.0.values().flatten().for_each(|&row| flags[row] = true);
    flags
}

/// A sentence for each reason that rows were left out.
pub fn remarks(excluded: &Excluded) -> Vec<String> {
    let sentence = |(&reason, rows): (&Reason, &Vec<usize>)| {
        let stretch = |run: &[usize]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let mut runs = rows.chunk_by(|a, b| a + 1 == *b);
        let mut listed: Vec<String> = runs.by_ref().take(LISTED_STRETCHES).map(stretch).collect();
        listed.extend(runs.next().map(|_| "...".to_owned()));
        let count = if rows.len() == 1 { "1 row".to_owned() } else { format!("{} rows", rows.len()) };
        format!("{count} left out ({}), counting from 0: {}", reason.in_words(), listed.join(", "))
    };
    excluded.0.iter().map(sentence).collect()
}
