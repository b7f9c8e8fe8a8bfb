use quietbeam::error::Code;
use quietbeam::report::Format;
use serde_json::{Value, json};

use super::*;
use crate::support::job;

fn repeats(text: &str, query: &str) -> Vec<Scan> {
    formats::read_repeats(text.as_bytes(), &selection(query)).unwrap()
}

fn inspect(file: &str, query: &str) -> Value {
    serde_json::from_slice(&job::output("inspect", &job::input(file, query), Format::Json).unwrap().pieces.concat())
        .unwrap()
}

#[test]
fn columns_go_by_number_or_label() {
    let text = format!("a,Motor (mm),det,mon,det_err\n{}", rows("7,{x},{y},2,3\n"));
    for query in ["x_column=2&y_column=3", "x_column=motor&y_column=DET", "x_column=Motor (mm)&y_column=det"] {
        assert_eq!(read_sample(&text, query).sigma.unwrap()[0], 3.0);
    }
    let scan = read(&text, "x_column=none&y_column=det&sigma_column=none&exposure_column=mon");
    assert_eq!((scan.x[4], scan.sigma, scan.exposure.unwrap()[0]), (4.0, None, 2.0));
    assert_refused(&text, "y_column=6", Code::InvalidValue, "5 `det_err`");
    assert_refused(&text, "y_column=3&sigma_column=3", Code::InvalidValue, "both");
}

#[test]
fn the_second_of_three_columns_is_not_taken_against_the_labels() {
    for labels in ["energy,I0,It", "tth,Monitor,detector", "angle,time,det", "2theta,d,Intensity", "KE,BE,CPS"] {
        let text = format!("{labels}\n{}", rows("{x},2,{y}\n"));
        assert_refused(&text, "", Code::Ambiguous, "y_column");
        read_sample(&text, "y_column=3");
    }
}

#[test]
fn naming_one_column_can_settle_the_others() {
    read_sample(rows("{y} {x}\n"), "x_column=2");
    read_sample(rows("{y} {x}\n"), "y_column=1");
    assert_eq!(read_sample(rows("{x} {y} 0 3\n"), "sigma_column=4").sigma.unwrap()[0], 3.0);
    assert_eq!(read_sample(rows("{x} {y} 2\n"), "exposure_column=3").sigma, None);
}

#[test]
fn repeats_pair_with_their_errors() {
    for (header, row) in [
        ("x,y1,y2,sigma1,sigma2", "{x},{y},1,3,4\n"),
        ("q,first,error,second,error", "{x},{y},3,1,4\n"),
        ("q,a,b,b_err,a_err", "{x},{y},1,4,3\n"),
    ] {
        let scans = repeats(&format!("{header}\n{}", rows(row)), "");
        let firsts: Vec<_> = scans.iter().map(|scan| (scan.x[0], scan.y[0], scan.sigma.as_ref().unwrap()[0])).collect();
        assert_eq!(firsts, [(10.0, 1200.0, 3.0), (10.0, 1.0, 4.0)], "{header}");
    }
}

#[test]
fn repeats_are_all_columns_or_all_scans() {
    let unlabelled = repeats(&rows("{x} {y} {y}\n"), "");
    assert!(unlabelled.len() == 2 && unlabelled.iter().all(|scan| *scan.y == Y && scan.sigma.is_none()));
    assert_eq!(repeats(&sample("scan.xrdml"), "").len(), 2);
    let without_x = rows("{y} {y} {y}\n");
    assert_eq!(formats::read_repeats(without_x.as_bytes(), &selection("")).unwrap_err().code, Code::Ambiguous);
    assert_eq!(repeats(&without_x, "x_column=none").len(), 3);
}

#[test]
fn inspect_lists_what_is_there_and_what_would_be_read() {
    let reply = inspect(&sample("scan.spec"), "");
    assert_eq!(
        [&reply["format"], &reply["source"], &reply["problem"]["field"]],
        [&json!("spec"), &Value::Null, &json!("scan")]
    );
    let scans = reply["scans"].as_array().unwrap();
    assert_eq!(scans.iter().map(|scan| &scan["scan"]).collect::<Vec<_>>(), ["1.1", "2", "1.2", "3"]);
    assert_eq!(scans[1]["problem"]["detail"], "scan 2 has no points");
    assert_eq!(scans[2]["columns"][0], json!({"number": 1, "label": "Two Theta", "min": 10.0, "max": 12.0}));
    assert_eq!(inspect(&sample("scan.spec"), "scan=1.2")["source"]["y_column"], "det");
}
