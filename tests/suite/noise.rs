//! Which rows are used, and the noise that is found in them.

use proptest::prelude::*;
use quietbeam::analysis::denoise::Denoise;
use quietbeam::noise::{Model, NoiseOptions, Observed, Spikes};
use quietbeam::random;
use quietbeam::scan::{Reason, Rows, Scan};
use quietbeam::warning::Caveat;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::job;
use crate::support::signals::{counts, line, linspace, mean, noisy, rms, rng};

const ROWS: usize = 1200;

fn truth() -> Vec<f64> {
    let level = |x: f64| 40.0 + x + 300.0 * line(x, 12.0, 1.5, 0.3) + 90.0 * line(x, 29.0, 6.0, 0.0);
    linspace(0.0, 40.0, ROWS).into_iter().map(level).collect()
}

fn scan(y: Vec<f64>) -> Scan {
    Scan { x: (0..y.len()).map(|row| row as f64).collect(), y: y.into(), ..Scan::default() }
}

fn with_sigma(y: Vec<f64>, sigma: Vec<f64>) -> Scan {
    Scan { sigma: Some(sigma.into()), ..scan(y) }
}

fn observe(scan: &Scan) -> Observed {
    Observed::new(scan, &NoiseOptions::default()).unwrap()
}

fn caveats(observed: &Observed) -> Vec<Caveat> {
    observed.warnings.iter().map(|warning| warning.code).collect()
}

fn excluded(observed: &Observed) -> Vec<(Reason, Vec<usize>)> {
    observed.excluded.0.clone().into_iter().collect()
}

fn each(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().map(|&value| f(value)).collect()
}

/// The truth plus Gaussian noise with an sd for each row.
fn scattered(sd: &[f64], seed: u64) -> Vec<f64> {
    let normals = random::normals(&mut rng(seed), ROWS);
    truth().iter().zip(sd).zip(normals).map(|((truth, sd), normal)| truth + sd * normal).collect()
}

/// The rms of ln(sd found / true sd).
fn misjudgement(scan: &Scan, observed: &Observed, sd: &[f64]) -> f64 {
    rms(observed.row_sd(scan, &truth()).iter().zip(sd).map(|(found, sd)| (found / sd).ln()))
}

/// The share of `rows` in which the default band holds the truth, over several scans.
fn coverage(truth: &[f64], rows: std::ops::Range<usize>, request: impl Fn(u64) -> Value) -> f64 {
    mean((0..6).flat_map(|seed| {
        let curve = job::run::<Denoise>(request(seed)).unwrap().curve;
        rows.clone().map(move |row| f64::from((curve.lower[row]..=curve.upper[row]).contains(&truth[row])))
    }))
}

#[test]
fn each_unusable_row_is_listed_under_its_first_reason() {
    let mut scan = with_sigma(noisy(&truth(), 2.0, &mut rng(1)), vec![2.0; ROWS]);
    (scan.y[3], scan.y[4], scan.x[5]) = (f64::NAN, f64::INFINITY, f64::NAN);
    scan.mask = Some((0..ROWS).map(|row| row == 3).collect());
    scan.sigma.as_mut().unwrap()[6] = 0.0;
    scan.exposure = Some((0..ROWS).map(|row| f64::from(row != 7)).collect());
    scan.y[500..520].fill(-999.0);
    scan.x[1100..].fill(0.0);
    scan.y[1100..].fill(0.0);
    let expected = [
        (Reason::Masked, vec![3]),
        (Reason::Missing, vec![4, 5]),
        (Reason::NoUncertainty, vec![6]),
        (Reason::NoExposure, vec![7]),
        (Reason::Padding, (1100..ROWS).collect()),
        (Reason::EmptyBin, (500..520).collect()),
    ];
    let observed = observe(&scan);
    assert_eq!(excluded(&observed), expected);
    assert_eq!(observed.series.x.len(), ROWS - 125);
    assert_eq!(observed.row_sd(&scan, &truth()).iter().filter(|sd| sd.is_nan()).count(), 125);
    assert_eq!(Rows::usable(&scan).unwrap().iter().count(), ROWS - 105);
}

