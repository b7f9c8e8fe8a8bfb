//! What a caller should know about an exact result.

use crate::fit::kernel::Solved;
use crate::prior::covariance::Model;
use crate::warning::{Caveat, Warning};

/// The data fit badly if their χ² per row is above this, and this many sd above 1.
const POOR_CHI2: f64 = 1.5;
const POOR_SCORE: f64 = 5.0;
/// Below this share of the signal's variance, the noise's is near the rounding of their sum.
const BARELY_RESOLVED: f64 = 1e-12;

pub fn doubts(solved: &Solved, chi2: f64) -> impl Iterator<Item = Warning> {
    let (rows, redundant) = (solved.model.sites.count(), solved.redundant_rows());
    let poor = (chi2 > POOR_CHI2.max(1.0 + POOR_SCORE * (2.0 / rows as f64).sqrt())).then(|| {
        let message = format!(
            "y varies more than the signal and noise allow: χ² is {chi2:.3} a row, where 1 is expected. The band holds \
             only if they are right. Check `mean` and the noise, or leave parameters out to have them fitted."
        );
        Warning::new(Caveat::PoorFit, message)
    });
    let fixed = (redundant > 0).then(|| {
        let message = format!(
            "{redundant} of {rows} rows have so little noise that the others fix them. They agree, and add nothing; \
             `log_evidence` is that of the others."
        );
        Warning::new(Caveat::RowsLeftOut, message)
    });
    poor.into_iter().chain(fixed).chain(unresolved(&solved.model))
}

fn unresolved(model: &Model) -> Option<Warning> {
    let mut variances = model.noise_variance().into_iter().zip(model.signal_variance());
    variances.any(|(noise, signal)| noise > 0.0 && noise < BARELY_RESOLVED * signal).then(|| {
        let message = "The noise is under a millionth of the signal's amplitude, so rounding affects the band and any \
                       fit. If y sits on a large background, give that as `mean`.";
        Warning::new(Caveat::NoiseUnresolved, message)
    })
}
