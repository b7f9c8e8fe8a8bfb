//! Makes the figures of docs/paper.md and docs/repeats.md, and prints their numbers: `cargo run --release --example paper`.

// The example needs only some of the tests' helpers.
#[allow(dead_code)]
#[path = "../tests/suite/support"]
mod support {
    pub mod job;
    pub mod signals;
}

use std::collections::BTreeMap;
use std::error::Error;
use std::f64::consts::TAU;

use quietbeam::report::Format;
use serde_json::{Value, json};

use support::job::{input, numbers, output, post};
use support::signals::{counts, linspace, mean, pattern, rng};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    nanoparticle()?;
    repeats()
}

fn plot(name: &str, job: &str, request: &Value) -> Outcome {
    let svg = output(job, &input(request.to_string(), ""), Format::Svg)?;
    Ok(std::fs::write(format!("{}/docs/figures/{name}.svg", env!("CARGO_MANIFEST_DIR")), svg.pieces.concat())?)
}

/// Debye's scattering, in counts, from a ball of gold 2 nm across.
fn gold(q: &[f64]) -> Vec<f64> {
    const HALF_CELL: f64 = 2.04;
    let cube = (0..11 * 11 * 11).map(|i: i32| [i % 11 - 5, i / 11 % 11 - 5, i / 121 - 5]);
    let square = |[a, b, c]: [i32; 3]| a * a + b * b + c * c;
    let atoms: Vec<_> = cube.filter(|site| site.iter().sum::<i32>() % 2 == 0 && square(*site) <= 24).collect();
    let mut pairs = BTreeMap::new();
    for (a, b) in atoms.iter().flat_map(|a| atoms.iter().map(move |b| (a, b))).filter(|(a, b)| a != b) {
        *pairs.entry(square([0, 1, 2].map(|axis| a[axis] - b[axis]))).or_insert(0.0) += 1.0 / atoms.len() as f64;
    }
    let intensity = |&q: &f64| {
        let phases = pairs.iter().map(|(&square, count)| (q * HALF_CELL * f64::from(square).sqrt(), count));
        let interference: f64 = phases.map(|(phase, count)| count * phase.sin() / phase).sum();
        30.0 + 600.0 * (-q / 8.0).exp() * (1.0 + (-0.02 * q * q).exp() * interference)
    };
    q.iter().map(intensity).collect()
}

fn nanoparticle() -> Outcome {
    let x = linspace(1.5, 24.0, 2500);
    let truth = gold(&x);
    let y = counts(&truth, &mut rng(1));
    let gibbs = |tolerance: Value| json!({"kind": "gibbs", "hypocrisy": {"tolerance": tolerance}});
    println!("prior, error, coverage");
    for (prior, figure) in [
        (gibbs(json!(0)), Some("paper-constant")),
        (gibbs(json!(1e-4)), None),
        (gibbs(json!(1e-2)), None),
        (gibbs(json!("auto")), Some("paper-auto")),
        (json!({}), None),
    ] {
        let meta = json!({"x_label": "Q (1/Å)", "y_label": "counts"});
        let request = json!({"x": x, "y": y, "prior": prior, "meta": meta, "log": "y"});
        figure.map_or(Ok(()), |name| plot(name, "denoise", &request))?;
        let reply = post("denoise", json!({"x": x, "y": y, "prior": prior}))?;
        let [fit, lower, upper] = ["mean", "lower", "upper"].map(|name| numbers(&reply[name]));
        let error = mean(fit.iter().zip(&truth).map(|(fit, truth)| (fit - truth).powi(2) / truth));
        let covered = mean((0..x.len()).map(|row| f64::from((lower[row]..=upper[row]).contains(&truth[row]))));
        println!("{}, {error:.3}, {covered:.2}", reply["prior"]["hypocrisy"]);
    }
    Ok(())
}

/// Forty scans, three of them bright, from a detector whose pixels share up to half of their counts' noise.
fn repeats() -> Outcome {
    let rng = &mut rng(2);
    let (x, truth) = pattern(2000, 60.0, rng);
    let scan = |scan: usize| {
        let flux = if [9, 10, 27].contains(&scan) { 1.04 } else { 1.0 };
        let expected: Vec<f64> = truth.iter().map(|truth| flux * truth).collect();
        let noise: Vec<f64> = counts(&expected, rng).iter().zip(&expected).map(|(count, mean)| count - mean).collect();
        let row = |row: usize| {
            let share = (1.0 + (TAU * row as f64 / 100.0).sin()) / 4.0;
            (expected[row] + (1.0 - share) * noise[row] + share * noise[row.saturating_sub(1)]).round()
        };
        (0..x.len()).map(row).collect::<Vec<_>>()
    };
    let meta = json!({"x_label": "2θ (°)", "y_label": "counts"});
    let request = json!({"x": x, "scans": (0..40).map(scan).collect::<Vec<_>>(), "holdout": 2, "meta": meta});
    plot("repeats", "repeats", &request)?;
    let reply = post("repeats", request)?;
    println!(
        "{}\nmsr {}, against the rest {}",
        reply["summary"], reply["holdout"]["msr"], reply["holdout"]["msr_reference"]
    );
    Ok(())
}
