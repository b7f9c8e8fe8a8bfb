//! Stored jobs, as workers see them. A worker claims a job and keeps renewing a lease on it; a lease that runs out
//! means a crash, and any worker may claim the job again.

use bytes::Bytes;
use sqlx::error::ErrorKind::{ForeignKeyViolation, UniqueViolation};
use sqlx::{AssertSqlSafe, Row};

use super::chunks::{ORDERS, RESULTS};
use super::{Content, Job, Query, Store};
use crate::error::{Problem, Result};

/// A shorter lease resumes a crashed job sooner, and mistakes a shorter stall for a crash.
const LEASE_MILLISECONDS: i64 = 10_000;

pub struct Claim {
    pub job: Job,
    /// How many earlier claims ended with the lease running out.
    pub crashes: i64,
    number: i64,
}

impl Claim {
    /// An update that does nothing once the job is cancelled, deleted or claimed anew. Its own values start at $3.
    fn update(&self, assignments: &str) -> Query<'_> {
        let sql = format!("UPDATE jobs SET {assignments} WHERE serial = $1 AND claims = $2 AND status = 'running'");
        sqlx::query(AssertSqlSafe(sql)).bind(self.job.serial).bind(self.number)
    }
}

impl Store {
    /// Claims the oldest job that nobody is running.
    pub async fn claim(&self) -> Result<Option<Claim>> {
        // Just after an outage, a lease that has run out does not mean a crash.
        let abandoned = if self.is_up() { "status = 'running' AND lease < (SELECT now FROM clock)" } else { "FALSE" };
        // Each status is looked up apart, so that the index finds its oldest at once. The outer condition is checked
        // again under the row's lock, so of two workers that pick one job, only the first gets it.
        let claim = format!(
            "UPDATE jobs SET
                 crashes = crashes + CASE status WHEN 'running' THEN 1 ELSE 0 END,
                 claims = claims + 1, lease = (SELECT now FROM clock) + $1,
                 status = 'running', progress = 0, started = (SELECT now FROM clock)
             WHERE (status = 'queued' OR {abandoned}) AND serial = COALESCE(
                 (SELECT MIN(serial) FROM jobs WHERE {abandoned}),
                 (SELECT MIN(serial) FROM jobs WHERE status = 'queued'))
             RETURNING *"
        );
        self.call(async {
            // SQLite commits after the last row, and `fetch_optional` would not wait for that.
            let rows = sqlx::query(AssertSqlSafe(claim)).bind(LEASE_MILLISECONDS).fetch_all(&self.writers).await?;
            let Some(row) = rows.first() else { return Ok(None) };
            Ok(Some(Claim {
                job: Job::from_row(row)?,
                crashes: row.try_get("crashes")?,
                number: row.try_get("claims")?,
            }))
        })
        .await
    }

    /// Where the job's order is.
    pub async fn order(&self, claim: &Claim) -> Result<Content> {
        self.content(ORDERS, claim.job.serial).await
    }

    /// Like the calls below, gives false if the claim no longer holds.
    pub async fn renew(&self, claim: &Claim, progress: f64) -> Result<bool> {
        let renew = claim.update("progress = $3, lease = (SELECT now FROM clock) + $4");
        self.change(renew.bind(progress).bind(LEASE_MILLISECONDS)).await
    }

    /// Puts the job back in the queue, through no fault of its own.
    pub async fn release(&self, claim: &Claim) -> Result<bool> {
        self.change(claim.update("status = 'queued', progress = 0, started = NULL")).await
    }

    pub async fn fail(&self, claim: &Claim, problem: &Problem) -> Result<bool> {
        let fail = claim.update("status = 'failed', error = $3, ended = (SELECT now FROM clock)");
        self.change(fail.bind(serde_json::json!(problem).to_string())).await
    }

    pub async fn finish(&self, claim: &Claim, result: &Bytes, warnings: &str) -> Result<bool> {
        let finish = claim.update("status = 'done', progress = 1, warnings = $3, ended = (SELECT now FROM clock)");
        self.call_writing(result.len(), async {
            let mut transaction = self.writers.begin().await?;
            // The job's row is locked last, so that the lease can be renewed while a large result is written.
            match RESULTS.write(&mut transaction, claim.job.serial, std::slice::from_ref(result)).await {
                Err(sqlx::Error::Database(cause)) if matches!(cause.kind(), ForeignKeyViolation | UniqueViolation) => {
                    return Ok(false);
                }
                written => written?,
            }
            if finish.bind(warnings).execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(false);
            }
            transaction.commit().await.map(|()| true)
        })
        .await
    }
}
