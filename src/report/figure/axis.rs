//! An axis: its range, its ticks, and the map from values to pixels.

use crate::error::{Error, Result};

/// How far, as a share of the range, bands and draws may stretch an axis each way. Beyond the data they grow without
/// bound, and would flatten everything else.
const STRETCH: f64 = 0.3;
/// The most decades of that on a logarithmic axis, where a band that nears 0 plunges.
const LOG_STRETCH: f64 = 0.5;
/// Ticks between these powers of ten are written in full.
const PLAIN_POWERS: std::ops::RangeInclusive<i32> = -3..=5;

/// The values that an axis has to show, or if it is logarithmic their logarithms.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    log: bool,
    firm: [f64; 2],
    loose: [f64; 2],
    /// Whether a value has been met that a logarithmic axis cannot show.
    lost: bool,
}

impl Extent {
    pub fn new(log: bool) -> Self {
        let empty = [f64::INFINITY, f64::NEG_INFINITY];
        Self { log, firm: empty, loose: empty, lost: false }
    }

    pub fn hold(&mut self, values: &[f64]) {
        self.firm = self.widened(self.firm, values);
        self.lost |= self.log && values.iter().any(|&value| value <= 0.0);
    }

    pub fn hold_if_near(&mut self, values: &[f64]) {
        self.loose = self.widened(self.loose, values);
    }

    /// Lets bands and draws stretch a linear axis freely, where there are no data for them to flatten.
    pub fn hold_all(&mut self) {
        if !self.log {
            self.firm = self.widened(self.firm, &self.loose);
        }
    }

    fn widened(&self, [low, high]: [f64; 2], values: &[f64]) -> [f64; 2] {
        let shown = values.iter().filter(|&&value| value.is_finite() && (!self.log || value > 0.0));
        match shown.fold([f64::INFINITY, f64::NEG_INFINITY], |[min, max], &value| [min.min(value), max.max(value)]) {
            [min, max] if min > max => [low, high],
            [min, max] if self.log => [low.min(min.log10()), high.max(max.log10())],
            [min, max] => [low.min(min), high.max(max)],
        }
    }

    /// `margins` are shares of the range, left free below and above it.
    pub fn axis(self, margins: [f64; 2]) -> Result<Axis> {
        let ([low, high], [loose_low, loose_high]) = (self.firm, self.loose);
        let [low, high] = if low < high {
            let reach = (STRETCH * (high - low)).min(if self.log { LOG_STRETCH } else { f64::INFINITY });
            [loose_low.clamp(low - reach, low), loose_high.clamp(high, high + reach)]
        } else if low > high && self.lost {
            return Err(Error::invalid("log", "no value is above 0, so a log axis would be empty; leave out `log`"));
        } else {
            [low.min(loose_low), high.max(loose_high)]
        };
        let [low, high] = if low > high {
            [0.0, 1.0]
        } else if high - low <= 1e-13 * high.abs() + f64::MIN_POSITIVE {
            let half = if low.abs() < 1e-300 { 1.0 } else { 0.1 * low.abs() };
            [low - half, high + half]
        } else {
            [low - margins[0] * (high - low), high + margins[1] * (high - low)]
        };
        Ok(Axis { log: self.log, low, high, from: 0.0, to: 1.0 })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    log: bool,
    low: f64,
    high: f64,
    /// The pixels of the low and the high end.
    pub from: f64,
    pub to: f64,
}

#[derive(Debug, Default)]
pub struct Ticks {
    pub labelled: Vec<(f64, String)>,
    pub minor: Vec<f64>,
    /// What the labels must be multiplied by, to add to the axis's title.
    pub factor: String,
}

impl Axis {
    pub fn placed(self, from: f64, to: f64) -> Self {
        Self { from, to, ..self }
    }

    /// On a logarithmic axis, values of 0 or less lie infinitely far below.
    #[inline]
    pub fn pixel(&self, value: f64) -> f64 {
        let value = if self.log { if value < 0.0 { f64::NEG_INFINITY } else { value.log10() } } else { value };
        self.from + (value - self.low) / (self.high - self.low) * (self.to - self.from)
    }

