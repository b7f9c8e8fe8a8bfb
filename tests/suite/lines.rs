//! `include: lines`, against patterns of known lines.

use quietbeam::analysis::denoise::{Decomposition, Denoise, DenoiseReply, LineEstimates};
use quietbeam::posterior::Estimate;
use quietbeam::warning::Caveat;
use serde_json::json;

use crate::support::job::run;
use crate::support::signals::{counts, coverage, line, linspace, mean, noisy, rng};

const LORENTZIAN: f64 = 0.45;
/// The area of a line of height and width 1.
const AREA: f64 = LORENTZIAN * std::f64::consts::FRAC_PI_2 + (1.0 - LORENTZIAN) * 1.064_467;

fn reply(x: &[f64], y: &[f64]) -> DenoiseReply {
    run::<Denoise>(json!({"x": x, "y": y, "include": ["lines"]})).unwrap()
}

fn decompose(x: &[f64], y: &[f64]) -> Decomposition {
    reply(x, y).decomposition.unwrap()
}

/// The background with lines on it, each given by position, height and width.
fn signal(x: &[f64], background: impl Fn(f64) -> f64, lines: &[[f64; 3]]) -> Vec<f64> {
    let lines = |x: f64| {
        lines.iter().map(|&[position, height, fwhm]| height * line(x, position, fwhm, LORENTZIAN)).sum::<f64>()
    };
    x.iter().map(|&x| background(x) + lines(x)).collect()
}

fn holds(estimate: Estimate, truth: f64) -> f64 {
    f64::from((estimate.lower..estimate.upper).contains(&truth))
}

#[test]
fn overlapping_lines_and_their_background_are_found_with_honest_errors() {
    let x = linspace(200.0, 900.0, 2800);
    let background = |x: f64| 60.0 + 30.0 * (x / 150.0).sin();
    let positions = [230.0, 281.0, 284.0, 350.0, 433.0, 490.0, 493.5, 600.0, 688.0, 760.0, 764.0, 850.0];
    let lines: Vec<[f64; 3]> =
        (0..).zip(positions).map(|(k, at)| [at, 250.0 * f64::from(1 + k * 5 % 7), 2.0 + at / 500.0]).collect();
    let (mut hits, mut shares) = (Vec::new(), Vec::new());
    for seed in 0..12 {
        let found = decompose(&x, &counts(&signal(&x, background, &lines), &mut rng(seed)));
        assert_eq!(found.lines.len(), lines.len(), "seed {seed}");
        for (found, &[position, height, fwhm]) in found.lines.iter().zip(&lines) {
            assert!(found.position.sd < 0.05 * fwhm && found.area.sd < 0.1 * found.area.mean);
            let truths = [
                (found.position, position),
                (found.height, height),
                (found.fwhm, fwhm),
                (found.area, AREA * height * fwhm),
            ];
            hits.push(truths.map(|(estimate, truth)| holds(estimate, truth)));
        }
        shares.push(coverage(&found.background, &signal(&x, background, &[])));
    }
    for estimate in 0..4 {
        assert!(mean(hits.iter().map(|hit| hit[estimate])) > 0.87, "estimate {estimate}");
    }
    assert!(mean(shares.clone()) > 0.82, "{shares:?}");
}

#[test]
fn a_doublet_of_copper_or_molybdenum_is_one_line() {
    let x = linspace(10.0, 70.0, 4000);
    let lines: Vec<[f64; 3]> = (0..9).map(|k| [14.0 + 6.3 * f64::from(k), 900.0 - 70.0 * f64::from(k), 0.11]).collect();
    for ratio in [1.0, 1.544_43 / 1.540_59, 0.713_59 / 0.709_30] {
        let twin = |&[position, height, fwhm]: &[f64; 3]| {
            [2.0 * (ratio * (position / 2.0).to_radians().sin()).asin().to_degrees(), height / 2.0, fwhm]
        };
        let both: Vec<[f64; 3]> = lines.iter().copied().chain(lines.iter().map(twin)).collect();
        let found = decompose(&x, &counts(&signal(&x, |_| 35.0, &both), &mut rng(1)));
        assert_eq!((found.line_shape.unwrap().twin, found.lines.len()), (ratio > 1.0, lines.len()), "{ratio}");
        for (found, [position, height, fwhm]) in found.lines.iter().zip(&lines) {
            assert!((found.position.mean - position).abs() < 0.08 * fwhm, "{ratio}: {found:?}");
            assert!((found.area.mean / (1.5 * AREA * height * fwhm) - 1.0).abs() < 0.1, "{ratio}: {found:?}");
        }
    }
}

#[test]
fn a_single_line_or_dip_is_enough() {
    let x = linspace(-1.0, 1.0, 121);
    for height in [8.0, -8.0] {
        let found = decompose(&x, &noisy(&signal(&x, |x| x - 3.0, &[[0.13, height, 0.15]]), 0.1, &mut rng(2)));
        let [line] = &found.lines[..] else { panic!("{:?}", found.lines) };
        assert!(
            (line.position.mean - 0.13).abs() < 0.004 && (line.height.mean / height - 1.0).abs() < 0.04,
            "{line:?}"
        );
    }
}

