//! The HTTP service.

mod access;
mod compute;
mod connections;
mod headers;
mod memory;
mod openapi;
mod page;
mod reply;
mod routes;
mod settings;
mod upload;

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

pub use settings::{Settings, StoreSettings as KeySettings};
use tokio::signal::unix::{SignalKind, signal};

use self::access::Access;
use self::compute::Compute;
use self::connections::Listener;
use self::memory::Memory;
use crate::error::{Code, Error, Result};

/// What the routes share.
struct Service {
    access: Access,
    compute: Compute,
    memory: Memory,
    client_timeout: Duration,
}

/// Runs the service until it is told to stop.
pub fn serve(settings: Settings) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal()).init();
    let system = |cause: std::io::Error| Error::new(Code::Internal, cause.to_string());
    let access = Access::from_settings(&settings)?;
    let service = Arc::new(Service {
        access: access.ok_or_else(|| Error::invalid("listen", "beyond loopback a key is needed; give --api-key"))?,
        compute: Compute::new(settings.threads(), settings.queue as usize)?,
        memory: Memory::new((settings.body_memory as usize) << 20),
        client_timeout: settings.client_timeout,
    });
    let threads = settings.threads().div_ceil(4);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    runtime.map_err(system)?.block_on(async {
        let mut terminate = signal(SignalKind::terminate()).map_err(system)?;
        let stop = async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = tokio::signal::ctrl_c() => {}
            }
        };
        let listener = Listener::bind(&settings).await?;
        tokio::spawn(listener.serve(routes::router(service), stop)).await.map_err(|_| Error::panicked())
    })
}

/// The key that the service made for itself.
pub fn generated_key(_settings: KeySettings) -> Result<String> {
    Err(Error::new(Code::NotFound, "the service has made no key"))
}
