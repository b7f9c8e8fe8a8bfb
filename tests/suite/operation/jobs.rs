use serde_json::json;

use super::on_both_databases;
use crate::service::{endless, scan};
use crate::support::server::{LATER, Reply, Server, eventually};

on_both_databases!(
    a_job_gives_what_the_direct_call_would,
    a_job_fails_as_the_direct_call_would,
    an_idempotency_key_names_one_job,
    a_job_outlives_its_dataset_and_can_be_stopped,
);

fn cancel(server: &Server, job: &str) -> Reply {
    server.curl(&format!("{job}/cancel"), &["-X", "POST"])
}

fn a_job_gives_what_the_direct_call_would(server: &Server) {
    for path in ["/v1/denoise?samples=400", "/v1/denoise?format=csv&sigma=0"] {
        let job = server.submit(path, &scan(1));
        assert_eq!(server.await_job(&job, "done")["progress"], 1.0);
        assert_eq!(cancel(server, &job).ok()["status"], "done");
        let (stored, direct) = (server.get(&format!("{job}/result")), server.post(path, &scan(1)));
        assert!(stored.status == 200 && stored.body == direct.body);
        for header in ["content-type", "content-length", "quietbeam-warnings"] {
            assert_eq!(stored.header(header), direct.header(header));
        }
        server.get(&format!("{job}/result?format=svg")).problem(422, "format");
        assert_eq!((server.delete(&job).status, server.get(&job).status), (204, 404));
    }
}

fn a_job_fails_as_the_direct_call_would(server: &Server) {
    server.send("/v1/denoise?sampels=1", scan(1).to_string().as_bytes(), &LATER).problem(422, "sampels");
    assert_eq!(server.get("/v1/jobs").ok()["items"], json!([]));

    // Only the work shows that this is no covariance.
    let request = json!({"y": [1, 2], "sigma": 0.1, "signal": {"kind": "matrix", "values": [[1, 5], [5, 1]]}});
    let (job, problem) = (server.submit("/v1/wiener", &request), server.post("/v1/wiener", &request).problem(422, ""));
    assert_eq!(server.await_job(&job, "failed")["error"], problem);
    assert_eq!(server.get(&format!("{job}/result")).problem(422, ""), problem);
}

fn an_idempotency_key_names_one_job(server: &Server) {
    let dataset = server.upload(&scan(1));
    let body = json!({"dataset": dataset}).to_string();
    let send = |path| server.send(path, body.as_bytes(), &[LATER, ["-H", "Idempotency-Key: scan-17"]].concat());
    let ids = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| send("/v1/denoise").id(202))).map(|caller| caller.join().unwrap())
    });
    assert!(ids.iter().all(|id| *id == ids[0]));

    server.delete(&format!("/v1/datasets/{dataset}"));
    assert_eq!(send("/v1/denoise").id(202), ids[0]);
    for other in ["/v1/denoise?samples=1", "/v1/denoise?format=csv", "/v1/wiener"] {
        send(other).problem(422, "Idempotency-Key");
    }
    assert_eq!(server.get("/v1/jobs").ok()["items"].as_array().unwrap().len(), 1);
}

fn a_job_outlives_its_dataset_and_can_be_stopped(server: &Server) {
    let [cancelled, deleted] = [(); 2].map(|()| server.submit("/v1/wiener", &endless()));
    let dataset = server.upload(&scan(1));
    let last = server.submit("/v1/denoise", &json!({"dataset": dataset}));
    assert_eq!(server.delete(&format!("/v1/datasets/{dataset}")).status, 204);

    eventually("it reports progress", || (server.get(&cancelled).ok()["progress"].as_f64() > Some(0.0)).then_some(()));
    assert_eq!(server.get(&format!("{last}/result")).problem(409, "queued")["code"], "not_ready");
    assert_eq!(server.get("/v1/jobs?status=queued").ok()["items"].as_array().unwrap().len(), 2);
    let direct = server.post("/v1/denoise", &scan(1)).ok();

    assert_eq!(cancel(server, &cancelled).ok()["status"], "cancelled");
    server.get(&format!("{cancelled}/result")).problem(409, "cancelled");
    server.await_job(&deleted, "running");
    assert_eq!(server.delete(&deleted).status, 204);
    server.await_job(&last, "done");
    assert_eq!(server.get(&format!("{last}/result")).ok(), direct);
}

#[test]
fn the_queue_of_stored_jobs_is_bounded() {
    let server = Server::with(&["--threads", "1", "--job-queue", "1"]);
    server.await_job(&server.submit("/v1/wiener", &endless()), "running");
    server.submit("/v1/denoise", &scan(1));
    server.send("/v1/denoise", scan(2).to_string().as_bytes(), &LATER).problem(503, "queue");
    server.await_metric("jobs_queued 1");
}
