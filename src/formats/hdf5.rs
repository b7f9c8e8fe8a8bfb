//! An uploaded HDF5 file, opened so that nothing in it can lead to another file.
//!
//! The library follows external links, virtual datasets and external storage. Every path is therefore resolved
//! here, link by link, and every dataset's storage is checked before even its shape is asked for.

use std::io::Write;

use rust_hdf5::{H5Attribute, H5Dataset, H5File, H5Group, LinkClass, StorageLayout};
use tempfile::NamedTempFile;

use super::archive;
use super::syntax::quoted;
use super::table::{damaged, unsupported};
use crate::error::{Code, Error, Result};
use crate::limits::{BODY_BYTES, check_points};

/// HDF5's own limit on soft links in a path.
const MAX_HOPS: usize = 16;
const MAX_DEPTH: usize = 12;
/// Hard links can form cycles, so the walk must be bounded.
const MAX_LINKS: usize = 200_000;
const MAX_TEXT_BYTES: usize = 1 << 16;
/// Filters with lower ids are part of HDF5 itself.
const FIRST_PLUGIN: u16 = 256;

pub fn recognises(bytes: &[u8]) -> bool {
    // The signature follows any user block, whose size is a power of two.
    let mut offsets = [0].into_iter().chain((9..28).map(|power| 1 << power));
    offsets.any(|at| bytes.get(at..).is_some_and(|rest| rest.starts_with(b"\x89HDF\r\n\x1a\n")))
}

pub struct File {
    file: H5File,
    /// The library opens only paths.
    _copy: NamedTempFile,
}

pub struct Group {
    /// Made of hard links alone.
    pub path: String,
    group: H5Group,
}

/// A dataset that is stored within the file.
pub struct Dataset {
    pub shape: Vec<usize>,
    dataset: H5Dataset,
}

impl File {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let copy = NamedTempFile::new().and_then(|mut copy| copy.write_all(bytes).map(|()| copy)).map_err(|error| {
            Error::new(Code::Internal, format!("HDF5 files need a writable temporary folder (TMPDIR): {error}"))
        })?;
        let file = H5File::options().no_locking().open(copy.path()).map_err(damaged)?;
        Ok(Self { file, _copy: copy })
    }

    /// Every group that hard links reach, parents first.
    pub fn groups(&self) -> Result<Vec<Group>> {
        let (mut groups, mut links) = (Vec::new(), 0);
        let mut pending = vec![(Group { path: String::new(), group: self.file.root_group() }, 0)];
        while let Some((parent, depth)) = pending.pop() {
            links += parent.links().len();
            if links > MAX_LINKS {
                return Err(Error::too_large(format!("an HDF5 file may have {MAX_LINKS} links; export only the scan")));
            }
            let names = if depth < MAX_DEPTH { parent.group.group_names().map_err(damaged)? } else { Vec::new() };
            for name in names.iter().rev().filter(|name| is_one_link(name)) {
                if let Ok(LinkClass::Hard) = parent.group.link_class(name) {
                    let group = parent.group.group(name).map_err(damaged)?;
                    pending.push((Group { path: format!("{}/{name}", parent.path), group }, depth + 1));
                }
            }
            groups.push(parent);
        }
        Ok(groups)
    }

    /// The path, made of hard links alone, of what `name` in the group at `parent` leads to.
    pub fn resolve(&self, parent: &str, name: &str) -> Result<String> {
        let (mut path, mut pending, mut hops) = (parent.to_owned(), Vec::new(), 0);
        let mut target = Some(name.to_owned());
        loop {
            if let Some(target) = target.take() {
                if target.starts_with('/') {
                    path.clear();
                }
                pending.extend(target.rsplit('/').filter(|link| is_one_link(link)).map(String::from));
                hops += 1;
            }
            if hops > MAX_HOPS || pending.len() > MAX_HOPS * MAX_DEPTH {
                return Err(damaged(format!("the links from {} do not end", quoted(name))));
            }
            let Some(link) = pending.pop() else { return Ok(path) };
            let root = self.file.root_group();
            let group = if path.is_empty() { root } else { root.group(&path).map_err(damaged)? };
            match group.link_class(&link).map_err(damaged)? {
                LinkClass::Hard => path = format!("{path}/{link}"),
                LinkClass::Soft { path } => target = Some(path),
                _ => return Err(elsewhere(name)),
            }
        }
    }

    pub fn dataset(&self, parent: &str, name: &str) -> Result<Dataset> {
        let dataset = self.file.dataset(self.resolve(parent, name)?.trim_start_matches('/')).map_err(damaged)?;
        let is_virtual = dataset.storage_layout().map_err(damaged)? == StorageLayout::Virtual;
        if is_virtual || !dataset.external_files().map_err(damaged)?.is_empty() {
            return Err(elsewhere(name));
        }
        let shape = dataset.shape().map_err(damaged)?.into_iter().map(|length| length as usize).collect();
        Ok(Dataset { shape, dataset })
    }
}

