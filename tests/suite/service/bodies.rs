//! How requests are framed, and what becomes of those that cannot be served.

use std::fmt::Write as _;
use std::io::Write as _;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::{Client, scan};
use crate::support::job::numbers;
use crate::support::server::Server;

const GZIP: [&str; 2] = ["-H", "Content-Encoding: gzip"];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_framing_gives_the_same_numbers() {
    let (server, scan) = (Server::start(), scan(1));
    let mut text = String::new();
    for (x, y) in numbers(&scan["x"]).iter().zip(numbers(&scan["y"])) {
        writeln!(text, "{x} {y}").unwrap();
    }
    std::fs::write(server.path("scan.xy"), &text).unwrap();
    let path = "/v1/denoise?samples=2";
    let expected = server.post(path, &scan).ok();
    for reply in [
        server.send(path, text.as_bytes(), &[]),
        server.send(path, text.as_bytes(), &["-H", "Transfer-Encoding: chunked"]),
        server.send(path, &gzip(text.as_bytes()), &GZIP),
        server.send(path, scan.to_string().as_bytes(), &["-H", "Content-Type: multipart/form-data"]),
        server.curl(path, &["-F", "anything=@scan.xy"]),
        server.curl("/v1/denoise", &["-F", "file=<scan.xy", "-F", "samples=2"]),
    ] {
        assert_eq!(reply.ok()["samples"], expected["samples"]);
    }
}

#[test]
fn a_form_may_be_large() {
    let server = Server::start();
    std::fs::write(server.path("scan.json"), format!("{}{}", scan(1), " ".repeat(10 << 20))).unwrap();
    assert_eq!(numbers(&server.curl("/v1/denoise", &["-F", "file=@scan.json"]).ok()["mean"]).len(), 200);
}

#[test]
fn the_query_and_then_accept_choose_the_format() {
    let (server, body) = (Server::start(), scan(1).to_string());
    for (query, accept, expected) in [
        ("", "*/*", "application/json"),
        ("", "text/html, application/xml;q=0.9, */*;q=0.8", "application/json"),
        ("", "Text/CSV", "text/csv; charset=utf-8"),
        ("", "application/json;q=0.5, text/csv", "text/csv; charset=utf-8"),
        ("", "text/csv;q=0", "application/json"),
        ("?format=CSV", "application/json", "text/csv; charset=utf-8"),
    ] {
        let reply = server.send(&format!("/v1/denoise{query}"), body.as_bytes(), &["-H", &format!("Accept: {accept}")]);
        assert_eq!((reply.status, reply.header("content-type")), (200, Some(expected)), "{query} {accept}");
    }
    assert_eq!(server.post("/v1/denoise?format=pdf", &scan(1)).problem(422, "pdf")["field"], "format");
}

#[test]
fn warnings_are_named_in_a_header() {
    let (server, mut scan) = (Server::start(), scan(1));
    scan["sigma"] = json!(0);
    let reply = server.post("/v1/denoise?format=csv", &scan);
    assert!(reply.header("quietbeam-warnings").unwrap().split(", ").any(|code| code == "sigma_ignored"));
}

#[test]
fn every_refusal_is_a_problem() {
    let server = Server::start();
    server.post("/v1/nothing", &json!({})).problem(404, "/v1/nothing");
    let wrong_method = server.get("/v1/denoise");
    wrong_method.problem(405, "GET");
    assert_eq!(wrong_method.header("allow"), Some("POST"));
    server.send("/v1/denoise", b"{}", &GZIP).problem(400, "gzip");
    server.send("/v1/denoise", &gzip(scan(1).to_string().as_bytes())[..99], &GZIP).problem(400, "gzip");
    server.send("/v1/denoise", b"{}", &["-H", "Content-Encoding: br"]).problem(415, "br");
    for content_type in ["Content-Type: multipart/form-data", "Content-Type: multipart/form-data; boundary=a"] {
        server.send("/v1/denoise", b"--a\r\n", &["-H", content_type]).problem(400, "form");
    }
    for id in ["%00", "%FF", "abc"] {
        server.get(&format!("/v1/jobs/{id}")).problem(404, "");
    }
    server.get("/v1/jobs?limit=0").problem(422, "limit");
    server.get("/v1/jobs?status=late").problem(422, "late");
    server.get("/v1/datasets?limt=3").problem(422, "limt");
}

#[test]
fn the_limit_on_bodies_holds_before_they_are_sent_and_after_they_are_inflated() {
    let server = Server::start();
    Client::begin(&server, "/v1/denoise", (256 << 20) + 1).reply().problem(413, "256 MiB");
    server.send("/v1/denoise", &gzip(&[b' '; 1 << 20]).repeat(257), &GZIP).problem(413, "256 MiB");
    server.await_metric("request_bytes 0");
}

#[test]
fn a_client_that_is_still_sending_can_read_its_refusal() {
    let server = Server::with(&["--body-memory", "1"]);
    let body = vec![b' '; 32 << 20];
    for (path, status) in [("/v1/denoise", 413), ("/v1/nothing", 404), ("/v1/jobs", 405)] {
        Client::begin(&server, path, body.len()).send(&body).reply().problem(status, "");
    }
}
