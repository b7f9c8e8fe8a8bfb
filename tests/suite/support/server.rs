//! The real binary as a service on loopback, and real curl to call it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Arguments for curl that ask for a stored job.
pub const LATER: [&str; 2] = ["-H", "Prefer: respond-async"];

/// The binary, with none of the caller's settings.
pub fn quietbeam() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quietbeam"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("QUIETBEAM_")) {
        command.env_remove(name);
    }
    command
}

/// Polls until `attempt` gives a value. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A running `quietbeam serve` with a scratch folder. Dropping it ends the process.
pub struct Server {
    process: Child,
    /// Host and port.
    pub address: String,
    flags: Vec<String>,
    folder: TempDir,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn with(flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let flags: Vec<String> = flags.iter().map(|&flag| flag.to_owned()).collect();
        let mut server = Self { process: spawn(folder.path(), &flags), address: String::new(), flags, folder };
        server.await_start();
        server
    }

    /// Ends the process as a crash would, if it still runs, and starts another on the same data.
    pub fn restart(&mut self) {
        self.kill();
        self.process = spawn(self.folder.path(), &self.flags);
        self.await_start();
    }

    fn await_start(&mut self) {
        self.address = eventually("the service listens", || {
            assert!(self.process.try_wait().unwrap().is_none(), "the service ended: {}", self.log());
            let log = self.log();
            let (address, _) = log.split_once("listening on http://")?.1.split_once(['\n', '"'])?;
            Some(address.replace("0.0.0.0", "127.0.0.1"))
        });
        eventually("the service is ready", || (self.get("/readyz").status != 503).then_some(()));
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        let command = format!("kill -TERM {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the service ends", || self.process.try_wait().unwrap())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// A path in the scratch folder, which is where curl runs. The service keeps its own files under `data`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.curl(path, &[])
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(path, body.to_string().as_bytes(), &[])
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.curl(path, &["-X", "DELETE"])
    }

    /// Stores a scan, and gives its id.
    pub fn upload(&self, scan: &Value) -> String {
        self.post("/v1/datasets", scan).id(201)
    }

    /// Sends a request to be run later, and gives the job's path.
    pub fn submit(&self, path: &str, body: &Value) -> String {
        format!("/v1/jobs/{}", self.send(path, body.to_string().as_bytes(), &LATER).id(202))
    }

    /// Waits for the job at this path to reach `status`, and gives it.
    #[track_caller]
    pub fn await_job(&self, job: &str, status: &str) -> Value {
        eventually(&format!("the job is {status}"), || {
            let job = self.get(job).ok();
            assert!(job["status"] == status || job["ended"].is_null(), "{job} will never be {status}");
            (job["status"] == status).then_some(job)
        })
    }

    /// Waits for `/metrics` to hold this line, less the prefix of its name.
    #[track_caller]
    pub fn await_metric(&self, line: &str) {
        eventually(line, || self.get("/metrics").body.contains(&format!("\nquietbeam_{line}\n")).then_some(()));
    }

    /// POSTs `body` as it is, with further `arguments` for curl.
    pub fn send(&self, path: &str, body: &[u8], arguments: &[&str]) -> Reply {
        let mut file = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap();
        file.write_all(body).unwrap();
        self.curl(path, &[&["--data-binary", &format!("@{}", file.path().display())], arguments].concat())
    }

    pub fn curl(&self, path: &str, arguments: &[&str]) -> Reply {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--show-error", "--globoff", "--noproxy", "*", "--include"]);
        let output = curl.args(arguments).arg(self.url(path)).current_dir(&self.folder).output().expect("curl runs");
        assert!(output.status.success(), "{}\n{}", String::from_utf8_lossy(&output.stderr), self.log());
        Reply::parse(&String::from_utf8_lossy(&output.stdout))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(folder: &Path, flags: &[String]) -> Child {
    let mut command = quietbeam();
    // Through the environment, so that `flags` can override them.
    command.env("QUIETBEAM_LISTEN", "127.0.0.1:0").env("QUIETBEAM_DATA", folder.join("data"));
    let log = File::create(folder.join("log")).unwrap();
    command.arg("serve").args(flags).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Reply {
    /// Reads a response as it came over the wire.
    pub fn parse(text: &str) -> Self {
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("not a response: {text:?}"));
        match head.split(' ').nth(1).unwrap().parse().unwrap() {
            100 => Self::parse(body),
            status => Self { status, head: head.to_owned(), body: body.to_owned() },
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The JSON body of a reply that must have this status.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.500}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.json(200)
    }

    #[track_caller]
    pub fn id(&self, status: u16) -> String {
        self.json(status)["id"].as_str().unwrap().to_owned()
    }

    /// The problem in a reply that must have this status, and a `detail` that holds `naming`.
    #[track_caller]
    pub fn problem(&self, status: u16, naming: &str) -> Value {
        let problem = self.json(status);
        assert_eq!(self.header("content-type"), Some("application/problem+json"));
        assert!(problem["detail"].as_str().unwrap().contains(naming), "{problem} should name {naming}");
        problem
    }
}
