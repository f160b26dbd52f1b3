//! Bytes in chunks: a decoder in front of either stream.

use std::io;

use super::{EventStream, Intake, Stream};
use crate::api::Sink;
use crate::decode::{Decoding, StreamDecoder};
use crate::error::Error;
use crate::pipeline::Search;

pub type Decoder = StreamDecoder<Search>;

fn take_decoder<'r>(stream: &mut impl Intake<'r>) -> Box<Decoder> {
    stream.feeder().decoder.take().unwrap_or_else(|| {
        let feeder = stream.feeder();
        let decoder = StreamDecoder::new(feeder.options.sniffer());
        if feeder.base == 0 && feeder.text.is_empty() {
            feeder.restart();
            stream.expect_bytes();
        }
        Box::new(decoder)
    })
}

fn feed<'r>(stream: &mut impl Intake<'r>, bytes: &[u8]) -> Result<(), Error> {
    let mut decoder = take_decoder(stream);
    decoder.feed(bytes, &mut |text| stream.take_text(text))?;
    stream.feeder().decoder = Some(decoder);
    Ok(())
}

fn finish<'r>(stream: &mut impl Intake<'r>) -> Result<Decoding, Error> {
    take_decoder(stream).finish(&mut |text| stream.take_text(text))
}

/// Decodes the bytes that wait, if any came.
pub(super) fn end<'r>(stream: &mut impl Intake<'r>) -> Result<(), Error> {
    if stream.feeder().decoder.is_some() {
        finish(stream)?;
    }
    Ok(())
}

/// With the feature `encoding`: bytes in.
impl<W: io::Write> Stream<'_, W> {
    /// Takes the next chunk of bytes, which may end anywhere. They are read, and the output declares its
    /// encoding, as by [`Normalizer::normalize_bytes`](crate::Normalizer::normalize_bytes).
    ///
    /// Give a document either as bytes or as text: a call to [`Self::feed`] ends the bytes before it.
    ///
    /// ```
    /// let mut stream = normalizer::presets::SAFE.options().stream(Vec::new());
    /// stream.feed_bytes(b"<i>caf\xC3")?;
    /// std::io::copy(&mut &b"\xA9"[..], &mut stream)?;
    /// assert_eq!(stream.finish_bytes()?.encoding.name(), "UTF-8");
    /// assert_eq!(stream.into_inner(), "<i>café</i>".as_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn feed_bytes(&mut self, chunk: &[u8]) -> Result<(), Error> {
        feed(self, chunk)
    }

    /// Like [`Self::finish`], and tells how the bytes were read. A document with no input counts as bytes.
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn finish_bytes(&mut self) -> Result<Decoding, Error> {
        let decoding = finish(self)?;
        self.finish().map(|()| decoding)
    }
}

/// With the feature `encoding`: bytes in.
impl<S: Sink> EventStream<'_, S> {
    /// Takes the next chunk of bytes, like [`Stream::feed_bytes`]. Events show declarations as they came, and
    /// their spans are in the decoded text.
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn feed_bytes(&mut self, chunk: &[u8]) -> Result<(), Error> {
        feed(self, chunk)
    }

    /// Like [`Self::finish`], and tells how the bytes were read.
    ///
    /// # Errors
    /// As for [`Self::feed`].
    pub fn finish_bytes(&mut self) -> Result<Decoding, Error> {
        let decoding = finish(self)?;
        self.finish().map(|()| decoding)
    }
}

/// Writing is [`Stream::feed_bytes`]. Flushing flushes the writer and does not finish the document.
impl<W: io::Write> io::Write for Stream<'_, W> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.feed_bytes(chunk)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writing is [`EventStream::feed_bytes`]. Flushing does nothing.
impl<S: Sink> io::Write for EventStream<'_, S> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.feed_bytes(chunk)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
