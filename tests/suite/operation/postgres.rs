//! Replicas on a real PostgreSQL, which each test starts for itself.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::service::{refusal_to_start, scan, slow};
use crate::support::server::{LATER, Server, quietbeam};

const PASSWORD: &str = "not-for-the-log";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        std::fs::write(folder.path().join("password"), PASSWORD).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let database = Self { folder, port };
        database.call("initdb", &["-U", "lab", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"]);
        database.resume();
        database
    }

    fn resume(&self) {
        let options = format!("-p {} -h 127.0.0.1 -k ''", self.port);
        self.call("pg_ctl", &["start", "--log", "log", "--options", &options]);
    }

    /// Stops it as a power cut would.
    fn crash(&self) {
        self.call("pg_ctl", &["stop", "--mode", "immediate"]);
    }

    fn url(&self) -> String {
        format!("postgres://lab:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn replica(&self, flags: &[&str]) -> Server {
        Server::with(&[&["--database", &self.url(), "--threads", "1"], flags].concat())
    }

    pub fn run(&self, sql: &str) {
        self.call("psql", &[&self.url(), "--command", sql]);
    }

    fn call(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn command(&self, program: &str) -> Command {
        let programs = Command::new("pg_config").arg("--bindir").output().expect("PostgreSQL is installed").stdout;
        let mut command = Command::new(Path::new(str::from_utf8(&programs).unwrap().trim()).join(program));
        let owner = self.folder.path().metadata().unwrap();
        command.uid(owner.uid()).gid(owner.gid()).current_dir(&self.folder);
        command.env("PGDATA", self.folder.path().join("data")).env("LC_ALL", "C");
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.command("pg_ctl").args(["stop", "--mode", "immediate"]).output().unwrap();
    }
}

fn two_replicas(database: &Postgres, flags: &[&str]) -> [Server; 2] {
    std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(|| database.replica(flags))).map(|one| one.join().unwrap()))
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn replicas_share_datasets_and_run_each_job_once() {
    let database = Postgres::start();
    let replicas = two_replicas(&database, &[]);
    let request = serde_json::json!({"dataset": replicas[0].upload(&scan(1))});
    let jobs: Vec<_> = (0..20).map(|at| replicas[at % 2].submit("/v1/denoise", &request)).collect();
    let direct = replicas[1].post("/v1/denoise", &scan(1)).ok();
    for job in jobs {
        replicas[1].await_job(&job, "done");
        assert_eq!(replicas[0].get(&format!("{job}/result")).ok(), direct);
    }
    database.run("DO $$ BEGIN ASSERT (SELECT SUM(claims) FROM jobs) = 20; END $$");
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn replicas_share_the_generated_key() {
    let database = Postgres::start();
    let replicas = two_replicas(&database, &["--listen", "0.0.0.0:0"]);
    let key = quietbeam().args(["key", "--database", &database.url()]).output().unwrap().stdout;
    let header = format!("Authorization: Bearer {}", String::from_utf8(key).unwrap().trim());
    for replica in replicas {
        assert_eq!((replica.get("/v1/jobs").status, replica.curl("/v1/jobs", &["-H", &header]).status), (401, 200));
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn a_replica_takes_over_the_job_of_one_that_was_killed() {
    let database = Postgres::start();
    let mut doomed = database.replica(&[]);
    let job = doomed.submit("/v1/wiener", &slow());
    doomed.await_job(&job, "running");
    doomed.kill();

    let survivor = database.replica(&[]);
    survivor.await_job(&job, "done");
    assert!(survivor.get(&format!("{job}/result")).ok()["mean"].is_array());
    database.run("DO $$ BEGIN ASSERT (SELECT crashes FROM jobs) = 1; END $$");
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn replicas_outlast_a_crash_of_the_database() {
    let database = Postgres::start();
    let early = database.replica(&[]);
    let dataset = early.upload(&scan(1));
    let jobs = [early.submit("/v1/wiener", &slow()), early.submit("/v1/denoise", &scan(2))];
    database.crash();

    let replicas = [early, database.replica(&[])];
    for replica in &replicas {
        let refused = replica.send("/v1/denoise", scan(3).to_string().as_bytes(), &LATER);
        assert_eq!(refused.problem(503, "database")["code"], "store_unavailable");
        assert_eq!(replica.get("/readyz").ok()["store"], "down");
        replica.post("/v1/denoise", &scan(3)).ok();
    }

    database.resume();
    for (replica, job) in replicas.iter().zip(jobs) {
        replica.await_metric("store_up 1");
        replica.await_job(&job, "done");
        assert_eq!(replica.get(&format!("/v1/datasets/{dataset}")).ok()["y"], scan(1)["y"]);
        assert!(replica.log().contains("the store is down") && !replica.log().contains(PASSWORD));
    }
    database.run("DO $$ BEGIN ASSERT (SELECT SUM(crashes) FROM jobs) = 0; END $$");
}

#[test]
#[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
fn a_database_that_can_never_be_used_stops_the_start() {
    let database = Postgres::start();
    drop(database.replica(&[]));
    database.run("INSERT INTO _sqlx_migrations VALUES (999, '', now(), TRUE, '', 0)");
    for (url, naming) in [
        (database.url(), "newer quietbeam"),
        (database.url().replace(PASSWORD, &format!("{PASSWORD}2")), "password"),
        (database.url().replace(PASSWORD, &format!("{PASSWORD}/")), "percent-encoded"),
    ] {
        let refusal = refusal_to_start(&["--database", &url]);
        assert!(refusal.contains(naming) && !refusal.contains(PASSWORD), "{refusal}");
    }
}
