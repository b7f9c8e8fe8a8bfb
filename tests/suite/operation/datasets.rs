use serde_json::json;

use super::on_both_databases;
use crate::service::scan;
use crate::support::job::numbers;
use crate::support::server::{Server, eventually};
use crate::support::signals::rng;

on_both_databases!(
    a_scan_comes_back_exactly,
    the_id_follows_the_content,
    a_dataset_stands_in_for_its_scan,
    lists_come_in_pages_newest_first,
);

fn a_scan_comes_back_exactly(server: &Server) {
    let small = json!({
        "x": [3.0, 0.1, null], "y": [1e-300, null, -2.5], "sigma": [0.0, 0.0, 0.0], "exposure": [1.0, 2.0, 3.0],
        "gain": [1.0, 1.0, 20.0], "mask": [false, true, false], "meta": {"title": "TiO₂\u{0}'); --", "run": [17]},
    });
    let noise = quietbeam::random::normals(&mut rng(1), 70_000);
    let several_chunks = json!({"x": noise, "y": noise, "meta": {}});
    for scan in [small, several_chunks] {
        let stored = server.post("/v1/datasets", &scan);
        assert_eq!(stored.json(201)["points"], numbers(&scan["y"]).len());
        assert!(server.get(stored.header("location").unwrap()).ok() == scan);
    }
}

fn the_id_follows_the_content(server: &Server) {
    let id = server.upload(&json!({"y": [1, 2]}));
    assert_eq!(server.upload(&json!({"y": [1.0, 2.0], "x": [0, 1]})), id);
    for (field, value) in [
        ("meta", json!({"run": 2})),
        ("x", json!([1, 0])),
        ("sigma", json!(1)),
        ("exposure", json!(1)),
        ("gain", json!(1)),
        ("mask", json!([true, false])),
    ] {
        server.upload(&json!({"y": [1, 2], field: value}));
    }
    assert_eq!(server.get("/v1/datasets").ok()["items"].as_array().unwrap().len(), 7);
    server.post("/v1/datasets", &json!({"y": [1, 2], "samples": 1})).problem(422, "samples");
}

fn a_dataset_stands_in_for_its_scan(server: &Server) {
    let (first, second) = (scan(1), scan(2));
    let ids = [server.upload(&first), server.upload(&second)];
    let by_query = server.curl(&format!("/v1/denoise?dataset={}&samples=1", ids[0]), &["-X", "POST"]);
    assert_eq!(by_query.ok(), server.post("/v1/denoise?samples=1", &first).ok());
    let inline = server.post("/v1/repeats", &json!({"x": first["x"], "scans": [first["y"], second["y"]]}));
    assert_eq!(server.post("/v1/repeats", &json!({"datasets": ids})).ok()["merged"], inline.ok()["merged"]);

    let path = format!("/v1/datasets/{}", ids[0]);
    assert_eq!((server.delete(&path).status, server.delete(&path).status, server.get(&path).status), (204, 404, 404));
    let requests = [&ids[0], &ids[1], "\0"].map(|id| json!({"dataset": id}));
    let results = &server.post("/v1/batch", &json!({"requests": requests})).ok()["results"];
    assert!(results[0]["status"] == 404 && results[1]["mean"].is_array() && results[2]["status"] == 404);
}

fn lists_come_in_pages_newest_first(server: &Server) {
    let ids: Vec<_> =
        (0..4).map(|run| server.upload(&json!({"y": [run], "meta": {"title": format!("run {run}")}}))).collect();
    let first = server.get("/v1/datasets?limit=2").ok();
    server.upload(&scan(1));
    let second = server.get(&format!("/v1/datasets?limit=2&cursor={}", first["next"])).ok();
    let listed = [&first, &second].into_iter().flat_map(|page| page["items"].as_array().unwrap());
    assert!(listed.map(|item| item["id"].as_str().unwrap()).eq(ids.iter().rev()));
    assert!(first["items"][0]["title"] == "run 3" && second["next"].is_null());
}

#[test]
fn what_could_not_be_read_back_is_not_stored() {
    let path = format!("/v1/datasets?meta=%7B%22a%22:{}{}%7D", "%5B".repeat(126), "%5D".repeat(126));
    Server::start().post(&path, &scan(1)).problem(422, "meta");
}

#[test]
fn retention_deletes_what_has_ended_and_nothing_else() {
    let server = Server::with(&["--retention", "500ms", "--threads", "1"]);
    let ended = server.submit("/v1/denoise", &scan(1));
    let unfinished = server.submit("/v1/wiener", &crate::service::endless());
    let dataset = format!("/v1/datasets/{}", server.upload(&scan(1)));
    for path in [ended, dataset] {
        eventually("it expires", || (server.get(&path).status == 404).then_some(()));
    }
    server.await_job(&unfinished, "running");
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_data() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = tempfile::tempdir().unwrap();
    let (made, given) = (scratch.path().join("a b+%20?#/made"), scratch.path().join("given"));
    std::fs::create_dir(&given).unwrap();
    for folder in [made, given] {
        let server = Server::with(&["--data", folder.to_str().unwrap()]);
        server.upload(&scan(1));
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
    }
}
