//! The commands.

mod files;
mod job;
mod options;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::error::{Code, Error, Result};
use crate::jobs::{JOBS, Kind};
use crate::service::{self, Address, Settings, StoreSettings};

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let matches = command(&words).get_matches_from(&words);
    run(&matches).map_or_else(
        |error| {
            eprintln!("error: {}", printable(&error.detail));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn command(words: &[OsString]) -> Command {
    // Describing a job takes longer than running it on a small scan, so a call describes only its own.
    let called = words.get(1).and_then(|word| Kind::named(word.to_str()?));
    let jobs = called.map_or(JOBS, std::slice::from_ref).iter().map(|kind| job::command(kind, words));
    Settings::augment_args(Command::new("quietbeam"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(None)
        .version(env!("CARGO_PKG_VERSION"))
        .args_conflicts_with_subcommands(true)
        .subcommand(subcommand::<Settings>("serve", "Run the service (the default)"))
        .subcommands(jobs)
        .subcommand(subcommand::<StoreSettings>("key", "Show the key that the service made for itself"))
        .subcommand(subcommand::<Address>("health", "Ask the service on this machine whether it is alive"))
}

fn subcommand<T: Args>(name: &'static str, about: &'static str) -> Command {
    T::augment_args(Command::new(name)).about(about).long_about(None)
}

fn run(matches: &ArgMatches) -> Result<()> {
    match matches.subcommand() {
        None => service::serve(settings(matches)),
        Some((name, matches)) => match Kind::named(name) {
            Some(kind) => job::run(kind, matches),
            None if name == "key" => print(&[(service::generated_key(settings(matches))? + "\n").into()]),
            None if name == "health" => service::check_health(settings(matches)),
            None => service::serve(settings(matches)),
        },
    }
}

fn settings<T: FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}

/// A reader that stops early, as `head` does, is no error.
fn print(pieces: &[Vec<u8>]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match pieces.iter().try_for_each(|piece| stdout.write_all(piece)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(failure("the output cannot be written", error)),
        _ => Ok(()),
    }
}

fn failure(what: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidValue, format!("{what}: {cause}"))
}

/// Messages repeat files' names and labels, which must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
