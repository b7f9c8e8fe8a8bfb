//! Overload, clients that stall or leave, and shutdown.

use serde_json::json;

use super::{Client, endless, scan};
use crate::support::server::{Server, eventually};

#[test]
fn a_full_queue_refuses_long_work_and_still_serves_a_live_scan() {
    let server = Server::with(&["--threads", "1", "--queue", "1"]);
    let callers = [(); 2].map(|()| Client::post(&server, "/v1/wiener", &endless()));
    server.await_metric(r#"compute_waiting{lane="long"} 1"#);

    let refused = server.post("/v1/wiener", &endless());
    assert_eq!((&refused.problem(503, "queue")["code"], refused.header("retry-after")), (&json!("busy"), Some("1")));
    server.post("/v1/denoise", &scan(1)).ok();

    drop(callers);
    server.await_metric(r#"compute_running{lane="long"} 0"#);
}

#[test]
fn stalled_clients_are_dropped() {
    let server = Server::with(&["--client-timeout", "300ms"]);
    let in_head = Client::connect(&server).send(b"POST /v1/denoise HTTP/1.1\r\nHo");
    let in_body = Client::begin(&server, "/v1/denoise", 1000).send(b"{");
    assert_eq!(in_head.text(), "");
    in_body.reply().problem(408, "stalled");
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_that_never_reads_its_reply_is_dropped() {
    let server = Server::with(&["--client-timeout", "300ms"]);
    let _deaf = Client::post(&server, "/v1/denoise?samples=5000", &scan(1));
    server.await_metric(r#"requests_total{route="/v1/denoise",status="200"} 1"#);
    server.await_metric("connections 1");
}

#[test]
fn connections_past_the_cap_wait_for_a_vacancy() {
    let server = Server::with(&["--connections", "1"]);
    let (first, second) = (Client::connect(&server), Client::post(&server, "/v1/denoise", &scan(1)));
    second.0.set_read_timeout(Some(std::time::Duration::from_millis(300))).unwrap();
    assert!(second.0.peek(&mut [0]).is_err());
    second.0.set_read_timeout(None).unwrap();
    drop(first);
    second.reply().ok();
}

#[test]
fn large_bodies_share_a_cap_that_spares_small_ones() {
    let server = Server::with(&["--body-memory", "4"]);
    let large = format!("{}{}", scan(1), " ".repeat(2 << 20));
    let holder = Client::begin(&server, "/v1/denoise", 4 << 20).send(&vec![b' '; (4 << 20) - 1]);
    server.await_metric(&format!("request_bytes {}", (4 << 20) - 1));

    server.send("/v1/denoise", large.as_bytes(), &[]).problem(503, "large requests");
    server.post("/v1/denoise", &scan(1)).ok();

    drop(holder);
    server.await_metric("request_bytes 0");
    server.send("/v1/denoise", large.as_bytes(), &[]).ok();
}

#[test]
fn unread_replies_hold_back_large_work() {
    let server = Server::with(&["--body-memory", "1"]);
    let deaf = Client::post(&server, "/v1/denoise?samples=5000", &scan(1));
    server.await_metric(r#"requests_total{route="/v1/denoise",status="200"} 1"#);

    server.post("/v1/wiener", &endless()).problem(503, "large replies");
    server.post("/v1/denoise", &scan(1)).ok();

    deaf.reply().ok();
    server.await_metric("reply_bytes 0");
}

#[test]
fn shutdown_finishes_the_request_in_hand_and_takes_no_more() {
    let (mut server, body) = (Server::start(), scan(1).to_string());
    let _idle = Client::connect(&server);
    let in_hand = Client::begin(&server, "/v1/denoise", body.len()).send(b"{");
    server.await_metric("request_bytes 1");
    server.terminate();
    eventually("it drains", || server.log().contains("draining").then_some(()));

    assert_eq!(server.get("/readyz").json(503)["status"], "draining");
    assert_eq!(server.get("/healthz").status, 200);
    server.post("/v1/denoise", &scan(2)).problem(503, "stopping");

    in_hand.send(&body.as_bytes()[1..]).reply().ok();
    assert!(server.wait().success() && !server.log().contains("still in hand"));
}

#[test]
fn shutdown_does_not_wait_for_ever() {
    let mut server = Server::with(&["--drain-timeout", "100ms"]);
    let _caller = Client::post(&server, "/v1/wiener", &endless());
    server.await_metric(r#"compute_running{lane="long"} 1"#);
    server.terminate();
    assert!(server.wait().success() && server.log().contains("still in hand"));
}
