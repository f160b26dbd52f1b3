//! The writers: from balanced events to text. They know no constraint, and repair nothing.

mod buffer;
mod format;
mod gatherers;
mod html;
mod layout;
mod markup;
mod prefixes;
mod tree;
mod words;
mod xhtml;
mod xml;

use std::ops::Range;

use crate::budget::Limits;
use crate::event::{Consumer, Usage};
use crate::source::Input;

pub use buffer::Buffer;
pub use format::{Format, Layout};
use gatherers::Gatherers;
use html::HtmlWriter;
use layout::Laid;
pub use markup::doctype_source;
use xhtml::XhtmlWriter;

/// A consumer that writes text, and that the stages in front of it can add to.
pub trait Serializer: Consumer + Send + Sync {
    fn buffer(&mut self) -> &mut Buffer;

    /// Writes text that needs no escapes. Returns its positions.
    fn insert(&mut self, input: &Input<'_>, markup: &str) -> Range<usize> {
        self.pause(input);
        self.buffer().append(markup)
    }

    /// Writes the element that declares UTF-8. Returns the positions of what goes if that does.
    #[cfg_attr(not(feature = "encoding"), allow(dead_code))]
    fn declare(&mut self, input: &Input<'_>) -> Range<usize> {
        self.insert(input, r#"<meta charset="utf-8">"#)
    }
}

/// How a writer is used.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Late attributes that come within this many bytes of input join their element's start tag, if that is still
    /// in the buffer. In a stream that would depend on the chunks, so it has `None`.
    pub merges_within: Option<usize>,
    /// How much output to expect.
    pub capacity: usize,
}

impl Purpose {
    pub const STREAM: Self = Self { merges_within: None, capacity: 0 };
}

#[expect(clippy::large_enum_variant, reason = "the usual writer is spared an allocation")]
pub enum AnyWriter {
    Html(HtmlWriter),
    Other(Box<dyn Serializer>),
}

impl AnyWriter {
    #[inline(always)]
    pub fn new(format: Format, layout: Layout, limits: &Limits, purpose: Purpose) -> Self {
        match (format, layout) {
            (Format::Html, Layout::Keep) => Self::Html(HtmlWriter::new(purpose)),
            _ => Self::Other(Self::other(format, layout, limits, purpose)),
        }
    }

    #[inline(never)]
    fn other(format: Format, layout: Layout, limits: &Limits, purpose: Purpose) -> Box<dyn Serializer> {
        match (format, layout) {
            (Format::Html, _) => Box::new(Laid::new(HtmlWriter::new(purpose), layout)),
            (Format::Xhtml, Layout::Keep) => Box::new(XhtmlWriter::new(purpose)),
            (Format::Xhtml, _) => Box::new(Laid::new(XhtmlWriter::new(purpose), layout)),
            (Format::Tree, _) => Box::new(tree::TreeWriter::new(purpose, *limits)),
        }
    }

    pub fn get(&mut self) -> &mut dyn Serializer {
        match self {
            Self::Html(writer) => writer,
            Self::Other(writer) => &mut **writer,
        }
    }

    pub fn usage(&self) -> Usage {
        match self {
            Self::Html(writer) => writer.usage(),
            Self::Other(writer) => writer.usage(),
        }
    }
}

impl std::fmt::Debug for AnyWriter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes written", self.usage().written)
    }
}
