//! Crashes, shutdowns and a full disk, on SQLite.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::alter_store;
use crate::service::{endless, scan, slow};
use crate::support::server::{LATER, Server, eventually};

/// Kills the service and starts it again once the leases have, in effect, run out.
fn crash(server: &mut Server) {
    server.kill();
    alter_store(&server.path("data"), "UPDATE jobs SET lease = 0, started = NULL");
    server.restart();
}

fn await_claim(server: &Server, job: &str) -> Value {
    eventually("the job is claimed", || Some(server.get(job).ok()).filter(|job| !job["started"].is_null()))
}

#[test]
fn what_was_accepted_survives_a_crash() {
    let mut server = Server::with(&["--threads", "1"]);
    let jobs = [server.submit("/v1/wiener", &slow()), server.submit("/v1/denoise", &scan(1))];
    let dataset = server.upload(&scan(2));
    await_claim(&server, &jobs[0]);
    crash(&mut server);

    assert_eq!(server.get(&format!("/v1/datasets/{dataset}")).ok()["y"], scan(2)["y"]);
    for job in jobs {
        server.await_job(&job, "done");
        assert!(server.get(&format!("{job}/result")).ok()["mean"].is_array());
    }
}

#[test]
fn five_crashes_fail_a_job_but_not_the_one_beside_it() {
    let mut server = Server::with(&["--threads", "2"]);
    let [culprit, bystander] = [(); 2].map(|()| server.submit("/v1/wiener", &endless()));
    for crashes in 0..5 {
        assert_eq!(await_claim(&server, &culprit)["status"], "running");
        if crashes < 2 {
            await_claim(&server, &bystander);
        }
        crash(&mut server);
    }
    assert_eq!(server.await_job(&culprit, "failed")["error"]["code"], "crashed");
    server.get(&format!("{culprit}/result")).problem(500, "5 times");
    await_claim(&server, &bystander);
    server.await_metric(r#"compute_running{lane="stored"} 1"#);
}

#[test]
fn a_shutdown_hands_its_jobs_back_and_is_no_crash() {
    let mut server = Server::with(&["--threads", "1"]);
    let job = server.submit("/v1/wiener", &endless());
    for _ in 0..6 {
        server.await_metric(r#"compute_running{lane="stored"} 1"#);
        server.terminate();
        assert!(server.wait().success());
        // Were the job still leased, this would make it count as crashed.
        crash(&mut server);
    }
    assert_eq!(await_claim(&server, &job)["status"], "running");
}

/// A small file system of its own.
struct Disk(tempfile::TempDir);

impl Disk {
    fn mount() -> Self {
        let folder = tempfile::tempdir().unwrap();
        assert!(
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", "size=8m", "none"])
                .arg(folder.path())
                .status()
                .unwrap()
                .success()
        );
        Self(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg(self.path()).status().unwrap();
    }
}

#[test]
#[ignore = "mounts a small file system, which needs root; .ci/service runs this"]
fn a_full_disk_stops_only_what_needs_the_store() {
    let disk = Disk::mount();
    let server = Server::with(&["--data", disk.path().to_str().unwrap()]);
    let dataset = server.upload(&scan(1));
    let job = server.submit("/v1/wiener", &slow());
    let filler = disk.path().join("filler");
    std::fs::write(&filler, vec![1; 8 << 20]).unwrap_err();

    assert_eq!(server.post("/v1/datasets", &scan(2)).problem(503, "disk")["code"], "store_unavailable");
    server.send("/v1/denoise", scan(2).to_string().as_bytes(), &LATER).problem(503, "disk");
    assert_eq!(server.get("/readyz").ok()["store"], "down");
    server.post("/v1/denoise", &scan(2)).ok();
    server.post("/v1/denoise", &json!({"dataset": dataset})).ok();
    server.await_metric(r#"compute_running{lane="stored"} 0"#);

    std::fs::remove_file(filler).unwrap();
    server.await_job(&job, "done");
    server.upload(&scan(2));
    assert_eq!(server.get("/v1/jobs").ok()["items"].as_array().unwrap().len(), 1);
    server.await_metric("store_up 1");
}
