//! The writers: from events to text.

mod buffer;
mod declaring;
mod display;
mod html;
mod layout;
mod markup;
mod prefixes;
mod tree;
mod words;
mod xhtml;
mod xml;

use std::ops::Range;

pub use buffer::Buffer;
use declaring::Declaring;
pub use declaring::{Declarer, NewDeclarer};
pub use html::HtmlWriter;
use layout::Laid;
use xhtml::XhtmlWriter;

use crate::input::Input;
use crate::options::{Format, Layout, Normalizer};
use crate::pass::Stage;

pub trait Writer: Stage + Send {
    fn buffer(&mut self) -> &mut Buffer;
}

/// A writer of HTML or XHTML, which the stages in front of it can add to.
pub trait MarkupWriter: Writer {
    /// Writes text that needs no escapes. Returns its positions.
    fn insert(&mut self, input: &Input<'_>, markup: &str) -> Range<usize>;

    /// Writes the element that declares UTF-8. Returns the positions of what goes if that does.
    #[cfg_attr(not(feature = "encoding"), allow(dead_code))]
    fn declare(&mut self, input: &Input<'_>) -> Range<usize>;
}

/// How a writer is used.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Late attributes that come within this many bytes of input join their element's start tag. That needs
    /// all the output to stay in the buffer, so a stream has `None`.
    pub merges_within: Option<usize>,
    /// How much output to expect.
    pub capacity: usize,
    /// For a document that came as bytes.
    pub declarer: Option<NewDeclarer>,
}

impl Purpose {
    pub const STREAM: Self = Self { merges_within: None, capacity: 0, declarer: None };
}

/// Plain HTML, the headline job, is spared the allocation.
#[expect(clippy::large_enum_variant, reason = "the usual writer is spared an allocation")]
pub enum AnyWriter {
    Html(HtmlWriter),
    Other(Box<dyn Writer>),
}

impl AnyWriter {
    #[inline]
    pub fn new(options: &Normalizer<'_>, purpose: Purpose) -> Self {
        match (options.format, options.layout) {
            (Format::Html, Layout::Keep) => Self::Html(HtmlWriter::new(purpose)),
            _ => Self::Other(other(options, purpose)),
        }
    }

    pub fn as_dyn(&mut self) -> &mut dyn Writer {
        match self {
            Self::Html(writer) => writer,
            Self::Other(writer) => &mut **writer,
        }
    }
}

/// Events pass the declarer, then the layout, then the writer of the format.
fn other(options: &Normalizer<'_>, purpose: Purpose) -> Box<dyn Writer> {
    let bare = Purpose { declarer: None, ..purpose };
    match (options.format, options.layout) {
        (Format::Tree, _) => Box::new(tree::TreeWriter::new(bare, options.limits)),
        (Format::Html, layout) => declaring(Laid::new(HtmlWriter::new(bare), layout), purpose),
        (Format::Xhtml, Layout::Keep) => declaring(XhtmlWriter::new(bare), purpose),
        (Format::Xhtml, layout) => declaring(Laid::new(XhtmlWriter::new(bare), layout), purpose),
    }
}

fn declaring(out: impl MarkupWriter + 'static, purpose: Purpose) -> Box<dyn Writer> {
    match purpose.declarer {
        Some(new) => Box::new(Declaring::new(new(), out)),
        None => Box::new(out),
    }
}
