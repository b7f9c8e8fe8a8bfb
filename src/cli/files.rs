//! The files that a command reads and writes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::failure;
use crate::error::{Error, Result};
use crate::limits;
use crate::request::Part;

/// Reads a file, or for `-` standard input.
pub fn read(path: &Path) -> Result<Part> {
    let mut bytes = Vec::new();
    let most = limits::BODY_BYTES as u64 + 1;
    let read = if path == Path::new("-") {
        io::stdin().take(most).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(most) as usize);
            file.take(most).read_to_end(&mut bytes)
        })
    };
    if read.map_err(|error| failure(format_args!("{} cannot be read", path.display()), error))? > limits::BODY_BYTES {
        let detail = format!("{} is over {} MiB; bin or split it", path.display(), limits::BODY_BYTES >> 20);
        return Err(Error::too_large(detail));
    }
    Ok(Part { name: Some(path.display().to_string()), bytes: bytes.into() })
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path)
        .map_err(|error| failure(format_args!("the folder {} cannot be made", path.display()), error))
}

pub fn write(path: &Path, pieces: &[Vec<u8>]) -> Result<()> {
    let written = fs::File::create(path).and_then(|mut file| pieces.iter().try_for_each(|piece| file.write_all(piece)));
    written.map_err(|error| failure(format_args!("{} cannot be written", path.display()), error))
}

/// A file's name without its extension, unless that is a number, as in `scan.017`.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    match name.rsplit_once('.') {
        _ if name == "-" => "stdin",
        Some((stem, extension)) if !stem.is_empty() && !extension.bytes().all(|byte| byte.is_ascii_digit()) => stem,
        _ => name,
    }
    .to_owned()
}

/// Fails if an output would replace an input or another output. Each comes with the name of what it is made from.
pub fn check_outputs<'a>(inputs: &[PathBuf], outputs: impl Iterator<Item = (&'a str, &'a Path)>) -> Result<()> {
    let inputs: HashMap<PathBuf, &PathBuf> =
        inputs.iter().filter_map(|input| Some((input.canonicalize().ok()?, input))).collect();
    let mut taken = HashMap::new();
    for (source, output) in outputs {
        if let Some(input) = output.canonicalize().ok().and_then(|output| inputs.get(&output)) {
            let detail =
                format!("the result of {source} would replace the input {}; choose another --out", input.display());
            return Err(Error::invalid("out", detail));
        }
        // Many file systems ignore case.
        if let Some(other) = taken.insert(output.to_string_lossy().to_lowercase(), source) {
            let detail = format!(
                "{other} and {source} would both be written to {}; rename one, or run them apart with another --out",
                output.display()
            );
            return Err(Error::invalid("out", detail));
        }
    }
    Ok(())
}
