//! Siemens and Bruker's binary RAW, versions 1 to 4. Each is a chain of ranges: a header, then a record for each step.

use super::table::{Column, Contents, Table, check_size, damaged, unsupported};
use crate::error::Result;

/// Version 3's drives, with their units and where a range's header has their first positions.
const DRIVES: [(&str, &str, usize); 10] = [
    ("2Theta", "deg", 16),
    ("Theta", "deg", 8),
    ("Chi", "deg", 24),
    ("Phi", "deg", 32),
    ("X", "mm", 40),
    ("Y", "mm", 48),
    ("Z", "mm", 56),
    ("Aux1", "", 144),
    ("Aux2", "", 152),
    ("Aux3", "", 160),
];
const TWO_THETA: (&str, &str) = ("2Theta", "deg");

/// Little-endian fields at offsets, none of which can lie outside the file.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    fn slice(self, at: usize, length: usize) -> Result<Self> {
        let bytes = self.0.get(at..).and_then(|rest| rest.get(..length));
        bytes.map(Self).ok_or_else(|| damaged("it ends inside a range or its header"))
    }

    fn skip(self, length: usize) -> Result<Self> {
        self.slice(length, self.0.len().saturating_sub(length))
    }

    fn array<const N: usize>(self, at: usize) -> Result<[u8; N]> {
        let bytes = self.slice(at, N)?;
        Ok(std::array::from_fn(|i| bytes.0[i]))
    }

    fn u16(self, at: usize) -> Result<usize> {
        Ok(u16::from_le_bytes(self.array(at)?).into())
    }

    fn u32(self, at: usize) -> Result<usize> {
        Ok(u32::from_le_bytes(self.array(at)?) as usize)
    }

    fn f32(self, at: usize) -> Result<f64> {
        Ok(f32::from_le_bytes(self.array(at)?).into())
    }

    fn f64(self, at: usize) -> Result<f64> {
        Ok(f64::from_le_bytes(self.array(at)?))
    }

    fn text(self, at: usize, length: usize) -> Result<String> {
        let text = self.slice(at, length)?.0.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(encoding_rs::WINDOWS_1252.decode(text).0.into_owned())
    }
}

/// A range's steps. Each record starts with the counts.
struct Range<'a> {
    records: Bytes<'a>,
    stride: usize,
}

impl<'a> Range<'a> {
    /// Takes the range whose records start at `at` off the front of `rest`.
    fn take(rest: &mut Bytes<'a>, at: usize, steps: usize, stride: usize) -> Result<Self> {
        check_size(steps, 1)?;
        if stride < 4 || at < 48 {
            return Err(damaged("a range's header is not valid"));
        }
        let records = rest.slice(at, steps * stride)?;
        *rest = rest.skip(at + steps * stride)?;
        Ok(Self { records, stride })
    }

    fn values(&self, read: impl Fn(Bytes) -> Result<f64>) -> Result<Vec<f64>> {
        self.records.0.chunks_exact(self.stride).map(|record| read(Bytes(record))).collect()
    }

    fn table(&self, (label, unit): (&str, &str), start: f64, step: f64) -> Result<Table> {
        let counts = self.values(|record| record.f32(0).map(unless_blank))?;
        Ok(Table::curve(Column::steps(label, unit, start, step, counts.len()), Column::new("counts", "", counts)))
    }
}

/// Bruker's formats write −9999 for a point that was not measured.
pub fn unless_blank(value: f64) -> f64 {
    if value == -9999.0 { f64::NAN } else { value }
}

pub fn recognises(bytes: &[u8]) -> bool {
    // A title may start with the word, but has no NUL in it.
    let has_signature = [&b"RAW "[..], b"RAW2", b"RAW1.01", b"RAW4.00"].iter().any(|start| bytes.starts_with(start));
    has_signature && bytes.iter().take(8).any(|&byte| byte == 0)
}

pub fn read(bytes: &[u8]) -> Result<Contents<'_>> {
    let mut contents = Contents::default();
    match Bytes(bytes).array(3)? {
        [b' '] => version_1(Bytes(bytes), &mut contents),
        [b'2'] => version_2(Bytes(bytes), &mut contents),
        [b'1'] => version_3(Bytes(bytes), &mut contents),
        _ => version_4(Bytes(bytes), &mut contents),
    }?;
    Ok(contents)
}

