//! Keys, and the checks that stand in for them on loopback.

use super::{refusal_to_start, scan};
use crate::support::server::{Server, quietbeam};

fn status_with(server: &Server, header: &str) -> u16 {
    server.curl("/v1/datasets", &["-H", header]).status
}

#[test]
fn keys_guard_every_call_under_v1_and_stay_out_of_the_log() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}# Beamline 7\r\nkey-from-file \r\n\r\n").unwrap();
    let file = file.path().to_str().unwrap();
    let server =
        Server::with(&["--api-key", "key-one", "--api-key", "key-two", "--api-key-file", file, "--log-requests"]);

    for path in ["/v1/denoise", "/v1/datasets?key=key-one", "/v1/jobs/0/cancel", "/v1/nothing"] {
        let reply = server.post(path, &scan(1));
        reply.problem(401, "Authorization");
        assert_eq!(reply.header("www-authenticate"), Some("Bearer"));
    }
    for wrong in ["Bearer key-on", "Bearer key-one2", "Bearer ", "Basic key-one", "key-one", "Bearer # Beamline 7"] {
        assert_eq!(status_with(&server, &format!("Authorization: {wrong}")), 401, "{wrong}");
    }
    for right in ["Bearer key-one", "bearer key-two", "Apikey key-from-file"] {
        assert_eq!(status_with(&server, &format!("Authorization: {right}")), 200, "{right}");
    }
    for path in ["/healthz", "/readyz", "/metrics", "/openapi.yaml", "/docs/"] {
        assert_eq!(
            server.curl(path, &["-H", "Host: lab.example", "-H", "Forwarded: for=_proxy"]).status,
            200,
            "{path}"
        );
    }
    assert!(server.log().contains("/v1/datasets") && !server.log().contains("key-"), "{}", server.log());
}

#[test]
fn an_empty_key_does_not_open_the_service() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(refusal_to_start(&["--api-key", ""]).contains("empty"));
    assert!(refusal_to_start(&["--api-key-file", file.path().to_str().unwrap()]).contains("no key"));
}

#[test]
fn beyond_loopback_a_key_is_made_and_kept() {
    let mut server = Server::with(&["--listen", "0.0.0.0:0"]);
    server.get("/v1/datasets").problem(401, "quietbeam key");
    let shown = quietbeam().arg("key").arg("--data").arg(server.path("data")).output().unwrap().stdout;
    let key = String::from_utf8(shown).unwrap().trim().to_owned();
    assert!(key.len() >= 32 && !server.log().contains(&key));
    server.restart();
    assert_eq!(status_with(&server, &format!("Authorization: Bearer {key}")), 200);
}

#[test]
fn without_a_key_only_this_machine_is_served() {
    let server = Server::with(&["--allow-host", "beamline"]);
    for header in [
        "Host: elsewhere.example",
        "Host: localhost.elsewhere.example",
        "Host: 127.0.0.1.elsewhere.example",
        "Origin: https://elsewhere.example",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "Forwarded: for=_proxy",
        "X-Forwarded-For: unknown",
    ] {
        assert_eq!(status_with(&server, header), 403, "{header}");
    }
    for header in
        ["Host: LocalHost:9000", "Host: [::1]:9000", "Host: beamline:80", &format!("Origin: {}", server.url(""))]
    {
        assert_eq!(status_with(&server, header), 200, "{header}");
    }
}

#[test]
fn cors_lets_in_only_the_listed_origins() {
    let (listed, other) = ("Origin: https://lab.example", "Origin: https://elsewhere.example");
    for keys in [&[][..], &["--api-key", "secret"]] {
        let server = Server::with(&[&["--allow-origin", "https://Lab.example/"], keys].concat());
        let preflight = |origin| {
            server.curl("/v1/denoise", &["-X", "OPTIONS", "-H", origin, "-H", "Access-Control-Request-Method: POST"])
        };
        let call = |origin| server.curl("/v1/jobs", &["-H", origin, "-H", "Authorization: Bearer secret"]);
        for reply in [preflight(listed), call(listed)] {
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (200, Some("https://lab.example")));
        }
        for reply in [preflight(other), call(other)] {
            assert_eq!(reply.header("access-control-allow-origin"), None);
        }
    }
}
