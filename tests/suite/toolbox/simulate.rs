//! The simulate job.

use nalgebra::DMatrix;
use serde_json::{Value, json};

use super::kernels::{self, assert_close, matern, white};
use crate::support::job::{numbers, post};
use crate::support::signals::{linspace, mean, rms};

fn arrays(reply: &Value, name: &str) -> Vec<f64> {
    reply[name].as_array().unwrap().iter().flat_map(numbers).collect()
}

#[test]
fn fields_have_their_covariance_on_even_and_uneven_grids() {
    const DRAWS: usize = 2000;
    for x in [linspace(0.0, 10.0, 15), kernels::scattered(14, 1).0] {
        let rows = linspace(0.0, 3.0, x.len());
        let singular: Vec<Vec<f64>> = rows.iter().map(|a| rows.iter().map(|b| a * b).collect()).collect();
        let by_row = [
            json!({"kind": "spectrum", "power": rows}),
            json!({"kind": "matrix", "values": singular}),
            white(rows.clone()),
        ];
        for signal in kernels::all().into_iter().chain(by_row) {
            let reply = post("simulate", json!({"x": x, "signal": signal, "samples": DRAWS, "seed": 1})).unwrap();
            let (draws, wanted) =
                (DMatrix::from_vec(x.len(), DRAWS, arrays(&reply, "samples")), kernels::matrix(&signal, &x));
            let found = &draws * draws.transpose() / DRAWS as f64;
            assert_close(found.as_slice(), wanted.as_slice(), 0.11 * wanted.amax(), &signal);
        }
    }
}

#[test]
fn spectra_that_differ_get_seeds_that_differ() {
    let seed = |power: [f64; 4]| {
        let request = json!({"size": 4, "signal": {"kind": "spectrum", "power": power}});
        post("simulate", request).unwrap()["provenance"]["seed"].take()
    };
    assert_ne!(seed([1.0, 2.0, 3.0, 2.0]), seed([9.0, 0.0, 0.0, 0.0]));
}

#[test]
fn an_even_grid_may_be_far_longer_than_the_dense_route_takes() {
    let signal = json!({"kind": "cauchy", "amplitude": 2, "length_scale": 3, "power": 2, "decay": 1});
    let field = arrays(&post("simulate", json!({"size": 100_000, "signal": signal})).unwrap(), "samples");
    let at_lag = |lag: usize| mean(field.iter().zip(&field[lag..]).map(|(a, b)| a * b));
    assert_close(&[0, 3, 9].map(at_lag), &[4.0, 2.0, 0.4], 0.2, "covariances");
}

#[test]
fn a_long_grid_may_span_only_a_few_length_scales() {
    let signal = json!({"kind": "cauchy", "amplitude": 1, "length_scale": 4000, "power": 2, "decay": 0.5});
    let fields =
        arrays(&post("simulate", json!({"size": 13_000, "signal": signal, "samples": 40})).unwrap(), "samples");
    let steps = fields.chunks(13_000).flat_map(|field| field.windows(2).map(|pair| 4000.0 * (pair[1] - pair[0])));
    assert_close(&[rms(steps)], &[1.0], 0.2, "the slope's sd");
}

#[test]
fn mean_f_nl_and_noise_are_applied_to_one_field() {
    let mut request = json!({"size": 3000, "signal": matern(1.5, 1.0, 5.0), "samples": 2});
    request["seed"] = 7.into();
    let field = arrays(&post("simulate", request.clone()).unwrap(), "samples");
    let signal: Vec<f64> = field.iter().map(|phi| 25.0 + phi + 0.3 * phi * phi).collect();
    (request["mean"], request["f_nl"]) = (25.into(), 0.3.into());
    for (noise, sd) in [(json!("poisson"), 25.3_f64.sqrt()), (white(4), 2.0)] {
        request["noise"] = noise.clone();
        let reply = post("simulate", request.clone()).unwrap();
        assert_close(&arrays(&reply, "samples"), &signal, 1e-12, "samples");
        let data = arrays(&reply, "data");
        assert_close(&[rms(data.iter().zip(&signal).map(|(data, signal)| data - signal))], &[sd], 0.04 * sd, &noise);
        assert_eq!(data.iter().all(|value| value.fract() == 0.0), noise == "poisson");
    }
}
