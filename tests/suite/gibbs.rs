//! The prior of Hogg, Mullen and Levin.

use nalgebra::{DMatrix, DVector};
use quietbeam::analysis::Job;
use quietbeam::analysis::denoise::{Denoise, DenoiseReply};
use quietbeam::error::Code;
use quietbeam::posterior::Solver;
use quietbeam::request::Fields;
use quietbeam::warning::Caveat;
use serde_json::{Value, json};

use crate::support::job::{input, numbers, post, run, warns};
use crate::support::signals::{counts, coverage, line, linspace, mean, noisy, rms, rng};

/// A denoise request with the gibbs prior, whose own fields may be among `prior`.
fn request(mut fields: Value) -> Value {
    fields["prior"]["kind"] = json!("gibbs");
    fields
}

fn gibbs(fields: Value) -> DenoiseReply {
    run::<Denoise>(request(fields)).unwrap()
}

/// A wave of unit height, whose period grows fifteenfold.
fn chirp(points: usize) -> (Vec<f64>, Vec<f64>) {
    let x = linspace(0.0, 10.0, points);
    let wave = x.iter().map(|x| (15.0 * (x + 0.7).ln()).sin()).collect();
    (x, wave)
}

fn raised(wave: &[f64], level: f64, height: f64) -> Vec<f64> {
    wave.iter().map(|wave| level + height * wave).collect()
}

fn error(reply: &DenoiseReply, truth: &[f64]) -> f64 {
    rms(reply.curve.mean.iter().zip(truth).map(|(mean, truth)| mean - truth))
}

/// The largest difference between two replies' means and sd, in sd.
fn distance(a: &DenoiseReply, b: &DenoiseReply) -> f64 {
    let (a, b) = (&a.curve, &b.curve);
    let at = |row: usize| (a.mean[row] - b.mean[row]).abs().max((a.sd[row] - b.sd[row]).abs()) / a.sd[row];
    (0..a.x.len()).map(at).fold(0.0, f64::max)
}

#[test]
fn a_fixed_prior_gives_the_papers_formulas() {
    let (x, wave) = chirp(200);
    let y = counts(&raised(&wave, 80.0, 30.0), &mut rng(1));
    let length = |x: f64| 0.1 * 9.0_f64.powf(x / 10.0);
    let prior = DMatrix::from_fn(200, 200, |i, j| {
        let squares = length(x[i]).powi(2) + length(x[j]).powi(2);
        4.0 * (2.0 * length(x[i]) * length(x[j]) / squares).sqrt() * (-(x[i] - x[j]).powi(2) / squares).exp()
    });
    let roots = DVector::from_iterator(200, y.iter().map(|y| (y + 0.375).sqrt() - 9.0));
    let factor = (&prior + DMatrix::identity(200, 200) / 4.0).cholesky().unwrap();
    let (centre, covariance) = (&prior * factor.solve(&roots), &prior - &prior * factor.solve(&prior));
    let evidence =
        -(roots.dot(&factor.solve(&roots)) + factor.ln_determinant() + 200.0 * std::f64::consts::TAU.ln()) / 2.0;
    for solver in ["dense", "sparse"] {
        let reply = gibbs(json!({
            "x": x, "y": y, "solver": solver, "noise": {"model": "anscombe", "scale": 1, "correlation": []},
            "prior": {"amplitude": 2, "mean": 9, "length_scale": {"x": [0, 10], "value": [0.1, 0.9]}},
        }));
        let expected = |row: usize| (9.0 + centre[row]).powi(2) + covariance[(row, row)] - 0.125;
        assert!((0..200).all(|row| (reply.curve.mean[row] - expected(row)).abs() < 1e-4 * reply.curve.sd[row]));
        assert!((reply.diagnostics.log_evidence - evidence).abs() < 1e-4);
        assert!((reply.diagnostics.effective_dof - 4.0 * covariance.trace()).abs() < 1e-4);
    }
}

