//! The wiener job with fixed parameters.

use nalgebra::DVector;
use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, smooth, white};
use crate::support::job::{numbers, post, warning_codes};
use crate::support::signals::{linspace, noisy, rng};

fn wiener(request: Value) -> Value {
    post("wiener", request).unwrap()
}

#[track_caller]
fn assert_same_curve(found: &Value, wanted: &Value, tolerance: f64) {
    for name in ["mean", "sd"] {
        assert_close(&numbers(&found[name]), &numbers(&wanted[name]), tolerance, name);
    }
}

#[test]
fn masked_rows_are_reported_in_the_callers_order() {
    let (x, y) = kernels::scattered(40, 2);
    let power: Vec<f64> = (0..40).map(|k| f64::from(k % 7)).collect();
    let by_row =
        [json!({"kind": "spectrum", "power": power}), json!({"kind": "sum", "of": [white(0.5), smooth(1.0, 1.0)]})];
    let (mask, seen): (Vec<bool>, Vec<usize>) =
        ((0..40).map(|row| row % 5 == 2).collect(), (0..40).filter(|row| row % 5 != 2).collect());
    let (mean, variance) = (linspace(-1.0, 1.0, 40), linspace(1e-4, 0.3, 40));
    for signal in kernels::all().into_iter().chain(by_row) {
        let prior = kernels::matrix(&signal, &x);
        let total = (&prior + kernels::matrix(&white(variance.clone()), &x)).select_rows(&seen).select_columns(&seen);
        let gain = prior.select_columns(&seen) * total.try_inverse().unwrap();
        let residual = DVector::from_iterator(seen.len(), seen.iter().map(|&row| y[row] - mean[row]));
        let wanted = json!({
            "mean": (&gain * residual + DVector::from(mean.clone())).as_slice(),
            "sd": (&prior - &gain * prior.select_rows(&seen)).diagonal().map(f64::sqrt).as_slice(),
        });
        for solver in ["auto", "dense"] {
            let noise = white(variance.clone());
            let reply = wiener(
                json!({"x": x, "y": y, "mask": mask, "mean": mean, "signal": signal, "noise": noise, "solver": solver}),
            );
            assert_same_curve(&reply, &wanted, 2e-5);
            assert_eq!(reply["noise"], json!({"kind": "diagonal"}), "arrays are not echoed");
        }
    }
}

#[test]
fn a_reply_is_the_prior_of_the_next_scan() {
    let (x, first) = kernels::scattered(50, 3);
    let second = noisy(&first, 0.2, &mut rng(4));
    let half = wiener(json!({"x": x, "y": first, "sigma": 0.2, "signal": smooth(1.0, 0.8), "include": ["covariance"]}));
    let signal = json!({"kind": "matrix", "values": half["covariance"]});
    let both = wiener(json!({"x": x, "y": second, "sigma": 0.2, "mean": half["mean"], "signal": signal, "samples": 2}));
    let (twice, joined) = (x.repeat(2), [first, second].concat());
    let at_once = wiener(json!({"x": twice, "y": joined, "sigma": 0.2, "signal": smooth(1.0, 0.8), "at": x}));
    assert_same_curve(&both, &at_once, 1e-7);
    let evidence = |reply: &Value| reply["diagnostics"]["log_evidence"].as_f64().unwrap();
    assert_close(&[evidence(&half) + evidence(&both)], &[evidence(&at_once)], 1e-6, "evidence");
}

#[test]
fn realisations_pass_through_rows_without_noise() {
    let (x, y) = ([0.5, 2.0, 2.3, 7.0], [1.0, -0.4, 0.2, 2.0]);
    for (signal, solver) in [smooth(1.0, 0.6), matern(2.5, 1.0, 2.0)].iter().flat_map(|s| [(s, "dense"), (s, "sparse")])
    {
        let reply =
            wiener(json!({"x": x, "y": y, "signal": signal, "noise": white(0), "samples": 5, "solver": solver}));
        for sample in reply["samples"].as_array().unwrap() {
            assert_close(&numbers(sample), &y, 1e-6, solver);
        }
    }
}

#[test]
fn rows_that_fix_each_other_are_used_if_they_agree() {
    let x = linspace(0.0, 10.0, 300);
    let mut y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
    let request =
        |y: &[f64]| json!({"x": x, "y": y, "signal": smooth(1.0, 1.0), "noise": white(0), "at": [3.21], "samples": 1});
    let reply = wiener(request(&y));
    assert_close(
        &[numbers(&reply["mean"])[0], numbers(&reply["samples"][0])[0]],
        &[3.21_f64.sin(); 2],
        1e-5,
        "between rows",
    );
    assert_eq!(warning_codes(&reply), ["rows_left_out"]);
    y[100] += 0.01;
    assert!(post("wiener", request(&y)).unwrap_err().detail.contains("too little noise"));
}

