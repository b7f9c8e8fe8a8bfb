//! How requests are read, and how replies are written.

use proptest::prelude::*;
use quietbeam::error::{Code, Error, Result};
use quietbeam::numbers::{Numbers, PerRow};
use quietbeam::report::{Format, PlotOptions, Report, Table};
use quietbeam::request::{Fields, Input, Part};
use quietbeam::scan::Scan;
use quietbeam::warning::Caveat;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::PartialSchema;

use crate::support::job::{self, input};
use crate::support::signals;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Options {
    count: usize,
    seed: Option<u64>,
    name: Option<String>,
    flag: bool,
    words: Vec<String>,
    values: Option<Numbers>,
    inner: Inner,
    shapes: Vec<Shape>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Inner {
    scale: Option<PerRow>,
    lags: Option<Vec<f64>>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum Shape {
    Peak { from: Option<f64> },
    Edge { from: Option<f64> },
}

fn options(body: &str, query: &str) -> Result<Options> {
    Fields::parse(&input(body, query))?.read_all(Fields::take)
}

fn scan(body: &str, query: &str) -> Result<Scan> {
    Fields::parse(&input(body, query))?.read_all(Fields::scan)
}

fn scans(bodies: &[&str], query: &str) -> Result<Vec<Scan>> {
    let part =
        |(index, body): (usize, &&str)| Part { name: Some(format!("{index}.xy")), bytes: body.to_string().into() };
    let input = Input { parts: bodies.iter().enumerate().map(part).collect(), ..input("", query) };
    Fields::parse(&input)?.read_all(Fields::scans)
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, code: Code, field: &str, naming: &str) {
    let Err(Error { code: found, detail, field: at }) = result else { panic!("not refused: {naming}") };
    assert_eq!((found, at.as_deref().unwrap_or_default()), (code, field), "{detail}");
    assert!(detail.contains(naming), "{detail:?} should name {naming:?}");
}

/// A reply that is only JSON.
#[derive(Serialize)]
struct Plain<T>(T);

impl<T: Serialize> Report for Plain<T> {}

fn written(value: impl Serialize) -> String {
    String::from_utf8(Plain(value).output(Format::Json, &PlotOptions::default()).unwrap().pieces.concat()).unwrap()
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        ".{0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 6, |inner| {
        let object = prop::collection::vec((".{0,4}", inner.clone()), 0..6).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..6).prop_map(Value::from), object]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn json_is_written_as_serde_json_would(value in any_json()) {
        prop_assert_eq!(written(&value), format!("{value}\n"));
    }

    #[test]
    fn meta_comes_back_unchanged(value in any_json()) {
        let request = json!({"y": [1], "meta": {"value": value}});
        for body in [format!("{request}"), format!("{request:#}")] {
            prop_assert_eq!(&scan(&body, "").unwrap().meta["value"], &value);
        }
    }

    #[test]
    fn json_that_is_cut_short_is_refused(value in any_json(), share in 0.0..1.0) {
        let body = json!({"y": [1.5, null, 3], "other": value}).to_string().into_bytes();
        let cut = &body[..1 + (share * (body.len() - 1) as f64) as usize];
        prop_assert_eq!(Fields::parse(&input(cut, "")).unwrap_err().code, Code::Malformed);
    }
}