#[test]
fn padding_is_told_from_repeats_that_tie() {
    let padding = |x: &[f64], y: &[f64]| {
        let rows = Rows::screen(&Scan { x: x.to_vec().into(), ..scan(y.to_vec()) });
        rows.excluded.0.get(&Reason::Padding).cloned().unwrap_or_default()
    };
    assert_eq!(padding(&[1., 2., 3., 3., 3.], &[5., 7., 4., 4., 4.]), [3, 4]);
    assert_eq!(padding(&[1., 2., 3., 0.], &[5., 7., 4., 0.]), [3]);
    assert!(padding(&[3., 2., 1., 0.], &[5., 7., 4., 0.]).is_empty());
    assert!(padding(&[1., 1., 1., 2., 2., 2., 3., 3., 3.], &[0., 0., 1., 1., 0., 0., 1., 1., 1.]).is_empty());
}

#[test]
fn rows_at_one_x_merge_into_their_weighted_mean() {
    let scan = Scan { x: vec![2.0, 1.0, 2.0].into(), ..with_sigma(vec![10.5, 7.5, 15.5], vec![1.0, 0.5, 2.0]) };
    let observed = observe(&scan);
    assert_eq!((&observed.series.x, &observed.series.y), (&vec![1.0, 2.0], &vec![7.5, 11.5]));
    assert_eq!(observed.noise.weight, [4.0, 1.25]);
    assert!(observed.row_sd(&scan, &[0.0; 3]).iter().zip([1.0, 0.5, 2.0]).all(|(sd, told)| (sd - told).abs() < 1e-12));
}

#[test]
fn a_steep_saturated_top_is_data_and_a_filler_is_not() {
    for (top, is_filler) in [(10.0, false), (65535.0, false), (9999.0, true), (1e30, true)] {
        let mut y = noisy(&[0.5; 200], 0.03, &mut rng(3));
        y[90..97].fill(top);
        let expected = Vec::from_iter(is_filler.then(|| (Reason::EmptyBin, (90..97).collect())));
        assert_eq!(excluded(&observe(&scan(y))), expected, "{top}");
    }
}

#[test]
fn counts_are_recognised_however_they_are_scaled() {
    let few = counts(&each(&truth(), |level| level / 30.0), &mut rng(2));
    let scans = [
        (scan(few.clone()), 1.0),
        (with_sigma(few.clone(), each(&few, |count| (count + 1.0).sqrt())), 1.0),
        (Scan { gain: Some(vec![0.37; ROWS].into()), ..scan(each(&few, |count| 0.37 * count)) }, 0.37),
        (with_sigma(each(&few, |count| 0.37 * count), each(&few, |count| 0.37 * count.sqrt())), 0.37),
    ];
    for (scan, gain) in scans {
        let observed = observe(&scan);
        assert_eq!(observed.noise.summary.model, Model::Poisson);
        assert!(observed.noise.weight.iter().all(|weight| (weight * gain - 1.0).abs() < 1e-9));
        assert!(observed.warnings.is_empty() && observed.excluded.0.is_empty());
    }
}

/// A peak near the middle of a short scan. Its width is a share of the scan's.
fn short_peak(rows: usize, base: f64, height: f64, width: f64) -> Vec<f64> {
    each(&linspace(0.0, 1.0, rows), |x| base + height * line(x, 0.53, width, 0.0))
}

/// The share of 100 scans that are taken for plain counts.
fn taken_for_counts(draw: impl Fn(u64) -> Vec<f64>) -> f64 {
    mean((0..100).map(|seed| {
        let summary = observe(&scan(draw(seed))).noise.summary;
        f64::from(summary.model == Model::Poisson && summary.scale == 1.0)
    }))
}

#[test]
fn short_scans_of_whole_numbers_must_scatter_as_counts_do() {
    let digitised = |truth: Vec<f64>, sd| taken_for_counts(|seed| each(&noisy(&truth, sd, &mut rng(seed)), f64::round));
    let amplified =
        |truth: Vec<f64>| taken_for_counts(|seed| each(&counts(&truth, &mut rng(seed)), |y| (97.3 * y).round()));
    let shares = [
        digitised(short_peak(9, 30000.0, 0.0, 0.25), 5.0),
        digitised(short_peak(21, 30000.0, 300.0, 0.25), 5.0),
        digitised(short_peak(21, 5000.0, 0.0, 0.25), 700.0),
        digitised(short_peak(41, 5000.0, 0.0, 0.25), 170.0),
        amplified(short_peak(21, 50.0, 500.0, 0.25)),
        amplified(short_peak(41, 8.0, 1000.0, 0.15)),
    ];
    assert!(shares.iter().all(|&share| share < 0.3), "{shares:?}");
}

