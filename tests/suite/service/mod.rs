//! The service over HTTP, without its store.

mod access;
mod bodies;
mod description;
mod load;

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::server::{Reply, Server};
use crate::support::signals::{counts, pattern, rng};

/// A small scan.
pub fn scan(seed: u64) -> Value {
    let rng = &mut rng(seed);
    let (x, truth) = pattern(200, 50.0, rng);
    json!({"x": x, "y": counts(&truth, rng)})
}

/// A request for `/v1/wiener` that takes about a second.
pub fn slow() -> Value {
    dense(3000, json!({"kind": "cauchy", "power": 1, "decay": 2, "amplitude": 1, "length_scale": 20}))
}

/// A request for `/v1/wiener` that no test waits out.
pub fn endless() -> Value {
    dense(5000, json!({"kind": "cauchy"}))
}

fn dense(points: usize, signal: Value) -> Value {
    json!({"y": quietbeam::random::normals(&mut rng(0), points), "sigma": 0.3, "signal": signal, "solver": "dense"})
}

/// A client that does what curl will not: stall, leave, or send everything before it reads.
struct Client(TcpStream);

impl Client {
    fn connect(server: &Server) -> Self {
        Self(TcpStream::connect(&server.address).unwrap())
    }

    /// Sends the head of a POST that declares a body of `length` bytes.
    fn begin(server: &Server, path: &str, length: usize) -> Self {
        let head = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}");
        Self::connect(server).send(format!("{head}\r\n\r\n").as_bytes())
    }

    fn post(server: &Server, path: &str, body: &Value) -> Self {
        let body = body.to_string();
        Self::begin(server, path, body.len()).send(body.as_bytes())
    }

    fn send(mut self, bytes: &[u8]) -> Self {
        self.0.write_all(bytes).unwrap();
        self
    }

    /// All that the service sends until it closes.
    fn text(mut self) -> String {
        let mut text = String::new();
        self.0.read_to_string(&mut text).unwrap();
        text
    }

    fn reply(self) -> Reply {
        Reply::parse(&self.text())
    }
}

/// What the service says when these flags keep it from starting.
pub fn refusal_to_start(flags: &[&str]) -> String {
    let mut command = crate::support::server::quietbeam();
    let output = command.args(["serve", "--listen", "127.0.0.1:0"]).args(flags).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}
