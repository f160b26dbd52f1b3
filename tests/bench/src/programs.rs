//! Runs and times other programs.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The seconds that a command takes in a folder, with its output discarded.
pub fn seconds(arguments: &[&str], folder: &Path) -> Result<f64> {
    let mut command = Command::new(arguments[0]);
    command.args(&arguments[1..]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().with_context(|| format!("cannot run {}", arguments[0]))?;
    // Tidy's status tells whether the page had warnings or errors, and that of `--check` whether it would change.
    let has_found = arguments.contains(&"--check") && status.code() == Some(1);
    ensure!(
        status.success() || has_found || arguments.contains(&"tidy") && matches!(status.code(), Some(1 | 2)),
        "{command:?}: {status}"
    );
    Ok(start.elapsed().as_secs_f64())
}

pub fn best_of(rounds: u32, mut run: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..rounds).try_fold(f64::MAX, |best, _| Ok(best.min(run()?)))
}

/// The seconds and the peak resident megabytes of a command, by GNU time.
pub fn seconds_and_megabytes(arguments: &[&str], folder: &Path) -> Result<(f64, f64)> {
    let seconds = seconds(&[&["time", "-f", "%M", "-o", "peak"], arguments].concat(), folder)?;
    Ok((seconds, fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()? * 1024.0 / 1e6))
}
