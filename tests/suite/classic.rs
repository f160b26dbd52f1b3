//! The `classic` rules give the results that the balancer's author recorded.

use normalizer::presets::CLASSIC;
use normalizer_tests::{Case, check, shared};
use serde::Deserialize;

#[derive(Deserialize)]
struct Recorded {
    id: String,
    input: String,
    expected: String,
}

#[test]
#[ignore = "needs ../shared"]
fn recorded_results_match_byte_for_byte() {
    let recorded: Vec<Recorded> = shared::json_lines(&shared::path("classic/cases.jsonl"));
    let rows: Vec<_> = recorded.into_iter().map(|row| (Case::new(row.id, row.input), row.expected)).collect();
    assert_eq!(rows.len(), 21);
    check::table(&rows, |case| Ok(CLASSIC.normalize(&case.input)?));
}
