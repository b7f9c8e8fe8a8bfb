//! Options by dotted name, laid over the fields of a request.

use super::json::{self, MAX_DEPTH};
use super::node::{Node, Object};
use crate::error::{Error, Result};

/// Each option is looked up among the others, so their number is bounded.
const MAX_OPTIONS: usize = 1000;

/// Sets each option in `fields`. It replaces what the body said, and adds to what earlier options did.
pub fn apply(options: &[(String, String)], fields: &mut Object) -> Result<()> {
    if options.len() > MAX_OPTIONS {
        return Err(Error::too_large(format!("a request may have {MAX_OPTIONS} options; send long lists as JSON")));
    }
    for (index, (name, text)) in options.iter().enumerate() {
        let path: Vec<&str> = name.split('.').collect();
        if path.len() > MAX_DEPTH {
            return Err(Error::invalid(name, format!("an option's name may have {MAX_DEPTH} parts")));
        }
        let earlier = |test: &dyn Fn(&str) -> bool| options[..index].iter().any(|option| test(&option.0));
        let repeated = earlier(&|other| other == name);
        let begun = earlier(&|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')));

        let place = path[1..].iter().try_fold(fields.entry(path[0]), |node, part| child(node, part));
        let place = place.map_err(|cause| Error::invalid(name, format!("{name} cannot be set: {cause}")))?;
        match (place, value(text, path[0])) {
            (Node::Object(object), Node::Text(word)) if begun && object.get("kind").is_none() => {
                *object.entry("kind") = Node::Text(word);
            }
            (place, node) if (repeated || begun) && *place != Node::Null => append(place, node),
            (place, node) => *place = node,
        }
    }
    Ok(())
}

/// Adds to a list, making one of whatever is there.
pub fn append(place: &mut Node, node: Node) {
    let mut items = match std::mem::replace(place, Node::Null) {
        Node::Null => Vec::new(),
        earlier => earlier.into_items(),
    };
    items.extend(node.into_items());
    *place = Node::List(items);
}

/// Text that only looks like JSON, as the label `[counts]` does, stays text.
fn value(text: &str, field: &str) -> Node {
    let parsed = looks_like_json(text).then(|| json::parse(text.as_bytes(), field).ok());
    parsed.flatten().unwrap_or_else(|| Node::Text(text.to_owned()))
}

pub fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{', '"']) || text == "null"
}

/// In a list, a number picks an item, and a name goes to the last one.
fn child<'a>(node: &'a mut Node, part: &str) -> Result<&'a mut Node, String> {
    let index = part.parse::<usize>().ok();
    match node {
        Node::Null if index.is_some() => *node = Node::List(Vec::new()),
        Node::Null => *node = Node::Object(Object::default()),
        Node::Text(word) | Node::String(word) if !word.contains(',') => *node = Node::kind(std::mem::take(word)),
        _ => {}
    }
    match node {
        Node::Object(object) => Ok(object.entry(part)),
        Node::List(items) => match index {
            Some(index) => {
                if index == items.len() {
                    items.push(Node::Null);
                }
                items.get_mut(index).ok_or_else(|| "number a list's items in order, from 0".to_owned())
            }
            None => child(items.last_mut().ok_or("the list is empty")?, part),
        },
        Node::Text(words) => Err(format!("`{words}` is several items; give them one by one, each before its options")),
        _ => Err("what comes before the dot has been given a value with no fields".to_owned()),
    }
}
