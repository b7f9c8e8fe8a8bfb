//! Files as instruments write them, read into tables of labelled columns.
//!
//! A format is one module and one line in `BINARY` or `TEXT`. It lists a file's scans, and says which columns
//! its conventions take for x and y. `Selection` then picks the scan, in the same way for every format.

mod archive;
mod brml;
mod bruker_raw;
mod foreign;
mod gsas;
mod hdf5;
mod inventory;
mod jcamp;
mod labels;
mod mca;
mod nexus;
mod npy;
mod orso;
mod pdcif;
mod ras;
mod roles;
mod selection;
mod spe;
mod spec;
mod syntax;
mod table;
mod text;
mod uxd;
mod xdi;
mod xlsx;
mod xml;
mod xrdml;

pub use inventory::{Inventory, ListedColumn, ListedScan};
pub use selection::{Choice, Selection};

use crate::error::{Code, Error, Result};
use crate::scan::Scan;
use table::{Contents, Entry, MAX_NUMBERS};

struct Format<T: ?Sized + 'static> {
    name: &'static str,
    recognises: fn(&T) -> bool,
    read: fn(&T) -> Result<Contents<'_>>,
}

const BINARY: &[Format<[u8]>] = &[
    Format { name: "nxcansas", recognises: nexus::recognises_cansas, read: nexus::read },
    Format { name: "nexus", recognises: hdf5::recognises, read: nexus::read },
    Format { name: "npy", recognises: npy::recognises, read: npy::read },
    Format { name: "bruker_raw", recognises: bruker_raw::recognises, read: bruker_raw::read },
    Format { name: "brml", recognises: brml::recognises, read: brml::read },
    Format { name: "xlsx", recognises: xlsx::recognises, read: xlsx::read },
];

const TEXT: &[Format<str>] = &[
    Format { name: "xrdml", recognises: xrdml::recognises, read: xrdml::read },
    Format { name: "xdi", recognises: xdi::recognises, read: xdi::read },
    Format { name: "orso", recognises: orso::recognises, read: orso::read },
    Format { name: "spec", recognises: spec::recognises, read: spec::read },
    Format { name: "ras", recognises: ras::recognises, read: ras::read },
    Format { name: "uxd", recognises: uxd::recognises, read: uxd::read },
    Format { name: "mca", recognises: mca::recognises, read: mca::read },
    Format { name: "spe", recognises: spe::recognises, read: spe::read },
    Format { name: "jcamp", recognises: jcamp::recognises, read: jcamp::read },
    Format { name: "pdcif", recognises: pdcif::recognises, read: pdcif::read },
    Format { name: "gsas", recognises: gsas::recognises, read: gsas::read },
];

/// A form's first file starts within this many bytes, on a new line.
const FORM_HEAD_BYTES: usize = 1024;

/// The formats whose columns have no fixed meaning, so that each may be a repeat of one scan.
const PLAIN_TABLES: [&str; 3] = ["text", "npy", "xlsx"];

/// Reads the one scan of a file that `selection` chooses, or that the format's conventions settle.
pub fn read_scan(bytes: &[u8], selection: &Selection) -> Result<Scan> {
    open(bytes, |format, mut contents| {
        let index = selection.entry(&contents)?;
        pick(format, contents.entries.swap_remove(index), selection)
    })
}

/// Reads repeated scans: every scan of a file that has several, or else every column of a plain table.
/// Columns labelled as errors pair with the others.
pub fn read_repeats(bytes: &[u8], selection: &Selection) -> Result<Vec<Scan>> {
    open(bytes, |format, mut contents| {
        let is_plain = PLAIN_TABLES.contains(&format);
        let has_one_table = contents.entries.len() == 1 || (is_plain && contents.default.is_some());
        if selection.scan.is_none() && !has_one_table {
            return pick_all(format, contents, selection);
        }
        let entry = contents.entries.swap_remove(selection.entry(&contents)?);
        if !is_plain || selection.y_column.is_some() {
            return Ok(vec![pick(format, entry, selection)?]);
        }
        let (id, table) = (entry.id.clone(), entry.load()?);
        Ok(selection.repeats(&table)?.into_iter().map(|roles| roles.scan(&table, format, &id)).collect())
    })
}

/// Lists a file's scans and columns, and what `selection` would read from them.
pub fn inspect(bytes: &[u8], selection: &Selection) -> Result<Inventory> {
    open(bytes, |format, contents| Ok(Inventory::new(format, contents, selection)))
}

/// Whether a body, or the first file of a form, is a container that may unpack to far more than its size.
pub fn may_be_packed(body: &[u8]) -> bool {
    let mut starts = body[..body.len().min(FORM_HEAD_BYTES)].split_inclusive(|&byte| byte == b'\n');
    starts.any(|start| archive::is_gzip(start) || archive::recognises(start) || start.starts_with(b"\x89HDF"))
}

fn pick(format: &str, entry: Entry, selection: &Selection) -> Result<Scan> {
    let (id, table) = (entry.id.clone(), entry.load()?);
    Ok(selection.roles(&table)?.scan(&table, format, &id))
}

fn pick_all(format: &str, contents: Contents, selection: &Selection) -> Result<Vec<Scan>> {
    let (mut scans, mut points) = (Vec::new(), 0);
    for entry in contents.entries {
        let scan = pick(format, entry, selection)?;
        points += scan.y.len();
        if points > MAX_NUMBERS {
            return Err(Error::too_large(format!("the file's scans have over {MAX_NUMBERS} points; send fewer")));
        }
        scans.push(scan);
    }
    Ok(scans)
}

/// Tells a file's format from its content, and hands its scans, of which there is at least one, to `then`.
fn open<T>(bytes: &[u8], then: impl FnOnce(&str, Contents) -> Result<T>) -> Result<T> {
    let bytes = &*archive::gunzip(bytes)?;
    let finish = |name: &str, contents: Contents| match contents.entries.len() {
        0 => Err(Error::new(Code::InvalidValue, format!("this {name} file holds no scan; export it with its data"))),
        _ => then(name, contents),
    };
    if let Some(format) = BINARY.iter().find(|format| (format.recognises)(bytes)) {
        return finish(format.name, (format.read)(bytes)?);
    }
    foreign::refuse_binary(bytes)?;
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    check_lines(&text)?;
    if let Some(format) = TEXT.iter().find(|format| (format.recognises)(&text)) {
        return finish(format.name, (format.read)(&text)?);
    }
    foreign::refuse_text(&text)?;
    finish("text", text::read(&text)?)
}

fn check_lines(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::malformed("the file is empty; send a scan as JSON or as a data file"));
    }
    if !text.contains(['\n', '\r']) && !xml::recognises(text) && !foreign::is_binary(text) {
        return Err(Error::malformed(
            "the text has no line break, as happens with `curl -d @file`; send it with `curl --data-binary @file`",
        ));
    }
    Ok(())
}
