//! Under the shipped policies and the recipes, the output is stable and is what the policy says.
#![no_main]

use normalizer_tests::{policies, random};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, input @ ..] = bytes else { return };
    let group = if choice & 3 == 0 { policies::recipes() } else { policies::shipped() };
    let (policy, case) = (&group[usize::from(choice >> 2) % group.len()], random::from_bytes(input));
    if let Err(fault) = policy.holds(&case) {
        panic!("{}: {case}\n    {}", policy.name, fault.0);
    }
});
