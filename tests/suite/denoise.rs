//! The default denoiser, against simulated truth.

use proptest::prelude::*;
use quietbeam::analysis::denoise::{Denoise, DenoiseReply};
use quietbeam::posterior::Curve;
use quietbeam::warning::Caveat;
use serde_json::{Value, json};

use crate::support::job::run;
use crate::support::signals::{counts, coverage, line, linspace, mean, noisy, pattern, rms, rng};

fn denoise(request: Value) -> DenoiseReply {
    run::<Denoise>(request).unwrap()
}

/// The mean squared error, in noise variances. The raw data score 1.
fn error(curve: &Curve, truth: &[f64], variance: impl Fn(f64) -> f64) -> f64 {
    mean(curve.mean.iter().zip(truth).map(|(mean, &truth)| (mean - truth).powi(2) / variance(truth)))
}

/// A narrow and a broad peak on a slope.
fn two_peaks(points: usize) -> (Vec<f64>, Vec<f64>) {
    let x = linspace(-4.0, 8.0, points);
    let truth =
        x.iter().map(|&x| 30.0 + x + 150.0 * line(x, -1.0, 0.25, 0.0) + 35.0 * line(x, 4.0, 2.0, 0.0)).collect();
    (x, truth)
}

fn has_warning(reply: &DenoiseReply, code: Caveat) -> bool {
    reply.record.warnings.iter().any(|warning| warning.code == code)
}

#[test]
fn a_pattern_loses_most_of_its_noise_and_lines_take_more() {
    for background in [2.0, 40.0, 900.0] {
        let (mut errors, mut shares) = ([0.0; 2], Vec::new());
        for seed in 0..3 {
            let mut rng = rng(seed);
            let (x, truth) = pattern(4000, background, &mut rng);
            let y = counts(&truth, &mut rng);
            for (sum, kind) in errors.iter_mut().zip(["spline", "auto"]) {
                let curve = denoise(json!({"x": x, "y": y, "prior": {"kind": kind}})).curve;
                *sum += error(&curve, &truth, |truth| truth) / 3.0;
                shares.push(coverage(&curve, &truth));
            }
        }
        assert!(errors[0] < 0.09 && errors[1] < 0.6 * errors[0], "{errors:?} at {background}");
        assert!((0.9..0.99).contains(&mean(shares.clone())), "{shares:?} at {background}");
    }
}

#[test]
fn steps_chirps_and_decays_are_followed() {
    let x = linspace(0.0, 1.0, 2000);
    let steps: fn(f64) -> f64 = |x| (7.0 * x * x).floor() % 3.0;
    let signals =
        [steps, |x| 2.0 * (90.0 * x * x).sin(), |x| if x < 0.2 { 0.0 } else { 20.0 * (9.0 * (0.2 - x)).exp() }];
    for (seed, signal) in (0..).zip(signals) {
        let truth: Vec<f64> = x.iter().map(|&x| signal(x)).collect();
        let curve = denoise(json!({"x": x, "y": noisy(&truth, 0.15, &mut rng(seed))})).curve;
        assert!(error(&curve, &truth, |_| 0.15 * 0.15) < 0.06, "signal {seed}");
        assert!(coverage(&curve, &truth) > 0.88, "signal {seed}");
    }
}

#[test]
fn a_ripple_under_the_noise_is_kept_whether_it_fades_or_drifts() {
    let ripples: [fn(f64) -> f64; 3] =
        [|x| 0.5 * (0.6 * x).sin(), |x| 4.0 * (-x / 400.0).exp() * x.sin(), |x| 1.2 * (x + x * x / 7000.0).sin()];
    for (kind, ripple) in ripples.into_iter().enumerate() {
        let truth: Vec<f64> = (0..1500).map(|row| ripple(f64::from(row))).collect();
        let reply = denoise(json!({"y": noisy(&truth, 1.0, &mut rng(5)), "samples": 300, "include": ["derivative"]}));
        let (curve, slope) = (&reply.curve, reply.extras.derivative.unwrap());
        assert!(error(curve, &truth, |_| 1.0) < 0.2 && coverage(curve, &truth) > 0.85, "kind {kind}");
        let slopes: Vec<f64> = (0..1500).map(f64::from).map(|x| (ripple(x + 1e-3) - ripple(x)) / 1e-3).collect();
        assert!(coverage(&slope, &slopes) > 0.8, "kind {kind}");
        let inside = curve.samples.iter().flatten().map(|draw| coverage(curve, draw));
        assert!((mean(inside) - 0.95).abs() < 0.02, "kind {kind}");
    }
}