    /// The pixels that the axis spans, rising.
    pub fn pixels(&self) -> [f64; 2] {
        [self.from.min(self.to), self.from.max(self.to)]
    }

    /// For an axis that counts things.
    pub fn whole_ticks(&self, most: f64) -> Ticks {
        Ticks { minor: Vec::new(), ..self.ticks(most.min(self.high - self.low)) }
    }

    /// At most about `most` labelled ticks, at round values.
    pub fn ticks(&self, most: f64) -> Ticks {
        match self.log {
            true if self.high - self.low >= 1.0 => decades(self.low, self.high, most),
            true => even(10_f64.powf(self.low), 10_f64.powf(self.high), most),
            false => even(self.low, self.high, most),
        }
    }
}

fn even(low: f64, high: f64, most: f64) -> Ticks {
    // Long labels need more room.
    let most = if high.abs() > 1e5 * (high - low) { most.min(6.0) } else { most };
    let least = (high - low) / most.max(2.0);
    if !least.is_normal() {
        return Ticks::default();
    }
    let mut power = least.log10().floor() as i32;
    let digit = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * 10_f64.powi(power) >= least).unwrap_or_else(|| {
        power += 1;
        1.0
    });
    let step = digit * 10_f64.powi(power);
    let multiples =
        |step: f64| ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |n| n as f64 * step);

    let size = low.abs().max(high.abs()).log10().floor() as i32;
    let plain = PLAIN_POWERS.contains(&size) || (size > 0 && power < 3);
    let shift = if plain { 0 } else { size };
    let label = |value: f64| signed(format!("{:.*}", (shift - power).max(0) as usize, value / 10_f64.powi(shift)));
    Ticks {
        labelled: multiples(step).map(|value| (value, label(value))).collect(),
        minor: multiples(step / if digit == 2.0 { 4.0 } else { 5.0 }).collect(),
        factor: if plain { String::new() } else { format!(" (×{})", power_of_ten(shift)) },
    }
}

/// `low` and `high` are logarithms.
fn decades(low: f64, high: f64, most: f64) -> Ticks {
    let stride = ((high - low) / most.max(2.0)).ceil() as i32;
    let plain = PLAIN_POWERS.contains(&(low.floor() as i32)) && high < 5.0;
    let few = plain && (high - low) * 3.0 <= most && high - low < 2.0;
    let mut ticks = Ticks::default();
    for power in low.floor() as i32..=high.floor() as i32 {
        for digit in 1..if stride == 1 { 10 } else { 2 } {
            let value = f64::from(digit) * 10_f64.powi(power);
            if !(low..=high).contains(&value.log10()) {
                continue;
            } else if (digit == 1 && power % stride == 0) || (few && matches!(digit, 2 | 5)) {
                let text = if plain { format!("{value:.*}", (-power).max(0) as usize) } else { power_of_ten(power) };
                ticks.labelled.push((value, text));
            } else {
                ticks.minor.push(value);
            }
        }
    }
    ticks
}

/// A value and its sd, to two digits of the sd.
pub fn with_error(value: f64, sd: f64) -> String {
    if !sd.is_normal() {
        return signed(format!("{:?}", value as f32));
    }
    let (place, size) = (sd.log10().floor() as i32 - 1, value.abs().max(sd).log10().floor() as i32);
    let shift = if size < *PLAIN_POWERS.start() || place > 3 { size } else { 0 };
    let (decimals, unit) = ((shift - place).clamp(0, 15) as usize, 10_f64.powi(shift));
    let text = signed(format!("{:.decimals$} ± {:.decimals$}", value / unit, sd / unit));
    if shift == 0 { text } else { format!("({text}) ×{}", power_of_ten(shift)) }
}

/// With a true minus sign.
pub fn signed(number: String) -> String {
    number.replace('-', "−")
}

fn power_of_ten(power: i32) -> String {
    let raised = |digit: char| digit.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize));
    "10".chars().chain(power.to_string().chars().map(|digit| raised(digit).unwrap_or('⁻'))).collect()
}
