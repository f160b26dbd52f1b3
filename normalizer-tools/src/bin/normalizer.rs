//! The `normalizer` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    normalizer_tools::command::main("normalizer", env::args_os().skip(1)).into()
}