#[test]
fn beam_jitter_on_a_bright_peak_is_in_the_band() {
    let truth: Vec<f64> = (0..1000).map(|row| 5.0 + 1e6 * line(f64::from(row), 400.0, 50.0, 0.0)).collect();
    let top = |seed| {
        let beam = noisy(&[1.0; 1000], 0.02, &mut rng(seed));
        let lit: Vec<f64> = truth.iter().zip(beam).map(|(truth, beam)| truth * beam).collect();
        let curve = denoise(json!({"y": counts(&lit, &mut rng(seed + 100))})).curve;
        mean((360..440).map(|row| f64::from((curve.lower[row]..curve.upper[row]).contains(&truth[row]))))
    };
    assert!(mean((0..10).map(top)) > 0.85);
}

#[test]
fn a_sigma_that_is_a_share_of_y_does_not_bias_the_curve() {
    let truth: Vec<f64> = (0..800).map(|row| 1e4 * (-f64::from(row) / 60.0).exp()).collect();
    let y: Vec<f64> =
        noisy(&[1.0; 800], 0.1, &mut rng(8)).iter().zip(&truth).map(|(noise, truth)| noise * truth).collect();
    let curve = denoise(json!({"sigma": Vec::from_iter(y.iter().map(|y| 0.1 * y)), "y": y})).curve;
    assert!((mean(curve.mean.iter().zip(&truth).map(|(mean, truth)| mean / truth)) - 1.0).abs() < 0.01);
}

#[test]
fn pure_noise_comes_back_flat_however_long_it_is() {
    for (points, level) in [(1500, 0.4), (1500, 700.0), (60_000, 25.0)] {
        let reply = denoise(json!({"y": counts(&vec![level; points], &mut rng(3))}));
        assert!(error(&reply.curve, &vec![level; points], |level| level) < 12.0 / points as f64);
        assert!(reply.diagnostics.effective_dof < 15.0, "{:?}", reply.diagnostics);
    }
}

#[test]
fn draws_have_the_band_and_the_covariance_that_are_reported() {
    let (x, truth) = two_peaks(240);
    for y in [noisy(&truth, 2.0, &mut rng(1)), counts(&truth, &mut rng(2))] {
        let reply = denoise(json!({"x": x, "y": y, "samples": 3000, "include": ["covariance"]}));
        let (curve, covariance) = (&reply.curve, reply.extras.covariance.unwrap());
        let draws = curve.samples.as_ref().unwrap();
        for (i, j) in [(0, 0), (58, 58), (58, 61), (60, 70), (150, 156), (239, 230)] {
            let seen = mean(draws.iter().map(|draw| (draw[i] - curve.mean[i]) * (draw[j] - curve.mean[j])));
            assert!((seen - covariance[i][j]).abs() < 0.1 * curve.sd[i] * curve.sd[j], "rows {i} and {j}");
            assert!((covariance[i][i].sqrt() / curve.sd[i] - 1.0).abs() < 1e-6);
        }
        let inside = draws.iter().map(|draw| coverage(curve, draw));
        assert!((mean(inside) - 0.95).abs() < 0.01);
    }
}

#[test]
fn the_derivative_is_the_curves_slope_and_covers_the_truths() {
    let (x, truth) = two_peaks(900);
    let slopes = |values: &[f64]| -> Vec<f64> { values.windows(3).map(|v| (v[2] - v[0]) / (x[2] - x[0])).collect() };
    for noise in ["auto", "anscombe"] {
        let y = counts(&truth, &mut rng(4));
        let reply = denoise(json!({"x": x, "y": y, "noise": {"model": noise}, "include": ["derivative"]}));
        let slope = reply.extras.derivative.unwrap();
        let misses = |other: Vec<f64>| rms((1..899).map(|row| (slope.mean[row] - other[row - 1]) / slope.sd[row]));
        assert!(misses(slopes(&reply.curve.mean)) < 0.3, "{noise}");
        assert!((0.3..1.3).contains(&misses(slopes(&truth))), "{noise}");
    }
}

