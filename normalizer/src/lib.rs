//! Turns tag soup into well-formed HTML, by rules that you can edit.
//!
//! ```
//! let html = normalizer::normalize("<p>a<b>b<p>c")?;
//! assert_eq!(html, "<html><head></head><body><p>a<b>b</b></p><p><b>c</b></p></body></html>");
//!
//! let clean = normalizer::presets::SAFE.normalize("<a href=javascript:x()>Hi<script>x()</script>")?;
//! assert_eq!(clean, r#"<a rel="noopener noreferrer">Hi</a>"#);
//! # Ok::<(), normalizer::Error>(())
//! ```
//!
//! [`rules!`] compiles a policy of your own. [`Rules::options`] leads to fragments, other formats, streams,
//! events and findings.

// The macro's output names this crate, in here as anywhere.
extern crate self as normalizer;

// Data passes through these in the order tokenizer, machine, hold, constraints, write.
mod constraints;
mod hold;
mod machine;
mod tokenizer;
mod write;

mod budget;
mod cache;
#[cfg(feature = "encoding")]
mod encoding;
mod engine;
mod entry;
mod error;
mod events;
mod findings;
mod input;
mod item;
mod limits;
mod options;
mod pass;
pub mod presets;
mod rules;
mod spellings;
mod stream;
mod tally;

#[cfg(feature = "encoding")]
pub use encoding::{Decoding, Doubt, Encoding, EncodingSource, UnknownEncoding, decode};
pub use error::{Error, Limit};
pub use events::{Attribute, Element, Event, Instruction, Sink, Text};
pub use findings::{Finding, RuleLine, TraceStep};
pub use limits::Limits;
/// Compiles a rules file to constant [`Rules`].
///
/// The path starts from the folder of your crate's `Cargo.toml`; the name of a shipped file works too.
/// Editing the file, or one that it extends, rebuilds your crate, and a mistake in it is a compile error.
///
/// ```
/// static COMMENTS: normalizer::Rules = normalizer::rules!("safe"); // or "comments.rules"
///
/// assert_eq!(COMMENTS.normalize("<i>Hi")?, "<i>Hi</i>");
/// # Ok::<(), normalizer::Error>(())
/// ```
pub use normalizer_macros::rules;
#[cfg(feature = "compile")]
pub use normalizer_rules::compiler::{Mistake, RulesError};
#[doc(hidden)]
pub use normalizer_rules::tables as __tables;
pub use normalizer_rules::tables::{Namespace, Role};
pub use options::{Format, Layout, Normalizer, Syntax};
pub use rules::{Marker, Rules};
pub use spellings::UnknownChoice;
pub use stream::{EventStream, Stream};
pub use tokenizer::markup::Doctype;

/// Normalizes a document with the default rules, [`presets::HTML5`].
///
/// # Errors
/// If the input passes one of the default [`Limits`]. Any text is valid HTML.
pub fn normalize(html: &str) -> Result<String, Error> {
    presets::HTML5.normalize(html)
}