#[test]
fn short_scans_of_true_counts_stay_poisson() {
    for rows in [8, 11, 15, 21] {
        for (base, height) in [(0.3, 20.0), (100.0, 0.0), (5.0, 1e4), (1e4, 1e6), (1e5, -9e4)] {
            for width in [0.05, 0.15, 0.4] {
                let truth = short_peak(rows, base, height, width);
                let share = taken_for_counts(|seed| counts(&truth, &mut rng(seed)));
                assert!(share > 0.96, "{rows} rows, {base} + {height}, width {width}: {share}");
            }
        }
    }
}

#[test]
fn a_common_factor_is_the_gain() {
    let observed = observe(&scan(each(&counts(&short_peak(21, 2.0, 1000.0, 0.15), &mut rng(12)), |y| 30.0 * y)));
    assert_eq!((observed.noise.summary.model, observed.noise.weight), (Model::Poisson, vec![1.0 / 30.0; 21]));
}

#[test]
fn few_counts_per_second_are_counts() {
    for truth in [short_peak(300, 0.0, 100.0, 0.03), short_peak(300, 0.05, 0.0, 0.03)] {
        let printed = each(&counts(&truth, &mut rng(11)), |count| (count / 3.0 * 1e3).round() / 1e3);
        let observed = observe(&scan(printed));
        assert_eq!((observed.noise.summary.model, excluded(&observed)), (Model::Poisson, vec![]));
        assert!(observed.noise.weight.iter().all(|weight| (weight - 3.0).abs() < 0.01));
    }
    let edge = scan((0..100).map(|row| if row < 50 { 0.0 } else { 2.5 }).collect());
    assert_eq!(observe(&edge).noise.summary.model, Model::Gaussian);
}

#[test]
fn with_no_sigma_the_noise_follows_the_level_and_the_position() {
    let growing = (0..ROWS).map(|row| 0.3 * (row as f64 / 400.0).exp()).collect();
    let laws = [vec![2.5; ROWS], each(&truth(), |y| 0.4 * y.sqrt()), each(&truth(), |y| 0.04 * y), growing];
    for (seed, sd) in laws.iter().enumerate() {
        let scan = scan(scattered(sd, seed as u64));
        let error = misjudgement(&scan, &observe(&scan), sd);
        assert!(error < 0.25, "law {seed}: {error}");
    }
}

#[test]
fn an_uneven_grid_adds_no_noise_to_a_steep_signal() {
    let mut stream = rng(3);
    let x: Vec<f64> = (0..ROWS).map(|_| stream.random_range(0.0..100.0)).collect();
    let y = noisy(&each(&x, |x| 50.0 * x * x), 0.1, &mut stream);
    let scale = observe(&Scan { x: x.into(), ..scan(y) }).noise.summary.scale;
    assert!((0.085..0.115).contains(&scale), "{scale}");
}

#[test]
fn sigma_stands_unless_it_is_clearly_off() {
    let y = scattered(&[2.0; ROWS], 4);
    for (told, scale, warnings) in [(2.0, 1.0, 0), (0.2, 10.0, 1), (10.0, 0.2, 1)] {
        let observed = observe(&with_sigma(y.clone(), vec![told; ROWS]));
        assert!((observed.noise.summary.scale / scale - 1.0).abs() < 0.1);
        assert_eq!(caveats(&observed), vec![Caveat::NoiseRescaled; warnings]);
    }
    let unfilled = observe(&with_sigma(y, vec![0.0; ROWS]));
    assert_eq!((caveats(&unfilled), unfilled.series.x.len()), (vec![Caveat::SigmaIgnored], ROWS));
}

