//! Stored scans.

use bytes::Bytes;
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::chunks::DATASETS;
use super::{Content, Page, Paging, Store, is_id, timestamp};
use crate::error::Result;

/// A stored scan.
#[derive(Serialize, ToSchema)]
pub struct Dataset {
    /// A hash of the scan as read, with its `meta`. Give it as `dataset` in any job.
    pub id: String,
    points: i64,
    /// The start of `meta.title`.
    #[schema(required)]
    title: Option<String>,
    #[schema(format = DateTime)]
    created: String,
}

impl Dataset {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            points: row.try_get("points")?,
            title: row.try_get("title")?,
            created: timestamp(row.try_get("created")?),
        })
    }
}

impl Store {
    /// Stores a scan's JSON, unless the id is there already.
    pub async fn add_dataset(&self, id: &str, points: usize, title: Option<String>, json: Bytes) -> Result<Dataset> {
        self.call_writing(json.len(), async {
            let mut transaction = self.writers.begin().await?;
            let row = sqlx::query(
                "INSERT INTO datasets (id, points, title, created, last_upload)
                 VALUES ($1, $2, $3, (SELECT now FROM clock), (SELECT now FROM clock))
                 ON CONFLICT (id) DO UPDATE SET uploads = datasets.uploads + 1, last_upload = excluded.last_upload
                 RETURNING *",
            );
            let row = row.bind(id).bind(points as i64).bind(title).fetch_one(&mut *transaction).await?;
            if row.try_get::<i64, _>("uploads")? == 1 {
                DATASETS.write(&mut transaction, row.try_get("serial")?, &[json]).await?;
            }
            transaction.commit().await?;
            Dataset::from_row(&row)
        })
        .await
    }

    /// Where a scan's JSON is.
    pub async fn dataset(&self, id: &str) -> Result<Option<Content>> {
        if !is_id(id) {
            return Ok(None);
        }
        let query = sqlx::query_scalar("SELECT serial FROM datasets WHERE id = $1").bind(id);
        match self.call(query.fetch_optional(&self.readers)).await? {
            Some(serial) => self.content(DATASETS, serial).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn datasets(&self, paging: &Paging) -> Result<Page<Dataset>> {
        let (below, count) = paging.bounds()?;
        let query = sqlx::query("SELECT * FROM datasets WHERE serial < $1 ORDER BY serial DESC LIMIT $2");
        let rows = query.bind(below).bind(count).fetch_all(&self.readers);
        self.call(async { Page::new(rows.await?, count, Dataset::from_row) }).await
    }

    /// False if there was none.
    pub async fn delete_dataset(&self, id: &str) -> Result<bool> {
        self.change(sqlx::query("DELETE FROM datasets WHERE id = $1").bind(id)).await
    }
}