#[test]
fn both_solvers_give_one_result_whatever_is_fitted() {
    let (x, wave) = chirp(250);
    let y = counts(&raised(&wave, 80.0, 40.0), &mut rng(2));
    for prior in [json!({}), json!({"length_scale": 0.2}), json!({"hypocrisy": {"tolerance": "auto"}})] {
        let [dense, sparse] =
            ["dense", "sparse"].map(|solver| gibbs(json!({"x": x, "y": y, "prior": prior, "solver": solver})));
        assert_eq!((dense.diagnostics.solver, sparse.diagnostics.solver), (Solver::Dense, Solver::Sparse));
        assert!(distance(&dense, &sparse) < 1e-3, "{prior}");
    }
}

#[test]
fn more_tolerance_lets_the_length_scale_follow_a_chirp() {
    let (x, wave) = chirp(1500);
    let truth = raised(&wave, 100.0, 50.0);
    let y = counts(&truth, &mut rng(3));
    let [rigid, stiff, loose] = [0.0, 1e-4, 1e-1]
        .map(|tolerance| gibbs(json!({"x": x, "y": y, "prior": {"hypocrisy": {"tolerance": tolerance}}})));
    let growth = |reply: &DenoiseReply| reply.length_scale[1400] / reply.length_scale[100];
    assert!(growth(&rigid) == 1.0 && 1.0 < growth(&stiff) && growth(&stiff) < growth(&loose) && growth(&loose) > 2.0);
    assert!(error(&loose, &truth) < 0.85 * error(&rigid, &truth) && coverage(&loose.curve, &truth) > 0.85);
    assert_eq!(rigid.diagnostics.hypocrisy, Some(0.0));
}

#[test]
fn the_fitted_prior_is_a_peak_and_gives_the_same_curve_when_sent_back() {
    let (x, wave) = chirp(600);
    let y = noisy(&wave, 0.2, &mut rng(4));
    let with = |prior: &Value| gibbs(json!({"x": x, "y": y, "sigma": 0.2, "noise": {"scale": 1}, "prior": prior}));
    let fitted = with(&json!({"hypocrisy": {"tolerance": 0.01}}));
    let used = serde_json::to_value(&fitted.prior).unwrap();
    assert!(distance(&fitted, &with(&used)) < 1e-6);
    let score = |reply: DenoiseReply| reply.diagnostics.log_evidence - reply.diagnostics.hypocrisy.unwrap();
    let (best, lengths) = (score(fitted), numbers(&used["length_scale"]["value"]));
    for factor in [0.8, 1.25] {
        let mut moved = [used.clone(), used.clone(), used.clone(), used.clone()];
        moved[0]["amplitude"] = json!(factor * factor * used["amplitude"].as_f64().unwrap());
        moved[1]["mean"] = json!(used["mean"].as_f64().unwrap() + factor - 1.0);
        moved[2]["length_scale"]["value"] = json!(raised(&lengths, 0.0, factor));
        moved[3]["length_scale"]["value"][3] = json!(factor * lengths[3]);
        assert!(moved.iter().all(|prior| score(with(prior)) < best));
    }
}

#[test]
fn the_inferred_tolerance_tells_a_chirp_from_a_steady_wave() {
    let (x, chirp) = chirp(500);
    let steady: Vec<f64> = x.iter().map(|x| (4.0 * x).sin()).collect();
    let [of_chirp, of_steady] = [chirp, steady].map(|wave| {
        let truth = raised(&wave, 200.0, 120.0);
        let reply =
            gibbs(json!({"x": x, "y": counts(&truth, &mut rng(5)), "prior": {"hypocrisy": {"tolerance": "auto"}}}));
        let mixing = reply.diagnostics.mixing.unwrap();
        assert!(
            mixing.converged() && !warns(&reply, Caveat::NotConverged) && coverage(&reply.curve, &truth) > 0.8,
            "{mixing:?}"
        );
        serde_json::to_value(reply.prior).unwrap()["hypocrisy"]["tolerance"].as_f64().unwrap()
    });
    assert!(of_chirp > 3.0 * of_steady, "{of_chirp} and {of_steady}");
}

