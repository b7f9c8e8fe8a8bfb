//! The two solvers against the textbook formulas and finite differences.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use quietbeam::fit::kernel::{Route, Solved, Stop, maximise};
use quietbeam::linalg::dense::{Cholesky, Root};
use quietbeam::posterior::Solver;

use quietbeam::prior::covariance::{Component, Covariance, Grid, Model, Placement, Sites};
use quietbeam::progress::Progress;
use quietbeam::random::normals;
use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, white};
use crate::support::signals::{linspace, rms, rng};

const SOLVERS: [Solver; 2] = [Solver::Dense, Solver::Sparse];

/// A model of scattered rows, and how many of its parameters are free.
fn model(signal: &Value, noise: &Value, rows: usize) -> (Model, usize) {
    let ((mut x, y), mut free) = (kernels::scattered(rows, 1), Vec::new());
    x.sort_by(f64::total_cmp);
    let mut part = |spec: &Value| {
        let mut covariance: Covariance = serde_json::from_value(spec.clone()).unwrap();
        Component::on_scan(covariance.resolve("signal", rows, &mut free).unwrap())
    };
    let (components, noise) = (vec![part(signal)], part(noise));
    (Model { sites: Sites::in_order(&x), residual: y.into(), components, noise }, free.len())
}

fn solve(model: &Model, solver: Solver) -> Solved {
    Solved::new(model.clone(), solver, &Progress::default()).unwrap()
}

fn cases() -> impl Iterator<Item = (Value, Solver)> {
    let dense = kernels::all().into_iter().map(|kernel| (kernel, Solver::Dense));
    dense.chain(kernels::linear().into_iter().map(|kernel| (kernel, Solver::Sparse)))
}

#[test]
fn both_solvers_give_the_textbook_posterior() {
    const ROWS: usize = 130;
    let noise = json!({"kind": "sum", "of": [white(0.04), matern(0.5, 0.1, 0.3)]});
    for (signal, solver) in cases() {
        let (model, _) = model(&signal, &noise, ROWS);
        let mut at = [linspace(-2.0, 14.0, 25), model.sites.x[..3].to_vec()].concat();
        at.sort_by(f64::total_cmp);
        let joint = kernels::matrix(&signal, &[&model.sites.x[..], &at].concat());
        let total = joint.view((0, 0), (ROWS, ROWS)) + kernels::matrix(&noise, &model.sites.x);
        let (factor, cross) = (total.cholesky().unwrap(), joint.view((0, ROWS), (ROWS, at.len())));
        let (y, gain) = (DVector::from_column_slice(&model.residual), factor.solve(&cross).transpose());
        let covariance = joint.view((ROWS, ROWS), (at.len(), at.len())) - &gain * cross;
        let evidence = -(y.dot(&factor.solve(&y)) + factor.ln_determinant() + ROWS as f64 * TAU.ln()) / 2.0;

        let (solved, what) = (solve(&model, solver), format!("{solver:?} {signal}"));
        let posterior = solved.signal(&at).unwrap();
        assert_close(&[solved.log_evidence()], &[evidence], 1e-4, &what);
        assert_close(&posterior.centre, (gain * y).as_slice(), 1e-5, &what);
        assert_close(&posterior.spread, covariance.diagonal().map(f64::sqrt).as_slice(), 1e-6, &what);
        assert_close(
            posterior.covariance(&Progress::default()).unwrap().as_slice(),
            covariance.as_slice(),
            1e-6,
            &what,
        );
    }
}

#[test]
fn draws_have_the_posterior_covariance() {
    const DRAWS: u64 = 1500;
    let (at, progress) = (linspace(1.0, 12.0, 12), Progress::default());
    for (signal, solver) in cases() {
        let solved = solve(&model(&signal, &white(0.3), 20).0, solver);
        let posterior = solved.signal(&at).unwrap();
        let draws = posterior.scatter.draws(3, 0..DRAWS, &progress).unwrap();
        let draws = DMatrix::from_iterator(at.len(), draws.len(), draws.into_iter().flatten());
        let error = &draws * draws.transpose() / DRAWS as f64 - posterior.covariance(&progress).unwrap();
        let scores = error.map_with_location(|i, j, error| error / (posterior.spread[i] * posterior.spread[j] + 1e-12));
        assert!(scores.amax() < 0.15 && rms(scores.iter().copied()) < 0.07, "{solver:?} {signal}");
    }
}

