//! NumPy's `.npy`: one or two dimensions of real numbers, or records with a field for each column.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::labels::settle;
use super::table::{Column, Contents, check_size, damaged, unsupported};
use crate::error::{Error, Result};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
/// Enough for a list of fields. The header's parser recurses.
const MAX_HEADER_DEPTH: usize = 4;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}

pub fn read(mut bytes: &[u8]) -> Result<Contents<'_>> {
    check_header(bytes)?;
    let header = NpyHeader::from_reader(&mut bytes).map_err(damaged)?;
    let shape: Vec<usize> =
        header.shape().iter().map(|&length| length as usize).filter(|&length| length != 1).collect();
    let columns = match (header.dtype(), &shape[..]) {
        (DType::Plain(kind), [] | [_]) => matrix(bytes, &kind, [shape.first().copied().unwrap_or(1), 1], Order::C)?,
        (DType::Plain(kind), &[rows, columns]) => matrix(bytes, &kind, [rows, columns], header.order())?,
        (DType::Record(fields), &[rows]) => records(bytes, &fields, rows)?,
        _ => {
            let detail = format!(
                "the array has shape {:?}, and a scan is (N,), (N, 2) or (2, N); save one scan",
                header.shape()
            );
            return Err(Error::invalid("y", detail));
        }
    };
    Contents::single(settle(columns))
}

/// Checks the header's length and nesting, which its parser takes on trust.
fn check_header(bytes: &[u8]) -> Result<()> {
    let (length, rest) = match bytes.get(6..).unwrap_or_default() {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => (u32::MAX, bytes),
    };
    let header = rest.get(..length as usize).ok_or_else(|| damaged("it ends inside its header"))?;
    let (mut depth, mut deepest, mut quote) = (0usize, 0, None);
    for &byte in header {
        match (quote, byte) {
            // An escape could hide where a string ends.
            (_, b'\\') => deepest = usize::MAX,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    if header.len() > MAX_HEADER_BYTES || deepest > MAX_HEADER_DEPTH { Err(not_real()) } else { Ok(()) }
}

/// The points run along the longer dimension.
fn matrix(data: &[u8], kind: &TypeStr, [first, second]: [usize; 2], order: Order) -> Result<Vec<Column>> {
    let (rows, width, size) = (first.max(second), first.min(second), size(kind)?);
    check_size(rows, width)?;
    let is_row_by_row = (first >= second) == (order == Order::C);
    let (offset, stride) = if is_row_by_row { (size, size * width) } else { (size * rows, size) };
    check_length(data, rows * width * size)?;
    (0..width).map(|i| Ok(Column::new("", "", values(&data[i * offset..], kind, stride, rows)?))).collect()
}

fn records(data: &[u8], fields: &[npyz::Field], rows: usize) -> Result<Vec<Column>> {
    check_size(rows, fields.len())?;
    let kinds =
        fields.iter().map(|field| if let DType::Plain(kind) = &field.dtype { Ok(kind) } else { Err(not_real()) });
    let kinds: Vec<&TypeStr> = kinds.collect::<Result<_>>()?;
    let stride = kinds.iter().map(|kind| size(kind)).sum::<Result<usize>>()?;
    check_length(data, rows * stride)?;
    let (mut columns, mut offset) = (Vec::new(), 0);
    for (field, kind) in fields.iter().zip(kinds) {
        columns.push(Column::new(&field.name, "", values(data.get(offset..).unwrap_or_default(), kind, stride, rows)?));
        offset += size(kind)?;
    }
    Ok(columns)
}

fn check_length(data: &[u8], declared: usize) -> Result<()> {
    if data.len() < declared {
        return Err(damaged(format!("its header declares {declared} bytes of data, and {} follow", data.len())));
    }
    Ok(())
}

fn size(kind: &TypeStr) -> Result<usize> {
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, size @ (4 | 8)) | (TypeChar::Int | TypeChar::Uint, size @ (1 | 2 | 4 | 8)) => {
            Ok(size as usize)
        }
        _ => Err(not_real()),
    }
}

fn values(data: &[u8], kind: &TypeStr, stride: usize, count: usize) -> Result<Vec<f64>> {
    let size = size(kind)?;
    let value = |item: &[u8]| {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let item = item[..size].iter();
        let bits = if kind.endianness() == Endianness::Big { item.fold(0, push) } else { item.rfold(0, push) };
        let unused = 64 - 8 * size;
        match (kind.type_char(), size) {
            (TypeChar::Float, 4) => f32::from_bits(bits as u32).into(),
            (TypeChar::Float, _) => f64::from_bits(bits),
            (TypeChar::Int, _) => ((bits << unused).cast_signed() >> unused) as f64,
            _ => bits as f64,
        }
    };
    Ok(data.chunks(stride).take(count).map(value).collect())
}

fn not_real() -> Error {
    unsupported("a NumPy array of something other than real numbers", "save it with `astype(float)`")
}
