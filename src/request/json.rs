//! JSON as scientists' programs write it, with bare `NaN` and `Infinity`, and with long arrays of numbers.
//!
//! serde_json refuses the first and is slow on the second, so it reads only the strings and single numbers here.

use encoding_rs::UTF_8;
use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::node::{Node, Object};
use crate::error::{Error, Result};
use crate::limits;
use crate::numbers::NOT_FINITE;

/// Bounds the stack, here and wherever a request is walked.
pub const MAX_DEPTH: usize = 64;
/// Values outside arrays of numbers. Each takes many times its bytes in memory.
const MAX_VALUES: usize = 4 * limits::POINTS;
/// Bytes of an array that one thread parses. Fewer would not repay waking it.
const CHUNK_BYTES: usize = 64 << 10;
/// Bytes in which a body must show that it is JSON.
const HEAD_BYTES: usize = 4096;

/// Whether a body starts with `{`, after any BOM and white space.
pub fn is_json(body: &[u8]) -> bool {
    UTF_8.decode(&body[..body.len().min(HEAD_BYTES)]).0.trim_start().starts_with('{')
}

/// Reads the value of the field `name`, or with no name a whole request.
pub fn parse(text: &[u8], name: &str) -> Result<Node> {
    let mut parser = Parser { text, at: 0, values: 0 };
    let node = parser.value(0, name == "meta")?;
    match parser.peek() {
        None => Ok(node),
        Some(_) => Err(parser.expected("nothing more")),
    }
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    values: usize,
}

impl Parser<'_> {
    /// With `verbatim`, integers in arrays stay integers, so that `meta` comes back unchanged.
    fn value(&mut self, depth: usize, verbatim: bool) -> Result<Node> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Error::too_large(format!("the JSON has over {MAX_VALUES} separate values; split the request")));
        }
        if depth > MAX_DEPTH {
            return Err(self.expected(&format!("at most {MAX_DEPTH} levels of nesting")));
        }
        match self.peek() {
            Some(b'{') => self.object(depth, verbatim),
            Some(b'[') => self.array(depth, verbatim),
            Some(b'"') => self.scalar("a valid string").map(Node::String),
            _ if self.eat("true") => Ok(Node::Bool(true)),
            _ if self.eat("false") => Ok(Node::Bool(false)),
            _ if self.eat("null") => Ok(Node::Null),
            _ => match NOT_FINITE.into_iter().find(|word| self.eat(word)) {
                Some(_) if verbatim => Ok(Node::Null),
                Some(word) => Ok(Node::String(word.to_owned())),
                None => self.scalar("a value").map(Node::Number),
            },
        }
    }

    fn object(&mut self, depth: usize, verbatim: bool) -> Result<Node> {
        let entries = self.sequence("}", |parser| {
            let name: String = parser.scalar("a name in double quotes")?;
            if !parser.eat(":") {
                return Err(parser.expected("`:`"));
            }
            let value = parser.value(depth + 1, verbatim || name == "meta");
            value.map_err(|error| blame(error, &name)).map(|value| (name, value))
        })?;
        let mut names: Vec<&String> = entries.iter().map(|entry| &entry.0).collect();
        names.sort_unstable();
        match names.windows(2).find(|pair| pair[0] == pair[1] && !verbatim) {
            Some(pair) => Err(Error::invalid(pair[0], format!("`{}` is given twice; keep one", pair[0]))),
            None => Ok(Node::Object(Object(entries))),
        }
    }

    fn array(&mut self, depth: usize, verbatim: bool) -> Result<Node> {
        let rest = &self.text[self.at + 1..];
        let flat = !verbatim && entry(rest).is_some();
        if let Some(end) = flat.then(|| memchr(b']', rest)).flatten()
            && let Some(values) = numbers(&rest[..end])?
        {
            self.at += end + 2;
            return Ok(Node::Numbers(values));
        }
        self.sequence("]", |parser| parser.value(depth + 1, verbatim)).map(Node::List)
    }

    /// The items between the opening bracket, which is next, and `close`.
    fn sequence<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn scalar<T: DeserializeOwned>(&mut self, what: &str) -> Result<T> {
        self.peek();
        let mut stream = serde_json::Deserializer::from_slice(&self.text[self.at..]).into_iter();
        let value = stream.next().and_then(Result::ok).ok_or_else(|| self.expected(what))?;
        self.at += stream.byte_offset();
        Ok(value)
    }

    /// Moves past white space, to the next byte.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text[self.at..].trim_ascii_start();
        self.at = self.text.len() - rest.len();
        rest.first().copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        self.peek();
        let found = self.text[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn expected(&self, what: &str) -> Error {
        let (before, after) = self.text.split_at(self.at);
        let line = memchr_iter(b'\n', before).count() + 1;
        let column = self.at - memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
        let found = match after {
            [] => "it ends there, as if cut short".to_owned(),
            _ => format!("found `{}`", String::from_utf8_lossy(&after[..after.len().min(16)]).replace('\n', " ")),
        };
        Error::malformed(format!("the JSON is not valid at line {line}, column {column}: expected {what}, but {found}"))
    }
}

/// Names the innermost field in which an error arose.
fn blame(error: Error, name: &str) -> Error {
    if error.field.is_some() { error } else { error.at(name) }
}

/// The inside of an array, if it is all numbers.
fn numbers(mut text: &[u8]) -> Result<Option<Vec<f64>>> {
    let mut chunks = Vec::new();
    while let Some(comma) = text.get(CHUNK_BYTES..).and_then(|tail| memchr(b',', tail)) {
        chunks.push(&text[..CHUNK_BYTES + comma]);
        text = &text[CHUNK_BYTES + comma + 1..];
    }
    chunks.push(text);
    let lengths: Vec<usize> = chunks.iter().map(|chunk| memchr_iter(b',', chunk).count() + 1).collect();
    let total = lengths.iter().sum();
    limits::check_points(total)?;

    let mut values = vec![0.0; total];
    let mut rest = values.as_mut_slice();
    let shares: Vec<_> = lengths.iter().filter_map(|&length| rest.split_off_mut(..length)).collect();
    let parsed = chunks.into_par_iter().zip(shares).try_for_each(|(chunk, share)| fill(chunk, share));
    Ok(parsed.map(|()| values))
}

fn fill(mut text: &[u8], values: &mut [f64]) -> Option<()> {
    for value in values {
        (*value, text) = entry(text)?;
        text = match text.trim_ascii_start() {
            [b',', rest @ ..] | rest @ [] => rest,
            _ => return None,
        };
    }
    Some(())
}

/// The number at the start of `text`, and what follows it.
#[inline]
fn entry(text: &[u8]) -> Option<(f64, &[u8])> {
    let text = text.trim_ascii_start();
    match fast_float2::parse_partial::<f64, _>(text) {
        Ok((value, length)) => Some((if value.is_finite() { value } else { f64::NAN }, &text[length..])),
        Err(_) => Some((f64::NAN, text.strip_prefix(b"null").or_else(|| text.strip_prefix(b"\"NaN\""))?)),
    }
}
