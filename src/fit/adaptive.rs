//! The default fit, in the caller's units: adaptive splines, with a band that allows for what they cannot know.

use super::frame::{Frame, Moments};
use super::mixture::Mixture;
use super::ripples::Ripples;
use super::splines::{LEAST_ROWS, Splines};
use super::wiggles::{Independent, Part, Wiggles};
use super::{Fit, few, holes};
use crate::error::Result;
use crate::linalg::sequence::interpolate;
use crate::linalg::simd::{exp, zip_map};
use crate::noise::Noise;
use crate::posterior::{Link, Posterior};
use crate::prior::Reading;
use crate::progress::Progress;
use crate::scan::Series;

/// The priors expect a rougher slope than signals have, and would give it four times the variance that its errors show.
const SLOPE_SHARE: f64 = 0.5;

pub struct Adaptive {
    frame: Frame,
    /// Absent if there are too few rows to smooth.
    splines: Option<Splines>,
    /// Absent if the line model was not wanted, or the scan has no lines.
    mixture: Option<Mixture>,
    ripples: Ripples,
}

impl Adaptive {
    pub fn new(series: &Series, noise: &Noise, with_lines: bool, progress: &Progress) -> Result<Self> {
        let frame = Frame::new(series, noise);
        let splines =
            (frame.rows() >= LEAST_ROWS).then(|| Splines::fit(&frame, &progress.part(0.0, 0.4))).transpose()?;
        // Where noise may be passing for signal, it would pass for lines too.
        let mixture = match &splines {
            Some(splines) if with_lines && frame.doubt.is_none() => {
                Mixture::fit(&frame, splines, &progress.part(0.4, 1.0))?
            }
            _ => None,
        };
        let mut fit = Self { frame, splines, mixture, ripples: Ripples::default() };
        if let Some(at_rows) = fit.at_rows() {
            fit.ripples = Ripples::find(&fit.frame, &at_rows.mean);
        }
        Ok(fit)
    }

    /// Without the ripples.
    fn at_rows(&self) -> Option<&Moments> {
        self.mixture.as_ref().map(|mixture| &mixture.at_rows).or(self.splines.as_ref().map(|splines| &splines.at_rows))
    }

    /// ℓ at `u`, in the frame.
    fn length(&self, u: &[f64]) -> Vec<f64> {
        match &self.splines {
            Some(splines) => zip_map(
                [&interpolate(&self.frame.u, &splines.log_length, u)],
                #[inline(always)]
                |[log]| exp(log),
            ),
            None => vec![1.0; u.len()],
        }
    }

    fn moments(&self, u: &[f64], reading: Reading) -> Moments {
        let mut moments = match (&self.splines, &self.mixture) {
            (Some(splines), Some(mixture)) => mixture.moments(&self.frame, splines, u, reading),
            (Some(splines), None) => splines.moments(&self.frame, u, reading),
            (None, _) => few::moments(&self.frame, u, reading),
        };
        if reading == Reading::Slope && self.splines.is_some() {
            moments.variance = zip_map([&moments.variance], |[variance]| SLOPE_SHARE * variance);
        }
        if let Some(splines) = self.splines.as_ref().filter(|_| u != self.frame.u) {
            if let Some(at_rows) = self.at_rows().filter(|_| reading == Reading::Value) {
                holes::restrain(&self.frame, at_rows, u, &mut moments);
            }
            let per_length = i32::from(reading == Reading::Slope);
            holes::widen(&self.frame, &splines.at_rows.mean, u, per_length, &mut moments.variance);
        }
        self.ripples.add_to(&mut moments, u, reading);
        if let Some(doubt) = &self.frame.doubt {
            let doubt = match reading {
                Reading::Value => interpolate(&self.frame.u, doubt, u),
                // Noise that passes for signal is smooth over a few rows.
                Reading::Slope => {
                    let slopes =
                        zip_map([doubt, &self.frame.spacing], |[doubt, spacing]| doubt / (2.0 * spacing).powi(2));
                    interpolate(&self.frame.u, &slopes, u)
                }
            };
            moments.variance = zip_map([&moments.variance, &doubt], |[variance, doubt]| variance + doubt);
        }
        moments
    }

