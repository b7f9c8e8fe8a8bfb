//! The paper's method and the analysis of repeats, as whole requests from JSON to JSON.

use criterion::{Criterion, SamplingMode};
use quietbeam::report::Format;
use serde_json::json;

use crate::support::job::{input, output};
use crate::support::signals::{counts, line, linspace, rng};

/// As many rows as the paper's titania pattern has.
const ROWS: usize = 10_769;

/// Like that pattern of nanocrystals: broad lines, which weaken and crowd together as Q rises.
fn nanocrystals(rows: usize) -> (Vec<f64>, Vec<f64>) {
    let q = linspace(0.7, 8.0, rows);
    let lines = |q: f64| {
        (1..=30).map(move |n| 9000.0 / f64::from(n * (1 + n % 3)) * line(q, 1.4 * f64::from(n).sqrt(), 0.035, 0.5))
    };
    let truth = q.iter().map(|&q| 150.0 + 300.0 / q + lines(q).sum::<f64>()).collect();
    (q, truth)
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("paper");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    let mut time = |name: &str, job: &str, request: serde_json::Value| {
        let input = input(request.to_string(), "");
        group.bench_function(name, |bencher| bencher.iter(|| output(job, &input, Format::Json).unwrap()));
    };
    let (rng, (x, truth)) = (&mut rng(1), nanocrystals(ROWS));
    let y = counts(&truth, rng);
    for (name, tolerance) in [("gibbs_fixed_tolerance", json!(1e-4)), ("gibbs_auto_tolerance", json!("auto"))] {
        let prior = json!({"kind": "gibbs", "hypocrisy": {"tolerance": tolerance}});
        time(name, "denoise", json!({"x": x, "y": y, "noise": {"model": "anscombe"}, "prior": prior}));
    }
    let truth = nanocrystals(8000).1;
    time("repeats_80_by_8000", "repeats", json!({"scans": (0..80).map(|_| counts(&truth, rng)).collect::<Vec<_>>()}));
    group.finish();
}
