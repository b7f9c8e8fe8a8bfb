//! What the four jobs refuse, and the field that they blame.

use quietbeam::error::Code;
use serde_json::{Value, json};

use super::kernels::{matern, smooth, white};
use crate::support::job::post;

#[track_caller]
fn assert_refused(job: &str, request: Value, field: &str, word: &str) {
    let error = post(job, request).unwrap_err();
    assert!(error.field.as_deref() == Some(field) && error.detail.contains(word), "{error:?}");
}

fn with(mut base: Value, name: &str, value: impl Into<Value>) -> Value {
    base[name] = value.into();
    base
}

#[test]
fn what_is_no_covariance_is_refused_by_name() {
    let length = |value: Value| with(smooth(1.0, 1.0), "length_scale", value);
    for (signal, field, word) in [
        (json!({"kind": "matrix", "values": [[1, 1.1], [1.1, 1]]}), "values", "semi-definite"),
        (json!({"kind": "matrix", "values": [[1, 0.2], [0.3, 1]]}), "values", "symmetric"),
        (json!({"kind": "matrix", "values": [[1, 0], [0]]}), "values", "2 arrays of 2"),
        (json!({"kind": "matrix", "values": [[1, null], [null, 1]]}), "values", "every place"),
        (json!({"kind": "spectrum", "power": [1, -1]}), "power", "row 1"),
        (json!({"kind": "spectrum"}), "power", "array"),
        (white([1, 1, 1]), "variance", "3 values"),
        (white(-1), "variance", "negative"),
        (matern(2.0, 1.0, 1.0), "nu", "2.5"),
        (json!({"kind": "cauchy", "power": 2.5}), "power", "positive definite"),
        (with(smooth(1.0, 1.0), "period", 3), "period", "no field"),
        (with(smooth(1.0, 1.0), "lengthscale", 3), "lengthscale", "length_scale"),
        (length(json!(0)), "length_scale", "positive"),
        (length(json!(1e200)), "length_scale", "units"),
        (length(json!({"x": [0], "value": [1]})), "length_scale", "a number"),
        (length(json!({"between": [2, 1]})), "length_scale", "lowest"),
        (length(json!({"between": [0, 1]})), "length_scale", "jeffreys"),
        (length(json!({"between": [1, 2], "prior": "maximum_entropy", "mean": 3})), "length_scale", "inside"),
        (json!({"kind": "gibbs", "length_scale": {"x": [1, 0], "value": [1, 1]}}), "length_scale", "rise"),
        (json!({"kind": "sum", "of": []}), "of", "at least one"),
        (json!({"kind": "sum", "of": [white(1), smooth(-1.0, 1.0)]}), "of.1.amplitude", "negative"),
        (json!({"kind": "localized", "from": 2, "to": 1, "of": white(1)}), "to", "above"),
    ] {
        assert_refused("wiener", json!({"y": [1, 2], "sigma": 1, "signal": signal}), &format!("signal.{field}"), word);
    }
}

#[test]
fn what_a_covariance_cannot_give_is_refused() {
    let request = |signal: Value| json!({"y": [1, 2], "sigma": 1, "signal": signal});
    assert_refused("wiener", with(request(white(1)), "at", [0.5]), "at", "row by row");
    assert_refused("wiener", with(with(request(smooth(1.0, 1.0)), "mean", [1, 2]), "at", [0.5]), "at", "`mean`");
    assert_refused("wiener", with(request(matern(0.5, 1.0, 1.0)), "include", ["derivative"]), "include", "rough");
    assert_refused("wiener", with(request(smooth(1.0, 1.0)), "include", ["lines"]), "include", "denoise");
    assert_refused("wiener", with(request(json!({"kind": "cauchy"})), "solver", "sparse"), "solver", "linear-time");
    assert_refused("wiener", with(request(white(0)), "noise", white(0)), "noise", "too little noise");
    assert_refused("wiener", with(request(white(1)), "y", [1e-200, 0.0]), "y", "units");
}

#[test]
fn each_job_names_its_own_faults() {
    let blend = |component: Value| json!({"y": [1, 2], "components": [{"name": "a", "signal": white(1)}, component]});
    let named = |name: &str| json!({"name": name, "signal": white(1)});
    assert_refused("deblend", blend(named("a")), "components.1.name", "one name");
    let placed = with(named("b"), "placements", json!([{"offset": 2}]));
    assert_refused("deblend", blend(placed.clone()), "components.1.size", "number of points");
    assert_refused("deblend", blend(with(placed, "size", 2)), "components.1.placements.0.offset", "misses");

    assert_refused("simulate", json!({"signal": white(1)}), "size", "either");
    assert_refused("simulate", json!({"size": 3, "signal": {"kind": "diagonal"}}), "signal.variance", "no data");
    assert_refused("simulate", json!({"size": 99, "signal": white(1), "noise": "poisson"}), "mean", "negative");

    assert_refused("compare", json!({"y": [1, 2], "models": [named("a")]}), "noise.variance", "proper prior");
    let models = [with(named("a"), "probability", 0.5), named("b")];
    assert_refused(
        "compare",
        json!({"y": [1, 2], "sigma": 1, "models": models}),
        "models.1.probability",
        "every model",
    );
}

#[test]
fn limits_hold_before_the_work() {
    let y: Vec<usize> = (0..12_001).collect();
    let cauchy = json!({"kind": "cauchy", "amplitude": 1, "length_scale": 1, "power": 1, "decay": 1});
    for (job, request) in [
        ("wiener", json!({"y": y, "signal": cauchy})),
        ("wiener", json!({"y": y, "signal": smooth(1.0, 1.0), "solver": "dense"})),
        ("wiener", json!({"y": y, "signal": smooth(1.0, 1.0), "include": ["covariance"]})),
        ("wiener", json!({"y": [1, 2], "signal": cauchy, "at": y, "samples": 1})),
        ("wiener", json!({"y": [1], "signal": {"kind": "sum", "of": vec![white(1); 100]}})),
        ("simulate", json!({"size": 1e12, "signal": white(1)})),
        ("simulate", json!({"size": 1, "samples": 40_000_000, "signal": white(1)})),
        ("simulate", json!({"x": y.iter().map(|y| y * y).collect::<Vec<_>>(), "signal": cauchy})),
    ] {
        assert_eq!(post(job, request).unwrap_err().code, Code::TooLarge, "{job}");
    }
}