#[test]
fn noise_has_no_lines_and_is_all_background() {
    let x = linspace(0.0, 1.0, 1000);
    for seed in 0..6 {
        let reply = reply(&x, &counts(&signal(&x, |x| 80.0 - 50.0 * x, &[]), &mut rng(seed)));
        let found = reply.decomposition.unwrap();
        assert!(found.lines.is_empty() && found.line_shape.is_none());
        assert!(found.background.mean.iter().zip(reply.curve.mean.iter()).all(|(a, b)| (a / b - 1.0).abs() < 1e-9));
    }
}

#[test]
fn a_bright_line_does_not_hide_a_weak_one_in_a_dark_stretch() {
    let x = linspace(0.0, 2000.0, 2001);
    let lines = [(300.0, 2e5), (420.0, 6e4), (1500.0, 40.0)];
    let truth: Vec<f64> = x
        .iter()
        .map(|&x| 3.0 + lines.iter().map(|&(at, height)| height * line(x, at, 14.0, 0.0)).sum::<f64>())
        .collect();
    let found = decompose(&x, &counts(&truth, &mut rng(6))).lines;
    assert!(found.iter().any(|line| (line.position.mean - 1500.0).abs() < 2.0), "{found:?}");
}

#[test]
fn wings_that_the_background_takes_widen_the_area() {
    let x = linspace(20.0, 60.0, 1601);
    let sharp = |x: f64| [25.0, 33.0, 52.0].iter().map(|&at| 1500.0 * line(x, at, 0.2, 0.0)).sum::<f64>();
    let truth: Vec<f64> = x.iter().map(|&x| 100.0 + sharp(x) + 800.0 * line(x, 41.0, 1.2, 1.0)).collect();
    for seed in 0..6 {
        let reply = reply(&x, &counts(&truth, &mut rng(seed)));
        let is_warned = reply.record.warnings.iter().any(|warning| warning.code == Caveat::LinesFitPoorly);
        let lines = reply.decomposition.unwrap().lines;
        let broad: Vec<_> = lines.iter().filter(|line| (line.position.mean - 41.0).abs() < 3.0).collect();
        let is_near = |line: &&LineEstimates| (line.area.mean - 1508.0).abs() < 3.0 * line.area.sd;
        assert!(is_warned || broad.iter().all(is_near), "seed {seed}: {broad:?}");
    }
}

#[test]
fn counts_never_get_a_negative_background() {
    let x = linspace(0.0, 100.0, 1500);
    let truth: Vec<f64> =
        x.iter().map(|&x| [20.0, 24.0, 55.0, 80.0].iter().map(|&at| 4000.0 * line(x, at, 2.0, 0.0)).sum()).collect();
    let found = decompose(&x, &counts(&truth, &mut rng(3)));
    assert_eq!(found.lines.len(), 4);
    assert!(
        found.background.lower.iter().all(|&lower| lower >= 0.0)
            && found.background.mean.iter().all(|&mean| mean < 10.0)
    );
}

#[test]
fn a_scan_that_is_not_made_of_lines_says_so_and_keeps_its_curve() {
    let x = linspace(0.0, 40.0, 2000);
    let truth: Vec<f64> = x.iter().map(|&x| 20.0 + if x > 6.0 { 5e4 * ((6.0 - x) / 7.0).exp() } else { 0.0 }).collect();
    let y = counts(&truth, &mut rng(4));
    let reply = reply(&x, &y);
    assert!(reply.record.warnings.iter().any(|warning| warning.code == Caveat::LinesFitPoorly));
    assert_eq!(reply.curve.mean, run::<Denoise>(json!({"x": x, "y": y})).unwrap().curve.mean);
}

#[test]
fn a_lone_lines_width_has_an_honest_error() {
    let x = linspace(0.0, 300.0, 301);
    let truth = signal(&x, |_| 20.0, &[[150.3, 500.0, 10.0]]);
    let hits = (0..100).map(|seed| holds(decompose(&x, &counts(&truth, &mut rng(seed))).lines[0].fwhm, 10.0));
    assert!(mean(hits) > 0.88);
}

#[test]
fn a_shoulder_and_a_line_on_a_steep_slope_are_found_without_a_top() {
    let x = linspace(0.0, 400.0, 401);
    let shoulder = signal(&x, |_| 20.0, &[[200.0, 1000.0, 10.0], [209.0, 500.0, 10.0]]);
    let on_slope = signal(&x, |x| 100.0 + 5000.0 * (-x / 40.0).exp(), &[[60.0, 350.0, 6.0]]);
    for (truth, position) in [(shoulder, 209.0), (on_slope, 60.0)] {
        let is_found = |seed: &u64| {
            let lines = decompose(&x, &counts(&truth, &mut rng(*seed))).lines;
            lines.iter().any(|line| (line.position.mean - position).abs() < 2.0)
        };
        assert!((0..10).filter(is_found).count() >= 8, "at {position}");
    }
}

#[test]
fn a_line_whose_top_is_masked_has_errors_to_match() {
    let x = linspace(0.0, 400.0, 401);
    let y = counts(&signal(&x, |_| 20.0, &[[200.0, 5000.0, 5.0]]), &mut rng(5));
    let reply = run::<Denoise>(json!({"x": x, "y": y, "exclude": [[196, 204]], "include": ["lines"]})).unwrap();
    let lines = reply.decomposition.unwrap().lines;
    assert!(lines.iter().any(|line| holds(line.height, 5000.0) > 0.0), "{lines:?}");
}
