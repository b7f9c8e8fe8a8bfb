//! The options of `quietbeam serve`.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use axum::http::{HeaderValue, Uri};
use clap::builder::BoolishValueParser;

/// The options of `quietbeam serve`. They hold secrets, so they are not `Debug`.
#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    pub address: Address,

    #[command(flatten)]
    pub store: StoreSettings,

    /// Compute threads [default: all cores]
    #[arg(long, env = "QUIETBEAM_THREADS", value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// How many requests of like cost may wait for their turn; more get 503
    #[arg(long, env = "QUIETBEAM_QUEUE", value_name = "N", default_value_t = 128)]
    pub queue: u32,

    /// How many stored jobs may wait for their turn; more get 503
    #[arg(long, env = "QUIETBEAM_JOB_QUEUE", value_name = "N", default_value_t = 10_000)]
    pub job_queue: u32,

    /// Delete datasets and ended jobs after this long, such as 30d or 12h [default: keep them]
    #[arg(long, env = "QUIETBEAM_RETENTION", value_name = "TIME", value_parser = duration)]
    pub retention: Option<Duration>,

    /// A key that callers of /v1 must give; repeatable, or several with commas
    #[arg(long, env = "QUIETBEAM_API_KEY", hide_env_values = true, value_name = "KEY", value_delimiter = ',')]
    pub api_key: Vec<String>,

    /// A file of keys, one a line
    #[arg(long, env = "QUIETBEAM_API_KEY_FILE", value_name = "FILE")]
    pub api_key_file: Option<PathBuf>,

    /// A host name, besides loopback's, to answer to when no key is set; repeatable
    #[arg(long, env = "QUIETBEAM_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    pub allow_host: Vec<String>,

    /// A site whose pages may call the service (CORS), such as https://beamline.example; repeatable
    #[arg(long, env = "QUIETBEAM_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub allow_origin: Vec<HeaderValue>,

    /// How many connections may be open; more wait to be accepted
    #[arg(long, env = "QUIETBEAM_CONNECTIONS", value_name = "N", default_value = "4096")]
    pub connections: NonZeroU32,

    /// MiB that requests in hand may hold, and likewise replies; beyond it, large requests get 503
    #[arg(long, env = "QUIETBEAM_BODY_MEMORY", value_name = "MIB", default_value_t = 1024)]
    pub body_memory: u32,

    /// How long a client may stall while it sends a request or reads the reply
    #[arg(long, env = "QUIETBEAM_CLIENT_TIMEOUT", value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub client_timeout: Duration,

    /// How long the requests in hand may take to finish at shutdown
    #[arg(long, env = "QUIETBEAM_DRAIN_TIMEOUT", value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub drain_timeout: Duration,

    /// Log every request, not only those that fail
    #[arg(long, env = "QUIETBEAM_LOG_REQUESTS", value_parser = BoolishValueParser::new())]
    pub log_requests: bool,

    /// Log one JSON object a line
    #[arg(long, env = "QUIETBEAM_LOG_JSON", value_parser = BoolishValueParser::new())]
    pub log_json: bool,
}

/// Where the service listens.
#[derive(clap::Args)]
pub struct Address {
    /// The address and port to listen on. Beyond loopback, a key is always needed
    #[arg(long, env = "QUIETBEAM_LISTEN", value_name = "ADDRESS", value_parser = address)]
    #[arg(default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
}

/// Where datasets, jobs and the generated key are kept.
#[derive(clap::Args)]
pub struct StoreSettings {
    /// The folder of the SQLite database [default: quietbeam in the user's data folder]
    #[arg(long, env = "QUIETBEAM_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// A database in its place, which replicas can share: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, env = "QUIETBEAM_DATABASE", hide_env_values = true, value_name = "URL")]
    pub database: Option<String>,
}

impl Settings {
    pub(super) fn threads(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1).parse().or(Err("give an IP address and a port, such as 0.0.0.0:8080"))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let signed = text.parse().and_then(|span: jiff::Span| span.to_duration(days)).ok();
    let positive = signed.filter(jiff::SignedDuration::is_positive).map(jiff::SignedDuration::unsigned_abs);
    positive.ok_or("give a positive time with its unit, such as 45s, 10m, 12h or 30d")
}

/// An origin as browsers write it.
fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let origin = text.trim_end_matches('/').to_ascii_lowercase();
    let bare = origin.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some() && uri.path() == "/");
    origin.parse().ok().filter(|_| bare).ok_or("give a scheme and a host, such as https://beamline.example")
}
