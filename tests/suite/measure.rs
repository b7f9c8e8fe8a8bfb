//! Peaks, edges and integrals against simulated truth, and the choice of the next points.

use proptest::prelude::*;
use rand::RngExt;
use serde_json::{Value, json};

use crate::noise::awkward_scans;
use crate::support::job::{self, numbers, warning_codes};
use crate::support::signals::{counts, line, linspace, mean, noisy, rms, rng};

const TRIALS: u64 = 80;

fn grid() -> Vec<f64> {
    linspace(0.0, 12.0, 121)
}

fn curve(signal: impl Fn(f64) -> f64) -> Vec<f64> {
    grid().into_iter().map(signal).collect()
}

fn reply(y: &[f64], what: Value) -> Value {
    job::post("denoise", json!({"x": grid(), "y": y, "measure": [what]})).unwrap()
}

fn measure(y: &[f64], what: Value) -> Value {
    reply(y, what)["measurements"][0].take()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn step(x: f64, position: f64, width: f64) -> f64 {
    0.5 + 0.5 * libm::erf(1.8124 * (x - position) / width)
}

/// Each estimate's 95% interval holds its truth about that often, and is not needlessly wide.
fn assert_honest(results: &[Value], truths: &[(&str, f64)]) {
    for &(name, truth) in truths {
        let scores = results.iter().map(|result| (number(&result[name]["mean"]) - truth) / number(&result[name]["sd"]));
        let (covered, size) = (mean(scores.clone().map(|score| f64::from(score.abs() < 1.96))), rms(scores));
        assert!(covered >= 0.85 && size > 0.4, "{name}: covered {covered}, rms score {size}");
    }
}

fn counted(truth: &[f64], what: Value) -> Vec<Value> {
    (0..TRIALS).map(|seed| measure(&counts(truth, &mut rng(seed)), what.clone())).collect()
}

#[test]
fn a_peak_on_a_slope_has_honest_errors() {
    let results = counted(&curve(|x| 30.0 + 6.0 * x + 400.0 * line(x, 5.53, 1.1, 0.0)), json!("peak"));
    let place = [("position", 5.53), ("top", 5.53), ("centroid", 5.53)];
    assert_honest(&results, &place);
    assert_honest(&results, &[("height", 400.0), ("fwhm", 1.1), ("area", 400.0 * 1.1 * 1.0645)]);
}

#[test]
fn a_step_beneath_a_peak_widens_its_errors() {
    let truth = curve(|x| 200.0 + 400.0 * step(x, 6.03, 0.76) + 1000.0 * line(x, 6.03, 0.7, 0.0));
    let results = counted(&truth, json!("peak"));
    for (name, truth) in [("position", 6.03), ("area", 745.0)] {
        assert!(mean(results.iter().map(|peak| f64::from(holds(&peak[name], truth)))) > 0.8, "{name}");
    }
}

#[test]
fn the_area_of_a_lorentzian_includes_its_tails() {
    let results = counted(&curve(|x| 30.0 + 900.0 * line(x, 6.04, 0.7, 1.0)), json!("peak"));
    assert_honest(&results, &[("area", 900.0 * 0.7 * std::f64::consts::FRAC_PI_2)]);
}

#[test]
fn a_curved_background_is_taken_from_under_a_peak_or_a_dip() {
    let (decay, bowl) = (|x: f64| 100.0 + 6000.0 * (-x / 2.5).exp(), |x: f64| 100.0 + 30.0 * (x - 6.0).powi(2));
    let cases: [(&dyn Fn(f64) -> f64, f64); 3] = [(&decay, 400.0), (&bowl, 250.0), (&|x| 2000.0 - bowl(x), -700.0)];
    for (background, height) in cases {
        let truth = curve(|x| background(x) + height * line(x, 6.03, 0.7, 0.0));
        let results = counted(&truth, json!({"kind": "peak", "dip": height < 0.0}));
        let area = height * 0.7 * 1.0645;
        assert_honest(&results, &[("position", 6.03), ("height", height), ("fwhm", 0.7), ("area", area)]);
        let found = mean(results.iter().map(|peak| number(&peak["area"]["mean"]))) / area;
        assert!((0.85..1.15).contains(&found), "{found} of the area of a peak of {height}");
    }
}

fn holds(estimate: &Value, truth: f64) -> bool {
    (number(&estimate["lower"])..number(&estimate["upper"])).contains(&truth)
}

#[test]
fn the_integral_of_a_peak_one_row_wide_is_not_low() {
    for seed in 0..10 {
        let y = counts(&curve(|x| 20.0 + 5000.0 * line(x, 6.0 + 0.01 * seed as f64, 0.1, 0.0)), &mut rng(seed));
        let (value, truth) = (&measure(&y, json!("integral"))["value"], 240.0 + 500.0 * 1.0645);
        assert!(holds(value, truth) && (number(&value["mean"]) / truth - 1.0).abs() < 0.08, "{value}");
    }
}

#[test]
fn a_slits_sides_may_be_anywhere_between_two_rows() {
    let y = counts(&curve(|x| if (4.05..7.95).contains(&x) { 1e4 } else { 1.0 }), &mut rng(1));
    let slit = measure(&y, json!("peak"));
    for (left, right) in [(4.05, 7.95), (4.02, 7.96), (4.08, 7.98), (4.08, 7.92)] {
        let truths = [("position", f64::midpoint(left, right)), ("fwhm", right - left), ("area", 1e4 * (right - left))];
        assert!(truths.iter().all(|&(name, truth)| holds(&slit[name], truth)), "{left} to {right}: {slit}");
    }
    assert!(number(&slit["fwhm"]["sd"]) < 0.15);
}

#[test]
fn a_falling_edge_has_honest_errors() {
    let results = counted(&curve(|x| 700.0 - 600.0 * step(x, 6.27, 1.3)), json!("edge"));
    assert_honest(&results, &[("position", 6.27), ("inflection", 6.27), ("height", -600.0), ("width", 1.3)]);
}

#[test]
fn a_sloping_background_is_no_part_of_an_edge() {
    for slope in [20.0, -60.0, 400.0] {
        let results = counted(&curve(|x| 900.0 + slope * x + 2000.0 * step(x, 6.27, 0.7)), json!("edge"));
        assert_honest(&results, &[("position", 6.27), ("height", 2000.0), ("width", 0.7)]);
    }
}

#[test]
fn an_arctangent_edge_keeps_its_tails() {
    let truth = curve(|x| ((x - 6.03) / 0.2).atan() / std::f64::consts::PI);
    let edge = measure(&noisy(&truth, 0.003, &mut rng(1)), json!("edge"));
    assert!(holds(&edge["height"], 1.0) && holds(&edge["width"], 6.155 * 0.2), "{edge}");
}

#[test]
fn an_integral_has_honest_errors() {
    let window = json!({"kind": "integral", "from": 9.02, "to": 2.52});
    let results = counted(&curve(|x| 3.0 + 40.0 * line(x, 6.0, 1.0, 0.0)), window);
    assert_honest(&results, &[("value", 3.0 * 6.5 + 40.0 * 1.0645)]);
}

#[test]
fn noise_and_ramps_are_neither_peaks_nor_edges() {
    for (kind, slope) in [("peak", 0.0), ("peak", 2.0), ("edge", 0.0), ("edge", 2.0)] {
        let found = |seed| measure(&noisy(&curve(|x| slope * x), 1.0, &mut rng(seed)), json!(kind))["found"] == true;
        let share = mean((0..TRIALS).map(|seed| f64::from(found(seed))));
        assert!(share < 0.08, "{kind} on a slope of {slope}: {share}");
    }
}

#[test]
fn a_peak_is_no_edge_and_hides_none() {
    let peak = |x| 9.0 * line(x, 2.5, 0.8, 0.0);
    assert_eq!(measure(&noisy(&curve(peak), 0.05, &mut rng(1)), json!("edge"))["found"], false);
    let both = measure(&noisy(&curve(|x| peak(x) + 2.0 * step(x, 8.0, 0.6)), 0.05, &mut rng(1)), json!("edge"));
    assert!((number(&both["position"]["mean"]) - 8.0).abs() < 0.05);
}

#[test]
fn wiggles_after_an_edge_widen_its_height() {
    let absorption = |x: f64| step(x, 4.0, 0.8) * (1.0 + 0.3 * (3.0 * (x - 4.0)).sin() * (2.0 - x / 2.0).exp());
    let edge = measure(&noisy(&curve(absorption), 1e-3, &mut rng(1)), json!("edge"));
    assert!(holds(&edge["height"], 1.0), "{edge}");
}

#[test]
fn an_offset_a_reversal_or_turning_over_moves_nothing() {
    let y = noisy(&curve(|x| 5.0 * line(x, 7.0, 1.5, 0.0)), 0.2, &mut rng(2));
    let ask = |x: Vec<f64>, y: Vec<f64>, dip: bool| {
        let request = json!({"x": x, "y": y, "sigma": 0.2, "measure": [{"kind": "peak", "dip": dip}]});
        job::post("denoise", request).unwrap()["measurements"][0].take()
    };
    let plain = ask(grid(), y.clone(), false);
    let reversed = ask(grid().into_iter().rev().collect(), y.iter().rev().copied().collect(), false);
    let raised = ask(grid(), y.iter().map(|y| y + 1e4).collect(), false);
    let dip = ask(grid(), y.iter().map(|y| -y).collect(), true);
    for (other, sign) in [(reversed, 1.0), (raised, 1.0), (dip, -1.0)] {
        for (name, sign) in [("position", 1.0), ("centroid", 1.0), ("fwhm", 1.0), ("height", sign), ("area", sign)] {
            let shift = sign * number(&other[name]["mean"]) - number(&plain[name]["mean"]);
            assert!(shift.abs() < 0.1 * number(&plain[name]["sd"]), "{name} moved by {shift}");
        }
    }
}

#[test]
fn a_peak_that_is_cut_off_gets_nothing_made_up() {
    for (position, fwhm, known) in [
        (11.5, 2.0, &["top", "height"][..]),
        (10.4, 2.0, &["position", "top", "height", "fwhm"]),
        (6.0, 8.0, &["position", "top"]),
    ] {
        let y = noisy(&curve(|x| line(x, position, fwhm, 0.0)), 0.005, &mut rng(3));
        let reply = reply(&y, json!({"kind": "peak", "precision": {"area": 1}}));
        let (peak, names) = (&reply["measurements"][0], ["position", "top", "centroid", "height", "fwhm", "area"]);
        assert_eq!(names.into_iter().filter(|&name| !peak[name].is_null()).collect::<Vec<_>>(), known);
        assert!(
            warning_codes(&reply).contains(&"peak_cut_off")
                && peak["enough"] == false
                && peak["exposure_factor"].is_null()
        );
    }
}

#[test]
fn a_window_picks_a_peak_and_anchors_its_base() {
    let y = noisy(&curve(|x| 9.0 * line(x, 3.0, 0.8, 0.0) + 2.0 * line(x, 9.0, 0.8, 0.0) + 6.0 * x), 0.03, &mut rng(4));
    let peak = measure(&y, json!({"kind": "peak", "from": 7.5, "to": 10.5}));
    assert!(
        (number(&peak["position"]["mean"]) - 9.0).abs() < 0.03 && (number(&peak["height"]["mean"]) - 2.0).abs() < 0.1
    );
    assert_eq!(numbers(&peak["base"]["x"]), [7.5, 10.5]);

    let beyond = reply(&y, json!({"kind": "integral", "from": 10, "to": 50}));
    assert!(warning_codes(&beyond).contains(&"extrapolated") && beyond["measurements"][0]["to"] == 12.0);
    assert!(measure(&y, json!({"kind": "integral", "from": 20, "to": 50}))["value"].is_null());
}

#[test]
fn every_peak_is_listed_and_overlaps_are_marked() {
    let lines = [(1.5, 900.0), (5.0, 3000.0), (5.7, 2000.0), (9.5, 150.0)];
    let truth = curve(|x| 50.0 + lines.iter().map(|&(at, height)| height * line(x, at, 0.45, 0.0)).sum::<f64>());
    let found = measure(&counts(&truth, &mut rng(5)), json!("peaks"));
    let peaks = found["peaks"].as_array().unwrap();
    assert_eq!(peaks.iter().map(|peak| peak["overlapped"] == true).collect::<Vec<_>>(), [false, true, true, false]);
    assert!(peaks.iter().zip(lines).all(|(peak, (at, _))| (number(&peak["position"]["mean"]) - at).abs() < 0.06));
}

#[test]
fn the_exposure_factor_reaches_the_precision() {
    let scan = |factor: f64, seed| counts(&curve(|x| factor * (4.0 + 60.0 * line(x, 6.0, 1.5, 0.0))), &mut rng(seed));
    let asked = |sd: f64| json!({"kind": "peak", "precision": {"position": sd}});
    let reached = mean((0..12).map(|seed| {
        let first = measure(&scan(1.0, seed), asked(0.008));
        assert_eq!(first["enough"], false);
        number(&measure(&scan(number(&first["exposure_factor"]), 100 + seed), json!("peak"))["position"]["sd"])
    }));
    assert!((0.006..0.01).contains(&reached), "{reached}");
    assert_eq!(measure(&scan(1.0, 0), asked(0.3))["enough"], true);

    let narrow = reply(&counts(&curve(|x| 9.0 + 5e4 * line(x, 6.03, 0.15, 0.0)), &mut rng(6)), asked(1e-4));
    assert!(
        warning_codes(&narrow).contains(&"precision_unreachable")
            && narrow["measurements"][0]["exposure_factor"].is_null()
    );
}

#[test]
fn next_goes_to_a_peaks_flanks_to_a_gap_or_between_blank_rows() {
    let next = |x: &[f64], y: &[f64], measure: Value| {
        numbers(&job::post("denoise", json!({"x": x, "y": y, "measure": measure, "next": 6})).unwrap()["next"])
    };
    let y = counts(&curve(|x| 10.0 + 300.0 * line(x, 4.0, 1.0, 0.0)), &mut rng(7));
    let flanks = next(&grid(), &y, json!(["peak"]));
    assert!(flanks.iter().all(|x| (0.2..0.9).contains(&(x - 4.0).abs())), "{flanks:?}");
    assert!(flanks.iter().any(|&x| x < 4.0) && flanks.iter().any(|&x| x > 4.0));

    let x: Vec<f64> = grid().into_iter().filter(|x| !(5.0..8.0).contains(x)).collect();
    let y = noisy(&x.iter().map(|x| (2.0 * x).sin()).collect::<Vec<_>>(), 0.05, &mut rng(8));
    assert!((5.0..8.0).contains(&next(&x, &y, json!([]))[0]));
    let mut blank = next(&[0.0, 4.0, 5.0, 6.0], &[9.0; 4], json!(["peak"]));
    blank[..3].sort_by(f64::total_cmp);
    assert_eq!(blank[..3], [1.0, 2.0, 3.0]);
}

#[test]
fn refusals_name_the_field() {
    for (options, field) in [
        (json!({"measure": [{"kind": "peak", "from": 1, "to": 1}]}), "measure.0.to"),
        (json!({"measure": ["peak", {"kind": "edge", "dip": true}]}), "measure.1.dip"),
        (json!({"measure": [{"kind": "edge", "precision": {"fwhm": 1}}]}), "measure.0.precision"),
        (json!({"measure": [{"kind": "peak", "precision": {"fwhm": 0}}]}), "measure.0.precision"),
        (json!({"measure": vec!["peak"; 101]}), "measure"),
        (json!({"next": 1001}), "next"),
    ] {
        let mut request = options.clone();
        request["y"] = json!([1, 2, 3]);
        assert_eq!(job::post("denoise", request).unwrap_err().field.as_deref(), Some(field), "{options}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_scan_can_be_measured_and_next_stays_inside_it(scan in awkward_scans(), seed: u64) {
        let (mut stream, first, last) = (rng(seed), scan.x[0], scan.x[scan.x.len() - 1]);
        let measure = ["peak", "peaks", "edge", "integral"].map(|kind| {
            let [from, to] = [(); 2].map(|()| stream.random_bool(0.4).then(|| stream.random_range(first - 2.0..last + 2.0)));
            json!({"kind": kind, "from": from, "to": to, "dip": kind.starts_with("peak") && stream.random()})
        });
        let request = json!({"x": scan.x, "y": scan.y, "sigma": scan.sigma, "measure": measure, "next": 3});
        let reply = job::post("denoise", request).unwrap();
        let next = numbers(&reply["next"]);
        prop_assert!(next.len() == 3 && next.iter().all(|x| (first..=last).contains(x)));
        prop_assert_eq!(reply["measurements"].as_array().unwrap().len(), 4);
    }
}