#[test]
fn positions_asked_for_get_what_the_rows_get() {
    let (x, truth) = pattern(1500, 50.0, &mut rng(5));
    let y = counts(&truth, &mut rng(6));
    let rows = [1499, 3, 700, 3, 0];
    let (whole, some) =
        (denoise(json!({"x": x, "y": y})), denoise(json!({"x": x, "y": y, "at": rows.map(|row| x[row])})));
    for (point, row) in rows.into_iter().enumerate() {
        assert!((some.curve.mean[point] / whole.curve.mean[row] - 1.0).abs() < 1e-9);
        assert!((some.curve.sd[point] / whole.curve.sd[row] - 1.0).abs() < 1e-6);
    }
    assert_eq!(some.diagnostics.reduced_chi2, whole.diagnostics.reduced_chi2);
}

#[test]
fn the_band_in_a_hole_allows_for_the_lines_that_it_may_hide() {
    let (mut inside, mut highest) = (Vec::new(), 0.0_f64);
    for seed in 0..12 {
        let (x, truth) = pattern(3000, 30.0, &mut rng(seed));
        let y = counts(&truth, &mut rng(100 + seed));
        let hole = 1400..1520;
        let curve = denoise(json!({"x": x, "y": y, "exclude": [[x[hole.start], x[hole.end]]]})).curve;
        inside.extend(hole.clone().map(|row| f64::from((curve.lower[row]..curve.upper[row]).contains(&truth[row]))));
        highest = hole.map(|row| curve.mean[row]).fold(highest, f64::max);
    }
    assert!(mean(inside.clone()) > 0.88, "{}", mean(inside));
    assert!(highest < 1500.0, "{highest}");
}

#[test]
fn across_a_long_gap_the_curve_stays_near_the_data() {
    let x = [linspace(0.0, 2.0, 150), linspace(20.0, 22.0, 150)].concat();
    let truth: Vec<f64> =
        x.iter().map(|&x| 20.0 + 1000.0 * (line(x, 1.7, 0.4, 0.0) + line(x, 20.2, 0.4, 0.0))).collect();
    let curve = denoise(json!({"x": x, "y": noisy(&truth, 3.0, &mut rng(12)), "at": linspace(4.0, 18.0, 15)})).curve;
    assert!(curve.mean.iter().all(|mean| mean.abs() < 2000.0), "{:?}", curve.mean);
    assert!(coverage(&curve, &[20.0; 15]) > 0.9);
}

#[test]
fn beyond_the_ends_the_band_holds_a_trend_that_goes_on() {
    let x = linspace(0.0, 1.0, 300);
    let y = noisy(&x.iter().map(|x| 50.0 * x).collect::<Vec<_>>(), 0.01, &mut rng(7));
    let reply = denoise(json!({"x": x, "y": y, "at": [-3.0, 1.05, 2.0, 1e300]}));
    assert!(has_warning(&reply, Caveat::Extrapolated));
    for (point, truth) in [-150.0, 52.5, 100.0].into_iter().enumerate() {
        assert!((reply.curve.lower[point]..reply.curve.upper[point]).contains(&truth), "{truth}");
    }
    assert!(reply.curve.upper[3].is_finite());
}

#[test]
fn a_few_rows_are_joined_and_said_to_be() {
    let reply = denoise(json!({"y": [4.5, 9.0, 6.0], "sigma": 0.1, "at": [0.0, 0.5, 2.0], "samples": 1}));
    assert!(has_warning(&reply, Caveat::FewPoints));
    assert!(rms(reply.curve.mean.iter().zip([4.5, 6.75, 6.0]).map(|(mean, expected)| mean - expected)) < 1e-12);
    assert!((reply.curve.sd[0] - 0.1).abs() < 1e-12 && reply.curve.sd[1] > 1.0);
}

#[test]
fn positions_that_nearly_repeat_count_as_repeats() {
    let (x, truth) = two_peaks(300);
    let (x, truth) = (noisy(&x.repeat(4), 1e-7, &mut rng(8)), truth.repeat(4));
    let curve = denoise(json!({"x": x, "y": noisy(&truth, 2.0, &mut rng(9))})).curve;
    assert!(error(&curve, &truth, |_| 4.0) < 0.06);
}

