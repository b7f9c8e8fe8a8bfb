//! The repeats job, on scans whose truth is known.

use quietbeam::analysis::Job;
use quietbeam::analysis::denoise::Denoise;
use quietbeam::analysis::repeats::{Repeats, RepeatsReply};
use quietbeam::error::{Code, Result};
use quietbeam::progress::Progress;
use quietbeam::random::Stream;
use quietbeam::request::Fields;
use quietbeam::scan::Scan;
use serde_json::{Value, json};

use crate::support::job::{input, numbers, post, run};
use crate::support::signals::{counts, line, mean, noisy, pattern, rms, rng};

fn repeats(request: Value) -> RepeatsReply {
    run::<Repeats>(request).unwrap()
}

fn counted(truth: &[f64], scans: usize, rng: &mut Stream) -> Vec<Vec<f64>> {
    (0..scans).map(|_| counts(truth, rng)).collect()
}

fn times(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

/// Counts of which each row takes the given share of its noise from the row before.
fn mixed(truth: &[f64], share: impl Fn(usize) -> f64, rng: &mut Stream) -> Vec<f64> {
    let noise: Vec<f64> = counts(truth, rng).iter().zip(truth).map(|(count, truth)| count - truth).collect();
    let row = |i: usize| truth[i] + (1.0 - share(i)) * noise[i] + share(i) * noise[i.saturating_sub(1)];
    (0..truth.len()).map(|i| row(i).round().max(0.0)).collect()
}

/// The rms of the merged scan's error in its own sigmas, over the rows that `chosen` picks by their truth.
fn error_in_sigmas(reply: &RepeatsReply, truth: &[f64], chosen: impl Fn(f64) -> bool) -> f64 {
    let rows = (0..truth.len()).filter(|&row| chosen(truth[row]));
    rms(rows.map(|row| (reply.merged.y[row] - truth[row]) / reply.merged.sigma[row]))
}

fn outliers(reply: &RepeatsReply) -> Vec<usize> {
    (0..reply.scans.len()).filter(|&scan| reply.scans[scan].outlier).collect()
}

#[test]
fn equal_scans_rarely_raise_an_alarm_whatever_their_noise() {
    let rng = &mut rng(1);
    let (mut alarms, mut spikes, mut periods) = (0, 0, 0);
    for (scans, points) in [(2, 600), (3, 40), (5, 1000), (12, 300), (30, 200)].into_iter().cycle().take(20) {
        let truth = pattern(points, 80.0, rng).1;
        let kinds: [&dyn Fn(&mut Stream) -> _; 6] = [
            &|rng| counts(&truth, rng),
            &|rng| counts(&times(&truth, 0.003), rng),
            &|rng| times(&counts(&times(&truth, 0.01), rng), 0.37),
            &|rng| mixed(&truth, |_| 0.5, rng),
            &|rng| noisy(&truth, 3.0, rng),
            &|rng| noisy(&vec![0.0; points], 3.0, rng),
        ];
        for kind in kinds {
            let reply = repeats(json!({"scans": (0..scans).map(|_| kind(rng)).collect::<Vec<_>>()}));
            assert!(reply.merged.y.iter().chain(reply.merged.sigma.iter()).all(|value| value.is_finite()));
            alarms += usize::from(!reply.exchangeable);
            spikes += reply.spikes.len();
            periods += usize::from(reply.noise.period.is_some());
        }
    }
    assert!(alarms <= 4 && spikes <= 4 && periods <= 1, "in 120 sets: {alarms}, {spikes}, {periods}");
}

#[test]
fn bright_scans_are_named_and_sized() {
    let rng = &mut rng(2);
    let truth = pattern(2000, 100.0, rng).1;
    let mut scans = counted(&truth, 20, rng);
    scans[4] = counts(&times(&truth, 1.04), rng);
    scans[11] = counts(&times(&truth, 0.5), rng);
    let reply = repeats(json!({"scans": scans}));
    assert!(!reply.exchangeable && !reply.drifting && reply.shape_difference.is_none(), "{}", reply.summary);
    assert_eq!(outliers(&reply), [4, 11]);
    assert!((reply.scans[4].scale - 1.04).abs() < 4.0 * reply.scans[4].scale_sd && reply.scans[4].mean_rank < 9.0);
    assert!(reply.summary.contains("50% below the median (scan 11)"), "{}", reply.summary);
    assert!((reply.noise.variance_ratio.unwrap() - 1.0).abs() < 0.03);
    assert!((error_in_sigmas(&reply, &truth, |_| true) - 1.0).abs() < 0.06);
}

#[test]
fn a_growing_peak_is_placed_and_widens_the_errors_there() {
    let rng = &mut rng(3);
    let truth = |scan: usize| (0..1500).map(move |row| 200.0 + 15.0 * scan as f64 * line(row.into(), 700.0, 14.0, 0.0));
    let scans: Vec<_> = (0..12).map(|scan| counts(&truth(scan).collect::<Vec<_>>(), rng)).collect();
    let reply = repeats(json!({"scans": scans}));
    assert!(!reply.exchangeable && reply.drifting && reply.spikes.is_empty(), "{}", reply.summary);
    let [difference] = &reply.differences[..] else { panic!("{:?}", reply.differences) };
    assert!((difference.position - 700.0).abs() < 6.0 && (0.4..0.9).contains(&difference.size), "{difference:?}");
    assert!(reply.merged.sigma[700] > 2.0 * reply.merged.sigma[600]);
    assert!(reply.noise.lag1.unwrap().abs() < 0.05);
}

#[test]
fn a_narrow_line_in_one_of_three_scans_is_a_difference() {
    let rng = &mut rng(4);
    let mut scans = counted(&[300.0; 3000], 3, rng);
    (0..3000).for_each(|row| scans[1][row] += (600.0 * line(row as f64, 1000.0, 6.0, 0.0)).round());
    let reply = repeats(json!({"scans": scans}));
    assert!(!reply.exchangeable);
    assert_eq!(reply.differences.iter().map(|difference| difference.scan).collect::<Vec<_>>(), [1]);
}

#[test]
fn shared_noise_and_its_period_are_found() {
    let rng = &mut rng(5);
    let truth = pattern(3000, 150.0, rng).1;
    let share = |row: usize| (1.0 + (std::f64::consts::TAU * row as f64 / 73.0).sin()) / 4.0;
    let reply = repeats(json!({"scans": (0..20).map(|_| mixed(&truth, share, rng)).collect::<Vec<_>>()}));
    assert!((reply.noise.period.unwrap() - 73.0).abs() < 1.0);
    // The shares 1 − s and s leave a variance of 1 − 2s + 2s², and a covariance of s − s².
    assert!((reply.noise.variance_ratio.unwrap() - 0.6875).abs() < 0.03);
    assert!((reply.noise.lag1.unwrap() - 0.26).abs() < 0.04);
    assert!((error_in_sigmas(&reply, &truth, |_| true) - 1.0).abs() < 0.06);
}

#[test]
fn spikes_and_dropouts_leave_the_merged_scan() {
    let rng = &mut rng(6);
    let truth = pattern(1000, 400.0, rng).1;
    for (count, unit) in [(2, 1.0), (3, 0.013), (15, 1.0), (15, 0.013)] {
        let mut scans = counted(&truth, count, rng);
        scans[0][100] += 1e7;
        scans[1][500] += (20.0 * truth[500].sqrt()).round();
        scans[1][800] = 0.0;
        let reply = repeats(json!({"scans": scans.iter().map(|scan| times(scan, unit)).collect::<Vec<_>>()}));
        assert_eq!(reply.spikes, [[0, 100], [1, 500], [1, 800]], "{count} scans");
        assert!((error_in_sigmas(&reply, &times(&truth, unit), |_| true) - 1.0).abs() < 0.1, "{count} scans");
    }
}

#[test]
fn errors_are_true_on_peaks_however_the_noise_is_stated() {
    let rng = &mut rng(7);
    let truth = pattern(6000, 30.0, rng).1;
    let scans: Vec<_> = counted(&truth, 4, rng).iter().map(|scan| times(scan, 0.1)).collect();
    let roots = |factor: f64| -> Vec<Vec<f64>> {
        scans.iter().map(|scan| scan.iter().map(|y| factor * (0.1 * y).sqrt()).collect()).collect()
    };
    for (sigmas, ratio) in [(None, None), (Some(roots(1.0)), Some(1.0)), (Some(roots(5.0)), Some(0.04))] {
        let reply = repeats(json!({"scans": scans, "sigmas": sigmas}));
        assert_eq!(reply.noise.variance_ratio.is_some(), ratio.is_some());
        assert!(reply.noise.variance_ratio.zip(ratio).is_none_or(|(found, ratio)| (found / ratio - 1.0).abs() < 0.05));
        let truth = times(&truth, 0.1);
        assert!((error_in_sigmas(&reply, &truth, |level| level > 10.0) - 1.0).abs() < 0.15);
        assert!((error_in_sigmas(&reply, &truth, |level| level < 10.0) - 1.0).abs() < 0.06);
        // Weights from each value's own sigma would take about one count off every row.
        assert!(mean(reply.merged.y.iter().zip(&truth).map(|(y, truth)| y - truth)).abs() < 0.03);
    }
}

#[test]
fn missing_values_are_filled_by_the_other_scans() {
    let rng = &mut rng(8);
    let truth = pattern(800, 100.0, rng).1;
    let mut scans = counted(&truth, 4, rng);
    scans[0][400..].fill(f64::NAN);
    scans[1..].iter_mut().for_each(|scan| scan[30] = f64::NAN);
    scans.iter_mut().for_each(|scan| scan[50] = f64::NAN);
    let reply = post("repeats", json!({"scans": scans, "x_min": 10, "include": ["ranks"]})).unwrap();
    assert_eq!(reply["exchangeable"], true);
    assert_eq!(reply["excluded"], json!({"masked": (0..10).collect::<Vec<_>>(), "missing": [50]}));
    let [y, sigma] = ["y", "sigma"].map(|column| numbers(&reply["merged"][column]));
    assert!((0..800).all(|row| y[row].is_nan() == (row < 10 || row == 50) && sigma[row].is_nan() == y[row].is_nan()));
    assert!((sigma[30] / y[30].sqrt() - 1.0).abs() < 0.1);
    assert_eq!((&reply["ranks"][0][30], &reply["ranks"][0][500]), (&json!(1.0), &Value::Null));
}

#[test]
fn ties_share_their_rank() {
    let scans = [[5, 1, 2, 3, 4, 5, 6, 7], [5, 2, 1, 4, 3, 6, 5, 8], [3, 3, 3, 3, 3, 3, 3, 4]];
    let ranks = repeats(json!({"scans": scans, "include": ["ranks"]})).ranks.unwrap();
    let row = |row: usize| ranks.iter().map(|ranks| ranks[row]).collect::<Vec<_>>();
    assert_eq!([row(0), row(1), row(3)], [[1.5, 1.5, 3.0], [3.0, 2.0, 1.0], [2.5, 1.0, 2.5]]);
}

/// The reply to three scans that each have columns of their own, as stored ones do.
fn from_datasets(scans: &[Scan; 3]) -> Result<RepeatsReply> {
    let mut fields = Fields::parse(&input("{}", "datasets=0,1,2"))?;
    scans.iter().enumerate().for_each(|(id, scan)| fields.supply(id.to_string(), scan.clone()));
    fields.read_all(Repeats::read)?.run(&Progress::default())
}

#[test]
fn grids_may_run_either_way_and_differ_by_a_tenth_of_a_step() {
    let rng = &mut rng(9);
    let (x, truth) = pattern(300, 100.0, rng);
    let mut scans = [(); 3].map(|()| Scan { x: x.clone().into(), y: counts(&truth, rng).into(), ..Scan::default() });
    scans[2].y[20] += 5000.0;
    let (plain, step) = (from_datasets(&scans).unwrap(), x[1] - x[0]);
    scans[2].x.reverse();
    scans[2].y.reverse();
    scans[1].x.iter_mut().for_each(|x| *x += 0.08 * step);
    let turned = from_datasets(&scans).unwrap();
    assert_eq!((plain.merged.y, plain.merged.sigma), (turned.merged.y, turned.merged.sigma));
    assert_eq!((plain.spikes, turned.spikes), (vec![[2, 20]], vec![[2, 279]]));
    scans[1].x.iter_mut().for_each(|x| *x += 0.08 * step);
    assert!(from_datasets(&scans).unwrap_err().detail.contains("tenth of a step"));
}

#[test]
fn the_order_of_the_rows_changes_nothing() {
    let rng = &mut rng(10);
    let (x, truth) = pattern(500, 100.0, rng);
    let scans: Vec<_> = (0..5).map(|_| mixed(&truth, |_| 0.4, rng)).collect();
    let shuffled = |values: &Vec<f64>| (0..500).map(|row| values[row * 77 % 500]).collect::<Vec<_>>();
    let plain = repeats(json!({"x": x, "scans": scans, "seed": 1}));
    let other = repeats(json!({"x": shuffled(&x), "scans": scans.iter().map(shuffled).collect::<Vec<_>>(), "seed": 1}));
    assert_eq!((plain.p_value, plain.noise.lag1), (other.p_value, other.noise.lag1));
    assert_eq!(shuffled(&plain.merged.sigma), other.merged.sigma.0);
}

#[test]
fn unequal_exposures_are_no_difference() {
    let rng = &mut rng(11);
    let (x, truth) = pattern(4000, 2.0, rng);
    let scans = [1.0, 1.02, 6.0].map(|exposure| {
        let (y, exposure) = (counts(&times(&truth, exposure), rng).into(), Some(vec![exposure; 4000].into()));
        Scan { x: x.clone().into(), y, exposure, ..Scan::default() }
    });
    let reply = from_datasets(&scans).unwrap();
    assert!(reply.exchangeable, "{}", reply.summary);
    assert!((error_in_sigmas(&reply, &truth, |level| level > 2.0) - 1.0).abs() < 0.1);
}

#[test]
fn the_merged_scan_is_ready_to_denoise() {
    let rng = &mut rng(12);
    let (x, truth) = pattern(2000, 3.0, rng);
    let merged = repeats(json!({"x": x, "scans": counted(&truth, 6, rng)})).merged;
    let reply = run::<Denoise>(serde_json::to_value(merged).unwrap()).unwrap();
    let covered =
        (0..2000).map(|row| f64::from((reply.curve.lower[row]..reply.curve.upper[row]).contains(&truth[row])));
    assert!(mean(covered) > 0.88 && reply.record.warnings.is_empty(), "{:?}", reply.record.warnings);
}

#[test]
fn the_holdout_follows_a_drifting_flux() {
    let rng = &mut rng(13);
    let truth = pattern(3000, 100.0, rng).1;
    let flux = |row: usize| 0.8 + 0.2 * row as f64 / 3000.0;
    let early: Vec<f64> = truth.iter().enumerate().map(|(row, truth)| truth * flux(row)).collect();
    let mut scans = [counted(&early, 3, rng), counted(&truth, 27, rng)].concat();
    scans[0][100..200].fill(f64::NAN);
    let holdout = repeats(json!({"scans": scans, "holdout": 3})).holdout.unwrap();
    assert!(rms((0..3000).map(|row| holdout.phi[row] / (flux(row) / 9.0).sqrt() - 1.0)) < 0.004);
    assert!((0.21..0.27).contains(&holdout.msr) && (0.02..0.06).contains(&holdout.msr_reference));
    assert!((mean((100..200).map(|row| holdout.mean[row] / early[row])) - 3.0).abs() < 0.1);
}

#[test]
fn flat_and_dark_scans_get_a_finite_report() {
    let rng = &mut rng(14);
    let dark = [counted(&[50.0; 100], 3, rng), vec![vec![0.0; 100]]].concat();
    for scans in [vec![vec![0.0; 100]; 3], vec![vec![2.5; 100]; 2], dark] {
        let reply = repeats(json!({"scans": scans}));
        assert!(reply.merged.y.iter().chain(reply.merged.sigma.iter()).all(|value| value.is_finite()));
        assert!(reply.p_value.is_finite() && !reply.summary.contains("NaN"), "{}", reply.summary);
        assert_eq!(reply.exchangeable, scans.len() < 4);
    }
}

#[test]
fn what_cannot_be_compared_is_refused_by_name() {
    let rng = &mut rng(15);
    let [a, b] = [0, 1].map(|_| counts(&[500.0; 60], rng));
    for (request, cause) in [
        (json!({"scans": [a]}), "two scans"),
        (json!({"scans": [a, b[..50]]}), "50"),
        (json!({"scans": [a[..5], b[..5]]}), "only 5 rows"),
        (json!({"scans": [a, b, a]}), "scan 2 is an exact copy of scan 0"),
        (json!({"scans": [a, b, vec![Value::Null; 60]]}), "scan 2"),
        (json!({"scans": [a, b], "holdout": 2}), "from 1 to 1"),
        (json!({"scans": [times(&a, 0.31), times(&b, 0.31)], "holdout": 1}), "needs counts"),
    ] {
        let error = run::<Repeats>(request).unwrap_err();
        assert!(error.code == Code::InvalidValue && error.detail.contains(cause), "{error:?}");
    }
}