#[test]
fn a_jittery_sigma_is_steadied_unless_the_scale_is_fixed() {
    let jitter = random::normals(&mut rng(5), ROWS);
    let scan = with_sigma(scattered(&[2.0; ROWS], 6), each(&jitter, |normal| 1.8 * (0.35 * normal).exp()));
    assert!(misjudgement(&scan, &observe(&scan), &[2.0; ROWS]) < 0.2);
    let fixed = Observed::new(&scan, &NoiseOptions { scale: Some(3.0), ..Default::default() }).unwrap();
    assert!(misjudgement(&scan, &fixed, &each(scan.sigma.as_ref().unwrap(), |sigma| 3.0 * sigma)) < 1e-12);
}

#[test]
fn shared_noise_is_found_or_taken_as_given() {
    let white = random::normals(&mut rng(7), ROWS + 1);
    let shared = white.array_windows().map(|[a, b]| 2.0 * (0.9 * a + 0.436 * b));
    let scan = scan(truth().iter().zip(shared).map(|(truth, noise)| truth + noise).collect());
    let found = observe(&scan);
    assert_eq!(caveats(&found), [Caveat::NoiseCorrelated]);
    assert!((found.noise.summary.correlation[0] - 0.39).abs() < 0.1);
    let given = Observed::new(&scan, &NoiseOptions { correlation: Some(vec![0.39]), ..Default::default() }).unwrap();
    assert_eq!((given.noise.long_run(), given.warnings.len()), (1.78, 0));
    for observed in [found, given] {
        assert!(misjudgement(&scan, &observed, &[2.0; ROWS]) < 0.15);
    }
}

#[test]
fn fast_fringes_are_not_noise() {
    let fringes: Vec<f64> = (0..ROWS).map(|row| 60.0 * (row as f64 * std::f64::consts::TAU / 3.0).sin()).collect();
    let scale = observe(&scan(noisy(&fringes, 1.0, &mut rng(8)))).noise.summary.scale;
    assert!((0.8..1.2).contains(&scale), "{scale}");
}

#[test]
fn crowded_sharp_peaks_are_not_noise() {
    let highest_sd = |seed| {
        let mut stream = rng(seed);
        let lines = [(); 12].map(|()| (stream.random_range(0.0..220.0), stream.random_range(30.0..200.0)));
        let level =
            |row| 5.0 + lines.iter().map(|(at, height)| height * line(f64::from(row), *at, 1.8, 0.2)).sum::<f64>();
        let truth: Vec<f64> = (0..220).map(level).collect();
        let scan = scan(noisy(&truth, 1.0, &mut stream));
        observe(&scan).row_sd(&scan, &truth).into_iter().fold(0.0, f64::max)
    };
    let nearly_right = mean((0..40).map(|seed| f64::from(highest_sd(seed) < 2.0)));
    assert!(nearly_right > 0.65, "{nearly_right}");
}

#[test]
fn spikes_are_reported_or_removed_and_narrow_peaks_are_neither() {
    let mut y = scattered(&[2.0; ROWS], 9);
    for row in [0, 200, 700, 701] {
        y[row] += 150.0;
    }
    y.iter_mut().enumerate().for_each(|(row, y)| *y += 200.0 * line(row as f64, 1000.0, 1.8, 0.0));
    let scan = scan(y);
    assert!(caveats(&observe(&scan)).contains(&Caveat::SpikesKept));
    let cleaned = Observed::new(&scan, &NoiseOptions { spikes: Spikes::Remove, ..Default::default() }).unwrap();
    assert_eq!(excluded(&cleaned), [(Reason::Spike, vec![0, 200, 700, 701])]);
}

#[test]
fn the_band_allows_for_clipping_rounding_and_bursts() {
    let peak: Vec<f64> = (0..ROWS).map(|row| 50.0 * line(row as f64, 600.0, 90.0, 0.0)).collect();
    let clipped = |seed| json!({"y": each(&noisy(&peak, 2.0, &mut rng(seed)), |y| y.max(0.0))});
    let rounded = |seed| json!({"y": each(&scattered(&[0.4; ROWS], seed), |y| 8.0 * (y / 8.0).round() + 0.5)});
    let burst: Vec<f64> = (0..ROWS).map(|row| if row < ROWS - 24 { 1.0 } else { 9.0 }).collect();
    let shares = [
        coverage(&peak, 0..ROWS, clipped),
        coverage(&each(&truth(), |y| y + 0.5), 0..ROWS, rounded),
        coverage(&truth(), ROWS - 24..ROWS, |seed| json!({"y": scattered(&burst, seed)})),
    ];
    assert!(shares.iter().all(|&share| share > 0.8), "{shares:?}");
}

