//! What the replies that hold a curve share.

use super::Table;
use crate::analysis::{Record, Residuals};
use crate::posterior::{Curve, Extras};
use crate::scan::{Excluded, Reason, Scan};

/// Stretches of left-out rows that a remark lists.
const LISTED_STRETCHES: usize = 6;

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
        if let Some(derivative) = &self.extras.derivative {
            table.band("derivative_", derivative);
        }
        if let Some(band) = &self.extras.simultaneous {
            table.numbers("simultaneous_lower", &band.lower[..]);
            table.numbers("simultaneous_upper", &band.upper[..]);
        }
        table.series("sample", self.curve.samples.iter().flatten());
        table.series("covariance", self.extras.covariance.iter().flatten());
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
}

/// For each row, whether it was left out.
pub fn left_out(excluded: &Excluded, rows: usize) -> Vec<bool> {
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
        format!("{count} left out ({}), counting from 0: {}", in_words(reason), listed.join(", "))
    };
    excluded.0.iter().map(sentence).collect()
}

fn in_words(reason: Reason) -> &'static str {
    match reason {
        Reason::Masked => "masked",
        Reason::Missing => "missing value",
        Reason::NoUncertainty => "no uncertainty",
        Reason::NoExposure => "no exposure",
        Reason::Padding => "padding",
        Reason::EmptyBin => "empty bin",
        Reason::Spike => "spike",
    }
}
