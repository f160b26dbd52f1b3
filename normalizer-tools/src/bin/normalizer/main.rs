//! The `normalizer` command.

mod args;
mod batch;
mod console;
mod data;
mod lint;
mod normalize;
mod parsing;
mod position;
mod rules;
mod targets;
mod trace;
mod update;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use args::{Cli, Command};
use console::{Failure, Status};

fn main() -> ExitCode {
    let status = run(Cli::parse()).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

fn run(Cli { command, output, pages }: Cli) -> Result<Status, Failure> {
    match command {
        Some(Command::Lint { json, pages }) => lint::run(&pages, json),
        Some(Command::Rules(command)) => rules::run(command),
        Some(Command::Stats { json, archives, pages }) => data::stats(&pages, &archives, json),
        Some(Command::Extract { base, words, archives, pages }) => {
            data::extract(&pages, &archives, base.as_deref(), words)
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
