//! The HTTP service.
//!
//! A request passes from `connections` through `routes` to an `upload`, which becomes an `order`. That runs at once on
//! a lane of `compute`, or goes to the `store`, from which a `worker` of any replica takes it.

mod access;
mod compute;
mod connections;
mod headers;
mod lifecycle;
mod memory;
mod metrics;
mod openapi;
mod order;
mod page;
mod reply;
mod routes;
mod settings;
mod store;
mod system;
mod upload;
mod worker;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Serialize;
pub use settings::{Address, Settings, StoreSettings};
use tokio::runtime::Builder;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use self::access::Access;
use self::compute::Compute;
use self::connections::Connections;
use self::memory::Memory;
use self::metrics::Metrics;
use self::store::Store;
use crate::error::{Code, Error, Result};

/// The network threads only move bytes, so one keeps up with several that compute.
const COMPUTE_THREADS_PER_NETWORK_THREAD: usize = 4;
const PROBE_PATIENCE: Duration = Duration::from_secs(3);

/// Runs the service until it is told to stop.
pub fn serve(settings: Settings) -> Result<()> {
    lifecycle::start_logging(settings.log_json);
    system::raise_file_limit();
    let threads = settings.threads().div_ceil(COMPUTE_THREADS_PER_NETWORK_THREAD);
    let runtime = Builder::new_multi_thread().worker_threads(threads).thread_name("network").enable_all().build();
    let runtime = runtime.map_err(system_error)?;
    let outcome = runtime.block_on(lifecycle::run(&settings));
    runtime.shutdown_background();
    outcome
}

/// The key that the service made for itself.
pub fn generated_key(settings: StoreSettings) -> Result<String> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(system_error)?;
    let none = "this store holds no key; give the service's --data or --database. It makes a key only when it listens \
                beyond loopback with no --api-key";
    runtime.block_on(Store::existing_key(&settings))?.ok_or_else(|| Error::new(Code::NotFound, none))
}

/// Asks the service on this machine whether it is alive, for containers that have no curl.
pub fn check_health(Address { mut listen }: Address) -> Result<()> {
    if listen.ip().is_unspecified() {
        listen.set_ip(if listen.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let mut reply = String::new();
    let asked = TcpStream::connect_timeout(&listen, PROBE_PATIENCE).and_then(|mut stream| {
        stream.set_read_timeout(Some(PROBE_PATIENCE))?;
        stream.write_all(format!("GET /healthz HTTP/1.1\r\nHost: {listen}\r\nConnection: close\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut reply)
    });
    let cause = match asked {
        Ok(_) if reply.starts_with("HTTP/1.1 200") => return Ok(()),
        Ok(_) => format!("it answered {:?}", reply.lines().next().unwrap_or_default()),
        Err(cause) => cause.to_string(),
    };
    Err(Error::new(Code::Unavailable, format!("no healthy service is at {listen}: {cause}")))
}

/// What the routes and the worker share.
struct Service {
    /// Unset until the generated key has been read from the store, if that is needed.
    access: OnceLock<Access>,
    compute: Compute,
    connections: Connections,
    requests: Memory,
    replies: Memory,
    metrics: Metrics,
    store: Arc<Store>,
    job_added: Notify,
    started: AtomicBool,
    stopping: CancellationToken,
    client_timeout: Duration,
    job_queue: i64,
    log_requests: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Starting,
    Ready,
    Draining,
}

impl Service {
    fn new(settings: &Settings) -> Result<Self> {
        let body_memory = (settings.body_memory as usize) << 20;
        Ok(Self {
            access: Access::from_settings(settings)?.map_or_else(OnceLock::new, OnceLock::from),
            compute: Compute::new(settings.threads(), settings.queue as usize)?,
            connections: Connections::new(settings.connections.get() as usize, settings.client_timeout),
            requests: Memory::new(body_memory),
            replies: Memory::new(body_memory),
            metrics: Metrics::default(),
            store: Arc::new(Store::new(&settings.store)?),
            job_added: Notify::new(),
            started: AtomicBool::new(false),
            stopping: CancellationToken::new(),
            client_timeout: settings.client_timeout,
            job_queue: settings.job_queue.into(),
            log_requests: settings.log_requests,
        })
    }

    fn phase(&self) -> Phase {
        if self.stopping.is_cancelled() {
            Phase::Draining
        } else if self.started.load(Relaxed) && self.access.get().is_some() {
            Phase::Ready
        } else {
            Phase::Starting
        }
    }
}

fn system_error(cause: std::io::Error) -> Error {
    Error::new(Code::Internal, format!("the operating system refused: {cause}"))
}
