//! Finds the rules that an argument names: the shipped file of that name, or else the file at that path.

use std::fs;
use std::path::Path;

use normalizer::{Rules, presets};
use normalizer_rules::compiler::{self, Compiled};
use normalizer_rules::shipped;

use super::console::Failure;

/// Rules that last for the rest of the run. A preset is taken as it is, which spares compiling it.
pub fn load(choice: &Path) -> Result<&'static Rules, Failure> {
    match choice.to_str().and_then(presets::named) {
        Some(preset) => Ok(preset),
        None => Ok(Box::leak(Box::new(compile(choice)?.into()))),
    }
}

pub fn compile(choice: &Path) -> Result<Compiled, Failure> {
    let compiled = match choice.to_str().and_then(compiler::compile_shipped) {
        Some(compiled) => compiled,
        None => compiler::compile_file(existing(choice)?),
    };
    compiled.map_err(|error| Failure::Diagnostics(error.to_string()))
}

pub fn source(choice: &Path) -> Result<Vec<u8>, Failure> {
    match choice.to_str().and_then(shipped::source) {
        Some(source) => Ok(source.into()),
        None => fs::read(existing(choice)?).map_err(|error| Failure::about(choice.display(), error)),
    }
}

fn existing(path: &Path) -> Result<&Path, Failure> {
    if path.try_exists().unwrap_or(true) {
        return Ok(path);
    }
    let names = shipped::names().collect::<Vec<_>>().join(", ");
    Err(Failure::about(path.display(), format_args!("no such rules file; the shipped ones are {names}")))
}
