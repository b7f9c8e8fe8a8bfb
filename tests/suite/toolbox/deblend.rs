//! The deblend job.

use nalgebra::{DMatrix, DVector};
use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, simulated, smooth, white};
use crate::support::job::{numbers, post};
use crate::support::signals::{linspace, rms};

#[test]
fn placed_components_have_the_textbook_posterior_and_joint_draws() {
    const ROWS: usize = 50;
    const SIZE: usize = 20;
    let ((x, y), places) = (kernels::scattered(ROWS, 1), [(-4, 1.0), (10, 2.0), (18, -0.5), (40, 1.0)]);
    let signals = [matern(1.5, 1.0, 4.0), smooth(0.7, 2.0)];
    let placements = places.map(|(offset, weight)| json!({"offset": offset, "weight": weight}));
    let components = json!([
        {"name": "motif", "signal": signals[0], "mean": 0.5, "size": SIZE, "placements": placements},
        {"name": "drift", "signal": signals[1]},
    ]);
    let reply =
        post("deblend", json!({"x": x, "y": y, "sigma": 0.3, "components": components, "samples": 800})).unwrap();

    let weight = |row: usize, point: usize| {
        places.iter().filter(|place| point as i32 + place.0 == row as i32).map(|p| p.1).sum()
    };
    let responses = [DMatrix::from_fn(ROWS, SIZE, weight), DMatrix::identity(ROWS, ROWS)];
    let priors = [kernels::matrix(&signals[0], &linspace(0.0, 19.0, SIZE)), kernels::matrix(&signals[1], &x)];
    let blend = &responses[0] * &priors[0] * responses[0].transpose() + &priors[1];
    let inverse = (&blend + DMatrix::identity(ROWS, ROWS) * 0.09).try_inverse().unwrap();
    let expected = &responses[0] * DVector::repeat(SIZE, 0.5);
    let curves = [
        (&reply["components"][0], &priors[0], &priors[0] * responses[0].transpose(), DVector::repeat(SIZE, 0.5)),
        (&reply["components"][1], &priors[1], priors[1].clone(), DVector::zeros(ROWS)),
        (&reply["total"], &blend, blend.clone(), expected.clone()),
    ];
    for (curve, prior, cross, prior_mean) in curves {
        let mean = prior_mean + &cross * &inverse * (DVector::from(y.clone()) - &expected);
        let sd = (prior - &cross * &inverse * cross.transpose()).diagonal().map(f64::sqrt);
        assert_close(&numbers(&curve["mean"]), mean.as_slice(), 1e-8, "mean");
        assert_close(&numbers(&curve["sd"]), sd.as_slice(), 1e-8, "sd");
        let scores = (0..800).flat_map(|k| (sample(curve, k) - &mean).component_div(&sd).as_slice().to_vec());
        assert_close(&[rms(scores)], &[1.0], 0.07, "the draws' scatter");
    }
    let summed = &responses[0] * sample(&reply["components"][0], 5) + sample(&reply["components"][1], 5);
    assert_close(summed.as_slice(), sample(&reply["total"], 5).as_slice(), 1e-9, "a joint draw");
}

fn sample(curve: &Value, draw: usize) -> DVector<f64> {
    numbers(&curve["samples"][draw]).into()
}

#[test]
fn both_routes_give_the_same_components_and_draws() {
    let (x, y) = kernels::scattered(120, 2);
    let components =
        json!([{"name": "a", "signal": smooth(2.0, 3.0), "mean": 1}, {"name": "b", "signal": matern(1.5, 0.5, 0.3)}]);
    let [dense, sparse] = ["dense", "sparse"].map(|solver| {
        let options = json!({"x": x, "y": y, "sigma": 0.2, "components": components, "at": [11, 4.2, 0.1], "samples": 2, "solver": solver, "include": ["derivative"]});
        post("deblend", options).unwrap()
    });
    for curve in ["/components/0", "/components/1", "/total"] {
        for array in ["mean", "sd", "samples/1", "derivative/mean", "derivative/sd"] {
            let [found, wanted] =
                [&sparse, &dense].map(|reply| numbers(reply.pointer(&format!("{curve}/{array}")).unwrap()));
            assert_close(&found, &wanted, 1e-6, format!("{curve}/{array}"));
        }
    }
}

#[test]
fn two_unknown_length_scales_are_told_apart() {
    let x = linspace(0.0, 60.0, 600);
    let y = simulated(&x, &json!({"kind": "sum", "of": [smooth(4.0, 6.0), smooth(1.0, 0.3)]}), &white(0.04), 3);
    let components = ["a", "b"].map(|name| json!({"name": name, "signal": {"kind": "squared_exponential"}}));
    let reply = post("deblend", json!({"x": x, "y": y, "components": components})).unwrap();
    let mut logs = [0, 1].map(|k| reply["components"][k]["signal"]["length_scale"].as_f64().unwrap().ln());
    logs.sort_by(f64::total_cmp);
    assert_close(&logs, &[0.3_f64.ln(), 6_f64.ln()], 0.5, "ln length scales");
}
