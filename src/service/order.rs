//! All that it takes to run a job. A stored job keeps this, so it runs even if its datasets are deleted.

use std::pin::pin;

use bytes::Bytes;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Service;
use super::headers::accepted_format;
use super::upload::{Upload, parsing_cost};
use crate::error::{Code, Error, Result};
use crate::jobs::{Kind, Task};
use crate::report::Format;
use crate::request::{Fields, Input, Part};

pub struct Order {
    pub kind: &'static Kind,
    pub format: Format,
    pub input: Input,
    pub datasets: Datasets,
}

/// The first line of a stored order. The bytes of the parts, and then of the datasets, follow it.
#[derive(Serialize, Deserialize)]
struct Manifest {
    options: Vec<(String, String)>,
    /// Names and sizes.
    parts: Vec<(Option<String>, usize)>,
    /// Ids and sizes.
    datasets: Vec<(String, usize)>,
}

impl Order {
    /// Its datasets are yet to be loaded.
    pub fn unpack(kind: &'static Kind, upload: &Upload) -> Result<Self> {
        let mut input = upload.unpack()?;
        let format = match input.options.extract_if(.., |(option, _)| option == "format").last() {
            Some((_, name)) => Format::named(&name)?,
            None => accepted_format(&upload.headers, kind.formats),
        };
        Ok(Self { kind, format, input, datasets: Datasets::default() })
    }

    /// `fields` are those of its input.
    pub fn prepare(&self, mut fields: Fields) -> Result<Task> {
        self.datasets.supply(&mut fields)?;
        (self.kind.prepare)(fields, self.format)
    }

    /// The same for the same request, however it was compressed or framed. Take it before the datasets are loaded.
    pub fn fingerprint(&self) -> String {
        let mut hash = Sha256::new_with_prefix(format!("{} {} ", self.kind.name, self.format.media_type()));
        self.encode().iter().for_each(|piece| hash.update(piece));
        base16ct::lower::encode_string(&hash.finalize())
    }

    /// Pieces that `decode` reads back once they are joined.
    pub fn encode(&self) -> Vec<Bytes> {
        let (parts, datasets) = (&self.input.parts, &self.datasets.0);
        let manifest = Manifest {
            options: self.input.options.clone(),
            parts: parts.iter().map(|part| (part.name.clone(), part.bytes.len())).collect(),
            datasets: datasets.iter().map(|(id, json)| (id.clone(), json.len())).collect(),
        };
        let mut pieces = vec![Bytes::from(format!("{}\n", serde_json::json!(manifest)))];
        pieces.extend(parts.iter().map(|part| part.bytes.clone()));
        pieces.extend(datasets.iter().map(|(_, json)| json.clone()));
        pieces
    }

    pub fn decode(kind: &'static Kind, format: Format, mut bytes: Bytes) -> Result<Self> {
        let line = bytes.split_to(memchr::memchr(b'\n', &bytes).map_or(0, |end| end + 1));
        let Manifest { options, parts, datasets } = serde_json::from_slice(&line).map_err(damaged)?;
        let mut take = |size| (size <= bytes.len()).then(|| bytes.split_to(size)).ok_or_else(|| damaged("it is short"));
        let parts =
            parts.into_iter().map(|(name, size)| Ok(Part { name, bytes: take(size)? })).collect::<Result<_>>()?;
        let datasets = datasets.into_iter().map(|(id, size)| Ok((id, take(size)?))).collect::<Result<_>>()?;
        Ok(Self { kind, format, input: Input { parts, options }, datasets: Datasets(datasets) })
    }
}

/// The stored scans that a request names: ids, and JSON.
#[derive(Default)]
pub struct Datasets(Vec<(String, Bytes)>);

impl Datasets {
    /// Unknown ids are passed over, since in a batch they must fail only their own requests.
    pub async fn load(service: &Service, ids: Vec<String>) -> Result<Self> {
        let (mut datasets, mut size) = (Vec::new(), 0);
        for id in ids {
            let Some(content) = service.store.dataset(&id).await? else { continue };
            size += content.size;
            service.requests.check_size(size)?;
            let mut buffer = service.requests.buffer(content.size)?;
            let mut chunks = pin!(service.store.read(content));
            while let Some(chunk) = chunks.try_next().await? {
                buffer.push(&chunk)?;
            }
            datasets.push((id, buffer.freeze()));
        }
        Ok(Self(datasets))
    }

    /// Roughly how many seconds one core needs to supply them.
    pub fn cost(&self) -> f64 {
        parsing_cost(self.0.iter().map(|(_, json)| json.len()).sum())
    }

    pub fn supply(&self, fields: &mut Fields) -> Result<()> {
        for (id, json) in &self.0 {
            fields.supply(id.clone(), serde_json::from_slice(json).map_err(damaged)?);
        }
        Ok(())
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Internal, format!("what the store holds is damaged ({cause}); delete it and send it again"))
}
