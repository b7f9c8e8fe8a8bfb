//! What the service says about itself.

use std::path::Path;

use serde_json::Value;

use super::scan;
use crate::support::server::{Server, quietbeam};

#[test]
fn openapi_yaml_is_what_the_service_generates() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("openapi.yaml");
    let generated = Server::start().get("/openapi.yaml").body;
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(file).unwrap().lines().eq(generated.lines());
    assert!(is_current, "openapi.yaml is stale; run `UPDATE_OPENAPI=1 cargo test --test suite openapi`");
}

#[test]
fn every_schema_that_the_specification_names_is_in_it() {
    let specification = Server::start().get("/openapi.yaml").body;
    let references: Vec<_> = specification.split("'#/components/schemas/").skip(1).collect();
    assert!(!references.is_empty());
    for (name, _) in references.iter().filter_map(|rest| rest.split_once('\'')) {
        assert!(specification.contains(&format!("\n    {name}:\n")), "{name} is not defined");
    }
}

/// Schemas are listed by name, so one would silently stand for the other.
#[test]
fn no_two_schemas_share_a_name() {
    let mut seen = std::collections::HashMap::new();
    for schemas in quietbeam::jobs::JOBS.iter().map(|kind| (kind.schemas)()) {
        for (name, schema) in schemas.components.into_iter().filter(|(name, _)| *name != schemas.request) {
            assert!(*seen.entry(name.clone()).or_insert_with(|| schema.clone()) == schema, "two are named {name}");
        }
    }
}

#[test]
fn every_example_in_the_specification_works() {
    let server = Server::start();
    let examples: Value = serde_json::from_str(include_str!("../../../src/service/openapi/examples.json")).unwrap();
    for (path, example) in examples.as_object().unwrap() {
        server.post(path, example).json(if path == "/v1/datasets" { 201 } else { 200 });
    }
}

#[test]
fn the_api_browser_is_served_from_the_binary() {
    let server = Server::start();
    assert!(server.get("/docs/").body.contains("swagger-ui"));
    assert!(server.get("/docs/swagger-initializer.js").body.contains("../openapi.yaml"));
}

#[test]
fn a_request_can_be_followed_by_its_id_in_json_logs() {
    let server = Server::with(&["--log-json"]);
    let given = server.curl("/v1/nothing", &["-H", "X-Request-Id: scan \"17\""]);
    assert_eq!(given.header("x-request-id"), Some("scan \"17\""));
    let made = server.get("/v1/denoise");
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for reply in [given, made] {
        let line = lines.iter().find(|line| line["id"] == reply.header("x-request-id").unwrap()).unwrap();
        assert_eq!(line["status"], reply.status);
    }
}

#[test]
fn metrics_count_routes_and_not_paths() {
    let server = Server::start();
    server.post("/v1/denoise", &scan(1)).ok();
    for path in ["/v1/jobs/1", "/v1/jobs/2", "/elsewhere"] {
        server.get(path).problem(404, "");
    }
    server.await_metric(r#"request_duration_seconds_count{route="/v1/denoise"} 1"#);
    server.await_metric(r#"requests_total{route="/v1/jobs/{id}",status="404"} 2"#);
    server.await_metric(r#"requests_total{route="none",status="404"} 1"#);
    server.await_metric("store_up 1");
}

#[test]
fn the_health_command_tells_whether_the_service_answers() {
    let mut server = Server::start();
    let mut health = quietbeam();
    health.arg("health").env("QUIETBEAM_LISTEN", &server.address);
    assert!(health.output().unwrap().status.success());
    server.kill();
    assert_eq!(health.output().unwrap().status.code(), Some(1));
}
