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

// Imports point down this list, and the modules of one group know nothing of each other. See docs/architecture.md.
mod api;

mod pipeline;

mod constraints;
#[cfg(feature = "encoding")]
mod decode;
mod hold;
mod machine;
mod tokenizer;
mod write;

mod event;

mod source;

mod budget;

mod error;
mod shortcuts;

#[cfg(feature = "encoding")]
pub use api::decode;
pub use api::{
    Attribute, Element, Event, EventStream, Flow, Instruction, Marker, Normalizer, Rules, Sink, Stream,
    Syntax, Text, TraceStep, UnknownChoice, Writer, presets, steering,
};
pub use budget::Limits;
#[cfg(feature = "encoding")]
pub use decode::{Decoding, Doubt, Encoding, EncodingSource, UnknownEncoding};
pub use error::{Error, Limit, RuleLine};
pub use event::Finding;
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
pub use normalizer_rules::tables::{Meanings, Namespace, Role};
#[doc(hidden)]
pub use shortcuts::Shortcuts;
pub use source::markup::Doctype;
pub use write::{Format, Layout};

/// Normalizes a document with the default rules, [`presets::HTML5`].
///
/// # Errors
/// If the input passes one of the default [`Limits`]. Any text is valid HTML.
pub fn normalize(html: &str) -> Result<String, Error> {
    presets::HTML5.normalize(html)
}
