//! Reads a `Node` as whatever type a job wants of it.

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::misfit::{Misfit, Step};
use super::node::{Node, Object};
use super::{json, options};

type Result<T> = std::result::Result<T, Misfit>;

/// The names of the fields of the struct `T`.
pub fn field_names<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Probe<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = Misfit;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
            Err(Misfit::custom("only names are wanted"))
        }

        fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: Names, visitor: V) -> Result<V::Value> {
            *self.0 = names;
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut names: Names = &[];
    T::deserialize(Probe(&mut names)).ok();
    names
}

type Names = &'static [&'static str];

/// What an option's text is, to a type that takes more than one kind of value.
fn guess(text: String) -> Result<Node> {
    let number = |word: &str| word.trim().parse::<f64>().ok().filter(|value| value.is_finite());
    if options::looks_like_json(&text) {
        return json::parse(text.as_bytes(), "").map_err(Misfit::custom);
    }
    Ok(if let Ok(value) = text.parse() {
        Node::Bool(value)
    } else if let Ok(whole) = text.trim().parse::<u64>() {
        Node::Number(whole.into())
    } else if let Some(value) = number(&text) {
        Node::number(value)
    } else if let Some(values) = text.split([',', ':']).map(number).collect() {
        Node::Numbers(values)
    } else {
        Node::String(text)
    })
}

/// The items in an option's text. Anything else is one item.
fn split(node: Node) -> Vec<Node> {
    match node {
        Node::Text(text) if text.is_empty() => Vec::new(),
        Node::Text(text) if !options::looks_like_json(&text) => {
            text.split(',').map(|item| Node::Text(item.trim().to_owned())).collect()
        }
        other => vec![other],
    }
}

impl<'de> Deserializer<'de> for Node {
    type Error = Misfit;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Number(number) => match number.as_u64() {
                Some(whole) => visitor.visit_u64(whole),
                None => Float(number.as_f64().unwrap_or(f64::NAN)).deserialize_any(visitor),
            },
            Self::String(text) => visitor.visit_string(text),
            Self::Numbers(values) => visit_items(values.into_iter().map(Float), visitor),
            Self::List(items) => visit_items(items.into_iter(), visitor),
            Self::Object(object) => visitor.visit_map(Entries { entries: object.0.into_iter(), next: None }),
            Self::Text(text) => guess(text)?.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_none(),
            other => visitor.visit_some(other),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            // An option that is only named is a flag.
            Self::Text(text) if text.is_empty() => visitor.visit_bool(true),
            Self::Text(text) => guess(text.to_lowercase())?.deserialize_bool(visitor),
            Self::Number(number) => Float(number.as_f64().unwrap_or(f64::NAN)).deserialize_bool(visitor),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Text(text) => visitor.visit_string(text),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_string(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            // serde would take a number for the index of a variant.
            Self::Number(number) => visitor.visit_string(number.to_string()),
            other => other.deserialize_string(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let items = match self {
            Self::Numbers(_) | Self::Null => return self.deserialize_any(visitor),
            Self::List(items) if items.iter().any(|item| matches!(item, Self::Text(_))) => {
                items.into_iter().flat_map(split).collect()
            }
            Self::List(items) => items,
            other => split(other),
        };
        visit_items(items.into_iter(), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &'static str, names: Names, visitor: V) -> Result<V::Value> {
        match self {
            Self::Object(Object(mut entries)) => {
                if let Some((name, _)) = entries.iter().find(|entry| !names.contains(&entry.0.as_str())) {
                    return Err(Misfit::unknown(name, names));
                }
                entries.retain(|entry| entry.1 != Self::Null);
                Self::Object(Object(entries)).deserialize_any(visitor)
            }
            Self::Text(word) | Self::String(word) if names.contains(&"kind") && !options::looks_like_json(&word) => {
                Self::kind(word).deserialize_any(visitor)
            }
            Self::Text(text) => guess(text)?.deserialize_struct("", names, visitor),
            // serde would fill the fields in order.
            Self::List(_) | Self::Numbers(_) => Err(Misfit::invalid_type(de::Unexpected::Seq, &visitor)),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &'static str, names: Names, visitor: V) -> Result<V::Value> {
        match self {
            Self::Text(word) | Self::String(word) => visitor.visit_enum(word.into_deserializer()),
            Self::Object(Object(entries)) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries.into_iter())))
            }
            _ => Err(Misfit::custom(format_args!("expected just one of {}", names.join(", ")))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct map ignored_any
    }
}

impl IntoDeserializer<'_, Misfit> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A number that may have been written as an integer, or be missing.
struct Float(f64);

impl<'de> Deserializer<'de> for Float {
    type Error = Misfit;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let whole = self.0 as i64;
        if self.0.is_nan() {
            visitor.visit_unit()
        } else if self.0.abs() <= EXACT && (whole as f64).to_bits() == self.0.to_bits() {
            visitor.visit_i64(whole)
        } else {
            visitor.visit_f64(self.0)
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0 == 0.0 || self.0 == 1.0 { visitor.visit_bool(self.0 == 1.0) } else { self.deserialize_any(visitor) }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_nan() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct enum identifier ignored_any
    }
}

fn visit_items<'de, I, V>(items: I, visitor: V) -> Result<V::Value>
where
    I: ExactSizeIterator<Item: Deserializer<'de, Error = Misfit>>,
    V: Visitor<'de>,
{
    let length = items.len();
    let mut items = Items(items.enumerate());
    let value = visitor.visit_seq(&mut items)?;
    match items.0.len() {
        0 => Ok(value),
        left => Err(Misfit::invalid_length(length, &format!("{} items", length - left).as_str())),
    }
}

struct Items<I>(std::iter::Enumerate<I>);

impl<'de, I: ExactSizeIterator<Item: Deserializer<'de, Error = Misfit>>> de::SeqAccess<'de> for Items<I> {
    type Error = Misfit;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(item).map(Some).map_err(|misfit| misfit.within(Step::Item(index)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Entries {
    entries: std::vec::IntoIter<(String, Node)>,
    next: Option<(String, Node)>,
}

impl<'de> de::MapAccess<'de> for Entries {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next = self.entries.next();
        self.next.as_ref().map(|(name, _)| seed.deserialize(name.as_str().into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (name, node) = self.next.take().ok_or_else(|| Misfit::custom("a value was read before its name"))?;
        seed.deserialize(node).map_err(|misfit| misfit.within(Step::Field(name)))
    }
}
