//! The tokenizer and the machine take any text without a panic, and their events are balanced.
#![no_main]

use normalizer::presets::{CLASSIC, WHATWG};
use normalizer::{Format, Layout};
use normalizer_tests::{events, random};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = random::from_bytes(bytes);
    for rules in [&WHATWG, &CLASSIC] {
        events::tree(rules, &case).unwrap();
        let normalizer = case.normalizer(rules);
        for finding in normalizer.lint(&case.input).unwrap() {
            assert!(case.input.get(finding.span).is_some(), "a finding points outside the input");
        }
        normalizer.normalize(&case.input).unwrap();
        normalizer.format(Format::Xhtml).layout(Layout::Pretty).normalize(&case.input).unwrap();
    }
});
