//! A request's fields, whether they came as JSON, files, a query or command-line options.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use crate::error::Result;
use crate::scan::Scan;

/// A request as it arrived, decompressed but not parsed. This is all that a stored job keeps.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// A body or the file parts of a form: each is JSON, or a data file.
    pub parts: Vec<Part>,
    /// Options by dotted name, from the query, form fields or the command line. `format` is not among them.
    pub options: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: Option<String>,
    pub bytes: Bytes,
}

/// The fields that describe a scan. They stand for it in a job's schema.
#[derive(Debug, Deserialize, ToSchema)]
pub struct ScanFields {}

/// The fields of a request that no part of its job has taken yet.
pub struct Fields {}

impl Fields {
    pub fn parse(_input: &Input) -> Result<Self> {
        todo!()
    }

    /// The ids of the stored datasets that the request names, in a batch's requests too.
    pub fn dataset_ids(&self) -> Vec<String> {
        todo!()
    }

    /// Supplies a dataset that `dataset_ids` named. One that is not supplied is a 404 when its scan is taken.
    pub fn supply(&mut self, _id: String, _scan: Scan) {
        todo!()
    }

    /// Takes the top-level fields that the struct `T` names. `T` must not use `flatten`.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        todo!()
    }

    /// Takes the request's one scan, from its arrays, file or dataset, validated and with its ranges masked.
    pub fn scan(&mut self) -> Result<Scan> {
        todo!()
    }

    /// Takes repeated scans, from `scans`, `datasets`, several files, or the columns of one file.
    pub fn scans(&mut self) -> Result<Vec<Scan>> {
        todo!()
    }

    /// Fails if a field is left over, naming it.
    pub fn finish(self) -> Result<()> {
        todo!()
    }
}
