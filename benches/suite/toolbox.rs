//! Whole requests of the jobs on a known covariance, and the envelope factor.

use criterion::{BatchSize, Criterion};
use quietbeam::linalg::envelope::Envelope;
use quietbeam::report::Format;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::job::{input, output};
use crate::support::signals::{noisy, rng};

/// A noisy wave at uneven positions, about 60 to a period, with further fields.
fn scan(points: usize, mut fields: Value) -> Value {
    let rng = &mut rng(1);
    let x: Vec<f64> = (0..points).map(|row| 0.1 * (row as f64 + rng.random::<f64>())).collect();
    fields["y"] = noisy(&x.iter().map(|x| x.sin()).collect::<Vec<_>>(), 0.3, rng).into();
    fields["x"] = x.into();
    fields
}

fn requests() -> Vec<(&'static str, &'static str, Value)> {
    let matern = json!({"kind": "matern", "nu": 1.5, "amplitude": 1, "length_scale": 2});
    let smooth = json!({"kind": "squared_exponential", "amplitude": 1, "length_scale": 2});
    let cauchy = json!({"kind": "cauchy", "amplitude": 1, "length_scale": 2, "power": 2, "decay": 1});
    let range = json!({"between": [0.1, 10]});
    let model =
        json!({"name": "m", "signal": {"kind": "matern", "nu": 2.5, "amplitude": range, "length_scale": range}});
    let components = json!([{"name": "a", "signal": smooth}, {"name": "b", "signal": matern}]);
    vec![
        ("wiener", "matern_4000", scan(4000, json!({"sigma": 0.3, "signal": matern}))),
        ("wiener", "smooth_200000", scan(200_000, json!({"sigma": 0.3, "signal": smooth}))),
        ("wiener", "fitted_1200", scan(1200, json!({"signal": {"kind": "squared_exponential"}}))),
        ("wiener", "dense_2500_with_draws", scan(2500, json!({"sigma": 0.3, "signal": cauchy, "samples": 10}))),
        ("deblend", "20000_with_draws", scan(20_000, json!({"sigma": 0.3, "components": components, "samples": 10}))),
        ("simulate", "even_200000", json!({"size": 200_000, "signal": cauchy})),
        ("compare", "two_ranges_1000", scan(1000, json!({"sigma": 0.3, "models": [model]}))),
    ]
}

/// Rows up to 60 wide, and a border of 8.
fn bordered(size: usize) -> Envelope {
    let first = |row: usize| if row + 8 >= size { 0 } else { row.saturating_sub(5 + row * 7 % 56) };
    let mut matrix = Envelope::zeros(&(0..size).map(first).collect::<Vec<_>>());
    for row in 0..size {
        matrix.row_mut(row).fill(1.0);
        matrix[(row, row)] = 2.0 * size as f64;
    }
    matrix
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("toolbox");
    group.sample_size(10);
    for (job, name, request) in requests() {
        let input = input(request.to_string(), "");
        group.bench_function(format!("{job}/{name}"), |bencher| {
            bencher.iter(|| output(job, &input, Format::Json).unwrap())
        });
    }
    let matrix = bordered(5000);
    group.bench_function("envelope/factor_and_invert_5000", |bencher| {
        bencher.iter_batched(
            || matrix.clone(),
            |matrix| matrix.cholesky().unwrap().selected_inverse(),
            BatchSize::LargeInput,
        );
    });
    group.finish();
}
