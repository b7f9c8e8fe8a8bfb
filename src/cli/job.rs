//! A job as a subcommand, run with no server.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command, value_parser};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::{self, Manual};
use super::{failure, files, print, printable};
use crate::error::{Code, Error, Result};
use crate::jobs::{Files, Kind};
use crate::progress::Progress;
use crate::report::{Format, Output};
use crate::request::{Fields, Input};

/// Between drawings of the progress bar. A job that ends sooner shows none.
const REDRAW: Duration = Duration::from_millis(200);
const BAR_STEPS: u64 = 1000;

pub fn command(kind: &Kind, words: &[OsString]) -> Command {
    let manual = Manual::new((kind.schemas)());
    let formats = PossibleValuesParser::new(kind.formats.iter().map(|format| format.name()));
    let saved_as = match kind.files {
        Files::Each { suffix } | Files::Optional { suffix } => {
            format!("NAME.{suffix}.FORMAT. Needed for several files, which run in parallel")
        }
        Files::Together => format!("{}.FORMAT", kind.name),
    };
    Command::new(kind.name)
        .about(manual.about.lines().next().unwrap_or_default().trim_end_matches('.').to_owned())
        .after_help("Any option's value may be JSON. Lists take commas, and nested fields take dots.")
        .args([
            Arg::new("files")
                .value_name("FILE")
                .num_args(1..)
                .required(!matches!(kind.files, Files::Optional { .. }))
                .value_parser(value_parser!(PathBuf))
                .help("Data files or JSON requests; - is standard input"),
            Arg::new("out")
                .long("out")
                .short('o')
                .value_name("DIR")
                .value_parser(value_parser!(PathBuf))
                .help(format!("Write to this folder, as {saved_as}")),
            Arg::new("format")
                .long("format")
                .value_name("FORMAT")
                .value_parser(formats.try_map(|name| Format::named(&name)))
                .default_value(kind.printed.name())
                .help("The form of the result"),
            Arg::new("threads")
                .long("threads")
                .value_name("N")
                .env("QUIETBEAM_THREADS")
                .value_parser(value_parser!(NonZeroUsize))
                .help("Compute threads [default: all cores]"),
        ])
        .args(manual.args(words))
}

pub fn run(kind: &Kind, matches: &ArgMatches) -> Result<()> {
    let inputs: Vec<PathBuf> = matches.get_many("files").into_iter().flatten().cloned().collect();
    let format = matches.get_one("format").copied().unwrap_or_default();
    let requests = plan(kind, &inputs, matches.get_one("out"), format)?;
    let threads = matches.get_one("threads").copied().map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.map_err(|error| failure("threads cannot be started", error))?;

    let call = Call { kind, format, options: options::given(matches) };
    let mut errors = call.run_all(&requests);
    match errors.len() {
        0 => Ok(()),
        1 if requests.len() == 1 => Err(errors.remove(0)),
        failed => Err(Error::new(Code::InvalidValue, format!("{failed} of {} files gave no result", requests.len()))),
    }
}

/// The files of one request, and where its reply goes.
struct Request<'a> {
    name: String,
    inputs: &'a [PathBuf],
    /// Standard output if none.
    output: Option<PathBuf>,
    progress: Progress,
}

fn plan<'a>(kind: &Kind, inputs: &'a [PathBuf], out: Option<&PathBuf>, format: Format) -> Result<Vec<Request<'a>>> {
    let request = |name: String, inputs, stem: &str| {
        let output = out.map(|folder| folder.join(format!("{stem}.{}", format.name())));
        Request { name, inputs, output, progress: Progress::default() }
    };
    let requests: Vec<Request> = match kind.files {
        Files::Each { .. } | Files::Optional { .. } if inputs.len() > 1 && out.is_none() => {
            return Err(Error::invalid("out", "several files need a folder for their results; add --out DIR"));
        }
        Files::Each { suffix } | Files::Optional { suffix } if !inputs.is_empty() => inputs
            .chunks(1)
            .map(|one| request(one[0].display().to_string(), one, &format!("{}.{suffix}", files::stem(&one[0]))))
            .collect(),
        _ => vec![request(kind.name.to_owned(), inputs, kind.name)],
    };
    let outputs = requests.iter().filter_map(|request| Some((request.name.as_str(), request.output.as_deref()?)));
    if let Some(folder) = out {
        files::make_folder(folder)?;
    }
    files::check_outputs(inputs, outputs)?;
    Ok(requests)
}

/// What all the requests of one command share.
struct Call<'a> {
    kind: &'a Kind,
    format: Format,
    options: Vec<(String, String)>,
}

impl Call<'_> {
    /// Runs the requests, a few at a time, and reports on each as it ends. One that fails does not stop the rest.
    fn run_all(&self, requests: &[Request]) -> Vec<Error> {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left");
        let bar = ProgressBar::new(BAR_STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (next, mut errors) = (&AtomicUsize::new(0), Vec::new());
        thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            for _ in 0..rayon::current_num_threads().min(requests.len()) {
                let sender = sender.clone();
                scope.spawn(move || {
                    while let Some(request) = requests.get(next.fetch_add(1, Relaxed)) {
                        sender.send((request, self.run_one(request))).ok();
                    }
                });
            }
            drop(sender);
            loop {
                match finished.recv_timeout(REDRAW) {
                    Ok((request, result)) => {
                        request.progress.reach(1.0).ok();
                        errors.extend(bar.suspend(|| report(request, result, requests.len() > 1)).err());
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if bar.elapsed() >= REDRAW {
                    let done: f64 = requests.iter().map(|request| request.progress.done()).sum();
                    bar.set_position((done / requests.len() as f64 * BAR_STEPS as f64) as u64);
                }
            }
        });
        bar.finish_and_clear();
        errors
    }

    fn run_one(&self, request: &Request) -> Result<Output> {
        let parts = request.inputs.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
        let fields = Fields::parse(&Input { parts, options: self.options.clone() })?;
        let mut output = (self.kind.prepare)(fields, self.format)?.run(&request.progress)?;
        if let Some(path) = &request.output {
            files::write(path, &std::mem::take(&mut output.pieces))?;
        }
        Ok(output)
    }
}

/// Prints what is not yet in a file. Among several requests, each message names its own.
fn report(request: &Request, result: Result<Output>, several: bool) -> Result<()> {
    let say = |label: &str, text: &str| {
        let text = if several { format!("{}: {text}", request.name) } else { text.to_owned() };
        eprintln!("{label}: {}", printable(&text));
    };
    if let (Err(error), true) = (&result, several) {
        say("error", &error.detail);
    }
    let output = result?;
    print(&output.pieces)?;
    output.warnings.iter().for_each(|warning| say("warning", &warning.message));
    output.remarks.iter().for_each(|remark| say("note", remark));
    Ok(())
}