#[test]
fn a_scan_fitted_in_pieces_shows_no_seam() {
    let x = linspace(0.0, 139_999.0, 140_000);
    let truth: Vec<f64> = x.iter().map(|x| 200.0 + 150.0 * (x / 900.0).sin()).collect();
    let y = counts(&truth, &mut rng(12));
    let whole = denoise(json!({"y": y})).curve;
    assert!(error(&whole, &truth, |truth| truth) < 0.003 && coverage(&whole, &truth) > 0.9);
    let bends = (67_000..73_000).map(|row| whole.mean[row - 1] - 2.0 * whole.mean[row] + whole.mean[row + 1]);
    assert!(bends.map(f64::abs).fold(0.0, f64::max) < 0.02);

    let at = [70_000, 70_040, 66_000, 69_000, 72_047];
    let reply = denoise(json!({"y": y, "at": at, "samples": 1500, "include": ["covariance"]}));
    let (curve, covariance) = (&reply.curve, reply.extras.covariance.unwrap());
    let draws = curve.samples.as_ref().unwrap();
    for (i, row) in at.into_iter().enumerate() {
        assert!((curve.mean[i] - whole.mean[row]).abs() < 1e-3 * whole.sd[row]);
        assert!((covariance[i][i].sqrt() / whole.sd[row] - 1.0).abs() < 1e-3);
        let seen = mean(draws.iter().map(|draw| (draw[0] - curve.mean[0]) * (draw[i] - curve.mean[i])));
        assert!((seen - covariance[0][i]).abs() < 0.12 * curve.sd[0] * curve.sd[i], "at {row}");
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let (x, truth) = pattern(40_000, 30.0, &mut rng(10));
    let request = json!({"x": x, "y": counts(&truth, &mut rng(11)), "samples": 2});
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| denoise(request.clone()).curve)
    });
    assert!(one.sd == three.sd && one.samples == three.samples);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn units_do_not_change_the_curve(seed in 0..1000_u64, x_power in -30..30, y_power in -30..30) {
        let (x, truth) = two_peaks(300);
        let y = noisy(&truth, 2.0, &mut rng(seed));
        let (x_unit, y_unit) = (10_f64.powi(x_power), 10_f64.powi(y_power));
        let scaled = |values: &[f64], unit: f64| -> Vec<f64> { values.iter().map(|value| value * unit).collect() };
        let plain = denoise(json!({"x": x, "y": y, "sigma": 2.0})).curve;
        let other = denoise(json!({"x": scaled(&x, x_unit), "y": scaled(&y, y_unit), "sigma": 2.0 * y_unit})).curve;
        prop_assert!(rms((0..300).map(|row| (other.mean[row] / y_unit - plain.mean[row]) / plain.sd[row])) < 0.02);
    }

    #[test]
    fn any_scan_gets_a_finite_ordered_band(
        rows in prop::collection::vec((-8.0..4.0_f64, 0.0..1.0_f64), 1..400),
        decades in 0.0..14.0_f64,
        whole in any::<bool>(),
    ) {
        let x: Vec<f64> = rows.iter().scan(0.0, |x, (log_gap, _)| { *x += log_gap.exp(); Some(*x) }).collect();
        let y = rows.iter().map(|(_, share)| 10_f64.powf(decades * share.powi(5)) - 1.0).map(|y| if whole { y.round() } else { y });
        let reply = denoise(json!({"x": x, "y": y.collect::<Vec<_>>(), "samples": 1, "include": ["derivative", "lines"]}));
        for curve in [&reply.curve, &reply.extras.derivative.unwrap(), &reply.decomposition.unwrap().background] {
            for row in 0..rows.len() {
                let band = [curve.lower[row], curve.mean[row], curve.upper[row]];
                prop_assert!(band.is_sorted() && band.iter().all(|value| value.is_finite()), "row {}: {:?}", row, band);
            }
        }
        prop_assert!(reply.curve.samples.unwrap()[0].iter().all(|value| value.is_finite()));
    }
}