#[test]
fn draws_and_extras_agree_with_the_band() {
    let (x, wave) = chirp(200);
    let y = counts(&raised(&wave, 200.0, 100.0), &mut rng(6));
    for tolerance in [json!(0.01), json!("auto")] {
        let reply = gibbs(json!({
            "x": x, "y": y, "prior": {"hypocrisy": {"tolerance": tolerance}}, "at": [4.0, 4.001, 0.5, 7.77, 30.0],
            "samples": 800, "include": ["derivative", "simultaneous", "covariance", "residuals"],
        }));
        let (curve, extras) = (&reply.curve, &reply.extras);
        for point in 0..4 {
            let scores =
                || curve.samples.iter().flatten().map(|draw| (draw[point] - curve.mean[point]) / curve.sd[point]);
            assert!(mean(scores()).abs() < 0.15 && (rms(scores()) - 1.0).abs() < 0.1);
            assert!((extras.covariance.as_ref().unwrap()[point][point].sqrt() / curve.sd[point] - 1.0).abs() < 1e-3);
            assert!(extras.simultaneous.as_ref().unwrap().upper[point] > curve.upper[point]);
        }
        let slope = extras.derivative.as_ref().unwrap();
        assert!(((curve.mean[1] - curve.mean[0]) / 0.001 - slope.mean[0]).abs() < 0.1 * slope.sd[0]);
        assert!(curve.sd[4] > 5.0 * curve.sd[0] && warns(&reply, Caveat::Extrapolated));
        assert!((0.7..1.1).contains(&rms(reply.residuals.unwrap().residuals.iter().copied())));
    }
}

#[test]
fn a_peak_is_measured() {
    let x = linspace(0.0, 10.0, 400);
    let truth: Vec<f64> = x.iter().map(|&x| 50.0 + 400.0 * line(x, 4.2, 1.0, 0.0)).collect();
    let reply =
        post("denoise", request(json!({"x": x, "y": counts(&truth, &mut rng(7)), "measure": ["peak"]}))).unwrap();
    let [position, sd] = ["mean", "sd"].map(|name| reply["measurements"][0]["position"][name].as_f64().unwrap());
    assert!((position - 4.2).abs() < 3.5 * sd && sd < 0.02);
}

#[test]
fn the_band_holds_under_every_kind_of_noise() {
    let (rng, x) = (&mut rng(8), linspace(0.0, 10.0, 3000));
    let truth: Vec<f64> = x.iter().map(|x| 60.0 + 45.0 * (5.0 * x).sin() * (0.9 * x).cos()).collect();
    let steps: Vec<f64> = (0..3000).map(|row| if row % 1000 < 500 { 1.0 } else { 9.0 }).collect();
    let each =
        |values: &[f64], f: fn(f64, f64) -> f64| values.iter().zip(&steps).map(|(&a, &b)| f(a, b)).collect::<Vec<_>>();
    let white = noisy(&[0.0; 3001], 4.0, rng);
    let cases = [
        json!({"y": noisy(&truth, 5.0, rng)}),
        json!({"y": (0..3000).map(|row| truth[row] + steps[row] * white[row]).collect::<Vec<_>>(), "sigma": raised(&steps, 0.0, 4.0)}),
        json!({"y": (0..3000).map(|row| truth[row] + white[row] + white[row + 1]).collect::<Vec<_>>()}),
        json!({"y": raised(&counts(&raised(&truth, 0.0, 1.0 / 0.37), rng), 0.0, 0.37)}),
        json!({"y": counts(&each(&truth, |truth, time| truth * time), rng), "exposure": steps}),
        json!({"y": each(&counts(&each(&truth, |truth, gain| truth / gain), rng), |count, gain| count * gain), "gain": steps}),
    ];
    for (index, mut case) in cases.into_iter().enumerate() {
        case["x"] = json!(x);
        let reply = gibbs(case);
        let in_sd = rms((0..3000).map(|row| (reply.curve.mean[row] - truth[row]) / reply.curve.sd[row]));
        assert!((0.6..1.35).contains(&in_sd) && !warns(&reply, Caveat::PoorFit), "case {index}: {in_sd}");
    }
}

#[test]
fn few_counts_are_not_biased() {
    let (x, wave) = chirp(4000);
    let truth = raised(&wave, 0.2, 0.1);
    let y = counts(&truth, &mut rng(9));
    let reply = gibbs(json!({"x": x, "y": y}));
    assert!(
        (mean(reply.curve.mean.iter().copied()) / mean(y) - 1.0).abs() < 0.05 && coverage(&reply.curve, &truth) > 0.8
    );
}

