//! Lists, newest first, a page at a time.

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::{IntoParams, ToSchema};

use crate::error::{Error, Result};

const DEFAULT_LIMIT: u16 = 50;
const LARGEST_LIMIT: u16 = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many to list.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<u16>,
    /// The `next` of the page before.
    pub cursor: Option<i64>,
}

/// Part of a list, newest first.
#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    items: Vec<T>,
    /// The `cursor` that gives the next page; `null` on the last.
    #[schema(required)]
    next: Option<i64>,
}

impl Paging {
    /// The serial number that the page lies below, and how many rows to fetch. One more than the limit shows whether
    /// another page follows.
    pub(super) fn bounds(&self) -> Result<(i64, i64)> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=LARGEST_LIMIT).contains(&limit) {
            return Err(Error::invalid("limit", format!("limit is {limit}; choose from 1 to {LARGEST_LIMIT}")));
        }
        Ok((self.cursor.unwrap_or(i64::MAX), i64::from(limit) + 1))
    }
}

impl<T> Page<T> {
    pub(super) fn new(mut rows: Vec<AnyRow>, fetched: i64, read: fn(&AnyRow) -> sqlx::Result<T>) -> sqlx::Result<Self> {
        let more = rows.len() as i64 == fetched && rows.pop().is_some();
        let next = rows.last().filter(|_| more).map(|row| row.try_get("serial")).transpose()?;
        Ok(Self { items: rows.iter().map(read).collect::<sqlx::Result<_>>()?, next })
    }
}