#[test]
fn slopes_match_differences_of_the_posterior() {
    const STEP: f64 = 1e-5;
    let long_tailed = [
        json!({"kind": "cauchy", "amplitude": 1, "length_scale": 1.2, "power": 2, "decay": 0.7}),
        json!({"kind": "powered_exponential", "amplitude": 1, "length_scale": 1.2, "power": 2}),
    ];
    let linear = kernels::smooth_and_linear().into_iter().flat_map(|kernel| SOLVERS.map(|s| (kernel.clone(), s)));
    for (signal, solver) in linear.chain(long_tailed.map(|kernel| (kernel, Solver::Dense))) {
        let solved = solve(&model(&signal, &white(0.1), 60).0, solver);
        for x in [2.6, 4.4, 6.2] {
            let (pair, slope) = (solved.signal(&[x - STEP, x + STEP]).unwrap(), solved.slope(&[x]).unwrap());
            let c = pair.covariance(&Progress::default()).unwrap();
            let sd = (c[(0, 0)] + c[(1, 1)] - 2.0 * c[(0, 1)]).abs().sqrt() / (2.0 * STEP);
            let wanted = [(pair.centre[1] - pair.centre[0]) / (2.0 * STEP), sd];
            assert_close(
                &[slope.centre[0], slope.spread[0]],
                &wanted,
                1e-2 * (sd + 0.5),
                format!("{solver:?} {signal}"),
            );
        }
    }
}

#[track_caller]
fn assert_gradient(model: &Model, count: usize, solver: Solver) {
    let (route, progress) = (Route::choose(model, solver).unwrap(), Progress::default());
    let values = linspace(0.4, 1.3, count);
    let (_, gradient) = route.evidence_and_gradient(&model.with(&values), count, &progress).unwrap();
    let difference = |slot: usize| {
        let [below, above] = [-1e-4_f64, 1e-4].map(|step| {
            let mut moved = values.clone();
            moved[slot] *= step.exp();
            route.evidence(&model.with(&moved), &progress).unwrap()
        });
        (above - below) / 2e-4
    };
    let wanted: Vec<f64> = (0..count).map(difference).collect();
    assert_close(&gradient, &wanted, 1e-4 * rms(wanted.clone()), format!("{solver:?}"));
}

#[test]
fn gradients_match_differences_of_the_evidence() {
    let kind = |kind: &str| json!({"kind": kind});
    let rough = [0.5, 1.5, 2.5].map(|nu| json!({"kind": "matern", "nu": nu}));
    let window = json!({"kind": "localized", "from": 2, "to": 7, "of": {"kind": "sum", "of": rough}});
    let linear = json!({"kind": "sum", "of": [kind("squared_exponential"), window, kind("cosine"), kind("diagonal")]});
    let noise = json!({"kind": "sum", "of": [kind("diagonal"), rough[0]]});
    let (linear, count) = model(&linear, &noise, 90);
    SOLVERS.into_iter().for_each(|solver| assert_gradient(&linear, count, solver));

    let long_tailed = json!({"kind": "sum", "of": [kind("cauchy"), kind("powered_exponential")]});
    let (mut placed, count) = model(&long_tailed, &noise, 90);
    assert_gradient(&placed, count, Solver::Dense);
    let placements = [(-5, 1.0), (20, -0.6), (70, 2.0)].map(|(offset, weight)| Placement { offset, weight });
    placed.components[0].grid = Some(Grid { size: 40, placements: placements.into() });
    assert_gradient(&placed, count, Solver::Dense);
}

#[test]
fn dense_factors_span_several_blocks() {
    const SIZE: usize = 450;
    let (progress, a) = (Progress::default(), DMatrix::from_vec(SIZE, 150, normals(&mut rng(1), SIZE * 150)));
    let singular = &a * a.transpose();
    assert!(Cholesky::new(singular.clone(), 1e-13, &progress).unwrap().is_none());
    let root = Root::new(singular.clone(), 1e-13, &progress).unwrap();
    let columns = DMatrix::from_vec(SIZE, 150, root.times(&DMatrix::identity(root.rank(), root.rank())).concat());
    assert!((&columns * columns.transpose() - &singular).amax() < 1e-10);

    let definite = singular + DMatrix::identity(SIZE, SIZE);
    let factor = Cholesky::new(definite.clone(), 1e-13, &progress).unwrap().unwrap();
    let (diagonal, inverse) = (factor.inverse_diagonal(&progress).unwrap(), factor.into_inverse(&progress).unwrap());
    assert_close(&diagonal, inverse.diagonal().as_slice(), 1e-12, "diagonal");
    assert!((inverse * &definite).is_identity(1e-9));

    progress.cancel();
    assert!(Cholesky::new(definite, 0.0, &progress).is_err());
}

#[test]
fn the_optimiser_follows_a_curved_valley_to_its_bound() {
    let valley = |p: &[f64]| {
        let (along, across) = (1.0 - p[0], p[1] - p[0] * p[0]);
        Ok((-along * along - 100.0 * across * across, vec![2.0 * along + 400.0 * p[0] * across, -200.0 * across]))
    };
    let stop = Stop { gradient: 1e-7, rise: 1e-15, evaluations: 1000 };
    for (highest, wanted) in [(5.0, [1.0, 1.0]), (0.5, [0.5, 0.25])] {
        let top = maximise(&[-1.2, 1.0], &[(-5.0, highest), (f64::NEG_INFINITY, f64::INFINITY)], stop, valley).unwrap();
        assert!(top.converged);
        assert_close(&top.point, &wanted, 1e-5, "the top");
    }
}
