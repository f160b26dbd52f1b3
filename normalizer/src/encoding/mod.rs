//! From bytes to text.
//! <https://html.spec.whatwg.org/multipage/parsing.html#determining-the-character-encoding>
//!
//! `sniffer` chooses, from a declaration (`search`, `meta`) or a guess (`guess`). `decoder` decodes, and
//! `declaration` makes the output say that it is UTF-8.
//!
//! Each choice depends on offsets in the input alone, and is made within a bounded number of bytes. That is
//! what lets a stream agree with the whole-input call.

mod declaration;
mod decoder;
mod guess;
mod meta;
mod search;
mod sniffer;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

pub(crate) use decoder::StreamDecoder;
pub(crate) use sniffer::Sniffer;

use crate::error::Error;
use crate::options::{Format, Normalizer, Syntax};
use crate::write::NewDeclarer;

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
pub(crate) struct Provenance {
    pub label: Option<Encoding>,
    pub transport: Option<Encoding>,
    pub country: Option<String>,
}

/// Reads the bytes of a document as a browser would. Valid UTF-8 is not copied.
///
/// A byte order mark decides, then `label`, then the document's declaration, then a guess.
///
/// ```
/// use normalizer::EncodingSource;
///
/// let (text, decoding) = normalizer::decode(b"<meta charset=koi8-r>\xC4\xC1", None);
/// assert_eq!(text, "<meta charset=koi8-r>да");
/// assert_eq!((decoding.encoding.name(), decoding.source), ("KOI8-R", EncodingSource::Declaration));
/// ```
pub fn decode(bytes: &[u8], label: Option<Encoding>) -> (Cow<'_, str>, Decoding) {
    label.into_iter().fold(crate::presets::HTML5.options(), Normalizer::encoding).decode(bytes)
}

/// With the feature `encoding`, which is on by default: bytes in.
impl Normalizer<'_> {
    /// The encoding of input that comes as bytes. Only a byte order mark overrides it.
    ///
    /// A caller who says UTF-8 is trusted to say so to the readers of the output too, which therefore gets
    /// no `<meta charset>` added.
    #[must_use]
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.provenance.label = Some(encoding);
        self
    }

    /// The `charset` that came with the bytes, as in HTTP's `Content-Type`. [`Self::encoding`] overrides it.
    ///
    /// The header does not travel with the output, so that declares its encoding even if this is UTF-8.
    #[must_use]
    pub fn transport_encoding(mut self, encoding: Encoding) -> Self {
        self.provenance.transport = Some(encoding);
        self
    }

    /// The URL that the bytes came from. If their encoding has to be guessed, its country guides the guess.
    #[must_use]
    pub fn address(mut self, url: &str) -> Self {
        self.provenance.country = guess::country_of_address(url);
        self
    }

    /// The text that [`Self::normalize_bytes`] reads in these bytes, for [`Self::lint`] and the like.
    pub fn decode<'b>(&self, bytes: &'b [u8]) -> (Cow<'b, str>, Decoding) {
        decoder::whole(Sniffer::new(self), bytes)
    }

    /// Decodes and normalizes. A document is made to declare UTF-8, which is what the output is.
    ///
    /// ```
    /// let (html, decoding) = normalizer::presets::HTML5.options().normalize_bytes(b"<meta charset=latin1>\xE9")?;
    /// assert_eq!(html, r#"<html><head><meta charset="utf-8"></head><body>é</body></html>"#);
    /// assert_eq!((decoding.encoding.name(), decoding.first_error), ("windows-1252", None));
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::normalize`]; offsets are in the decoded text. Malformed bytes are no error: see
    /// [`Decoding::first_error`].
    pub fn normalize_bytes(&self, bytes: &[u8]) -> Result<(String, Decoding), Error> {
        let (text, decoding) = self.decode(bytes);
        Ok((self.write(&text, self.declarer())?, decoding))
    }

    /// What the writer is to do about declarations if the input is bytes.
    pub(crate) fn declarer(&self) -> Option<NewDeclarer> {
        // XML is UTF-8 unless it says otherwise, and XHTML 1.1 has no `<meta charset>`.
        let stays_xml = (self.syntax, self.format) == (Syntax::Xhtml, Format::Xhtml);
        let is_known = stays_xml || self.provenance.label == Some(Encoding::UTF_8);
        let declarer: NewDeclarer = if is_known { declaration::correcting } else { declaration::ensuring };
        self.context_name().is_none().then_some(declarer)
    }
}