#[test]
fn what_the_band_cannot_allow_for_gets_a_warning() {
    let saturated = observe(&scan(each(&scattered(&[2.0; ROWS], 10), |y| y.min(250.0))));
    assert_eq!((caveats(&saturated), excluded(&saturated)), (vec![Caveat::NoiseClipped], vec![]));
    let smooth = scan((0..ROWS).map(|row| (row as f64 / 7.0).sin()).collect());
    assert_eq!(caveats(&observe(&smooth)), [Caveat::NoiseUnresolved]);
}

#[test]
fn refusals_name_the_field() {
    for (request, field) in [
        (json!({"y": []}), "y"),
        (json!({"y": [null, null]}), "y"),
        (json!({"y": [1, 2], "x": [1]}), "x"),
        (json!({"y": [1, -2], "noise": {"model": "poisson"}}), "y"),
        (json!({"y": [1, 2], "gain": 0}), "gain"),
        (json!({"y": [1.5e200, 2.5]}), "y"),
        (json!({"y": [1.5, 2.5], "sigma": 1e-200}), "sigma"),
        (json!({"y": [1, 2], "noise": {"scale": 0}}), "noise.scale"),
        (json!({"y": [1, 2], "noise": {"correlation": [1, 0.5]}}), "noise.correlation"),
        (json!({"y": [1, 2], "noise": {"correlation": [-0.6]}}), "noise.correlation"),
    ] {
        assert_eq!(job::post("denoise", request.clone()).unwrap_err().field.as_deref(), Some(field), "{request}");
    }
}

#[test]
fn the_digest_depends_on_the_numbers_alone() {
    let plain = scan(vec![1.0, f64::NAN, 3.0]);
    let mut labelled = scan(vec![1.0, f64::INFINITY, 3.0]);
    labelled.meta.insert("title".into(), "quartz".into());
    assert_eq!(plain.digest(), labelled.digest());
    let column = Some(vec![1.0; 3].into());
    let (sigma, gain) = (Scan { sigma: column.clone(), ..plain.clone() }, Scan { gain: column, ..plain.clone() });
    assert!(sigma.digest() != gain.digest() && sigma.digest() != plain.digest());
}

/// Scans with ties, flat runs, gaps, and values of very different sizes.
pub fn awkward_scans() -> impl Strategy<Value = Scan> {
    let value = prop_oneof![Just(0.0), (0..4).prop_map(f64::from), -1e3..1e3, (-20.0..20.0).prop_map(f64::exp)];
    let step = prop_oneof![8 => Just(1.0), 1 => Just(0.0), 1 => (-15.0..8.0).prop_map(f64::exp)];
    let runs = prop::collection::vec((step, value, prop_oneof![6 => Just(1), 1 => 1..14_usize]), 1..150);
    (runs, any::<[bool; 3]>()).prop_map(|(runs, [even, whole, told])| {
        let (mut scan, mut x) = (Scan::default(), 0.0);
        for (step, y, length) in runs {
            for _ in 0..length {
                x += if even { 1.0 } else { step };
                scan.x.push(x);
                scan.y.push(if whole { y.abs().round() } else { y });
            }
        }
        Scan { sigma: told.then(|| scan.y.iter().map(|y| 0.1 + 0.1 * y.abs()).collect()), ..scan }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_scan_gets_a_usable_noise(scan in awkward_scans(), lags in prop::option::of(0..40_usize), remove: bool) {
        let spikes = if remove { Spikes::Remove } else { Spikes::Keep };
        let options = NoiseOptions { correlation: lags.map(|lags| vec![0.1; lags]), spikes, ..Default::default() };
        let Observed { series, noise, .. } = Observed::new(&scan, &options).unwrap();
        prop_assert!(series.x.is_sorted_by(|a, b| a < b) && noise.weight.len() == series.x.len());
        prop_assert!(noise.weight.iter().all(|weight| weight.is_finite() && *weight > 0.0));
        prop_assert!(noise.doubt.iter().flatten().all(|doubt| doubt.is_finite() && *doubt >= 0.0));
        prop_assert!(noise.summary.scale.is_finite());
    }
}