#[test]
fn long_arrays_survive_writing_and_reading_bit_for_bit() {
    let mut rng = signals::rng(1);
    let random = (0..150_000).map(|_| f64::from_bits(rand::RngExt::random(&mut rng)));
    let values: Vec<f64> = random.chain([0.0, -0.0, 1e15, -3.0, 9.1e18, 5e-324, f64::NAN]).collect();
    let text = written(&values);
    assert_eq!(text.trim_end(), serde_json::to_string(&values).unwrap());

    let read = options(&format!(r#"{{"values": {text}}}"#), "").unwrap().values.unwrap();
    let bits = |values: &[f64]| values.iter().map(|v| v.is_finite().then_some(v.to_bits())).collect::<Vec<_>>();
    assert!(bits(&read) == bits(&values));
}

#[test]
fn every_spelling_of_a_missing_value_is_missing() {
    for missing in ["null", "NaN", "Infinity", "-Infinity", r#""NaN""#, r#""Infinity""#, "1e999"] {
        let y = scan(&format!("\u{feff} \n{{\"y\": [{missing}, 2.5 ,\r\n {missing} ]}}"), "").unwrap().y;
        assert!(y[0].is_nan() && y[1] == 2.5 && y[2].is_nan(), "{missing}: {y:?}");
    }
    let meta = scan(r#"{"y": [1], "meta": {"note": "[NaN]", "lost": NaN}}"#, "").unwrap().meta;
    assert_eq!(Value::Object(meta), json!({"note": "[NaN]", "lost": null}));
}

#[test]
fn json_is_read_in_utf16_and_with_stray_latin1() {
    let utf16: Vec<u8> = "\u{feff}\r\n{\"y\": [1, 2.5]}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [utf16, b"{\"y\": [1, 2.5], \"meta\": {\"x_label\": \"\xb5m\"}}".to_vec()] {
        let scan = Fields::parse(&input(body, "")).unwrap().read_all(Fields::scan).unwrap();
        assert_eq!(scan.y[..], [1.0, 2.5]);
    }
}

#[test]
fn broken_json_is_located() {
    assert_refused(scan("{\n \"y\": [1, 2 3]}", ""), Code::Malformed, "y", "line 2, column 13");
    assert_refused(scan(r#"{"y": [1, 2"#, ""), Code::Malformed, "y", "cut short");
    assert_refused(scan(r#"{"y": [1, 2,]}"#, ""), Code::Malformed, "y", "expected a value");
    assert_refused(scan("{'y': [1]}", ""), Code::Malformed, "", "double quotes");
    assert_refused(scan(r#"{"y": [1]} {"y": [2]}"#, ""), Code::Malformed, "", "nothing more");
    assert_refused(scan(r#"{"y": [1], "y": [2]}"#, ""), Code::InvalidValue, "y", "twice");
    assert_refused(scan(&format!(r#"{{"y": {}"#, "[".repeat(100_000)), ""), Code::Malformed, "y", "nesting");
}

#[test]
fn too_many_points_are_refused() {
    assert_refused(scan(&format!(r#"{{"y": [{}1]}}"#, "1,".repeat(2_000_000)), ""), Code::TooLarge, "y", "2000000");
}

#[test]
fn options_are_read_as_their_types_want() {
    let query =
        "count=3&seed=18446744073709551615&name=3.10&flag&words=a,12&words=c&values=1,2.5&inner.scale=.5&inner.lags=";
    let json = r#"{"count": 3.0, "seed": 18446744073709551615, "name": "3.10", "flag": true, "words": ["a", "12", "c"],
                   "values": [1, 2.5], "inner": {"scale": 0.5, "lags": []}, "shapes": null}"#;
    assert_eq!(options("", query).unwrap(), options(json, "").unwrap());
    assert_eq!(options("", query).unwrap().words, ["a", "12", "c"]);
    assert_eq!(options("", r#"inner={"lags":[0.5]}&inner.scale=1,2"#), options("", "inner.lags=0.5&inner.scale=[1,2]"));
    assert_eq!(options("", "name=[counts]").unwrap().name.unwrap(), "[counts]");
}

#[test]
fn dotted_options_go_to_the_last_item_of_a_list() {
    let both = [Shape::Peak { from: Some(-1.0) }, Shape::Edge { from: Some(2.0) }];
    for query in [
        "shapes=peak&shapes.from=-1&shapes=edge&shapes.from=2",
        "shapes.from=-1&shapes=peak&shapes=edge&shapes.from=2",
        "shapes.0.kind=peak&shapes.1.kind=edge&shapes.0.from=-1&shapes.1.from=2",
        r#"shapes={"kind":"peak","from":-1}&shapes={"kind":"edge","from":2}"#,
    ] {
        assert_eq!(options("", query).unwrap().shapes, both, "{query}");
    }
    assert_refused(options("", "shapes=peak,edge&shapes.from=1"), Code::InvalidValue, "shapes.from", "one by one");
}

#[test]
fn an_option_replaces_only_its_own_field_of_the_body() {
    let read = options(r#"{"count": 1, "words": ["a"], "inner": {"scale": 2}}"#, "count=5&words=b&inner.lags=0.1");
    assert_eq!(read, options(r#"{"count": 5, "words": ["b"], "inner": {"scale": 2, "lags": [0.1]}}"#, ""));
}

#[test]
fn errors_name_the_field_and_what_it_takes() {
    for (body, query, code, field, naming) in [
        (r#"{"cuont": 1}"#, "", Code::UnknownField, "cuont", "count, seed"),
        ("", "inner.scael=1", Code::UnknownField, "inner.scael", "scale, lags"),
        ("", "shapes=peak&shapes.form=1", Code::UnknownField, "shapes.0.form", "shapes[0].form"),
        ("", "shapes.kind=bump", Code::InvalidValue, "shapes.0.kind", "peak, edge"),
        ("", "count=-1", Code::InvalidValue, "count", "a whole number, 0 or more, not -1"),
        ("", "count=1&count=2", Code::InvalidValue, "count", "not a list"),
        ("", "inner=wide", Code::InvalidValue, "inner", "dots"),
        ("", r#"inner={"scale":"#, Code::InvalidValue, "inner", "cut short"),
        (r#"{"values": [1, "2"]}"#, "", Code::InvalidValue, "values", "values[1]"),
        (r#"{"inner": {"lags": [null]}}"#, "", Code::InvalidValue, "inner.lags", "not null"),
        (r#"{"inner": {"scale": NaN}}"#, "", Code::InvalidValue, "inner.scale", "NaN"),
        ("1 2\n3 4\n", "", Code::InvalidValue, "file", "no data file"),
    ] {
        assert_refused(options(body, query), code, field, naming);
    }
}

#[test]
fn a_scan_takes_defaults_and_single_values() {
    let read = scan(r#"{"y": [4, 5, 6], "sigma": 2, "mask": [0, 1, 0]}"#, "meta.title=3.10&meta.run=17").unwrap();
    assert_eq!((&read.x[..], &read.sigma.unwrap()[..]), (&[0.0, 1.0, 2.0][..], &[2.0; 3][..]));
    assert_eq!(read.mask.unwrap(), [false, true, false]);
    assert_eq!(Value::Object(read.meta), json!({"title": "3.10", "run": 17}));
}

#[test]
fn ranges_mask_rows() {
    let body = r#"{"y": [1, 1, 1, 1, 1, 1, 1, 1, 1], "mask": [0, 0, 0, 0, 0, 0, 0, 1, 0]}"#;
    for query in ["exclude=3:2,2.5:2.7&exclude=5:5", "exclude=[[2,3],[5,5.5]]"] {
        let mask = scan(body, &format!("x_min=1&x_max=7.5&{query}")).unwrap().mask.unwrap();
        assert_eq!(mask.iter().map(|&masked| u8::from(masked)).collect::<Vec<_>>(), [1, 0, 1, 1, 0, 1, 0, 1, 1]);
    }
    assert_refused(scan(body, "x_min=5&x_max=1"), Code::InvalidValue, "x_min", "swap");
    assert_refused(scan(body, "exclude=1,2"), Code::InvalidValue, "exclude", "from:to");
    assert_refused(scan(body, "exclude=1:2:3"), Code::InvalidValue, "exclude", "from:to");
}

#[test]
fn a_scan_has_exactly_one_source() {
    assert_refused(scan(r#"{"Y": [1]}"#, ""), Code::InvalidValue, "y", "`Y`");
    assert_refused(scan(r#"{"y": [1]}"#, "dataset=a"), Code::InvalidValue, "y", "one way");
    assert_refused(scan("1 2\n3 4\n", "x=1,2"), Code::InvalidValue, "y", "one way");
    assert_refused(scan(r#"{"y": [1]}"#, "y_column=2"), Code::InvalidValue, "", "data file");
    assert_refused(scan("", "dataset=0123"), Code::NotFound, "dataset", "0123");
}

#[test]
fn options_add_to_a_file_or_a_dataset() {
    let from_file = scan("1 20\n2 30\n3 50\n", "sigma=0.5&x_max=2").unwrap();
    assert_eq!((&from_file.y[..], &from_file.sigma.clone().unwrap()[..]), (&[20.0, 30.0, 50.0][..], &[0.5; 3][..]));

    let mut fields = Fields::parse(&input("", "dataset=12e4&x_min=2")).unwrap();
    assert_eq!(fields.dataset_ids(), ["12e4"]);
    fields.supply("12e4".to_owned(), from_file);
    assert_eq!(fields.scan().unwrap().mask.unwrap(), [true, false, true]);
}

#[test]
fn a_batch_names_its_datasets_once() {
    let body = json!({"requests": [{"dataset": "b"}, {"dataset": "a"}, 7, {"dataset": "b"}]}).to_string();
    assert_eq!(Fields::parse(&input(body, "")).unwrap().dataset_ids(), ["a", "b"]);
}

#[test]
fn repeats_come_from_arrays_files_or_columns() {
    for bodies in [
        &[r#"{"x": [1, 2, 3], "scans": [[10, 20, 30], [11, 19, 33]]}"#][..],
        &["1 10\n2 20\n3 30\n", "1,11\n2,19\n3,33\n"],
        &[r#"{"x": [1, 2, 3], "y": [10, 20, 30]}"#, r#"{"x": [1, 2, 3], "y": [11, 19, 33]}"#],
        &["1 10\n2 20\n3 30\n", r#"{"x": [1, 2, 3], "y": [11, 19, 33]}"#],
        &["x,a,b\n1,10,11\n2,20,19\n3,30,33\n"],
    ] {
        let read = scans(bodies, "sigmas=1,2&x_min=2").unwrap();
        assert_eq!((read.len(), &read[1].x[..], &read[1].y[..]), (2, &[1.0, 2.0, 3.0][..], &[11.0, 19.0, 33.0][..]));
        assert_eq!((read[1].sigma.as_ref().unwrap()[0], read[1].mask.as_ref().unwrap()[0]), (2.0, true));
    }
    assert!(scans(&["1 10\n2 20\n", "no\nnumbers\n"], "").unwrap_err().detail.starts_with("1.xy: "));
    assert_refused(scans(&[r#"{"scans": [[1], [2]], "sigmas": [1]}"#], ""), Code::InvalidValue, "sigmas", "2 scans");
}

fn counts(points: usize) -> Vec<f64> {
    let mut rng = signals::rng(2);
    signals::counts(&signals::pattern(points, 50.0, &mut rng).1, &mut rng)
}

#[test]
fn a_batch_keeps_its_order_and_its_failures_apart() {
    let (good, typo) = (json!({"y": counts(200)}), json!({"y": counts(50), "sampels": 1}));
    let reply = job::post("batch", json!({"requests": [typo, good, "scan", {"dataset": "gone"}]})).unwrap();
    let statuses: Vec<&Value> = reply["results"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    assert_eq!(json!(statuses), json!([422, null, 422, 404]));
    assert_eq!(reply["results"][1], job::post("denoise", good).unwrap());
}

#[test]
fn a_batch_shares_one_limit_on_its_reply() {
    let large = json!({"y": counts(1000), "samples": 30_000});
    assert_refused(job::post("batch", json!({"requests": [large, large]})), Code::TooLarge, "", "50000000");
    assert_refused(job::output("batch", &input("{}", ""), Format::Csv), Code::InvalidValue, "format", "json");
}

#[test]
fn csv_holds_the_numbers_of_the_json() {
    let request = json!({"y": counts(3000), "samples": 2, "include": ["derivative", "residuals"], "x_min": 1});
    let csv = job::csv("denoise", &request, "");
    assert_eq!(csv.names[..7], ["x", "mean", "lower", "upper", "sd", "y", "excluded"]);
    let reply = job::post("denoise", request).unwrap();
    for (column, pointer) in [("sd", "/sd"), ("sample_2", "/samples/1"), ("derivative_lower", "/derivative/lower")] {
        assert_eq!(csv.numbers(column), job::numbers(reply.pointer(pointer).unwrap()));
    }
    assert!(csv.numbers("residual")[0].is_nan());
    assert_eq!(csv.numbers("excluded")[..2], [1.0, 0.0]);
}

#[test]
fn csv_at_other_positions_has_no_data_column() {
    let csv = job::csv("denoise", &json!({"y": counts(100)}), "at=3.5,7");
    assert_eq!(csv.names, ["x", "mean", "lower", "upper", "sd", "length_scale"]);
    assert_eq!(csv.numbers("x"), [3.5, 7.0]);
}

#[test]
fn names_in_csv_stay_text() {
    let mut table = Table::default();
    table.words("=name", ["@SUM(A1)", "a,\"b\"\nc", "plain"]);
    table.numbers("value", vec![-1.5, f64::NAN, 2.0]);
    assert_eq!(table.to_csv().unwrap().concat(), b"'=name,value\n'@SUM(A1),-1.5\n\"a,\"\"b\"\"\nc\",NaN\nplain,2.0\n");
}

#[test]
fn the_reference_lists_every_code() {
    let reference = include_str!("../../docs/requests.md");
    for schema in [Code::schema(), Caveat::schema()] {
        for code in json!(schema)["enum"].as_array().unwrap() {
            assert!(reference.contains(&format!("`{}`", code.as_str().unwrap())), "docs/requests.md lacks {code}");
        }
    }
}
