//! JSON by serde_json, with long runs of numbers held back and written on several threads.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::write_in_parallel;
use crate::error::{Code, Error, Result};

/// Of a number with its comma, or a little more.
const USUAL_BYTES: usize = 21;

pub fn write(reply: &(impl Serialize + ?Sized)) -> Result<Vec<u8>> {
    // Growing a long reply would copy it several times.
    let mut count = 0;
    reply.serialize(&mut serde_json::Serializer::with_formatter(io::sink(), Counter(&mut count))).map_err(unwritten)?;
    let text = RefCell::new(Text { bytes: Vec::with_capacity(USUAL_BYTES * count), ..Text::default() });
    let written = reply.serialize(&mut serde_json::Serializer::with_formatter(Handle(&text), Handle(&text)));
    written.map_err(unwritten)?;
    let mut text = text.into_inner();
    text.append(b"\n");
    Ok(text.bytes)
}

/// For a reply that people read as it is.
pub fn write_indented(reply: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_string_pretty(reply).map(|text| (text + "\n").into_bytes()).map_err(unwritten)
}

fn unwritten(error: serde_json::Error) -> Error {
    Error::new(Code::Internal, format!("the reply could not be written: {error}"))
}

/// Counts the numbers, and writes none.
struct Counter<'a>(&'a mut usize);

impl Formatter for Counter<'_> {
    #[inline]
    fn write_f64<W: Write + ?Sized>(&mut self, _: &mut W, _: f64) -> io::Result<()> {
        *self.0 += 1;
        Ok(())
    }
}

#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    /// The numbers that come after `bytes`, with NaN for null.
    run: Vec<f64>,
    /// Whether another item of the array follows the run.
    continues: bool,
}

impl Text {
    #[inline]
    fn hold(&mut self, value: f64) {
        self.run.push(value);
        self.continues = false;
    }

    fn append(&mut self, bytes: &[u8]) {
        if !self.run.is_empty() {
            write_in_parallel(&mut self.bytes, self.run.len(), 1, |out, range| {
                let mut buffer = zmij::Buffer::new();
                for &value in &self.run[range] {
                    out.extend_from_slice(if value.is_nan() { "null" } else { buffer.format_finite(value) }.as_bytes());
                    out.push(b',');
                }
            });
            if !self.continues {
                self.bytes.pop();
            }
            self.run.clear();
        }
        self.bytes.extend_from_slice(bytes);
    }
}

/// Serves serde_json as both its writer and its formatter.
struct Handle<'a>(&'a RefCell<Text>);

impl Write for Handle<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Formatter for Handle<'_> {
    #[inline]
    fn write_f64<W: Write + ?Sized>(&mut self, _: &mut W, value: f64) -> io::Result<()> {
        self.0.borrow_mut().hold(value);
        Ok(())
    }

    fn write_null<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.write_f64(writer, f64::NAN)
    }

    #[inline]
    fn begin_array_value<W: Write + ?Sized>(&mut self, _: &mut W, first: bool) -> io::Result<()> {
        let mut text = self.0.borrow_mut();
        if !text.run.is_empty() {
            text.continues = true;
        } else if !first {
            text.bytes.push(b',');
        }
        Ok(())
    }
}
