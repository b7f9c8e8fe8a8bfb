//! The noise estimate, and whole requests with measurements, from JSON to JSON.

use criterion::{Criterion, Throughput};
use quietbeam::noise::{NoiseOptions, Observed};
use quietbeam::report::Format;
use quietbeam::scan::Scan;
use serde_json::json;

use crate::support::job::{input, output};
use crate::support::signals::{counts, line, linspace, noisy, pattern, rng};

pub fn bench(criterion: &mut Criterion) {
    noise(criterion);
    requests(criterion);
}

fn noise(criterion: &mut Criterion) {
    let (x, truth) = pattern(8000, 30.0, &mut rng(0));
    let mut group = criterion.benchmark_group("noise");
    group.throughput(Throughput::Elements(x.len() as u64));
    for (name, y) in [("counts", counts(&truth, &mut rng(1))), ("no sigma", noisy(&truth, 4.0, &mut rng(1)))] {
        let scan = Scan { x: x.clone().into(), y: y.into(), ..Scan::default() };
        group.bench_function(name, |bencher| bencher.iter(|| Observed::new(&scan, &NoiseOptions::default())));
    }
}

fn requests(criterion: &mut Criterion) {
    let x = linspace(-5.0, 5.0, 101);
    let rocking = (x.clone(), x.iter().map(|&x| 20.0 + 200.0 * line(x, 0.3, 1.2, 0.0)).collect());
    let mut group = criterion.benchmark_group("measure");
    group.sample_size(20);
    for (name, (x, truth), query) in [
        ("a peak in 101 points", rocking.clone(), "measure=peak"),
        ("a peak in 101 points, and the next 6", rocking, "measure=peak&next=6"),
        ("all peaks in 8000 points", pattern(8000, 30.0, &mut rng(0)), "measure=peaks"),
    ] {
        let request = input(json!({"x": x, "y": counts(&truth, &mut rng(1))}).to_string(), query);
        group.bench_function(name, |bencher| bencher.iter(|| output("denoise", &request, Format::Json).unwrap()));
    }
}
