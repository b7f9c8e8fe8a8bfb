//! A request before its job gives it types.

use serde_json::{Number, Value};

/// A JSON value, or the text of an option.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    /// An array of nothing but numbers, with NaN for the missing ones.
    Numbers(Vec<f64>),
    List(Vec<Node>),
    Object(Object),
    /// An option as it was typed. The type that takes it decides whether it is a name, a number or a list.
    Text(String),
}

impl Node {
    /// Null if `value` is NaN.
    pub fn number(value: f64) -> Self {
        Number::from_f64(value).map_or(Self::Null, Self::Number)
    }

    /// The object that a bare word stands for.
    pub fn kind(word: String) -> Self {
        Self::Object(Object(vec![("kind".to_owned(), Self::Text(word))]))
    }

    /// The items of a list. Anything else is its own only item.
    pub fn into_items(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            Self::Numbers(values) => values.into_iter().map(Self::number).collect(),
            other => vec![other],
        }
    }

    pub fn into_json(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Number(value) => value.into(),
            Self::String(text) => text.into(),
            Self::Numbers(values) => values.into(),
            Self::List(items) => items.into_iter().map(Self::into_json).collect(),
            Self::Object(object) => object.0.into_iter().map(|(name, node)| (name, node.into_json())).collect(),
            // A name such as 3.10 must come back as it was typed.
            Self::Text(text) => match text.parse::<Value>() {
                Ok(value) if serde_json::to_string(&value).is_ok_and(|written| written == text) => value,
                _ => text.into(),
            },
        }
    }
}

/// Named values, in the caller's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object(pub Vec<(String, Node)>);

impl Object {
    pub fn get(&self, name: &str) -> Option<&Node> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// The value of that name, added as null if there is none.
    pub fn entry(&mut self, name: &str) -> &mut Node {
        let index = self.0.iter().position(|entry| entry.0 == name).unwrap_or_else(|| {
            self.0.push((name.to_owned(), Node::Null));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    /// A value of null counts as none.
    pub fn remove(&mut self, name: &str) -> Option<Node> {
        let index = self.0.iter().position(|entry| entry.0 == name)?;
        Some(self.0.remove(index).1).filter(|node| *node != Node::Null)
    }
}
