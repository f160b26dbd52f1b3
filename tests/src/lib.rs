//! Conformance tests, property tests and benchmarks.
