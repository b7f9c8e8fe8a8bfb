//! Parameters fitted by maximum evidence.

use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, simulated, smooth, white};
use crate::support::job::{post, warning_codes};
use crate::support::signals::linspace;

fn evidence(reply: &Value) -> f64 {
    reply["diagnostics"]["log_evidence"].as_f64().unwrap()
}

/// The covariance without the numbers that can be fitted.
fn unknown(spec: &Value) -> Value {
    let kept = |(name, _): &(&String, &Value)| ["kind", "nu", "of", "from", "to"].contains(&name.as_str());
    match spec {
        Value::Object(fields) => fields.iter().filter(kept).map(|(name, value)| (name, unknown(value))).collect(),
        Value::Array(parts) => parts.iter().map(unknown).collect(),
        other => other.clone(),
    }
}

#[test]
fn every_kind_is_fitted_at_least_as_well_as_the_truth() {
    let (x, _) = kernels::scattered(140, 1);
    for (seed, signal) in (0..).zip(kernels::all()).filter(|(_, signal)| signal["kind"] != "gibbs") {
        let y = simulated(&x, &signal, &white(0.02), seed);
        let reply = |signal: &Value, noise: &Value| {
            post("wiener", json!({"x": x, "y": y, "signal": signal, "noise": noise})).unwrap()
        };
        let fitted = reply(&unknown(&signal), &Value::Null);
        assert!(
            evidence(&fitted) > evidence(&reply(&signal, &white(0.02))) - 0.01,
            "{signal} fitted as {}",
            fitted["signal"]
        );
        let again = reply(&fitted["signal"], &fitted["noise"]);
        assert_close(&[evidence(&again)], &[evidence(&fitted)], 1e-6, "the echoed values");
    }
}

#[test]
fn a_weak_wave_is_found_on_a_strong_trend() {
    let wave = json!({"kind": "cosine", "amplitude": 1, "period": 0.37});
    let (signal, (x, _)) = (json!({"kind": "sum", "of": [smooth(30.0, 2.0), wave]}), kernels::scattered(300, 5));
    for seed in 0..3 {
        let y = simulated(&x, &signal, &white(0.1), seed);
        let reply = post("wiener", json!({"x": x, "y": y, "signal": unknown(&signal)})).unwrap();
        assert_close(&[reply["signal"]["of"][1]["period"].as_f64().unwrap()], &[0.37], 0.005, "period");
    }
}

#[test]
fn a_weak_rough_term_is_not_left_to_the_noise() {
    let (x, signal) =
        (linspace(0.0, 100.0, 400), json!({"kind": "sum", "of": [matern(1.5, 0.5, 0.4), smooth(8.0, 16.0)]}));
    for seed in 0..6 {
        let y = simulated(&x, &signal, &white(0.25), seed);
        let [fitted, truth] =
            [&unknown(&signal), &signal].map(|s| post("wiener", json!({"x": x, "y": y, "signal": s})).unwrap());
        assert!(evidence(&fitted) > evidence(&truth), "seed {seed} fitted as {}", fitted["signal"]);
    }
}

#[test]
fn units_do_not_matter() {
    let (x, y) = kernels::scattered(150, 2);
    let fit = |x_unit: f64, y_unit: f64| {
        let scaled = |values: &[f64], unit: f64| values.iter().map(|value| value * unit).collect::<Vec<_>>();
        let signal = json!({"kind": "matern", "nu": 2.5});
        let reply =
            post("wiener", json!({"x": scaled(&x, x_unit), "y": scaled(&y, y_unit), "signal": signal})).unwrap();
        let found = [&reply["signal"]["length_scale"], &reply["signal"]["amplitude"], &reply["noise"]["variance"]];
        [0, 1, 2].map(|k| found[k].as_f64().unwrap() / [x_unit, y_unit, y_unit * y_unit][k])
    };
    assert_close(&fit(1e-12, 1e15), &fit(1.0, 1.0), 1e-3, "parameters");
}

#[test]
fn a_long_scan_finds_even_a_faint_signal() {
    let x = linspace(0.0, 2000.0, 20_000);
    for signal in [matern(1.5, 3.0, 0.9), matern(0.5, 0.08, 15.0)] {
        let y = simulated(&x, &signal, &white(1), 3);
        let [fitted, truth] = [unknown(&signal), signal]
            .map(|s| post("wiener", json!({"x": x, "y": y, "sigma": 1, "signal": s})).unwrap());
        assert!(evidence(&fitted) > evidence(&truth), "{} fitted as {}", truth["signal"], fitted["signal"]);
    }
}

#[test]
fn a_range_holds_its_parameter_and_says_so() {
    let (x, y) = kernels::scattered(80, 4);
    let mut signal = smooth(1.0, 1.0);
    signal["length_scale"] = json!({"between": [0, 0.3], "prior": "flat"});
    let reply = post("wiener", json!({"x": x, "y": y, "sigma": 0.2, "signal": signal})).unwrap();
    assert_close(&[reply["signal"]["length_scale"].as_f64().unwrap()], &[0.3], 1e-12, "length scale");
    assert_eq!(warning_codes(&reply), ["parameter_at_bound"]);
}

#[test]
fn the_shortest_and_flattest_scans_can_be_fitted() {
    for y in [vec![3.0], vec![0.0, 0.0, 0.0], vec![5.0; 40], vec![1.0, 2.0]] {
        for kind in ["squared_exponential", "cauchy", "cosine", "diagonal"] {
            let reply = post("wiener", json!({"y": y, "signal": {"kind": kind}})).unwrap();
            assert!(reply["sd"][0].is_number() && reply["mean"][0].is_number(), "{kind} on {y:?}");
        }
    }
}
