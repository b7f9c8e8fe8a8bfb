//! Why a field does not fit its type, in the caller's terms.

use std::fmt::{self, Display, Write};

use serde::de::{self, Expected, Unexpected};

use crate::error::{Code, Error};

/// Characters of a caller's text that an error repeats.
const QUOTED: usize = 40;

/// Boxed, because a result that can hold it passes for every number of an array.
#[derive(Debug)]
pub struct Misfit(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    /// From the value at fault outward.
    path: Vec<Step>,
}

#[derive(Debug)]
enum Cause {
    Value(String),
    Missing,
    Unknown { known: String },
}

#[derive(Debug)]
pub enum Step {
    Field(String),
    Item(usize),
}

impl Misfit {
    fn new(cause: Cause) -> Self {
        Self(Box::new(Details { cause, path: Vec::new() }))
    }

    pub fn unknown(name: &str, known: &[&str]) -> Self {
        Self::new(Cause::Unknown { known: known.join(", ") }).within(Step::Field(shortened(name)))
    }

    pub fn within(mut self, step: Step) -> Self {
        self.0.path.push(step);
        self
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl Display for Misfit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut path = String::new();
        for step in self.0.path.iter().rev() {
            match step {
                Step::Field(name) if path.is_empty() => path.push_str(name),
                Step::Field(name) => write!(path, ".{name}")?,
                Step::Item(index) => write!(path, "[{index}]")?,
            }
        }
        match &self.0.cause {
            Cause::Value(cause) => write!(formatter, "{path}: {cause}"),
            Cause::Missing => write!(formatter, "`{path}` is needed, and was not given"),
            Cause::Unknown { known } if known.is_empty() => write!(formatter, "`{path}` is not known; leave it out"),
            Cause::Unknown { known } => write!(formatter, "`{path}` is not known; the names here are {known}"),
        }
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(Cause::Value(cause.to_string()))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(value) => value.to_string(),
            Unexpected::Unsigned(value) => value.to_string(),
            Unexpected::Signed(value) => value.to_string(),
            Unexpected::Float(value) => format!("{value:?}"),
            Unexpected::Str(text) => format!("{:?}", shortened(text)),
            Unexpected::Unit => "null".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "an object".to_owned(),
            other => other.to_string(),
        };
        // serde describes what it expected by Rust's names.
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f64" => "a number",
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
            "i32" | "i64" | "isize" => "a whole number",
            "a boolean" => "true or false",
            "a sequence" => "a list",
            "a map" => "an object",
            "variant identifier" => "a name",
            other if other.starts_with("struct ") => "an object (among options, name its fields with dots)",
            other if other.contains("tagged enum") => "an object with a `kind`",
            other => other,
        };
        Self::custom(format_args!("expected {expected}, not {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("expected {expected}, and this has {length}"))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format_args!("expected one of {}, not {:?}", known.join(", "), shortened(name)))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown(name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(Cause::Missing).within(Step::Field(name.to_owned()))
    }
}

impl From<Misfit> for Error {
    fn from(misfit: Misfit) -> Self {
        let code =
            if matches!(misfit.0.cause, Cause::Unknown { .. }) { Code::UnknownField } else { Code::InvalidValue };
        let to_field = misfit.0.path.iter().skip_while(|step| matches!(step, Step::Item(_)));
        let mut names: Vec<String> = to_field
            .map(|step| match step {
                Step::Field(name) => name.clone(),
                Step::Item(index) => index.to_string(),
            })
            .collect();
        names.reverse();
        Self::new(code, misfit.to_string()).at(names.join("."))
    }
}
