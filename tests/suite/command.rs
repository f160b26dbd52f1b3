//! Runs the `normalizer` command.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use normalizer_tests::Case;
use normalizer_tests::check::Fault;

/// What the command prints for the case, given as UTF-8 on standard input.
pub fn run_case(arguments: &[&str], case: &Case) -> Result<String, Fault> {
    let mut arguments = [arguments, &["--encoding", "utf-8"]].concat();
    arguments.extend(case.context.iter().flat_map(|context| ["--context", context]));
    arguments.extend((!case.scripting).then_some("--no-scripting"));
    run(&arguments, case.input.as_bytes())
}

/// Where the command is.
pub fn program() -> PathBuf {
    // Cargo tells only a package's own tests where its binaries are, but puts all of them above `deps`.
    let folder = std::env::current_exe().unwrap().with_file_name("..");
    let program = folder.join("normalizer").with_extension(std::env::consts::EXE_EXTENSION);
    assert!(program.exists(), "the command is not built: run `cargo build` first");
    program
}

/// What the command prints. A status other than 0 is a fault.
pub fn run(arguments: &[&str], input: &[u8]) -> Result<String, Fault> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let output = Command::new(program()).args(arguments).stdin(stdin).output()?;
    if !output.status.success() {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
