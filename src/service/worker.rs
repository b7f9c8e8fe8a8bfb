//! Runs the stored jobs, and deletes what has outlived its retention.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use super::Service;
use super::order::Order;
use super::reply::warning_codes;
use super::store::{Claim, Status};
use crate::error::{Code, Error, Problem, Result};
use crate::jobs::Kind;
use crate::progress::Progress;
use crate::report::Output;
use crate::request::Fields;

/// How often the store is asked for other replicas' jobs, told of progress, and asked about cancelling.
const POLL: Duration = Duration::from_millis(500);
const CRASHES_TO_FAIL: i64 = 5;
/// After this many crashes a job runs alone, so that it cannot use up the chances of the jobs beside it.
const CRASHES_TO_ISOLATE: i64 = 2;
const RETENTION_POLL: Duration = Duration::from_secs(60);

/// Claims and runs jobs until the service stops, and then hands back those that it holds.
pub async fn work(service: &Arc<Service>) {
    let threads = service.compute.stored.threads;
    let (slots, running) = (Arc::new(Semaphore::new(threads)), TaskTracker::new());
    while let Some(Ok(slot)) = service.stopping.run_until_cancelled(slots.clone().acquire_owned()).await {
        let Some(claim) = next_claim(service).await else { break };
        let others = if claim.crashes >= CRASHES_TO_ISOLATE { threads - 1 } else { 0 };
        let (service, others_done) = (service.clone(), slots.clone().acquire_many_owned(others as u32));
        let attending = running.spawn(async move {
            attend(&service, &claim, others_done).await;
            drop(slot);
        });
        if others > 0 {
            attending.await.ok();
        }
    }
    running.close();
    running.wait().await;
}

/// `None` once the service stops.
async fn next_claim(service: &Service) -> Option<Claim> {
    loop {
        if let Ok(Some(claim)) = service.store.claim().await {
            return Some(claim);
        }
        service.stopping.run_until_cancelled(timeout(POLL, service.job_added.notified())).await?.ok();
    }
}

/// Sees a job through, while the claim holds and the service runs. It starts once `turn` has come.
async fn attend(service: &Service, claim: &Claim, turn: impl Future) {
    let progress = Progress::default();
    let run_and_record = async {
        let _turn = turn.await;
        record(service, claim, run(service, claim, &progress).await).await;
    };
    let keep_lease = async {
        sleep(POLL).await;
        while service.store.renew(claim, progress.done()).await != Ok(false) {
            sleep(POLL).await;
        }
    };
    let attending = async {
        tokio::select! {
            biased;
            () = run_and_record => {}
            () = keep_lease => {}
        }
    };
    if service.stopping.run_until_cancelled(attending).await.is_none() {
        // If this fails, the lease runs out instead.
        service.store.release(claim).await.ok();
    }
}

async fn run(service: &Service, claim: &Claim, progress: &Progress) -> Result<Output> {
    if claim.crashes >= CRASHES_TO_FAIL {
        let detail = format!(
            "the service crashed or was killed {CRASHES_TO_FAIL} times while it ran this job, most likely for lack of \
             memory; make the job smaller, or give the service more"
        );
        return Err(Error::new(Code::Crashed, detail));
    }
    let unknown = || Error::new(Code::NotFound, format!("this release has no job `{}`", claim.job.kind));
    let kind = Kind::named(&claim.job.kind).ok_or_else(unknown)?;
    let store = &service.store;
    let bytes = persist(|| async { store.read(store.order(claim).await?).try_concat().await }).await?;
    let order = Order::decode(kind, claim.job.format, bytes.into())?;
    let work = move |progress: &Progress| {
        let task = order.prepare(Fields::parse(&order.input)?)?;
        drop(order);
        task.run(progress)
    };
    service.compute.stored.run(progress.clone(), work).await
}

/// Holds on to the outcome for as long as the store is down.
async fn record(service: &Service, claim: &Claim, outcome: Result<Output>) {
    let store = &service.store;
    let (status, recorded) = match outcome {
        Ok(output) => {
            let (warnings, bytes) = (warning_codes(&output), Bytes::from(output.pieces.concat()));
            drop(output);
            (Status::Done, persist(|| store.finish(claim, &bytes, &warnings)).await)
        }
        Err(error) if error.code == Code::Busy => {
            sleep(POLL).await;
            (Status::Queued, persist(|| store.release(claim)).await)
        }
        Err(error) => {
            let problem = Problem::from(error);
            tracing::info!(job = claim.job.id, detail = problem.detail, "a job failed");
            (Status::Failed, persist(|| store.fail(claim, &problem)).await)
        }
    };
    if recorded == Ok(true) && status != Status::Queued {
        service.metrics.job_ended(status);
    }
}

/// Repeats a call until the store is there to answer it.
pub async fn persist<T, F: Future<Output = Result<T>>>(call: impl Fn() -> F) -> Result<T> {
    loop {
        match call().await {
            Err(error) if error.code == Code::StoreUnavailable => sleep(POLL).await,
            outcome => return outcome,
        }
    }
}

pub async fn expire(service: &Service, retention: Duration) {
    loop {
        let mut deleted = 0;
        while let Ok(more @ 1..) = service.store.expire(retention).await {
            deleted += more;
        }
        if deleted > 0 {
            tracing::info!(deleted, "datasets and jobs outlived their retention");
        }
        sleep(RETENTION_POLL.min(retention)).await;
    }
}
