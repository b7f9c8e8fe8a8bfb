//! The compare job, against sums over grids of fixed parameters.

use quietbeam::prior::covariance::{Density, Range};
use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, simulated, smooth, white};
use crate::support::job::post;
use crate::support::signals::{linspace, mean};

fn compare(x: &[f64], y: &[f64], signals: &[Value]) -> Vec<Value> {
    let models: Vec<Value> =
        signals.iter().enumerate().map(|(k, signal)| json!({"name": k.to_string(), "signal": signal})).collect();
    let reply = post("compare", json!({"x": x, "y": y, "sigma": 0.2, "models": models})).unwrap();
    reply["models"].as_array().unwrap().clone()
}

fn midpoints(count: usize) -> Vec<f64> {
    linspace(0.5 / count as f64, 1.0 - 0.5 / count as f64, count)
}

/// Holds a model's evidence against the mean evidence of `grid`, whose points are equally probable.
#[track_caller]
fn assert_integral(x: &[f64], y: &[f64], signal: Value, grid: &[Value]) {
    let logs =
        grid.chunks(64).flat_map(|signals| compare(x, y, signals)).map(|model| model["log_evidence"].as_f64().unwrap());
    let (wanted, found) = (mean(logs.map(f64::exp)).ln(), &compare(x, y, &[signal])[0]);
    assert!(found["log_evidence_error"].as_f64().is_some_and(|error| error > 0.0 && error < 0.02));
    assert_close(&[found["log_evidence"].as_f64().unwrap()], &[wanted], 0.07, "ln evidence");
}

#[test]
fn the_integral_follows_a_ridge() {
    let (x, y) = kernels::scattered(40, 1);
    let mut signal = matern(0.5, 1.0, 1.0);
    (signal["amplitude"], signal["length_scale"]) =
        (json!({"between": [0, 5], "prior": "flat"}), json!({"between": [0.1, 100]}));
    let grid = midpoints(40)
        .into_iter()
        .flat_map(|a| midpoints(40).into_iter().map(move |l| matern(0.5, 5.0 * a, 0.1 * 1e3_f64.powf(l))));
    assert_integral(&x, &y, signal, &grid.collect::<Vec<_>>());
}

#[test]
fn the_integral_finds_two_narrow_peaks() {
    // Whole-numbered x cannot tell the frequency 0.3 from 0.7.
    let wave = |period: Value| json!({"kind": "cosine", "amplitude": 0.5, "period": period});
    let x = linspace(0.0, 29.0, 30);
    let y = simulated(&x, &wave(json!(1.0 / 0.3)), &white(0.04), 2);
    let grid: Vec<Value> = midpoints(2500).into_iter().map(|share| wave(json!(1.2 * 5_f64.powf(share)))).collect();
    assert_integral(&x, &y, wave(json!({"between": [1.2, 6]})), &grid);
}

#[test]
fn a_maximum_entropy_prior_is_exponential_and_has_its_mean() {
    for wanted in [2.05, 3.0, 7.0, 11.0] {
        let range = Range { between: [2.0, 12.0], prior: Density::MaximumEntropy, mean: Some(wanted) };
        assert_close(
            &[mean(midpoints(4000).into_iter().map(|share| range.quantile(share).0))],
            &[wanted],
            1e-3,
            "mean",
        );
        let [a, b, c] = [0.1, 0.5, 0.8].map(|share| range.quantile(share));
        assert_close(&[(b.1 / a.1).ln() / (b.0 - a.0)], &[(c.1 / b.1).ln() / (c.0 - b.0)], 1e-6, "rate");
        assert_close(&[(range.quantile(0.500_001).0 - b.0) * 1e6], &[b.1], 1e-3, "slope");
    }
}

#[test]
fn models_are_weighed_by_prior_and_evidence_on_the_same_rows() {
    let (x, y) = kernels::scattered(30, 3);
    let mut sigma = vec![0.2; 30];
    sigma[4] = 0.0;
    let models = json!([
        {"name": "stated", "signal": smooth(1.0, 1.0), "probability": 3},
        {"name": "the same", "signal": smooth(1.0, 1.0), "noise": white(0.04), "probability": 1},
        {"name": "nothing", "signal": white(0), "probability": 100},
    ]);
    let reply = post("compare", json!({"x": x, "y": y, "sigma": sigma, "models": models})).unwrap();
    let column = |name: &str| [0, 1, 2].map(|k| reply["models"][k][name].as_f64().unwrap());
    assert_close(&column("probability"), &[0.75, 0.25, 0.0], 1e-9, "probabilities");
    assert_close(
        &column("log_bayes_factor"),
        &column("log_evidence").map(|log| log - column("log_evidence")[0]),
        1e-9,
        "factors",
    );
    assert_eq!(reply["excluded"], json!({"no_uncertainty": [4]}));
}
