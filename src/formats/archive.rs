//! Zip archives and gzip files, with their expansion held to the limit on a body.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::table::damaged;
use crate::error::{Error, Result};
use crate::limits::BODY_BYTES;

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

/// The names of an archive's members, or none if it is not one.
pub fn names(bytes: &[u8]) -> Vec<String> {
    let archive = recognises(bytes).then(|| ZipArchive::new(Cursor::new(bytes)).ok()).flatten();
    archive.map(|archive| archive.file_names().flatten().map(Cow::into_owned).collect()).unwrap_or_default()
}

/// Opens an archive once its members have been seen to fit the limit. Their declared sizes are not trusted.
pub fn open(bytes: &[u8]) -> Result<Archive<'_>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut room = BODY_BYTES as u64;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        room.checked_sub(member.size()).ok_or_else(too_large)?;
        let size = io::copy(&mut member.take(room + 1), &mut io::sink()).map_err(damaged)?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(archive)
}

pub fn member(archive: &mut Archive, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(name).map_err(damaged)?.read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

/// What a gzip file holds, or any other file as it is.
pub fn gunzip(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !is_gzip(bytes) {
        return Ok(bytes.into());
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(bytes).take(BODY_BYTES as u64 + 1).read_to_end(&mut unpacked).map_err(damaged)?;
    if unpacked.len() > BODY_BYTES { Err(too_large()) } else { Ok(unpacked.into()) }
}

pub fn too_large() -> Error {
    Error::too_large(format!("the file unpacks to over {} MiB; export only the scan", BODY_BYTES >> 20))
}
