//! The report in plain words. With enough counts any two scans differ, so each finding comes with its size.

use super::merge::Merge;
use super::verdict::Verdict;
use crate::linalg::order::median;
use crate::warning::rounded;

/// The most scans or places that one sentence names.
const MOST_NAMED: usize = 6;
/// Noise within this share of the expected variance is as expected, for any practical purpose.
const AS_EXPECTED: f64 = 0.1;
/// A correlation below this hardly changes an error.
const NEGLIGIBLE_CORRELATION: f64 = 0.05;

/// Whether and how the scans differ.
pub fn comparison(verdict: &Verdict, merge: &Merge) -> String {
    let count = merge.scales.len();
    if verdict.exchangeable() {
        return format!("The {count} scans agree: they differ by no more than their noise.");
    }
    let opening = Some(format!("The {count} scans differ by more than their noise."));
    let drift = verdict.drifting.then(|| "They change steadily with their order.".to_owned());
    let scales = scales(&merge.scales, &verdict.scale_sd);
    join([opening, scales, shapes(verdict), places(verdict), drift, outliers(&verdict.outliers)])
}

/// What the noise is like.
pub fn noise(verdict: &Verdict, merge: &Merge) -> String {
    let chance = 3.0 / merge.scatter.freedom.iter().sum::<f64>().sqrt();
    let expected = if merge.stack.holds_counts() { "counting statistics give" } else { "the stated errors give" };
    let size = verdict.noise_ratio.map(|ratio| match (ratio - 1.0).abs() < AS_EXPECTED.max(1.5 * chance) {
        true => format!("The noise is as large as {expected}."),
        false => format!("The noise has {} times the variance that {expected}.", rounded(ratio)),
    });
    let correlation = verdict.noise.lag1.map(|lag1| match lag1.abs() < NEGLIGIBLE_CORRELATION.max(chance) {
        true => "Neighbouring rows show no correlation that matters.".to_owned(),
        false => format!("Neighbouring rows are correlated, by {lag1:.2}."),
    });
    let period = verdict.noise.period.map(|rows| format!("Their correlation varies with a period of {rows:.1} rows."));
    let spikes = match merge.spikes.len() {
        0 => None,
        1 => Some("One spike was left out of the merged scan.".to_owned()),
        count => Some(format!("{count} spikes were left out of the merged scan.")),
    };
    join([size, correlation, period, spikes])
}

fn scales(scales: &[f64], sd: &[f64]) -> Option<String> {
    let by_scale = |a: &usize, b: &usize| scales[*a].total_cmp(&scales[*b]);
    let (dim, bright) = ((0..scales.len()).min_by(by_scale)?, (0..scales.len()).max_by(by_scale)?);
    let (below, above) = (rounded(100.0 * (1.0 - scales[dim])), rounded(100.0 * (scales[bright] - 1.0)));
    (scales[dim] < scales[bright]).then(|| {
        format!(
            "In scale they run from {below}% below the median (scan {dim}) to {above}% above it (scan {bright}), each \
             known to about {}%; the merged scan corrects for that.",
            rounded(100.0 * median(sd.iter().copied()))
        )
    })
}

fn shapes(verdict: &Verdict) -> Option<String> {
    let Some(shape) = verdict.shape_difference else {
        return Some("Once on one scale, they show no difference in shape.".to_owned());
    };
    let (size, over_noise) = (rounded(100.0 * shape.size), rounded(shape.over_noise));
    Some(match shape.over_noise {
        ..0.1 => "Their shapes differ, but over the whole scan by under a tenth of one scan's noise.".to_owned(),
        _ => format!(
            "Their shapes differ by {size}% of the signal (rms), or {over_noise} times one scan's noise; the \
             merged scan is their average."
        ),
    })
}

fn places(verdict: &Verdict) -> Option<String> {
    let mut differences: Vec<_> = verdict.differences.iter().collect();
    differences.sort_by(|a, b| b.over_noise.total_cmp(&a.over_noise));
    let places = differences.iter().map(|difference| {
        // Enough decimals to tell one place in the stretch from another.
        let decimals = (1.0 - (difference.to - difference.from).log10()).clamp(0.0, 15.0).ceil() as usize;
        format!("{:.decimals$} (by {}%)", difference.position, rounded(100.0 * difference.size))
    });
    list(places.collect()).map(|places| format!("They differ most near x = {places}."))
}

fn outliers(scans: &[usize]) -> Option<String> {
    let odd: Vec<String> = scans.iter().map(usize::to_string).collect();
    let (subject, verb) = if odd.len() == 1 { ("Scan", "stands") } else { ("Scans", "stand") };
    list(odd).map(|odd| format!("{subject} {odd} {verb} apart from the rest."))
}

fn list(mut items: Vec<String>) -> Option<String> {
    if items.len() > MOST_NAMED {
        let more = items.split_off(MOST_NAMED - 1).len();
        items.push(format!("{more} more"));
    }
    let last = items.pop()?;
    Some(if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) })
}

fn join(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