#[test]
fn exposure_scales_the_data_and_their_noise() {
    let ((x, rate), exposure) = (kernels::scattered(30, 5), linspace(0.5, 4.0, 30));
    let y: Vec<f64> = rate.iter().zip(&exposure).map(|(rate, exposure)| rate * exposure).collect();
    let sigma: Vec<f64> = exposure.iter().map(|exposure| 0.5 / exposure).collect();
    let (signal, include) = (matern(1.5, 1.0, 1.0), ["residuals"]);
    let plain = wiener(json!({"x": x, "y": rate, "sigma": sigma, "signal": signal, "include": include}));
    let exposed = wiener(
        json!({"x": x, "y": y, "exposure": exposure, "noise": white(0.25), "signal": signal, "include": include}),
    );
    assert_same_curve(&exposed, &plain, 1e-10);
    assert_close(&numbers(&exposed["residuals"]), &numbers(&plain["residuals"]), 1e-9, "residuals");
    let [plain, exposed] = [plain, exposed].map(|reply| reply["diagnostics"]["log_evidence"].as_f64().unwrap());
    assert_close(&[plain - exposed], &[exposure.iter().map(|exposure| exposure.ln()).sum()], 1e-8, "evidence");
}

#[test]
fn extras_leave_the_curve_as_it_is() {
    let (x, y) = kernels::scattered(200, 6);
    let mut request =
        json!({"x": x, "y": y, "sigma": 0.2, "mean": 0.3, "signal": smooth(1.0, 1.2), "include": ["residuals"]});
    request["x"][7] = Value::Null;
    let on_rows = wiener(request.clone());
    assert!(on_rows["mean"][7].is_null() && on_rows["residuals"][7].is_null());
    request["at"] = json!([5.0, x[3], 2.0]);
    request["include"] = json!(["derivative", "simultaneous", "residuals", "covariance", "data"]);
    let reply = wiener(request);
    assert_close(&numbers(&reply["mean"])[1..2], &numbers(&on_rows["mean"])[3..4], 1e-7, "mean");
    assert_close(&numbers(&reply["residuals"])[8..], &numbers(&on_rows["residuals"])[8..], 1e-6, "residuals");
    assert_close(&numbers(&reply["derivative"]["mean"])[..1], &[1.3 * 6.5_f64.cos()], 0.3, "derivative");
    assert!(reply["simultaneous"]["upper"][0].as_f64() > reply["upper"][0].as_f64());
    assert_close(&[numbers(&reply["covariance"][2])[2].sqrt()], &numbers(&reply["sd"])[2..], 1e-9, "covariance");
    assert_eq!(reply["data"]["y"], json!(y));
}

#[test]
fn a_distant_origin_and_long_gaps_cost_the_linear_route_nothing() {
    let (x, y) = kernels::scattered(120, 7);
    let x: Vec<f64> = x.iter().enumerate().map(|(row, x)| x + [1.7e9, -3e12, 0.0][row % 3]).collect();
    for signal in kernels::linear().into_iter().filter(|signal| signal["kind"] != "cosine") {
        let [dense, sparse] =
            ["dense", "sparse"].map(|s| wiener(json!({"x": x, "y": y, "sigma": 0.2, "signal": signal, "solver": s})));
        assert_same_curve(&sparse, &dense, 1e-6);
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let (x, y) = kernels::scattered(600, 8);
    let request = json!({"x": x, "y": y, "signal": {"kind": "squared_exponential"}, "samples": 9});
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| wiener(request.clone()))
    });
    assert_eq!(one, three);
}

#[test]
fn data_that_the_covariances_cannot_explain_are_flagged() {
    let (x, y) = kernels::scattered(100, 9);
    let reply = |sigma: f64| wiener(json!({"x": x, "y": y, "sigma": sigma, "signal": smooth(1.0, 1.0)}));
    assert!(warning_codes(&reply(0.2)).is_empty());
    assert_eq!(warning_codes(&reply(0.05)), ["poor_fit"]);
    let faint = wiener(json!({"y": [1, 0], "sigma": 1e-7, "signal": smooth(1.0, 1.0)}));
    assert_eq!(warning_codes(&faint), ["noise_unresolved"]);
}

#[test]
fn the_linear_route_keeps_its_band_when_the_noise_is_tiny() {
    // The band is hardest to get at the first rows, and after a gap.
    let x: Vec<f64> = kernels::scattered(400, 10).0.into_iter().filter(|x| !(3.0..7.0).contains(x)).collect();
    for signal in [smooth(1.0, 0.7), matern(2.5, 1.0, 200.0)] {
        let y = kernels::simulated(&x, &signal, &white(1e-10), 1);
        let [dense, sparse] = ["dense", "sparse"].map(|solver| {
            wiener(
                json!({"x": x, "y": y, "sigma": 1e-5, "signal": signal, "solver": solver, "include": ["covariance"]}),
            )
        });
        let sd = numbers(&dense["sd"]);
        let scaled = |reply: &Value, name: &str| {
            numbers(&reply[name]).iter().zip(&sd).map(|(value, sd)| value / sd).collect::<Vec<_>>()
        };
        assert_close(&scaled(&sparse, "sd"), &vec![1.0; sd.len()], 2e-3, "sd");
        assert_close(&scaled(&sparse, "mean"), &scaled(&dense, "mean"), 2e-2, "mean");
        let diagonal: Vec<f64> = (0..sd.len()).map(|i| numbers(&sparse["covariance"][i])[i].sqrt() / sd[i]).collect();
        assert_close(&diagonal, &vec![1.0; sd.len()], 2e-3, "covariance");
    }
}
