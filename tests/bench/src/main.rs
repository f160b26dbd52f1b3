//! Measures the normalizer beside its peers. `docs/performance.md` has the method and the figures.

mod chart;
mod compiler;
mod contenders;
mod costs;
mod memory;
mod processes;
mod programs;
mod python;
mod report;
mod scaling;
mod shortcuts;
mod throughput;
mod workloads;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  bench                       everything
  bench speed modern          one workload, beside every peer
  bench goals safe            one row of the goals
  bench scaling nested-div    one hostile shape
  bench loop html5 soup       our side alone, for a profiler";

/// Measures the normalizer beside its peers
#[derive(Parser)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Options {
    /// Measure only what has all these words: a table (speed, goals, shortcuts, scaling, memory, compiler,
    /// processes, costs) or a name that it prints
    words: Vec<String>,
    /// Each document counts with its best time of so many
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Write the tables and the chart to docs/
    #[arg(long, conflicts_with = "words")]
    update: bool,
    /// A Python that has tests/python/requirements.txt installed
    #[arg(long, env = "NORMALIZER_PYTHON", default_value = "python3")]
    python: String,
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(Subcommand)]
enum Mode {
    /// Run one contender on one workload again and again
    Loop {
        contender: String,
        workload: String,
        #[arg(long, default_value_t = 5)]
        seconds: u64,
    },
    /// Time the compiler on a rules file, and write the seconds and its verdict to another
    Compile { file: String, result: String },
    /// Time one hostile shape at both sizes, with no cap on time or memory
    Shape { rules: String, shape: String },
}

impl Options {
    fn selects(&self, names: &[&str]) -> bool {
        self.words.iter().all(|word| names.contains(&word.as_str()))
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    match &options.mode {
        Some(Mode::Loop { contender, workload, seconds }) => repeat(contender, workload, *seconds),
        Some(Mode::Compile { file, result }) => compiler::time_file(file, result),
        Some(Mode::Shape { rules, shape }) => scaling::time_shape(rules, shape),
        None => measure(&options),
    }
}

fn measure(options: &Options) -> Result<()> {
    let times = throughput::Times::measure(options)?;
    let mut tables = Vec::new();
    let mut add = |table: report::Table| {
        if !table.is_empty() {
            println!("{}\n\n{table}", table.name);
            tables.push(table);
        }
    };
    add(times.speed_table(options));
    add(times.goals_table(options));
    add(shortcuts::table(options)?);
    add(scaling::table(options)?);
    add(memory::table(options)?);
    add(compiler::table(options)?);
    add(processes::table(options)?);
    add(costs::table(options)?);
    ensure!(!tables.is_empty(), "nothing is named by all of: {}", options.words.join(" "));
    if options.update {
        tables.push(report::versions(options)?);
        chart::draw(&times)?;
        report::update_docs(&tables)?;
    }
    Ok(())
}

fn repeat(contender: &str, workload: &str, seconds: u64) -> Result<()> {
    let (mut contender, workload) = (contenders::named(contender)?, workloads::named(workload)?);
    let mut best = workloads::Best::new(&workload);
    let end = Instant::now() + Duration::from_secs(seconds);
    while Instant::now() < end {
        best.keep(&workload.time(&mut contender));
    }
    println!("{:.0} MB/s", best.megabytes_per_second());
    Ok(())
}
