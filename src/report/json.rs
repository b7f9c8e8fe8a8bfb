//! JSON by serde_json, with long runs of numbers held back and written on several threads.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::{PIECE_NUMBERS, Pieces, write_in_parallel};
use crate::error::{Code, Error, Result};

/// A shorter run of numbers is written at once.
const SHORT_RUN: usize = 64;

pub fn write(reply: &(impl Serialize + ?Sized)) -> Result<Pieces> {
    let text = RefCell::new(Text::default());
    let written = reply.serialize(&mut serde_json::Serializer::with_formatter(Handle(&text), Handle(&text)));
    written.map_err(unwritten)?;
    let mut text = text.into_inner();
    text.append(b"\n");
    text.closed.push(text.open);
    Ok(write_in_parallel(text.closed, |out, mut stretch| {
        out.extend_from_slice(&stretch.bytes);
        stretch.run.write(out);
    }))
}

/// For a reply that people read as it is.
pub fn write_indented(reply: &impl Serialize) -> Result<Pieces> {
    serde_json::to_string_pretty(reply).map(|text| vec![(text + "\n").into_bytes()]).map_err(unwritten)
}

fn unwritten(error: serde_json::Error) -> Error {
    Error::new(Code::Internal, format!("the reply could not be written: {error}"))
}

#[derive(Default)]
struct Text {
    closed: Vec<Stretch>,
    open: Stretch,
}

/// Some text, and the numbers that come after it.
#[derive(Default)]
struct Stretch {
    bytes: Vec<u8>,
    run: Run,
}

#[derive(Default)]
struct Run {
    /// With NaN for null.
    numbers: Vec<f64>,
    /// Whether another item of the array follows them.
    continues: bool,
}

impl Run {
    /// Leaves the run empty.
    fn write(&mut self, out: &mut Vec<u8>) {
        let (mut buffer, ends) = (zmij::Buffer::new(), !self.numbers.is_empty() && !self.continues);
        for value in self.numbers.drain(..) {
            out.extend_from_slice(if value.is_nan() { "null" } else { buffer.format_finite(value) }.as_bytes());
            out.push(b',');
        }
        out.truncate(out.len() - usize::from(ends));
    }
}

impl Text {
    #[inline]
    fn hold(&mut self, value: f64) {
        if self.open.run.numbers.len() == PIECE_NUMBERS {
            self.close();
        }
        self.open.run.numbers.push(value);
        self.open.run.continues = false;
    }

    fn append(&mut self, bytes: &[u8]) {
        if self.open.run.numbers.len() < SHORT_RUN {
            self.open.run.write(&mut self.open.bytes);
        } else {
            self.close();
        }
        self.open.bytes.extend_from_slice(bytes);
    }

    #[cold]
    fn close(&mut self) {
        let run = Run { numbers: Vec::with_capacity(self.open.run.numbers.len()), continues: false };
        self.closed.push(std::mem::replace(&mut self.open, Stretch { bytes: Vec::new(), run }));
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
        let Stretch { bytes, run } = &mut self.0.borrow_mut().open;
        if !run.numbers.is_empty() {
            run.continues = true;
        } else if !first {
            bytes.push(b',');
        }
        Ok(())
    }
}
