//! From bytes to text.
//! <https://html.spec.whatwg.org/multipage/parsing.html#determining-the-character-encoding>
//!
//! `sniffer` chooses, from a declaration (`search`, `meta`) or a guess (`sample`). `decoder` decodes, and
//! `declaration` makes the output say that it is UTF-8.
//!
//! Each choice depends on offsets in the input alone, and is made within a bounded number of bytes. That is
//! what lets a stream agree with the whole-input call.

mod declaration;
mod decoder;
mod meta;
mod sample;
mod search;
mod sniffer;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

pub(crate) use decoder::StreamDecoder;
use decoder::Transcoder;
pub(crate) use sniffer::Sniffer;

use crate::error::Error;
use crate::options::Normalizer;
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
    /// As what.
    pub encoding: Encoding,
    /// What decided that.
    pub source: EncodingSource,
    /// The offset of the first malformed sequence in the bytes. Each has become U+FFFD.
    pub first_error: Option<usize>,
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

/// An encoding that came from outside the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Label {
    Caller(Encoding),
    Transport(Encoding),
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
    Transcoder::whole(Sniffer::new(label, false).finish(bytes), bytes)
}

/// With the feature `encoding`, which is on by default: bytes in.
impl Normalizer<'_> {
    /// The encoding of input that comes as bytes. Only a byte order mark overrides it.
    ///
    /// A caller who says UTF-8 is trusted to say so to the readers of the output too, which therefore gets
    /// no `<meta charset>` added.
    #[must_use]
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.label = Some(Label::Caller(encoding));
        self
    }

    /// The `charset` that came with the bytes, as in HTTP's `Content-Type`. [`Self::encoding`] overrides it.
    ///
    /// The header does not travel with the output, so that declares its encoding even if this is UTF-8.
    #[must_use]
    pub fn transport_encoding(mut self, encoding: Encoding) -> Self {
        if !matches!(self.label, Some(Label::Caller(_))) {
            self.label = Some(Label::Transport(encoding));
        }
        self
    }

    /// The text that [`Self::normalize_bytes`] reads in these bytes, for [`Self::lint`] and the like.
    pub fn decode<'b>(&self, bytes: &'b [u8]) -> (Cow<'b, str>, Decoding) {
        Transcoder::whole(self.sniffer().finish(bytes), bytes)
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

    pub(crate) fn sniffer(&self) -> Sniffer {
        let label = self.label.map(|(Label::Caller(encoding) | Label::Transport(encoding))| encoding);
        Sniffer::new(label, self.context_name().is_some())
    }

    /// What the writer is to do about declarations if the input is bytes.
    pub(crate) fn declarer(&self) -> Option<NewDeclarer> {
        match self.label {
            _ if self.context_name().is_some() => None,
            Some(Label::Caller(encoding)) if encoding == Encoding::UTF_8 => Some(declaration::correcting),
            _ => Some(declaration::ensuring),
        }
    }
}
