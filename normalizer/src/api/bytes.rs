//! Bytes in.

use std::borrow::Cow;

use super::presets::HTML5;
use super::{Normalizer, Syntax};
use crate::decode::{self, Decoding, Encoding, Sniffer, guess};
use crate::error::Error;
use crate::pipeline::{Declaring, Search};
use crate::write::{AnyWriter, Format};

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
    label.into_iter().fold(HTML5.options(), Normalizer::encoding).decode(bytes)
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
        decode::whole(self.sniffer(), bytes)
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
        Ok((self.write(&text, &mut self.declaring(self.writer_for(&text)))?, decoding))
    }

    pub(super) fn sniffer(&self) -> Sniffer<Search> {
        let is_xml = self.syntax == Syntax::Xhtml;
        Sniffer::new(
            self.provenance.clone(),
            !is_xml && self.context_name().is_none(),
            Search::new(&HTML5.tables, is_xml),
        )
    }

    /// Makes a writer see to the declaration of a document that came as bytes.
    pub(super) fn declaring(&self, writer: AnyWriter) -> AnyWriter {
        if self.context_name().is_some() || self.format == Format::Tree {
            return writer;
        }
        // XML is UTF-8 unless it says otherwise, and XHTML 1.1 has no `<meta charset>`.
        let stays_xml = (self.syntax, self.format) == (Syntax::Xhtml, Format::Xhtml);
        let is_known = stays_xml || self.provenance.label == Some(Encoding::UTF_8);
        AnyWriter::Other(Box::new(Declaring::new(writer, &HTML5.tables, !is_known)))
    }
}
