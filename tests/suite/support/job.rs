//! Runs jobs in this process, through the same request layer as the service and the command line.

use quietbeam::analysis::Job;
use quietbeam::analysis::denoise::DenoiseReply;
use quietbeam::error::Result;
use quietbeam::jobs::Kind;
use quietbeam::progress::Progress;
use quietbeam::report::{Format, Output};
use quietbeam::request::{Fields, Input, Part};
use quietbeam::warning::Caveat;
use serde_json::Value;

/// A body, with options written as in a query.
pub fn input(body: impl Into<Vec<u8>>, query: &str) -> Input {
    let options = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    Input { parts: vec![Part { name: None, bytes: body.into().into() }], options }
}

/// The typed reply of a job: `run::<Denoise>(json!({"y": y}))`.
pub fn run<J: Job>(request: Value) -> Result<J::Reply> {
    Fields::parse(&input(request.to_string(), ""))?.read_all(J::read)?.run(&Progress::default())
}

/// The reply of a job in the table, as the caller would get it.
pub fn output(name: &str, input: &Input, format: Format) -> Result<Output> {
    let kind = Kind::named(name).expect("the job is in the table");
    (kind.prepare)(Fields::parse(input)?, format)?.run(&Progress::default())
}

/// The JSON reply of a job in the table.
pub fn post(name: &str, request: Value) -> Result<Value> {
    let output = output(name, &input(request.to_string(), ""), Format::Json)?;
    Ok(serde_json::from_slice(&output.pieces.concat()).expect("replies are strict JSON"))
}

/// An array of a JSON reply, with NaN for null.
pub fn numbers(array: &Value) -> Vec<f64> {
    array.as_array().expect("an array").iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
}

pub fn warning_codes(reply: &Value) -> Vec<&str> {
    reply["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

pub fn warns(reply: &DenoiseReply, code: Caveat) -> bool {
    reply.record.warnings.iter().any(|warning| warning.code == code)
}

/// A CSV reply, read back.
pub struct Csv {
    pub names: Vec<String>,
    rows: Vec<csv::StringRecord>,
}

impl Csv {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut reader = csv::Reader::from_reader(bytes);
        let names = reader.headers().unwrap().iter().map(str::to_owned).collect();
        Self { names, rows: reader.records().map(Result::unwrap).collect() }
    }

    #[track_caller]
    pub fn words(&self, name: &str) -> Vec<&str> {
        let column = self.names.iter().position(|found| found == name);
        let column = column.unwrap_or_else(|| panic!("{name} is not among {:?}", self.names));
        self.rows.iter().map(|row| &row[column]).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.words(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

/// The CSV reply of a job in the table.
pub fn csv(name: &str, request: &Value, query: &str) -> Csv {
    Csv::parse(&output(name, &input(request.to_string(), query), Format::Csv).unwrap().pieces.concat())
}
