//! Accepting connections, and closing them.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::system;
use crate::error::{Error, Result};

/// How long a silence ends the reading of a refused body.
const LINGER: Duration = Duration::from_secs(2);
/// The pause after the system has failed to accept, as it does when out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub struct Connections {
    cap: usize,
    vacancies: Arc<Semaphore>,
    client_timeout: Duration,
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    let unusable =
        |cause| Error::invalid("listen", format!("cannot listen on {address}: {cause}; choose another with --listen"));
    let socket = TcpListener::bind(address).await.map_err(unusable)?;
    tracing::info!("listening on http://{}", socket.local_addr().map_err(unusable)?);
    Ok(socket)
}

impl Connections {
    pub fn new(cap: usize, client_timeout: Duration) -> Self {
        Self { cap, vacancies: Arc::new(Semaphore::new(cap)), client_timeout }
    }

    pub fn open(&self) -> usize {
        // Below the cap, one permit is held for the connection to come.
        match self.vacancies.available_permits() {
            0 => self.cap,
            vacant => (self.cap - vacant).saturating_sub(1),
        }
    }

    /// Serves until `stop`, and then until the requests in hand are answered.
    pub async fn serve(&self, socket: TcpListener, router: Router, stop: impl Future<Output = ()>) {
        // A group of connections is told to close through a channel, which each holds until it has.
        let (in_hand, latecomers) = (watch::Sender::new(()), watch::Sender::new(()));
        tokio::select! {
            () = self.accept(&socket, &router, &in_hand) => {}
            () = stop => {}
        }
        in_hand.send_replace(());
        // Probes and latecomers are told that the service is draining.
        tokio::select! {
            () = self.accept(&socket, &router, &latecomers) => {}
            () = in_hand.closed() => {}
        }
    }

    async fn accept(&self, socket: &TcpListener, router: &Router, group: &watch::Sender<()>) {
        while let Ok(vacancy) = self.vacancies.clone().acquire_owned().await {
            match socket.accept().await {
                Ok((stream, _)) => {
                    let conversation = converse(stream, router.clone(), group.subscribe(), self.client_timeout);
                    tokio::spawn(async move {
                        conversation.await;
                        drop(vacancy);
                    });
                }
                Err(cause) => {
                    tracing::warn!("cannot accept a connection: {cause}");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}

async fn converse(mut stream: TcpStream, router: Router, closing: watch::Receiver<()>, client_timeout: Duration) {
    stream.set_nodelay(true).and_then(|()| system::watch_peer(&stream, client_timeout)).ok();
    answer(&mut stream, router, closing, client_timeout).await;
    timeout(client_timeout, linger(stream)).await.ok();
}

/// Errors here are clients that left or spoke no HTTP, and need no report.
async fn answer(stream: &mut TcpStream, router: Router, mut closing: watch::Receiver<()>, client_timeout: Duration) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(client_timeout);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    connection.await.ok();
}

/// Discards what the client is still sending. Closing on unread bytes would reset the connection, and the client
/// would never see why it was refused.
async fn linger(mut stream: TcpStream) {
    stream.shutdown().await.ok();
    let mut discarded = Vec::with_capacity(64 << 10);
    while let Ok(Ok(1..)) = timeout(LINGER, stream.read_buf(&mut discarded)).await {
        discarded.clear();
    }
}