    /// Beyond an end the mean stays level. The band opens with the distance in ℓ, and to hold the end's trend.
    fn open_beyond_the_ends(&self, x: &[f64], reading: Reading, variance: &mut [f64]) {
        let (first, last) = (self.frame.origin, self.frame.origin + self.frame.step * self.frame.span());
        let (before, after) = (x.partition_point(|&x| x < first), x.partition_point(|&x| x <= last));
        for (end, points) in [(0.0, 0..before), (self.frame.span(), after..x.len())] {
            if points.is_empty() {
                continue;
            }
            let (length, slope) = (self.length(&[end])[0], self.moments(&[end], Reading::Slope).mean[0]);
            for (point, distance) in points.clone().zip(self.frame.beyond(&x[points])) {
                let trend = slope * if reading == Reading::Value { distance } else { (distance / length).min(1.0) };
                variance[point] = variance[point] * (1.0 + distance / length).powi(3) + trend * trend;
            }
        }
    }

    pub fn posterior(&self, x: &[f64], reading: Reading) -> Posterior<'_> {
        let u = self.frame.inside(x);
        let Moments { mean, mut variance } = self.moments(&u, reading);
        self.open_beyond_the_ends(x, reading, &mut variance);
        let (offset, unit) = match reading {
            Reading::Value => (self.frame.offset, self.frame.unit),
            Reading::Slope => (0.0, self.frame.unit / self.frame.step),
        };
        let mean = zip_map([&mean], |[mean]| offset + unit * mean);
        let sd = zip_map([&variance], |[variance]| unit * variance.sqrt());
        let (centre, spread, link) = if self.frame.counts && reading == Reading::Value {
            Link::never_negative(&mean, &sd)
        } else {
            (mean, sd, Link::Identity)
        };
        let wanted = zip_map([&spread], |[spread]| spread * spread);
        let scatter = Box::new(Wiggles::new(wanted, move || self.parts(&u, reading, &variance)));
        Posterior { centre, spread, link, scatter }
    }

    /// What the draws at `u` are made of, where the variance is this.
    fn parts(&self, u: &[f64], reading: Reading, variance: &[f64]) -> Vec<Part<'_>> {
        let Some(splines) = &self.splines else { return vec![(Box::new(Independent(u.len())), variance.to_vec())] };
        let (ripples, mut parts) = (self.ripples.parts(u, reading), Vec::<Part>::new());
        let less = |all: Vec<f64>, (_, own): &Part| zip_map([&all, own], |[all, own]| (all - own).max(0.0));
        let rest = ripples.iter().fold(variance.to_vec(), less);
        if let Some(mixture) = &self.mixture {
            let of_lines = zip_map([&rest, &mixture.share(&self.frame, u)], |[rest, share]| share * rest);
            parts.push((Box::new(mixture.lines.response(u, reading)), of_lines));
        }
        parts.push((Box::new(splines.response(u, reading)), parts.iter().fold(rest, less)));
        parts.extend(ripples);
        parts
    }
}

impl Fit for Adaptive {
    fn signal(&self, x: &[f64]) -> Result<Posterior<'_>> {
        Ok(self.posterior(x, Reading::Value))
    }

    fn slope(&self, x: &[f64]) -> Result<Posterior<'_>> {
        Ok(self.posterior(x, Reading::Slope))
    }

    fn length_scale(&self, x: &[f64]) -> Vec<f64> {
        zip_map([&self.length(&self.frame.inside(x))], |[length]| self.frame.step * length)
    }

    fn effective_dof(&self) -> f64 {
        let of_splines = self.splines.as_ref().map_or(self.frame.rows() as f64, |splines| splines.effective_dof());
        self.mixture.as_ref().map_or(of_splines, |mixture| mixture.effective_dof) + self.ripples.effective_dof()
    }

    fn log_evidence(&self) -> f64 {
        // With too few rows to smooth, each is taken to lie anywhere in their range.
        let anywhere = || {
            -(self.frame.rows() as f64)
                * (self.frame.range() * if self.frame.counts { 1.0 } else { self.frame.unit }).ln()
        };
        self.splines.as_ref().map_or_else(anywhere, |splines| splines.log_evidence)
    }
}
