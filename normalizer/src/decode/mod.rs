//! From bytes to text.
//! <https://html.spec.whatwg.org/multipage/parsing.html#determining-the-character-encoding>
//!
//! `sniffer` chooses, from a declaration (`meta`) or a guess (`guess`), and `decoder` decodes.
//!
//! Each choice depends on offsets in the input alone, and is made within a bounded number of bytes. That is
//! what lets a stream agree with the whole-input call.

mod decoder;
pub mod guess;
pub mod meta;
mod sniffer;

use std::fmt;
use std::str::FromStr;

pub use decoder::{StreamDecoder, whole};
pub use sniffer::Sniffer;

/// A character encoding of the [Encoding Standard](https://encoding.spec.whatwg.org/).
///
/// ```
/// let latin: normalizer::Encoding = "latin1".parse()?;
/// assert_eq!(latin.name(), "windows-1252");
/// # Ok::<(), normalizer::UnknownEncoding>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    /// UTF-8.
    pub const UTF_8: Self = Self(encoding_rs::UTF_8);

    /// The encoding that a label such as `latin1` or `Shift_JIS` stands for.
    ///
    /// The labels for which a browser discards the whole text, such as `iso-2022-kr`, count as unknown.
    pub fn for_label(label: &str) -> Option<Self> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self)
    }

    /// Its name in the standard.
    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        Self::for_label(label).ok_or_else(|| UnknownEncoding(label.to_owned()))
    }
}

/// A label that names no [`Encoding`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownEncoding(String);

impl fmt::Display for UnknownEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown encoding {:?}: expected a label like utf-8, windows-1252 or shift_jis", self.0)
    }
}

impl std::error::Error for UnknownEncoding {}

/// How bytes were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoding {
    /// The encoding that they were read as.
    pub encoding: Encoding,
    /// What decided that.
    pub source: EncodingSource,
    /// The offset of the first malformed sequence in the bytes. Each has become U+FFFD.
    pub first_error: Option<usize>,
    /// Why the encoding may be the wrong one.
    pub doubt: Option<Doubt>,
}

impl Decoding {
    fn new(encoding: Encoding, source: EncodingSource) -> Self {
        Self { encoding, source, first_error: None, doubt: None }
    }
}

/// A choice of encoding that the user should hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// A legacy encoding was guessed, and neither the address nor a `lang` told the country.
    BlindGuess {
        /// Where the first byte is that is not UTF-8.
        offset: usize,
        /// That byte.
        byte: u8,
    },
    /// A `<meta>` tag declares this, but the bytes are UTF-8 and were read so.
    StaleDeclaration(Encoding),
}

/// What decided the encoding, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EncodingSource {
    /// The input begins with one.
    ByteOrderMark,
    /// The caller or the transport named it.
    Label,
    /// A `<meta>` tag or an XML declaration in the input names it.
    Declaration,
    /// The bytes look like it. ASCII counts as UTF-8.
    Guess,
}

/// What the caller has said about the bytes.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub label: Option<Encoding>,
    pub transport: Option<Encoding>,
    pub country: Option<String>,
}

/// What the start of a document says about its encoding.
#[derive(Clone, Copy)]
pub struct Declared {
    pub named: Option<Encoding>,
    /// No element names the encoding. The standard's prescan took it from an XML declaration, or from a tag in a script.
    pub is_hint: bool,
    /// A country that writes the document's language.
    pub country: Option<&'static str>,
}

/// The search for a declaration. It needs a tokenizer, so the pipeline provides it.
pub trait Prescan {
    /// Takes the next bytes. `None` if more input must tell.
    fn feed(&mut self, bytes: &[u8], is_last: bool) -> Option<Declared>;
}
