//! A stream's output does not depend on how its bytes are cut, whatever their encoding.
#![no_main]

use normalizer::presets::{CLASSIC, HTML5, SAFE, STRICT, WHATWG};
use normalizer_tests::chunks;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [rules, first, second, input @ ..] = bytes else { return };
    let normalizer = [&WHATWG, &HTML5, &STRICT, &SAFE, &CLASSIC][usize::from(rules % 5)].options();
    let sizes = [usize::from(*first), usize::from(second % 16) + 1];
    let whole = chunks::output(&normalizer, input, &[usize::MAX]).unwrap();
    assert_eq!(chunks::output(&normalizer, input, &sizes).unwrap(), whole);
});