fn version_1<'a>(mut rest: Bytes<'a>, contents: &mut Contents<'a>) -> Result<()> {
    loop {
        // Early files have the signature only before the first range.
        rest = Bytes(rest.0.strip_prefix(b"RAW ").unwrap_or(rest.0));
        let header = rest.slice(0, 152)?;
        let range = Range::take(&mut rest, 152, header.u32(0)?, 4)?;
        contents.add("", move || {
            let table = range.table(TWO_THETA, header.f32(20)?, header.f32(8)?)?;
            Ok(table.with_time(header.f32(4).ok()).titled(&header.text(36, 32)?))
        })?;
        if header.u32(148)? == 0 {
            return Ok(());
        }
    }
}

fn version_2<'a>(file: Bytes<'a>, contents: &mut Contents<'a>) -> Result<()> {
    let mut rest = file.skip(256)?;
    for _ in 0..file.u16(4)? {
        let header = rest;
        let range = Range::take(&mut rest, header.u16(0)?, header.u16(2)?, 4)?;
        contents.add("", move || {
            Ok(range.table(TWO_THETA, header.f32(16)?, header.f32(12)?)?.with_time(header.f32(8).ok()))
        })?;
    }
    Ok(())
}

fn version_3<'a>(file: Bytes<'a>, contents: &mut Contents<'a>) -> Result<()> {
    let mut rest = file.skip(712)?;
    for _ in 0..file.u32(12)? {
        let header = rest;
        // Converters leave the record's length at 0.
        let stride = header.u32(252)?.max(4);
        let range = Range::take(&mut rest, header.u32(0)? + header.u32(256)?, header.u32(4)?, stride)?;
        contents.add("", move || Ok(version_3_table(header, &range)?.titled(&file.text(326, 60)?)))?;
    }
    Ok(())
}

fn version_3_table(header: Bytes, range: &Range) -> Result<Table> {
    let drive = match header.u32(196)? {
        0..=2 | 20 | 129 | 130 => 0,
        scan_type @ 3..=11 => scan_type - 2,
        9999 => 1,
        other => {
            let what = format!("a Bruker RAW scan of type {other}, along no single drive");
            return Err(unsupported(&what, "export the scan as UXD or as columns of text"));
        }
    };
    let (label, unit, start) = DRIVES[drive];
    let mut table = range.table((label, unit), header.f64(start)?, header.f64(176)?)?;
    // A bit is set for each drive whose measured position follows the counts.
    let varying = header.u32(248)?;
    if varying >> drive & 1 == 1 {
        let earlier = (varying & ((1 << drive) - 1)).count_ones() as usize;
        table.columns[0].values = range.values(|record| record.f64(4 + 8 * earlier))?;
    }
    Ok(table.with_time(header.f32(192).ok()))
}

fn version_4<'a>(file: Bytes<'a>, contents: &mut Contents<'a>) -> Result<()> {
    let (mut rest, mut title) = (file.skip(61)?, String::new());
    while !rest.0.is_empty() {
        let header = rest;
        if let 0 | 160 = header.u32(0)? {
            let drives = header.slice(160, header.u32(140)?)?;
            let range = Range::take(&mut rest, 160 + drives.0.len(), header.u32(88)?, header.u32(136)?)?;
            let title = title.clone();
            contents.add("", move || {
                let label = version_4_axis(header, drives)?;
                let unit = DRIVES.iter().find(|drive| drive.0 == label).map_or("", |drive| drive.1);
                Ok(range.table((&label, unit), header.f64(72)?, header.f64(80)?)?.titled(&title))
            })?;
        } else if let (10, variable) = segment(&mut rest)?
            && variable.text(12, 24)? == "SAMPLEID"
        {
            title = variable.text(36, variable.0.len().saturating_sub(36).min(200))?;
        }
    }
    if contents.entries.is_empty() { Err(damaged("it ends before its first range")) } else { Ok(()) }
}

/// Takes a segment off the front of `rest`, and gives its type.
fn segment<'a>(rest: &mut Bytes<'a>) -> Result<(usize, Bytes<'a>)> {
    let segment = rest.slice(0, rest.u32(4)?.max(8))?;
    *rest = rest.skip(segment.0.len())?;
    Ok((segment.u32(0)?, segment))
}

/// The name of the drive that is flagged and starts where the range does, or else of the kind of scan.
fn version_4_axis(header: Bytes, mut drives: Bytes) -> Result<String> {
    while !drives.0.is_empty() {
        if let (50, drive) = segment(&mut drives)?
            && drive.u32(8)? != 0
            && drive.f64(56)? == header.f64(72)?
        {
            return drive.text(12, 24);
        }
    }
    let scan_type = header.text(32, 24)?;
    Ok(if scan_type.contains("Coupled") || scan_type == "Detector Scan" { TWO_THETA.0.to_owned() } else { scan_type })
}
