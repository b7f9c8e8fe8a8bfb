//! What `/metrics` reports.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::Service;
use super::reply::name_of;
use super::store::Status;

type Labels<const N: usize> = [(&'static str, String); N];

/// What is counted as it happens. The rest is read when it is asked for.
pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    jobs_ended: Family<Labels<1>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        // From a quarter of a millisecond to a minute.
        let histogram = || Histogram::new(exponential_buckets(0.00025, 4.0, 10));
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(histogram),
            jobs_ended: Family::default(),
        }
    }
}

impl Metrics {
    /// `route` is the pattern and not the path, so that callers cannot add series.
    pub fn request_answered(&self, route: &str, status: &str, took: Duration) {
        self.requests.get_or_create(&[("route", route.to_owned()), ("status", status.to_owned())]).inc();
        self.durations.get_or_create(&[("route", route.to_owned())]).observe(took.as_secs_f64());
    }

    pub fn job_ended(&self, status: Status) {
        self.jobs_ended.get_or_create(&[("status", name_of(status))]).inc();
    }
}

/// OpenMetrics text.
pub async fn report(service: &Service) -> String {
    let Metrics { requests, durations, jobs_ended } = &service.metrics;
    let mut registry = Registry::with_prefix("quietbeam");
    registry.register("build", "The release", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    registry.register("requests", "Requests answered", requests.clone());
    registry.register("request_duration_seconds", "Time from a request's headers to its reply's", durations.clone());
    registry.register("jobs_ended", "Stored jobs that this replica ended", jobs_ended.clone());

    let (running, waiting) = (Family::<Labels<1>, Gauge>::default(), Family::<Labels<1>, Gauge>::default());
    for lane in service.compute.lanes() {
        let labels = [("lane", lane.name.to_owned())];
        running.get_or_create(&labels).set(lane.running() as i64);
        waiting.get_or_create(&labels).set(lane.waiting() as i64);
    }
    registry.register("compute_running", "Work that is running", running);
    registry.register("compute_waiting", "Work that waits for its turn", waiting);

    let mut gauge = |name, help, value: i64| registry.register(name, help, ConstGauge::new(value));
    gauge("connections", "Open connections", service.connections.open() as i64);
    gauge("request_bytes", "Memory that requests in hand hold", service.requests.held() as i64);
    gauge("reply_bytes", "Memory that replies hold while they are sent", service.replies.held() as i64);
    // A scrape must not wait for a database that is known to be down.
    let queued = if service.store.is_up() { service.store.queued_jobs().await.ok() } else { None };
    gauge("store_up", "1 if the store can be used", queued.is_some().into());
    if let Some(queued) = queued {
        gauge("jobs_queued", "Stored jobs that wait, for all replicas together", queued);
    }

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("writing to a string cannot fail");
    text
}
