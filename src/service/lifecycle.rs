//! Starting, running and draining.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::access::Access;
use super::{Service, Settings, connections, routes, system, system_error, worker};
use crate::error::Result;

const REOPEN_PAUSE: Duration = Duration::from_millis(500);
/// How long the store gets to close. Nothing is lost if it does not.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

pub fn start_logging(json: bool) {
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let log = if json {
        log.json().flatten_event(true).boxed()
    } else {
        log.with_ansi(std::io::stderr().is_terminal()).boxed()
    };
    // Libraries are silenced: sqlx's warnings can quote a password.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), LevelFilter::INFO);
    tracing_subscriber::registry().with(log).with(ours).try_init().ok();
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "a bug was hit")));
}

pub async fn run(settings: &Settings) -> Result<()> {
    let service = Arc::new(Service::new(settings)?);
    let signal = system::stop_signal().map_err(system_error)?;
    let socket = connections::listen(settings.address.listen).await?;
    let router = routes::router(service.clone(), &settings.allow_origin);
    // As a task, it accepts on the thread that then serves the connection, which saves a hand-over.
    let serving = tokio::spawn({
        let service = service.clone();
        async move { service.connections.serve(socket, router, service.stopping.cancelled()).await }
    });
    let working = async {
        service.stopping.run_until_cancelled(start(&service)).await.transpose()?;
        let expiring =
            async { service.stopping.run_until_cancelled(worker::expire(&service, settings.retention?)).await };
        tokio::join!(worker::work(&service), expiring);
        serving.await.ok();
        timeout(CLOSE_PATIENCE, service.store.close()).await.ok();
        Ok(())
    };
    tokio::select! {
        outcome = working => outcome,
        outcome = drain(&service, signal, settings.drain_timeout) => outcome,
    }
}

/// Opens the store, however long that takes, and settles who may call.
async fn start(service: &Service) -> Result<()> {
    while !service.store.open().await? {
        // Direct requests can be served without it, unless it holds the key.
        service.started.store(true, Relaxed);
        sleep(REOPEN_PAUSE).await;
    }
    if service.access.get().is_none() {
        let key = worker::persist(|| service.store.key()).await?;
        tracing::info!("no key was given, so /v1 needs the service's own, which `quietbeam key` shows");
        // A container's terminal is its log, and there the service is process 1.
        if std::io::stdout().is_terminal() && std::process::id() != 1 {
            println!("The key is {key}");
        }
        service.access.get_or_init(|| Access::with_keys(&[key]));
    }
    service.started.store(true, Relaxed);
    Ok(())
}

/// Starts draining at the signal. Ends when the time for that is up, or at a second signal.
async fn drain(service: &Service, signal: impl Future<Output = ()>, patience: Duration) -> Result<()> {
    signal.await;
    tracing::info!("draining");
    service.stopping.cancel();
    timeout(patience, system::stop_signal().map_err(system_error)?).await.ok();
    tracing::warn!("stopping with requests still in hand");
    Ok(())
}
