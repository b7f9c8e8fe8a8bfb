//! Datasets, jobs and the generated key, in SQLite or PostgreSQL. A call that writes returns after the commit.

mod chunks;
mod database;
mod datasets;
mod health;
mod jobs;
mod leases;
mod page;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub use chunks::Content;
pub use datasets::Dataset;
pub use jobs::{Job, Status, Submission};
pub use leases::Claim;
pub use page::{Page, Paging};
use sqlx::AnyPool;

use self::database::Database;
use self::health::Health;
use super::StoreSettings;
use crate::error::{Code, Error, Result};

/// How long a call may take, so that a database that has gone silent holds nobody for long.
const PATIENCE: Duration = Duration::from_secs(8);
/// A write gets a further second for each this many bytes.
const SLOWEST_WRITE: f64 = 1e6;

const READ_KEY: &str = "SELECT value FROM secrets WHERE name = 'api_key'";

type Query<'a> = sqlx::query::Query<'a, sqlx::Any, sqlx::any::AnyArguments>;

pub struct Store {
    database: Database,
    readers: AnyPool,
    writers: AnyPool,
    opened: AtomicBool,
    health: Health,
}

impl Store {
    /// Every call fails until `open` has succeeded.
    pub fn new(settings: &StoreSettings) -> Result<Self> {
        let database = Database::locate(settings)?;
        let (readers, writers) = database.pools();
        Ok(Self { database, readers, writers, opened: AtomicBool::new(false), health: Health::default() })
    }

    /// False if the store cannot be used now, but may be later.
    pub async fn open(&self) -> Result<bool> {
        match self.database.open().await {
            Ok(()) => self.opened.store(true, Relaxed),
            Err(error) if error.code == Code::StoreUnavailable => self.health.failed(&error),
            Err(error) => return Err(error),
        }
        Ok(self.opened.load(Relaxed))
    }

    /// Leaves SQLite's data in one file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }

    /// Whether recent calls have succeeded.
    pub fn is_up(&self) -> bool {
        self.opened.load(Relaxed) && self.health.is_up()
    }

    /// The generated key. The first replica to ask makes it.
    pub async fn key(&self) -> Result<String> {
        let fresh = base16ct::lower::encode_string(&rand::random::<[u8; 24]>());
        self.call(async {
            let insert = "INSERT INTO secrets VALUES ('api_key', $1) ON CONFLICT DO NOTHING";
            sqlx::query(insert).bind(fresh).execute(&self.writers).await?;
            sqlx::query_scalar(READ_KEY).fetch_one(&self.writers).await
        })
        .await
    }

    /// The generated key, read without creating or upgrading anything.
    pub async fn existing_key(settings: &StoreSettings) -> Result<Option<String>> {
        let database = Database::locate(settings)?;
        if database.is_absent() {
            return Ok(None);
        }
        let read = async { sqlx::query_scalar(READ_KEY).fetch_optional(&mut database.connect().await?).await };
        read.await.map_err(|cause| database.explain(cause))
    }

    /// Deletes some of the datasets and ended jobs older than `age`, and says how many. Few go at a time, so that
    /// other writers are not held up.
    pub async fn expire(&self, age: Duration) -> Result<u64> {
        let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
        let mut deleted = 0;
        for (table, time) in [("datasets", "last_upload"), ("jobs", "ended")] {
            let old = format!("{time} < (SELECT now FROM clock) - $1");
            let some = format!("SELECT serial FROM {table} WHERE {old} ORDER BY serial LIMIT 16");
            let delete = sqlx::AssertSqlSafe(format!("DELETE FROM {table} WHERE serial IN ({some}) AND {old}"));
            deleted += self.call(sqlx::query(delete).bind(age).execute(&self.writers)).await?.rows_affected();
        }
        Ok(deleted)
    }

    /// Whether the statement changed a row.
    async fn change(&self, statement: Query<'_>) -> Result<bool> {
        Ok(self.call(statement.execute(&self.writers)).await?.rows_affected() > 0)
    }

    async fn call<T>(&self, queries: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        self.call_writing(0, queries).await
    }

    /// The cause of a failure goes to the log, and not to the caller, who has no business with the database.
    async fn call_writing<T>(&self, bytes: usize, queries: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let down = || {
            let detail = "the store's disk is full, or its database cannot be reached; try again shortly. Direct \
                          requests that name no dataset still work";
            Error::new(Code::StoreUnavailable, detail)
        };
        if !self.opened.load(Relaxed) {
            return Err(down());
        }
        let patience = PATIENCE + Duration::from_secs_f64(bytes as f64 / SLOWEST_WRITE);
        let outcome = tokio::time::timeout(patience, queries).await;
        let outcome = outcome.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into())));
        outcome.inspect(|_| self.health.succeeded()).inspect_err(|cause| self.health.failed(cause)).map_err(|_| down())
    }
}

/// Whether this could be the id of a dataset or a job. Other text may hold NUL, which PostgreSQL takes for an error.
pub fn is_id(text: &str) -> bool {
    text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A stored time, in RFC 3339.
fn timestamp(milliseconds: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}