#[test]
fn the_band_of_a_flat_scan_holds_the_error_of_its_mean() {
    for seed in 0..5 {
        let reply = gibbs(json!({"y": noisy(&[1e6; 400], 1.0, &mut rng(seed))}));
        assert!(reply.curve.sd.iter().all(|sd| (0.04..0.4).contains(sd)), "{}", reply.curve.sd[200]);
    }
}

#[test]
fn only_the_tolerance_carries_a_unit() {
    let (x, wave) = chirp(400);
    let y = noisy(&wave, 0.2, &mut rng(10));
    let plain = gibbs(json!({"x": x, "y": y, "prior": {"hypocrisy": {"tolerance": 0.01}}}));
    let (x, y) = (raised(&x, 7.0, 1e-3), raised(&y, 5e8, 1e6));
    let other = gibbs(json!({"x": x, "y": y, "prior": {"hypocrisy": {"tolerance": 1e-8}}}));
    let moved = |row: usize| ((other.curve.mean[row] - 5e8) / 1e6 - plain.curve.mean[row]) / plain.curve.sd[row];
    assert!((0..400).all(|row| moved(row).abs() < 0.05));
}

#[test]
fn the_band_holds_where_the_signal_dwarfs_the_noise() {
    let x = linspace(0.0, 10.0, 300);
    let truth = raised(&x, 0.0, 1e4);
    let reply = gibbs(json!({"x": x, "y": noisy(&truth, 1.0, &mut rng(13)), "sigma": 1, "solver": "sparse"}));
    assert!(reply.curve.sd.iter().all(|sd| (0.05..1.0).contains(sd)) && coverage(&reply.curve, &truth) > 0.8);
}

#[test]
fn a_flattened_peak_is_reported() {
    let x = linspace(0.0, 10.0, 500);
    let truth: Vec<f64> = x.iter().map(|&x| 100.0 + 300.0 * line(x, 6.0, 0.15, 0.0)).collect();
    let reply = gibbs(json!({"x": x, "y": counts(&truth, &mut rng(11)), "prior": {"length_scale": 1}}));
    assert!(warns(&reply, Caveat::PoorFit));
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let y = counts(&[50.0; 4100], &mut rng(12));
    let auto = json!({"tolerance": "auto"});
    for (fields, field) in [
        (json!({"prior": {"hypocrisy": {"tolerance": -1}}}), "prior.hypocrisy.tolerance"),
        (json!({"prior": {"hypocrisy": {"tolerance": "often"}}}), "prior.hypocrisy.tolerance"),
        (json!({"prior": {"hypocrisy": {"slope": 0}}}), "prior.hypocrisy.slope"),
        (json!({"prior": {"hypocrisy": auto, "length_scale": 3}}), "prior.hypocrisy.tolerance"),
        (json!({"prior": {"length_scale": {"x": [1, 0], "value": [1, 2]}}}), "prior.length_scale"),
        (json!({"prior": {"amplitude": 0}}), "prior.amplitude"),
        (json!({"prior": {"hypocrisy": auto}, "solver": "dense"}), "solver"),
        (json!({"x_max": 2}), "prior.kind"),
    ] {
        let mut fields = request(fields);
        fields["y"] = json!(y);
        let error = run::<Denoise>(fields).unwrap_err();
        assert!(error.code != Code::Internal && error.field.as_deref() == Some(field), "{error:?}");
    }
    let error = run::<Denoise>(json!({"y": y, "prior": {"amplitude": 1}})).unwrap_err();
    assert!(error.detail.contains("prior.kind"));
}

#[test]
fn the_dense_limit_counts_distinct_positions_and_holds_before_the_work() {
    let read = |x: Vec<usize>| {
        let request = json!({"y": vec![1.5; x.len()], "x": x, "solver": "dense", "prior": {"kind": "gibbs"}});
        Fields::parse(&input(request.to_string(), "")).unwrap().read_all(Denoise::read).map(drop)
    };
    assert_eq!(read((0..13_000).collect()).unwrap_err().code, Code::TooLarge);
    assert_eq!(read((0..13_000).map(|row| row / 2).collect()), Ok(()));
}
