//! An XML document as a tree of bounded depth and size. No entity is ever defined or fetched.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::table::damaged;
use crate::error::{Error, Result};
use crate::limits::POINTS;

const MAX_DEPTH: usize = 64;
/// Elements and attributes. A brml file has an element for each point.
const MAX_NODES: usize = 2 * POINTS;

/// Names are without their namespace prefixes.
#[derive(Debug, Default)]
pub struct Element {
    name: String,
    attributes: Vec<(String, String)>,
    text: String,
    children: Vec<Element>,
}

pub fn recognises(text: &str) -> bool {
    text.trim_start().starts_with("<?xml") || text.trim_start().starts_with("<xrdMeasurements")
}

/// The root element.
pub fn parse(text: &str) -> Result<Element> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut current, mut nodes) = (Vec::new(), Element::default(), 0);
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(start) => {
                open.push(std::mem::replace(&mut current, Element::new(&start, &mut nodes)?));
                if open.len() > MAX_DEPTH || nodes > MAX_NODES {
                    return Err(Error::too_large(format!(
                        "XML may be {MAX_DEPTH} levels deep and have {MAX_NODES} nodes; export only the scan"
                    )));
                }
            }
            Event::End(_) => {
                let parent = open.pop().ok_or_else(|| damaged("an XML element ends twice"))?;
                let child = std::mem::replace(&mut current, parent);
                if open.is_empty() {
                    return Ok(child);
                }
                current.children.push(child);
            }
            Event::Text(text) => current.text.push_str(&text),
            Event::CData(text) => current.text.push_str(&text),
            Event::GeneralRef(name) => current.text.push_str(&unescape(&format!("&{};", &*name)).map_err(damaged)?),
            Event::DocType(_) => {
                return Err(Error::malformed("XML with a DOCTYPE, which can define entities, is refused; remove it"));
            }
            Event::Eof => return Err(damaged("it ends inside an XML element")),
            _ => {}
        }
    }
}

impl Element {
    fn new(start: &BytesStart, nodes: &mut usize) -> Result<Self> {
        let mut attributes = Vec::new();
        // The check for repeated attributes is quadratic.
        for attribute in start.attributes().with_checks(false).take(MAX_NODES) {
            let attribute = attribute.map_err(damaged)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?;
            attributes.push((attribute.key.local_name().as_ref().to_owned(), value.into_owned()));
        }
        *nodes += 1 + attributes.len();
        Ok(Self { name: start.local_name().as_ref().to_owned(), attributes, ..Self::default() })
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// Empty if there is none.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The nearest elements of this name at any depth, in document order.
    pub fn all(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        self.collect(name, &mut found);
        found
    }

    pub fn into_all(self, name: &str) -> Vec<Self> {
        self.children
            .into_iter()
            .flat_map(|child| if child.name == name { vec![child] } else { child.into_all(name) })
            .collect()
    }

    pub fn first(&self, name: &str) -> Option<&Self> {
        self.children.iter().find_map(|child| if child.name == name { Some(child) } else { child.first(name) })
    }

    fn collect<'a>(&'a self, name: &str, found: &mut Vec<&'a Self>) {
        for child in &self.children {
            if child.name == name { found.push(child) } else { child.collect(name, found) }
        }
    }
}
