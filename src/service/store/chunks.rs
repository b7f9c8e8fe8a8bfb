//! Large contents, written and read a chunk at a time.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, stream};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::Store;
use crate::error::{Code, Error, Result};

/// Larger chunks need fewer queries, and more memory for each download.
const CHUNK_BYTES: usize = 1 << 20;

/// A table of chunks.
#[derive(Clone, Copy)]
pub(super) struct Shelf(&'static str);

pub(super) const DATASETS: Shelf = Shelf("dataset_chunks");
pub(super) const ORDERS: Shelf = Shelf("order_chunks");
pub(super) const RESULTS: Shelf = Shelf("result_chunks");

/// Where some stored bytes are.
#[derive(Clone, Copy)]
pub struct Content {
    shelf: Shelf,
    owner: i64,
    pub size: usize,
}

impl Shelf {
    /// Stores the pieces end to end.
    pub(super) async fn write(self, connection: &mut AnyConnection, owner: i64, pieces: &[Bytes]) -> sqlx::Result<()> {
        let mut start = 0;
        for piece in pieces {
            for chunk in piece.chunks(CHUNK_BYTES) {
                let insert = AssertSqlSafe(format!("INSERT INTO {} VALUES ($1, $2, $3)", self.0));
                sqlx::query(insert).bind(owner).bind(start).bind(chunk).execute(&mut *connection).await?;
                start += chunk.len() as i64;
            }
        }
        Ok(())
    }
}

impl Store {
    pub(super) async fn content(&self, shelf: Shelf, owner: i64) -> Result<Content> {
        let sum = AssertSqlSafe(format!("SELECT SUM(LENGTH(bytes)) FROM {} WHERE owner = $1", shelf.0));
        let size: Option<i64> = self.call(sqlx::query_scalar(sum).bind(owner).fetch_one(&self.readers)).await?;
        Ok(Content { shelf, owner, size: size.ok_or_else(deleted)? as usize })
    }

    /// No connection is held between chunks, so a slow reader holds up nobody.
    pub fn read(self: &Arc<Self>, content: Content) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
        stream::try_unfold((self.clone(), 0), move |(store, start)| async move {
            if start == content.size {
                return Ok(None);
            }
            let chunk = store.chunk(content, start).await?;
            let end = start + chunk.len();
            Ok(Some((chunk, (store, end))))
        })
    }

    async fn chunk(&self, Content { shelf, owner, .. }: Content, start: usize) -> Result<Vec<u8>> {
        let select = AssertSqlSafe(format!("SELECT bytes FROM {} WHERE owner = $1 AND start = $2", shelf.0));
        let query = sqlx::query_scalar(select).bind(owner).bind(start as i64);
        self.call(query.fetch_optional(&self.readers)).await?.ok_or_else(deleted)
    }
}

fn deleted() -> Error {
    Error::new(Code::NotFound, "it was deleted while it was being read")
}
