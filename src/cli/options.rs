//! A job's command-line options, made from its schema.

use std::collections::HashMap;
use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches};
use serde_json::Value;

use crate::jobs::Schemas;

/// Parts of the longest dotted name that `--help` lists. Longer ones work too.
const LISTED_DEPTH: usize = 3;
/// Fields that only a server can use.
const SERVER_ONLY: [&str; 2] = ["dataset", "datasets"];
/// Fields that come from the file. As options they work, but are not listed.
const FROM_FILE: [&str; 4] = ["y", "mask", "scans", "requests"];
/// Tells the ids of a request's options from those of the command's own.
const PREFIX: &str = "request:";

/// What a job's schema says to a person.
pub struct Manual {
    pub about: String,
    fields: Vec<Field>,
}

#[derive(Default)]
struct Field {
    name: String,
    help: String,
    words: Vec<String>,
    is_flag: bool,
}

impl Manual {
    pub fn new(schemas: Schemas) -> Self {
        let as_json = |(name, schema)| Some((name, serde_json::to_value(schema).ok()?));
        let components: HashMap<String, Value> = schemas.components.into_iter().filter_map(as_json).collect();
        let request = &components[&schemas.request];
        let mut walk = Walk { components: &components, open: Vec::new(), fields: Vec::new() };
        walk.visit(request, "");
        Self { about: description(request), fields: walk.fields }
    }

    /// The options. `words` is the command line: a dotted name in it is accepted under any field that is known.
    pub fn args(&self, words: &[OsString]) -> Vec<Arg> {
        let listed = self.fields.iter().filter(|field| !SERVER_ONLY.contains(&field.name.as_str()));
        let mut args: Vec<Arg> = listed.map(Field::arg).collect();
        let known = |name: &str| self.fields.iter().any(|field| field.name == name.replace('-', "_"));
        let typed = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--")?.split('=').next());
        let mut unlisted: Vec<&str> =
            typed.filter(|name| !known(name) && name.split_once('.').is_some_and(|(first, _)| known(first))).collect();
        unlisted.sort_unstable();
        unlisted.dedup();
        args.extend(unlisted.into_iter().map(|name| option(name).long(name.to_owned()).hide(true)));
        args
    }
}

/// The options that were given, in the order typed, by their names in a request.
pub fn given(matches: &ArgMatches) -> Vec<(String, String)> {
    let mut options = Vec::new();
    for id in matches.ids().map(clap::Id::as_str) {
        let Some(name) = id.strip_prefix(PREFIX) else { continue };
        let name = if name.starts_with("meta.") { name.to_owned() } else { name.replace('-', "_") };
        let values = matches.get_many::<String>(id).into_iter().flatten();
        let places = matches.indices_of(id).into_iter().flatten();
        options.extend(places.zip(values).map(|(place, value)| (place, (name.clone(), value.clone()))));
    }
    options.sort();
    options.into_iter().map(|(_, option)| option).collect()
}

fn option(name: &str) -> Arg {
    Arg::new(format!("{PREFIX}{name}")).value_name("VALUE").action(ArgAction::Append).allow_hyphen_values(true)
}

impl Field {
    fn arg(&self) -> Arg {
        let words = if self.words.is_empty() { String::new() } else { format!(" [{}]", self.words.join(", ")) };
        let help = format!("{}{words}", self.help).trim().to_owned();
        let arg = option(&self.name)
            .long(self.name.clone())
            .aliases(self.name.contains('_').then(|| self.name.replace('_', "-")))
            .help(&help)
            .hide(help.is_empty() || self.name.split('.').next().is_some_and(|first| FROM_FILE.contains(&first)))
            .help_heading("Options of the request");
        if self.is_flag { arg.num_args(0..=1).require_equals(true).default_missing_value("true") } else { arg }
    }
}

/// Collects the fields of a schema, through its references, unions and lists.
struct Walk<'a> {
    components: &'a HashMap<String, Value>,
    /// The references being followed. A covariance refers to itself.
    open: Vec<&'a str>,
    fields: Vec<Field>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Value, path: &str) {
        if let Some(field) = self.fields.iter_mut().find(|field| field.name == path) {
            field.learn(schema);
        }
        if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next())
            && let Some(target) = self.components.get(name).filter(|_| !self.open.contains(&name))
        {
            self.open.push(name);
            self.visit(target, path);
            self.open.pop();
        }
        for part in ["allOf", "oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten() {
            self.visit(part, path);
        }
        if schema["items"].is_object() && !is_boolean(&schema["items"]) {
            self.visit(&schema["items"], path);
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            if path.split('.').count() > LISTED_DEPTH {
                return;
            }
            if self.fields.iter().all(|field| field.name != path) {
                self.fields.push(Field { name: path.clone(), ..Field::default() });
            }
            self.visit(property, &path);
        }
    }
}

impl Field {
    /// The first description met is the one nearest to the field.
    fn learn(&mut self, schema: &Value) {
        if self.help.is_empty() {
            self.help = description(schema);
        }
        self.is_flag |= is_boolean(schema);
        for word in schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if self.words.iter().all(|known| known != word) {
                self.words.push(word.to_owned());
            }
        }
    }
}

fn is_boolean(schema: &Value) -> bool {
    schema["type"] == "boolean" || schema["type"][0] == "boolean"
}

/// With each paragraph on one line, for clap to wrap.
fn description(schema: &Value) -> String {
    let paragraphs = schema["description"].as_str().unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}
