//! Stored jobs, as callers see them.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::chunks::{ORDERS, RESULTS};
use super::{Content, Page, Paging, Store, timestamp};
use crate::error::{Problem, Result};
use crate::report::Format;
use crate::service::reply::name_of;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobStatus)]
pub enum Status {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
}

/// A request that was accepted with `Prefer: respond-async`.
#[derive(Serialize, ToSchema)]
pub struct Job {
    pub id: String,
    /// The last part of the route that it was sent to.
    pub kind: String,
    /// The form of its result.
    pub format: Format,
    pub status: Status,
    /// The share of the work that is done, from 0 to 1.
    progress: f64,
    /// Why it failed.
    #[schema(required)]
    pub error: Option<Problem>,
    #[schema(format = DateTime)]
    created: String,
    #[schema(required, format = DateTime)]
    started: Option<String>,
    #[schema(required, format = DateTime)]
    ended: Option<String>,
    #[serde(skip)]
    pub(super) serial: i64,
    #[serde(skip)]
    pub fingerprint: String,
    /// The codes of its result's warnings.
    #[serde(skip)]
    pub warnings: String,
}

impl Job {
    pub(super) fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let time = |column| row.try_get::<Option<i64>, _>(column).map(|time| time.map(timestamp));
        let error: Option<String> = row.try_get("error")?;
        Ok(Self {
            id: row.try_get("id")?,
            kind: row.try_get("kind")?,
            format: variant(row, "format")?,
            status: variant(row, "status")?,
            progress: row.try_get("progress")?,
            error: error.as_deref().map(serde_json::from_str).transpose().map_err(sqlx::Error::decode)?,
            created: timestamp(row.try_get("created")?),
            started: time("started")?,
            ended: time("ended")?,
            serial: row.try_get("serial")?,
            fingerprint: row.try_get("fingerprint")?,
            warnings: row.try_get("warnings")?,
        })
    }
}

fn variant<T: DeserializeOwned>(row: &AnyRow, column: &str) -> sqlx::Result<T> {
    serde_json::from_value(row.try_get::<String, _>(column)?.into()).map_err(sqlx::Error::decode)
}

pub struct Submission<'a> {
    pub kind: &'a str,
    pub format: Format,
    pub idempotency_key: Option<&'a str>,
    /// Tells whether a request that repeats the key is the same request.
    pub fingerprint: &'a str,
    /// All that is needed to run it.
    pub order: &'a [Bytes],
}

impl Store {
    /// Queues a job. If another has taken its idempotency key, gives that one.
    pub async fn add_job(&self, submission: Submission<'_>) -> Result<Job> {
        let Submission { kind, format, idempotency_key, fingerprint, order } = submission;
        let id = uuid::Uuid::new_v4().simple().to_string();
        self.call_writing(order.iter().map(Bytes::len).sum(), async {
            let mut transaction = self.writers.begin().await?;
            // The update changes nothing, but makes the statement return the row that it conflicts with.
            let insert = sqlx::query(
                "INSERT INTO jobs (id, kind, format, idempotency_key, fingerprint, created)
                 VALUES ($1, $2, $3, $4, $5, (SELECT now FROM clock))
                 ON CONFLICT (idempotency_key) DO UPDATE SET kind = jobs.kind
                 RETURNING *",
            );
            let insert = insert.bind(&id).bind(kind).bind(name_of(format)).bind(idempotency_key).bind(fingerprint);
            let job = Job::from_row(&insert.fetch_one(&mut *transaction).await?)?;
            if job.id == id {
                ORDERS.write(&mut transaction, job.serial, order).await?;
            }
            transaction.commit().await?;
            Ok(job)
        })
        .await
    }

    pub async fn job(&self, id: &str) -> Result<Option<Job>> {
        self.find_job("SELECT * FROM jobs WHERE id = $1", id).await
    }

    pub async fn job_with_key(&self, idempotency_key: &str) -> Result<Option<Job>> {
        self.find_job("SELECT * FROM jobs WHERE idempotency_key = $1", idempotency_key).await
    }

    async fn find_job(&self, select: &'static str, value: &str) -> Result<Option<Job>> {
        let row = sqlx::query(select).bind(value).fetch_optional(&self.readers);
        self.call(async { row.await?.as_ref().map(Job::from_row).transpose() }).await
    }

    pub async fn jobs(&self, status: Option<Status>, paging: &Paging) -> Result<Page<Job>> {
        let (below, count) = paging.bounds()?;
        let query = match status {
            None => sqlx::query("SELECT * FROM jobs WHERE serial < $1 ORDER BY serial DESC LIMIT $2"),
            Some(status) => {
                sqlx::query("SELECT * FROM jobs WHERE status = $1 AND serial < $2 ORDER BY serial DESC LIMIT $3")
                    .bind(name_of(status))
            }
        };
        let rows = query.bind(below).bind(count).fetch_all(&self.readers);
        self.call(async { Page::new(rows.await?, count, Job::from_row) }).await
    }

    pub async fn queued_jobs(&self) -> Result<i64> {
        self.call(sqlx::query_scalar("SELECT COUNT(*) FROM jobs WHERE status = 'queued'").fetch_one(&self.readers))
            .await
    }

    /// Where the result of a job that is done is.
    pub async fn result(&self, job: &Job) -> Result<Content> {
        self.content(RESULTS, job.serial).await
    }

    /// False if there was none that had yet to end. Its worker finds out when it next renews the lease.
    pub async fn cancel_job(&self, id: &str) -> Result<bool> {
        let cancel = "UPDATE jobs SET status = 'cancelled', ended = (SELECT now FROM clock)
                      WHERE id = $1 AND status IN ('queued', 'running')";
        self.change(sqlx::query(cancel).bind(id)).await
    }

    /// False if there was none.
    pub async fn delete_job(&self, id: &str) -> Result<bool> {
        self.change(sqlx::query("DELETE FROM jobs WHERE id = $1").bind(id)).await
    }
}
