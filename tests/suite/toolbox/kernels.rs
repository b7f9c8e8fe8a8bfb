//! Covariances to test with, and their textbook formulas.

use std::f64::consts::TAU;

use nalgebra::DMatrix;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::job::{numbers, post};
use crate::support::signals::{noisy, rng};

pub fn smooth(amplitude: f64, length_scale: f64) -> Value {
    json!({"kind": "squared_exponential", "amplitude": amplitude, "length_scale": length_scale})
}

pub fn matern(nu: f64, amplitude: f64, length_scale: f64) -> Value {
    json!({"kind": "matern", "nu": nu, "amplitude": amplitude, "length_scale": length_scale})
}

pub fn white(variance: impl Into<Value>) -> Value {
    json!({"kind": "diagonal", "variance": variance.into()})
}

/// Kernels over x from 0 to 10 that have a linear route and a derivative.
pub fn smooth_and_linear() -> Vec<Value> {
    let bump = |of: Value| json!({"kind": "localized", "from": 3, "to": 6, "edge": 0.4, "of": of});
    vec![
        smooth(1.3, 0.8),
        smooth(1.0, 0.01),
        smooth(2.0, 300.0),
        matern(1.5, 2.0, 1.1),
        matern(2.5, 0.7, 2.4),
        json!({"kind": "cosine", "amplitude": 1.2, "period": 2.7}),
        json!({
            "kind": "gibbs",
            "amplitude": {"x": [2.01, 8.01], "value": [0.6, 2]},
            "length_scale": {"x": [1.01, 4.01, 5.01, 9.01], "value": [1.2, 0.2, 0.7, 2]},
        }),
        json!({"kind": "sum", "of": [smooth(3.0, 4.0), matern(2.5, 1.0, 0.5), bump(smooth(1.0, 0.15))]}),
        bump(json!({"kind": "sum", "of": [matern(1.5, 1.0, 0.6), smooth(1.0, 1.0)]})),
    ]
}

pub fn linear() -> Vec<Value> {
    [smooth_and_linear(), vec![matern(0.5, 1.4, 2.0)]].concat()
}

/// Every kind that is a function of x.
pub fn all() -> Vec<Value> {
    let dense = vec![
        json!({"kind": "powered_exponential", "amplitude": 1.1, "length_scale": 1.7, "power": 1.4}),
        json!({"kind": "cauchy", "amplitude": 0.9, "length_scale": 1.2, "power": 1.6, "decay": 0.8}),
    ];
    [linear(), dense].concat()
}

/// Noisy rows in no order, one position twice.
pub fn scattered(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let rng = &mut rng(seed);
    let mut x: Vec<f64> = (0..rows).map(|_| rng.random_range(0.0..10.0)).collect();
    x[1] = x[0];
    let y = noisy(&x.iter().map(|x| (1.3 * x).sin()).collect::<Vec<_>>(), 0.2, rng);
    (x, y)
}

/// Data with this signal and noise.
pub fn simulated(x: &[f64], signal: &Value, noise: &Value, seed: u64) -> Vec<f64> {
    numbers(&post("simulate", json!({"x": x, "signal": signal, "noise": noise, "seed": seed})).unwrap()["data"][0])
}

/// The covariance of rows at `x`.
pub fn matrix(spec: &Value, x: &[f64]) -> DMatrix<f64> {
    DMatrix::from_fn(x.len(), x.len(), |i, j| entry(spec, x, i, j))
}

fn entry(spec: &Value, x: &[f64], i: usize, j: usize) -> f64 {
    let (r, get) = ((x[i] - x[j]).abs(), |name: &str| spec[name].as_f64().unwrap());
    let t = || r / get("length_scale");
    let correlation = match spec["kind"].as_str().unwrap() {
        "diagonal" => {
            return f64::from(i == j) * spec["variance"].get(i).unwrap_or(&spec["variance"]).as_f64().unwrap();
        }
        "matrix" => return spec["values"][i][j].as_f64().unwrap(),
        "spectrum" => {
            let (power, angle) = (numbers(&spec["power"]), TAU * (i as f64 - j as f64) / x.len() as f64);
            return (0..).zip(power).map(|(k, p)| p * (angle * f64::from(k)).cos()).sum::<f64>() / x.len() as f64;
        }
        "sum" => return spec["of"].as_array().unwrap().iter().map(|part| entry(part, x, i, j)).sum(),
        "localized" => {
            let step = |x: f64, name| libm::erf((x - get(name)) / get("edge"));
            let window = |x| (step(x, "from") - step(x, "to")) / 2.0;
            return window(x[i]) * window(x[j]) * entry(&spec["of"], x, i, j);
        }
        "gibbs" => {
            let [[a, b], [l, m]] = ["amplitude", "length_scale"].map(|name| [i, j].map(|k| table(&spec[name], x[k])));
            return a * b * (2.0 * l * m / (l * l + m * m)).sqrt() * (-r * r / (l * l + m * m)).exp();
        }
        "squared_exponential" => (-t() * t() / 2.0).exp(),
        "powered_exponential" => (-t().powf(get("power"))).exp(),
        "cauchy" => (1.0 + t().powf(get("power"))).powf(-get("decay")),
        "cosine" => (TAU * r / get("period")).cos(),
        _ => {
            let z = (2.0 * get("nu")).sqrt() * t();
            [1.0, 1.0 + z, 1.0 + z + z * z / 3.0][get("nu") as usize] * (-z).exp()
        }
    };
    get("amplitude").powi(2) * correlation
}

fn table(table: &Value, at: f64) -> f64 {
    let (x, value) = (numbers(&table["x"]), numbers(&table["value"]));
    let factor = |k: usize| (value[k] / value[k - 1]).powf(((at - x[k - 1]) / (x[k] - x[k - 1])).clamp(0.0, 1.0));
    value[0] * (1..x.len()).map(factor).product::<f64>()
}

#[track_caller]
pub fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64, what: impl std::fmt::Display) {
    assert_eq!(found.len(), wanted.len(), "{what}");
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!((found - wanted).abs() <= tolerance, "{what}: {found} for {wanted} at {index}");
    }
}
