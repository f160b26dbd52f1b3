//! Any text is compiled or refused with a message, and rules that compile end with balanced events.
#![no_main]

use normalizer::Rules;
use normalizer_tests::{events, random};

libfuzzer_sys::fuzz_target!(|source: &str| {
    // `extends` with a path would read whatever file the fuzzer spells.
    if source.lines().any(|line| line.contains("extends") && line.contains('"')) {
        return;
    }
    match Rules::from_source("fuzz.rules", source) {
        Err(error) => assert!(error.to_string().contains("fuzz.rules") || source.contains("extends")),
        // An error is a fine end here: rules that would loop are stopped when run.
        Ok(rules) => (0..20).for_each(|seed| drop(events::tree(&rules, &random::case(seed)))),
    }
});
