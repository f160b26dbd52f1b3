//! What the test suite, the fuzz targets and the benchmark have in common: inputs, other parsers
//! to compare with, and the properties that output must have. `docs/testing.md` is the guide.

pub mod browser;
mod case;
pub mod check;
pub mod chunks;
pub mod coprocess;
pub mod doors;
pub mod events;
pub mod oracle;
pub mod peer;
pub mod policies;
pub mod random;
pub mod random_rules;
pub mod shared;
pub mod tree;

use std::path::{Path, PathBuf};

pub use case::Case;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/library.md")]
#[doc = include_str!("../../docs/encodings.md")]
#[doc = include_str!("../../docs/output.md")]
#[doc = include_str!("../../docs/converting.md")]
struct Manual;

/// The names of the shipped rules that have states.
pub const PRESETS: [&str; 5] = ["whatwg", "html5", "strict", "safe", "classic"];

/// A path from the root of the checkout.
pub fn project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}
