//! The commands.

use std::process::ExitCode;

pub fn main() -> ExitCode {
    todo!()
}
