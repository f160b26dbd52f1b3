//! The writers: from events to text.

mod buffer;
mod html;
mod markup;
mod tree;

pub use buffer::Buffer;
pub use html::HtmlWriter;

use crate::options::{Format, Normalizer};
use crate::pass::Stage;

pub trait Writer: Stage + Send {
    fn buffer(&mut self) -> &mut Buffer;
}

/// How a writer is used.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Late attributes that come within this many bytes of input join their element's start tag. That needs
    /// all the output to stay in the buffer, so a stream has `None`.
    pub merges_within: Option<usize>,
    /// How much output to expect.
    pub capacity: usize,
}

/// The pipeline is compiled once for plain HTML, the headline job, and once for everything else.
pub enum AnyWriter {
    Html(HtmlWriter),
    Other(Box<dyn Writer>),
}

impl AnyWriter {
    #[inline]
    pub fn new(options: &Normalizer<'_>, purpose: Purpose) -> Self {
        match options.format {
            Format::Html => Self::Html(HtmlWriter::new(purpose)),
            Format::Tree => Self::Other(Box::new(tree::TreeWriter::new(purpose))),
        }
    }

    pub fn as_dyn(&mut self) -> &mut dyn Writer {
        match self {
            Self::Html(writer) => writer,
            Self::Other(writer) => &mut **writer,
        }
    }
}
