//! Stores that other releases wrote. `tests/fixtures/make-store` makes the fixtures.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::alter_store;
use super::postgres::Postgres;
use crate::service::refusal_to_start;
use crate::support::server::Server;

/// A fixture for each version of the format, oldest first.
fn fixtures(extension: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let versions = root.join("src/service/store/migrations").read_dir().unwrap().count();
    (1..=versions).map(|version| root.join(format!("tests/fixtures/store-{version}.{extension}"))).collect()
}

fn assert_holds_the_fixture(server: &Server) {
    let datasets = server.get("/v1/datasets").ok();
    let id = datasets["items"][0]["id"].as_str().unwrap();
    let scan = server.get(&format!("/v1/datasets/{id}")).ok();
    assert_eq!((&scan["y"], &scan["meta"]["title"]), (&json!([4.0, 9.0, null, 30.0, 8.0]), &json!("Fixture")));
    assert_eq!(server.upload(&scan), id);

    let jobs = server.get("/v1/jobs").ok();
    let [queued, done] = [0, 1].map(|at| format!("/v1/jobs/{}", jobs["items"][at]["id"].as_str().unwrap()));
    assert!(server.get(&format!("{done}/result")).body.starts_with("x,mean,lower,upper,sd"));
    server.await_job(&queued, "done");
    assert_eq!(server.get(&format!("{queued}/result")).ok(), server.post("/v1/denoise?samples=1", &scan).ok());
}

#[test]
fn every_version_opens_on_sqlite() {
    for fixture in fixtures("sqlite") {
        let data = tempfile::tempdir().unwrap();
        fs::copy(fixture, data.path().join("quietbeam.db")).unwrap();
        assert_holds_the_fixture(&Server::with(&["--data", data.path().to_str().unwrap()]));
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn every_version_opens_on_postgres() {
    for fixture in fixtures("sql") {
        let database = Postgres::start();
        database.run(&fs::read_to_string(fixture).unwrap());
        assert_holds_the_fixture(&database.replica(&[]));
    }
}

#[test]
fn a_store_that_is_newer_or_is_no_store_is_refused_untouched() {
    let data = tempfile::tempdir().unwrap();
    let file = data.path().join("quietbeam.db");
    let assert_refused = |naming| {
        let before = fs::read(&file).unwrap();
        let refusal = refusal_to_start(&["--data", data.path().to_str().unwrap()]);
        assert!(refusal.contains(naming), "{refusal}");
        assert!(fs::read(&file).unwrap() == before);
    };
    fs::copy(&fixtures("sqlite")[0], &file).unwrap();
    alter_store(data.path(), "INSERT INTO _sqlx_migrations VALUES (999, '', 0, TRUE, x'00', 0)");
    assert_refused("newer quietbeam");
    fs::write(&file, "Something else altogether. ".repeat(99)).unwrap();
    assert_refused("not a database");
}
