//! The `normalizer` command, for a program that ships it under a name of its own.

mod args;

// One module for each command.
mod extract;
mod fix;
mod lint;
mod normalize;
mod rules;
mod stats;
mod trace;

// From arguments to a normalizer or a conversion.
mod convert;
mod options;
mod rules_file;

// From arguments to pages, and their results back in order.
mod batch;
mod parallel;
mod reporter;

// Writing files.
mod newline;
mod rewrite;
mod targets;
mod update;

// Text for people.
mod complaints;
mod console;
mod position;
mod printable;
mod tables;

use std::ffi::OsString;
use std::io::{self, Write};
use std::iter;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};

use args::{Cli, Command, LintFormat};
use console::{Failure, Status};

/// Runs the command on the process's standard streams, and gives its exit status. `program` is its name in usage
/// lines and completions.
pub fn main(program: &str, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let status = match Cli::try_parse_from(iter::once(program.into()).chain(arguments)) {
        Ok(cli) => run(program, cli).unwrap_or_else(|failure| failure.report()),
        Err(usage) => {
            // A closed pipe ends the command quietly.
            let _ = usage.print();
            if usage.use_stderr() { Status::Failed } else { Status::Done }
        }
    };
    // Only a Rust program flushes it on exit.
    let _ = io::stdout().flush();
    status as u8
}

fn run(program: &str, Cli { command, output, pages }: Cli) -> Result<Status, Failure> {
    match command {
        Some(Command::Lint { json, format, ignore, authored, pages }) => {
            lint::run(&pages, &authored, if json { LintFormat::Json } else { format }, &ignore)
        }
        Some(Command::Fix { check, diff, authored, pages }) => fix::run(&pages, &authored, check, diff),
        Some(Command::Rules(command)) => rules::run(command),
        Some(Command::Stats { json, archives, pages }) => stats::run(&pages, &archives, json),
        Some(Command::Extract { base, extras, archives, pages }) => {
            extract::run(&pages, &archives, base.as_deref(), &extras)
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), program, &mut script);
            console::print(script, Status::Done)
        }
        None => match pages.inputs.first().and_then(|input| input.to_str()) {
            // After an option, a command's name is read as a file's. `--write lint site` must not rewrite the site.
            Some(name) if Command::has_subcommand(name) && !Path::new(name).exists() => {
                Err(Failure::Message(format!("options go after the command: {program} {name} [OPTIONS]")))
            }
            _ => normalize::run(&pages, &output),
        },
    }
}
