//! `normalizer rules check`, `show`, `graph` and `test`.

use std::fmt::Write;
use std::mem;
use std::path::{Path, PathBuf};

use normalizer::Rules;
use normalizer_rules::compiler::TestLine;
use unicode_width::UnicodeWidthStr;

use super::args::RulesCommand;
use super::console::{self, Failure, Palette, Status, counted};
use super::printable::{printable, quoted};
use super::rules_file::{compile, source};
use super::trace;

pub fn run(command: RulesCommand) -> Result<Status, Failure> {
    match command {
        RulesCommand::Check { rules } => Ok(each(&rules, check)),
        RulesCommand::Test { rules } => Ok(each(&rules, test)),
        RulesCommand::Show(rules) => console::print(source(&rules.choice())?, Status::Done),
        RulesCommand::Graph(rules) => console::print(compile(&rules.choice())?.graph(), Status::Done),
        RulesCommand::Trace(pages) => trace::run(*pages),
    }
}

fn each(choices: &[PathBuf], job: fn(&Path) -> Result<Status, Failure>) -> Status {
    choices
        .iter()
        .map(|choice| job(choice).unwrap_or_else(|failure| failure.report()))
        .max()
        .unwrap_or_default()
}

fn check(choice: &Path) -> Result<Status, Failure> {
    compile(choice)?;
    console::print(format!("{}: ok\n", printable(&choice.to_string_lossy())), Status::Done)
}

fn test(choice: &Path) -> Result<Status, Failure> {
    let mut compiled = compile(choice)?;
    let tests = mem::take(&mut compiled.tests);
    let rules = Rules::from(compiled);
    let name = choice.to_string_lossy();
    if tests.is_empty() {
        console::warn(&format!("{name} has no tests; write them as: test \"<b>a\" => \"<b>a</b>\""));
    }
    let (mut report, mut failed) = (String::new(), 0);
    for test in &tests {
        let output = rules.normalize(&test.input).unwrap_or_else(|error| format!("error: {error}"));
        if output != test.expected {
            failed += 1;
            show_difference(&mut report, test, &output);
        }
    }
    let _ = writeln!(report, "{}: {}, {failed} failed", printable(&name), counted(tests.len(), "test"));
    console::print(report, Status::found_if(failed > 0))
}

/// Both outputs are quoted as a `test` line wants them, so that a right one can be pasted into the file.
fn show_difference(
    report: &mut String,
    TestLine { file, line, input, expected, .. }: &TestLine,
    output: &str,
) {
    let Palette { strong, bad, good, .. } = Palette::for_stdout();
    let [input, expected, output] = [input, expected, output].map(quoted);
    let same: String =
        expected.chars().zip(output.chars()).map_while(|(a, b)| (a == b).then_some(a)).collect();
    let _ = writeln!(
        report,
        "{strong}{}:{line}:{strong:#} test {input} failed\n\
         {bad}- expected {expected}{bad:#}\n\
         {good}+ got      {output}{good:#}\n           {}^",
        printable(file),
        " ".repeat(same.width())
    );
}
