//! A request's fields, whether they came as JSON, files, a query or command-line options.

mod json;
mod misfit;
mod node;
mod options;
mod ranges;
mod scans;
mod typed;

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use json::is_json;
use misfit::Misfit;
use node::{Node, Object};
pub use scans::{RepeatFields, ScanFields};

use crate::error::{Error, Result};
use crate::formats::Selection;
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

/// The fields of a request that no part of its job has taken yet.
#[derive(Debug, Default)]
pub struct Fields {
    values: Object,
    /// Data files. A JSON part that is one scan among several is here too.
    files: Vec<Part>,
    datasets: Arc<HashMap<String, Scan>>,
    /// The names that the job has asked for, to list beside one that it does not know.
    known: Vec<&'static str>,
}

impl Fields {
    pub fn parse(input: &Input) -> Result<Self> {
        let mut fields = Self::default();
        let json_parts = input.parts.iter().filter(|part| is_json(&part.bytes)).count();
        for part in input.parts.iter().filter(|part| !part.bytes.is_empty() || part.name.is_some()) {
            if json_parts == 1 && is_json(&part.bytes) {
                fields.values = Self::parse_json(&part.bytes)?.values;
            } else {
                fields.files.push(part.clone());
            }
        }
        if !fields.files.is_empty() && fields.values.get("y").is_some() {
            fields = Self { files: input.parts.clone(), ..Self::default() };
        }
        options::apply(&input.options, &mut fields.values)?;
        // A file's scan 3.10 is not its scan 3.1.
        for (name, node) in &mut fields.values.0 {
            if let Node::Text(label) = node
                && typed::field_names::<Selection>().contains(&name.as_str())
            {
                *node = Node::String(std::mem::take(label));
            }
        }
        Ok(fields)
    }

    fn parse_json(body: &[u8]) -> Result<Self> {
        Self::of_object(json::parse(encoding_rs::UTF_8.decode(body).0.as_bytes(), "")?)
    }

    fn of_object(node: Node) -> Result<Self> {
        match node {
            Node::Object(values) => Ok(Self { values, ..Self::default() }),
            _ => Err(Error::invalid("requests", r#"a request is an object, such as {"y": [3, 5, 4]}"#)),
        }
    }

    /// The ids of the stored datasets that the request names, in a batch's requests too.
    pub fn dataset_ids(&self) -> Vec<String> {
        let mut requests = vec![&self.values];
        if let Some(Node::List(items)) = self.values.get("requests") {
            requests
                .extend(items.iter().filter_map(|item| if let Node::Object(one) = item { Some(one) } else { None }));
        }
        let named = requests.into_iter().flat_map(|request| [request.get("dataset"), request.get("datasets")]);
        // One of the wrong type is reported when it is taken.
        let mut ids: Vec<String> =
            named.flatten().flat_map(|node| Vec::deserialize(node.clone()).unwrap_or_default()).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Supplies a dataset that `dataset_ids` named. One that is not supplied is a 404 when its scan is taken.
    pub fn supply(&mut self, id: String, scan: Scan) {
        Arc::make_mut(&mut self.datasets).insert(id, scan);
    }

    /// Takes the top-level fields that the struct `T` names. `T` must not use `flatten`.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let named = typed::field_names::<T>().iter().filter_map(|&name| Some((name.to_owned(), self.remove(name)?)));
        Ok(T::deserialize(Node::Object(Object(named.collect())))?)
    }

    /// Reads the fields that `T` names, and leaves them to be taken.
    pub fn peek<T: DeserializeOwned>(&self) -> Result<T> {
        let names = typed::field_names::<T>();
        let named = self.values.0.iter().filter(|entry| names.contains(&entry.0.as_str()));
        Ok(T::deserialize(Node::Object(Object(named.cloned().collect())))?)
    }

    fn remove(&mut self, name: &'static str) -> Option<Node> {
        if !self.known.contains(&name) {
            self.known.push(name);
        }
        self.values.remove(name)
    }

    /// Adds a word to the request's `include`, for a form of reply that shows that extra.
    pub fn include(&mut self, extra: &str) {
        options::append(self.values.entry("include"), Node::String(extra.to_owned()));
    }

    /// Takes the request's one data file, unread.
    pub fn file(&mut self) -> Result<Bytes> {
        self.optional_file()?.map(|file| file.bytes).ok_or_else(|| {
            Error::invalid("file", "a data file is needed; send it with `curl --data-binary @FILE` or `-F file=@FILE`")
        })
    }

    fn optional_file(&mut self) -> Result<Option<Part>> {
        if self.files.len() > 1 {
            let detail = format!(
                "this job takes one file, and there are {}; send each by itself, or send repeated scans to `repeats`",
                self.files.len()
            );
            return Err(Error::invalid("file", detail));
        }
        Ok(self.files.pop())
    }

    /// Takes a batch's `requests`, each of which can fail by itself.
    pub fn requests(&mut self) -> Result<impl Iterator<Item = Result<Self>> + use<>> {
        let Some(Node::List(requests)) = self.remove("requests") else {
            let detail = r#"a batch is JSON with a list of `requests`, such as {"requests": [{"y": [3, 5, 4]}]}"#;
            return Err(Error::invalid("requests", detail));
        };
        let datasets = self.datasets.clone();
        Ok(requests.into_iter().map(move |node| Ok(Self { datasets: datasets.clone(), ..Self::of_object(node)? })))
    }

    /// Takes what `read` takes, which must be everything.
    pub fn read_all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = read(&mut self)?;
        self.finish().map(|()| value)
    }

    /// Fails if a field is left over, naming it.
    fn finish(self) -> Result<()> {
        if let Some((name, _)) = self.values.0.first() {
            return Err(Misfit::unknown(name, &self.known).into());
        }
        if !self.files.is_empty() {
            return Err(Error::invalid("file", "this job takes no data file; send JSON, which starts with `{`"));
        }
        Ok(())
    }
}