fn is_one_link(name: &str) -> bool {
    !matches!(name, "" | ".") && !name.contains('/')
}

fn elsewhere(name: &str) -> Error {
    let detail = format!(
        "{} is an external link, a virtual dataset or stored in another file, and an upload may not refer to \
         other files; save a copy that holds the data itself",
        quoted(name)
    );
    Error::new(Code::InvalidValue, detail)
}

/// An attribute's items as text. Older files have numbers where newer ones have strings, and the reverse.
fn texts(attribute: rust_hdf5::Result<H5Attribute>) -> Vec<String> {
    let Ok(attribute) = attribute else { return Vec::new() };
    let numbers = |_| attribute.read_numeric_as::<i64>().map(|numbers| numbers.iter().map(i64::to_string).collect());
    let items: Vec<String> = attribute.read_strings_lossy().or_else(numbers).unwrap_or_default();
    items.iter().map(|item| item.trim_matches(['\0', ' ']).to_owned()).collect()
}

pub trait Attributes {
    fn texts(&self, attribute: &str) -> Vec<String>;

    fn text(&self, attribute: &str) -> Option<String> {
        self.texts(attribute).into_iter().next()
    }
}

impl Attributes for Group {
    fn texts(&self, attribute: &str) -> Vec<String> {
        texts(self.group.attr(attribute))
    }
}

impl Attributes for Dataset {
    fn texts(&self, attribute: &str) -> Vec<String> {
        texts(self.dataset.attr(attribute))
    }
}

impl Group {
    pub fn links(&self) -> Vec<String> {
        self.group.link_names().unwrap_or_default()
    }
}

impl Dataset {
    /// How many values it has, if at most one dimension is longer than 1.
    pub fn length(&self) -> Option<usize> {
        let mut long = self.shape.iter().copied().filter(|&length| length != 1);
        Some(long.next().unwrap_or(1)).filter(|_| long.next().is_none())
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        // The edges of bins are one more than the points.
        check_points(self.length().unwrap_or(usize::MAX).saturating_sub(1))?;
        self.check_chunks()?;
        let wide = |values: Vec<i64>| values.into_iter().map(|value| value as f64).collect();
        let unsigned = |values: Vec<u64>| values.into_iter().map(|value| value as f64).collect();
        // The library converts integers only where that loses nothing.
        let dataset = &self.dataset;
        dataset.read_numeric_as::<f64>().or_else(|error| {
            let integers = dataset.read_numeric_as().map(wide).or_else(|_| dataset.read_numeric_as().map(unsigned));
            integers.map_err(|_| match dataset.filters() {
                Ok(filters) if filters.iter().any(|filter| filter.id >= FIRST_PLUGIN) => {
                    unsupported("HDF5 compressed with a plugin", "repack it with `h5repack -f GZIP=4`")
                }
                _ => damaged(error),
            })
        })
    }

    pub fn string(&self) -> Option<String> {
        let is_short = self.length() == Some(1) && self.dataset.element_size() <= MAX_TEXT_BYTES;
        (is_short && self.check_chunks().is_ok()).then(|| self.dataset.read_strings_lossy().ok()?.pop())?
    }

    /// A chunk is unpacked whole, however little of it the dataset uses.
    fn check_chunks(&self) -> Result<()> {
        let extents = [self.dataset.chunk_dims().unwrap_or_default(), self.shape.iter().map(|&n| n as u64).collect()];
        let bytes = |extent: &Vec<u64>| {
            extent.iter().fold(self.dataset.element_size() as u64, |size, &n| size.saturating_mul(n))
        };
        if extents.iter().any(|extent| bytes(extent) > BODY_BYTES as u64) { Err(archive::too_large()) } else { Ok(()) }
    }
}
