//! The `normalizer` command.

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

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use args::{Cli, Command, LintFormat};
use console::{Failure, Status};

fn main() -> ExitCode {
    let status = run(Cli::parse()).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

fn run(Cli { command, output, pages }: Cli) -> Result<Status, Failure> {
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
            clap_complete::generate(shell, &mut Cli::command(), "normalizer", &mut script);
            console::print(script, Status::Done)
        }
        None => match pages.inputs.first().and_then(|input| input.to_str()) {
            // After an option, a command's name is read as a file's. `--write lint site` must not rewrite the site.
            Some(name) if Command::has_subcommand(name) && !Path::new(name).exists() => {
                Err(Failure::Message(format!("options go after the command: normalizer {name} [OPTIONS]")))
            }
            _ => normalize::run(&pages, &output),
        },
    }
}
