//! The banded kernels, and whole denoise requests from JSON to JSON.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use quietbeam::linalg::band::{Band, Factor};
use quietbeam::linalg::simd::vectorised;
use quietbeam::prior::spline::Basis;
use quietbeam::report::Format;
use serde_json::json;

use crate::support::job::{input, output};
use crate::support::signals::{counts, linspace, pattern, rng};

pub fn bench(criterion: &mut Criterion) {
    kernels(criterion);
    requests(criterion);
}

fn kernels(criterion: &mut Criterion) {
    const ROWS: usize = 40_000;
    let (x, y) = pattern(ROWS, 30.0, &mut rng(0));
    let basis = Basis::<4>::new(&linspace(x[0], x[ROWS - 1], ROWS / 4));
    let mut group = criterion.benchmark_group("cubic spline");
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function("normal equations", |bencher| bencher.iter(|| basis.normal_equations(&x, &y, &y)));
    let (gram, projection) = basis.normal_equations(&x, &y, &y);
    let (mut factor, mut inverse) = (Factor::default(), Band::default());
    group.bench_function("factor, solve and invert", |bencher| {
        bencher.iter(|| {
            let mut solution = projection.clone();
            vectorised(
                #[inline(always)]
                || {
                    factor.refactor(&gram.rows);
                    factor.solve(&mut solution);
                    factor.invert_into(&mut inverse);
                },
            );
            black_box(solution)
        })
    });
}

fn requests(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("denoise");
    group.sample_size(10);
    for points in [100, 2000, 10_000, 100_000, 1_000_000] {
        let (x, truth) = pattern(points, 30.0, &mut rng(0));
        let body = json!({"x": x, "y": counts(&truth, &mut rng(1))}).to_string();
        group.throughput(Throughput::Elements(points as u64));
        for (name, query) in [("default", ""), ("splines", "prior.kind=spline"), ("lines", "include=lines")] {
            let input = input(body.clone(), query);
            group.bench_function(BenchmarkId::new(name, points), |bencher| {
                bencher.iter(|| output("denoise", &input, Format::Json).expect("the request is valid"))
            });
        }
    }
}
