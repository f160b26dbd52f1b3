//! The recipes give the output that `examples/recipes/cases.jsonl` shows.

use normalizer_tests::{Case, check, policies, project, shared};
use serde::Deserialize;

use crate::command;

#[derive(Deserialize)]
struct Example {
    rules: String,
    input: String,
    expected: String,
}

fn examples() -> Vec<(Case, String)> {
    let examples: Vec<Example> = shared::json_lines(&project("examples/recipes/cases.jsonl"));
    examples.into_iter().map(|row| (Case::new(row.rules, row.input), row.expected)).collect()
}

#[test]
fn examples_hold_in_the_library() {
    check::table(&examples(), |case| {
        Ok(policies::named(case.name.trim_end_matches(".rules")).rules.normalize(&case.input)?)
    });
}

#[test]
fn examples_hold_in_the_command() {
    let file = |case: &Case| project("examples/recipes").join(&case.name).display().to_string();
    check::table(&examples(), |case| command::run_case(&["--rules", &file(case)], case));
}
