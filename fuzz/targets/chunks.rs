//! A stream's output does not depend on how its bytes are cut, whatever their encoding.
#![no_main]

use normalizer::presets;
use normalizer_tests::{PRESETS, chunks};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [rules, first, second, input @ ..] = bytes else { return };
    let normalizer = presets::named(PRESETS[usize::from(*rules) % PRESETS.len()]).unwrap().options();
    let sizes = [usize::from(*first), usize::from(second % 16) + 1];
    let whole = chunks::output(&normalizer, input, &[usize::MAX]).unwrap();
    assert_eq!(chunks::output(&normalizer, input, &sizes).unwrap(), whole);
});
