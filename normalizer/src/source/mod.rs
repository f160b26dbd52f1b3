//! The input's text and what it spells: names, character references, comments and doctypes.
//!
//! Nothing here knows of tokens or events.

pub mod blocks;
pub mod cache;
mod input;
pub mod markup;
mod other_names;
pub mod references;
mod unescape;
mod words;

pub use input::Input;
pub use other_names::OtherNames;
pub use references::{REPLACEMENT, Reading, Unit};
pub use unescape::*;
pub use words::{lower_word, name_word};
